"""A run's rules, search and reason for stopping, in words, for the web page and the report."""

import json
from collections.abc import Mapping

from gp_snake.base.words import Rows, counted
from gp_snake.store.folder import REQUEST
from gp_snake.store.run import Run


def why_it_stopped(run: Run) -> str | None:
    """Return a sentence on why the run stopped, or None if the run has not finished."""
    if not run.summary:
        return None
    stop, measure = run.spec.config.stop, run.spec.config.measure
    reasons = {
        "generations": "It ran all its generations.",
        REQUEST: "It was finished early, on request.",
        "target": f"Its fittest program reached the target {measure} of {stop.target or 0:g}.",
        "stagnation": f"It made no progress in {counted(stop.stagnation or 0, 'generation')}.",
        "games": f"It used up its budget of {counted(stop.games or 0, 'game')}.",
        "evaluations": f"It used up its budget of {counted(stop.evaluations or 0, 'evaluation')}.",
        "seconds": f"It used up its time of {stop.seconds or 0:g} seconds.",
    }
    return reasons.get(str(run.summary.get("stopped_by")))


def _describe_rules(run: Run, rules: object, as_written: Mapping[str, object]) -> str:
    """Return the rules in the problem's own words, or else as a list of their keys and values."""
    listed = ", ".join(
        f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in as_written.items()
        if value is not None
    )
    return run.wording.rules_in_words(rules) or listed or "The problem has no options"


def _describe_search(run: Run) -> str:
    config = run.spec.config
    parts = [
        f"{config.algorithm.name}, with {counted(config.population, 'program')} in each generation"
    ]
    if config.algorithm.is_generational and config.islands.count > 1:
        parts[0] += f" on {config.islands.count} islands"
    if "selection" not in config.algorithm.ignores:
        parts.append(f"selection: {config.selection.name}")
    if "mutation" in config.algorithm.ignores:
        return parts[0]
    mutations = ", ".join(dict.fromkeys(mutation.name for mutation in config.mutation.name))
    parts.append(f"crossover: {config.crossover.name} ({config.crossover.probability:.0%})")
    parts.append(f"mutation: {mutations} ({config.mutation.probability:.0%})")
    return "; ".join(parts)


def run_facts(run: Run) -> Rows:
    """Return rows of a label and a text. Why the run stopped, if it is known, is the last row."""
    config, wording, written = run.spec.config, run.wording, run.spec.settings
    rows = [["Rules", _describe_rules(run, config.rules, written.get("rules", {}))]]
    for entry, as_written in zip(config.train, written.get("train", []), strict=True):
        span = entry.generations(run.last_generation)
        rules = _describe_rules(run, entry.rules, as_written.get("rules", {}))
        if span:  # an entry may begin after the last generation
            generations = f"generations {span.start:,} to {span.stop - 1:,}"
            rows.append(["Trained on", f"{rules}, in {generations}"])
    for name, rules in config.tests.items():
        rows.append([f"Test {name}", _describe_rules(run, rules, written["tests"][name])])
    if split := written.get("split"):
        words = "None: the run trains on all the rows, and none is held out"
        if split != "none":
            words = "{validation:.0%} of the rows for validation, {held_out:.0%} held out".format(
                **split
            )
        rows.append(["Split", words])
    imposed = [
        *wording.imposed_by_config(),
        f"A program may have {counted(config.max_size, 'node')}.",
    ]
    if config.initialisation.name == "seeded":
        imposed.append("The first generation was seeded with given programs.")
    fitness = config.fitness.name
    if config.algorithm.chooses_games:
        fitness += f", on {wording.case_noun}s that the algorithm chooses"
    elif cases := run.cases:
        fitness += f", on {counted(cases, wording.case_noun)} for each program"
    rows += [
        ["Search", _describe_search(run)],
        ["Fitness", fitness],
        ["Imposed", " ".join(imposed)],
    ]
    return rows + ([["Why it stopped", reason]] if (reason := why_it_stopped(run)) else [])
