"""The server of the Snake page, asked as the page asks it."""

import json
import shutil

import pytest
from support import CLOSE, SAMPLES, SHORT_RUN, WITH_CLOSE, results, write_plugin
from web_server import Workbench

import gp_snake
from gp_snake.store.logs import LogReader

PROGRAM = "(if-6 (if-1 l f) (if-2 l r))"


def refusal(server, method, path, body=None):
    status, text = server.send(method, f"snake/{path}", body)
    assert status in (400, 404), text
    return json.loads(text)["error"]


def test_a_generations_best_plays_the_engines_game(workbench, finished_run):
    key = workbench.entries()["finished"]["id"]
    for query, generation in [("seed=4", None), ("seed=4&generation=1", 1)]:
        best = workbench.ask("GET", f"snake/runs/{key}/best?{query}")
        assert best["program"] == gp_snake.simulate(finished_run, generation=generation).program
        assert (
            best["game"]["moves"]
            == gp_snake.replay(finished_run, seed=4, generation=generation).moves
        )
    assert "not come that far" in refusal(workbench, "GET", f"runs/{key}/best?generation=13")
    lengths = workbench.run(key)["curves"][0]["series"][0]["y"]
    assert lengths == pytest.approx(gp_snake.load_run(finished_run).generations["best_length"])


def test_a_score_is_that_of_simulate_with_the_paired_difference(workbench):
    trial = {"program": PROGRAM, "began": "(if-6 f l)", "rules": "{width: 9}"}
    scored = workbench.ask("POST", "snake/score", trial)
    ours, first = (
        gp_snake.simulate(trial[key], rules={"width": 9}) for key in ("program", "began")
    )
    assert scored["results"][0]["length_interval"] == pytest.approx(ours.length_interval)
    assert scored["difference"]["length_difference"] == pytest.approx(
        (ours.lengths - first.lengths).mean()
    )


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("game", {"program": "results/finished/champion.sexp"}, "unknown name"),
        ("game", {"program": "best-standard"}, "unknown name"),
        ("game", {"program": "\ud800"}, "program"),
        ("game", {"program": "f", "rules": "{width: 51}"}, "up to 50 cells"),
        ("score", {"program": "; rules: {starvation: 9999}\nf"}, "up to 5,000"),
        ("score", {"program": "(proc f " * 1000 + "f" + ")" * 1000}, "at most 2,000 nodes"),
        ("game", {"program": "f" + " " * 15_000}, "15000"),
        ("runs", {"config": "results/finished/config.yaml"}, "no shipped config"),
        ("runs", {"config": "standard", "plugins": ["mine.py"]}, "not permitted"),
        ("runs", {"config": "standard", "population": 10_001}, "10000"),
        ("runs", {"config": "standard", "rules": "{width: 256}"}, "unknown name"),
        ("runs", {"config": "tuned", "population": 10}, "islands"),
    ],
)
def test_what_the_page_may_ask_is_bounded(workbench, path, body, cause):
    assert cause in refusal(workbench, "POST", path, body)


def test_nothing_outside_a_run_folder_is_read(workbench, finished_run):
    home, secret = workbench.folder / "results", workbench.folder / "secret.yaml"
    secret.write_text("not-for-the-page: 1\n")
    (home / "linked").symlink_to(finished_run)
    for name in ("with-link", "extending"):
        shutil.copytree(finished_run, home / name)
    (home / "with-link/generations.csv").unlink()
    (home / "with-link/generations.csv").symlink_to(secret)
    with (home / "extending/config.yaml").open("a") as config:
        config.write("extends: ../../secret.yaml\n")
    entries = workbench.entries()
    assert "linked" not in entries
    for name in ("with-link", "extending"):
        assert "does not follow" in entries[name]["trouble"]
        assert "does not follow" in refusal(workbench, "GET", f"runs/{entries[name]['id']}")
    assert "no such run" in refusal(workbench, "GET", "runs/finished")
    assert "not-for-the-page" not in "".join(workbench.replies)


def test_a_damaged_or_foreign_folder_troubles_only_itself(workbench, finished_run):
    home = workbench.folder / "results"
    (home / "foreign").mkdir()
    (home / "foreign/config.yaml").write_text("lr: 0.1")
    summary = shutil.copytree(finished_run, home / "nan") / "summary.json"
    summary.write_text(summary.read_text().replace('"mean_length": ', '"mean_length": NaN, "x": '))
    log = shutil.copytree(finished_run, home / "edited") / "generations.csv"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join([lines[0], *lines[3:], "\n"]))
    entries = workbench.entries()
    assert all("damaged" in entries[name]["trouble"] for name in ("foreign", "nan"))
    assert [path.name for path in (home / "foreign").iterdir()] == ["config.yaml"]
    assert entries["edited"]["generation"] == 12
    assert "lost or gained" in refusal(
        workbench, "GET", f"runs/{entries['edited']['id']}/best?generation=5"
    )


def test_a_study_shows_its_curves_its_statistics_and_its_runs(workbench):
    shutil.copytree(SAMPLES / "study-format-1", workbench.folder / "results/sorted/study")
    study = workbench.ask("GET", f"snake/studies/{workbench.entries()['study']['id']}")
    assert (study["finished"], len(study["curves"][0]["series"])) == (2, 2)
    assert "too few seeds to tell" in str(study["tables"])
    key = study["variants"][0]["runs"][0]["id"]
    assert workbench.ask("GET", f"snake/runs/{key}/best")["game"]["moves"]
    assert "belongs to a study" in refusal(
        workbench, "POST", f"runs/{key}/resume", {"finish": False}
    )


def test_a_run_from_python_is_seen_running_and_can_be_stopped(workbench):
    run = gp_snake.evolve(SHORT_RUN, out=workbench.folder / "results/mine")
    next(run)
    key = workbench.entries()["mine"]["id"]
    assert workbench.ask("POST", f"snake/runs/{key}/stop")["state"] == "stopping"
    with pytest.raises(KeyboardInterrupt, match="web page"):
        list(run)
    assert (workbench.run(key)["state"], workbench.run(key)["generation"]) == ("stopped", 0)


@pytest.mark.full
def test_a_run_from_the_page_is_an_ordinary_run_and_outlives_the_server(workbench):
    settings = {"seed": 3, "population": 200, "generations": 1500, "selection": "rank"}
    key = workbench.ask("POST", "snake/runs", {"config": "standard", "games": 3, **settings})["id"]
    workbench.wait_for(key, "running")
    workbench.kill()
    workbench.start()
    run = workbench.wait_for(key, "finished")
    list(gp_snake.evolve("standard", out="same", fitness={"games": 3}, **settings))
    assert results(workbench.folder / run["folder"]) == results("same")


@pytest.mark.full
def test_a_runs_code_is_run_only_if_the_server_was_given_it(tmp_path):
    file = write_plugin(f"{CLOSE}\nopen('loaded', 'w').close()")
    settings = SHORT_RUN | WITH_CLOSE | {"population": 1, "elitism": 1}
    with gp_snake.evolve(settings, plugins=file, out="results/run") as run:
        next(run)
    (tmp_path / "loaded").unlink()
    for options in ([], ["--plugin", "mine.py"]):
        server = Workbench(tmp_path, *options)
        try:
            path = f"runs/{(key := server.entries()['run']['id'])}"
            best = server.ask("GET", f"snake/{path}/best?generation=0")
            if options:
                assert best["game"]["moves"] == gp_snake.replay("results/run", plugins=file).moves
                assert server.ask("POST", "snake/game", best["editable"])["game"]["moves"]
                server.ask("POST", f"snake/{path}/resume", {"finish": False})
                assert server.wait_for(key, "finished")["generation"] == 12
            else:
                assert "--plugin results/run/plugins/mine.py" in best["note"]
                assert "<svg" in best["tree"]
                assert "--plugin" in refusal(server, "POST", f"{path}/resume", {"finish": False})
                assert "--plugin" in refusal(server, "POST", "game", best["editable"])
                assert not (tmp_path / "loaded").exists()
        finally:
            server.kill()


def test_a_growing_log_is_followed_and_thinned_and_noticed_when_cut_back(tmp_path):
    path = tmp_path / "log.csv"
    log = LogReader(path)
    assert log.sample(10) is None
    path.write_text("n\n" + "".join(f"{n}\n" for n in range(5)) + "5")
    assert (log.sample(10).texts("n"), log.row(5)) == (list("01234"), None)
    with path.open("a") as stream:
        stream.write("\n" + "".join(f"{n}\n" for n in range(6, 30)))
    assert log.sample(10).numbers("n").tolist() == [*range(0, 29, 4), 29]
    path.write_text("n\n" + "".join(f"{n + 100}\n" for n in range(40)))
    assert log.row(7).texts("n") == ["107"]
