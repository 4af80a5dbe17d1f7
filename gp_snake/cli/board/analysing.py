"""The command `board analyse`."""

import json
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.base.files import check_writable, save_output
from gp_snake.base.words import aligned
from gp_snake.gp.streams import stream_key
from gp_snake.problems.boards.analysis import logged_simulation
from gp_snake.problems.boards.game import Game, verdict
from gp_snake.problems.boards.games import game_after
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.mcts import MonteCarlo
from gp_snake.problems.boards.players.player import Turn
from gp_snake.problems.boards.search.uct import Search

MAX_LOGGED = 100_000
_MOVES_SHOWN = 15


def _logged_search(player: MonteCarlo, game: Game, turn: Turn, log: Path) -> Search:
    if player.simulations > MAX_LOGGED:
        raise InputError(f"--log takes at most {MAX_LOGGED:,} simulations: mcts:simulations=N.")
    check_writable(log)
    search, entries = player.new_search(game, turn.key), list[str]()
    while not entries or not player.is_done(search, turn):
        entries.append(logged_simulation(search, game.sides))
    save_output(log, "".join(entries))
    return search


def analyse(
    title: str, moves: list[str], name: str, seed: int, log: Path | None, as_json: bool
) -> None:
    game = game_after(title, " ".join(moves).replace(",", " ").split())
    if game.outcome:
        raise InputError(f"That game is over. {verdict(game, game.outcome)}")
    if not isinstance(player := new_player(name, game), MonteCarlo):
        raise InputError("Only mcts can analyse: --player mcts:simulations=N.")
    turn = Turn(stream_key(seed, "analysis"))
    search = _logged_search(player, game, turn, log) if log else player.search(game, turn)
    (*wins, draws), branches = search.wins, [b for b in search.branches() if b.visits]
    if as_json:
        facts = {"simulations": search.simulations, "wins": wins, "draws": draws}
        print(json.dumps(facts | {"moves": [branch._asdict() for branch in branches]}))
        return
    won = ", ".join(f"{side} won {n:,}" for side, n in zip(game.sides, wins, strict=True))
    print(game.diagram())
    print(f"\nOf {search.simulations:,} simulations {won}, and {draws:,} were drawn.")
    rows = [[move, f"{visits:,}", f"{rate:.1%}"] for move, visits, rate in branches[:_MOVES_SHOWN]]
    print(
        aligned(
            [["move", "visits", f"win rate for {game.sides[game.turn]} (a draw is half)"], *rows]
        )
    )
    if len(branches) > _MOVES_SHOWN:
        print(f"and {len(branches) - _MOVES_SHOWN} more, which --json lists")
