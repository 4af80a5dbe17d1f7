"""Options that Snake's commands and the board games' share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use; all by default.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")]
Data = Annotated[
    Path | None, Option(metavar="DIR", help="For board games and settings; by default your own.")
]
Runs = Annotated[
    list[Path] | None, Option(metavar="DIR", help="A further folder of your runs, beside results.")
]
