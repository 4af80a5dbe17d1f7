"""Shrinking a tree for as long as it provably behaves the same."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from gp_snake.gp.language import Node, Tree, subtree_end

_MAX_EFFORT = 20_000_000  # nodes to examine, which takes a few seconds; only giant trees need more
_LEVELS_BELOW = 3  # how many levels below a node to look for its replacement


def _replacements(tree: Sequence[Node], start: int, leaves: Sequence[Node]) -> Iterator[list[Node]]:
    """Yield the leaves and near descendants that might replace the subtree at `start`."""
    yield from ([leaf] for leaf in leaves)
    level = [start]
    for _ in range(_LEVELS_BELOW):
        parents, level = level, []
        for parent in parents:
            child = parent + 1
            for _ in range(tree[parent].arity):
                level.append(child)
                end = subtree_end(tree, child)
                yield list(tree[child:end])
                child = end


def simplify(
    tree: Tree,
    leaves: Sequence[Node],
    behaviour: Callable[[Sequence[Node]], Hashable],
    may_continue: Callable[[], bool],
) -> tuple[Tree, bool]:
    """Replace subtrees by smaller ones, from the top down, wherever `behaviour` stays equal.

    Returns:
        The simplified tree, and whether every replacement was tried. The search stops early once
            `may_continue` returns False or `_MAX_EFFORT` nodes have been examined.
    """
    nodes, wanted, effort, size = list(tree), behaviour(tree), 0, 0
    while len(nodes) != size:  # one replacement can make another possible higher up
        size, place = len(nodes), 0
        while place < len(nodes):
            if effort >= _MAX_EFFORT:
                return Tree(nodes), False
            shorter = None
            if nodes[place].arity:
                before, after = nodes[:place], nodes[subtree_end(nodes, place) :]
                for subtree in sorted(_replacements(nodes, place, leaves), key=len):
                    if not may_continue():
                        return Tree(nodes), False
                    effort += len(nodes)
                    trial = before + subtree + after
                    if subtree[0].ret is nodes[place].ret and behaviour(trial) == wanted:
                        shorter = trial
                        break
            nodes, place = (shorter, place) if shorter else (nodes, place + 1)
    return Tree(nodes), True
