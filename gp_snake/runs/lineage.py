"""`lineage.csv`: every individual's parents, in the ALife phylogeny standard.

An individual's `id` is its generation times the population, plus its index.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_snake.config.operators import Operator
from gp_snake.config.schema import Config
from gp_snake.gp.breeding import ELITE, NONE, Offspring
from gp_snake.gp.language import Tree
from gp_snake.gp.problem import Problem, Scored
from gp_snake.runs.folder import damaged
from gp_snake.runs.logfile import LogReader
from gp_snake.runs.tables import Cell

_ROWS_AT_ONCE = 100


class Origin(NamedTuple):
    """Where an individual came from. A checkpoint keeps these beside its population."""

    parents: Sequence[int]  # their ids; the first is the one whose tree it was made from
    operator: str
    like_parent: bool | None  # whether it has the fingerprint of one of them


def _title(section: Operator, rivals: Sequence[Operator] = ()) -> str:
    """Such as `mutation:point`, with its options only if a rival has the same name and others."""
    is_ambiguous = any(rival.name == section.name and rival != section for rival in rivals)
    options = " ".join(f"{key}={value}" for key, value in section.options.items())
    return f"{section.kind}:{section.name}" + (f"({options})" if is_ambiguous and options else "")


class LineageRecorder:
    """Follows a run. It remembers one generation, so its memory is flat."""

    def __init__(self, config: Config, problem: Problem, origins: Sequence[Origin] | None) -> None:
        self._config, self._problem = config, problem
        founder = Origin((), _title(config.initialisation), None)
        self.origins = [founder] * config.population if origins is None else list(origins)
        self._fingerprints: list[str] = []

    def _operator(self, role: int, mate: int, mutation: int) -> str:
        mutations = self._config.mutation.name
        steps = [] if mate == NONE else [_title(self._config.crossover)]
        if mutation != NONE:
            steps.append(_title(mutations[mutation], mutations))
        return "+".join(steps) or ("elite" if role == ELITE else "copy")

    def meet(self, number: int, trees: Sequence[Tree], bred: Offspring | None) -> None:
        """Set `origins` to those of generation `number`, unless it came from a checkpoint."""
        before, self._fingerprints = self._fingerprints, list(map(self._problem.fingerprint, trees))
        if bred is None:
            return
        first_id, self.origins = (number - 1) * len(trees), []
        births = np.column_stack([*bred.matings, bred.mates, bred.mutations]).tolist()
        for (own, role, mate, mutation), fingerprint in zip(
            births, self._fingerprints, strict=True
        ):
            parents = [own] if mate in (NONE, own) else [own, mate]
            is_like = any(before[parent] == fingerprint for parent in parents)
            ids = [first_id + parent for parent in parents]
            self.origins.append(Origin(ids, self._operator(role, mate, mutation), is_like))

    def rows(self, number: int, scored: Scored) -> Iterator[dict[str, Cell]]:
        measure = self._problem.measure
        for index, (origin, tree) in enumerate(zip(self.origins, scored.trees, strict=True)):
            yield {
                "id": number * len(scored.trees) + index,
                "ancestor_list": f"[{','.join(map(str, origin.parents)) or 'none'}]",
                "origin_time": number,
                "operator": origin.operator,
                "like_parent": None if origin.like_parent is None else int(origin.like_parent),
                "log_fitness": float(scored.scores.log_fitness[index]),
                f"mean_{measure}": float(scored.means[measure][index]),
                "size": len(tree),
                "program": str(tree),
            }


class Ancestry(NamedTuple):
    """What a report shows of a lineage."""

    descent: list[dict[str, str]]  # the rows of an individual's line, from generation 0
    children: Counter[str]  # by operator
    like_parent: Counter[str]


def _line_of_descent(lineage: LogReader, individual: int) -> list[dict[str, str]]:
    descent, parent = [], str(individual)
    while parent != "none":
        if not (table := lineage.row(int(parent))):
            raise ValueError("a row is missing")
        (row,) = table.records()
        descent.append(row)
        child, parent = parent, row["ancestor_list"].strip("[]").split(",")[0]
        if row["id"] != child or (parent != "none" and int(parent) >= int(child)):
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
