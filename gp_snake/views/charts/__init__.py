"""All that is drawn with matplotlib. It needs no backend, and no display.

A notebook hands its own MPLBACKEND down to every program that it starts. Where that backend is not
installed, a plain `import matplotlib` fails. So the first import is made here, without it.
"""

import contextlib
import os
import sys

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with contextlib.suppress(ValueError):  # the user's own plots still get it, if it is there
        matplotlib.rcParams["backend"] = _backend
