"""What a release has stored must open in every later one. Never change a sample: add one."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from support import SAMPLES, csv_rows, logged_rows, snapshot

import gp_snake
from gp_snake.views.report import report_page

RUNS = sorted(path.parent for path in SAMPLES.rglob("checkpoint.json"))
STUDIES = sorted(path.parent for path in SAMPLES.rglob("study.json"))


def name_of(path):
    return path.relative_to(SAMPLES).as_posix()


def is_within(stored, read):
    """Return whether `read` has all that was stored. A mapping may have gained keys."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return all(is_within(value, read.get(key)) for key, value in stored.items())
    return stored == read


@pytest.mark.parametrize("stored", RUNS, ids=name_of)
def test_a_stored_run_opens_whole_and_goes_on_with_its_settings(stored, caplog):
    folder = Path(shutil.copytree(stored, "run"))
    run, history = gp_snake.load_run(folder), (folder / "generations.csv").read_text()
    written = yaml.safe_load((stored / "config.yaml").read_text())
    assert is_within(written, run.config)
    assert str(run.champion) in (folder / "champion.sexp").read_text()
    assert run.best_programs == [
        row["best_program"] for row in csv_rows(folder / "generations.csv")
    ]

    last = run.summary["generations"]
    has_budget = run.summary["stopped_by"] == "evaluations"
    (folder / "summary.json").unlink()  # as if it had been stopped just before its end
    plugins = [folder / path for path in written.get("plugins", [])]
    resumed = gp_snake.resume(folder, generations=None if has_budget else last + 2, plugins=plugins)
    list(resumed)
    assert (folder / "generations.csv").read_text().startswith(history)
    assert logged_rows(folder) == last + (1 if has_budget else 3)
    assert gp_snake.load_run(folder).config | {"generations": 0} == run.config | {"generations": 0}
    assert "changed" not in caplog.text


@pytest.mark.parametrize("folder", STUDIES, ids=name_of)
def test_a_stored_study_opens_whole(folder):
    study = gp_snake.load_study(folder)
    for name in ("results", "medians", "comparisons", "success"):
        rows = csv_rows(path) if (path := folder / f"{name}.csv").exists() else []
        for place, row in enumerate(rows):
            for column, text in row.items():
                value = getattr(study, name)[column][place]
                is_float = isinstance(value, float)
                assert text == (
                    f"{value:.12g}" if is_float else "" if value is None else str(value)
                )
    runs = len(study.results["seed"])
    assert f"{runs} of {runs} runs have finished" in report_page(folder)


def test_a_stored_nsga2_keeps_its_copies_of_a_point():
    stored = SAMPLES / "study-format-2/03-nsga2/seed-1"
    assert gp_snake.load_run(stored).config["algorithm"]["unique"] is False
    with gp_snake.evolve(stored / "config.yaml") as again:
        assert gp_snake.load_run(again).config["algorithm"]["unique"] is False


def test_a_stored_study_grows_with_the_defaults_that_it_began_with():
    shutil.copytree(SAMPLES / "study-9d7d1be", "study")
    config = shutil.copytree(SAMPLES / "study-9d7d1be-config", "config") + "/curves.yaml"
    new = {"variants.ranked": {"selection": "rank"}}
    study = gp_snake.run_study(config, out="study", seeds=2, jobs=1, **new)
    assert (
        study.results["version"] == ["0.1.0", gp_snake.__version__] * 3 + [gp_snake.__version__] * 2
    )
    for folder in study.results["folder"]:
        settings = gp_snake.load_run(study.folder / folder).config
        assert (settings["population"], settings["distinct"]) == (60, False)
        assert not settings["algorithm"].get("unique")
    assert gp_snake.load_run("study/01-plain/seed-1").summary["champion"]["basis"] == "training"


def test_a_column_added_by_a_later_release_does_not_disturb_an_older_log(monkeypatch):
    folder = Path(shutil.copytree(SAMPLES / "run-format-1", "run"))
    as_dict = gp_snake.Generation.as_dict
    monkeypatch.setattr(gp_snake.Generation, "as_dict", lambda row: {"new": 1, **as_dict(row)})
    list(gp_snake.resume(folder, generations=17))
    assert gp_snake.load_run(folder).generations["generation"].tolist() == list(range(18))


def test_extending_a_run_deletes_nothing_until_it_is_replaced():
    folder = Path(shutil.copytree(SAMPLES / "run-format-1", "run"))
    before = {path.name: content for path, content in snapshot(folder).items()}
    with gp_snake.resume(folder, generations=30) as run:
        next(run), next(run)
    assert gp_snake.load_run(folder).summary is None
    assert (folder / "summary-earlier.json").read_bytes() == before["summary.json"]
    for name in ("champion.sexp", "population.csv"):
        assert (folder / name).read_bytes() == before[name]
    list(gp_snake.resume(folder))
    assert not (folder / "summary-earlier.json").exists()


def test_an_old_study_does_not_grow_by_runs_that_would_behave_otherwise():
    shutil.copytree(SAMPLES / "study-9d7d1be", "study")
    config = shutil.copytree(SAMPLES / "study-9d7d1be-config", "config") + "/curves.yaml"
    with pytest.raises(gp_snake.InputError, match="New runs would not compare"):
        gp_snake.run_study(config, out="study", seeds=2, metric="games")


def test_an_old_studys_higher_is_never_turned_into_lower():
    shutil.copytree(SAMPLES / "study-9d7d1be", "study")
    plan = json.loads(Path("study/study.json").read_text())
    plan["metric"] = {"name": "size", "better": "higher"}
    Path("study/study.json").write_text(json.dumps(plan))
    page = gp_snake.load_study("study")._repr_html_()
    assert "lower is better" not in page and "is higher than" in page


def test_an_old_runs_miscounted_games_get_no_verdict():
    shutil.copytree(SAMPLES / "study-9d7d1be", "study")
    config = shutil.copytree(SAMPLES / "study-9d7d1be-config", "config") + "/curves.yaml"
    study = gp_snake.run_study(config, out="study", metric="games")
    assert set(study.comparisons["verdict"]) == {"not comparable"}
