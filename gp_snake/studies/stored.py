"""`study.json`: the plan that a folder's runs follow, and the ways in which it may grow."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError, printable
from gp_snake.config.layers import Draft
from gp_snake.parts.collection import Plugins
from gp_snake.parts.loading import load_file, with_files
from gp_snake.parts.part import Part
from gp_snake.parts.record import attach_code, parts_from_json, parts_to_json
from gp_snake.parts.snapshots import with_snapshots
from gp_snake.runs.check import Probe, change_in_words, has_changed, scoring_parts
from gp_snake.runs.experiment import Experiment, checked_experiment
from gp_snake.runs.seeding import with_seed_programs
from gp_snake.store import folder as layout
from gp_snake.studies.metric import Metric
from gp_snake.studies.migration import migrated_plan
from gp_snake.studies.plan import Plan, Variant, folder_name

log = logging.getLogger(__name__)


def is_study(folder: Path) -> bool:
    return (folder / layout.STUDY).is_file()


def _without_none(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def save_plan(folder: Path, plan: Plan) -> None:
    variants = [
        _without_none(
            label=variant.label,
            folder=variant.folder,
            values=variant.values,
            baseline=variant.baseline,
            config=variant.experiment.config.as_dict(),
            plugins=parts_to_json(variant.experiment.plugins) or None,
            probe=variant.probe and variant.probe._asdict(),
            gives_files=variant.gives_files,
        )
        for variant in plan.variants
    ]
    metric = plan.metric._asdict() if plan.metric else None
    content = _without_none(**plan._asdict() | {"variants": variants, "metric": metric})
    layout.write_json(folder / layout.STUDY, content)


def _probe_from_json(stored: dict[str, Any]) -> Probe:
    scores = stored["scores"] and [value and float(value) for value in stored["scores"]]
    return Probe(list(map(str, stored["trees"])), scores)


def _variant_from_json(stored: dict[str, Any], study: Path) -> Variant:
    if Path(folder := str(stored["folder"])).name != folder:
        raise ValueError("a variant's folder lies inside the study's")
    plugins = parts_from_json(stored.get("plugins", []), study)
    config = {key: value for key, value in stored["config"].items() if key != "extends"}
    experiment = checked_experiment(Draft.of(config), plugins)
    label, values = printable(str(stored["label"])), dict(stored["values"])
    has_probe = "probe" in stored and scoring_parts(experiment)
    probe = _probe_from_json(stored["probe"]) if has_probe else None
    baseline, gives_files = stored.get("baseline"), bool(stored["gives_files"])
    return Variant(label, folder, values, experiment, baseline, probe, gives_files)


def _metric_from_json(stored: dict[str, Any] | None) -> Metric | None:
    if stored is None:
        return None
    if stored["better"] not in ("higher", "lower", None):
        raise ValueError("a metric is better higher or lower")
    return Metric(printable(str(stored["name"])), stored["better"])


def saved_plan(folder: Path) -> Plan:
    """Return the plan in a study's folder. Its plug-ins have no code loaded."""
    if not is_study(folder):
        raise InputError(f"{folder} is not a study's folder: it has no {layout.STUDY}.")
    content = layout.read_json(folder / layout.STUDY)
    try:
        content = migrated_plan(content)
        first, *others = (_variant_from_json(stored, folder) for stored in content["variants"])
        target = None if content.get("target") is None else float(content["target"])
        seeds = [int(seed) for seed in content["seeds"]]
        name, source = str(content["name"]), content.get("source")
        metric = _metric_from_json(content.get("metric"))
        return Plan(name, [first, *others], seeds, target, source, metric, str(content["version"]))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise layout.damaged(folder / layout.STUDY, "does not hold a study's plan") from None


def _read_seed_programs(variant: Variant, stored: Plan | None) -> Variant:
    """Return the variant with its seed programs as text.

    If the programs' source can no longer be read, they are taken from the stored plan.
    """
    try:
        return variant._replace(experiment=with_seed_programs(variant.experiment))
    except InputError as error:
        earlier = {v.label: v.experiment.config for v in stored.variants} if stored else {}
        asked = variant.experiment.config.initialisation.options
        if not (old := earlier.get(variant.label)) or "programs" not in old.initialisation.options:
            raise
        log.info("%s Using the programs that the study was started with.", error)
        options = {"programs": old.initialisation.options["programs"], "share": asked["share"]}
        section = old.initialisation.model_copy(update={"options": options})
        config = variant.experiment.config.model_copy(update={"initialisation": section})
        return variant._replace(experiment=Experiment(config, variant.experiment.plugins))


def _with_recorded_hashes(variant: Variant, stored: Plan) -> Variant:
    """Return the variant with the study's hash for each file in which only line ends differ."""
    plugins = variant.experiment.plugins
    records = {file for each in stored.variants for file in each.experiment.plugins.files}
    files = tuple(file.as_recorded(records) for file in plugins.files)
    if files == plugins.files:
        return variant
    plugins = Plugins((with_files(part, files) for part in plugins), plugins.folder)
    return variant._replace(experiment=Experiment(variant.experiment.config, plugins))


def _what_changed(lost: Variant, plan: Plan) -> str:
    """Describe why a stored variant has no equal in the plan.

    It is compared with the variant of the same label, or else with the most similar variant.
    """
    changes = {v.label: lost.experiment.differences(v.experiment) for v in plan.variants}
    if lost.label in changes:
        return ", ".join(changes[lost.label])
    nearest = min(changes.values(), key=len)
    return f"{', '.join(nearest)}; the variants and the sweep no longer include {lost.label!r}"


def reconcile_plan(plan: Plan, stored: Plan | None, folder: Path) -> Plan:
    """Return the plan to store: with seed programs as text, and the stored folders and probes.

    Raises:
        InputError: `plan` does not include every run of the `stored` plan.
    """
    plan = plan._replace(
        variants=[_read_seed_programs(variant, stored) for variant in plan.variants]
    )
    if stored is None:
        return plan
    variants = [_with_recorded_hashes(variant, stored) for variant in plan.variants]
    plan = plan._replace(variants=variants, version=stored.version)

    def refusal(change: str) -> InputError:
        return InputError(
            f"The study in {folder} was started with a different config (changed: {change}). "
            "A study can only gain seeds and variants. Restore the config, or choose another --out."
        )

    if not set(stored.seeds) <= set(plan.seeds):
        raise refusal("seeds")
    folders: dict[str, str] = {}
    probes: dict[str, Probe | None] = {}
    for old in stored.variants:
        # A variant may get a new label, but its old label must not be reused for other settings.
        namesakes = [v for v in plan.variants if v.label == old.label] or plan.variants
        same = [v.label for v in namesakes if not old.experiment.differences(v.experiment)]
        if not same:
            raise refusal(_what_changed(old, plan))
        folders[same[0]], probes[same[0]] = old.folder, old.probe
        # A study from an older release has no goal.
        if old.experiment.config.goal != plan.problem.goal:
            raise refusal("the problem's goal")
    for variant in plan.variants:
        folders.setdefault(variant.label, folder_name(len(folders) + 1, variant.label))
    variants = [
        v._replace(folder=folders[v.label], probe=probes.get(v.label) or v.probe)
        for v in plan.variants
    ]
    return plan._replace(variants=variants)


def require_same_scores(variant: Variant, advice: str) -> None:
    """Raise `InputError` if a user's code gives different scores than when the study began."""
    if variant.probe and has_changed(variant.experiment, variant.probe):
        raise InputError(f"In {variant.label!r}, {change_in_words(variant.experiment)}. {advice}")


def plan_with_kept_code(folder: Path, given: Sequence[Part]) -> Plan:
    """Return a stored study's plan, with the `given` parts or else its runs' copies of them."""
    plan, load, given = saved_plan(folder), functools.cache(load_file), with_snapshots(given)

    def with_code(variant: Variant) -> Variant:
        recorded, config = variant.experiment.plugins, variant.experiment.config
        if not recorded:
            return variant
        runs = [
            each.run_folder(folder, seed)
            for each in plan.variants
            if list(each.experiment.plugins) == list(recorded)
            for seed in plan.seeds
        ]
        home = next((run for run in runs if (run / layout.CONFIG).exists()), None)
        if home is None and not given:
            raise InputError(f"{folder} has no run that keeps its plug-ins. Give its config.")
        kept = Plugins(recorded, home or folder)
        paths = dict.fromkeys(kept.path_to_load(part) for part in kept if part.kept_at)
        parts = given or [part for path in paths for part in load(path)]
        plugins = attach_code(kept, list(config.named_parts()), Plugins(parts))
        return variant._replace(experiment=checked_experiment(Draft.of(config.as_dict()), plugins))

    return plan._replace(variants=list(map(with_code, plan.variants)))
