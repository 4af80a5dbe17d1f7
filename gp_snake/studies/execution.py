"""Starting or continuing a study: checking its plan, sharing out its runs, writing its tables."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_snake.base.errors import InputError, quoted
from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.workers import job_count
from gp_snake.base.paths import user_path
from gp_snake.config.layers import Draft
from gp_snake.parts.part import Part
from gp_snake.runs.bind import Bound
from gp_snake.runs.check import take_probe
from gp_snake.runs.experiment import Experiment
from gp_snake.runs.run import Resources
from gp_snake.runs.trial import Findings, try_out
from gp_snake.runs.warnings import each_warning_once
from gp_snake.store import folder as layout
from gp_snake.store import migrate
from gp_snake.store.plan import Plan, Variant, is_study, read_plans, save_plans
from gp_snake.store.tables import csv_lines
from gp_snake.studies import statistics
from gp_snake.studies.faults import Remarks
from gp_snake.studies.growing import grown_plans, settled_plan, stored_requests
from gp_snake.studies.metric import checked_metric, figure_names
from gp_snake.studies.plan import Request, load_study_config
from gp_snake.studies.results import Results
from gp_snake.studies.tasks import Outcome, Task, outcomes_of, require_same_scores

# The lock that a shard holds briefly while it writes the plan or the tables.
_SHARED_FILES_LOCK = f"{layout.LOCK}-turn"


class Shard(NamedTuple):
    """Every `total`th run of a study, starting with run `number`, which counts from 1."""

    number: int = 1
    total: int = 1

    @classmethod
    def read(cls, text: str | None) -> "Shard":
        found = re.fullmatch(
            r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if text is None else str(text)
        )
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(
                f"A shard is I/N, with I from 1 to N, such as 2/8; not {quoted(text)}."
            )
        return cls(int(found[1]), int(found[2]))


class OpenStudy(NamedTuple):
    missing: int  # the number of this shard's runs that are still to do
    planned: int  # the number of all this shard's runs
    outcomes: Iterator[Outcome]  # exhausting the iterator finishes the shard


def _is_to_do(run: Path, plan: Plan) -> bool:
    if not (run / layout.SUMMARY).exists():
        return not (run / layout.FAILURE).exists()
    return plan.target is not None and not (run / layout.VALIDATION).exists()


def requested_study(
    source: str | os.PathLike[str] | Mapping[str, Any],
    assignments: Sequence[str],
    values: Mapping[str, Any],
    given: Sequence[Part],
    out: Path | None = None,
) -> tuple[list[Request], Path]:
    """Return the study in a config or a study's folder, and the folder to carry it out in."""
    if isinstance(source, str | os.PathLike) and is_study(folder := user_path(source)):
        if assignments or values:
            raise InputError(f"{folder} is a study's folder. To change settings, give its config.")
        return stored_requests(folder, given), out or folder

    def folder_for(name: str) -> Path:
        return out or layout.RESULTS / layout.file_name(name)

    stored_in = functools.cache(read_plans)

    def keep_defaults(name: str, draft: Draft) -> Draft:
        if not is_study(folder_for(name)):
            return draft
        stored, *_ = stored_in(folder_for(name))
        return migrate.with_defaults_of(stored.version, stored.variants[0].spec.config, draft)

    requests = load_study_config(source, assignments, values, given, keep_defaults)
    return requests, folder_for(requests[0].plan.name)


def _tried(
    variant: Variant, experiment: Experiment, is_new: bool, needs_trial: bool
) -> tuple[Variant, Findings]:
    """Try a variant's code, and return the variant with a probe if a user's code gives its scores.

    Even a new probe is checked, since each load of the plug-ins may make different data.
    """
    spec, sources = variant.spec, experiment.parts.sources(copies_passed_code=True)
    if spec.scoring_parts and variant.probe is None:
        variant = variant._replace(probe=take_probe(Bound(spec, sources.load())))
    bound = Bound(spec, sources.load())
    advice = "A study's runs must all solve one problem. Restore it, or choose another --out."
    require_same_scores(variant, bound, advice)
    found = try_out(bound, experiment.keys_for_algorithm, is_new) if needs_trial else Findings()
    return variant, found


def _require_way_to_check(variant: Variant, experiment: Experiment, folder: Path) -> None:
    """Raise `InputError` if nothing could show that the problem is still that of earlier runs."""
    if variant.probe and variant.probe.scores is None and not variant.gives_files:
        part, *_ = experiment.parts.as_recorded(variant.spec.scoring_parts)
        raise InputError(
            f"The study in {folder} cannot be added to. The scores of {part.origin} do not "
            "repeat, so a change to its data would go unnoticed. If it reads no data file, write "
            "`files: []` in the config. Otherwise list its data under `files`, and choose another "
            "--out."
        )


def _checked_plan(
    plan: Plan, experiments: Mapping[str, Experiment], folder: Path, faults: Remarks
) -> Plan:
    """Return one benchmark's plan after trying its code. Each variant's fault joins `faults`."""
    runs = {v.label: [v.run_folder(folder, seed) for seed in plan.seeds] for v in plan.variants}
    with_work = {label for label in runs if any(_is_to_do(run, plan) for run in runs[label])}
    begun = [run for own in runs.values() for run in own if run.exists()]
    has_old_runs, tried = any(map(migrate.is_old_run, begun)), []
    for variant in plan.variants:
        needs_trial = variant.label in with_work or bool(plan.metric) or has_old_runs
        try:
            tried.append(_tried(variant, experiments[variant.label], not begun, needs_trial))
        except InputError as error:
            if plan.benchmark is None or variant.label not in with_work:
                raise
            faults.add((plan.benchmark, variant.label), [str(error)])
    if len(tried) < len(plan.variants):
        return plan
    plan = plan._replace(variants=[variant for variant, _ in tried])
    if plan.metric:
        names = {variant.label: figure_names(variant.spec, found) for variant, found in tried}
        try:
            plan = plan._replace(metric=checked_metric(plan.metric, names))
        except InputError as error:
            for label in names:
                faults.add((plan.benchmark, label), [str(error)])
    if begun and with_work:
        for variant, found in tried:
            _require_way_to_check(variant, experiments[variant.label], folder)
            if has_old_runs:
                migrate.require_same_behaviour(variant.spec.config, plan.metric, found.cases)
    return plan


def _checked_plans(requests: Sequence[Request], folder: Path) -> list[Plan]:
    """Return the plans to store, after comparing them with stored ones and trying their code."""
    stored = read_plans(folder) if is_study(folder) else []
    plans = grown_plans([settled_plan(request, stored) for request in requests], stored, folder)
    faults = Remarks([plan.benchmark for plan in plans], list(requests[0].experiments))
    with each_warning_once():
        plans = [
            _checked_plan(plan, request.experiments, folder, faults)
            for plan, request in zip(plans, requests, strict=True)
        ]
    faults.refuse_if_any()
    return plans


@contextlib.contextmanager
def open_study(
    requests: Sequence[Request], folder: Path, shard: Shard, resources: Resources
) -> Iterator[OpenStudy]:
    """Start or continue a study in `folder`. Other shards may be at work there."""
    statistics.require_scipy()
    job_count(resources.jobs)
    # The order of these two checks matters: another shard may write the plan, and then its runs,
    # between them.
    if not layout.is_unused(folder) and not is_study(folder):
        raise InputError(f"{folder} already exists and is not a study. Choose another --out.")
    plans = _checked_plans(requests, folder)
    layout.make_folder(folder)
    own_lock = layout.LOCK if shard == Shard() else f"{layout.LOCK}-{shard.number}-of-{shard.total}"
    with layout.locked(folder, own_lock):
        with layout.locked(folder, _SHARED_FILES_LOCK, waits=True):
            if is_study(folder):  # again, now that nobody else can change it
                plans = grown_plans(plans, read_plans(folder), folder)
            save_plans(folder, plans)
        cells = [
            (plan, v, request.experiments[v.label].parts.sources(copies_passed_code=True))
            for plan, request in zip(plans, requests, strict=True)
            for v in plan.variants
        ]
        # Seed by seed, so that a study that is cut short is still balanced.
        planned = [
            (plan, Task(variant.run_folder(folder, seed), variant, seed, sources))
            for seed in plans[0].seeds
            for plan, variant, sources in cells
        ][shard.number - 1 :: shard.total]
        missing = [task for plan, task in planned if _is_to_do(task.folder, plan)]
        with contextlib.closing(outcomes_of(missing, *resources)) as outcomes:
            yield OpenStudy(len(missing), len(planned), outcomes)


@contextlib.contextmanager
def tables_written(folder: Path) -> Iterator[Results]:
    """Write the tables of all finished runs, whichever shard made them.

    No other shard writes until the context ends, so the caller can add a picture that matches.
    """
    with layout.locked(folder, _SHARED_FILES_LOCK, waits=True):
        results = Results(folder)
        results.warn()
        for name, columns in results.tables().items() if results.finished else ():
            if name in ("success", "ranks", "overall") and not any(columns.values()):
                (folder / f"{name}.csv").unlink(missing_ok=True)
            else:
                rows = [list(columns), *zip(*columns.values(), strict=True)]
                write_atomically(folder / f"{name}.csv", csv_lines(rows))
        yield results
