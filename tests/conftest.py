import shutil

import pytest
from hypothesis import HealthCheck, settings
from support import SHORT_RUN

import gp_snake

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _without_needless_pictures(request, monkeypatch):
    """Drawing `fitness.png` takes several times as long as a test's small run does."""
    if not any(map(request.node.get_closest_marker, ("draws", "full"))):
        for module in ("api.evolution", "cli.runs"):
            monkeypatch.setattr(f"gp_snake.{module}.save_run_picture", lambda folder: None)
        for module in ("api.runs", "cli.studies"):
            monkeypatch.setattr(f"gp_snake.{module}.save_study_picture", lambda results: None)


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """A finished run that no test may change."""
    folder = tmp_path_factory.mktemp("shared") / "run"
    list(gp_snake.evolve(SHORT_RUN, out=folder))
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def pytest_ignore_collect(collection_path, config):
    """`make test` does not install the chess extra, which those tests import."""
    return (collection_path.name == "chess" and config.option.markexpr == "not full") or None


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report
