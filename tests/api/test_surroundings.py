"""What a notebook, a debugger, a cluster or git does around us."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import matplotlib
import numpy as np
import pytest
from support import CLOSE, SHORT_RUN, STUDY, WITH_CLOSE, cli, output, results, write_plugin

import gp_snake
from gp_snake.views.charts.figures import Figure


@pytest.fixture
def config():
    Path("short.yaml").write_text(json.dumps(SHORT_RUN))
    return "short.yaml"


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_will_do(number, finished_run):
    with mock.patch("fcntl.flock", side_effect=OSError(number, os.strerror(number))) as flock:
        with gp_snake.evolve(SHORT_RUN, out="run") as run:
            next(run)
            with pytest.raises(gp_snake.InputError, match="in use"):
                gp_snake.resume("run")
        list(gp_snake.resume("run"))
    assert flock.called
    assert results("run") == results(finished_run)


@pytest.mark.full
@pytest.mark.draws
def test_inherited_variables_change_nothing(config, finished_run):
    inherited = {
        "MPLBACKEND": "module://a_notebooks.own_backend",
        "NUMBA_DISABLE_JIT": "1",
        "JOBLIB_MULTIPROCESSING": "0",
        "PYTHONIOENCODING": "ascii",
        "PYTHONWARNINGS": "error::ResourceWarning",
    }
    done = cli("run", config, "--out", "run", "--jobs", 2, env=os.environ | inherited)
    assert done.returncode == 0, done.stderr
    assert results("run") == results(finished_run)
    assert Path("run/fitness.png").read_bytes() == (finished_run / "fitness.png").read_bytes()


@pytest.mark.full
def test_the_users_own_plots_keep_their_backend(finished_run):
    code = f"import gp_snake; gp_snake.plot({str(finished_run)!r}); import matplotlib as m"
    command = [sys.executable, "-c", f"{code}; print(m.get_backend())"]
    assert subprocess.check_output(command, env=os.environ | {"MPLBACKEND": "pdf"}) == b"pdf\n"


@pytest.mark.draws
def test_the_users_own_settings_of_numpy_and_matplotlib_change_nothing(finished_run):
    own = {"figure.autolayout": True, "savefig.bbox": "tight", "axes.facecolor": "black"}
    with np.errstate(all="raise"), matplotlib.rc_context(own):
        list(gp_snake.evolve(SHORT_RUN, out="run"))
        assert gp_snake.evolve(SHORT_RUN, fitness={"w_pow": 1e100}).champion
    assert Path("run/fitness.png").read_bytes() == (finished_run / "fitness.png").read_bytes()


@pytest.mark.draws
def test_a_picture_that_cannot_be_drawn_costs_no_run_study_or_report(
    monkeypatch, caplog, finished_run
):
    monkeypatch.setattr(Figure, "draw", mock.Mock(side_effect=RuntimeError("no fonts")))
    list(gp_snake.evolve(SHORT_RUN, out="run"))
    assert results("run") == results(finished_run)
    assert "fitness.png could not be drawn" in caplog.text
    Path("study.yaml").write_text(STUDY)
    assert gp_snake.run_study("study.yaml", out="study", jobs=1).medians["seeds"] == [2, 2]
    output("report", "run")
    assert "could not be drawn" in Path("run/report.html").read_text()


@pytest.mark.full
def test_a_result_is_printed_even_if_its_picture_cannot_be_saved():
    Path("file").touch()
    for arguments in (["simulate", "f", "--gif", "file/a.gif"], ["explain", "f", "--out", "a.bmp"]):
        done = cli(*arguments, "--json")
        assert (done.returncode, json.loads(done.stdout)["program"]) == (2, "f")


@pytest.mark.full
def test_names_in_any_bytes_work_and_are_printed_so_that_they_can_be_pasted():
    name = os.fsdecode(b"caf\xe9 $1")
    Path(f"{name}.yaml").write_text(json.dumps({k: v for k, v in SHORT_RUN.items() if k != "name"}))
    done = cli("run", f"{name}.yaml", "--out", name)
    hint = done.stderr.rpartition("gp-snake report ")[2].partition("\n")[0]
    assert subprocess.run(["bash", "-c", f"test -f {hint}/summary.json"]).returncode == 0
    list(gp_snake.evolve(SHORT_RUN, out="plain"))
    output("report", name, "--out", "report.html")
    assert gp_snake.plot(name, "plain")._repr_png_()[0].startswith(b"\x89PNG")
    assert gp_snake.load_run(name)._repr_html_().encode()


def test_a_run_that_git_gave_windows_line_ends_resumes_exactly():
    settings = SHORT_RUN | WITH_CLOSE | {"lineage": True, "plugins": [write_plugin(CLOSE)]}
    list(gp_snake.evolve(settings, out="whole"))
    list(gp_snake.evolve(settings, out="run", generations=5))
    for path in Path("run").rglob("*.*"):
        if path.suffix != ".png":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    list(gp_snake.resume("run", generations=12, plugins="run/plugins/mine.py"))
    assert results("run") == results("whole")
