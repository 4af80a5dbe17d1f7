"""A short trial of a run's own parts, so that most mistakes show before any folder is touched.

The trial is the first generations of the real search, made twice. It has a seed of its own, and so
does not change the run. To stay short whatever scoring costs, it scores only a few programs, and
gives their scores to all the others.
"""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gp_snake.base.errors import InputError
from gp_snake.base.parallel.workers import open_workers
from gp_snake.config.operators import Operator
from gp_snake.config.schema import Islands
from gp_snake.gp.checking import is_tree
from gp_snake.gp.language import Tree, to_exact_text
from gp_snake.gp.problem import Games, Scored
from gp_snake.gp.streams import stream_key
from gp_snake.parts.neighbours import imported_but_not_kept
from gp_snake.parts.part import Part
from gp_snake.runs.bind import Bound, Function
from gp_snake.runs.dealing import Dealer
from gp_snake.runs.history import refuse_new_columns
from gp_snake.runs.search import Search
from gp_snake.runs.warnings import warn

_SCORED_PROGRAMS, _SMALL_POPULATION = 6, 24
# A pass ends after `_GENERATIONS` generations, or after the generation in which it reaches
# `_ENOUGH_ROUNDS` rounds. A generation is cut short only at `_MOST_ROUNDS` rounds.
_GENERATIONS, _ENOUGH_ROUNDS, _MOST_ROUNDS = 3, 500, 20_000
_WHEN_UNUSED = {
    "selection": "never called tools.select",
    "initialisation": "never called tools.initial",
    "mutation": "never had tools.vary mutate a tree",
    "crossover": "never gave tools.vary two parents to cross",
}


class Findings(NamedTuple):
    """What is known of a run only once its own parts have been called."""

    measures: Sequence[str] = ()
    log: Sequence[str] = ()  # the algorithm's own columns
    cases: int | None = None  # of one program, under the config's `rules`


class _Call(NamedTuple):
    """What one part has returned, in a form that can be compared."""

    kind: str
    name: str
    result: Any
    least_size: int = 0  # of the trees in it


def _not_repeatable(part: Part) -> str:
    is_algorithm = part.kind == "algorithm"
    state = "all state in the instance's attributes" if is_algorithm else "no state between calls"
    return (
        f"{part.place()}: it gave two results for one input, so a seed will not repeat this run. "
        f"Keep {state}, and make no generator of your own"
    )


def _texts(trees: Sequence[Tree]) -> list[str]:
    return list(map(to_exact_text, trees))


def _scores_from_part(part: Part, scored: Scored) -> list[bytes]:
    """Return the scores that this part is responsible for, as bytes."""
    measures = scored.scores.measures
    if part.kind == "measure":
        return [measures[part.name].tobytes()]
    of_problem = list(measures.values()) if part.kind == "problem" else []
    return [values.tobytes() for values in [scored.scores.log_fitness, *of_problem]]


def _try_scoring(bound: Bound) -> Scored:
    """Score a few programs under all of the run's rules, and warn if their scores do not repeat."""
    trees = bound.some_programs(_SCORED_PROGRAMS)
    games = Games(stream_key(0, "trial"), bound.config.fitness.most_games)
    with open_workers(1) as workers:
        scored, again = (bound.problem.score(trees, games, workers) for _ in range(2))
        for problem in bound.training.entries:
            problem.score(trees[:2], games, workers)
        for problem in bound.tests.values():
            problem.score(trees[:2], games._replace(part="all"), workers)
    warn(
        _not_repeatable(part)
        for part in bound.used_parts
        if part.kind in ("problem", "fitness", "measure")
        and _scores_from_part(part, scored) != _scores_from_part(part, again)
    )
    return scored


def _check_budget(bound: Bound) -> None:
    """Check `stop.games` against the real number of cases, which the config does not tell."""
    config = bound.config
    with open_workers(1) as workers:
        dealer = Dealer(
            bound.with_search(seed=0), functools.partial(bound.training.score, workers=workers)
        )
        if (last := dealer.last_generation) < 0:
            cases = dealer.cases(0)
            raise InputError(
                f"stop.games: {config.stop.games:,} games do not pay for one generation of "
                f"{config.population * cases:,}, in which {config.population:,} programs have "
                f"{cases:,} cases each."
            )
    if any(last < entry.from_ <= config.last_generation for entry in config.train):
        warn([f"train has an entry that begins after {last:,}, the last that stop.games pays for"])


def _for_trial(bound: Bound) -> Bound:
    """Return the run with every child varied, and small unless a user's part knows its size."""
    config = bound.config
    settings: dict[str, Any] = {"seed": 0, "lineage": False}
    for key in ("crossover", "mutation"):
        settings[key] = getattr(config, key).model_copy(update={"probability": 1.0})
    if not any(
        each.is_plugin for each in (config.algorithm, config.selection, config.initialisation)
    ):
        settings |= {"population": _SMALL_POPULATION, "islands": Islands(), "elitism": 0}
    return bound.with_search(**settings)


class _Pass:
    """The first generations of a search, with a record of all that its parts return.

    If `is_resumed` is true, the search is restored from its saved state after each generation.
    """

    def __init__(self, bound: Bound, example: Scored, is_resumed: bool) -> None:
        self.calls: list[_Call] = []
        self.columns: list[str] = []
        self.has_chosen_games = False
        self._example = example
        self._scored_so_far = 0
        config, rounds = bound.config, 0
        search = Search(bound, self._score, self._watch)
        for number in range(min(_GENERATIONS, config.last_generation + 1)):
            asked = [_texts(each.trees) for each in islice(search.rounds(number), _MOST_ROUNDS)]
            logged = search.log(number, example)
            self.columns = self.columns if number else list(logged)
            refuse_new_columns(number, logged, self.columns)
            search.kept(number)
            search.best(number)
            state = search.state()
            members = _texts([member.tree for member in search.members() or ()])
            self.calls.append(_Call("algorithm", config.algorithm.name, (asked, logged, members)))
            if (rounds := rounds + len(asked)) >= _ENOUGH_ROUNDS:
                break
            if is_resumed and search.has_memory:
                search = Search(bound, self._score, self._watch)
                search.restore_state(state)

    def _score(self, trees: Sequence[Tree], games: Games) -> Scored:
        first, self._scored_so_far = self._scored_so_far, self._scored_so_far + len(trees)
        rows = np.arange(first, self._scored_so_far) % len(self._example.trees)
        scores = self._example.scores.take(rows)
        self.has_chosen_games |= bool(games.chosen)
        columns = np.array(games.chosen or range(scores.cases.shape[1])) % scores.cases.shape[1]
        for_entries = np.tile(columns, max(1, len(games.entries)))
        scores = dataclasses.replace(scores, cases=scores.cases[:, for_entries])
        return self._example._replace(trees=trees, scores=scores)

    def _watch(self, section: Operator, function: Function) -> Function:
        def call(*arguments: Any) -> Any:
            result = function(*arguments)
            if section.kind == "selection":
                self.calls.append(_Call(section.kind, section.name, result.tolist()))
            else:
                trees = [result] if is_tree(result) else result
                texts = _texts([Tree(tree) for tree in trees])
                self.calls.append(_Call(section.kind, section.name, texts, min(map(len, trees))))
            return result

        return call


def _check_sizes(bound: Bound, calls: Sequence[_Call]) -> None:
    """Raise `InputError` if all the trees of a user's operator are too large to be used."""
    limit = bound.config.max_size
    for part in bound.used_parts:
        sizes = [call.least_size for call in calls if call[:2] == (part.kind, part.name)]
        if sizes and min(sizes) > limit:
            raise part.fault(
                f"in a trial, even its smallest tree had {min(sizes)} nodes. As max_size is "
                f"{limit}, none would be used. Make smaller trees, or raise max_size."
            )


def _warnings(
    bound: Bound, first: _Pass, second: _Pass, keys_for_algorithm: Mapping[str, str]
) -> Iterator[str]:
    config = bound.config
    for node in bound.grower.unusable:
        kind = next(kind for kind in node.args if kind not in bound.grower.smallest)
        yield f"{node.name!r} can be in no tree, as no node ends in type {kind.__name__}"
    if config.has_rows and (config.fitness.games or 0) > (rows := bound.problem.game_count):
        yield f"fitness.games has no effect, as there are only {rows:,} training rows"
    pairs = zip(first.calls, second.calls, strict=False)
    if differing := next(((one, other) for one, other in pairs if one != other), None):
        # A built-in operator repeats itself, unless it draws the constants of a user's problem.
        same_part = [differing[0][:2]] if differing[0][:2] == differing[1][:2] else []
        suspects = [*same_part, ("algorithm", config.algorithm.name), ("problem", config.problem)]
        found = (bound.parts.find(*named) for named in suspects)
        yield from map(_not_repeatable, islice(filter(None, found), 1))
    unused = _WHEN_UNUSED.keys() - {call.kind for call in first.calls}
    for key, place in keys_for_algorithm.items():
        if key in unused and config.algorithm.is_plugin and config.last_generation:
            name = config.algorithm.name
            yield f"{place}: {key} had no effect in a trial, as {name!r} {_WHEN_UNUSED[key]}"


def try_out(
    bound: Bound, keys_for_algorithm: Mapping[str, str] | None = None, is_new_run: bool = False
) -> Findings:
    """Try the marked parts that the settings use. The run itself must load its plug-ins again.

    Raises:
        InputError: A part has a mistake.
    """
    used, config = bound.used_parts, bound.config
    if is_new_run:
        bound.problem.check()
    if config.stop.games and not config.has_known_cases:
        _check_budget(bound)
    if not used or any(part.is_unmarked for part in used):  # only the run may call such a part
        return Findings()
    example = _try_scoring(bound)
    first, second = (_Pass(_for_trial(bound), example, is_resumed) for is_resumed in (False, True))
    _check_sizes(bound, first.calls)
    if first.has_chosen_games:
        with open_workers(1) as workers:
            bound.problem.score(example.trees[:2], Games(0, 1, chosen=(0,)), workers)
    warn(_warnings(bound, first, second, keys_for_algorithm or {}))
    if any(part.file for part in used) and (modules := imported_but_not_kept(bound.parts.files)):
        raise InputError(
            f"The module {modules[0]} is imported by a computed name, so the run would not keep "
            "it. List its file under 'files'."
        )
    return Findings(example.logged, first.columns, example.scores.cases.shape[1])
