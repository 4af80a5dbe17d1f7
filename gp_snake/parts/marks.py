"""The kinds of part that a user can supply, and the mark that a decorator leaves on one."""

from typing import TypeVar

from gp_snake.base.words import with_article

Marked = TypeVar("Marked")

# The arguments that each kind of part is called with. A class is called with its options alone.
KINDS = {
    "selection": ("rng", "scores", "count"),
    "fitness": ("performance",),
    "crossover": ("rng", "one", "other", "language"),
    "mutation": ("rng", "tree", "language"),
    "initialisation": ("rng", "count", "language"),
    "sensor": ("board",),
    "measure": ("game",),
    "problem": (),
    "algorithm": (),
}
# The required methods of the kinds that are classes, each with its arguments after `self`.
METHODS: dict[str, dict[str, tuple[str, ...]]] = {
    "problem": {"score": ("tree", "rng", "games")},
    "algorithm": {"ask": ("rng", "count", "tools"), "tell": ("trees", "scores")},
}
METHODS_WITH_ROWS = {"score_rows": ("tree", "rows")}  # of a problem, in place of `score`
OPTIONAL_METHODS: dict[str, dict[str, tuple[str, ...]]] = {
    "algorithm": {"members": (), "kept": (), "log": (), "best": (), "games": ("rng", "tools")}
}
WITHOUT_OPTIONS = ("sensor", "measure")
_MARK = "__gp_snake_kind__"


def mark(code: Marked, kind: str) -> Marked:
    """Record on a function or class which kind of part it is, and return it."""
    if not callable(code):
        raise TypeError(f"plugin.{kind} goes right above a def or class, and takes no arguments")
    if (earlier := kind_of(code)) not in (None, kind):
        raise TypeError(
            f"this is already marked as {with_article(earlier)}; keep one of the two marks"
        )
    setattr(code, _MARK, kind)
    return code


def kind_of(code: object) -> str | None:
    """Return the kind that `code` is marked with, or None. A subclass does not inherit a mark."""
    kind: str | None = getattr(code, "__dict__", {}).get(_MARK) if callable(code) else None
    return kind
