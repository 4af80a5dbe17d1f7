"""`lineage.csv`: every individual's parents, in the ALife phylogeny standard.

An individual's `id` is its generation times the population size, plus its index.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_snake.algorithms.contract import Tools
from gp_snake.config.operators import Operator
from gp_snake.config.schema import Config
from gp_snake.gp.breeding import ELITE, NONE, Chances, Matings, Offspring
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Problem, Scored
from gp_snake.gp.streams import Stream
from gp_snake.store.folder import damaged
from gp_snake.store.logs import LogReader
from gp_snake.store.tables import Cell

_ROWS_AT_ONCE = 40


class Origin(NamedTuple):
    """Where an individual came from. A checkpoint keeps these beside its population."""

    parents: Sequence[int]  # their ids; the first is the one whose tree it was made from
    operator: str
    like_parent: bool | None  # whether it has a parent's fingerprint; None without parents


class Pedigree(NamedTuple):
    """The ancestry that a tree carries with it, however long an algorithm keeps the tree.

    A tree that has just been scored lists itself as its only parent, with no steps, because that is
    the right pedigree for an unchanged copy of it. The pedigree is kept on the tree as a plain
    tuple, which a checkpoint can store.
    """

    parents: tuple[tuple[int, str], ...] = ()  # each scored ancestor's id and fingerprint
    steps: tuple[str, ...] = ()  # the operators applied since those ancestors were scored
    text: str = ""  # the tree's text, to notice a change made by the algorithm's own code


def _with_pedigree(tree: Tree, parents: Iterable[tuple[int, str]], steps: Iterable[str]) -> Tree:
    marked = Tree(tree)
    pedigree = tuple(dict(parents).items()), tuple(dict.fromkeys(steps)), to_exact_text(tree)
    marked._pedigree = pedigree
    return marked


def _operator_label(section: Operator, rivals: Sequence[Operator] = ()) -> str:
    """Return an operator's label, such as `mutation:point`.

    The options are added only if one of `rivals` has the same name and different options.
    """
    is_ambiguous = any(rival.name == section.name and rival != section for rival in rivals)
    options = " ".join(f"{key}={value}" for key, value in section.options.items())
    return f"{section.kind}:{section.name}" + (f"({options})" if is_ambiguous and options else "")


class LineageRecorder:
    """Records a run's lineage. It holds one generation's origins, and the trees carry the rest."""

    def __init__(self, config: Config, problem: Problem) -> None:
        self._config, self._problem = config, problem
        self.origins: list[Origin] = []  # of the current generation's trees that have been scored

    def _pedigree(self, tree: Tree) -> Pedigree:
        """Return a tree's pedigree, with one more step if the algorithm has changed the tree."""
        pedigree = Pedigree(*tree._pedigree)
        if pedigree.text == to_exact_text(tree):
            return pedigree
        return pedigree._replace(steps=(*pedigree.steps, _operator_label(self._config.algorithm)))

    def mark_founders(self, trees: Sequence[Tree]) -> list[Tree]:
        return [
            _with_pedigree(tree, (), [_operator_label(self._config.initialisation)])
            for tree in trees
        ]

    def mark_offspring(self, parents: Sequence[Tree], bred: Offspring) -> list[Tree]:
        mutations, pedigrees = self._config.mutation.name, list(map(self._pedigree, parents))
        births = np.column_stack([*bred.matings, bred.mates, bred.mutations]).tolist()
        children = []
        for child, (own, role, mate, mutation) in zip(bred.trees, births, strict=True):
            ancestors, steps = pedigrees[own].parents, list(pedigrees[own].steps)
            if mate != NONE:
                ancestors += pedigrees[mate].parents
                steps.append(_operator_label(self._config.crossover))
            if mutation != NONE:
                steps.append(_operator_label(mutations[mutation], mutations))
            children.append(_with_pedigree(child, ancestors, ["elite"] if role == ELITE else steps))
        return children

    def add_round(
        self, first_id: int, genes: Sequence[Tree], programs: Sequence[Tree]
    ) -> list[Tree]:
        """Record the origins of scored trees, and return copies that are marked as parents."""
        if first_id % self._config.population == 0:
            self.origins = []
        marked = []
        for individual, (tree, program) in enumerate(zip(genes, programs, strict=True), first_id):
            (parents, steps, _), own = self._pedigree(tree), self._problem.fingerprint(program)
            is_like = any(own == theirs for _, theirs in parents) if parents else None
            self.origins.append(Origin(list(dict(parents)), "+".join(steps) or "copy", is_like))
            marked.append(_with_pedigree(tree, [(individual, own)], ()))
            marked[-1]._individual = individual
        return marked

    def rows(self, number: int, scored: Scored) -> Iterator[dict[str, Cell]]:
        measure, means = self._problem.measure, scored.scores.measures.score
        for index, (origin, tree) in enumerate(zip(self.origins, scored.trees, strict=True)):
            yield {
                "id": number * len(scored.trees) + index,
                "ancestor_list": f"[{','.join(map(str, origin.parents))}]",
                "origin_time": number,
                "operator": origin.operator,
                "like_parent": None if origin.like_parent is None else int(origin.like_parent),
                "log_fitness": float(scored.scores.log_fitness[index]),
                f"mean_{measure}": float(means[index]),
                "size": len(tree),
                "program": str(tree),
            }


class TracingTools(Tools):
    """Tools that give a pedigree to every tree that they make."""

    recorder: LineageRecorder

    def new_trees(self, rng: Stream, count: int) -> Sequence[Tree]:
        return self.recorder.mark_founders(super().new_trees(rng, count))

    def breed(
        self, rng: Stream, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> Offspring:
        bred = super().breed(rng, trees, matings, chances)
        return bred._replace(trees=self.recorder.mark_offspring(trees, bred))


class Ancestry(NamedTuple):
    """What a report shows of a lineage."""

    descent: list[dict[str, str]]  # the rows of an individual's ancestors, from generation 0
    children: Counter[str]  # the number of children that each operator made
    like_parent: Counter[str]  # how many of those children have a parent's fingerprint


def _line_of_descent(lineage: LogReader, individual: int) -> list[dict[str, str]]:
    descent, ancestors = [], [individual]
    while ancestors:
        if not (table := lineage.row(child := ancestors[0])):
            raise ValueError("a row is missing")
        (row,) = table.records()
        descent.append(row)
        ancestors = list(map(int, re.findall(r"\d+", row["ancestor_list"])))
        if row["id"] != str(child) or max(ancestors, default=-1) >= child:
            raise ValueError("the rows are out of order")
    return descent[::-1]


def read_ancestry(path: Path, individual: int | None) -> Ancestry:
    """Count each operator's children, and follow an individual back through its first parents."""
    lineage, children, like_parent = LogReader(path), Counter[str](), Counter[str]()
    try:
        for rows in lineage.batches(_ROWS_AT_ONCE):
            for operator, is_like in zip(
                *map(rows.texts, ("operator", "like_parent")), strict=True
            ):
                if is_like:  # it is empty for an individual without a parent
                    children[operator] += 1
                    like_parent[operator] += int(is_like)
        descent = [] if individual is None else _line_of_descent(lineage, individual)
    except (OSError, LookupError, ValueError):
        raise damaged(path, "is not as the run wrote it") from None
    return Ancestry(descent, children, like_parent)
