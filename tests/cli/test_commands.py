"""The commands, called in this process."""

import json
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image
from support import ROOT, load_config, load_plan, output
from typer.testing import CliRunner

from gp_snake import InputError
from gp_snake.cli import main
from gp_snake.cli.app import app
from gp_snake.problems.snake.game import Trace
from gp_snake.problems.snake.published import published_programs
from gp_snake.problems.snake.rules import Rules

SMALL = ["--set", "generations=3", "--set", "population=20", "--set", "champion.held_out=50"]


@pytest.mark.draws
def test_run_prints_the_published_lines_and_fills_a_folder():
    lines = output("run", "published", *SMALL).split("\n")
    for number, line in enumerate(lines[:4]):
        assert re.fullmatch(
            rf"{number}th Gen Max score gene is \d+ len : [\d.]+ time : [\d.]+ gene : .+", line
        )
    assert "On 50 held-out games:" in lines
    (folder,) = Path("results").iterdir()
    assert {path.name for path in folder.glob("[!.]*")} == {
        *("config.yaml", "generations.csv", "population.csv", "checkpoint.json", "summary.json"),
        *("champion.sexp", "champion-simplified.sexp", "fitness.png", "validation.csv"),
    }
    pasted = json.loads(output("simulate", lines[3], "--json"))
    assert pasted["program"] == lines[3].partition(" gene : ")[2]
    sources = [folder, folder / "champion.sexp", folder / "champion-simplified.sexp"]
    played = [json.loads(output("simulate", source, "--json")) for source in sources]
    assert len({each["mean_time"] for each in played}) == 1
    assert {each["rules"]["preset"] for each in played} == {"original"}


def test_outside_snake_a_generation_has_a_plain_line():
    lines = output("run", ROOT / "experiments/ant.yaml", *SMALL[:4]).split("\n")
    assert all(
        re.fullmatch(rf"Generation {n}: best score [\d.]+, by \S.*", lines[n]) for n in range(4)
    )


def test_the_first_picture_has_the_settings_and_the_budget_of_2014():
    old, new = (variant.spec.config for variant in load_plan("searches").variants)
    published = load_config("published")
    differing = {key for key, value in published.as_dict().items() if old.as_dict()[key] != value}
    assert differing <= {"name", "stop", "generations", "champion", "islands"}
    assert (old.islands.count, old.last_generation) == (1, published.generations)
    assert old.stop == new.stop and old.rules == new.rules


def test_simulate_json_and_trace():
    result = json.loads(
        output("simulate", "-", "--json", "--games", 1, "--trace", "t.json", stdin="(if-6 f l)")
    )
    assert {"program", "games", "fitness", "log_fitness"} < result.keys()
    assert list(result["endings"]) == ["wall", "body", "starved", "won"]
    trace = json.loads(Path("t.json").read_text())
    assert list(trace) == ["foods", "moves", "ending"]
    foods, start = list(map(tuple, trace["foods"])), Rules().start_of(0)
    *_, end = Trace(foods, trace["moves"], "", start).replay(Rules())
    assert (len(end.body), end.time) == (result["mean_length"], result["mean_time"])
    assert result["endings"][trace["ending"]] == 1


def test_several_programs_meet_the_same_games():
    result = json.loads(output("simulate", "(if-6 f l)", "(if-6 f (if-6 r l))", "l", "--json"))
    same, *others = result["comparisons"]
    assert (same["length_difference"], same["interval"], len(others)) == (0, [0, 0], 2)
    assert "#1 minus #2: 0.00" in output("simulate", "f", "(proc f f)")


def test_a_published_program_without_rules_gets_a_hint(caplog):
    program = published_programs()[-1]["program"]
    output("simulate", program, "--rules", "standard", "--games", 5)
    assert not caplog.records
    output("simulate", program, "--games", 5)
    assert "--rules original" in caplog.text


def test_the_2014_flag_shows_the_game():
    assert re.search(
        r"\|@@\[\]\[\].*\n(.*\n)+length \d, move 10, hit the wall", output("-s", stdin="f")
    )


def test_the_gif_has_a_frame_for_each_move():
    output("simulate", "f", "--gif", "new/f.gif", "--games", 1)
    with Image.open("new/f.gif") as gif:
        assert gif.n_frames == 11


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
@pytest.mark.full
def test_pictures_in_each_format(finished_run, kind, start):
    other = shutil.copytree(finished_run, "_a $\\odd$ name")
    output("plot", finished_run, other, "--against", "games", "--out", f"plot.{kind}")
    output("explain", "(proc (if-1 l f) (if (not long) r f))", "--out", f"tree.{kind}")
    assert all(Path(f"{name}.{kind}").read_bytes().startswith(start) for name in ("plot", "tree"))


def test_plot_is_the_same_after_a_spreadsheet_has_saved_the_file(finished_run):
    history = Path(shutil.copytree(finished_run, "run"), "generations.csv")
    text = history.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    history.write_bytes(text.encode("utf-8-sig"))
    output("plot", "run", "--out", "again.png")
    assert Path("again.png").read_bytes() == (finished_run / "fitness.png").read_bytes()


def test_explain_json():
    one, other = (json.loads(output("explain", text, "--json")) for text in ("(proc l l)", "l"))
    assert (one["simplified"], one["nodes"], one["states"]) == ("l", 1, 1)
    assert one["fingerprint"] == other["fingerprint"]


def test_list_names_what_is_shipped():
    assert re.search(r"published +The 2014 experiment(.|\n)+tail-safe +Scripted", output("list"))
    for row in (r"tournament +The fittest .* size=5", "size-fair", "if-1 +there is danger ahead"):
        assert re.search(row, output("list"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run publshed", "Did you mean 'published'"),
        ("run --seed -1", "seed: must be at least 0"),
        ("run --jobs 0", "jobs must be from 1"),
        ("resume nowhere", "no run folder nowhere"),
        ("resume .", "not a run folder"),
        ("simulate missing.sexp", "no file, run folder or program 'missing.sexp'"),
        ("simulate gredy", "Did you mean 'greedy'"),
        ("simulate f --games 0", "from 1 to"),
        ("simulate f --rules orignal", "Did you mean 'original'"),
        ("plot nowhere", "no run folder or CSV file"),
        ("explain f --out tree.bmp", "End it in .png"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(arguments, message):
    with pytest.raises(InputError, match=message):
        output(*arguments.split())
    assert not list(Path().iterdir())


@pytest.mark.parametrize("setting", ["lineage=true", "selection=niches"])
def test_only_the_search_of_2014_is_called_so(setting):
    arguments = ["run", "--quiet", "--set", "generations=1", "--set", setting]
    done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 0
    assert ("search of 2014" in done.stderr) == (setting == "lineage=true")


def test_a_report_under_another_suffix_is_warned_of(finished_run):
    said = CliRunner().invoke(app, ["report", str(finished_run), "--out", "report.pdf"]).stderr
    assert "report.pdf is written as HTML" in said


@pytest.mark.parametrize(
    ("given", "on_windows"),
    [
        ("run-*", ["run-1", "run-2", "run-[1]"]),
        ("run-?", ["run-1", "run-2"]),
        ("run-[1]*", ["run-[1]"]),
        ("run-[2]", ["run-[2]"]),
        ("missing-*", ["missing-*"]),
        ("name=$HOME*100%%", ["name=$HOME*100%%"]),
    ],
)
def test_wildcards_are_expanded_only_where_the_shell_does_not(given, on_windows):
    for name in ("run-2", "run-[1]", "run-1"):
        Path(name).mkdir()
    for platform, expected in {"win32": on_windows, "linux": [given]}.items():
        system = mock.Mock(platform=platform, argv=["gp-snake", "plot", given])
        with (
            mock.patch.multiple(main, sys=system, logging=mock.DEFAULT),
            mock.patch("gp_snake.cli.app.app") as called,
        ):
            main._run_command()
        assert called.call_args.args == (["plot", *expected],)
