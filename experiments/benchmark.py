"""How fast is gp-snake? Every figure is a ratio to a baseline timed in the same run.

    python experiments/benchmark.py [PART ...]

`PARTS` lists the parts, and by default all are run. Each part's docstring is printed as its
heading. The benchmark needs a C compiler, git, Linux and a quiet machine. docs/performance.md has
the method and the results.
"""

import os
import subprocess
import sys
import tempfile

from benchmarks import choosing, engine, problems, release, searches
from benchmarks.timing import EXPERIMENTS, PROGRAM, command

import gp_snake

PARTS = [
    *(engine.moves, engine.overheads, engine.memory, engine.sensors, engine.maps, engine.gym),
    *(searches.runs, searches.growth, searches.tuned, searches.plugin, searches.deap),
    *(searches.large, searches.archives),
    *(problems.pagie, problems.pole),
    *(choosing.play, choosing.rows),
    *(release.warm, release.cold, release.studies),
]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    chosen = [parts[name] for name in sys.argv[1:] or parts]
    source = EXPERIMENTS / "yardstick.c"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run(["cc", "-O3", "-march=native", source, "-o", "yardstick", "-lm"], check=True)
        for config in ("published", "tuned"):  # compile the kernels, if need be
            command("run", config, "--set", "generations=7", "--set", "population=3000")
        gp_snake.simulate(PROGRAM, rules="original")
        for part in chosen:
            print(part.__doc__, flush=True)
            part()


if __name__ == "__main__":
    main()
