"""A progress bar on standard error, shown only on a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int, str | None], None]]:
    """Yield a function `advance(done, line)` that updates the bar and prints `line`, if any.

    `done` is the number of steps done so far. The line goes to standard output.
    """

    def without_bar(done: int, line: str | None) -> None:
        if line:
            print(line, flush=True)

    if not sys.stderr.isatty():
        yield without_bar
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)

        def with_bar(done: int, line: str | None) -> None:
            bar.update(task, completed=done)
            if line and sys.stdout.isatty():
                console.out(line, highlight=False)  # above the bar
            else:
                without_bar(done, line)

        yield with_bar
