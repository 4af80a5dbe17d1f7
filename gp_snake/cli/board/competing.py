"""`board match`, `league` and `show`."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from gp_snake.boards import contests, ratings
from gp_snake.boards.contests import Pair, RoundRobin
from gp_snake.boards.game import verdict
from gp_snake.boards.games import new_game
from gp_snake.boards.matches import Record
from gp_snake.cli.progress import progress_bar
from gp_snake.errors import InputError, printable
from gp_snake.words import aligned

Played = dict[Pair, list[Record]]
_FORFEITS_TOLD = 10


def _pair_facts(event: RoundRobin, pair: Pair, records: Sequence[Record]) -> dict[str, Any]:
    points, score = Counter(r.points for r in records), ratings.score(contests.results_of(records))
    elo, *elo_interval = map(ratings.elo_difference, score)
    return {
        "players": [event.players[index] for index in pair],
        "games": len(records),
        "wins": [points[1], points[0]],
        "draws": points[0.5],
        "score": score.value,
        "score_interval": [score.low, score.high],
        "elo": elo,
        "elo_interval": elo_interval,
        "distinct_games": len({(record.starter, *record.moves) for record in records}),
        "forfeits": [
            {"player": event.players[pair[int(record.points)]], "reason": record.outcome.reason}
            for record in records
            if record.is_forfeit
        ],
    }


def _standings(event: RoundRobin, played: Played) -> list[dict[str, Any]]:
    results = {pair: contests.results_of(records) for pair, records in played.items()}
    rows = []
    for index, elo in enumerate(ratings.ratings(len(event.players), results)):
        points = Counter(
            abs(pair.index(index) - record.points)
            for pair, records in played.items()
            if index in pair
            for record in records
        )
        counts = {"wins": points[1], "draws": points[0.5], "losses": points[0]}
        rating = {"elo": elo.value, "elo_interval": [elo.low, elo.high]}
        rows.append({"player": event.players[index], **rating, **counts})
    return sorted(rows, key=lambda row: -row["elo"])


def _score_words(facts: dict[str, Any]) -> str:
    low, high = facts["score_interval"]
    return f"{facts['score']:.1%} (95% CI {low:.1%} to {high:.1%})"


def _elo_words(facts: dict[str, Any]) -> str:
    values = [facts["elo"], *facts["elo_interval"]]
    infinities = ["+inf" if facts.get("score") else "-inf", "-inf", "+inf"]
    elo, low, high = (
        word if value is None else f"{round(value):+}"
        for value, word in zip(values, infinities, strict=True)
    )
    return f"{elo} (95% CI {low} to {high})"


def _heading(event: RoundRobin) -> dict[str, Any]:
    return {"game": new_game(event.game).title, "seed": event.seed}


def match_json(event: RoundRobin, played: Played) -> str:
    return json.dumps(_heading(event) | _pair_facts(event, (0, 1), played[0, 1]))


def match_text(event: RoundRobin, played: Played) -> str:
    facts = _pair_facts(event, (0, 1), played[0, 1])
    rows = [
        *([f"{name} wins", str(n)] for name, n in zip(event.players, facts["wins"], strict=True)),
        ["draws", str(facts["draws"])],
        ["score of the first", _score_words(facts)],
        ["Elo difference", _elo_words(facts)],
    ]
    heading = f"{_heading(event)['game']}, {event.games:,} games, seed {event.seed}"
    return f"{heading}\n{aligned(rows, '  ')}"


def league_json(event: RoundRobin, played: Played) -> str:
    matches = [_pair_facts(event, *item) for item in played.items()]
    return json.dumps(_heading(event) | {"players": _standings(event, played), "matches": matches})


def league_text(event: RoundRobin, played: Played) -> str:
    table = [["player", "Elo", "wins", "draws", "losses"]]
    for row in _standings(event, played):
        table.append([row["player"], _elo_words(row), *(str(row[key]) for key in table[0][2:])])
    matches = [["first", "second", "score of the first"]]
    for item in played.items():
        facts = _pair_facts(event, *item)
        matches.append([*facts["players"], _score_words(facts)])
    return f"{aligned(table)}\n\n{aligned(matches)}"


def _warn(event: RoundRobin, played: Played) -> None:
    for item in played.items():
        facts = _pair_facts(event, *item)
        reasons = Counter(f"{each['player']} as {each['reason']}" for each in facts["forfeits"])
        for reason, times in reasons.most_common(_FORFEITS_TOLD):
            print(f"In {times} of {facts['games']} games, {reason}.", file=sys.stderr)
        if facts["distinct_games"] <= 2 < facts["games"] and not reasons:
            print(
                f"Hint: {' and '.join(facts['players'])} repeated the same games, so their "
                "interval means little. Vary them with --opening 2.",
                file=sys.stderr,
            )


def hold(
    event: RoundRobin,
    jobs: int | None,
    save: Path | None,
    report: Callable[[RoundRobin, Played], str],
) -> None:
    if save:
        contests.check_saving(save, event.game)
    done = count(1)
    with progress_bar("Games", event.total) as advance:
        played = event.play(jobs, lambda: advance(next(done), None))
    try:
        print(report(event, played), flush=True)
        _warn(event, played)
    finally:
        if save:
            contests.save_games(save, contests.saved_games(event, played))


def show(path: Path, number: int | None) -> None:
    games = contests.read_games(path)
    if number is None:
        rows = [["game", "starts", "second", "moves", "result"]]
        for index, (title, players, moves, outcome) in enumerate(games, 1):
            words = [*players, str(len(moves)), verdict(new_game(title), outcome)]
            rows.append([str(index), *map(printable, words)])
        print(aligned(rows))
        return
    if not 1 <= number <= len(games):
        raise InputError(f"{path} holds games 1 to {len(games)}, not {number}.")
    saved = games[number - 1]
    game = saved.replayed()
    for side, player in zip(game.sides, saved.players, strict=True):
        print(f"{side}: {printable(player)}")
    print(f"{' '.join(game.moves)}\n{game.diagram()}\n{printable(verdict(game, saved.outcome))}")
