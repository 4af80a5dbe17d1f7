"""Streaming the main lines of games out of PGN files.

python-chess judges the moves, but does not cut up the text: its reader passes over what it does not
know, so that a German Sf3 would silently become the pawn's move f3.
"""

import bz2
import contextlib
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import chess
import zstandard

from gp_snake.boards.chess.game import board_from, plain_move
from gp_snake.errors import InputError
from gp_snake.textfile import MEGABYTE, encoding_of

MAX_LINE, MAX_PLIES = MEGABYTE, 2_000
_TAG = re.compile(r'\[\s*(\w+)\s+["“](.*?)["”]\s*\](?=\s*(?:$|[\[\d{;]))')
_TAGS_USED = {"event", "whiteelo", "blackelo", "variant", "fen"}
_TOKEN = re.compile(r"[{}();]|\$\d+|\d+\s*[.…]+|[^\s{}();$]+")
_RESULT = re.compile(r"1-0|0-1|1/2-1/2|½-½|\*")
_REMARK = re.compile(r"\$\d+|\d*\s*[.…]*|[-+=/±∓∞]{1,3}(?<!--)|N")
_ORDINARY = {"", "standard", "chess", "normal", "classical", "from position"}


class Skipped(Exception):
    """A game that cannot be learned from. The message is the reason, under which it is counted."""


class Score(NamedTuple):
    """A game as it was written down."""

    tags: dict[str, str]  # by lower-case name
    moves: list[str]
    flaw: str | None = None

    def ratings(self) -> list[int | None]:
        texts = (self.tags.get(f"{side}elo", "").strip() for side in ("white", "black"))
        return [int(text) if re.fullmatch("[1-9][0-9]{0,3}", text) else None for text in texts]

    def played(self) -> chess.Board:
        """The final position, with the moves on its stack."""
        if self.tags.get("variant", "").strip().lower() not in _ORDINARY:
            raise Skipped("a variant")
        if self.flaw or not self.moves:
            raise Skipped(self.flaw or "no moves")
        try:
            board = board_from(self.tags["fen"]) if self.tags.get("fen") else chess.Board()
        except InputError:
            raise Skipped("an impossible starting position") from None
        for text in self.moves:
            try:
                move = board.parse_san(text)
            except (chess.IllegalMoveError, chess.AmbiguousMoveError):
                raise Skipped("an illegal or ambiguous move") from None
            except ValueError:
                raise Skipped("text that is not a move") from None
            if not move:
                raise Skipped("a null move")
            board.push(move)
        return board


class _Scribe:
    """Collects one game after another from lines. A result or a new tag ends a game."""

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self.tags: dict[str, str] = {}
        self.moves: list[str] = []
        self.has_tags = self.in_comment = False
        self.depth = 0  # of variations

    def finish(self) -> Iterator[Score]:
        flaw = "an unclosed comment or variation" if self.in_comment or self.depth else None
        if self.has_tags or self.moves:
            too_long = len(self.moves) > MAX_PLIES
            yield Score(self.tags, self.moves, f"over {MAX_PLIES:,} moves" if too_long else flaw)
        self._begin()

    def read(self, line: str) -> Iterator[Score]:
        line = line.replace("\ufeff", "").strip()
        while line and (self.in_comment or not line.startswith("%")):
            if (tag := _TAG.match(line)) and (not self.in_comment or tag[1] == "Event"):
                name = tag[1].lower()
                if self.moves or self.in_comment or name in self.tags:
                    yield from self.finish()
                if name in _TAGS_USED:
                    self.tags[name] = tag[2]
                self.has_tags, line = True, line[tag.end() :].lstrip()
            elif (rest := self._movetext(line)) is None:
                return
            else:
                yield from self.finish()
                line = rest.lstrip()

    def _movetext(self, line: str) -> str | None:
        """If a result ends the game, what follows it on the line."""
        at = 0
        while True:
            if self.in_comment:
                if not (at := line.find("}", at) + 1):
                    return None
                self.in_comment = False
            if not (found := _TOKEN.search(line, at)) or found[0] == ";":
                return None
            token, at = plain_move(found[0]), found.end()
            if token == "{":
                self.in_comment = True
            elif token in ("(", ")"):
                self.depth = max(0, self.depth + (1 if token == "(" else -1))
            elif self.depth or _REMARK.fullmatch(token):
                continue
            elif result := _RESULT.match(token):
                return line[found.start() + result.end() :]
            elif len(self.moves) <= MAX_PLIES:
                self.moves.append(token[:20])


def scores(lines: Iterable[str]) -> Iterator[Score]:
    scribe = _Scribe()
    for line in lines:
        yield from scribe.read(line)
    yield from scribe.finish()


def _unpacked(raw: io.BufferedReader) -> Any:
    """By its content, since downloads get renamed."""
    magic = raw.peek(4)[:4]
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    if magic.startswith(b"BZh"):
        return bz2.BZ2File(raw)
    if magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":  # pzstd's skippable frame
        unpacker = zstandard.ZstdDecompressor(max_window_size=2**31)
        return io.BufferedReader(unpacker.stream_reader(raw, read_across_frames=True))
    return raw


def _lines(raw: io.BufferedReader, path: Path) -> Iterator[str]:
    stream = _unpacked(raw)
    encoding = encoding_of(start := stream.peek(1000)[:1000])
    if start.startswith(b"PK\x03\x04") or (encoding == "utf-8" and b"\0" in start):
        raise InputError(f"{path} is not PGN text. If it is an archive, unpack it first.")
    # Latin-1 can occur only in names and comments, which are not used.
    text = io.TextIOWrapper(stream, encoding, errors="replace")
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(f"{path} has a line beyond the limit of 1 MB. Is it PGN?")
        yield line
    text.detach()


def read_scores(raw: io.BufferedReader, path: Path) -> Iterator[Score]:
    """A download that was cut short gives the games before the cut."""
    try:
        yield from scores(_lines(raw, path))
    except EOFError:
        yield Score({}, [], "the file is cut short")
    except (OSError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"Cannot read {path}, which seems damaged: {error}.") from None


@contextlib.contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        raw = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    with raw:
        yield raw
