"""Finishing a run: saving its last population, its archive, its champion and then its summary."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_snake.base.files import write_atomically
from gp_snake.base.parallel.workers import Workers
from gp_snake.config.schema import Config
from gp_snake.gp.problem import Games, Problem, RowPart, Scored
from gp_snake.gp.scores import from_log, score_in_words
from gp_snake.gp.sexpr import program_file
from gp_snake.gp.streams import stream_key
from gp_snake.runs.archive import write_archive
from gp_snake.runs.bind import Bound
from gp_snake.runs.champion import Candidate, admit_members, choose_champion, validate_bests
from gp_snake.runs.history import Generation
from gp_snake.runs.search import Member, Search
from gp_snake.store import folder as layout
from gp_snake.store.checkpoint import versions
from gp_snake.store.tables import csv_lines
from gp_snake.store.wording import FIXED, HELD_OUT, TRAINING


def _save_population(folder: Path, scored: Scored) -> None:
    trees = scored.trees
    logs, behaviours = scored.scores.log_fitness.tolist(), scored.scores.behaviours.tolist()
    columns = {
        "index": range(len(trees)),
        "fitness": map(from_log, logs),
        "log_fitness": logs,
        **{f"mean_{name}": values.tolist() for name, values in scored.means.items()},
        "size": scored.scores.sizes.tolist(),
        "behaviour": behaviours,
        "program": map(str, trees),
    }
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    write_atomically(folder / layout.POPULATION, csv_lines(rows))


def _select_champion(
    folder: Path, bound: Bound, members: list[Member], last: int, workers: Workers
) -> Candidate:
    """Choose the champion among the generations' bests and the archive's members."""
    config = bound.config

    def candidate(member: Member) -> Candidate:
        born = last if member.individual is None else member.individual // config.population
        return Candidate(born, member.tree, member)

    finalists = validate_bests(folder, bound, last, workers)
    finalists = admit_members(finalists, map(candidate, members), bound, last, workers)
    return choose_champion(finalists, bound, last, workers)


def _held_out_result(
    chosen: Candidate, problem: Problem, config: Config, part: RowPart, workers: Workers
) -> dict[str, Any]:
    """Return the champion's entry in the summary: its result on `problem`'s held-out games."""
    assert config.seed is not None
    held_out = Games(stream_key(config.seed, "held-out"), config.champion.held_out, part=part)
    result = problem.judge(chosen.tree, held_out, workers)
    result |= {"generation": chosen.generation, "size": len(chosen.tree)}
    result["basis"] = FIXED if result.get("fixed_cases") else HELD_OUT
    if chosen.member:  # the log does not have an archive member's id in the lineage
        result["id"] = chosen.member.individual
    return result


def _was_trained_on(result: Mapping[str, Any], config: Config, last: Scored) -> bool:
    """Return whether a result under the config's `rules` is on cases that the run trained on."""
    if result["basis"] != FIXED:
        return False
    if config.train:
        return any(entry.rules == config.rules for entry in config.train)
    return config.has_rows or bool(result["games"] == last.scores.cases.shape[1])


def _save_champion(folder: Path, bound: Bound, champion: Mapping[str, Any]) -> None:
    config, wording = bound.config, bound.wording
    mean = score_in_words(champion[f"mean_{config.measure}"], config.goal)
    note = (
        f"The champion of seed {config.seed}, from generation {champion['generation']}: mean "
        f"{config.measure} {mean} on {wording.heading(champion)}."
    )
    for name, key in [(layout.CHAMPION, "program"), (layout.SIMPLIFIED, "simplified")]:
        comments = wording.comments(bound.problem.parse(champion[key]))
        write_atomically(folder / name, program_file(champion[key], comments, note))


def finish_run(
    folder: Path,
    bound: Bound,
    search: Search,
    row: Generation,
    scored: Scored,
    reason: str,
    workers: Workers,
) -> None:
    """Choose the champion and write the run's results. `row` is its last generation.

    The summary is written last, so a folder that has one is complete.
    """
    config, members = bound.config, search.members()
    _save_population(folder, scored)
    chosen = _select_champion(folder, bound, members or [], row.generation, workers)
    summary: dict[str, Any] = {
        "versions": versions(),
        "name": config.name,
        "problem": config.problem,
        "seed": config.seed,
        "generations": row.generation,
        "games": row.games,
        "stopped_by": reason,
        "champion": _held_out_result(chosen, bound.problem, config, "held-out", workers),
    }
    if _was_trained_on(summary["champion"], config, scored):
        summary["champion"]["basis"] = TRAINING
    _save_champion(folder, bound, summary["champion"])
    if members is not None:
        path = folder / layout.ARCHIVE
        trained_on = functools.partial(search.games_of_member, now=row.generation)
        summary |= write_archive(path, members, trained_on, bound, workers)
    if config.tests:  # the tests are played last, so that they cannot affect other results
        summary["tests"] = {
            name: _held_out_result(chosen, problem, config, "all", workers)
            for name, problem in bound.tests.items()
        }
    if row.log:
        summary["log"] = row.log
    (folder / layout.PLOT).unlink(missing_ok=True)  # it would show an earlier finish
    layout.write_json(folder / layout.SUMMARY, summary)
    for name in (layout.EARLIER_SUMMARY, layout.STOP, layout.FAILURE):
        (folder / name).unlink(missing_ok=True)
