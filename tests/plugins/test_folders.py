"""Code runs only when asked, and a run with plug-ins survives the loss of its files."""

import json
import shutil
import signal
from pathlib import Path

import pytest
from support import (
    CLOSE,
    REGRESSION,
    SAMPLES,
    SHORT_RUN,
    WITH_CLOSE,
    cli,
    logged_rows,
    output,
    results,
    start,
    wait_until,
    write_plugin,
)

import gp_snake
from gp_snake import InputError
from gp_snake.web.boards.roster import Roster

TRIPWIRE = "\nopen('it-ran', 'w').close()\n"
FIT = {"problem": "fit", "crossover": "one-point", "mutation": ["subtree", "nudge"]}


@pytest.mark.parametrize("settings", [WITH_CLOSE, FIT], ids=["sensor", "problem"])
@pytest.mark.full
def test_no_reader_of_a_folder_runs_its_code(settings):
    write_plugin(CLOSE + REGRESSION + TRIPWIRE)
    config = {**SHORT_RUN, **settings, "plugins": ["mine.py"], "generations": 0, "seed": None}
    Path("s.yaml").write_text(json.dumps({**config, "seeds": 1}))
    output("study", "s.yaml", "--out", "study", "--jobs", 1)
    (run,) = Path("study").glob("*/seed-1")
    Path("it-ran").unlink()  # which also shows that the wire works

    stored = gp_snake.load_run(run)
    assert stored.champion and stored.generations and stored.best_programs and stored.config
    for folder in (run, "study"):
        output("plot", folder)
        output("report", folder)
    Roster([run.parent]).offer()
    for command in ("simulate", "explain", "resume"):
        with pytest.raises(InputError, match=r"plug-in"):
            output(command, run)
    for source in ({"run": str(run)}, {"programs": [str(run / "champion.sexp")]}):
        with pytest.raises(InputError, match="plug-in"):
            gp_snake.evolve(initialisation={"name": "seeded", **source})
    assert not Path("it-ran").exists()


@pytest.mark.full
def test_a_killed_run_resumes_exactly_from_its_copy_by_the_printed_command():
    write_plugin(REGRESSION)
    Path("c.yaml").write_text(
        json.dumps({**SHORT_RUN, **FIT, "plugins": "mine.py", "generations": 150, "max_size": 30})
    )
    list(gp_snake.evolve("c.yaml", out="whole"))
    with start("run", "c.yaml", "--out", "run") as process:
        wait_until(lambda: logged_rows("run") >= 20)
        process.kill()
    assert process.returncode == -signal.SIGKILL and not Path("run/summary.json").exists()
    Path("mine.py").unlink()
    refused = cli("resume", "run", "--quiet")
    command = refused.stderr.splitlines()[-1].split()
    assert (refused.returncode, command[-2:]) == (2, ["--plugin", "run/plugins/mine.py"])
    assert cli(*command[1:]).returncode == 0
    assert results("run") == results("whole")


def test_a_stored_run_with_plugins_opens_and_extends():
    folder = Path(shutil.copytree(SAMPLES / "plugins-format-1", "run"))
    assert gp_snake.load_run(folder).config["mutation"]["name"][1] == {"name": "nudge", "by": 0.1}
    list(gp_snake.resume(folder, generations=5, plugins=folder / "plugins/mine.py"))
    earlier = (SAMPLES / "plugins-format-1/generations.csv").read_text()
    assert (folder / "generations.csv").read_text().startswith(earlier)
    assert gp_snake.load_run(folder).summary["generations"] == 5


@pytest.mark.parametrize(
    "change",
    [Path.unlink, lambda path: path.write_text(path.read_text().replace("plugins/", "../"))],
)
def test_a_damaged_record_is_named(change):
    change(Path(shutil.copytree(SAMPLES / "plugins-format-1", "run"), "plugins.json"))
    with pytest.raises(InputError, match=r"is damaged: plugins\.json"):
        gp_snake.load_run("run")
