"""Makes code repeatable that draws from the global random generators, as DEAP's operators do.

Seeding `random` is not enough, because other threads draw from it too, such as those of a Dask
worker. So while a user's code runs, the functions of `random` are replaced. The replacements draw
from a private generator on the seeded thread, and from the usual generator on other threads.
"""

import contextlib
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from deap import gp

_SEEDING_LOCK = threading.RLock()  # a Dask worker may have several runs, on threads
_this_thread = threading.local()
# This reads the usual generator's state, even while `random.getstate` is replaced.
_python_state = random.getstate


class _RepeatableRandom(random.Random):
    def choice(self, items: Any) -> Any:
        """Choose an item, after sorting the items if they are all types.

        DEAP's crossovers choose from a `set` of types, whose order differs between processes.
        """
        if all(isinstance(item, type) and not issubclass(item, gp.Terminal) for item in items):
            items = sorted(items, key=lambda kind: str(kind.__qualname__))
        return super().choice(items)


def _dispatch_by_thread(name: str, usual: Callable[..., Any]) -> Callable[..., Any]:
    """Return a replacement for `random.NAME` that uses this thread's generator, if it has one."""

    def function(*arguments: Any, **keywords: Any) -> Any:
        own = getattr(_this_thread, "generator", None)
        return (getattr(own, name) if own else usual)(*arguments, **keywords)

    return function


_DISPATCHERS = {
    name: _dispatch_by_thread(name, getattr(random, name))
    for name in random.__all__
    if hasattr(random.Random, name)
}


@contextlib.contextmanager
def global_generators_seeded(key: int) -> Iterator[None]:
    """Seed Python's and NumPy's global generators inside this context, and restore them after."""
    with _SEEDING_LOCK:
        functions = {name: getattr(random, name) for name in _DISPATCHERS}
        outer = getattr(_this_thread, "generator", None)
        python_state, numpy_state = random.getstate(), np.random.get_state()
        # This seeds the functions that were imported with `from random import ...`, which are not
        # replaced.
        random.seed(key + 1)
        np.random.seed(divmod(key, 2**32))
        _this_thread.generator = _RepeatableRandom(key)
        vars(random).update(_DISPATCHERS)
        try:
            yield
        finally:
            vars(random).update(functions)
            _this_thread.generator = outer
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def is_random_function(value: object) -> bool:
    """Return whether `value` is one of the functions of `random` or `numpy.random`."""
    owner = getattr(value, "__self__", None)
    is_ours = any(value is function for function in _DISPATCHERS.values())
    return is_ours or isinstance(owner, random.Random | np.random.RandomState)


def state_of_global_generators() -> object:
    """Return a value that changes whenever this thread draws from `random` or `numpy.random`.

    A draw on another thread may change the value too.
    """
    own = getattr(_this_thread, "generator", None)
    of_numpy: Any = np.random.get_state()
    return own and own.getstate(), _python_state(), of_numpy[1].tobytes(), of_numpy[2:]
