"""The commands `plot` and `report`."""

import sys
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.base.files import save_output
from gp_snake.parts.passed import load_given_parts
from gp_snake.store import folder as layout
from gp_snake.store.plan import is_study
from gp_snake.studies import results
from gp_snake.views.charts.choices import Choices
from gp_snake.views.charts.figures import save_figure
from gp_snake.views.charts.plots import figure_of
from gp_snake.views.latex import latex_tables
from gp_snake.views.report import report_page


def plot(paths: list[Path], out: Path | None, choices: Choices) -> None:
    figure, first = figure_of(paths, choices), paths[0]
    if len(paths) > 1:
        usual = Path("comparison.png")
    elif first.is_dir():
        usual = first / (layout.STUDY_PLOT if is_study(first) else layout.PLOT)
    else:
        usual = first.with_suffix(".png")
    save_figure(figure, out := out or usual)
    print(out)


def report(folders: list[Path], out: Path | None, plugins: list[Path]) -> None:
    if out and out.suffix.lower() == ".tex":
        if not all(map(is_study, folders)):
            raise InputError("Only a study has tables for LaTeX. For a run, end --out in .html.")
        if plugins:
            print("Warning: --plugin has no effect on tables for LaTeX.", file=sys.stderr)
        page = latex_tables(results.read_results(*folders))
    else:
        if out and out.suffix.lower() not in ("", ".html", ".htm"):
            print(f"Warning: {out} is written as HTML, whatever its suffix.", file=sys.stderr)
        page = report_page(*folders, given=load_given_parts(plugins))
    usual = folders[0] / "report.html" if len(folders) == 1 else Path("comparison.html")
    save_output(out := out or usual, page)
    print(out)
