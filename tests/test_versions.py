"""What pyproject.toml allows must work: its lowest versions, and the newest Python."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from http.client import HTTPConnection
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from support import ROOT

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]  # an install compiles the engine afresh

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = ["dask", "gym", "llm", "study", "web"]
DECLARED = [ROOT / "pyproject.toml", *(f"--extra={name}" for name in EXTRAS)]
CONFIG = """
extends: standard
population: 20
generations: 2
train: [{rules: {width: 8, height: 8}}, {rules: {width: 12, height: 8}}]
champion: {games: 10, held_out: 10}
"""
# One process for all of this, since the imports take longer than the work.
LIBRARY = """
import operator
from pathlib import Path

import gymnasium, numba
from dask.distributed import LocalCluster
from deap import gp

import gp_snake

@numba.njit
def iterate(function, x, times):
    for _ in range(times):
        x = function(x)
    return x

pset = gp.PrimitiveSet("MAIN", 1)
pset.addPrimitive(operator.mul, 2)
assert iterate(gp_snake.compile("mul(ARG0, ARG0)", pset), 1.5, 3) == 1.5**8

# Users bring DEAP's own operators.
gp.cxOnePointLeafBiased(*(gp.PrimitiveTree(gp.genFull(pset, 2, 2)) for _ in "ab"), 0.5)

env = gymnasium.make("gp_snake.gym:Snake-v0")
env.reset(seed=1)
assert env.step(1)[0] in env.observation_space

loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
    gp_snake.run_study("small.yaml", seeds=1, out="on-dask", dask=cluster.scheduler_address)
[champion] = Path("on-dask").rglob("champion.sexp")
assert champion.read_text() == Path("results/run/champion.sexp").read_text()
"""


@pytest.fixture(autouse=True)
def _only_what_is_installed(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.path.abspath("cache"))


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments):
    return call(sys.executable, "-m", "uv", *arguments)


def pythons(conda_package):
    """By minor version: those on the PATH that start, and conda-forge's if micromamba is there."""
    folders = os.get_exec_path()
    if shutil.which("micromamba"):
        channel = "--override-channels", "--channel", "conda-forge"
        call("micromamba", "create", "--yes", "--prefix", "./conda", *channel, conda_package)
        folders.append("conda/bin")
    named = (path for folder in folders for path in Path(folder).glob("python3.*"))
    found = {sys.version_info.minor: sys.executable}
    for path in named:
        minor = re.fullmatch(r"python3\.(\d+)", path.name)
        if minor and subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            found[int(minor[1])] = path
    return found


def install(python, resolution):
    """Return the installed versions, by package."""
    uv("venv", "--no-project", "--python", python, "env")
    uv("pip", "install", "--python", "env", "--resolution", resolution, "-r", *DECLARED, ROOT)
    listed = json.loads(uv("pip", "list", "--python", "env", "--format", "json"))
    return {package["name"]: Version(package["version"]) for package in listed}


def use():
    Path("small.yaml").write_text(CONFIG)
    Path("study.yaml").write_text(CONFIG + "seeds: 2\nsweep: {selection: [random, rank]}")
    program = "env/bin/gp-snake"
    call(program, "run", "small.yaml", "--seed", "1", "--out", "results/run")
    call("env/bin/python", "-c", LIBRARY)
    assert "Holm p" in call(program, "study", "study.yaml", "--jobs", "1", "--out", "results/study")
    assert Path("results/study/study.png").exists()

    command = [program, "serve", "--port", "0", "--data", "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            connection = HTTPConnection(url.removeprefix("http://"), timeout=300)

            def ask(path, **body):
                request = ("POST", path, json.dumps(body)) if body else ("GET", path)
                connection.request(*request, headers={"content-type": "application/json"})
                reply = connection.getresponse()
                text = reply.read().decode()
                assert reply.status == 200, text
                return text

            assert "<html" in ask("/")
            assert len(json.loads(ask("/api/snake/shelf"))["entries"]) >= 2
            assert "moves" in ask("/api/snake/game", program="(if-1 l f)")
            assert "revision" in ask("/api/games", game="gomoku", players=["person", "random"])
        finally:
            server.kill()


def test_the_lowest_declared_versions_work():
    oldest = Version(PROJECT["requires-python"].removeprefix(">="))
    python = sys.executable
    if sys.version_info.minor != oldest.minor:
        python = pythons(f"python={oldest}").get(oldest.minor) or pytest.skip(f"needs {oldest}")
    installed = install(python, "lowest-direct")
    extras = (need for name in EXTRAS for need in PROJECT["optional-dependencies"][name])
    bounds = {
        need.name: Version(bound.version)
        for need in map(Requirement, [*PROJECT["dependencies"], *extras])
        for bound in need.specifier
        if bound.operator == ">="
    }
    assert {name: installed[name] for name in bounds} == bounds
    assert bounds["moocore"] >= Version("0.3.2")  # earlier ones crash, but only now and then
    use()


def test_the_newest_python_works_with_the_newest_versions():
    found = pythons("python")
    install(found[max(found)], "highest")
    use()


def test_an_intel_mac_needs_no_compiler():
    """pip takes the newest version allowed, and builds it if it has no wheel."""
    mac = "--python-platform", "x86_64-apple-darwin", "--python-version", "3.13"
    resolve = "pip", "compile", "--no-header", "--no-annotate", *mac, *DECLARED
    assert uv(*resolve) == uv(*resolve, "--only-binary", ":all:")
