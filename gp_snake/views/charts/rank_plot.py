"""The panel of mean ranks, after the diagram of Demšar (2006), but by the tests of the pairs."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from matplotlib.axes import Axes

from gp_snake.base.errors import InputError
from gp_snake.base.words import counted
from gp_snake.studies.ranking import TOO_FEW
from gp_snake.studies.results import Results
from gp_snake.studies.statistics import ALPHA
from gp_snake.views.charts.figures import Look

RANKS = "ranks"

_BAR_SPACING = 0.4  # in rows


def _groups_alike(labels: Sequence[str], different: set[frozenset[str]]) -> list[list[str]]:
    """Return groups in which no two variants differ. Each pair that does not differ is in one."""
    groups: list[list[str]] = []
    for pair in combinations(labels, 2):
        if frozenset(pair) not in different and not any({*pair} <= {*each} for each in groups):
            group = list(pair)
            for label in labels:
                if label not in group and all(
                    frozenset((label, m)) not in different for m in group
                ):
                    group.append(label)
            groups.append(group)
    return groups


def draw_ranks(axes: Axes, results: Results, looks: Mapping[str, Look]) -> None:
    """Draw a row for each variant, the best first, and show which variants differ."""
    verdicts, baselines = results.verdicts, results.baselines
    if verdicts.why_not_ranked:
        raise InputError(f"The variants cannot be ranked. {' '.join(verdicts.why_not_ranked)}")
    ranks = {label: rank or 0 for label, rank in verdicts.ranking.ranks}
    labels = sorted(ranks, key=ranks.__getitem__)
    different = {frozenset(e[:2]) for e in verdicts.overall if e.p_holm and e.p_holm < ALPHA}
    groups = [] if baselines else _groups_alike(labels, different)
    heights = [-0.7 - _BAR_SPACING * place for place in range(len(groups))]
    for group, height in zip(groups, heights, strict=True):
        x = sorted(ranks[label] for label in group)
        axes.plot([x[0] - 0.04, x[-1] + 0.04], [height] * 2, color="#444444", linewidth=2.5)
        for label in group:  # a bar may pass over a variant that is not in its group
            axes.plot(ranks[label], height, "o", color=looks[label].style["color"], markersize=4.5)
    for row, label in enumerate(labels):
        rank, colour = ranks[label], looks[label].style["color"]
        top = min(
            (h for group, h in zip(groups, heights, strict=True) if label in group), default=row
        )
        axes.plot([rank] * 2, [row, top], color=colour, linewidth=0.8, zorder=1)
        axes.plot(rank, row, "o", color=colour, markersize=6)
        mark = "*" * (frozenset((label, baselines.get(label, label))) in different)
        figure = (
            f"{rank:.2f}{mark}"  # on the left, since the lines of worse ranks pass on the right
        )
        axes.annotate(
            figure, (rank, row), (-6, 0), "data", "offset points", ha="right", va="center"
        )
    if verdicts.overall and all(each.verdict == TOO_FEW for each in verdicts.overall):
        key = TOO_FEW.capitalize()
    elif baselines:
        (name, *others) = (looks[label].name for label in dict.fromkeys(baselines.values()))
        key = f"* differs from {'its baseline' if others else name}"
    elif groups:
        key = "A bar joins those not told apart"
    else:
        key = "All pairs differ" if different else ""
    axes.set_title(key, fontsize=9, pad=3)
    axes.set_yticks(range(len(labels)), [looks[label].name for label in labels])
    axes.set_xlabel(f"Mean rank on {counted(len(results.benchmarks), 'benchmark')} (1 is best)")
    axes.set_xlim(1 - 0.2 * len(labels), len(labels) + 0.2)
    axes.set_ylim(len(labels) - 0.5, min(heights, default=0) - 0.5)
    axes.set_xticks(range(1, len(labels) + 1, math.ceil(len(labels) / 8)))
