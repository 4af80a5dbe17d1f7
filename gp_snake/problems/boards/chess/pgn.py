"""Streaming the main lines of games out of PGN files.

python-chess checks the moves, but this module tokenises the text. The library's reader skips
characters that it does not know, so the German Sf3 would silently become the pawn move f3.
"""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import chess

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.chess import files
from gp_snake.problems.boards.chess.game import board_from, plain_move

MAX_PLIES = 2_000
_TAG = re.compile(r'\[\s*(\w+)\s+["“](.*?)["”]\s*\](?=\s*(?:$|[\[\d{;]))')
_TAGS_USED = {"event", "whiteelo", "blackelo", "variant", "fen"}
# Old collections write a result in many ways, and do not always leave a space before it.
_TO, _HALF = r"\s*[-:\u2010-\u2014\u2212]\s*", r"(?:1/2|½|0[.,]5)"
_SCORE = rf"1{_TO}[0O]|[0O]{_TO}1|{_HALF}(?:{_TO}{_HALF})?"
_RESULT = rf"{_SCORE}|\*"
# A move with no space after it, such as the Nc6 of "Nc63.Bc4" or "Nc60-1".
_JOINED_MOVE = rf"[\w:-]{{0,5}}?(?:[a-h][1-8](?:=?[QRBN])?|[O0]-[O0])[+#!?]*(?=\d+\.|{_SCORE})"
_TOKEN = re.compile(
    rf"(?P<result>{_RESULT})|{_JOINED_MOVE}|[{{}}();]|\$\d+|\d*\s*[.…]+|\d+(?=[a-hKQRBNO])|[^\s{{}}();$]+"
)
# Tokens between the moves that are not moves: "$1", "12...", "+-", "resigns".
_REMARK = re.compile(
    r"\$\d+|\d*\s*[.…]*|[-+=/±∓∞]{1,3}(?<!--)|N|(?i:e\.?p|ch|(?:check|stale)?mate|white|black"
    r"|resign(?:s|ed)|wins|won|lost|on|time|drawn?|agreed)"
)
_REPAIRS: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(r"(?<=[a-h][18])(?:\(([QRBN])\)|/([QRBN]))"), r"=\1\2"),  # e8(Q), e8/Q
    # In "e5; 2. Nf3" the semicolon does not start a comment.
    (re.compile(rf"(?<=[\w+#]);(?=\s*(?:\d+\.|{_SCORE}))"), " "),
    # In "2. N f3" the N is a knight, and not the mark for a novelty.
    (re.compile(r"(?<=\.)\s*N\s+(?=[a-h][1-8])"), " N"),
    (re.compile(r"\bO - O( - O)?\b"), lambda found: found[0].replace(" ", "")),
]
# An extra closing brace is ignored only directly after a comment. A later one may be the real end
# of a nested comment. It then gets the game skipped, so that comment text is not read as moves.
_END_OF_COMMENT = re.compile(r"\}[\s}]*")
_SUFFIX = re.compile(r"(?<=[1-8])(?:e\.?p|ch|mate)$")
_ORDINARY = {"", "standard", "chess", "normal", "classical", "from position"}


class Skipped(Exception):
    """A game that cannot be learned from. The message is the reason, under which it is counted."""


class Score(NamedTuple):
    """A game score: the tags and moves as they were written, not yet checked for legality."""

    tags: dict[str, str]  # by lower-case name
    moves: list[str]
    flaw: str | None = None  # a reason to skip the game, found while reading it

    def ratings(self) -> list[int | None]:
        texts = (self.tags.get(f"{side}elo", "").strip() for side in ("white", "black"))
        return [int(text) if re.fullmatch("[1-9][0-9]{0,3}", text) else None for text in texts]

    def played(self) -> chess.Board:
        """Replay the moves and return the final board. Raise Skipped if the game is unusable."""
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


def _tidy_token(token: str) -> str:
    """Normalise a token, but only in ways that cannot change which move it means.

    A lower-case `b` or a foreign piece letter could change the move, and so is left as it is.
    """
    token = _SUFFIX.sub("", plain_move(plain_move(token).rstrip(".,")))
    if re.fullmatch("[oO0]-?[oO0](-?[oO0])?", token):
        return "-".join("O" * len(token.replace("-", "")))
    return token


class _GameReader:
    """Collects one game after another from lines. A result or a new tag ends a game."""

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self.tags: dict[str, str] = {}
        self.moves: list[str] = []
        self.has_tags = self.in_comment = False
        self.depth = 0  # how deep the reader is in nested variations

    def finish(self) -> Iterator[Score]:
        flaw = "an unclosed comment or variation" if self.in_comment or self.depth else None
        if self.has_tags or self.moves:
            too_long = len(self.moves) > MAX_PLIES
            yield Score(
                self.tags, self.moves, f"over {MAX_PLIES:,} half-moves" if too_long else flaw
            )
        self._begin()

    def read(self, line: str) -> Iterator[Score]:
        # 1A is DOS's end-of-file mark.
        line = line.replace("\ufeff", "").replace("\x1a", "").strip()
        for untidy, tidy in _REPAIRS:
            line = untidy.sub(tidy, line)
        while line and (self.in_comment or not line.startswith("%")):
            if (tag := _TAG.match(line)) and (not self.in_comment or tag[1] == "Event"):
                name = tag[1].lower()
                if self.moves or self.in_comment or name in self.tags:
                    yield from self.finish()
                if name in _TAGS_USED:
                    self.tags[name] = tag[2]
                self.has_tags, line = True, line[tag.end() :].lstrip()
            elif (rest := self._read_movetext(line)) is None:
                return
            else:
                yield from self.finish()
                line = rest.lstrip()

    def _read_movetext(self, line: str) -> str | None:
        """Collect a line's moves. If a result ends the game, return the rest of the line."""
        at = 0
        while True:
            if self.in_comment:
                if not (end := _END_OF_COMMENT.search(line, at)):
                    return None
                self.in_comment, at = False, end.end()
            if not (found := _TOKEN.search(line, at)) or found[0] == ";":
                return None
            token, at = _tidy_token(found[0]), found.end()
            if token == "{":
                self.in_comment = True
            elif token in ("(", ")"):
                self.depth = max(0, self.depth + (1 if token == "(" else -1))
            elif found["result"] and not self.depth:
                return line[at:]
            elif not self.depth and not _REMARK.fullmatch(token) and len(self.moves) <= MAX_PLIES:
                self.moves.append(token[:20])


def scores(lines: Iterable[str]) -> Iterator[Score]:
    reader = _GameReader()
    for line in lines:
        yield from reader.read(line)
    yield from reader.finish()


def read_scores(raw: io.BufferedReader, path: Path) -> Iterator[Score]:
    """Yield a file's games. A truncated file yields the games before the cut, then a flawed one."""
    try:
        yield from scores(files.lines(raw, path))
    except EOFError:
        yield Score({}, [], "the file is cut short")
