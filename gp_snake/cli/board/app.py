"""The board-game commands and their options. Nothing of `boards` is imported until one runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gp_snake.base.errors import needing_extra
from gp_snake.cli.options import Data, Host, Jobs, Json, Port, Runs

app = typer.Typer(
    help="Tic-tac-toe, gomoku and chess, with search, evolved and learned players.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_PLAYER = (
    "random, minimax:depth=2, mcts:seconds=5, evolved:run=DIR, network, llm:..., engine:path=FILE"
)
Game = Annotated[
    str, Argument(help="tictactoe, gomoku, chess, or with options: gomoku:size=19,exact=true")
]
Player = Annotated[str, Argument(help=_PLAYER)]
Games = Annotated[int, Option(metavar="N", help="Games for each pair of players.")]
Seed = Annotated[
    int, Option(metavar="N", help="The seed for the openings and the players' random choices.")
]
Opening = Annotated[
    int | None,
    Option(
        metavar="N",
        min=0,
        max=40,
        help="Random moves that start each game; by default 4 in gomoku, otherwise 0.",
    ),
]
Save = Annotated[
    Path | None,
    Option(metavar="FILE", help="Save the games in a new .json file, or .pgn for chess."),
]


@app.command()
def match(
    game: Game,
    first: Player,
    second: Player,
    games: Games = 100,
    seed: Seed = 1,
    no_swap: Annotated[bool, Option("--no-swap", help="The first player always starts.")] = False,
    opening: Opening = None,
    jobs: Jobs = None,
    save: Save = None,
    as_json: Json = False,
) -> None:
    """Play two players against each other."""
    from gp_snake.cli.board import competing
    from gp_snake.problems.boards.matches import RoundRobin

    event = RoundRobin(game, [first, second], games, seed, opening, not no_swap)
    competing.play_and_report(event, jobs, save, as_json, is_league=False)


@app.command()
def league(
    game: Game,
    players: Annotated[list[str], Argument(metavar="PLAYER...", help=_PLAYER)],
    games: Games = 20,
    seed: Seed = 1,
    opening: Opening = None,
    jobs: Jobs = None,
    save: Save = None,
    as_json: Json = False,
) -> None:
    """Play a round robin, and rate the players."""
    from gp_snake.cli.board import competing
    from gp_snake.problems.boards.matches import RoundRobin

    event = RoundRobin(game, players, games, seed, opening)
    competing.play_and_report(event, jobs, save, as_json, is_league=True)


@app.command()
def show(
    file: Annotated[Path, Argument(help="A .json file written by --save.")],
    number: Annotated[
        int | None, Argument(help="The number of a game to show. Omit it to list all.")
    ] = None,
) -> None:
    """List saved games, or show one."""
    from gp_snake.cli.board import competing

    competing.show(file, number)


@app.command()
def play(
    game: Game,
    player: Player,
    second: Annotated[bool, Option("--second", help="Let the other side start.")] = False,
    seed: Annotated[
        int | None, Option(metavar="N", help="The seed for the player's random choices.")
    ] = None,
    save: Save = None,
) -> None:
    """Play against a player, in the terminal."""
    from gp_snake.cli.board import playing

    playing.play(game, player, int(second), seed, save)


@app.command()
def engine(game: Game, player: Player, seed: Seed = 1) -> None:
    """Run a player as an engine for a tournament manager: Gomocup protocol, or UCI for chess."""
    from gp_snake.cli.board import playing

    playing.engine(game, player, seed)


@app.command()
def serve(
    port: Port = 8765, data: Data = None, runs: Runs = None, host: Host = "127.0.0.1"
) -> None:
    """Play in the browser."""
    with needing_extra("The web page", "web"):
        from gp_snake.cli import serving

    serving.serve("boards", host, port, data, runs or [], [])


@app.command()
def analyse(
    game: Game,
    moves: Annotated[
        list[str] | None, Argument(metavar="[MOVE]...", help="The moves so far: b2 a1 ...")
    ] = None,
    player: Annotated[str, Option(help="mcts, with any of its options.")] = "mcts:simulations=1000",
    seed: Seed = 42,
    log: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the four phases of every simulation to this file."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Analyse a position with Monte Carlo tree search."""
    from gp_snake.cli.board import analysing

    analysing.analyse(game, moves or [], player, seed, log, as_json)
