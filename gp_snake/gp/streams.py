"""Random streams. Randomness belongs to the work, not the worker: no generator is shared or saved.

Every use of chance names its stream, so a run is a function of its seed, and the games that train,
choose and judge a champion have nothing in common.
"""

import functools
import hashlib
import random
from typing import Protocol

import numpy as np

from gp_snake.jit import inlined

_GAMMA = 0x9E3779B97F4A7C15
_MASK = (1 << 64) - 1


def stream_key(seed: int, *purpose: str | int) -> int:
    """The 64-bit key of the stream that `seed` has for `purpose`, such as ("training", 12)."""
    name = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), "little")


class RandomSource(Protocol):
    """Either kind of generator: Python's or NumPy's."""

    def random(self) -> float:
        """A number from 0 up to, but not including, 1."""


class ScalarStream(random.Random):
    """For one draw at a time. Use only `.random()`: Python keeps that alone across versions."""

    def __init__(self, seed: int, *purpose: str | int) -> None:
        super().__init__(stream_key(seed, *purpose))
        self._seed, self._purpose = seed, purpose

    @functools.cached_property
    def for_plugins(self) -> np.random.Generator:
        """The NumPy generator that users' operators get in this stream's place."""
        return array_generator(self._seed, *self._purpose, "plug-ins")


Stream = ScalarStream | np.random.Generator


def generator_of(rng: Stream) -> np.random.Generator:
    """Users' operators always get a NumPy generator."""
    return rng.for_plugins if isinstance(rng, ScalarStream) else rng


def array_generator(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(stream_key(seed, *purpose)))


def draw(key: int, index: int) -> int:
    """The 64 bits at `index` in stream `key`: SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (key + (index + 1) * _GAMMA) & _MASK
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & _MASK
    return bits ^ bits >> 31


@inlined
def compiled_draw(key: np.uint64, index: int) -> np.uint64:
    """`draw` for kernels, whose integers wrap round by themselves."""
    bits = key + np.uint64(index + 1) * np.uint64(_GAMMA)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
