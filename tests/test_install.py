"""The package as users get it: from a wheel, with a cold or an unwritable kernel cache."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, copy_of_the_package

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]  # each compiles the engine afresh


def test_a_wheel_runs_from_any_folder_without_the_extras():
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    subprocess.run(["env/bin/pip", "install", "--quiet", ROOT], check=True)

    def installed(command):
        return subprocess.run(
            ["env/bin/gp-snake", *command.split()], capture_output=True, text=True
        )

    assert installed("run published --set generations=3 --out run").returncode == 0
    assert installed("report run").returncode == 0
    assert installed("list").stdout == cli("list").stdout
    assert installed("board match gomoku evolved random --games 1").returncode == 0
    [package] = Path("env").glob("lib/*/site-packages/gp_snake")
    for name in (
        "web/static/boards/games/rows.js",
        "problems/boards/chess/small/model.safetensors",
    ):
        assert (package / name).exists()
    for name in re.findall(
        r"\.\./(experiments/\w+\.py)", (ROOT / "configs/suite.yaml").read_text()
    ):
        assert (package / name).exists()
    for command, extra in {
        "study suite": "study",
        "study selection": "study",
        "run --dask inproc://unused": "dask",
        "board serve": "web",
        "serve": "web",
        "board match gomoku llm:preset=kimi random": "llm",
        "board play chess network": "chess",
        "chess train games.pgn": "chess",
    }.items():
        refused = installed(command)
        assert refused.returncode == 2
        assert f"pip install '.[{extra}]'" in refused.stderr


@pytest.mark.parametrize("has_venv", [False, True])
def test_make_refuses_an_old_python_in_one_line(has_venv):
    old = Path(".venv/bin/python" if has_venv else "old/python")
    old.parent.mkdir(parents=True)
    pretend = "import sys; sys.version_info = (3, 9, 6); exec(sys.argv[2])"
    old.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{pretend}" "$@"\n')
    old.chmod(0o755)
    old.with_name("pip").touch()
    Path("pyproject.toml").touch()
    command = ["make", "-f", ROOT / "Makefile", "run", f"PYTHON={old}"]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    [line] = (done.stdout + done.stderr).splitlines()
    assert done.returncode and "needs Python 3.11 or later" in line
    assert Path(".venv").exists() == ("Delete .venv" in line) == has_venv


def test_kernels_compile_once_and_a_sensor_added_or_edited_is_never_stale():
    """Follows the recipe in the docs, in a copy of the package."""
    environment = copy_of_the_package("copy") | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    recipe = (ROOT / "docs/architecture.md").read_text().partition("## Adding a sensor")[2]
    function, row = re.findall(r"```python\n(.*?)```", recipe, re.DOTALL)[:2]
    module, table = (
        Path("copy/gp_snake/problems/snake/sensors", name) for name in ("space.py", "__init__.py")
    )
    module.write_text(module.read_text() + function)
    table.write_text(table.read_text().replace("]\n# fmt: on", f"{row}]\n# fmt: on"))

    def play():
        done = cli("simulate", "(if-near-wall l f)", "--json", env=environment)
        return "Compiling" in done.stderr, json.loads(done.stdout)["endings"]["wall"]

    assert play() == (True, 0)
    assert play() == (False, 0)
    module.write_text(module.read_text().replace("< distance", "< -9"))
    assert play() == (True, 1000)


def test_it_works_where_no_cache_can_be_written():
    Path("file").touch()  # not even root can make a folder inside a file
    environment = copy_of_the_package("copy") | {"XDG_CACHE_HOME": os.path.abspath("file")}
    environment.pop("NUMBA_CACHE_DIR", None)
    Path("copy/gp_snake/__pycache__").touch()
    done = cli("simulate", "f", "--json", env=environment)
    assert json.loads(done.stdout)["mean_time"] == 10
    assert "set NUMBA_CACHE_DIR" in done.stderr
