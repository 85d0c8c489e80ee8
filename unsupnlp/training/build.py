"""What must be equal for two processes to compute the same bytes."""

import platform
from functools import cache

import numpy as np
from numpy.lib.introspect import opt_func_info

from unsupnlp import __version__
from unsupnlp._ext.shared.build import compiler, instruction_set


def build() -> str:
    kernels = f"unsupnlp {__version__} ({compiler()}, {instruction_set()})"
    return f"{kernels} with {_surroundings()}"


@cache
def _surroundings() -> str:
    from importlib.metadata import version  # slow to import, and only some runs need it

    libraries = f"numpy {np.__version__} ({_numpy_features()}) and scipy {version('scipy')}"
    system = " ".join([platform.machine(), *filter(None, platform.libc_ver())])
    return f"{libraries} on {system}"


def _numpy_features() -> str:
    """The vector code that numpy chose for this processor. It decides the last bits of `exp`."""
    loops = (loop for function in opt_func_info().values() for loop in function.values())
    return ", ".join(sorted({loop["current"] for loop in loops}))
