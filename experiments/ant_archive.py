"""A search for the ant that remembers, as a plug-in: `gp-snake study experiments/ant_archive.yaml`.

It keeps one small program for each score, breeds from the best that have had few children, and
never proposes two programs that behave alike. It sees nothing of the trail but a program's score.
"""

from deap.gp import PrimitiveTree as Tree
from numpy.random import Generator

from gp_snake import Scores, Tools, plugin

FIRST_PROGRAMS, FIRST_SIZES = 30, range(7, 13)
TOURNAMENT = 32
WEAR = 0.05  # the pellets that a parent's merit loses with each child
SLACK = 2  # a program replaces one of equal score unless it is larger by more nodes than this
MOST_REPEATS = 1_000  # in a row; then a repeat is proposed after all, so that the run can end


def behaviour(tree: Tree) -> str:
    """A text that two programs share only if they act alike on every possible trail.

    Between two actions a program is in a state: the node that runs next. The text is that state
    machine, minimised, with its states numbered in the order in which they are reached.
    """
    # For each node: the action and next state without food ahead, and with it.
    steps: dict[int, tuple[tuple[str, int], tuple[str, int]]] = {}
    ends = [0] * len(tree)
    for node in reversed(range(len(tree))):
        ends[node] = node + 1
        for _ in range(tree[node].arity):
            ends[node] = ends[ends[node]]

    def add(node: int, after: int) -> None:
        name, children = tree[node].name, [node + 1]
        if not tree[node].arity:
            steps[node] = (name, after), (name, after)
            return
        while ends[children[-1]] < ends[node]:
            children.append(ends[children[-1]])
        is_test = name == "if-food-ahead"
        for child, following in zip(children, [*children[1:], after], strict=True):
            add(child, after if is_test else following)
        steps[node] = steps[children[1 if is_test else 0]][0], steps[children[0]][1]

    add(0, 0)
    states = [0]
    for state in states:  # the list grows as more are reached
        states += {after: None for _, after in steps[state] if after not in states}
    # Moore's minimisation: split groups of states until the states in each act alike.
    group, count = dict.fromkeys(states, 0), 0
    while True:
        rows: dict[str, int] = {}
        texts = (" ".join(f"{act}{group[after]}" for act, after in steps[s]) for s in states)
        group = {s: rows.setdefault(text, len(rows)) for s, text in zip(states, texts, strict=True)}
        if count == (count := len(rows)):
            return ",".join(rows)


@plugin.algorithm
class ScoreArchive:
    """One program for each score. A child that behaves like an earlier one takes its score."""

    def __init__(self) -> None:
        self.scores: dict[str, int] = {}  # by behaviour
        self.elites: dict[int, Tree] = {}  # by score
        self.merits: dict[int, float] = {}  # by score
        self.bred = 0  # the children so far, repeats included

    def ask(self, rng: Generator, count: int, tools: Tools) -> list[Tree]:
        for _ in range(MOST_REPEATS):
            is_early = len(self.scores) < FIRST_PROGRAMS
            tree = self._founder(rng, tools) if is_early else self._child(rng, tools)
            self.bred += 1
            if (score := self.scores.get(behaviour(tree))) is None:
                break
            self._keep(tree, score)
        return [tree]

    def tell(self, trees: list[Tree], scores: Scores) -> None:
        score = self.scores[behaviour(trees[0])] = int(scores.measures["score"][0])
        self._keep(trees[0], score)

    def members(self) -> list[Tree]:
        return list(self.elites.values())

    def log(self) -> dict[str, int]:
        return {"bred": self.bred}

    def _founder(self, rng: Generator, tools: Tools) -> Tree:
        while len(tree := tools.initial(rng, 1)[0]) not in FIRST_SIZES:
            pass
        return tree

    def _child(self, rng: Generator, tools: Tools) -> Tree:
        scores = list(self.elites)
        first, second = (rng.random((2, TOURNAMENT)) * len(scores)).astype(int).tolist()
        parent = max((scores[place] for place in first), key=self.merits.__getitem__)
        mate = max(scores[place] for place in second)
        self.merits[parent] -= WEAR
        return tools.vary(rng, [self.elites[parent], self.elites[mate]])[0]

    def _keep(self, tree: Tree, score: int) -> None:
        elite = self.elites.get(score)
        if elite is None or len(tree) < len(elite):
            self.elites[score], self.merits[score] = tree, score
        elif len(tree) <= len(elite) + SLACK:
            self.elites[score] = tree
