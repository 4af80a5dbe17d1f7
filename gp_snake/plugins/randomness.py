"""Making code repeat that draws from the global generators, as DEAP's operators do.

Seeding `random` is not enough, since other threads draw from it too, as those of a Dask worker do.
So while a user's code runs, the module's functions are ones that give our thread a generator of its
own, and every other thread the usual one.
"""

import contextlib
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from deap import gp

_IN_USE = threading.RLock()  # a Dask worker may have several runs, on threads
_this_thread = threading.local()
_python_state = random.getstate  # the usual generator's, even while the name stands for another


class _Repeatable(random.Random):
    def choice(self, items: Any) -> Any:
        """DEAP's crossovers choose from a `set` of types, whose order differs between processes."""
        if all(isinstance(item, type) and not issubclass(item, gp.Terminal) for item in items):
            items = sorted(items, key=lambda kind: str(kind.__qualname__))
        return super().choice(items)


def _by_thread(name: str, usual: Callable[..., Any]) -> Callable[..., Any]:
    def function(*arguments: Any, **keywords: Any) -> Any:
        own = getattr(_this_thread, "generator", None)
        return (getattr(own, name) if own else usual)(*arguments, **keywords)

    return function


_BY_THREAD = {
    name: _by_thread(name, getattr(random, name))
    for name in random.__all__
    if hasattr(random.Random, name)
}


@contextlib.contextmanager
def global_generators_seeded(key: int) -> Iterator[None]:
    """Seed Python's and NumPy's global generators, and leave them afterwards as they were found."""
    with _IN_USE:
        functions = {name: getattr(random, name) for name in _BY_THREAD}
        outer = getattr(_this_thread, "generator", None)
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(key + 1)  # for functions that a script has imported from it by name
        np.random.seed(divmod(key, 2**32))
        _this_thread.generator = _Repeatable(key)
        vars(random).update(_BY_THREAD)
        try:
            yield
        finally:
            vars(random).update(functions)
            _this_thread.generator = outer
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def is_source_of_chance(value: object) -> bool:
    """Whether it is one of the functions of `random` or `numpy.random`."""
    owner = getattr(value, "__self__", None)
    is_ours = any(value is function for function in _BY_THREAD.values())
    return is_ours or isinstance(owner, random.Random | np.random.RandomState)


def state_of_global_generators() -> object:
    """It changes when this thread, or perhaps another, draws from `random` or `numpy.random`."""
    own = getattr(_this_thread, "generator", None)
    of_numpy: Any = np.random.get_state()
    return own and own.getstate(), _python_state(), of_numpy[1].tobytes(), of_numpy[2:]
