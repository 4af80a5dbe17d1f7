"""A stride breeds ordinary programs in which every move is written twice."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import breeding

import gp_snake
from gp_snake import InputError, evolve, plugin
from gp_snake.gp.growth import Grower, ramped
from gp_snake.problems.snake.strides import Strides

SMALL = {
    "seed": 1,
    "population": 40,
    "generations": 6,
    "fitness": {"games": 2},
    "champion": {"games": 20, "held_out": 20},
}


MOVE = re.compile(r"(?<![\w-])[lfr](?![\w-])")


def makes_every_move_twice(text):
    return not MOVE.search(re.sub(r"\(proc ([lfr]) \1\)", "", text))


@given(st.integers(0, 10**9))
def test_genes_and_programs_are_inverses(seed):
    nodes = gp_snake.primitive_set(["published", "conditions"])
    genes = ramped(
        np.random.default_rng(seed),
        Grower(nodes, dict.fromkeys(nodes.mapping, 1), 30),
        8,
        min_depth=0,
    )
    strides = Strides(list(nodes.mapping.values()))
    programs = list(strides.programs(genes))
    assert list(map(str, programs)) == [
        MOVE.sub(r"(proc \g<0> \g<0>)", str(each)) for each in genes
    ]
    assert list(strides.genes(programs)) == genes


@pytest.mark.parametrize(
    ("population", "in_kernel"), [(40, False), (1000, True)], ids=["in Python", "in the kernel"]
)
def test_a_run_keeps_its_stride_and_resumes_exactly(population, in_kernel):
    settings = SMALL | {
        "population": population,
        "stride": 2,
        "selection": "niches",
        "max_size": 9,
        "lineage": True,
    }
    with breeding(in_kernel=in_kernel):
        whole = evolve(out="whole", **settings).champion
    with breeding(in_kernel=in_kernel):
        assert evolve(out="parts", **settings | {"generations": 3}).champion
    with breeding(in_kernel=in_kernel):
        assert gp_snake.resume("parts", generations=6).champion == whole
    last = Path("whole/population.csv").read_text()
    assert Path("parts/population.csv").read_text() == last
    programs = [line.split(",")[-1] for line in last.splitlines()[1:]]
    assert all(map(makes_every_move_twice, programs))
    assert 9 < max(len(gp_snake.parse(text)) for text in programs) <= 19


def test_a_users_operator_is_given_the_genes():
    @plugin.mutation
    def straight(rng, tree, language):
        return gp_snake.parse("(if-1 l f)")

    rows = list(evolve(stride=2, mutation={"name": straight, "probability": 1}, **SMALL))
    assert rows[-1].best_program == "(if-1 (proc l l) (proc f f))"


def test_a_seed_must_have_the_stride():
    def seeded(program):
        return evolve(
            stride=2, max_size=3, initialisation={"name": "seeded", "programs": [program]}, **SMALL
        )

    assert next(seeded(text := "(if-1 (proc l l) (proc f f))")).best_program == text
    for text in ["f", "(proc l f)", "(if-1 l (proc f f))", "(proc f (proc f f))"]:
        with pytest.raises(InputError, match=r"does not write every move twice, like \(proc f f\)"):
            seeded(text)


def test_seeds_that_are_too_large_say_which_max_size_would_do():
    seeds = {"name": "seeded", "programs": ["(if-1 (proc l l) (proc f f))", "best-standard"]}
    with pytest.raises(InputError, match=r"19 nodes with each doubled move as one.*max_size of 19"):
        evolve(stride=2, max_size=2, initialisation=seeds)
    with pytest.raises(InputError, match=r"39 nodes, more.*max_size of 39"):
        evolve(max_size=2, initialisation=seeds)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"stride": 3}, "2"),
        ({"stride": 0}, "1"),
        ({"stride": 2, "functions": ["if-1", "l"]}, "needs 'proc'"),
    ],
)
def test_an_impossible_stride_is_refused(settings, words):
    with pytest.raises(InputError, match=f"stride.*{words}"):
        evolve(**settings)
