"""A search for the ant that remembers, as a plug-in: `gp-snake study experiments/ant_archive.yaml`.

It keeps one small program for each score, breeds from the best that have had few children, and
never proposes two programs that behave alike. It can also pass over a child whose way of searching
for food has done badly before. It sees nothing of the trail but the scores of what it proposes.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from deap.gp import PrimitiveTree as Tree
from numpy.random import Generator

from gp_snake import Scores, Tools, plugin

FIRST_PROGRAMS, FIRST_SIZES = 30, range(7, 13)
TOURNAMENT = 32
AGAIN = 0.25  # the chance that a child is varied once more
WEAR = 0.03  # the pellets that a parent's merit loses with each child
SLACK = 2  # a program replaces one of equal score unless it is larger by more nodes than this
MOST_DROPPED = 1_000  # children in a row; the next is proposed whatever it is, so a run always ends
# A child is passed over if so many programs with its search pattern have been scored, and none has
# reached this share of its parent's score; but with a small chance it is let through.
PATTERN_LENGTH, TRIES, SHARE, BENEFIT_OF_DOUBT = 6, 5, 0.5, 0.02

ARITIES = {"move": 0, "left": 0, "right": 0, "if-food-ahead": 2, "prog2": 2, "prog3": 3}
Step = tuple[str, int]  # an action, and the node that runs after it


class Behaviour(NamedTuple):
    machine: str  # two programs share it only if they act alike on every possible trail
    pattern: str  # its first actions while it finds no food


def _steps(names: tuple[str, ...]) -> dict[int, tuple[Step, Step]]:
    """For each node, the step that it leads to without food ahead, and with food ahead."""
    ends, steps = [0] * len(names), dict[int, tuple[Step, Step]]()
    for node in reversed(range(len(names))):
        ends[node] = node + 1
        for _ in range(ARITIES[names[node]]):
            ends[node] = ends[ends[node]]

    def add(node: int, after: int) -> None:
        child = node + 1
        if child == ends[node]:
            steps[node] = (names[node], after), (names[node], after)
        elif names[node] == "if-food-ahead":
            add(child, after)
            add(ends[child], after)
            steps[node] = steps[ends[child]][0], steps[child][1]
        else:
            while child < ends[node]:
                add(child, ends[child] if ends[child] < ends[node] else after)
                child = ends[child]
            steps[node] = steps[node + 1]

    add(0, 0)
    return steps


@functools.lru_cache(maxsize=50_000)
def _behaviour(names: tuple[str, ...]) -> Behaviour:
    """A program is a state machine, whose state is the node that runs next."""
    steps, states, pattern, state = _steps(names), [0], [], 0
    for _ in range(PATTERN_LENGTH):
        action, state = steps[state][0]
        pattern.append(action)
    for state in states:  # the list grows as more are reached
        states += {after: None for _, after in steps[state] if after not in states}
    # Moore's minimisation: split groups of states until those in each group act alike. Groups are
    # numbered in the order in which they are reached, so equal machines end with equal rows.
    group, count = dict.fromkeys(states, 0), 0
    while True:
        rows: dict[tuple[str, int, str, int], int] = {}
        before = dict(group)
        for state in states:
            (searching, then), (fed, after) = steps[state]
            group[state] = rows.setdefault((searching, before[then], fed, before[after]), len(rows))
        if len(rows) == count:
            return Behaviour(
                "".join(f"{a[0]}{b}{c[0]}{d}" for a, b, c, d in rows), " ".join(pattern)
            )
        count = len(rows)


def behaviour(nodes: Iterable[Any]) -> Behaviour:
    return _behaviour(tuple([node.name for node in nodes]))


@plugin.algorithm
class ScoreArchive:
    """One program for each score. A child that behaves like an earlier one takes its score.

    Args:
        screens: Whether to pass over children whose search pattern has done badly.
    """

    def __init__(self, *, screens: bool = True) -> None:
        self.screens = screens
        self.scores: dict[str, int] = {}  # by machine
        self.patterns: dict[str, tuple[int, int]] = {}  # how many were scored, and the best score
        self.elites: dict[int, Tree] = {}  # by score
        self.merits: dict[int, float] = {}  # by score
        self.bred = 0  # all children so far, also those that were dropped

    def ask(self, rng: Generator, count: int, tools: Tools) -> list[Tree]:
        for _ in range(MOST_DROPPED):
            is_early = len(self.scores) < FIRST_PROGRAMS
            tree, parent = (self._founder(rng, tools), 0) if is_early else self._child(rng, tools)
            self.bred += 1
            machine, pattern = behaviour(tree)
            tries, best = self.patterns.get(pattern, (0, 0))
            is_unpromising = self.screens and tries >= TRIES and best < SHARE * parent
            if machine in self.scores:
                self._keep(tree, self.scores[machine])
            elif not is_unpromising or rng.random() < BENEFIT_OF_DOUBT:
                break
        return [tree]

    def tell(self, trees: list[Tree], scores: Scores) -> None:
        (machine, pattern), score = behaviour(trees[0]), int(scores.measures["score"][0])
        tries, best = self.patterns.get(pattern, (0, 0))
        self.scores[machine], self.patterns[pattern] = score, (tries + 1, max(best, score))
        self._keep(trees[0], score)

    def members(self) -> list[Tree]:
        return list(self.elites.values())

    def log(self) -> dict[str, int]:
        return {"bred": self.bred}

    def _founder(self, rng: Generator, tools: Tools) -> Tree:
        while len(tree := tools.initial(rng, 1)[0]) not in FIRST_SIZES:
            pass
        return tree

    def _child(self, rng: Generator, tools: Tools) -> tuple[Tree, int]:
        """With its parent's score. The parent is chosen by merit, and its mate by score."""
        scores = list(self.elites)
        first, second = (rng.random((2, TOURNAMENT)) * len(scores)).astype(int).tolist()
        parent = max([scores[place] for place in first], key=self.merits.__getitem__)
        mate = max([scores[place] for place in second])
        self.merits[parent] -= WEAR
        child = tools.vary(rng, [self.elites[parent], self.elites[mate]])[0]
        while rng.random() < AGAIN:
            child = tools.vary(rng, [child, self.elites[mate]])[0]
        return child, parent

    def _keep(self, tree: Tree, score: int) -> None:
        elite = self.elites.get(score)
        if elite is None or len(tree) < len(elite):
            self.elites[score], self.merits[score] = tree, score
        elif len(tree) <= len(elite) + SLACK:
            self.elites[score] = tree
