"""The command `board analyse`."""

import json
from pathlib import Path

from gp_snake.base.errors import InputError
from gp_snake.base.files import check_writable, save_output
from gp_snake.base.words import aligned
from gp_snake.gp.streams import stream_key
from gp_snake.problems.boards.game import Game, verdict
from gp_snake.problems.boards.games import game_after
from gp_snake.problems.boards.players import new_player
from gp_snake.problems.boards.players.mcts import MonteCarlo
from gp_snake.problems.boards.players.player import Turn
from gp_snake.problems.boards.search.uct import Search

MAX_LOGGED = 100_000
_MOVES_SHOWN = 15


def _logged_simulation(search: Search, sides: tuple[str, str]) -> str:
    """Run one more simulation, and return a log entry that describes its four phases.

    The entry names only the nodes on that simulation's path, so it does not grow with the tree.
    """
    wins, size = search.wins, search.size
    search.run(1)
    winner = next(side for side, count in enumerate(search.wins) if count > wins[side])
    path = search.last_path()
    known = [branch.move for branch in path if branch.visits > 1]
    if path[-1].visits == 1:
        children = f", one of {search.size - size} new children" if search.size > size else ""
        expansion = f"first visit to {path[-1].move}{children}"
    else:
        expansion = "nothing, as the game is over there or the tree is full"
    ending = "a draw" if winner == len(sides) else f"{sides[winner]} wins"
    counts = (f"{b.move} {b.win_rate * b.visits:g}/{b.visits}" for b in reversed(path))
    return (
        f"Simulation {search.simulations}\n"
        f"  select:   {' > '.join(['root', *known])}\n"
        f"  expand:   {expansion}\n"
        f"  simulate: {ending}\n"
        f"  back up:  {', '.join(counts)}\n"
    )


def _logged_search(player: MonteCarlo, game: Game, turn: Turn, log: Path) -> Search:
    if player.simulations > MAX_LOGGED:
        raise InputError(f"--log takes at most {MAX_LOGGED:,} simulations: mcts:simulations=N.")
    check_writable(log)
    search, entries = player.new_search(game, turn.key), list[str]()
    while not entries or not player.is_done(search, turn):
        entries.append(_logged_simulation(search, game.sides))
    save_output(log, "".join(entries))
    return search


def analyse(
    title: str, moves: list[str], name: str, seed: int, log: Path | None, as_json: bool
) -> None:
    game = game_after(title, " ".join(moves).replace(",", " ").split())
    if game.outcome:
        raise InputError(f"That game is over. {verdict(game, game.outcome)}")
    player = new_player(name, game)
    if not isinstance(player, MonteCarlo):
        raise InputError("Only mcts can analyse: --player mcts:simulations=N.")
    turn = Turn(stream_key(seed, "analysis"))
    search = _logged_search(player, game, turn, log) if log else player.search(game, turn)
    *wins, draws = search.wins
    branches = [branch for branch in search.branches() if branch.visits]
    if as_json:
        facts = {"simulations": search.simulations, "wins": wins, "draws": draws}
        print(json.dumps(facts | {"moves": [branch._asdict() for branch in branches]}))
        return
    won = ", ".join(f"{side} won {n:,}" for side, n in zip(game.sides, wins, strict=True))
    print(game.diagram())
    print(f"\nOf {search.simulations:,} simulations {won}, and {draws:,} were drawn.")
    rows = [[move, f"{visits:,}", f"{rate:.1%}"] for move, visits, rate in branches[:_MOVES_SHOWN]]
    heading = ["move", "visits", f"win rate for {game.sides[game.turn]} (a draw is half)"]
    print(aligned([heading, *rows]))
    if len(branches) > _MOVES_SHOWN:
        print(f"and {len(branches) - _MOVES_SHOWN} more, which --json lists")
