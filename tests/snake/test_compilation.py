"""Compiled code is never stale or stuck, and the slower ways around the compiler agree with it."""

import importlib
import signal
import sys
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import pytest
from support import ALL_FUNCTIONS, cli, random_tree, start, write_plugin

from gp_snake import InputError, parse, simulate
from gp_snake.gp import ragged
from gp_snake.jit import cache, kernel, lowest_bit
from gp_snake.plugins.loading import load_file
from gp_snake.snake.engine import flow, machine, playing
from gp_snake.snake.engine.sensor_table import sensors_for
from gp_snake.snake.engine.translation import Translation
from gp_snake.snake.language import BUILT_IN
from gp_snake.snake.rules import Rules
from gp_snake.snake.sensors import NUMBERS, TABULATED

PROGRAM = "(if-1 (if-2 l r) (if-mine (if-6 f (if-0 r l)) (if-6 f (if-2 l r))))"
NEAR = """
import lab.settings

@plugin.sensor
def mine(board):
    (x, y), (food_x, food_y) = board.head, board.food
    return abs(x - food_x) + abs(y - food_y) <= {}
"""


@pytest.fixture
def lab(monkeypatch):
    Path("lab").mkdir(), Path("lab/__init__.py").touch()
    Path("lab/settings.py").write_text("import numba\nRADIUS = 2\nradius = numba.njit(lambda: 2)")
    monkeypatch.syspath_prepend(Path.cwd())
    yield importlib.import_module("lab.settings")
    del sys.modules["lab"], sys.modules["lab.settings"]


def test_a_changed_constant_of_an_imported_module_reaches_the_sensor(lab):
    write_plugin(NEAR.format("lab.settings.RADIUS"), "code/mine.py")
    times = []
    for lab.RADIUS in (2, 9):
        times.append(simulate(PROGRAM, plugins="code/mine.py", games=200).mean_time)
    assert times == [260.875, 262.455]  # what these radii give as constants of the file itself


@pytest.mark.parametrize(
    ("radius", "is_sure"),
    [
        ("lab.settings.RADIUS + np.sqrt(abs(-4))", True),
        ("lab.settings.radius()", False),
        ("getattr(lab.settings, 'RADIUS')", False),
    ],
)
def test_code_that_might_be_stale_is_not_kept_on_disk(lab, radius, is_sure):
    (part,) = load_file(write_plugin(NEAR.format(radius), "code/mine.py"))
    assert (not Translation(part.code).opaque) == is_sure


def translated(code):
    (part,) = load_file(write_plugin(code, "code/mine.py"))
    return Translation(part.code)


def test_the_digest_covers_a_module_that_is_passed_on_and_a_numba_type(lab):
    code = NEAR.format("radius_of(lab.settings)")
    code += "import numba\nT = numba.{}\ndef radius_of(module):\n    return T(module.RADIUS)\n"
    digests = {translated(code.format(kind)).digest for kind in ("int8", "int64")}
    lab.RADIUS = 9
    assert len(digests | {translated(code.format("int8")).digest}) == 3


@pytest.mark.parametrize(
    ("imports", "radius", "uses_chance"),
    [
        ("import random as dice", "dice.randint(1, 4)", True),
        ("import numpy.random as dice", "dice.randint(1, 4)", True),
        ("", "np.random.randint(1, 4)", True),
        ("random = 3", "random", False),
    ],
)
def test_chance_is_noticed_under_any_name(lab, imports, radius, uses_chance):
    assert translated(NEAR.format(radius) + imports).uses_chance == uses_chance


@pytest.mark.full
def test_a_recursion_that_ends_only_on_a_large_board_plays_in_every_process():
    write_plugin("""
def steps(count):
    return 0 if count == 0 else 1 + steps(count - 1)

@plugin.sensor
def mine(board):
    return steps(board.width - 10) > 5
""")
    first, second = (cli("simulate", PROGRAM, "--plugin", "mine.py") for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0)
    assert "mean length" in first.stdout and second.stdout == first.stdout


def test_a_recursion_without_end_is_refused_and_any_other_is_warned_of(caplog):
    code = """
def room(board, x, y, depth):
    if not board.is_free(x, y) or depth == 0:
        return 0
    return 1 + room(board, x + 1, y, depth - {0}) + room(board, x - 1, y, depth - {0})

@plugin.sensor
def mine(board):
    return room(board, board.head[0] + 1, board.head[1], 3) > 5
"""
    with pytest.raises(InputError, match=r"mine\.py, line 6, in room: it calls itself without end"):
        simulate(PROGRAM, plugins=write_plugin(code.format(0)))
    assert simulate(PROGRAM, plugins=write_plugin(code.format(1))).mean_length > 3
    assert "mine.py, line 6, in room: it calls itself." in caplog.text


@pytest.mark.full
@pytest.mark.parametrize(("jobs", "number"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_a_sensor_that_never_returns_is_named_and_can_be_interrupted(jobs, number):
    write_plugin("""
@plugin.sensor
def mine(board):
    while board.is_free(0, 0):
        if board.free_in(0, 0) > 5:
            return True
    return False
""")
    with start("simulate", PROGRAM, "--plugin", "mine.py", "--jobs", jobs) as process:
        try:
            assert "in mine has not returned" in next(s for s in process.stderr if "Warning" in s)
            process.send_signal(number)
            assert process.wait(10) == 128 + number
        finally:
            process.kill()


def twice(value):
    return 2 * value


def compiles(value):
    """Whether a kernel has to be compiled in a new process."""
    doubled = kernel(allocates=False)(twice)
    assert doubled(value) == 2 * value
    return not doubled.stats.cache_hits


@pytest.fixture
def empty_cache(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").absolute()))
    monkeypatch.setattr(cache, "cache_folder", cache.cache_folder.__wrapped__)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_of_the_cache_costs_one_compilation(empty_cache, suffix):
    assert [compiles(1), compiles(1), compiles(0.5)] == [True, False, True]
    files = list(Path("cache").rglob(f"*.{suffix}"))
    assert len(files) == 2  # one for each signature
    for file in files:
        file.write_bytes(b"")
    assert [compiles(1), compiles(1), compiles(0.5), compiles(0.5)] == [True, False, True, False]


def test_changed_bytes_of_machine_code_are_never_loaded(empty_cache):
    assert compiles(1)
    (file,) = Path("cache").rglob("*.nbc")
    file.write_bytes(file.read_bytes() + b"\0")  # numba itself would not notice
    assert [compiles(1), compiles(1)] == [True, False]


def test_each_kind_of_processor_has_a_cache_of_its_own(empty_cache):
    assert compiles(1)
    with mock.patch.object(cache, "get_host_cpu_name", lambda: "another"):
        assert compiles(1)
    assert not compiles(1)
    assert len(list(Path("cache/gp-snake").iterdir())) == 2


def machines_by(compiler, programs):
    with mock.patch.object(machine, "_compiler_for", lambda programs: compiler):
        machines = machine.compile_programs(programs, Rules())
    return [machines[index].tolist() for index in range(len(machines))]


def test_every_compiler_of_programs_gives_the_same_machines(monkeypatch):
    plain = flow.encode_all([random_tree(seed, ["conditions"]) for seed in range(20)])
    assert machines_by(machine._PLAIN, plain) == machines_by(machine._ASKING, plain)
    assert machines_by(machine._PLAIN, plain) == machines_by(machine._in_python, plain)
    asking = flow.encode_all([random_tree(seed, ALL_FUNCTIONS) for seed in range(20)])
    expected = machines_by(machine._ASKING, asking)
    assert machines_by(machine._in_python, asking) == expected
    monkeypatch.setattr(machine, "USUAL_QUESTIONS", 1)
    assert max(words[1] for words in expected) > 1
    assert machines_by(machine._ASKING, asking) == expected


def test_a_program_can_ask_more_sensors_than_a_word_has_bits():
    numbers = range(len(TABULATED), NUMBERS)
    left, ahead = flow.encode(parse("l")), flow.encode(parse("f"))
    codes = b"".join(bytes([flow.BRANCH + number]) + left for number in numbers) + ahead
    words = machine.compile_programs(ragged.Ragged.of([codes], np.uint8), Rules()).items
    assert words[1] == len(numbers)
    assert words[-3 * len(numbers) :].reshape(-1, 3)[:, flow.SENSOR].tolist() == list(numbers)


def test_the_loop_that_asks_plays_other_machines_as_their_own_loop_does():
    programs = flow.encode_all([random_tree(seed, ["published"]) for seed in range(40)])
    batch = playing.Batch(machine.compile_programs(programs, Rules()), Rules(), 1, range(12))
    with mock.patch.object(playing, "should_use_kernel", return_value=False) as asked:
        slowly = playing.play(batch._replace(sensors=sensors_for(["if-long"], BUILT_IN)))
    assert asked.called and slowly.tolist() == playing.play(batch).tolist()


@pytest.mark.parametrize("is_compiled", [False, True])
def test_repeated_rows_are_dropped_alike_with_the_kernel_and_without(is_compiled):
    rows = ragged.Ragged.of([b"ab", b"", b"abc", b"ab", b""], np.uint8)
    with mock.patch.object(ragged, "should_use_kernel", return_value=is_compiled):
        kept, places = rows.without_repeats()
    assert (kept.items.tobytes(), kept.bounds.tolist()) == (b"ababc", [0, 2, 2, 5])
    assert places.tolist() == [0, 1, 2, 0, 1]


@pytest.mark.parametrize("integer", [np.int64, np.uint64])
def test_a_kernel_finds_the_lowest_bit_of_signed_and_unsigned_masks(integer):
    compiled = numba.njit(lambda mask: lowest_bit(mask))
    masks = np.array([1, 0b101000, 1 << 63], np.uint64).astype(integer)
    assert [compiled(mask) for mask in masks] == [0, 3, 63]
