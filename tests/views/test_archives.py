"""The heat map, the front, and panels for any column of the log."""

from pathlib import Path

import numpy as np
import pytest
from support import CLIMBER, MAP_ELITES, NSGA2, SHORT_RUN, output, write_plugin

from gp_snake import InputError, evolve, load_run, plot, run_study


def finished(out, **settings):
    list(evolve(SHORT_RUN, out=out, generations=5, **settings))
    return load_run(out)


@pytest.mark.full
def test_the_heat_map_has_the_best_held_out_length_of_each_cell():
    run = finished("run", algorithm=MAP_ELITES)
    expected, columns = np.full((5, 6), np.nan), ("turns", "pace", "length")
    for turns, pace, length in zip(*(run.archive[f"held_out_{n}"] for n in columns), strict=True):
        cell = min(4, int(turns * 5)), min(5, int(pace / 10))
        expected[cell] = np.fmax(expected[cell], length)
    for axes in (plot(run, panels="archive").axes[0], plot(run).axes[-1]):
        (image,) = axes.images
        assert np.array_equal(image.get_array().filled(np.nan), expected, equal_nan=True)
        assert (image.origin, list(image.get_extent())) == ("lower", [0, 60, 0, 1])
    assert np.nansum(expected) == pytest.approx(run.summary["archive"]["qd_score"])
    page = Path(output("report", run.folder).strip()).read_text().partition("<h2>Archive")[2]
    assert f"<td>{run.summary['archive']['coverage']:.1%}</td>" in page
    assert f">{np.nanmax(expected):.4g}</td>" in page


def test_the_front_goes_by_held_out_scores():
    run = finished("run", algorithm=NSGA2)
    trained, held_out, front = plot(run, panels="archive").axes[0].lines
    assert np.array_equal(trained.get_data(), [run.archive["size"], run.archive["length"]])
    assert np.array_equal(held_out.get_ydata(), run.archive["held_out_length"])
    assert (np.diff(front.get_data()) > 0).all()
    assert front.get_ydata()[-1] == run.archive["held_out_length"].max()


def test_a_users_archive_is_drawn_over_the_measures_of_its_config():
    write_plugin(CLIMBER)
    run = finished("run", plugins="mine.py", algorithm="climber", measures=["turns", "edge"])
    record, archive = plot(run, panels="archive, record").axes
    assert np.array_equal(record.lines[0].get_ydata(), run.generations["record"])
    assert archive.images[0].get_array().compressed() == run.archive["held_out_length"]


def test_a_column_with_a_panels_name_can_be_reached(caplog):
    write_plugin(CLIMBER.replace('"record"', '"diversity"'))
    run = finished("run", plugins="mine.py", algorithm="climber")
    assert not caplog.text
    for name, column in [("log.diversity", "diversity"), ("diversity", "behaviours")]:
        (line,) = plot(run, panels=name).axes[0].lines
        assert np.array_equal(line.get_ydata(), run.generations[column])
    assert caplog.messages == [
        "Warning: the panel 'diversity' is built in. For your column, write log.diversity"
    ]


def test_unlike_algorithms_are_plotted_together(finished_run):
    variants = {"usual": {}, "elites": {"algorithm": MAP_ELITES}}
    study = run_study(SHORT_RUN, seed=None, seeds=1, generations=2, variants=variants, jobs=1)
    runs = [study.folder / folder for folder in study.results["folder"]]
    for given in (study, runs):
        length, coverage, archive = plot(given, panels="length,coverage,archive").axes
        assert len(length.lines) > len(coverage.lines) == 1
        assert "elites" in archive.get_title()
    with pytest.raises(InputError, match=r"needs an archive\.csv"):
        plot(finished_run, panels="archive")
