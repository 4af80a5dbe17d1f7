"""Starting, resuming, opening and plotting runs and studies."""

import logging
from collections import deque
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from gp_snake.api.arguments import Code, Folder, PluginList, optional_whole
from gp_snake.api.evolution import Evolution, TemporaryFolder
from gp_snake.base.errors import InputError, suggestion
from gp_snake.base.paths import user_path
from gp_snake.config.python_values import plain
from gp_snake.config.values import as_list
from gp_snake.parts.marks import KINDS
from gp_snake.parts.passed import load_given_parts, passed_part
from gp_snake.runs.experiment import load_experiment
from gp_snake.runs.run import Resources, resume_run, start_run
from gp_snake.store.run import Run
from gp_snake.studies.execution import Shard, open_study, requested_study, tables_written
from gp_snake.studies.results import read_results
from gp_snake.studies.study import Study
from gp_snake.views import save_study_picture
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
    """Start a run.

    Wherever a setting names an algorithm, an operator or a problem, you can pass the function or
    class itself.

    Args:
        config: A YAML file, the name of a shipped config, or a mapping.
        out: A new folder for the run. Without `out`, the run is kept only as long as its object.
        jobs: The number of cores to use; all of them by default.
        fitness: Overrides the config's `fitness`, with a name, a mapping or a function.
        selection: Overrides the config's `selection`, with a name, a mapping or a function.
        plugins: Plug-in files, or marked functions and classes, to add to the config's plug-ins.
        **settings: Config keys whose values override those of `config`.

    Returns:
        An `Evolution`, which has not scored any generation yet. Iterate over it to get a
            `Generation` row at a time, or read its `champion` to run it to the end.

    Raises:
        InputError: A setting or a plug-in has a mistake, or `out` is in use.

    Example:
        >>> run = gp_snake.evolve(seed=1, population=10, generations=2, jobs=1)
        >>> [row.generation for row in run]
        [0, 1, 2]
        >>> str(run.champion) == run.summary["champion"]["program"]
        True
    """
    chosen = {"fitness": fitness, "selection": selection}
    settings |= {key: value for key, value in chosen.items() if value is not None}
    experiment = load_experiment(config, values=settings, passed=load_given_parts(plugins))
    resources = Resources(optional_whole(jobs, "jobs"))
    if out is not None:
        return Evolution(start_run(experiment, user_path(out, "out"), resources), resources)
    temporary = TemporaryFolder()
    return Evolution(start_run(experiment, temporary.path, resources), resources)


def resume(
    folder: Folder,
    *,
    generations: int | None = None,
    finish: bool = False,
    jobs: int | None = None,
    plugins: PluginList = None,
    **code: Code | None,
) -> Evolution:
    """Continue a saved run that was stopped, or extend one that has finished.

    No code is run from the folder, so any plug-ins and passed parts that the run uses must be given
    again. If the code differs from what the run used before, a warning is logged.

    Args:
        folder: The run's folder, or its `Evolution` or `Run`.
        generations: A new number for the last generation.
        finish: Whether to end the run at once with the generations that it has, as `gp-snake resume
            --finish` does.
        jobs: The number of cores to use; all of them by default.
        plugins: Plug-in files, such as the copies in the folder, or marked functions and classes.
        **code: Each function or class that was passed to `evolve`, under the same key: `fitness`,
            `selection`, `crossover`, `mutation`, `initialisation`, `problem` or `algorithm`.

    Returns:
        An `Evolution`. Its first row is that of the checkpoint's generation, which is scored again.

    Raises:
        InputError: The folder is damaged or in use, code that the run needs is missing, the run is
            already past `generations`, or both `generations` and `finish` are given.

    Example:
        >>> run = gp_snake.evolve(seed=1, population=10, generations=1, jobs=1)
        >>> [row.generation for row in run]
        [0, 1]
        >>> [row.generation for row in gp_snake.resume(run, generations=3, jobs=1)]
        [1, 2, 3]
    """
    if unknown := [key for key in code if key not in KINDS]:
        raise InputError(
            f"resume takes no {unknown[0]!r}, as a saved run keeps its settings. "
            f"{suggestion(unknown[0], ['generations', 'finish', 'jobs', 'plugins', *KINDS])}"
        )
    parts = [passed_part(given, kind) for kind, given in code.items() if given is not None]
    parts += load_given_parts(plugins)
    resources = Resources(optional_whole(jobs, "jobs"))
    last = optional_whole(generations, "generations")
    run = Evolution(resume_run(user_path(folder), last, parts, resources, finish), resources)
    if finish:
        deque(run, maxlen=0)  # finishing yields no rows, so do the work now
    return run


def load_run(folder: Folder) -> Run:
    """Open a run folder, finished or not. No code is ever run from the folder.

    Args:
        folder: The run's folder, or its `Evolution` or `Run`.

    Returns:
        A `Run`, with the config, the logs as columns, and the champion.

    Raises:
        InputError: The folder is not a run folder, is damaged, or has a newer format.

    Example:
        >>> run = gp_snake.evolve(seed=1, population=10, generations=2, jobs=1)
        >>> rows = list(run)
        >>> gp_snake.load_run(run).generations["best_length"].shape
        (3,)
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
    """Carry out those runs of a study that are not yet done, as `gp-snake study` does.

    A run that fails does not stop the study. It counts as the worst, and is listed in the result's
    `left_out`.

    Args:
        config: A YAML file, the name of a shipped config, or a mapping. It may also be a study's
            folder, to finish or repeat that study with the plug-ins that its runs keep.
        out: The study's folder; by default `results/NAME`, or the folder given as `config`.
        jobs: The number of cores to use; all of them by default.
        dask: The address of a Dask scheduler, whose workers are then used in place of local cores.
        shard: A text `"I/N"`, to carry out only the I-th of N shares of the runs.
        plugins: Plug-in files, or marked functions and classes, to add to the config's plug-ins.
        **settings: Config keys whose values override those of `config`, such as `seeds`, `variants`
            and `sweep`.

    Returns:
        A `Study`, whose tables are mappings of columns.

    Raises:
        InputError: A setting or a plug-in has a mistake, or `out` holds another study.
    """
    own_shard = Shard.read(shard)
    wanted = None if out is None else user_path(out, "out")
    requests, folder = requested_study(config, [], settings, load_given_parts(plugins), wanted)
    unfinished = {}
    resources = Resources(optional_whole(jobs, "jobs"), dask)
    with (
        open_study(requests, folder, own_shard, resources) as work,
        progress("Run", work.missing) as advance,
    ):
        for done, outcome in enumerate(work.outcomes, 1):
            advance(done)
            if outcome.error:
                log.warning("Warning: %s did not finish: %s", outcome.folder, outcome.error)
                unfinished[outcome.folder] = str(outcome.error)
        with tables_written(folder) as results:
            save_study_picture(results)
    study = Study(results)
    study.left_out |= unfinished
    return study


def load_study(folder: Folder) -> Study:
    """Open a study's folder, finished or not. No code is ever run from the folder.

    Args:
        folder: The study's folder, or its `Study`.

    Returns:
        A `Study` of the runs that have finished. Its tables are mappings of columns.

    Raises:
        InputError: The folder is not a study's, is damaged, or has no finished run.
    """
    return Study(read_results(user_path(folder)))


def plot(
    *runs_or_studies: Folder | Iterable[Folder],
    against: str | None = None,
    panels: str | Iterable[str] | None = None,
    size: str | tuple[float, float] | None = None,
    band: bool = False,
) -> "Figure":
    """Draw the curves of runs or of studies, as `gp-snake plot` does.

    Args:
        *runs_or_studies: Folders, or `Evolution`, `Run` or `Study` objects, one by one or in a
            list.
        against: The quantity on the x axis: `generation`, `evaluations` or `games`. The default is
            `generation` for runs, and for studies their unit of cost.
        panels: The names of the panels to draw, such as `["length", "diversity"]`.
        size: The width and height in inches, or a text such as `"18x11cm"`.
        band: Whether to summarise several runs as their median, with a band between the quartiles.

    Returns:
        A matplotlib `Figure`.

    Raises:
        InputError: A folder cannot be read, the folders cannot be drawn together, or an option does
            not suit them.
    """
    from gp_snake.views.charts.choices import Choices
    from gp_snake.views.charts.plots import figure_of

    def as_text(value: Any, separator: str) -> str | None:
        return None if value is None else separator.join(map(str, as_list(plain(value))))

    paths = [user_path(path) for given in runs_or_studies for path in as_list(plain(given))]
    return figure_of(paths, Choices.read(against, as_text(panels, ","), as_text(size, "x"), band))
