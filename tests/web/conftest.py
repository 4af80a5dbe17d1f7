import shutil
from urllib.parse import urlencode

import pytest
from browsing import App
from web_server import Server, Workbench


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.kill()
    assert "Traceback" not in (server.folder / "log").read_text()


@pytest.fixture
def watched_page(browser):
    """Makes pages that must raise no error, and ask nothing of any other server."""
    faults, pages = [], []

    def new_page(server, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(server.url) or faults.append(r.url))
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield new_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def workbench(tmp_path_factory, finished_run):
    """`gp-snake serve`, with one finished run in its results."""
    folder = tmp_path_factory.mktemp("workbench")
    shutil.copytree(finished_run, folder / "results/finished")
    server = Workbench(folder)
    yield server
    server.stop_runs()
    server.kill()
    assert "Traceback" not in (folder / "log").read_text()


@pytest.fixture
def visit(watched_page, workbench):
    def open_page(screen, device=None, **query):
        page = watched_page(workbench, reduced_motion="reduce", **(device or {}))
        page.goto(f"{workbench.url}/#{screen}?{urlencode(query)}")
        return page

    return open_page


@pytest.fixture
def app(watched_page, server):
    return App(watched_page(server), server)
