import functools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ALL_FUNCTIONS, grower, load_config, random_tree, trees

from gp_snake import Tree, parse
from gp_snake.algorithms.generational import Generational
from gp_snake.algorithms.tools import Exchange, Operators, Tools
from gp_snake.config.schema import Islands
from gp_snake.gp.breeding import Chances, Matings, Variation, roles_of_neighbours
from gp_snake.gp.growth import INITIALISATIONS, Grower, ramped
from gp_snake.gp.packed import PackedTrees
from gp_snake.gp.packed_variation import MUTATIONS as PACKED_MUTATIONS
from gp_snake.gp.packed_variation import PackedVariation
from gp_snake.gp.ragged import Ragged
from gp_snake.gp.scores import Scores
from gp_snake.gp.selection import at_random, tournament
from gp_snake.gp.variation import CROSSOVERS, MUTATIONS, size_fair, swap_subtrees
from gp_snake.problems.snake.language import BUILT_IN, Action

seeds = st.integers(0, 10**9)
function_sets = st.sampled_from(
    [["published"], ["conditions"], ["if", "long", "f"], ["l"], ALL_FUNCTIONS]
)


def is_well_typed(tree):
    """The reader checks every arity and type."""
    return len(parse(str(tree))) == len(tree)


def scores_for(population, fitness=None, behaviours=None):
    places = np.arange(len(population))
    return Scores(
        np.array(fitness or places, float),
        places[:, None],
        np.array([len(tree) for tree in population]),
        np.array(behaviours or places),
    )


class Breeder:
    """One step of the generational algorithm, which also tells how each child was made."""

    def __init__(
        self, select, vary, chances, distinct=False, elites=0, islands=1, migrants=0, interval=1
    ):
        self.select, self.vary, self.chances = select, vary, Chances(*chances)
        self.settings = (
            distinct,
            elites,
            Islands(count=islands, migrants=migrants, interval=interval),
        )

    def breed(self, seed, number, population, scores):
        bred = []

        def vary(*arguments):
            bred.append(self.vary(*arguments))
            return bred[0]

        algorithm = Generational(*self.settings)
        tools = Tools(Operators(None, self.select, vary, self.chances), None, Exchange(), None)
        tools.generation = number
        algorithm.tell(population, scores)
        assert (
            algorithm.ask(np.random.default_rng([seed, number]), len(population), tools)
            is bred[0].trees
        )
        return bred[0]


def copier(select, **options):
    return Breeder(select, Variation(grower(), swap_subtrees, []), (0, 0), **options)


@pytest.mark.parametrize("name", INITIALISATIONS)
@given(seeds, function_sets, st.integers(1, 40))
def test_every_initialisation_gives_well_typed_trees_within_the_limit(name, seed, functions, limit):
    options = {"programs": [parse("l")], "share": 0.5} if name == "seeded" else {}
    population = INITIALISATIONS[name](
        np.random.default_rng(seed), grower(functions, limit), 9, **options
    )
    assert len(population) == 9
    assert all(is_well_typed(tree) and len(tree) <= limit for tree in population)


@pytest.mark.parametrize("name", MUTATIONS)
@given(seeds, function_sets)
def test_every_mutation_keeps_types_and_leaves_its_parent(name, seed, functions):
    parent = random_tree(seed, functions)
    text = str(parent)
    child = MUTATIONS[name](np.random.default_rng(seed), parent, grower(functions))
    assert is_well_typed(child)
    assert str(parent) == text


@pytest.mark.parametrize(
    ("name", "children"),
    [
        ("point", {"(proc f l)", "(proc l f)"}),
        ("hoist", {"l"}),
        ("shrink", {"l", "f"}),
    ],
)
def test_what_each_mutation_can_make(name, children):
    parent, maker = parse("(proc l l)"), grower(["l", "f", "proc"])
    made = {str(MUTATIONS[name](np.random.default_rng(seed), parent, maker)) for seed in range(60)}
    assert made - {str(parent)} == children


@given(trees(ALL_FUNCTIONS), trees(ALL_FUNCTIONS), seeds)
def test_crossover_keeps_types_and_all_nodes(one, other, seed):
    children = swap_subtrees(np.random.default_rng(seed), one, other)
    assert all(map(is_well_typed, children))
    assert sorted(n.name for c in children for n in c) == sorted(n.name for n in [*one, *other])


def test_crossover_picks_every_node_alike_root_included():
    rng, parents = np.random.default_rng(1), (parse("f"), parse("(proc l r)"))
    counts = Counter(str(swap_subtrees(rng, *parents)[0]) for _ in range(3000))
    assert counts == pytest.approx({"(proc l r)": 1000, "l": 1000, "r": 1000}, rel=0.1)


@pytest.mark.parametrize("name", CROSSOVERS)
@given(trees(ALL_FUNCTIONS), trees(ALL_FUNCTIONS), seeds)
def test_every_crossover_keeps_types_and_leaves_its_parents(name, one, other, seed):
    texts = str(one), str(other)
    assert all(map(is_well_typed, CROSSOVERS[name](np.random.default_rng(seed), one, other)))
    assert (str(one), str(other)) == texts


def test_a_function_bias_is_the_chance_of_cutting_at_a_function():
    rng, parents = np.random.default_rng(1), (parse("f"), parse("(proc l r)"))
    counts = Counter(str(swap_subtrees(rng, *parents, function_bias=0.9)[0]) for _ in range(4000))
    assert counts == pytest.approx({"(proc l r)": 3600, "l": 200, "r": 200}, rel=0.15)


def test_size_fair_crossover_does_not_grow_a_small_parent_towards_a_large_one():
    rng, maker = np.random.default_rng(1), grower(max_size=200)
    small, large = (Tree(maker.grow(rng, Action, depth, depth)) for depth in (3, 6))
    fair = [len(size_fair(rng, small, large)[0]) for _ in range(4000)]
    plain = [len(swap_subtrees(rng, small, large)[0]) for _ in range(4000)]
    assert np.mean(fair) == pytest.approx(len(small), abs=0.2)
    assert len(set(fair)) > 4
    assert max(fair) <= 2 * len(small) + 1 < max(plain)
    assert np.mean(plain) > len(small) + 2


def test_subtree_mutation_keeps_to_its_max_depth():
    made = [
        MUTATIONS["subtree"](np.random.default_rng(n), parse("f"), grower(), max_depth=2)
        for n in range(200)
    ]
    assert {tree.height for tree in made} == {0, 1, 2}


def test_random_nodes_have_the_published_frequencies():
    names, by_kind = BUILT_IN.expand(["published"]), load_config("published").node_weights
    weights = BUILT_IN.node_weights(names, by_kind.model_dump(by_alias=True))
    maker, rng = Grower(BUILT_IN.primitive_set(names), weights, 200), np.random.default_rng(1)
    roots = Counter(maker.grow(rng, Action)[0].name[:2] for _ in range(40_000))
    expected = {"f": 0.25, "l": 0.281, "r": 0.234, "if": 0.211, "pr": 0.024}
    assert {name: n / 40_000 for name, n in roots.items()} == pytest.approx(expected, abs=0.007)


def test_ramped_has_full_trees_of_every_depth():
    population = ramped(np.random.default_rng(1), grower(max_size=200), 8)
    assert [len(tree) for tree in population[::2]] == [7, 15, 31, 63]


@given(seeds, function_sets, st.integers(1, 30))
def test_breeding_stays_well_typed_and_within_the_limit(seed, functions, limit):
    maker = grower(functions, limit)
    breeder = Breeder(at_random, Variation(maker, swap_subtrees, list(MUTATIONS.values())), (1, 1))
    population = ramped(np.random.default_rng(seed), maker, 7)
    for number in range(4):
        population = breeder.breed(seed, number, population, scores_for(population)).trees
        assert len(population) == 7
        assert all(is_well_typed(tree) and len(tree) <= limit for tree in population)


def test_elites_pass_unchanged():
    population = [random_tree(seed) for seed in range(10)]
    breeder = Breeder(
        at_random, Variation(grower(), swap_subtrees, [MUTATIONS["subtree"]]), (1, 1), elites=2
    )
    assert breeder.breed(1, 1, population, scores_for(population)).trees[:2] == population[:7:-1]


def test_islands_mix_only_by_migration_round_the_ring():
    population = [parse(name) for name in "llllffffrrrr"]
    breeder = copier(at_random, islands=3, migrants=2, interval=5)

    def islands(number):
        runs = [
            breeder.breed(s, number, population, scores_for(population)).trees for s in range(9)
        ]
        return [{str(t) for run in runs for t in run[start : start + 4]} for start in (0, 4, 8)]

    assert islands(4) == [{"l"}, {"f"}, {"r"}]
    assert islands(5) == [{"l", "r"}, {"f", "l"}, {"r", "f"}]


def test_distinct_lets_only_the_smallest_of_a_behaviour_breed():
    population = [parse("(if-1 l l)")] * 30 + [parse("l"), parse("f")]
    scores = scores_for(population, [1] * 32, [0] * 31 + [1])
    children = copier(tournament, distinct=True).breed(1, 1, population, scores).trees
    assert set(map(str, children)) == {"l", "f"}


chances = st.sampled_from([0, 0.5, 1])
mutation_lists = st.lists(
    st.sampled_from([(name, None) for name in PACKED_MUTATIONS] + [("subtree", 0), ("subtree", 2)]),
    min_size=1,
    max_size=4,
)


@settings(max_examples=300)
@given(
    seeds, function_sets, st.integers(1, 40), chances, mutation_lists, chances, st.integers(0, 2)
)
def test_the_kernel_breeds_the_same_children_as_python(
    seed, functions, limit, crossing, named, mutating, elites
):
    maker = grower(functions, limit)
    mutations = [
        MUTATIONS[name] if depth is None else functools.partial(MUTATIONS[name], max_depth=depth)
        for name, depth in named
    ]
    plain = Variation(maker, swap_subtrees, mutations)
    packed = PackedVariation(maker.nodes, maker, named)
    expected = found = ramped(np.random.default_rng(seed), maker, 11)
    for number in range(3):
        one, other = (
            Breeder(at_random, vary, (crossing, mutating), elites=elites, islands=2).breed(
                seed, number, PackedTrees.of(each, maker.nodes), scores_for(expected)
            )
            for vary, each in [(plain, expected), (packed, found)]
        )
        expected, found = one.trees, other.trees
        assert list(found) == expected
        assert (found[-1], found[2:4]) == (expected[-1], expected[2:4])
        assert np.array_equal([one.mates, one.mutations], [other.mates, other.mutations])


@given(st.lists(st.binary(max_size=3) | st.sampled_from([b"ab" * 40, b"ab" * 39 + b"ba"])))
def test_repeated_rows_are_dropped_in_the_order_first_met(rows):
    distinct, places = Ragged.of(rows, np.uint8).without_repeats()
    kept = [distinct[index].tobytes() for index in range(len(distinct))]
    assert kept == list(dict.fromkeys(rows))
    assert [kept[place] for place in places] == rows


def test_the_kernel_starts_again_if_its_numbers_run_out_and_uses_only_those_it_needs(monkeypatch):
    monkeypatch.setattr("gp_snake.gp.packed_variation._DRAWS_FOR_A_CHILD", 0)
    maker = grower()
    parents = ramped(np.random.default_rng(0), maker, 20)
    matings, outcomes = Matings(np.arange(20), roles_of_neighbours(20)), []
    plain = Variation(maker, swap_subtrees, [MUTATIONS["subtree"]])
    for vary in (plain, PackedVariation(maker.nodes, maker, [("subtree", None)])):
        rng = np.random.default_rng(1)
        bred = vary(rng, parents, matings, Chances(0.5, 0.5))
        outcomes.append((list(bred.trees), list(bred.mates), list(bred.mutations), rng.random()))
    assert outcomes[0] == outcomes[1]
