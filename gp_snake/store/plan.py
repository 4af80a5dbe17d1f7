"""`study.json`, the plan that a study's runs follow, and `failure.json` in a run that failed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, printable
from gp_snake.config.layers import Draft
from gp_snake.config.spec import Spec, checked_spec
from gp_snake.store import folder as layout
from gp_snake.store import migrate
from gp_snake.store.checkpoint import Sample
from gp_snake.store.specs import code_from_json, code_to_json
from gp_snake.version import __version__

_SHARED_KEYS = ("name", "seeds", "source", "version")


class Probe(NamedTuple):
    """A few trees, with the scores that a user's code gave them when the study began."""

    trees: list[str]
    scores: Sample | None  # None if the scores do not repeat


class Variant(NamedTuple):
    label: str
    folder: str  # its path in the study's folder, which is empty until the study begins
    values: dict[str, str]  # the value of each swept key, in words
    spec: Spec  # without a seed
    baseline: str | None = None  # the label of the variant that it is tested against
    probe: Probe | None = None
    gives_files: bool = False  # whether its config has the key `files`, even if that is empty

    def run_folder(self, study: Path, seed: int) -> Path:
        return study / self.folder / f"seed-{seed}"


class Plan(NamedTuple):
    """What a study runs on one benchmark. Its plans share their name, seeds, source and version."""

    name: str
    variants: list[Variant]
    seeds: list[int]
    target: float | None = None  # the validation score that counts as a success
    source: str | None = None  # the config, as the user named it
    metric: str | None = None  # by default, the champion's mean score
    better: str | None = None  # "higher", "lower" or "not lower", as far as the config says
    version: str = __version__  # the release that began the study
    benchmark: str | None = None  # None for the one plan of a study without benchmarks

    @property
    def planned(self) -> int:
        return len(self.variants) * len(self.seeds)

    @property
    def unit(self) -> str:
        """What the study counts cost in."""
        has_games = any(variant.spec.config.stop.games for variant in self.variants)
        return "games" if has_games else "evaluations"


def is_study(folder: Path) -> bool:
    return (folder / layout.STUDY).is_file()


def _variant_to_json(variant: Variant) -> dict[str, Any]:
    stored = variant._asdict() | {"probe": variant.probe and variant.probe._asdict()}
    del stored["spec"]
    return stored | {"config": variant.spec.settings} | code_to_json(variant.spec)


def save_plans(folder: Path, plans: Sequence[Plan]) -> None:
    stored = [p._asdict() | {"variants": list(map(_variant_to_json, p.variants))} for p in plans]
    shared = {key: stored[0][key] for key in _SHARED_KEYS}
    own = [{key: each[key] for key in each if key not in shared} for each in stored]
    content = own[0] if plans[0].benchmark is None else {"benchmarks": own}
    layout.write_json(folder / layout.STUDY, shared | content)


def _variant_from_json(stored: dict[str, Any]) -> Variant:
    steps = (folder := str(stored["folder"])).split("/")
    if len(steps) > 2 or any(step in ("", "..") or Path(step).name != step for step in steps):
        raise ValueError("a variant's folder lies inside the study's")
    config = {key: value for key, value in stored["config"].items() if key != "extends"}
    if probe := stored["probe"]:
        scores = probe["scores"] and [value and float(value) for value in probe["scores"]]
        probe = Probe(list(map(str, probe["trees"])), scores)
    return Variant(
        label=printable(str(stored["label"])),
        folder=folder,
        values=dict(stored["values"]),
        spec=checked_spec(Draft.of(config), *code_from_json(stored)),
        baseline=stored.get("baseline"),
        probe=probe,
        gives_files=bool(stored["gives_files"]),
    )


def _plan_from_json(content: dict[str, Any]) -> Plan:
    first, *others = map(_variant_from_json, content["variants"])
    if content["better"] not in ("higher", "lower", "not lower", None):
        raise ValueError("a metric is better higher or lower")
    return Plan(
        name=str(content["name"]),
        variants=[first, *others],
        seeds=[int(seed) for seed in content["seeds"]],
        target=None if content.get("target") is None else float(content["target"]),
        source=content.get("source"),
        metric=content["metric"] and printable(str(content["metric"])),
        better=content["better"],
        version=str(content["version"]),
        benchmark=printable(str(content["benchmark"])) if "benchmarks" in content else None,
    )


def read_plans(folder: Path) -> list[Plan]:
    """Return a study's plan for each of its benchmarks."""
    if not is_study(folder):
        raise InputError(f"{folder} is not a study's folder: it has no {layout.STUDY}.")
    content = layout.read_json(folder / layout.STUDY)
    try:
        content = migrate.plan(content)
        plans = [_plan_from_json(content | own) for own in content.get("benchmarks", [{}])]
        if len({tuple(variant.label for variant in plan.variants) for plan in plans}) != 1:
            raise ValueError("all benchmarks have the same variants")
        return plans
    except (AttributeError, KeyError, TypeError, ValueError):
        raise layout.damaged(folder / layout.STUDY, "does not hold a study's plan") from None


def title_of_run(run: Path, study: Path, plans: Sequence[Plan]) -> str | None:
    """Return the variant and the benchmark of a run in a study's folder, if a plan has it."""
    for plan in plans:
        for variant in plan.variants:
            if run.parent == study / variant.folder:
                return variant.label + ("" if plan.benchmark is None else f" on {plan.benchmark}")
    return None


class RunFailed(InputError):
    """A study's run has failed by its own error. `version` is the release that ran it."""

    def __init__(self, error: str, version: str) -> None:
        super().__init__(f"It failed, and counts as the worst: {error}")
        self.version = version


def save_failure(folder: Path, error: str) -> None:
    layout.write_json(folder / layout.FAILURE, {"version": __version__, "error": error})


def read_failure(folder: Path) -> RunFailed:
    stored = layout.read_json(folder / layout.FAILURE)
    return RunFailed(str(stored.get("error")), str(stored.get("version")))
