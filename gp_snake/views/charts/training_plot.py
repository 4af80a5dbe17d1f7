"""The curves of a chess network's training."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import EngFormatter, PercentFormatter

from gp_snake.views.charts.figures import Figure, colour, house_style

_PANELS = {
    "loss": {"loss": "training", "validation_loss": "validation"},
    "matched in validation games": {
        "validation_top1": "whole move",
        "validation_from_square": "from-square",
    },
}


def training_figure(points: Sequence[Mapping[str, float]]) -> Figure:
    panels = {title: lines for title, lines in _PANELS.items() if lines.keys() & points[0].keys()}
    with house_style():
        figure = Figure(figsize=(3.6 * len(panels), 2.8), layout="constrained")
        for number, (title, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), number)
            for index, (key, label) in enumerate(lines.items()):
                if key in points[0]:
                    x, y = ([point[name] for point in points] for name in ("positions", key))
                    axes.plot(x, y, ".-", color=colour(index), label=label)
            axes.set(xlabel="positions trained on", ylabel=title)
            axes.xaxis.set_major_formatter(EngFormatter())
            if title != "loss":
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.legend()
    return figure
