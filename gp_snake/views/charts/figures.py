"""The style and file formats of all figures. They avoid pyplot, so they need no display."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure as PlainFigure

from gp_snake.base.errors import InputError
from gp_snake.base.files import save_output
from gp_snake.views.charts.fonts import find_fonts

# Seven of Okabe and Ito's colours, which colour-blind readers can tell apart, and two of Tol's.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222"]
_COLOURS += ["#882255", "#999933"]
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "text.parse_math": False,  # a run's name may hold a dollar sign
    "text.usetex": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "gp-snake",
}
# Start from matplotlib's defaults, since a matplotlibrc or a notebook may have settings that spoil
# our figures, such as an automatic layout.
_DEFAULTS: Any = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
_UNDATED: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DRAWING = RLock()  # matplotlib's settings are global, and a Dask worker has several threads
_DASHES = ["-", "--", "-."]

Style = dict[str, Any]  # matplotlib's keyword arguments for a line


class Look(NamedTuple):
    """How a study's figure shows one variant."""

    name: str
    style: Style


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    with _DRAWING, matplotlib.rc_context(_DEFAULTS | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `find_fonts` warns instead
        yield


class Figure(PlainFigure):
    """A figure that keeps our style wherever it is drawn. A notebook shows it without pyplot."""

    def draw(self, renderer: Any) -> None:
        with house_style():
            find_fonts(self)
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return rendered(self, "png"), {"width": round(100 * self.get_figwidth())}


def line_styles(count: int) -> list[Style]:
    """Return `count` different line styles.

    If `_COLOURS` has too few colours, a colour map is used, and neighbours differ in dashes too.
    """
    if count <= len(_COLOURS):
        return [{"color": colour(index), "linewidth": 1.2} for index in range(count)]
    anchors = matplotlib.colormaps["turbo"](np.linspace(0.03, 0.97, 20)) * [0.88, 0.88, 0.88, 1]
    shades = LinearSegmentedColormap.from_list("many", anchors, count)
    return [
        {"color": shades(index), "linewidth": 1.2, "linestyle": _DASHES[index % len(_DASHES)]}
        for index in range(count)
    ]


def shortened(labels: Sequence[str], limit: int = 44) -> list[str]:
    """Cut the middle out of long labels. If two would then be equal, shorten none."""
    short = [
        label if len(label) <= limit else f"{label[: limit // 2]}…{label[1 - limit // 2 :]}"
        for label in labels
    ]
    return short if len(set(short)) == len(set(labels)) else list(labels)


def picture_format(path: Path) -> str:
    if (kind := path.suffix.lower().lstrip(".")) not in _UNDATED:
        raise InputError(f"Cannot tell a picture format from {path}. End it in .png, .svg or .pdf.")
    return kind


def rendered(figure: Figure, kind: str) -> bytes:
    """Return the figure as the contents of a file, where `kind` is png, svg or pdf."""
    stream = io.BytesIO()
    dpi = min(200, 8000 / max(figure.get_size_inches()))
    options: Any = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
    with house_style():
        figure.savefig(stream, format=kind, dpi=dpi, metadata=_UNDATED[kind], **options)
    return stream.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    save_output(path, rendered(figure, picture_format(path)))
