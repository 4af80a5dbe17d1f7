"""Programs are DEAP trees over a typed primitive set."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from deap import gp

Node: TypeAlias = Any  # a `deap.gp.Primitive` or `deap.gp.Terminal`; DEAP has no annotations


class Signature(NamedTuple):
    """The type that a primitive returns and those it takes. A terminal takes none."""

    returns: type
    takes: tuple[type, ...] = ()


class Tree(gp.PrimitiveTree):  # type: ignore[misc]
    """A DEAP `PrimitiveTree` (a flat list of nodes in prefix order) that prints as an S-expression.

    Our operators never change a tree in place, so individuals may share one.
    """

    def __str__(self) -> str:
        return to_text(self)

    def __repr__(self) -> str:
        return f"Tree({to_text(self)!r})"


def to_text(nodes: Iterable[Node]) -> str:
    """The S-expression of a tree, on one line."""
    words = []
    missing: list[int] = []  # for each open bracket, the arguments still to come
    for node in nodes:
        if arity := node.arity:
            words.append("(" + node.name)
            missing.append(arity)
            continue
        word = node.name
        while missing and missing[-1] == 1:
            missing.pop()
            word += ")"
        if missing:
            missing[-1] -= 1
        words.append(word)
    return " ".join(words)


def subtree_end(tree: Sequence[Node], start: int) -> int:
    """The index just past the subtree that begins at `start`."""
    end, missing = start, 1
    while missing:
        missing += tree[end].arity - 1
        end += 1
    return end


def children(tree: Sequence[Node]) -> list[list[int]]:
    """For each node, the indices of its arguments."""
    arguments: list[list[int]] = [[] for _ in tree]
    finished: list[int] = []
    for index in reversed(range(len(tree))):
        arguments[index] = [finished.pop() for _ in range(tree[index].arity)]
        finished.append(index)
    return arguments


def _not_a_function(*arguments: object) -> NoReturn:
    raise TypeError("These trees are played by an engine, not called: use gp_snake.simulate.")


def typed_set(root: type, signatures: Mapping[str, Signature]) -> gp.PrimitiveSetTyped:
    """A DEAP primitive set whose programs return `root`."""
    primitives = gp.PrimitiveSetTyped("program", [], root)
    for name, (returns, takes) in signatures.items():
        if takes:
            primitives.addPrimitive(_not_a_function, list(takes), returns, name=name)
        else:
            primitives.addTerminal(name, returns, name=name)
    return primitives
