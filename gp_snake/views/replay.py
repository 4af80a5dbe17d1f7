"""`Replay`, the recorded game that `gp_snake.replay` returns."""

import html
import json
import os

from gp_snake.base.errors import InputError
from gp_snake.base.files import save_output
from gp_snake.base.paths import user_path
from gp_snake.config.python_values import whole
from gp_snake.gp.language import Tree
from gp_snake.problems.snake.language import Dialect
from gp_snake.problems.snake.recording import recording, shown_game
from gp_snake.problems.snake.rules import Rules
from gp_snake.views import viewer
from gp_snake.views.notebook import in_frame
from gp_snake.views.stretch import read_stretch

_FRAME_HEIGHT = 520


class Replay:
    """One recorded game of a Snake program, as `gp_snake.replay` returns it.

    A notebook shows a replay as an animation beside the program's tree. Use `gp_snake.replay` to
    make one, since the constructor takes internal types.

    Attributes:
        moves: A letter for each completed move, such as `"fflr"`: `l` for left, `f` for forward and
            `r` for right. A move that crashed is not included.
        foods: Each food's `(x, y)`, in order of appearance.
        ending: `"wall"`, `"body"`, `"starved"` or `"won"`. It is `"unfinished"` if the game was too
            long to record in full.
        length: The snake's length after the last recorded move.

    Example:
        >>> game = gp_snake.replay("f")
        >>> set(game.moves), game.ending
        ({'f'}, 'wall')
    """

    def __init__(self, tree: Tree, rules: Rules, dialect: Dialect, seed: int) -> None:
        """Play and record the first game that `simulate` plays with the same seed.

        Args:
            tree: The program.
            rules: The rules of the game.
            dialect: The sensors that the program may use, built-in and from plug-ins.
            seed: Chooses the game.

        Raises:
            InputError: The program uses a sensor that cannot be played under these rules.
        """
        self._tree, self._rules, self._dialect = tree, rules, dialect
        self._game = game = shown_game(tree, rules, seed, dialect)
        self.moves, self.foods, self.ending = game.moves, game.foods, game.ending
        *_, last = game.replay(rules)
        self.length = len(last.body)

    def __repr__(self) -> str:
        return f"<Replay: length {self.length} after {len(self.moves):,} moves, {self.ending}>"

    def _page(self) -> str:
        data = json.dumps(recording(self._tree, self._game, self._rules, self._dialect))
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>A game of Snake</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<style>{viewer.styles()}</style><body style="padding: .6rem">'
            f'<div data-playing data-game="{html.escape(data)}"></div>'
            f'<script type="module">{viewer.script()}</script>'
        )

    def _repr_html_(self) -> str:
        return in_frame(self._page(), "A game of Snake", _FRAME_HEIGHT)

    def save(
        self, path: str | os.PathLike[str], *, moves: str | None = None, speed: int | None = None
    ) -> None:
        """Save the game as an animated GIF, or as an HTML page that works offline.

        Args:
            path: The file to write. Its suffix, `.gif` or `.html`, chooses the format.
            moves: For a GIF only, the range of moves to show, such as `"500-900"`, `"500-"` or
                `"-900"`. The default is the whole game.
            speed: For a GIF only, the moves a second. By default, a long game skips moves to keep
                the GIF short.

        Raises:
            InputError: The suffix is neither `.gif` nor `.html`; `moves` or `speed` is given for a
                page; `moves` is not a range, or begins after the game's end; `speed` is not a whole
                number from 1, or is so low that the GIF would have too many frames; or the file
                cannot be written.
        """
        from gp_snake.views.gif import animated_gif

        if speed is not None and (speed := whole(speed, "speed")) < 1:
            raise InputError(f"speed must be at least 1, not {speed}.")
        if (file := user_path(path)).suffix.lower() == ".gif":
            stretch = read_stretch(None if moves is None else str(moves))
            save_output(file, animated_gif(self._game, self._rules, stretch, speed))
        elif moves is not None or speed is not None:
            raise InputError("moves and speed are for a .gif.")
        elif file.suffix.lower() == ".html":
            save_output(file, self._page())
        else:
            raise InputError(f"Cannot tell a format from {file}. End it in .gif or .html.")
