"""The commands and their options. Each imports what it needs only when it runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gp_snake.base.errors import needing_extra
from gp_snake.cli.board.app import app as board
from gp_snake.cli.chess.app import app as chess
from gp_snake.cli.options import Data, Host, Jobs, Json, Port, Runs
from gp_snake.version import __version__

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(board, name="board")
app.add_typer(chess, name="chess")

_PROGRAM = (
    "An S-expression, a file that holds one, - for standard input, a run folder, or the name of "
    "a shipped champion or scripted player."
)
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a setting, such as fitness.games=16."),
]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")]
RulesOption = Annotated[
    str | None,
    Option(
        metavar="R",
        help="The rules: standard, original, ehlis, or a mapping such as '{width: 10}' or "
        "'{map: rooms}'.",
    ),
]
Plugin = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="Run this plug-in, such as RUN/plugins/mine.py."),
]
GenerationOption = Annotated[
    int | None,
    Option(metavar="N", help="For a run, use generation N's best program, not the champion."),
]
Quiet = Annotated[bool, Option("--quiet", help="Do not print a line for each generation.")]


@app.callback(invoke_without_command=True)
def gp_snake(
    context: typer.Context,
    show: Annotated[
        bool, Option("-s", help="Read a program from standard input and watch it play.")
    ] = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Evolve programs that play Snake, simulate them, and plot how they learned.

    Start with: gp-snake run
    """
    if version:
        print(f"gp-snake {__version__}")
        raise typer.Exit
    if show and context.invoked_subcommand:
        raise typer.BadParameter("-s takes no command. For options, use: simulate - --watch")
    if show:
        simulate(["-"], watch=True)
    elif not context.invoked_subcommand:
        print(context.get_help())


@app.command()
def run(
    config: Annotated[
        str, Argument(help="A YAML file, or a shipped config: see `gp-snake list`.")
    ] = "standard",
    assignments: Assignments = None,
    plugins: Plugin = None,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="The run's seed; by default the config's, or a random one."),
    ] = None,
    jobs: Jobs = None,
    dask: Dask = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder; by default one under results/.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Evolve a program from a config."""
    from gp_snake.cli.runs import run_and_print
    from gp_snake.parts.passed import load_given_parts
    from gp_snake.runs.experiment import load_experiment
    from gp_snake.runs.run import Resources, start_run

    values = {} if seed is None else {"seed": seed}
    experiment = load_experiment(config, assignments or [], values, load_given_parts(plugins))
    run_and_print(start_run(experiment, out, Resources(jobs, dask)), quiet)


@app.command()
def resume(
    run: Annotated[Path, Argument(help="A run folder.")],
    generations: Annotated[
        int | None,
        Option(metavar="N", help="Continue to generation N, even if the run has finished."),
    ] = None,
    finish: Annotated[
        bool, Option("--finish", help="Breed no more, and choose the champion from the run so far.")
    ] = False,
    plugins: Plugin = None,
    jobs: Jobs = None,
    dask: Dask = None,
    quiet: Quiet = False,
) -> None:
    """Continue a run that was stopped, or extend a finished one."""
    from gp_snake.cli.runs import run_and_print
    from gp_snake.parts.passed import load_given_parts
    from gp_snake.runs.run import Resources, resume_run

    opened = resume_run(run, generations, load_given_parts(plugins), Resources(jobs, dask), finish)
    run_and_print(opened, quiet or finish)


@app.command()
def simulate(
    programs: Annotated[list[str], Argument(metavar="PROGRAM...", help=_PROGRAM)],
    rules: RulesOption = None,
    games: Annotated[int, Option(metavar="N", help="Games for each program.")] = 1000,
    seed: Annotated[int, Option(metavar="N", help="The seed that chooses the games.")] = 1,
    jobs: Jobs = None,
    as_json: Json = False,
    watch: Annotated[
        bool, Option("--watch", help="Animate the first game in the terminal.")
    ] = False,
    speed: Annotated[
        int | None, Option(min=1, max=100_000, help="Moves a second, for --watch and --gif.")
    ] = None,
    moves: Annotated[
        str | None, Option(metavar="A-B", help="Show only moves A to B, for --watch and --gif.")
    ] = None,
    gif: Annotated[
        Path | None, Option(metavar="FILE", help="Save the first game as a GIF.")
    ] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Save the first game as JSON.")
    ] = None,
    generation: GenerationOption = None,
    plugins: Plugin = None,
) -> None:
    """Play programs on the same games, and compare them."""
    from gp_snake.cli import programs as command

    shown = command.FirstGame(watch, gif, trace, speed, moves)
    command.simulate(programs, rules, games, seed, generation, jobs, as_json, shown, plugins or [])


@app.command()
def plot(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs to overlay, or studies.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf file.")] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="X",
            help="The x axis: generation, evaluations or games. By default, generation for runs, "
            "and for a study its unit of cost.",
        ),
    ] = None,
    panels: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="The panels to draw: any of fitness, length, time, size, diversity, validation, "
            "archive and the log's columns; for studies also final, success and ranks.",
        ),
    ] = None,
    size: Annotated[
        str | None,
        Option(metavar="WxH", help="The figure's size, such as 7x4.5 (inches) or 18x11cm."),
    ] = None,
    band: Annotated[
        bool, Option("--band", help="Draw the runs' median, with a band between the quartiles.")
    ] = False,
) -> None:
    """Draw the curves of runs or of studies."""
    from gp_snake.cli import pictures
    from gp_snake.views.charts.choices import Choices

    pictures.plot(runs, out, Choices.read(against, panels, size, band))


@app.command()
def explain(
    program: Annotated[str, Argument(help=_PROGRAM)],
    rules: RulesOption = None,
    generation: GenerationOption = None,
    prune: Annotated[
        bool,
        Option(
            "--prune", help="Also remove tests that made no difference in many games. Not exact."
        ),
    ] = False,
    as_json: Json = False,
    out: Annotated[
        Path | None, Option(metavar="PICTURE", help="Draw the tree: .png, .svg or .pdf.")
    ] = None,
    plugins: Plugin = None,
) -> None:
    """Simplify a program exactly, and put it in plain English."""
    from gp_snake.cli import programs as command

    command.explain(program, rules, generation, prune, as_json, out, plugins or [])


@app.command()
def export(
    program: Annotated[str, Argument(help=_PROGRAM)],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="A .py or .js file for a player; .txt or .tex for a formula."),
    ],
    rules: RulesOption = None,
    generation: GenerationOption = None,
) -> None:
    """Write a Snake program as a player for your own game, or your problem's as a formula."""
    from gp_snake.views.export import export_program

    export_program(program, out, generation, rules, "--rules")
    print(out)


@app.command()
def study(
    config: Annotated[
        str, Argument(help="A config with `seeds`, and `variants` or `sweep`; or a study's folder.")
    ],
    assignments: Assignments = None,
    plugins: Plugin = None,
    shard: Annotated[
        str | None,
        Option(metavar="I/N", help="Run only shard I of N. Shards may run at the same time."),
    ] = None,
    jobs: Jobs = None,
    dask: Dask = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The study's folder; by default results/NAME.")
    ] = None,
) -> None:
    """Compare variants over many seeds, with statistics."""
    from gp_snake.cli import studies

    studies.study(config, assignments or [], plugins or [], shard, jobs, dask, out)


@app.command()
def report(
    folders: Annotated[list[Path], Argument(metavar="RUN_OR_STUDY...", help="A run, or studies.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="An .html or .tex file; by default report.html in the folder."),
    ] = None,
    plugins: Plugin = None,
) -> None:
    """Write one HTML page that works offline, or a study's tables for LaTeX."""
    from gp_snake.cli import pictures

    pictures.report(folders, out, plugins or [])


@app.command()
def serve(
    port: Port = 8765,
    runs: Runs = None,
    data: Data = None,
    plugins: Plugin = None,
    host: Host = "127.0.0.1",
) -> None:
    """Watch runs, try programs and play Snake in the browser."""
    with needing_extra("The web page", "web"):
        from gp_snake.cli import serving

    serving.serve("snake", host, port, data, runs or [], plugins or [])


@app.command("list")
def list_names(plugins: Plugin = None) -> None:
    """List the built-in configs, programs, problems, algorithms, operators, maps and sensors."""
    from gp_snake.cli import listing

    listing.list_names(plugins or [])
