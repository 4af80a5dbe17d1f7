"""Notebook output other than tables and trees: a progress bar, and a page inside a cell."""

import contextlib
import html
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

_SECONDS_BETWEEN_UPDATES = 0.25


def _display() -> Any:
    """Return IPython's display module inside a Jupyter kernel, and None anywhere else."""
    ipython: Any = sys.modules.get("IPython")
    return ipython.display if ipython and hasattr(ipython.get_ipython(), "kernel") else None


class ProgressBar:
    """A bar under the running cell, removed by `close`. Outside a notebook it does nothing.

    Args:
        title: What is being counted.
        total: The most steps that there will be.
        patience: The seconds to wait before showing the bar, so that quick work shows none.
    """

    def __init__(self, title: str, total: int, patience: float = 0.0) -> None:
        self._title, self._total = title, total
        self._due = time.monotonic() + patience
        self._handle: Any = None

    def show(self, done: int, remark: str = "") -> None:
        if time.monotonic() < self._due or not (display := _display()):
            return
        words = html.escape(f"{self._title} {done:,} of {self._total:,}{remark and ', '}{remark}")
        bar = f'<progress value="{done}" max="{self._total}"></progress> {words}'
        bundle = {"text/html": bar, "text/plain": html.unescape(words)}
        if self._handle is None:
            self._handle = display.display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)
        self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES

    def close(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
            self._handle = None


@contextlib.contextmanager
def progress(title: str, total: int, patience: float = 0.0) -> Iterator[Callable[[int], None]]:
    """Show a `ProgressBar`, and yield a function to call with the number of steps done."""
    with contextlib.closing(ProgressBar(title, total, patience)) as bar:
        bar.show(0)
        yield bar.show


def in_frame(page: str, title: str, height: int) -> str:
    """Return an iframe that shows a whole HTML page as a cell's output.

    The frame keeps the page's scripts and styles apart from the notebook's.
    """
    return (
        f'<iframe title="{html.escape(title)}" sandbox="allow-scripts" srcdoc="{html.escape(page)}"'
        f' style="width: 100%; height: {height}px; border: 0"></iframe>'
    )
