"""`llm`: a language model is shown the game. Its answer is played or refused, never corrected."""

import contextlib
import re

from gp_snake.base.errors import InputError, quoted
from gp_snake.problems.boards.game import Game
from gp_snake.problems.boards.llm import chat
from gp_snake.problems.boards.llm.services import Service, hosted_variable, key_for
from gp_snake.problems.boards.players.player import Decision, Forfeit, Player, Turn

_MOST_MOVES_LISTED = 100
_COLON = r"[*\s]*[:\uff1a][*\s$]*"
# "My next move: ..." in the prose must not count, so only MOVE in capitals may stand in mid-line.
_MOVE_LINE = re.compile(rf"(?:^[^\w\n]*(?i:(?:final )?move)|\bMOVE){_COLON}(?=(.+))", re.MULTILINE)
_IN_JSON = re.compile(r'"move"\s*:\s*"(.+?)"')
_BOXED_AT_THE_END = re.compile(r"(\\boxed\{(?:[^{}]|\{[^{}]*\})*\})\W*\Z")
_DECORATION = "*_`\"'<>[]{}.!$ \t\r\u3002"
_LATEX = re.compile(r"\\[a-zA-Z]+|\\[()\[\],; ]|[{}$]")
# Where a remark on the move begins, as in "a1 - blocks the line".
_REMARK = re.compile(
    r"\s[-\u2013]+\s|[\u2014\u3002\uff0c]|\s*\(|[,;:.!][*_`]*\s|\s(?=(?:because|since|to)\s)"
)
_MOVE_LIKE = re.compile(r"\b[KQRBN]?x?[a-z]\d{1,2}\b")
_SECOND_THOUGHT = re.compile(r"\b(wait|sorry|oops|actually|correction|i mean)\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(
    r"^\W*((and|then|also|plus|as well as|followed by)\W+)*\w+\d"
    r"|\b(or|no|maybe|perhaps|instead|rather|better)\b",
    re.IGNORECASE,
)


def prompt_for(game: Game) -> str:
    legal = game.legal_moves()
    lines = [
        f"You are playing {game.name} as {game.sides[game.turn]}. {game.rules_in_words()}",
        f"Moves so far: {' '.join(game.moves) or 'none'}",
        game.diagram(),
        f"Legal moves: {' '.join(legal)}" if len(legal) <= _MOST_MOVES_LISTED else "",
        "Choose your move. End your answer with one line of the form MOVE: <your move>",
    ]
    return "\n\n".join(filter(None, lines))


def _named_move(text: str, game: Game) -> str:
    """Return the move at the start of `text`.

    A remark may follow the move. Raise InputError if the remark takes the move back or offers
    another.
    """
    text = _LATEX.sub("", text[:1000]).strip(_DECORATION).lstrip("(")
    if not re.search(r"[a-z]\d\W+\d", text):  # "h1, 2" is not h12
        with contextlib.suppress(InputError):
            return game.read_move(text.rstrip(")"))
    written, *remarks = _REMARK.split(text, maxsplit=1)
    if game.name != "chess":  # in chess, "f3 with the knight" is not the move f3
        written, _, rest = written.partition(" ")
        remarks = [rest, *remarks]
    written, remark = written.strip(_DECORATION), " ".join(remarks).strip()
    move, others = game.read_move(written), set(_MOVE_LIKE.findall(remark)) - {written}
    if (
        remark.isdecimal()
        or _SECOND_THOUGHT.search(remark)
        or (others and _ALTERNATIVE.search(remark))
    ):
        raise InputError(f"{quoted(text, 60)} does not name one move for certain.")
    return move


def parse_move(answer: str, game: Game) -> str:
    """Return the move in a model's answer, or raise InputError.

    The move is the last one on a MOVE line, in JSON or in a final LaTeX box, tried in that order.
    An answer that is nothing but a move also counts.
    """
    answer = answer.rpartition("</think>")[2].partition("<think>")[0].strip()[-10_000:]
    for form in (_MOVE_LINE, _IN_JSON, _BOXED_AT_THE_END):
        if named := form.findall(answer):
            return _named_move(named[-1], game)
    if re.fullmatch(r"\S{2,8}", bare := answer.strip(_DECORATION + "()")):
        return game.read_move(bare)
    raise InputError(f"There is no line MOVE: <your move> in {quoted(answer, 60)}.")


class LanguageModel(Player):
    def __init__(self, service: Service, seconds: float, tries: int, tokens: int | None) -> None:
        self._service, self._seconds, self._tries = service, seconds, tries
        self._options = {"max_tokens": tokens} if tokens else {}

    def choose(self, game: Game, turn: Turn) -> Decision:
        service, prompt = self._service, prompt_for(game)
        key = key_for(service.url, turn.api_keys)
        if not key and (variable := hosted_variable(service.url)):
            raise InputError(f"{service.url} needs a key. Set {variable}, or enter it in Settings.")
        for _ in range(self._tries):
            try:
                answer = chat.ask(service, key, prompt, self._options, self._seconds, turn)
                return Decision(parse_move(answer, game))
            except (chat.NoAnswer, InputError) as error:
                reason = str(error)
            turn.narrate(f"\n\n[Refused: {reason}]\n\n")
            prompt += f"\n\nAn earlier answer was refused: {reason}"
        raise Forfeit(f"gave no legal move in {self._tries} tries. The last: {reason.rstrip('.')}")
