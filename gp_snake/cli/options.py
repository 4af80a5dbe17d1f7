"""Options that the Snake commands and the board-game commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use; all by default.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Port = Annotated[
    int, Option(metavar="N", min=0, max=65535, help="The port to listen on; 0 picks a free one.")
]
Host = Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")]
Data = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="The folder for board games and settings; by default your user data folder.",
    ),
]
Runs = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="Another folder of runs to show, in addition to results/."),
]
