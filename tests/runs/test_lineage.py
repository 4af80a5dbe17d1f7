"""What evolution did: the validation curve and the family tree."""

import csv
import json
import re
import statistics
import tracemalloc
from itertools import islice, pairwise
from pathlib import Path

import pytest
from support import SHORT_RUN, output, results

import gp_snake
from gp_snake import InputError, evolve, load_run, parse, resume
from gp_snake.gp.streams import stream_key
from gp_snake.problems.snake.analysis import fingerprint
from gp_snake.problems.snake.problem import SnakeProblem
from gp_snake.problems.snake.reference import Player
from gp_snake.problems.snake.rules import Rules
from gp_snake.runs import loop
from gp_snake.store.lineage import read_ancestry

MIXED = {"mutation": ["subtree", "point"], "elitism": 1, "islands": {"count": 2, "interval": 2}}
MIXED |= {"max_size": 9, "distinct": True}


def lineage(folder):
    return list(csv.DictReader(Path(folder, "lineage.csv").read_text().splitlines()))


def test_validation_is_each_generations_best_on_games_that_it_never_trained_on(finished_run):
    run, key = load_run(finished_run), stream_key(SHORT_RUN["seed"], "heats")
    assert run.validation["generation"].tolist() == list(range(13))
    for text, mean in zip(run.best_programs, run.validation["mean_length"], strict=True):
        games = [Player(parse(text)).play(Rules(), key, number) for number in range(10)]
        assert mean == pytest.approx(sum(2 + len(game.foods) for game in games) / 10)


def test_lineage_changes_no_result_and_costs_no_fingerprint_when_off(monkeypatch):
    list(evolve(SHORT_RUN, out="on", lineage=True, **MIXED))
    monkeypatch.setattr(SnakeProblem, "fingerprint", None)
    list(evolve(SHORT_RUN, out="off", **MIXED))
    with_lineage = results("on")
    del with_lineage["lineage.csv"]
    assert with_lineage == results("off")
    assert '"origins": null' in Path("off/checkpoint.json").read_text()


def test_every_child_has_its_true_parents_and_operator():
    rows = list(evolve(SHORT_RUN, out="run", lineage=True, **MIXED))
    family = lineage("run")
    assert [int(row["id"]) for row in family] == list(range(13 * 30))
    assert {row["ancestor_list"] for row in family[:30]} == {"[]"}
    assert [family[30 * r.generation + r.best_index]["program"] for r in rows] == [
        r.best_program for r in rows
    ]
    for row in family[30:]:
        parents = [family[number] for number in json.loads(row["ancestor_list"])]
        assert {int(parent["origin_time"]) for parent in parents} == {int(row["origin_time"]) - 1}
        child, trees = parse(row["program"]), [parse(parent["program"]) for parent in parents]
        is_like = fingerprint(child, Rules()) in [fingerprint(tree, Rules()) for tree in trees]
        assert row["like_parent"] == str(int(is_like))
        if row["operator"] in ("copy", "elite"):
            assert [child] == trees
        elif row["operator"] == "mutation:point":
            assert sum(a.name != b.name for a, b in zip(child, trees[0], strict=True)) <= 1
        elif row["operator"] == "crossover:subtree":
            one, other = trees[0], trees[-1]
            assert any(
                [*one[:at], *other[other.searchSubtree(start)], *one[one.searchSubtree(at).stop :]]
                == child
                for at in range(len(one))
                for start in range(len(other))
            )
    assert len({row["operator"] for row in family[30:]}) == 7


def test_a_lineage_is_resumed_exactly_and_an_edited_one_is_refused(monkeypatch):
    list(evolve(SHORT_RUN, out="whole", lineage=True, **MIXED))
    with evolve(SHORT_RUN, out="cut", lineage=True, generations=9, **MIXED) as run:
        list(islice(run, 3))  # with no checkpoint since the start
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_WORK_PER_CHECKPOINT", 0)
    with resume("cut") as run:
        list(islice(run, 6))
    assert "line of descent" in Path(output("report", "cut").strip()).read_text()
    list(resume("cut"))
    list(resume("cut", generations=12))
    assert results("cut") == results("whole")
    path = Path("cut/lineage.csv")
    path.write_text(path.read_text().replace("copy", "elite", 1))
    with pytest.raises(InputError, match=r"lineage\.csv is not as the run wrote it"):
        resume("cut", generations=13)


def test_the_report_follows_the_champion_back_and_counts_children_like_a_parent():
    run = evolve(
        SHORT_RUN,
        out="run",
        lineage=True,
        crossover=0,
        mutation={"name": "point", "probability": 1},
    )
    champion, generation = str(run.champion), run.summary["champion"]["generation"]
    index = int(load_run("run").generations["best_index"][generation])
    descent = read_ancestry(Path("run/lineage.csv"), 30 * generation + index).descent
    assert (len(descent), descent[-1]["program"]) == (generation + 1, champion)
    assert [f"[{row['id']}]" for row in descent[:-1]] == [
        row["ancestor_list"] for row in descent[1:]
    ]
    share = sum(row["like_parent"] == "1" for row in lineage("run")) / 360
    page = Path(output("report", "run").strip()).read_text()
    assert re.search(f">mutation:point</td><td[^>]*>360</td><td[^>]*>{share:.1%}</td>", page)
    assert "play exactly like a parent" in page


@pytest.mark.full
def test_memory_stays_flat_while_a_lineage_is_written_and_read():
    with gp_snake.evolve(
        SHORT_RUN, out="run", lineage=True, generations=400, max_size=9, jobs=1
    ) as run:
        list(islice(run, 20))
        tracemalloc.start()
        held = [tracemalloc.get_traced_memory()[0] for _ in islice(run, 300)]
        tracemalloc.reset_peak()
        read_ancestry(Path("run/lineage.csv"), 150)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    written = Path("run/lineage.csv").stat().st_size
    growth = statistics.median(later - earlier for earlier, later in pairwise(held[50::10]))
    assert 20 * growth < written / 5  # a median, since the engine's memo grows by rare jumps
    assert peak - held[-1] < written / 5
