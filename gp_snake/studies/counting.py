"""Which of a study's runs count: those that finished as planned, or failed by their own error."""

from pathlib import Path
from typing import NamedTuple

from gp_snake.base.errors import InputError
from gp_snake.base.paths import readable
from gp_snake.store import folder as layout
from gp_snake.store.plan import RunFailed, Variant, read_failure
from gp_snake.store.run import Run
from gp_snake.store.specs import replaced_code
from gp_snake.studies.metric import figures_of


class Failure(NamedTuple):
    """A run that has failed by its own error."""

    folder: Path
    seed: int
    version: str


class Group(NamedTuple):
    """A variant and those of its runs that have ended."""

    label: str
    variant: Variant
    runs: list[Run]  # the finished ones
    failures: list[Failure]
    is_done: bool  # whether every planned run is among these
    baseline: str | None
    study: Path
    seeds: list[int]


def planned_run(folder: Path, variant: Variant, seed: int) -> Run:
    """Return the run in `folder`, finished or not. Raises `InputError` if it is not as planned."""
    run = Run(folder)
    differences = run.spec.differences(variant.spec.with_settings(seed=seed))
    if replaced_code(folder):
        differences.append("plugins")
    if differences:
        raise InputError(f"It differs from the plan in {', '.join(dict.fromkeys(differences))}.")
    return run


def counted_run(folder: Path, variant: Variant, seed: int) -> Run | None:
    """Return the run in `folder`, or None if it has not finished.

    Raises:
        RunFailed: The run has failed by its own error.
        InputError: The run must be left out of the results. The message says why.
    """
    if not (folder / layout.SUMMARY).exists():
        if (folder / layout.FAILURE).exists():
            planned_run(folder, variant, seed)
            raise read_failure(folder)
        return None
    run = planned_run(folder, variant, seed)
    summary, planned = run.summary or {}, variant.spec.config.most_generations
    if summary.get("stopped_by") == layout.REQUEST:
        raise InputError("It was finished early, and `gp-snake resume` can take it to its end.")
    is_as_long = summary.get("generations") == planned or summary.get("stopped_by") != "generations"
    if summary.get("seed") != seed or not is_as_long:
        raise InputError(f"Its {layout.SUMMARY} does not match its config.")
    figures_of(run)  # raises `InputError` if the summary is damaged
    return run


def describe_left_out(folder: Path, reason: InputError) -> str:
    return (
        f"{readable(folder)}{':' if isinstance(reason, RunFailed) else ' is not counted.'} {reason}"
    )


def read_group(
    study: Path, variant: Variant, seeds: list[int], prefix: str, left_out: dict[Path, InputError]
) -> Group:
    """Read a variant's runs, and add to `left_out` each one that has failed or does not count."""
    runs, failures = [], []
    for seed in seeds:
        try:
            if run := counted_run(folder := variant.run_folder(study, seed), variant, seed):
                runs.append(run)
        except InputError as error:
            left_out[folder] = error
            if isinstance(error, RunFailed):
                failures.append(Failure(folder, seed, error.version))
    is_done = len(runs) + len(failures) == len(seeds)
    baseline = variant.baseline and prefix + variant.baseline
    return Group(prefix + variant.label, variant, runs, failures, is_done, baseline, study, seeds)
