"""Options that Snake's commands and the board games' share."""

from typing import Annotated

from typer import Option

Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use; all by default.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
