"""Ranking points by several objectives, as NSGA-II does. Lower values are better."""

import numpy as np

from gp_snake.gp.scores import Floats, Indices


def front_numbers(points: Floats) -> Indices:
    """Return each point's Pareto front, where lower values are better and the best front is 0."""
    import moocore  # imported here, so that only runs with objectives wait for the import

    return np.asarray(moocore.pareto_rank(points), np.intp)


def crowding_distances(points: Floats, fronts: Indices) -> Floats:
    """Return each point's crowding distance. `points` is shaped (points, objectives).

    The distance is the sum, over the objectives, of the gap between the point's two neighbours on
    its front. Each gap is divided by the front's range. The ends of a front get an infinite
    distance. An objective in which a whole front is equal has no ends, and adds nothing.
    """
    distances = np.zeros(len(points))
    for values in points.T:
        order = np.lexsort((values, fronts))
        ordered = values[order]
        _, first, sizes = np.unique(fronts[order], return_index=True, return_counts=True)
        last = first + sizes - 1
        ranges = np.repeat(ordered[last] - ordered[first], sizes)
        gaps = np.roll(ordered, -1) - np.roll(ordered, 1)
        gaps[first] = gaps[last] = np.inf
        distances[order] += np.where(ranges > 0, gaps / np.where(ranges > 0, ranges, 1), 0)
    return distances
