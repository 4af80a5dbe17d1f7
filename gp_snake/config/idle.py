"""Finds the settings, among those that all problems share, that have no effect on a run."""

import math
from collections.abc import Iterator

from gp_snake.config.schema import Config
from gp_snake.gp.growth import seeded_places


def _idle_generational_settings(config: Config) -> Iterator[tuple[str, str]]:
    islands, last = config.islands, config.last_generation
    if last and config.elitism * islands.count >= config.population:
        yield "elitism", "fills the population, so selection and variation have no effect"
    if islands.count == 1:
        for key in ("islands.migrants", "islands.interval"):
            yield key, "has no effect with one island"
    elif not islands.migrants:
        yield "islands.interval", "has no effect without migrants"
    elif islands.interval > last:
        for key in ("islands.migrants", "islands.interval"):
            yield key, "has no effect, as the run ends before the first migration"
    children = math.ceil(config.population / islands.count) - config.elitism
    if config.crossover.probability and children == 1:
        yield "crossover", "has no effect, as one child at a time is bred"


def idle_settings(config: Config) -> Iterator[tuple[str, str]]:
    """Yield each setting that the other settings leave without effect, with the reason.

    A setting is given as a dotted path of attributes. The reason is the end of a warning.
    """
    stop, last = config.stop, config.last_generation
    if last == 0:
        for key in ("selection", "distinct", "crossover", "mutation", "islands", "elitism"):
            yield key, "has no effect, as the run ends with generation 0"
    if config.algorithm.is_generational:
        yield from _idle_generational_settings(config)
    if config.max_depth is not None and config.max_depth >= config.max_size:
        yield "max_depth", "has no effect, as no tree within max_size can be that deep"
    if not config.crossover.probability:
        for key in ("crossover.name", "crossover.options"):
            yield key, "has no effect with a probability of 0"
    if not config.mutation.probability:
        yield "mutation.name", "has no effect with a probability of 0"
    if stop.stagnation and stop.stagnation > last:
        yield "stop.stagnation", f"has no effect in a run of {last:,} generations"
    for key, paid_for in config.budgets().items():
        if key == "games" and not config.has_known_cases:
            continue  # the number of cases is not known yet
        if paid_for >= config.most_generations:
            yield f"stop.{key}", "has no effect, as the generations end first"
        elif paid_for > last:
            yield f"stop.{key}", "has no effect, as the other budget is spent first"
    if any(entry.from_ > last for entry in config.train):
        yield "train", f"has an entry that begins after the last generation, {last:,}"
    if config.initialisation.is_built_in("seeded"):
        options = config.initialisation.options
        places = seeded_places(options["share"], config.population)
        if places < len(options["programs"]) + ("run" in options):
            yield (
                "initialisation",
                f"has more programs than its share has places ({places:,}); some are unused",
            )
