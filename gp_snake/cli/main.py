"""The entry point."""

import gc
import glob
import io
import logging
import os
import re
import sys

from gp_snake.base.errors import InputError, OtherProblem, PluginNeeded
from gp_snake.base.paths import shell_line
from gp_snake.cli.ending import BAD_INPUT, FAILED, PIPE_CLOSED, ending
from gp_snake.cli.hints import watch_command


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Look sys.stderr up each time, since a progress bar replaces it.
        print(record.getMessage(), file=sys.stderr)


def _expand_home(argument: str) -> str:
    """Expand `~/` in an argument, since a shell does not expand it in `--out=~/runs`."""
    found = re.fullmatch(r"(--[\w-]+=)?(~/.*)", argument)
    return (found[1] or "") + os.path.expanduser(found[2]) if found else argument


def _expand_wildcards(argument: str) -> list[str]:
    """Expand `*` and `?` on Windows, whose shells leave that to the program.

    typer's own expansion would also rewrite the `[...]`, `$` and `%` of a setting.
    """
    if sys.platform != "win32" or not re.search(r"[*?]", argument):
        return [argument]
    return sorted(glob.glob(os.path.expanduser(argument).replace("[", "[[]"))) or [argument]


def _run_command() -> int:
    from gp_snake.cli.app import app

    logger = logging.getLogger("gp_snake")
    logger.setLevel(logging.INFO)
    logger.addHandler(_ToStandardError())
    logger.propagate = False
    arguments = [each for given in sys.argv[1:] for each in _expand_wildcards(_expand_home(given))]
    try:
        app(arguments, prog_name="gp-snake")
    except SystemExit as leaving:
        if isinstance(leaving.__context__, BrokenPipeError):
            return ending.explain(PIPE_CLOSED)
        sys.stdout.flush()
        return int(leaving.code or 0)
    return 0


def _run_and_report_errors() -> int:
    try:
        ending.catch_signals()
        status = _run_command()
    except BaseException as error:
        if ending.signal_number:
            return ending.interrupted()
        if isinstance(error, PluginNeeded) and sys.argv[1] != "-s":
            command = shell_line("gp-snake", *sys.argv[1:], *error.options)
            advice = f"If you trust that code, run:\n  {command}"
            return ending.explain(BAD_INPUT, f"Error: {error.need} {advice}")
        if isinstance(error, OtherProblem) and (hint := watch_command(error.problem, error.source)):
            return ending.explain(BAD_INPUT, f"Error: {error} Try: {hint}")
        if isinstance(error, InputError):
            return ending.explain(BAD_INPUT, f"Error: {error}")
        if isinstance(error, BrokenPipeError):
            return ending.explain(PIPE_CLOSED)
        if isinstance(error, OSError):
            where = f": {error.filename}" if error.filename else "."
            return ending.explain(FAILED, f"Error: {error.strerror or error}{where}")
        raise
    return ending.interrupted() if ending.signal_number else status


def main() -> None:
    # OpenBLAS's idle threads spin, and we have no large matrices for them to multiply.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collect garbage rarely: our trees hold no cycles, and collecting slows the imports down.
    gc.set_threshold(100_000)
    # A thread that has finished its batch must not wait the default 5 ms for the GIL to get more.
    sys.setswitchinterval(1e-4)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    status = _run_and_report_errors()
    try:
        sys.stdout.flush()
    except OSError:  # otherwise Python would flush again at exit, and print an error
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # skips a slow last garbage collection of everything that numba has built
    sys.exit(status)
