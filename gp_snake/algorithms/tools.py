"""`Tools`: the operators and the games, as every algorithm gets them, whether built-in or a user's.

Like the operators, an algorithm sees genes rather than programs: see `Encoding` in `gp/problem.py`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from deap import gp
from numpy.random import Generator
from numpy.typing import NDArray

from gp_snake.base.errors import InputError, quoted
from gp_snake.gp.breeding import Chances, Matings, Offspring, roles_of_neighbours
from gp_snake.gp.checking import Language, describe_value
from gp_snake.gp.language import Tree
from gp_snake.gp.packed import PackedTrees
from gp_snake.gp.scores import Indices, Scores, is_number, is_whole_number
from gp_snake.gp.selection import SelectionFunction

MAX_RESULTS = 10_000_000  # of one call of `play`


class Operators(NamedTuple):
    """The operators that a config names, with their options filled in."""

    initialise: Callable[[Generator, int], Sequence[Tree]]
    select: SelectionFunction
    vary: Callable[[Generator, Sequence[Tree], Matings, Chances], Offspring]
    chances: Chances


class Exchange:
    """Passes trees and scores between a run and its algorithm.

    The built-in algorithms change neither, so this class passes the very objects. A user's
    algorithm gets a subclass that copies and checks them.
    """

    def to_algorithm(self, trees: Sequence[Tree]) -> list[Tree]:
        return cast(list[Tree], trees)  # packed trees can be read as a list is

    def from_algorithm(self, given: Any) -> Sequence[Tree]:
        """Return an algorithm's trees. An `InputError` completes the sentence "it returned ..."."""
        trees: Sequence[Tree] = given
        return trees

    def for_tell(self, proposed: Any, trees: Sequence[Tree], scores: Scores) -> tuple[Any, Scores]:
        """Return the arguments of `tell`. `proposed` is what `ask` returned for these trees."""
        return trees, scores


class GameSource(Protocol):
    """A run's numbered training games."""

    @property
    def count(self) -> int:
        """How many there are. Raises `InputError` if the problem's games cannot be chosen."""

    @property
    def most_results(self) -> int:
        """The limit of trees times games, for one call of `play`."""

    def play(self, genes: Sequence[Tree], numbers: tuple[int, ...]) -> Scores:
        """Score trees on these games, and charge the run for them."""


def checked_numbers(given: Any, count: int, most: int) -> tuple[int, ...]:
    """Return up to `most` game numbers. An `InputError` completes "it returned ..."."""
    is_array = isinstance(given, np.ndarray) and given.ndim == 1
    if not (is_array or isinstance(given, list | tuple | range)):
        raise InputError(f"{describe_value(given)}, and not a list of game numbers")
    if not len(given):
        raise InputError("no games")
    if len(given) > most:
        raise InputError(f"{len(given):,} games, which pass the limit of {MAX_RESULTS:,} results")
    numbers = given.tolist() if is_array else list(given)
    for number in numbers:
        if not is_whole_number(number) or not 0 <= number < count:
            raise InputError(
                f"the game {describe_value(number)}, but games are whole numbers from 0 to "
                f"{count - 1:,}"
            )
    return tuple(map(int, numbers))


def _check_rng_and_count(method: str, rng: Any, count: Any = 0) -> None:
    if not isinstance(rng, Generator):
        raise InputError(f"tools.{method} takes the rng of ask first, not {describe_value(rng)}")
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError(f"tools.{method} takes a whole count from 0, not {quoted(count)}")


class Tools:
    """The config's operators and the training games, as an algorithm is given them.

    Attributes:
        generation: The number of the generation that is being proposed, counted from 0.
        language: The run's `Language`, for building or comparing trees without the operators.
    """

    def __init__(
        self, operators: Operators, language: Language, exchange: Exchange, source: GameSource
    ) -> None:
        self.generation = 0
        self.language = language
        self._operators = operators
        self._exchange = exchange
        self._source = source

    def initial(self, rng: Generator, count: int) -> list[Tree]:
        """Make new trees with the config's `initialisation`.

        If the algorithm has been made anew, because its scores no longer compared with new ones,
        the trees of its predecessor come before any new tree.

        Args:
            rng: The generator that `ask` was given.
            count: The number of trees to make, which may be 0.

        Returns:
            A list of `count` trees.

        Raises:
            InputError: `rng` is not a NumPy generator, or `count` is not a whole number from 0.
        """
        _check_rng_and_count("initial", rng, count)
        trees = self._operators.initialise(rng, int(count)) if count else []
        return self._exchange.to_algorithm(trees)

    def select(self, rng: Generator, scores: Scores, count: int) -> Indices:
        """Choose parents with the config's `selection`.

        Args:
            rng: The generator that `ask` was given.
            scores: The `Scores` of the candidates, such as those that `tell` was given.
            count: The number of parents to choose, which may be 0.

        Returns:
            Indices of rows of `scores`, as an array shaped (count,).

        Raises:
            InputError: `scores` is not a `Scores` with at least one row, `rng` is not a NumPy
                generator, or `count` is not a whole number from 0.
        """
        _check_rng_and_count("select", rng, count)
        if not isinstance(scores, Scores) or not len(scores):
            raise InputError("tools.select takes Scores of at least one row, as tell was given")
        return self._operators.select(rng, scores, int(count)) if count else np.empty(0, np.intp)

    def vary(
        self,
        rng: Generator,
        parents: Sequence[gp.PrimitiveTree],
        *,
        crossover: float | None = None,
        mutation: float | None = None,
    ) -> list[Tree]:
        """Breed offspring with the config's `crossover` and `mutation`.

        Args:
            rng: The generator that `ask` was given.
            parents: A list of trees, which are not changed. Neighbours are paired for crossover, so
                the last of an odd number has no mate.
            crossover: A probability of crossover that replaces the config's for this call.
            mutation: A probability of mutation that replaces the config's for this call.

        Returns:
            A list with one child for each parent.

        Raises:
            InputError: A parent is not a well-typed tree within `max_size` and `max_depth`, a
                probability is not from 0 to 1, or `rng` is not a NumPy generator.
        """
        _check_rng_and_count("vary", rng)
        chances = self._operators.chances
        for name, chance in {"crossover": crossover, "mutation": mutation}.items():
            if chance is not None:
                if not is_number(chance) or not 0 <= chance <= 1:
                    raise InputError(f"tools.vary takes a {name} from 0 to 1, not {quoted(chance)}")
                chances = chances._replace(**{name: chance})
        checked = self._checked("vary", parents)
        # A tree that is given many times is packed for the kernel only once.
        distinct = {id(tree): tree for tree in checked}
        place_of = {key: place for place, key in enumerate(distinct)}
        places = np.array([place_of[id(tree)] for tree in checked], np.intp)
        matings = Matings(places, roles_of_neighbours(len(places)))
        return self._children(rng, list(distinct.values()), matings, chances)

    def breed(
        self,
        rng: Generator,
        trees: Sequence[gp.PrimitiveTree],
        parents: Indices,
        roles: NDArray[np.uint8] | None = None,
    ) -> list[Tree]:
        """Do what `vary(rng, [trees[i] for i in parents])` does, but more quickly.

        Args:
            rng: The generator that `ask` was given.
            trees: A list of trees, which are not changed.
            parents: Indices into `trees`, shaped (count,), such as `select` returns.
            roles: For each parent, whether it is paired or copied unchanged, as `generational`
                needs for islands and elites. By default, neighbours are paired.

        Returns:
            A list with one child for each index.

        Raises:
            InputError: As for `vary`.
            IndexError: An index is out of range.
        """
        _check_rng_and_count("breed", rng)
        if not isinstance(trees, PackedTrees):  # leave out the trees that have no child
            drawn, parents = np.unique(parents, return_inverse=True)
            trees = [trees[place] for place in drawn.tolist()]
        matings = Matings(parents, roles_of_neighbours(len(parents)) if roles is None else roles)
        return self._children(rng, self._checked("breed", trees), matings, self._operators.chances)

    def draw(self, rng: Generator, count: int) -> Indices:
        """Draw training games at random. Within a run, a game's number always means the same game.

        Args:
            rng: The generator that `ask` or `games` was given.
            count: The number of games to draw, at most 10,000,000.

        Returns:
            Different game numbers, as an array shaped (count,). If the problem has fewer than
                `count` training games, the array has them all.

        Raises:
            InputError: `rng` is not a NumPy generator, `count` is not a whole number within the
                limit, or the problem has fixed cases and no `rows`.
        """
        _check_rng_and_count("draw", rng, count)
        if (size := min(int(count), self._source.count)) > MAX_RESULTS:
            raise InputError(f"tools.draw passes the limit of {MAX_RESULTS:,} games")
        return rng.choice(self._source.count, size, replace=False)

    def play(self, trees: Sequence[gp.PrimitiveTree], games: Sequence[int] | Indices) -> Scores:
        """Score trees on training games of your choice.

        This adds trees times games to the log's `games`, and so counts towards `stop.games`. It is
        no evaluation, and makes no row of the lineage.

        Args:
            trees: A list of at least one tree. They are not changed.
            games: At least one game number, such as `draw` returns. Under `train`, each game is
                played under each entry in force. One call gives at most 10,000,000 results.

        Returns:
            `Scores` with a row for each tree. Its `cases` has a column for each game, in the order
                given. Under `train`, the columns of one entry follow those of the entry before.

        Raises:
            InputError: A tree is not well typed or not within the limits, a game does not exist,
                there is no tree or no game, or the problem has fixed cases and no `rows`.
        """
        if not (checked := self._checked("play", trees)):
            raise InputError("tools.play was given no tree")
        count, most = self._source.count, self._source.most_results // len(checked)
        try:
            numbers = checked_numbers(games, count, most)
        except InputError as error:
            raise InputError(f"tools.play was given {error}") from None
        return self._source.play(checked, numbers)

    def _checked(self, method: str, given: Any) -> Sequence[Tree]:
        try:
            return self._exchange.from_algorithm(given)
        except InputError as error:
            raise InputError(f"tools.{method} was given {error}") from None

    def _children(
        self, rng: Generator, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> list[Tree]:
        children = self._operators.vary(rng, trees, matings, chances).trees if trees else []
        return self._exchange.to_algorithm(children)


def trees_at(newcomers: Sequence[Tree], kept: Sequence[Tree], places: Indices) -> list[Tree]:
    """Return the trees at these indices of `[*newcomers, *kept]`, without unpacking the others."""
    count = len(newcomers)
    return [newcomers[place] if place < count else kept[place - count] for place in places.tolist()]


def children_of(
    rng: Generator, tools: Tools, trees: Sequence[Tree], count: int, draw: Callable[[int], Indices]
) -> Sequence[Tree]:
    """Return `count` children of parents from `trees`. `draw(n)` gives the indices of n parents.

    If `count` is odd, one more parent is drawn, so that the last parent also has a mate.
    """
    children = tools.breed(rng, trees, draw(count + count % 2))
    return children[:count] if count % 2 else children
