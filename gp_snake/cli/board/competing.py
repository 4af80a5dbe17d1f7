"""The commands `board match`, `board league` and `board show`."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from gp_snake.base.errors import InputError, printable
from gp_snake.base.words import aligned
from gp_snake.cli.ending import ending
from gp_snake.cli.progress import progress_bar
from gp_snake.problems.boards import ratings, saving
from gp_snake.problems.boards.game import verdict
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.matches import Pair, Played, Record, RoundRobin, results_from_records

_MAX_FORFEIT_REASONS = 10


def _pair_summary(event: RoundRobin, pair: Pair, records: Sequence[Record]) -> dict[str, Any]:
    points = Counter(record.points for record in records)
    score = ratings.score(results_from_records(records))
    elo, *elo_interval = map(ratings.elo_difference, score)
    return {
        "players": [event.players[index] for index in pair],
        "games": len(records),
        "wins": [points[1], points[0]],
        "wins_by_forfeit": [sum(r.is_forfeit and r.points == p for r in records) for p in (1, 0)],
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
    if len(played) < len(event.pairs):  # ratings need every pair to have met
        return []
    results = {pair: results_from_records(records) for pair, records in played.items()}
    rows = []
    for index, elo in enumerate(ratings.ratings(len(event.players), results)):
        own = [
            (abs(pair.index(index) - record.points), record.is_forfeit)
            for pair, records in played.items()
            if index in pair
            for record in records
        ]
        points, forfeits = Counter(p for p, _ in own), Counter(p for p, lost in own if lost)
        counts = {"wins": points[1], "draws": points[0.5], "losses": points[0]}
        counts |= {"wins_by_forfeit": forfeits[1], "losses_by_forfeit": forfeits[0]}
        rating = {"elo": elo.value, "elo_interval": [elo.low, elo.high]}
        rows.append({"player": event.players[index], **rating, **counts})
    return sorted(rows, key=lambda row: -row["elo"])


def _with_forfeits(count: int, forfeits: int) -> str:
    return f"{count} ({forfeits} by forfeit)" if forfeits else str(count)


def _forfeit_mark(forfeits: int) -> str:
    """Return a note for a score or rating with forfeits, which say little about who is better."""
    return f", with {forfeits} FORFEIT{'S' * (forfeits > 1)}" if forfeits else ""


def _format_score(facts: dict[str, Any]) -> str:
    low, high = facts["score_interval"]
    mark = _forfeit_mark(len(facts["forfeits"]))
    return f"{facts['score']:.1%} (95% CI {low:.1%} to {high:.1%}){mark}"


def _format_elo(facts: dict[str, Any]) -> str:
    values = [facts["elo"], *facts["elo_interval"]]
    infinities = ["+inf" if facts.get("score") else "-inf", "-inf", "+inf"]
    elo, low, high = (
        word if value is None else f"{round(value):+}"
        for value, word in zip(values, infinities, strict=True)
    )
    return f"{elo} (95% CI {low} to {high})"


def _match_text(event: RoundRobin, records: list[Record], facts: dict[str, Any]) -> str:
    wins = zip(event.players, facts["wins"], facts["wins_by_forfeit"], strict=True)
    rows = [
        *([f"{name} wins", _with_forfeits(*counts)] for name, *counts in wins),
        ["draws", str(facts["draws"])],
        ["score of the first", _format_score(facts)],
        ["Elo difference", _format_elo(facts) + _forfeit_mark(len(facts["forfeits"]))],
    ]
    if facts["forfeits"] and (real := [r for r in records if not r.is_forfeit]):
        rows.append(["score without forfeits", _format_score(_pair_summary(event, (0, 1), real))])
    heading = f"{new_game(event.game).title}, {facts['games']:,} games, seed {event.seed}"
    return f"{heading}\n{aligned(rows, '  ')}"


def _league_text(standings: list[dict[str, Any]], matches: list[dict[str, Any]]) -> str:
    table = [["player", "Elo", "wins", "draws", "losses"]]
    for row in standings:
        won, lost = row["wins_by_forfeit"], row["losses_by_forfeit"]
        elo = _format_elo(row) + _forfeit_mark(won + lost)
        wins, losses = _with_forfeits(row["wins"], won), _with_forfeits(row["losses"], lost)
        table.append([row["player"], elo, wins, str(row["draws"]), losses])
    scores = [["first", "second", "score of the first"]]
    scores += [[*facts["players"], _format_score(facts)] for facts in matches]
    return "\n\n".join(aligned(rows) for rows in (table, scores) if len(rows) > 1)


def _warn(matches: list[dict[str, Any]]) -> None:
    for facts in matches:
        reasons = Counter(f"{each['player']} as {each['reason']}" for each in facts["forfeits"])
        for reason, times in reasons.most_common(_MAX_FORFEIT_REASONS):
            print(f"In {times} of {facts['games']} games, {reason}.", file=sys.stderr)
        if facts["distinct_games"] <= 2 < facts["games"] and not reasons:
            print(
                f"Hint: {' and '.join(facts['players'])} repeated the same games, so their "
                "interval means little. Vary them with --opening 2.",
                file=sys.stderr,
            )


def _report(event: RoundRobin, played: Played, is_league: bool, as_json: bool) -> None:
    matches = [_pair_summary(event, pair, records) for pair, records in played.items()]
    heading = {"game": new_game(event.game).title, "seed": event.seed}
    if sum(facts["games"] for facts in matches) < event.total:
        heading["interrupted"] = True
    if is_league:
        standings = _standings(event, played)
        facts = {"players": standings, "matches": matches}
        text = _league_text(standings, matches)
    else:
        facts = matches[0]
        text = _match_text(event, played[0, 1], facts)
    print(json.dumps(heading | facts) if as_json else text, flush=True)
    _warn(matches)


def _save_and_report(event: RoundRobin, save: Path | None, as_json: bool, is_league: bool) -> None:
    if not (played := event.played()):
        return
    try:
        if save:
            saving.save_games(save, saving.saved_games(event, played))
    finally:
        _report(event, played, is_league, as_json)
    if (games := sum(map(len, played.values()))) < event.total:
        kept = f", and are saved in {save}" if save else ""
        print(f"Only {games:,} of {event.total:,} games were finished{kept}.", file=sys.stderr)


def play_and_report(
    event: RoundRobin, jobs: int | None, save: Path | None, as_json: bool, is_league: bool
) -> None:
    if save:
        saving.check_save_path(save, event.game)
    done = count(1)
    try:
        with progress_bar("Games", event.total) as advance:
            event.play(jobs, lambda: advance(next(done), None))
    finally:  # however it ends, the games that were finished are kept
        ending.cancel_forced_exit()
        _save_and_report(event, save, as_json, is_league)


def show(path: Path, number: int | None) -> None:
    games = saving.read_games(path)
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
    game = saved.replay_game()
    for side, player in zip(game.sides, saved.players, strict=True):
        print(f"{side}: {printable(player)}")
    print(f"{' '.join(game.moves)}\n{game.diagram()}\n{printable(verdict(game, saved.outcome))}")
