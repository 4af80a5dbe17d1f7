"""Following each tree's ancestry through a run, for the rows of `lineage.csv`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gp_snake.algorithms.tools import Operators
from gp_snake.config.operators import Operator
from gp_snake.config.schema import Config
from gp_snake.gp.breeding import ELITE, NONE, Chances, Matings, Offspring
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Problem, Scored
from gp_snake.store.lineage import Origin
from gp_snake.store.tables import Cell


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

    def tracing(self, operators: Operators) -> Operators:
        """Return operators that give a pedigree to every tree that they make."""

        def initialise(rng: Generator, count: int) -> list[Tree]:
            steps = [_operator_label(self._config.initialisation)]
            return [_with_pedigree(tree, (), steps) for tree in operators.initialise(rng, count)]

        def vary(
            rng: Generator, trees: Sequence[Tree], matings: Matings, chances: Chances
        ) -> Offspring:
            bred = operators.vary(rng, trees, matings, chances)
            return bred._replace(trees=self._mark_offspring(trees, bred))

        return operators._replace(initialise=initialise, vary=vary)

    def _mark_offspring(self, parents: Sequence[Tree], bred: Offspring) -> list[Tree]:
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
        measure, means = self._config.measure, scored.scores.measures.score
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
