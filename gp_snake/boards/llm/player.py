"""`llm`: a language model is shown the game, and its answer is played or refused, never mended."""

import re

from gp_snake.boards.game import Game
from gp_snake.boards.llm import chat
from gp_snake.boards.llm.services import PRESETS, Service, key_for
from gp_snake.boards.players.player import Decision, Forfeit, Turn
from gp_snake.errors import InputError, quoted

_MOST_MOVES_LISTED = 100
_COLON = r"[*\s]*[:\uff1a][*\s]*"
_NAMED_MOVES = [  # the surest form first: "my next move: ..." in the prose must not count
    re.compile(rf"^[\W_]*(?:final )?move{_COLON}(.+)", re.IGNORECASE | re.MULTILINE),
    re.compile(rf"\bMOVE{_COLON}(.+)"),
    re.compile(r'"move"\s*:\s*"(.+?)"'),
]
_DECORATION = "*_`\"'<>[](){}. \t\r"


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


def move_in(answer: str, game: Game) -> str:
    """The last move that is named as such, or an answer that is nothing but a move."""
    answer = answer.rpartition("</think>")[2].partition("<think>")[0].strip()
    for form in _NAMED_MOVES:
        if named := form.findall(answer):
            return game.read_move(named[-1].partition(" (")[0].strip(_DECORATION))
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
        hosted = [each.variable for each in PRESETS.values() if each.url == service.url]
        if hosted and not key:
            raise InputError(
                f"{service.url} needs a key. Set {hosted[0]}, or enter it in Settings."
            )
        for _ in range(self._tries):
            try:
                answer = chat.ask(service, key, prompt, self._options, self._seconds, turn)
                return Decision(move_in(answer, game))
            except chat.CutOff as cause:
                reason = f"The answer was cut off by {cause}."
            except InputError as error:
                reason = str(error)
            turn.narrate(f"\n\n[Refused: {reason}]\n\n")
            prompt += f"\n\nAn earlier answer was refused: {reason}"
        raise Forfeit(f"gave no legal move in {self._tries} tries. The last: {reason.rstrip('.')}")

    def close(self) -> None:
        pass
