"""Compiled code is never stale or stuck, and the slower ways around the compiler agree with it."""

import importlib
import signal
import sys
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import pytest
from support import ALL_FUNCTIONS, random_tree, start, write_plugin

from gp_snake import InputError, parse, simulate
from gp_snake.base.jit import cache, kernel, lowest_bit
from gp_snake.gp import ragged
from gp_snake.parts.digest import code_digest
from gp_snake.parts.loading import load_file
from gp_snake.problems.snake.engine import flow, machine, playing
from gp_snake.problems.snake.engine.sensor_table import sensors_for
from gp_snake.problems.snake.engine.translation import Translation
from gp_snake.problems.snake.language import BUILT_IN
from gp_snake.problems.snake.rules import Rules
from gp_snake.problems.snake.sensors import BIT_NUMBERS, NUMBERS, TABULATED

PROGRAM = "(if-1 (if-2 l r) (if-mine (if-6 f (if-0 r l)) (if-6 f (if-2 l r))))"
NEAR = """
import lab.settings

@plugin.sensor
def mine(board):
    (x, y), (food_x, food_y) = board.head, board.food
    return abs(x - food_x) + abs(y - food_y) <= {}
"""
SETTINGS = """
import enum, numba
RADIUS = 2
radius = numba.njit(lambda: RADIUS)
Size = enum.IntEnum("Size", "SMALL LARGE")
@numba.njit
def endless(module, count):
    return module.endless(module, count + 1) if count else 0
"""


@pytest.fixture
def lab(monkeypatch):
    Path("lab").mkdir(), Path("lab/__init__.py").touch()
    Path("lab/settings.py").write_text(SETTINGS)
    monkeypatch.syspath_prepend(Path.cwd())
    yield importlib.import_module("lab.settings")
    del sys.modules["lab"], sys.modules["lab.settings"]


@pytest.mark.parametrize(
    "radius", ["lab.settings.RADIUS", pytest.param("lab.settings.radius()", marks=pytest.mark.full)]
)
def test_a_changed_constant_of_an_imported_module_reaches_the_sensor(lab, radius):
    write_plugin(NEAR.format(radius), "code/mine.py")
    times = []
    for lab.RADIUS in (2, 9):
        times.append(simulate(PROGRAM, plugins="code/mine.py", games=200).mean_time)
    assert times == [260.875, 262.455]  # what these radii give as constants of the file itself


@pytest.mark.parametrize(
    ("radius", "is_sure"),
    [
        ("lab.settings.RADIUS + np.sqrt(abs(-4))", True),
        ("lab.settings.radius()", True),
        ("lab.settings.Size.LARGE", False),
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


HELPERS = """
import math, numba
def steps(count): return 0 if count == 0 else 1 + steps(count - 1)
def ping(count): return 0 if count == 0 else pong(count - 1)
def pong(count): return 1 if count == 0 else ping(count - 1)
@numba.njit("int64(int64)")
def declared(count): return 0 if count == 0 else 1 + declared(count - 1)
def protected(value):
    try:
        return math.log(value)
    except Exception:
        return 0.0
"""


@pytest.mark.full
@pytest.mark.parametrize(
    ("radius", "cause"),
    [
        ("steps(x)", "steps is recursive"),
        ("ping(x)", "pong is recursive"),
        ("declared(x)", "declared is recursive"),
        ("lab.settings.endless(lab.settings, x)", "is recursive"),
        ("protected(x - 5)", "protected has a `try`"),
        ("getattr(lab.settings, 'RADIUS')", "Write module.NAME"),
    ],
)
def test_what_is_unsafe_in_a_sensor_is_refused(lab, radius, cause):
    with pytest.raises(InputError, match=cause):
        simulate(PROGRAM, plugins=write_plugin(NEAR.format(radius) + HELPERS, "code/mine.py"))


@pytest.mark.full
def test_a_helper_with_the_name_of_an_attribute_that_it_reads_is_not_recursive(lab):
    code = NEAR.format("width(board)") + "def width(board): return board.width // 10"
    result = simulate(PROGRAM, plugins=write_plugin(code, "code/mine.py"), games=200)
    assert result.mean_time == 260.875


@pytest.mark.full
@pytest.mark.parametrize(
    ("settings", "body"),
    [
        ("'int64(float64)'", "value"),
        ("['float64(int64)']", "value"),
        ("locals={'whole': numba.int64}", "(whole := value) * 0 + whole"),
        ("error_model='numpy'", "min(2, 1 / (value - value))"),
    ],
)
def test_a_helper_keeps_its_signature_and_options(lab, settings, body):
    code = NEAR.format("(2 if helper(2.5) == 2 else 9)")
    code += "import numba\n@numba.njit({})\ndef helper(value): return {}"
    path = write_plugin(code.format(settings, body), "code/mine.py")
    assert simulate(PROGRAM, plugins=path, games=200).mean_time == 260.875
    assert (
        translated(code.format(settings, body)).digest != translated(code.format("", body)).digest
    )


def test_the_digest_covers_any_constant_of_the_code():
    def with_constant(constant):
        def function():
            return "placeholder"

        function.__code__ = function.__code__.replace(co_consts=(None, constant))
        return code_digest(function)

    # Python 3.14 stores a slice as one constant. The fractions stand for what a later one may add.
    constants = [slice(1, 2), slice(1, 8), (0, slice(1, 2)), (0, slice(1, 8))]
    constants += [Fraction(1, 2), Fraction(1, 3)]
    assert len(set(map(with_constant, constants))) == len(constants)
    assert with_constant(slice(1, 2)) == with_constant(slice(1, 2))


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
    numbers = [number for number in range(len(TABULATED), NUMBERS) if number not in BIT_NUMBERS]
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
