"""Everything that is drawn with matplotlib. Drawing needs no backend and no display.

A notebook passes its MPLBACKEND variable on to every program that it starts. If that backend is not
installed, a plain `import matplotlib` fails. So matplotlib is first imported here, with the
variable unset.
"""

import contextlib
import os
import sys

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with contextlib.suppress(ValueError):  # keep the backend for the user's own plots, if valid
        matplotlib.rcParams["backend"] = _backend
