"""Deciding, after each generation, whether a run ends there."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from gp_snake.algorithms.archives import FIGURES
from gp_snake.base.parallel.workers import Workers
from gp_snake.gp.language import to_exact_text
from gp_snake.gp.problem import Games
from gp_snake.gp.scores import Measures
from gp_snake.runs.bind import Bound
from gp_snake.runs.history import Generation
from gp_snake.runs.search import Search
from gp_snake.store.checkpoint import Progress


class Stopping:
    """The config's `stop` and `generations`, applied to one search."""

    def __init__(self, bound: Bound, search: Search, workers: Workers) -> None:
        self._training = bound.training
        self._config = bound.config
        self._search = search
        self._workers = workers
        self._changes = [
            n for n in bound.config.changes_of_entries if n <= search.dealer.last_generation
        ]
        self._measures_of_members: dict[tuple[Games, str], Measures] = {}

    def _figures_of_members(self, generation: int) -> Mapping[str, float]:
        """Return an archive's figures by scoring its members, each only once on these games."""
        games, known = self._search.games(generation), self._measures_of_members
        trees = {(games, to_exact_text(m.tree)): m.tree for m in self._search.members() or ()}
        if not trees:
            return {}
        if new := [key for key in trees if key not in known]:
            scored = self._training.score([trees[k] for k in new], games, self._workers)
            for row, key in enumerate(new):
                known[key] = scored.scores.measures.take(np.array([row]))
        self._measures_of_members = {key: known[key] for key in trees}
        measures = Measures.joined(list(self._measures_of_members.values()))
        shapes = self._config.algorithm.shapes
        return {name: value for shape in shapes for name, value in shape.figures(measures).items()}

    def _archive_figures(self, row: Generation) -> dict[str, float]:
        """Return the figures of the archive. A user's algorithm does not log those of its shape."""
        figures = {name: value for name in FIGURES if (value := row.log.get(name)) is not None}
        algorithm = self._config.algorithm
        if self._config.stop.stagnation and algorithm.is_plugin and algorithm.shapes:
            figures |= self._figures_of_members(row.generation)
        return figures

    def progress_after(self, progress: Progress, row: Generation) -> Progress:
        """Return the progress with this row's records: a higher fitness, or a better archive."""
        if row.generation in self._changes:  # records under earlier rules no longer count
            progress = Progress(progress.generation)
        best = float(np.nan_to_num(row.best_log_fitness))  # JSON has no infinity
        if progress.record is None or best > progress.record:
            progress = dataclasses.replace(progress, record=best, record_generation=row.generation)
        for name, value in self._archive_figures(row).items():
            if value > progress.figures.get(name, -np.inf):
                figures = {**progress.figures, name: value}
                progress = dataclasses.replace(
                    progress, figures=figures, record_generation=row.generation
                )
        return dataclasses.replace(progress, generation=row.generation + 1)

    def reason(self, row: Generation, progress: Progress, seconds: float) -> str | None:
        """Return the config key that ends the run after this generation, or None to go on."""
        config, stop = self._config, self._config.stop
        if row.generation >= max(self._changes, default=0):  # the last stage of any curriculum
            score = row.measures[f"best_{config.measure}"]
            if stop.target is not None and config.sign * score >= config.sign * stop.target:
                return "target"
            if stop.stagnation and row.generation - progress.record_generation >= stop.stagnation:
                return "stagnation"
        following = row.generation + 1
        if stop.games and row.games + self._search.cost(following) > stop.games:
            return "games"
        if stop.evaluations and config.population * (following + 1) > stop.evaluations:
            return "evaluations"
        if row.generation >= config.most_generations:
            return "generations"
        return "seconds" if stop.seconds and seconds >= stop.seconds else None
