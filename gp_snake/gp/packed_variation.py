"""The subtree crossover and the built-in mutations, as one kernel over a packed generation.

The kernel draws the same random numbers, in the same order, as `breeding.Variation` does with the
operators of `variation.py` and `growth.py`. A property test checks that the two give the same
children, so change them together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gp_snake.base.jit import inlined, is_ready, kernel
from gp_snake.gp.breeding import ELITE, FIRST, NONE, Chances, Matings, Offspring
from gp_snake.gp.growth import ATTEMPTS, Grower
from gp_snake.gp.language import Node, Tree
from gp_snake.gp.packed import PackedTrees
from gp_snake.gp.ragged import Ragged
from gp_snake.gp.scores import Floats, Indices
from gp_snake.gp.variation import alternatives

Codes = NDArray[np.uint8]

MUTATIONS = ("subtree", "point", "hoist", "shrink")
_SUBTREE, _POINT, _HOIST, _SHRINK = range(len(MUTATIONS))
_ANY, _LEAVES = range(2)
_DRAWS_FOR_A_CHILD = 8  # a first guess at how many random numbers are needed


class _Tables(NamedTuple):
    """A primitive set and its weights, as arrays that a kernel can read.

    Nodes are given by their codes, and types by numbers. Lists of unequal length are padded, and
    the `_counts` arrays hold their true lengths.
    """

    arities: Indices
    returns: Indices
    takes: Indices  # the argument types, shaped (codes, arguments)
    alternatives: Codes  # the nodes that a point mutation may substitute, shaped (codes, codes)
    alternative_counts: Indices
    urns: Codes  # the nodes to draw from, shaped (_ANY or _LEAVES, types, codes)
    urn_bounds: Floats  # the cumulative weights of the nodes in `urns`
    urn_counts: Indices
    max_size: int


def _build_tables(alphabet: Sequence[Node], grower: Grower) -> _Tables:
    code_of = {node.name: code for code, node in enumerate(alphabet)}
    types, size = list(grower.any_urns), len(alphabet)
    tables = _Tables(
        np.array([node.arity for node in alphabet], np.intp),
        np.array([types.index(node.ret) for node in alphabet], np.intp),
        np.zeros((size, max(node.arity for node in alphabet)), np.intp),
        np.zeros((size, size), np.uint8),
        np.zeros(size, np.intp),
        np.zeros((2, len(types), size), np.uint8),
        np.zeros((2, len(types), size)),
        np.zeros((2, len(types)), np.intp),
        grower.max_size,
    )
    for code, node in enumerate(alphabet):
        tables.takes[code, : node.arity] = [types.index(kind) for kind in getattr(node, "args", ())]
        others = [code_of[other.name] for other in alternatives(node, grower)]
        tables.alternatives[code, : len(others)], tables.alternative_counts[code] = (
            others,
            len(others),
        )
    for which, urns in [(_ANY, grower.any_urns), (_LEAVES, grower.leaf_urns)]:
        for number, urn in enumerate(urns[kind] for kind in types):
            tables.urn_counts[which, number] = count = len(urn.nodes)
            tables.urns[which, number, :count] = [code_of[node.name] for node in urn.nodes]
            tables.urn_bounds[which, number, :count] = urn.bounds
    return tables


class _Draws(NamedTuple):
    """A generator's next numbers.

    The kernel is not given the generator, since Ctrl-C can crash Python while numba unpacks one.
    """

    numbers: Floats  # their count is a power of 2
    used: Indices  # one item: how many the kernel has asked for, which may be more than there are


@inlined
def _random(rng: _Draws) -> float:
    rng.used[0] += 1
    return float(rng.numbers[(rng.used[0] - 1) & (len(rng.numbers) - 1)])


@inlined
def _pick(rng: _Draws, count: int) -> int:
    return int(_random(rng) * count)


@inlined
def _subtree_end(tables: _Tables, tree: Codes, start: int) -> int:
    end, missing = start, 1
    while missing:
        missing += tables.arities[tree[end]] - 1
        end += 1
    return end


@inlined
def _pick_of_type(
    rng: _Draws, tables: _Tables, tree: Codes, kind: int, start: int, end: int
) -> int:
    """Return a random index in `range(start, end)` whose node has the type, or NONE."""
    if start == end:
        return NONE
    place = start + _pick(rng, end - start)
    if tables.returns[tree[place]] == kind:
        return place
    matching = 0
    for place in range(start, end):
        matching += tables.returns[tree[place]] == kind
    to_skip = _pick(rng, matching) if matching else 0
    for place in range(start, end):
        to_skip -= tables.returns[tree[place]] == kind
        if to_skip < 0:
            return place
    return NONE


@inlined
def _pick_function(rng: _Draws, tables: _Tables, tree: Codes) -> int:
    """Return the index of a random function node, or 0 if the tree is a single leaf."""
    functions = 0
    for code in tree:
        functions += tables.arities[code] > 0
    to_skip = _pick(rng, functions)
    for place in range(len(tree)):
        to_skip -= tables.arities[tree[place]] > 0
        if to_skip < 0:
            return place
    return 0


@inlined
def _draw(rng: _Draws, tables: _Tables, which: int, kind: int) -> int:
    """Return the code of a node of this type, drawn by weight. `which` is `_ANY` or `_LEAVES`."""
    last, place = tables.urn_counts[which, kind] - 1, 0
    point = _random(rng) * tables.urn_bounds[which, kind, last]
    for earlier in range(last):
        place += tables.urn_bounds[which, kind, earlier] <= point
    return int(tables.urns[which, kind, place])


@inlined
def _grow(
    rng: _Draws, tables: _Tables, kind: int, max_depth: int, pending: Indices, new: Codes
) -> int:
    """Write a random subtree to `new`, and return its size.

    `pending` is scratch space for a stack of the type and depth of each node still to be drawn.
    """
    for _ in range(ATTEMPTS):
        pending[0, 0], pending[0, 1], waiting, size = kind, 0, 1, 0
        while waiting and size < tables.max_size:
            waiting -= 1
            wanted, depth = pending[waiting, 0], pending[waiting, 1]
            new[size] = code = _draw(rng, tables, _LEAVES if depth == max_depth else _ANY, wanted)
            size += 1
            for argument in range(tables.arities[code] - 1, -1, -1):
                pending[waiting, 0], pending[waiting, 1] = tables.takes[code, argument], depth + 1
                waiting += 1
        if not waiting:
            return size
    new[0] = _draw(rng, tables, _LEAVES, kind)
    return 1


@inlined
def _copy(source: Codes, target: Codes) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inlined
def _splice(tree: Codes, start: int, end: int, new: Codes, child: Codes) -> int:
    """Write `tree` to `child` with `new` in place of `tree[start:end]`, and return the size.

    If the result does not fit in `child`, write nothing and return NONE.
    """
    size = len(tree) - (end - start) + len(new)
    if size > len(child):
        return NONE
    _copy(tree[:start], child)
    _copy(new, child[start:])
    _copy(tree[end:], child[start + len(new) :])
    return size


@inlined
def _plan_mutation(
    rng: _Draws,
    tables: _Tables,
    tree: Codes,
    name: int,
    max_depth: int,
    pending: Indices,
    new: Codes,
) -> tuple[int, int, int]:
    """Write a mutation's new nodes to `new`, and return `(start, end, count)`.

    The caller must replace `tree[start:end]` with `new[:count]`.
    """
    place = (
        _pick(rng, len(tree)) if name in (_SUBTREE, _POINT) else _pick_function(rng, tables, tree)
    )
    code, kind = tree[place], tables.returns[tree[place]]
    if name == _POINT:
        count = tables.alternative_counts[code]
        new[0] = tables.alternatives[code, _pick(rng, count)] if count else code
        return place, place + 1, 1
    end = _subtree_end(tables, tree, place)
    if name == _SUBTREE:
        return place, end, _grow(rng, tables, kind, max_depth, pending, new)
    if name == _SHRINK:
        new[0] = _draw(rng, tables, _LEAVES, kind)
        return place, end, 1
    chosen = _pick_of_type(rng, tables, tree, kind, place + 1, end)
    if chosen == NONE:
        return 0, 0, 0
    hoisted = tree[chosen : _subtree_end(tables, tree, chosen)]
    _copy(hoisted, new)
    return place, end, len(hoisted)


class _Buffers(NamedTuple):
    """The kernel's outputs (the first four arrays) and its scratch space (the rest)."""

    codes: Codes
    bounds: Indices
    mates: Indices
    mutations: Indices
    crossed: Codes  # a row for each child of a pair
    new: Codes
    pending: Indices


@kernel(allocates=False)
def _vary(
    rng: _Draws,
    tables: _Tables,
    codes: Codes,
    bounds: Indices,
    matings: Matings,
    chances: tuple[float, float],
    mutations: Indices,
    work: _Buffers,
) -> None:
    """Write one child for each entry of `matings` to `work`.

    `codes` and `bounds` hold the parents, as in a `Ragged`. `mutations` has a row for each mutation
    that may be chosen: its index in `MUTATIONS`, and its `max_depth`.
    """
    parents, limit = matings.parents, tables.max_size
    # A crossover fills both rows of `work.crossed`: row 0 for this child, and row 1 for the next.
    # The size of a step's result is NONE if the step was not taken, or its result was too large.
    size = next_size = NONE
    for own in range(len(parents)):
        tree, row = codes[bounds[parents[own]] : bounds[parents[own] + 1]], 1
        size, next_size = next_size, NONE
        if matings.roles[own] == FIRST and _random(rng) < chances[0]:
            other, row = codes[bounds[parents[own + 1]] : bounds[parents[own + 1] + 1]], 0
            here = _pick(rng, len(tree))
            there = _pick_of_type(rng, tables, other, tables.returns[tree[here]], 0, len(other))
            if there == NONE:  # the spans are empty, and each child is its parent
                here = here_end = there = there_end = 0
            else:
                here_end, there_end = (
                    _subtree_end(tables, tree, here),
                    _subtree_end(tables, other, there),
                )
            size = _splice(tree, here, here_end, other[there:there_end], work.crossed[0])
            next_size = _splice(other, there, there_end, tree[here:here_end], work.crossed[1])
        if size != NONE:
            tree, work.mates[own] = work.crossed[row, :size], parents[own - 1 if row else own + 1]
        child, size = work.codes[work.bounds[own] : work.bounds[own] + limit], NONE
        if matings.roles[own] != ELITE and _random(rng) < chances[1]:
            chosen = _pick(rng, len(mutations))
            name, max_depth = mutations[chosen, 0], mutations[chosen, 1]
            start, end, count = _plan_mutation(
                rng, tables, tree, name, max_depth, work.pending, work.new
            )
            size = _splice(tree, start, end, work.new[:count], child)
            if size != NONE:
                work.mutations[own] = chosen
        if size == NONE:
            _copy(tree, child)
            size = len(tree)
        work.bounds[own + 1] = work.bounds[own] + size


def is_compiled() -> bool:
    return is_ready(_vary)


class PackedVariation:
    """A faster `Variation`, for the `subtree` crossover without `function_bias`.

    Every parent must be within the size limit.

    Args:
        alphabet: The nodes of the primitive set, none of them an ephemeral constant.
        grower: The source of the nodes' weights and of the size limit.
        mutations: For each mutation, its name in `MUTATIONS`, and its `max_depth` or None.
    """

    def __init__(
        self,
        alphabet: Sequence[Node],
        grower: Grower,
        mutations: Sequence[tuple[str, int | None]],
    ) -> None:
        self._alphabet, self._tables = alphabet, _build_tables(alphabet, grower)
        rows = [
            (MUTATIONS.index(name), NONE if depth is None else depth) for name, depth in mutations
        ]
        self._mutations = np.array(rows, np.intp)

    def __call__(
        self, rng: Generator, trees: Sequence[Tree], matings: Matings, chances: Chances
    ) -> Offspring:
        old, tables = PackedTrees.of(trees, self._alphabet).codes, self._tables
        count, limit = len(matings.parents), tables.max_size
        assert old.sizes.max() <= limit, "a parent is larger than max_size"
        work = _Buffers(
            codes=np.empty(count * limit, np.uint8),
            bounds=np.zeros(count + 1, np.intp),
            mates=np.full(count, NONE, np.intp),
            mutations=np.full(count, NONE, np.intp),
            crossed=np.empty((2, limit), np.uint8),
            new=np.empty(limit, np.uint8),
            pending=np.empty((limit * tables.takes.shape[1] + 1, 2), np.intp),
        )
        as_floats = float(chances.crossover), float(chances.mutation)
        start, wanted = rng.bit_generator.state, _DRAWS_FOR_A_CHILD * count
        while True:
            draws = _Draws(rng.random(1 << wanted.bit_length()), np.zeros(1, np.intp))
            _vary(draws, tables, old.items, old.bounds, matings, as_floats, self._mutations, work)
            rng.bit_generator.state, wanted = start, int(draws.used[0])
            if wanted <= len(draws.numbers):
                break
            work.mates[:] = work.mutations[:] = NONE  # the numbers ran out, so start again
        rng.random(wanted)  # which leaves the generator where Python's variation would
        children = PackedTrees(self._alphabet, Ragged(work.codes[: work.bounds[-1]], work.bounds))
        return Offspring(children, matings, work.mates, work.mutations)
