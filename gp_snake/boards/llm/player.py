"""`llm`: a language model is shown the game, and its answer is played or refused, never mended."""

import re

from gp_snake.boards.game import Game
from gp_snake.boards.llm import chat
from gp_snake.boards.llm.services import Service, hosted_variable, key_for
from gp_snake.boards.players.player import Decision, Forfeit, Turn
from gp_snake.errors import InputError, quoted

_MOST_MOVES_LISTED = 100
_COLON = r"[*\s]*[:\uff1a][*\s]*"
_NAMED_MOVES = [  # the surest form first: "my next move: ..." in the prose must not count
    re.compile(rf"^[\W_]*(?:final )?move{_COLON}(.+)", re.IGNORECASE | re.MULTILINE),
    re.compile(rf"\bMOVE{_COLON}(.+)"),
    re.compile(r'"move"\s*:\s*"(.+?)"'),
    re.compile(r"(\\boxed\{.+\})\W*\Z"),
]
_DECORATION = "*_`\"'<>[](){}.!$ \t\r"
_LATEX = re.compile(r"\\[a-zA-Z]+|\\[()\[\],; ]|[{}$]")
# Where a remark on the move begins, as in "a1 - blocks the line".
_REMARK = re.compile(
    r"\s[-\u2013]+\s|\u2014|[,;:.!][*_`]*\s|\s(?=(?:because|since|to|which|as|\w+ing)\s)"
)
_ANOTHER_MOVE = re.compile(r"\W*(or|and|then|no|[KQRBN]?x?[a-z]\d{1,2})\b", re.IGNORECASE)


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
    """The move may have a remark after it, unless that goes on with another move."""
    text = _LATEX.sub("", text[:1000]).strip().partition(" (")[0].strip(_DECORATION)
    try:
        return game.read_move(text)
    except InputError:
        move, *remark = _REMARK.split(text, maxsplit=1)
        if not remark or _ANOTHER_MOVE.match(remark[0]):
            raise
        return game.read_move(move.strip(_DECORATION))


def move_in(answer: str, game: Game) -> str:
    """The last move that is named as such, or an answer that is nothing but a move."""
    answer = answer.rpartition("</think>")[2].partition("<think>")[0].strip()
    for form in _NAMED_MOVES:
        if named := form.findall(answer):
            return _named_move(named[-1], game)
    if re.fullmatch(r"\S{2,8}", bare := answer.strip(_DECORATION)):
        return game.read_move(bare)
    raise InputError(f"There is no line MOVE: <your move> in {quoted(answer, 60)}.")


class LanguageModel:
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
                return Decision(move_in(answer, game))
            except (chat.NoAnswer, InputError) as error:
                reason = str(error)
            turn.narrate(f"\n\n[Refused: {reason}]\n\n")
            prompt += f"\n\nAn earlier answer was refused: {reason}"
        raise Forfeit(f"gave no legal move in {self._tries} tries. The last: {reason.rstrip('.')}")

    def close(self) -> None:
        pass
