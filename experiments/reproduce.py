"""Do we reproduce the published table? Rewrites the table in docs/rules.md."""

from doc_tables import replace_table

import gp_snake
from gp_snake.problems.snake.published import published_programs

GAMES = 100_000


def with_margin(mean: float, interval: tuple[float, float] | None, digits: int) -> str:
    assert interval
    return f"{mean:.{digits}f} ± {interval[1] - mean:.{digits}f}"


def main() -> None:
    rows = [
        [
            *("Generation", "Published length", "Ours, `original`", "The 2014 program"),
            *("Published time", "Our time", "Our length, `standard`"),
        ]
    ]
    for row in published_programs():
        original, standard = (
            gp_snake.simulate(row["program"], rules=rules, games=GAMES, jobs=None)
            for rules in ("original", "standard")
        )
        rows.append(
            [
                str(row["generation"]),
                f"{row['published']['mean_length']:.2f}",
                with_margin(original.mean_length, original.length_interval, 2),
                f"{row['original']['mean_length']:.2f}",
                f"{row['published']['mean_time']:.0f}",
                with_margin(original.mean_time, original.time_interval, 1),
                with_margin(standard.mean_length, standard.length_interval, 2),
            ]
        )
    replace_table("rules.md", "reproduce.py", rows)


if __name__ == "__main__":
    main()
