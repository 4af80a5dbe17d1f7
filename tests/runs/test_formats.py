"""What a release has stored must open in every later one. Never change a sample: add one."""

import shutil
from pathlib import Path

import pytest
from support import SAMPLES, logged_rows, results, snapshot

import gp_snake
from gp_snake.runs.folder import FORMAT, PLUGINS_FORMAT, STUDY_FORMAT
from gp_snake.runs.tables import csv_lines
from gp_snake.views.report import report_page


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_run_opens_and_can_be_extended(version):
    folder = Path(shutil.copytree(SAMPLES / f"run-format-{version}", "run"))
    run, history = gp_snake.load_run(folder), (folder / "generations.csv").read_text()
    assert gp_snake.simulate(folder / "champion.sexp", games=1).program == str(run.champion)
    list(gp_snake.resume(folder, generations=30))
    assert (folder / "generations.csv").read_text().startswith(history)
    assert logged_rows(folder) == 31


@pytest.mark.parametrize("version", range(1, STUDY_FORMAT + 1))
def test_a_stored_study_opens(version):
    folder = SAMPLES / f"study-format-{version}"
    columns = gp_snake.load_study(folder).results
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    assert csv_lines(rows) == (folder / "results.csv").read_text()
    assert f"{len(rows) - 1} of {len(rows) - 1} runs have finished" in report_page(folder)


@pytest.mark.parametrize(
    "stored", sorted(SAMPLES.glob("study-format-2/*/seed-1")), ids=lambda p: p.parent.name
)
def test_a_stored_algorithms_state_goes_on_as_an_unbroken_run(stored):
    folder = Path(shutil.copytree(stored, "run"))
    list(gp_snake.resume(folder, generations=5, plugins=folder / "plugins/mine.py"))
    list(gp_snake.evolve(stored / "config.yaml", generations=5, out="whole"))
    assert results(folder) == results("whole")


def test_a_stored_run_with_a_goal_and_files_goes_on_as_an_unbroken_run(caplog):
    folder = Path(shutil.copytree(stored := SAMPLES / f"plugins-format-{PLUGINS_FORMAT}", "run"))
    list(gp_snake.resume(folder, generations=5, plugins=folder / "plugins/regression.py"))
    list(gp_snake.evolve(stored / "config.yaml", generations=5, out="whole"))
    assert results(folder) == results("whole")
    assert "changed" not in caplog.text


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
