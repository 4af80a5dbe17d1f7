"""Going on with a stored study. It may gain runs, but must keep those that it has."""

import contextlib
import dataclasses
import functools
import logging
import posixpath
from collections.abc import Sequence
from itertools import count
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
from gp_snake.store.plan import Plan, Variant, read_plans
from gp_snake.studies.plan import Request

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


def settled_plan(request: Request, stored: Sequence[Plan]) -> Plan:
    """Return the plan with seed programs as text, and with any stored hashes that still hold."""
    namesakes = [plan for plan in stored if plan.benchmark == request.plan.benchmark] or stored
    earlier = [variant for plan in namesakes for variant in plan.variants]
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
    fewest = min(changes.values(), key=len)
    nearest = ", ".join(fewest)
    return f"the variants no longer include {lost.label!r}; the nearest differs in {nearest}"


class _Changed(Exception):
    """A plan lacks some runs of a stored plan. The argument says what has changed."""


def _with_stored_runs(plan: Plan, stored: Plan) -> Plan:
    """Return the plan with the folders and probes of the `stored` plan's variants."""
    if not set(stored.seeds) <= set(plan.seeds):
        raise _Changed("seeds")
    olds: dict[str, Variant] = {}
    labels = {variant.label for variant in plan.variants}
    for old in sorted(stored.variants, key=lambda old: old.label not in labels):
        # A variant may get a new label, but its old label must not be reused for other settings.
        namesakes = [v for v in plan.variants if v.label == old.label] or plan.variants
        same = (v for v in namesakes if v.label not in olds and not old.spec.differences(v.spec))
        if not (new := next(same, None)):
            raise _Changed(_what_changed(old, plan))
        if old.spec.config.goal != new.spec.config.goal:
            raise _Changed("the problem's goal")
        olds[new.label] = old
    variants = [
        v._replace(folder=olds[v.label].folder, probe=olds[v.label].probe or v.probe)
        if v.label in olds
        else v._replace(folder="")
        for v in plan.variants
    ]
    return plan._replace(variants=variants)


def _grown_benchmark(stored: Plan, candidates: Sequence[Plan]) -> Plan:
    """Return the plan that goes on with a stored benchmark, which may have a new name."""
    for plan in candidates:
        if plan.benchmark == stored.benchmark:
            try:
                return _with_stored_runs(plan, stored)
            except _Changed as change:
                where = "" if plan.benchmark is None else f", on {plan.benchmark!r}"
                raise _Changed(f"{change}{where}") from None
    for plan in candidates:
        with contextlib.suppress(_Changed):
            return _with_stored_runs(plan, stored)
    lost = "its own settings" if stored.benchmark is None else repr(stored.benchmark)
    raise _Changed(f"the benchmarks no longer include {lost}")


def _folder_name(number: int, label: str) -> str:
    return f"{number:02}-{layout.file_name(label.replace(', ', ','))}"


def _with_folders(plan: Plan, home: str) -> Plan:
    """Give a folder to each variant that has none: beside the others, or else under `home`."""
    taken = [variant.folder for variant in plan.variants if variant.folder]
    home, numbers = posixpath.dirname(taken[0]) if taken else home, count(len(taken) + 1)
    variants = [
        v._replace(folder=v.folder or posixpath.join(home, _folder_name(next(numbers), v.label)))
        for v in plan.variants
    ]
    return plan._replace(variants=variants)


def grown_plans(plans: Sequence[Plan], stored: Sequence[Plan], folder: Path) -> list[Plan]:
    """Return the plans with their folders, and with the probes and version of any `stored` plans.

    Raises:
        InputError: The plans do not include every run of the `stored` plans.
    """
    grown: dict[str | None, Plan] = {}
    names = {plan.benchmark for plan in plans}
    for old in sorted(stored, key=lambda old: old.benchmark not in names):
        try:
            new = _grown_benchmark(old, [plan for plan in plans if plan.benchmark not in grown])
        except _Changed as change:
            raise InputError(
                f"The study in {folder} was started with a different config (changed: {change}). "
                "A study can only gain seeds, variants and benchmarks. Restore the config and the "
                "files that it names, or choose another --out."
            ) from None
        grown[new.benchmark] = _with_folders(new, "")
    for plan in plans:
        if plan.benchmark not in grown:
            home = "" if plan.benchmark is None else _folder_name(len(grown) + 1, plan.benchmark)
            bare = [variant._replace(folder="") for variant in plan.variants]
            grown[plan.benchmark] = _with_folders(plan._replace(variants=bare), home)
    return [grown[plan.benchmark]._replace(version=[*stored, plan][0].version) for plan in plans]


def stored_requests(folder: Path, given: Sequence[Part]) -> list[Request]:
    """Return a stored study, with the `given` parts or else its runs' copies of them."""
    plans, load, given = read_plans(folder), functools.cache(load_file), with_snapshots(given)
    variants = [variant for plan in plans for variant in plan.variants]

    def origins_in(spec: Spec) -> set[str]:
        return {part.origin for part in given if spec.find(part.kind, part.name)}

    known = {origin for variant in variants for origin in origins_in(variant.spec)}

    def home_of(spec: Spec) -> Path:
        """Return a run that keeps all of the spec's code. A run lacks what was added after it."""
        alike = [v for v in variants if (v.spec.parts, v.spec.files) == (spec.parts, spec.files)]
        runs = (variant.run_folder(folder, seed) for variant in alike for seed in plans[0].seeds)
        kept = [layout.CONFIG, *spec.config.plugins, *spec.config.files]
        return next((run for run in runs if all((run / name).exists() for name in kept)), folder)

    def experiment_of(spec: Spec) -> Experiment:
        if not spec.parts:
            return Experiment(spec, Parts())
        home = home_of(spec)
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

    def request_for(plan: Plan) -> Request:
        experiments = {variant.label: experiment_of(variant.spec) for variant in plan.variants}
        checked = [
            variant._replace(spec=experiments[variant.label].spec) for variant in plan.variants
        ]
        return Request(plan._replace(variants=checked), experiments)

    return list(map(request_for, plans))
