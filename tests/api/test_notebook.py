"""In a real Jupyter kernel."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, SHORT_RUN

pytestmark = pytest.mark.full


def test_the_tour_runs_and_shows_a_table_a_tree_a_replay_and_a_figure(browser):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "experiments/tour.ipynb", as_version=4)
    with ThreadPoolExecutor(1) as apart:  # Playwright has this thread's event loop
        apart.submit(NotebookClient(notebook, timeout=300).execute).result()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    assert [each.text for each in outputs if each.get("name") == "stderr"] == []
    shown = [each.data for each in outputs if each.output_type == "execute_result"]
    pages = [data.get("text/html", "") for data in shown]
    assert any("image/svg+xml" in data for data in shown)
    assert any("image/png" in data for data in shown)
    assert any("<table" in page and "champion" in page for page in pages)
    assert any("<table" in page and "median" in page for page in pages)

    page = browser.new_page(offline=True)
    page.set_content(next(page for page in pages if page.startswith("<iframe")))
    page.frame_locator("iframe").locator("output", has_not_text="Move 0 ").wait_for()
    page.close()


def _interrupted_session():
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel()
    said = []

    def on_output(message):
        said.append(text := str(message["content"]))
        if "best length" in text and sum("best length" in each for each in said) == 2:
            manager.interrupt_kernel()

    with contextlib.ExitStack() as closing:
        closing.callback(manager.shutdown_kernel, now=True)
        closing.callback(client.stop_channels)
        cells = [
            f"import gp_snake; run = gp_snake.evolve({SHORT_RUN}, generations=10**6); run.champion",
            "print('played', gp_snake.simulate(run.champion).games, run.summary['stopped_by'])",
        ]
        replies = [
            client.execute_interactive(
                cell, output_hook=on_output, timeout=300, stop_on_error=False
            )
            for cell in cells
        ]
    return [reply["content"] for reply in replies], "".join(said)


def test_a_kernel_interrupted_in_mid_run_still_gives_a_champion():
    with ThreadPoolExecutor(1) as apart:
        (first, second), said = apart.submit(_interrupted_session).result()
    assert (first["ename"], second["status"]) == ("KeyboardInterrupt", "ok")
    assert "<progress" in said
    assert "played 1000 request" in said
