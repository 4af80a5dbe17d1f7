"""The commands that learn chess moves, and their options."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gp_snake.base.errors import InputError, needing_extra
from gp_snake.cli.options import Jobs, Json

app = typer.Typer(
    help="Learn human chess moves from PGN. To play, see `gp-snake board`.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Files = Annotated[
    list[Path], Argument(metavar="PGN...", help="PGN files: plain, .gz, .bz2 or .zst.")
]
Rating = Annotated[
    int | None, Option(metavar="N", min=0, help="A limit on the ratings of both players of a game.")
]
MaxGames = Annotated[
    int | None, Option(metavar="N", min=1, help="Stop reading after N usable games.")
]
_MAX_EPOCHS = 10_000


class Network(StrEnum):
    SMALL = "small"
    PUBLISHED = "published"


@app.command()
def train(
    files: Files,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or that of a training to continue.")
    ] = None,
    network: Annotated[
        Network, Option(help="Our small network, or the pair from samliu21/chess-ai.")
    ] = Network.SMALL,
    epochs: Annotated[float, Option(metavar="X", help="Passes over the games, such as 0.5.")] = 2,
    min_rating: Rating = None,
    max_rating: Rating = None,
    max_games: MaxGames = None,
    seed: Annotated[
        int,
        Option(metavar="N", help="The seed for the initial weights and the order of positions."),
    ] = 1,
    jobs: Jobs = None,
) -> None:
    """Train a network on games. The same command continues after an interruption."""
    with needing_extra("Chess", "chess"):
        from gp_snake.cli.chess import learning
        from gp_snake.problems.boards.chess.dataset import Filter
        from gp_snake.problems.boards.chess.training import Recipe
    if not 0 < epochs <= _MAX_EPOCHS:
        raise InputError(f"--epochs must be above 0 and at most {_MAX_EPOCHS:,}, not {epochs}.")
    keep = Filter(min_rating, max_rating, max_games)
    learning.train(Recipe(network.value, epochs, seed, keep, files), out, jobs)


@app.command()
def accuracy(
    files: Files,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A model's folder; by default the shipped model.")
    ] = None,
    held_out: Annotated[
        bool, Option("--held-out", help="Use only the 5% of games that training never uses.")
    ] = False,
    min_rating: Rating = None,
    max_rating: Rating = None,
    max_games: MaxGames = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Measure how many of the games' moves a model matches."""
    with needing_extra("Chess", "chess"):
        from gp_snake.cli.chess import learning
        from gp_snake.problems.boards.chess.dataset import Filter
    keep = Filter(min_rating, max_rating, max_games)
    learning.measure(files, model, keep, held_out, jobs, as_json)
