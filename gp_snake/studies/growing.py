"""Going on with a stored study. It may gain seeds and variants, but must keep its runs."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.config.spec import Spec
from gp_snake.parts.collection import Parts, path_to_load
from gp_snake.parts.loading import load_file
from gp_snake.parts.part import Part
from gp_snake.parts.snapshots import with_snapshots
from gp_snake.runs.bind import Bound
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.kept_code import with_code
from gp_snake.runs.seeding import with_seed_programs
from gp_snake.store import folder as layout
from gp_snake.store.plan import Plan, Probe, Variant, read_plan
from gp_snake.studies.plan import Request, folder_name

log = logging.getLogger(__name__)


def _with_seed_programs(variant: Variant, parts: Parts, stored: Sequence[Variant]) -> Spec:
    """Return the variant's spec with its seed programs as text.

    If the programs' source can no longer be read, they are taken from the stored plan.
    """
    try:
        return with_seed_programs(Bound(variant.spec, parts))
    except InputError as error:
        old = {v.label: v.spec.config.initialisation for v in stored}.get(variant.label)
        if not old or "programs" not in old.options:
            raise
        log.info("%s Using the programs that the study was started with.", error)
        share = variant.spec.config.initialisation.options["share"]
        options = {"programs": old.options["programs"], "share": share}
        return variant.spec.with_settings(
            initialisation=old.model_copy(update={"options": options})
        )


def settled_plan(request: Request, stored: Plan | None) -> Plan:
    """Return the plan with seed programs as text, and with any stored hashes that still hold."""
    earlier = stored.variants if stored else []
    recorded = {name: digest for each in earlier for name, digest in each.spec.files.items()}
    variants = []
    for variant in request.plan.variants:
        parts = request.experiments[variant.label].parts
        hashes = {file.name: file.sha256(recorded.get(file.name)) for file in parts.files}
        spec = dataclasses.replace(_with_seed_programs(variant, parts, earlier), files=hashes)
        variants.append(variant._replace(spec=spec))
    return request.plan._replace(variants=variants)


def _what_changed(lost: Variant, plan: Plan) -> str:
    """Describe why a stored variant has no equal in the plan.

    It is compared with the variant of the same label, or else with the most similar variant.
    """
    changes = {v.label: lost.spec.differences(v.spec) for v in plan.variants}
    if lost.label in changes:
        return ", ".join(changes[lost.label])
    nearest = min(changes.values(), key=len)
    return f"{', '.join(nearest)}; the variants and the sweep no longer include {lost.label!r}"


def grown_plan(plan: Plan, stored: Plan, folder: Path) -> Plan:
    """Return the plan with the folders, probes and version of the `stored` plan.

    Raises:
        InputError: `plan` does not include every run of the `stored` plan.
    """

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
        same = [v.label for v in namesakes if not old.spec.differences(v.spec)]
        if not same:
            raise refusal(_what_changed(old, plan))
        folders[same[0]], probes[same[0]] = old.folder, old.probe
        if old.spec.config.goal != plan.variants[0].spec.config.goal:
            raise refusal("the problem's goal")
    for variant in plan.variants:
        folders.setdefault(variant.label, folder_name(len(folders) + 1, variant.label))
    variants = [
        v._replace(folder=folders[v.label], probe=probes.get(v.label) or v.probe)
        for v in plan.variants
    ]
    return plan._replace(variants=variants, version=stored.version)


def stored_request(folder: Path, given: Sequence[Part]) -> Request:
    """Return a stored study, with the `given` parts or else its runs' copies of them."""
    plan, load, given = read_plan(folder), functools.cache(load_file), with_snapshots(given)

    def origins_in(spec: Spec) -> set[str]:
        return {part.origin for part in given if spec.find(part.kind, part.name)}

    known = {origin for variant in plan.variants for origin in origins_in(variant.spec)}

    def experiment_of(spec: Spec) -> Experiment:
        if not spec.parts:
            return Experiment(spec, Parts())
        alike = [
            v for v in plan.variants if (v.spec.parts, v.spec.files) == (spec.parts, spec.files)
        ]
        runs = (variant.run_folder(folder, seed) for variant in alike for seed in plan.seeds)
        home = next((run for run in runs if (run / layout.CONFIG).exists()), folder)
        if home == folder and not given:
            raise InputError(f"{folder} has no run that keeps its plug-ins. Give its config.")
        paths = dict.fromkeys(path_to_load(part, home) for part in spec.parts if part.file)
        for_others = known - origins_in(spec)
        own = [part for part in given if part.origin not in for_others]
        experiment = with_code(
            spec, home, own if given else [part for path in paths for part in load(path)]
        )
        experiment.parts.require(spec.used_parts, home)
        return experiment

    experiments = {variant.label: experiment_of(variant.spec) for variant in plan.variants}
    variants = [variant._replace(spec=experiments[variant.label].spec) for variant in plan.variants]
    return Request(plan._replace(variants=variants), experiments)
