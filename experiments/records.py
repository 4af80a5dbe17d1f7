"""How good are the shipped players? Rewrites the tables in docs/records.md, and the line
`; record:` in each player's file.

With `evolve`, it first repeats the champions' runs of configs/records/ under results/, and checks
that they give the shipped programs. A folder that is already there is resumed, not started anew.
"""

import argparse
import re
import sys
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import yaml
from doc_tables import ROOT, replace_table

import gp_snake
from gp_snake.problems.boards.players.minimax import CHAMPION
from gp_snake.problems.snake.players import shipped_files, shipped_players
from gp_snake.problems.snake.published import published_programs
from gp_snake.problems.snake.rules import Rules

GAMES, GAMES_ON_A_BOARD = 10_000, 40
WINS = ["Boards", "Sizes tried", "Games", "Wins"]
SEED = 2014  # for these tables alone
PLAYERS = [
    ("best-original", "published"),
    ("best-standard", "published"),
    ("best-general", "published"),
    ("best-memory", "`memory`"),
    ("greedy", "published"),
    ("best-ehlis", "`ehlis`"),
    ("best-space", "`space`"),
    ("tail-safe", "`space`"),
    ("best-streets", "`timed-streets`"),
    ("cell-tree", "`streets`"),
    ("best-planner", "`route`"),
    ("cycle", "`route`"),
]
# Each of the streets' sensors by itself, to show that none is a whole policy.
ONE_LINERS = [
    *(f"(if-{s}-left l (if-{s}-right r f))" for s in ("street", "tree", "path", "detour", "chase")),
    "(if-cuts-off l f)",
    "(if-late l f)",
    "(if-path-ahead f (if-tree-left l (if-tree-right r f)))",  # all but the look ahead
]


def evolved(name: str) -> Path:
    """The folder of a record's run, after those that it is seeded from."""
    config, folder = ROOT / f"configs/records/{name}.yaml", Path("results", name)
    if isinstance(earlier := yaml.safe_load(config.read_text()).get("initialisation"), dict):
        evolved(Path(earlier["run"]).name)
    if folder.exists():
        run = gp_snake.resume(folder, plugins=list(folder.glob("plugins/*.py")))
    else:
        run = gp_snake.evolve(config, out=folder)
    print(f"{name}: {len(run.champion)} nodes", flush=True)
    return folder


def check_champions() -> None:
    """A champion's file names the config that makes it."""
    programs = shipped_files()
    for shipped in [*(programs[name] for name in programs if name.startswith("best-")), CHAMPION]:
        if not (source := re.search(r"From configs/records/(\S+)\.yaml", shipped.read_text())):
            sys.exit(f"{shipped.name} does not name its config.")
        files = shipped, evolved(source[1]) / "champion-simplified.sexp"
        if len({file.read_text().splitlines()[-1] for file in files}) > 1:
            sys.exit(f"{shipped.name} is not what its configs evolve.")


def rules_of(found: gp_snake.Simulation) -> str:
    rules = Rules.from_dict(found.rules)
    if rules.title == rules.preset:
        return f"`{rules.preset}`"
    start = ", random starts" * (rules.start == "random")
    return f"{rules.width} x {rules.height}, `starvation` {rules.starvation:,}{start}"


def row(title: str, sensors: str, found: gp_snake.Simulation) -> list[str]:
    """A player that starves ends early, so the moves of its won games are given apart."""
    assert found.length_interval and found.lengths is not None and found.times is not None
    wins = found.times[found.lengths == Rules.from_dict(found.rules).free_cells]
    return [
        *(title, sensors, rules_of(found)),
        f"{found.mean_length:.1f} ± {found.mean_length - found.length_interval[0]:.2f}",
        f"{len(wins) / found.games:.2%}",
        f"{found.mean_time:,.0f}",
        f"{wins.mean():,.0f}" if len(wins) else "",
    ]


def write_record(name: str, found: gp_snake.Simulation) -> None:
    cells, won = Rules.from_dict(found.rules).free_cells, found.endings["won"] / found.games
    record = f"Mean length {found.mean_length:.1f} of {cells}"
    record += f"; fills the board in {100 * won:.4g}% of games." if won else "."
    path = shipped_files()[name]
    path.write_text(re.sub("; record:.*", f"; record: {record}", path.read_text()))


def players() -> None:
    def played(program: str, rules: str | None = None) -> gp_snake.Simulation:
        return gp_snake.simulate(program, rules=rules, games=GAMES, seed=SEED, jobs=None)

    rows = [
        ["Player", "Sensors", "Rules", "Mean length", "Wins", "Moves", "Moves in a win"],
        row(
            "The 2014 champion",
            "published",
            played(published_programs()[-1]["program"], "original"),
        ),
    ]
    for name, sensors in PLAYERS:
        title = f"**`{name}`**" if name.startswith("best-") else f"`{name}` (scripted)"
        rows.append(row(title, sensors, found := played(name)))
        write_record(name, found)
    replace_table("records.md", "records.py players", rows)


def one_liners() -> None:
    rows = [["Program", "Mean length", "Wins"]]
    for program in ONE_LINERS:
        found = gp_snake.simulate(program, games=1000, seed=SEED, jobs=None)
        wins = found.endings["won"] / found.games
        rows.append([f"`{program}`", f"{found.mean_length:.1f}", f"{wins:.1%}"])
    replace_table("../results/streets-study/README.md", "records.py one_liners", rows)


def wins_on(
    program: str, title: str, sizes: Iterable[tuple[int, int]], start: str, games: int
) -> list[str]:
    """A table's row: the wins on these boards, with twice the cells as the time to starve."""
    boards, won = list(sizes), 0
    for width, height in boards:
        rules = {"width": width, "height": height, "starvation": 2 * width * height, "start": start}
        found = gp_snake.simulate(
            program, rules={"preset": "standard", **rules}, games=games, seed=SEED, jobs=None
        )
        won += found.endings["won"]
    played = games * len(boards)
    return [title, str(len(boards)), f"{played:,}", f"{won:,} ({won / played:.1%})"]


def general() -> None:
    fours, other_even, odd = range(8, 65, 4), range(10, 63, 4), range(9, 64, 6)
    kinds = [
        ("Both sides multiples of 4, from 8 to 64", fours, fours, "fixed"),
        ("The width a multiple of 4, and another even height", fours, other_even, "fixed"),
        ("Another even width, and an even height", other_even, range(8, 65, 2), "fixed"),
        ("An odd width", odd, range(8, 65, 7), "fixed"),
        ("The width a multiple of 4, and an odd height", fours, odd, "fixed"),
        ("Both sides even, with `start: random`", range(8, 65, 6), range(8, 65, 6), "random"),
    ]
    rows = [
        wins_on("best-general", title, product(widths, heights), start, GAMES_ON_A_BOARD)
        for title, widths, heights, start in kinds
    ]
    replace_table("../configs/records/README.md", "records.py general", [WINS, *rows])


def memory() -> None:
    sides = range(6, 65, 2)
    even, odd = list(product(sides, sides)), product(range(7, 24, 2), range(6, 25))
    kinds = [
        ("Even sides from 6 to 24", [size for size in even if max(size) <= 24], 1000),
        ("Even sides up to 64, with one over 24", [size for size in even if max(size) > 24], 40),
        ("An odd width, and sides up to 24", list(odd), 40),
    ]
    rows = [wins_on("best-memory", title, sizes, "random", games) for title, sizes, games in kinds]
    replace_table("records.md", "records.py memory", [WINS, *rows])


def descriptions() -> None:
    champions = (player for player in shipped_players().values() if player.is_evolved)
    rows = [[f"`{player.name}`", player.about] for player in champions]
    replace_table("records.md", "records.py descriptions", [["Champion", "How it plays"], *rows])


def main() -> None:
    tables = {
        table.__name__: table for table in (players, one_liners, general, memory, descriptions)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"evolve, or some of: {', '.join(tables)}")
    parts = parser.parse_args().parts
    if unknown := set(parts) - {"evolve", *tables}:
        parser.error(f"there is no part {unknown.pop()}")
    if "evolve" in parts:
        check_champions()
    for name in [part for part in parts if part in tables] or tables:
        tables[name]()


if __name__ == "__main__":
    main()
