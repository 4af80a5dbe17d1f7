"""Starting, resuming, opening and plotting runs and studies."""

import logging
from collections import deque
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from gp_snake.api.arguments import Code, Folder, PluginList, optional_whole
from gp_snake.api.evolution import Evolution, Scratch
from gp_snake.api.stored_run import Run
from gp_snake.config.python_values import plain
from gp_snake.config.values import as_list
from gp_snake.paths import user_path
from gp_snake.plugins.passed import given_parts, passed_part
from gp_snake.runs.request import load_experiment
from gp_snake.runs.starting import Resources, resume_run, start_run
from gp_snake.studies.execution import Shard, conclude, open_study, requested_plan
from gp_snake.studies.results import read_results
from gp_snake.studies.study import Study
from gp_snake.views import draw_run, draw_study
from gp_snake.views.notebook import progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)


def evolve(
    config: Folder | Mapping[str, Any] = "standard",
    *,
    out: Folder | None = None,
    jobs: int | None = None,
    fitness: Code | str | Mapping[str, Any] | None = None,
    selection: Code | str | Mapping[str, Any] | None = None,
    plugins: PluginList = None,
    **settings: Any,
) -> Evolution:
    """Start a run. Wherever a setting names an algorithm, operator or problem, its code will do.

    Args:
        config: A YAML file, the name of a shipped config, or a mapping.
        out: A new folder for the run. Without one, nothing is kept.
        jobs: The cores to use; all by default.
        fitness: A setting, like those of `settings`.
        selection: A setting, like those of `settings`.
        plugins: Files, or marked functions and classes, beside those that the config lists.
        **settings: Keys that override the config's.

    Raises:
        InputError: A setting or a plug-in has a mistake, or `out` is in use.
    """
    chosen = {"fitness": fitness, "selection": selection}
    settings |= {key: value for key, value in chosen.items() if value is not None}
    experiment = load_experiment(config, values=settings, passed=given_parts(plugins))
    resources = Resources(optional_whole(jobs, "jobs"), draw=None if out is None else draw_run)
    if out is not None:
        return Evolution(start_run(experiment, user_path(out, "out"), resources), resources)
    scratch = Scratch()
    return Evolution(start_run(experiment, scratch.path, resources), resources)


def resume(
    folder: Folder,
    *,
    generations: int | None = None,
    finish: bool = False,
    jobs: int | None = None,
    fitness: Code | None = None,
    selection: Code | None = None,
    crossover: Code | None = None,
    mutation: Code | None = None,
    initialisation: Code | None = None,
    problem: Code | None = None,
    algorithm: Code | None = None,
    plugins: PluginList = None,
) -> Evolution:
    """Continue or extend a saved run. Its own code must be passed again; other code is warned of.

    Args:
        folder: The run's.
        generations: A new last generation.
        finish: Whether to end it with the generations that it has, as `resume --finish` does.
        jobs: The cores to use; all by default.
        fitness, selection, crossover, mutation, initialisation, problem, algorithm: As `evolve`
            had them.
        plugins: Files, such as the folder's copies, or marked functions and classes.

    Raises:
        InputError: The folder is damaged or in use, or code that the run needs is missing.
    """
    by_kind = {
        "fitness": fitness,
        "selection": selection,
        "crossover": crossover,
        "mutation": mutation,
        "initialisation": initialisation,
        "problem": problem,
        "algorithm": algorithm,
    }
    parts = [passed_part(code, kind) for kind, code in by_kind.items() if code is not None]
    parts += given_parts(plugins)
    resources = Resources(optional_whole(jobs, "jobs"), draw=draw_run)
    last = optional_whole(generations, "generations")
    run = Evolution(resume_run(user_path(folder), last, parts, resources, finish), resources)
    if finish:
        deque(run, maxlen=0)  # there are no rows to hand out, so the work is done at once
    return run


def load_run(folder: Folder) -> Run:
    """Open a run folder, finished or not. No code is ever run from it.

    Raises:
        InputError: It is no run folder, is damaged, or has a newer format.
    """
    return Run(folder)


def run_study(
    config: Folder | Mapping[str, Any],
    *,
    out: Folder | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    shard: str | None = None,
    plugins: PluginList = None,
    **settings: Any,
) -> Study:
    """Do what is missing of a study, as `gp-snake study` does. Each run that fails is warned of.

    Args:
        config: A YAML file, the name of a shipped config, or a mapping. Or a study's folder, to
            finish or repeat it with the plug-ins that its runs keep.
        out: Its folder; by default `results/NAME`.
        jobs: The cores to use; all by default.
        dask: The address of a Dask scheduler, whose workers are used instead.
        shard: `"I/N"`, to do only that part.
        plugins: Files, or marked functions and classes, beside those that the config lists.
        **settings: Keys that override the config's, such as `seeds`, `variants` and `sweep`.

    Raises:
        InputError: A setting or a plug-in has a mistake, or `out` holds another study.
    """
    part = Shard.read(shard)
    plan, usual_folder = requested_plan(config, [], settings, given_parts(plugins))
    folder, failures = usual_folder if out is None else user_path(out, "out"), {}
    resources = Resources(optional_whole(jobs, "jobs"), dask, draw_run)
    with (
        open_study(plan, folder, part, resources) as work,
        progress("Run", work.missing) as advance,
    ):
        for done, outcome in enumerate(work.outcomes, 1):
            advance(done)
            if outcome.error:
                log.warning("Warning: %s failed: %s", outcome.folder, outcome.error)
                failures[outcome.folder] = str(outcome.error)
        study = Study(conclude(folder, draw_study))
    study.left_out |= failures
    return study


def load_study(folder: Folder) -> Study:
    """Open a study's folder, finished or not. No code is ever run from it.

    Raises:
        InputError: It is no study's folder, is damaged, or has no finished run.
    """
    return Study(read_results(user_path(folder)))


def plot(
    *runs_or_studies: Folder | Iterable[Folder],
    against: str = "generations",
    panels: str | Iterable[str] | None = None,
    size: str | tuple[float, float] | None = None,
    band: bool = False,
) -> "Figure":
    """The curves of runs or of studies, as `gp-snake plot` draws them.

    Args:
        *runs_or_studies: Their folders or objects, one by one or in a list.
        against: What runs along the x axis: `generations` or `games`.
        panels: Such as `["length", "diversity"]`.
        size: Width and height in inches, or a text such as `"18x11cm"`.
        band: Whether to sum several runs up as a median within quartiles.

    Raises:
        InputError: A folder cannot be read, or they cannot be drawn together or in this way.
    """
    from gp_snake.views.charts.panels import Choices
    from gp_snake.views.charts.plots import figure_of

    def as_text(value: Any, separator: str) -> str | None:
        return None if value is None else separator.join(map(str, as_list(plain(value))))

    paths = [user_path(path) for given in runs_or_studies for path in as_list(plain(given))]
    return figure_of(paths, Choices.read(against, as_text(panels, ","), as_text(size, "x"), band))
