"""The commands that the command line suggests after a run, or after a mistake."""

from gp_snake.paths import option_value, shell_word, unmistakable


def watch_command(problem: str, program: str) -> str | None:
    """The command that shows a run's champion, or a program file, at play."""
    if problem == "snake":
        return f"gp-snake simulate {shell_word(unmistakable(program))} --watch"
    if problem == "gomoku":
        return f"gp-snake board play gomoku {shell_word(f'evolved:run={option_value(program)}')}"
    return None


def better_search(problem: str, config: str) -> str | None:
    """After a run of the config with this name, a hint at a shipped one that gets further."""
    if problem != "snake" or config not in ("standard", "published"):
        return None
    return (
        "This was the search of 2014, which seldom passes length 45. `tuned` passes 100, and "
        "`strides` 200 in under a minute: gp-snake run strides --quiet"
    )
