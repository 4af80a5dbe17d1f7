"""Collects a report's data. The templates beside this file lay it out and escape all text."""

import base64
import contextlib
import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, starmap
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml

from gp_snake.base.errors import InputError
from gp_snake.base.paths import readable, shell_line
from gp_snake.gp.drawing import MAX_BOXES, as_svg
from gp_snake.gp.language import to_indented_text
from gp_snake.gp.scores import measure_key, score_in_words
from gp_snake.parts.collection import Parts
from gp_snake.parts.part import Part
from gp_snake.runs.kept_code import code_for_showing
from gp_snake.store import folder as layout
from gp_snake.store.lineage import read_ancestry
from gp_snake.store.plan import is_study, read_plans, title_of_run
from gp_snake.store.run import Run
from gp_snake.studies.benchmark_results import BenchmarkResults
from gp_snake.studies.counting import describe_left_out
from gp_snake.studies.results import Results, read_results
from gp_snake.studies.tables import study_tables
from gp_snake.version import __version__
from gp_snake.views import viewer
from gp_snake.views.archives import Archive
from gp_snake.views.charts.archive_plot import ARCHIVE
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import Figure, rendered
from gp_snake.views.charts.run_plot import run_figure
from gp_snake.views.charts.study_plot import study_figure
from gp_snake.views.run_facts import run_facts

_MAX_BEST_ROWS, _MAX_MEMBER_ROWS = 5_000, 500

log = logging.getLogger(__name__)


def _picture(draw: Callable[[Choices], Figure], choices: Choices) -> dict[str, str] | None:
    """Draw a figure for wide screens and again in one column for phones, as two data URLs.

    If drawing fails with anything but an `InputError`, log a warning and return None.
    """

    def url(chosen: Choices) -> str:
        data = base64.b64encode(rendered(draw(chosen), "svg")).decode()
        return f"data:image/svg+xml;base64,{data}"

    try:
        return {"wide": url(choices), "narrow": url(choices._replace(one_column=True))}
    except InputError:
        raise
    except Exception as error:
        log.warning("Warning: the report lacks a figure that could not be drawn (%r).", error)
        return None


def _as_yaml(settings: object) -> str:
    return yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _best_programs(run: Run, measures: Sequence[str]) -> dict[str, Any]:
    """Return a table with a row for each span of generations that had the same best program."""
    goal = run.spec.config.goal
    names = ["generation", *(f"best_{name}" for name in measures)]
    columns, rows = {name: run.history.numbers(name) for name in names}, []
    for program, stretch in groupby(enumerate(run.best_programs), key=lambda pair: pair[1]):
        places = [place for place, _ in stretch]
        first, last = (f"{columns['generation'][place]:.0f}" for place in (places[0], places[-1]))
        means = [score_in_words(columns[f"best_{name}"][places].mean(), goal) for name in measures]
        rows.append([first if first == last else f"{first}-{last}", *means, program])
    stride = 1 + len(rows) // _MAX_BEST_ROWS
    return {"stride": stride, "rows": [["generation", *measures, "program"], *rows[::stride]]}


def _lineage(run: Run) -> dict[str, Any]:
    """Return tables of the champion's ancestors and of each operator's offspring.

    An ancestor whose program is the same as that of the ancestor before it is left out.
    """
    champion = run.summary["champion"] if run.summary else {}
    generation = champion.get("generation", len(run.best_programs) - 1)
    individual: int | str = run.best_programs[generation]
    if birth := run.birth_of_best(generation):
        individual = birth[0] * run.spec.config.population + birth[1]
    ancestry = read_ancestry(run.folder / layout.LINEAGE, champion.get("id", individual))
    changes = [next(same) for _, same in groupby(ancestry.descent, key=lambda row: row["program"])]
    descent = [
        [
            row["origin_time"],
            row["operator"],
            score_in_words(
                float(row[f"mean_{run.spec.config.measure}"] or "nan"), run.spec.config.goal
            ),
            row["size"],
            row["program"],
        ]
        for row in changes[-_MAX_BEST_ROWS:]
    ]
    operators = [
        [operator, f"{count:,}", f"{ancestry.like_parent[operator] / count:.1%}"]
        for operator, count in sorted(ancestry.children.items())
    ]
    return {
        "hidden": len(changes) - len(descent),
        "descent": [
            ["generation", "made by", run.spec.config.measure, "size", "program"],
            *descent,
        ],
        "operators": [
            ["operator", "children", f"{run.wording.same_fingerprint_phrase} a parent"],
            *operators,
        ],
    }


def _archive(run: Run) -> dict[str, Any] | None:
    """Return the archive's statistics, picture and members, the best score first."""
    if not run.summary or "archive" not in run.summary or not (archive := Archive.of(run)):
        return None
    score, names = next(iter(archive.held_out)), map(measure_key, archive.shape.names)
    others = {name: archive.held_out[name] for name in names if name != score}
    trained = {"as trained": archive.trained.score} if archive.has_new_scores else {}
    columns = {score: archive.held_out.score, **trained, **others}
    order = np.argsort(-archive.sign * archive.held_out.score, kind="stable")[:_MAX_MEMBER_ROWS]
    rows = [
        [*(f"{values[row]:.4g}" for values in columns.values()), archive.programs[row]]
        for row in order.tolist()
    ]
    picture = _picture(functools.partial(run_figure, [run.folder]), Choices(panels=ARCHIVE))
    return {
        "heading": run.wording.archive_heading(run.summary),
        "figures": run.wording.archive_rows(run.summary),
        "picture": picture,
        "hidden": len(archive.programs) - len(rows),
        "members": [[*columns, "program"], *rows],
    }


def _champion(run: Run, parts: Parts, command: list[str]) -> dict[str, Any]:
    wording, tree = run.wording, run.program()
    exhibit = wording.exhibit(tree, parts)
    result = run.summary["champion"] if run.summary else wording.quick_result(tree, parts)
    is_drawn = len(exhibit.boxes) <= MAX_BOXES
    for copy in dict.fromkeys(filter(None, exhibit.lacking)):
        command = [*command, "--plugin", str(run.folder / copy)]
    return {
        "program": tree,
        "exhibit": exhibit,
        "result": result,
        "heading": run.summary and wording.heading(run.summary["champion"]),
        "rows": result and wording.result_rows(result),
        "tests": wording.test_rows(run.summary or {}),
        "tree": as_svg(exhibit.boxes) if is_drawn else None,
        "command": shell_line(*command) if all(exhibit.lacking) else None,
    }


def _run(run: Run, given: Sequence[Part], folders: Sequence[Path]) -> dict[str, Any]:
    parts = code_for_showing(run.spec, run.folder, given)
    with layout.expecting_keys(run.folder / layout.SUMMARY):
        champion = _champion(run, parts, ["gp-snake", "report", *map(str, folders)])
    return {
        "curves": _picture(functools.partial(run_figure, [run.folder]), Choices()),
        "facts": run_facts(run),
        "champion": champion,
        "archive": _archive(run),
        "bests": _best_programs(run, list(run.wording.measures)),
        "lineage": _lineage(run) if run.spec.config.lineage else None,
        "settings": _as_yaml(run.spec.config.as_dict()),
    }


def _differing(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Return each variant's settings in which the variants differ."""
    keys = dict.fromkeys(key for each in settings.values() for key in each if key != "name")
    varied = [key for key in keys if len({repr(each.get(key)) for each in settings.values()}) > 1]
    return {label: {key: each.get(key) for key in varied} for label, each in settings.items()}


def _plan_as_yaml(results: Results) -> str:
    """Return the seeds, and the settings in which the variants differ, and the benchmarks."""
    settings = {
        str(each.name): {group.label: group.variant.spec.settings for group in each.groups}
        for each in results.benchmarks
        if each.groups
    }
    variants = {name: _differing(own) for name, own in settings.items()}
    seeds = dict(zip(map(str, results.folders), results.seeds, strict=True))
    plan: dict[str, Any] = {"seeds": seeds if len(seeds) > 1 else results.seeds[0]}
    if not results.has_benchmarks:
        return _as_yaml({"variants": next(iter(variants.values()))} | plan)
    shared = _differing({name: next(iter(own.values())) for name, own in settings.items()})
    plan["benchmarks"] = {
        name: {k: v for k, v in shared[name].items() if v and k not in next(iter(own.values()))}
        | {"variants": own}
        for name, own in variants.items()
    }
    return _as_yaml(plan)


def _best_run(benchmark: BenchmarkResults) -> tuple[Run, str]:
    runs = [(run, group.label) for group in benchmark.groups for run in group.runs]
    return max(runs, key=lambda pair: benchmark.metric.sign * benchmark.score_of(pair[0]))


def _best_champions(results: Results) -> list[list[str]]:
    rows = [["benchmark", "variant", "seed", "metric", "program"]]
    for benchmark in (each for each in results.benchmarks if each.runs):
        run, label = _best_run(benchmark)
        score = f"{benchmark.score_of(run):.4g}"
        rows.append([str(benchmark.name), label, str(run.seed), score, str(run.program())])
    return rows


def _study(results: Results, given: Sequence[Part]) -> dict[str, Any]:
    study = {
        "finished": results.finished,
        "planned": results.planned,
        "left_out": list(starmap(describe_left_out, results.left_out.items())),
        "figure": _picture(functools.partial(study_figure, results), Choices()),
        "tables": study_tables(results),
        "plan": _plan_as_yaml(results),
    }
    content = {"title": f"Study: {results.name}", "study": study, "run": None}
    if results.has_benchmarks:
        if given:
            log.warning("Warning: a plug-in has no effect here, as this report plays no program.")
        study["champions"] = _best_champions(results)
        return content
    best, label = _best_run(benchmark := results.benchmarks[0])
    study["best"] = {"metric": benchmark.metric_title, "label": label, "seed": best.seed}
    return content | {"run": _run(best, given, results.folders)}


def _name_of(run: Run) -> str:
    """Return a run's name, with its variant if it lies in a study's folder."""
    folder = run.folder.resolve()
    for study in filter(is_study, folder.parents[1:3]):
        with contextlib.suppress(InputError):  # the run's own report does not need the plan
            if variant := title_of_run(folder, study, read_plans(study)):
                return f"{run.spec.config.name}: {variant}"
    return run.spec.config.name


def report_page(*folders: Path, given: Sequence[Part] = ()) -> str:
    """Return the HTML report of one run, or of one or more studies.

    The only user's code that it runs is that of the parts in `given`.
    """
    if len(folders) > 1 or is_study(folders[0]):
        content = _study(read_results(*folders), given)
    else:
        run = Run(folders[0])
        content = {
            "title": f"Run: {_name_of(run)}, seed {run.seed}",
            "study": None,
            "run": _run(run, given, folders),
        }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["indented"] = to_indented_text
    page = templates.get_template("page.html")
    return readable(page.render(content, version=__version__, viewer=viewer))
