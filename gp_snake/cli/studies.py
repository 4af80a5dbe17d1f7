"""The command `study`."""

import sys
from pathlib import Path

import typer

from gp_snake.base.paths import shell_argument, shell_line
from gp_snake.base.words import aligned
from gp_snake.cli.ending import FAILED, ending
from gp_snake.cli.progress import progress_bar
from gp_snake.parts.passed import load_given_parts
from gp_snake.runs.run import Resources
from gp_snake.studies.execution import Shard, open_study, requested_study, tables_written
from gp_snake.studies.tables import tables_across_benchmarks, tables_within_benchmarks
from gp_snake.views import save_study_picture


def study(
    source: str,
    assignments: list[str],
    plugins: list[Path],
    shard_given: str | None,
    jobs: int | None,
    dask: str | None,
    out: Path | None,
) -> None:
    shard = Shard.read(shard_given)
    requests, folder = requested_study(source, assignments, {}, load_given_parts(plugins), out)
    unfinished = 0
    with open_study(requests, folder, shard, Resources(jobs, dask)) as work:
        ending.advice = f"To continue: gp-snake {shell_line(*sys.argv[1:])}"
        whose = "" if shard.total == 1 else f" in shard {shard.number}/{shard.total}"
        print(
            f"{work.missing} of {work.planned} runs to do{whose}; the study is in {folder}",
            file=sys.stderr,
        )
        with progress_bar("Runs", work.missing) as advance:
            for done, outcome in enumerate(work.outcomes, 1):
                advance(done, None)
                if outcome.error:
                    unfinished += 1
                    print(f"{outcome.folder} did not finish: {outcome.error}", file=sys.stderr)
        with tables_written(folder) as results:
            save_study_picture(results)
    ending.advice = None
    if shard.total > 1 and results.finished + len(results.left_out) < results.planned:
        so_far = f"{results.finished} of the study's {results.planned} runs have finished."
        print(f"{so_far} The last shard to end prints the tables.", file=sys.stderr)
    elif results.finished:
        # The summary comes last, where it is still in sight.
        tables = [*tables_within_benchmarks(results), *tables_across_benchmarks(results)]
        blocks = (block for rows, note, title in tables for block in (title, aligned(rows), note))
        print("\n\n".join(filter(None, blocks)), flush=True)
        print(f"\nNext: gp-snake report {shell_argument(folder)}", file=sys.stderr)
    if unfinished:
        advice = "Give the same command again to finish them."
        print(f"{unfinished} of {work.planned} runs did not finish. {advice}", file=sys.stderr)
    if unfinished or results.left_out:
        raise typer.Exit(FAILED)
