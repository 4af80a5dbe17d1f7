"""Named random streams. A stream belongs to a piece of work, so no generator is shared or saved.

Every use of chance names its stream. So a run depends only on its seed and not on its workers, and
the games that train, choose and judge a champion are independent of each other.
"""

import hashlib

import numpy as np

from gp_snake.base.jit import inlined

_GAMMA = 0x9E3779B97F4A7C15
_MASK = (1 << 64) - 1


def stream_key(seed: int, *purpose: str | int) -> int:
    """Return the 64-bit key of the stream for `seed` and a `purpose`, such as ("training", 12)."""
    name = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), "little")


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return a named stream as a NumPy generator."""
    return np.random.Generator(np.random.PCG64(stream_key(seed, *purpose)))


def draw(key: int, index: int) -> int:
    """Return the 64 bits at `index` in stream `key`: SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (key + (index + 1) * _GAMMA) & _MASK
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & _MASK
    return bits ^ bits >> 31


@inlined
def compiled_draw(key: np.uint64, index: int) -> np.uint64:
    """Return the same bits as `draw`, in a kernel, where integers wrap round without a mask."""
    bits = key + np.uint64(index + 1) * np.uint64(_GAMMA)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
