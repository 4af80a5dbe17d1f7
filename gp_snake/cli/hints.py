"""The commands that the command line suggests for a program, after a run or a mistake."""

from gp_snake.base.paths import as_explicit_path, option_value, shell_word


def watch_command(problem: str, program: str) -> str | None:
    """Return the command that shows a run's champion or a program file playing, if there is one."""
    if problem == "snake":
        return f"gp-snake simulate {shell_word(as_explicit_path(program))} --watch"
    if problem == "gomoku":
        return f"gp-snake board play gomoku {shell_word(f'evolved:run={option_value(program)}')}"
    return None
