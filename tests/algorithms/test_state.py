"""An algorithm's state comes back from a checkpoint exactly, or is refused by name."""

import collections
import json
from types import SimpleNamespace

import numpy as np
import pytest
from deap import gp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import trees

from gp_snake import InputError, Scores, parse, primitive_set
from gp_snake.store import state

ALPHABET = list(primitive_set().mapping.values())
DTYPES = arrays.scalar_dtypes() | arrays.unicode_string_dtypes(min_len=1, max_len=3)
KEYS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
KEYS |= st.complex_numbers() | DTYPES.flatmap(lambda dtype: arrays.arrays(dtype, 1)).map(min)
LEAVES = KEYS | trees() | trees().map(gp.PrimitiveTree)
LEAVES |= arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=2))
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.tuples(st.text(max_size=2)), inner, max_size=3)
    ),
    max_leaves=6,
)


def restored(**attributes):
    text = state.attributes_to_json(SimpleNamespace(**attributes), ALPHABET)
    json.loads(text, parse_constant=pytest.fail)
    state.set_attributes(holder := SimpleNamespace(stale=1), text, ALPHABET)
    assert list(vars(holder)) == list(attributes)
    return holder


def description(value):
    if isinstance(value, gp.PrimitiveTree):
        return type(value), [node.name for node in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, list | tuple | dict):
        items = value.items() if isinstance(value, dict) else value
        return type(value), list(map(description, items))
    return type(value), repr(value)


@given(VALUES)
def test_every_value_comes_back_with_its_type(value):
    assert description(restored(value=value).value) == description(value)


def test_what_is_held_twice_is_still_one_object():
    row, weights = [1], np.zeros(2)
    row.append(row)
    back = restored(rows={"a": row, "b": (row, weights)}, best=row, weights=weights)
    assert back.rows["a"] is back.rows["b"][0] is back.best is back.best[1]
    back.weights[0] = 5
    assert back.rows["b"][1].tolist() == [5, 0]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_view_still_shows_changes_to_its_array_after_two_checkpoints(order):
    table = np.arange(12.0).reshape(3, 4, order=order)
    back = restored(**vars(restored(row=table[1], table=table, column=table[::-1, 2], last=[1])))
    assert np.array_equal(back.table, table) and back.last == [1]
    back.row[2] = -1
    assert (back.table[1, 2], back.column.tolist()) == (-1, [table[2, 2], -1, table[0, 2]])


def test_scores_grids_of_trees_and_notes_on_trees_come_back():
    tree, grid = parse("(if-1 l f)"), np.empty((2, 2), object)
    tree.age, grid[1, 0] = 3, tree
    one = np.array([-np.inf])
    scores = Scores(one, np.ones((1, 2), np.int32), np.array([3]), np.array([0]))
    scores.measures["cells-visited"] = one
    back = restored(grid=grid, scores=scores, huge=10**5000)
    assert (str(back.grid[1, 0]), back.grid[1, 0].age, back.grid[0, 0]) == ("(if-1 l f)", 3, None)
    assert back.scores.take([0]).measures["cells_visited"].tolist() == [-np.inf]
    assert back.huge == 10**5000


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"seen": [{1}]}, "holds a set"),
        (collections.defaultdict(list), "type defaultdict"),
        (collections.deque(), "type deque"),
        (np.random.default_rng(1), "type Generator"),
        (np.ma.zeros(2), "type MaskedArray"),
        (len, "type builtin_function"),
        (parse("(if-long l r)"), "not among the functions"),
        (np.broadcast_to(0.0, (10**5, 10**5)), "past the limit of 256 MB"),
    ],
)
def test_what_would_not_come_back_is_refused_by_the_attributes_name(value, words):
    with pytest.raises(InputError, match=f"the attribute 'memory' .*{words}"):
        restored(fine=1, memory=value)
