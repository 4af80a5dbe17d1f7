"""How good are the shipped players? Rewrites the table in docs/records.md.

With `evolve`, it first repeats the champions' runs of configs/records/ under results/, and checks
that they give the shipped programs. A folder that is already there is resumed, not started anew.
"""

import argparse
import re
import sys
from pathlib import Path

import yaml
from doc_tables import ROOT, replace_table

import gp_snake
from gp_snake.boards.players.minimax import CHAMPION
from gp_snake.snake.problem import SnakeProblem
from gp_snake.snake.published import published_programs

GAMES, SEED = 10_000, 2014  # this seed is for this table alone
PLAYERS = [
    ("best-original", "published"),
    ("best-standard", "published"),
    ("greedy", "published"),
    ("best-ehlis", "`ehlis`"),
    ("best-space", "`space`"),
    ("tail-safe", "`space`"),
    ("best-streets", "`streets`"),
    ("cell-tree", "`streets`"),
    ("best-planner", "`route`"),
    ("cycle", "`route`"),
]
# Each of the streets' sensors by itself, to show that none is a whole policy.
ONE_LINERS = [
    *(f"(if-{s}-left l (if-{s}-right r f))" for s in ("street", "tree", "path", "detour")),
    "(if-cuts-off l f)",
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
    programs = SnakeProblem.shipped_programs()
    for shipped in [*(programs[name] for name in programs if name.startswith("best-")), CHAMPION]:
        if not (source := re.search(r"From configs/records/(\S+)\.yaml", shipped.read_text())):
            sys.exit(f"{shipped.name} does not name its config.")
        files = shipped, evolved(source[1]) / "champion-simplified.sexp"
        if len({file.read_text().splitlines()[-1] for file in files}) > 1:
            sys.exit(f"{shipped.name} is not what its configs evolve.")


def row(title: str, sensors: str, program: str, rules: str | None = None) -> list[str]:
    found = gp_snake.simulate(program, rules=rules, games=GAMES, seed=SEED, jobs=None)
    assert found.length_interval
    return [
        *(title, sensors, f"`{found.rules['preset']}`"),
        f"{found.mean_length:.1f} ± {found.length_interval[1] - found.mean_length:.2f}",
        f"{found.endings['won'] / GAMES:.1%}",
        f"{found.mean_time:,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", nargs="?", choices=["evolve"])
    if parser.parse_args().first:
        check_champions()
    rows = [
        ["Player", "Sensors", "Rules", "Mean length", "Wins", "Moves"],
        row("The 2014 champion", "published", published_programs()[-1]["program"], "original"),
    ]
    for name, sensors in PLAYERS:
        title = f"**`{name}`**" if name.startswith("best-") else f"`{name}` (scripted)"
        rows.append(row(title, sensors, name))
    replace_table("records.md", "records.py", rows)
    alone = [["Program", "Mean length", "Wins"]]
    for program in ONE_LINERS:
        found = gp_snake.simulate(program, games=1000, seed=SEED, jobs=None)
        alone.append(
            [f"`{program}`", f"{found.mean_length:.1f}", f"{found.endings['won'] / 1000:.1%}"]
        )
    replace_table("records.md", "records.py, on 1,000 games", alone)


if __name__ == "__main__":
    main()
