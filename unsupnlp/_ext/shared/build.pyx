"""What this build of the kernels is."""

from unsupnlp._ext.shared.simd cimport LANES


cdef extern from "simd.h":
    const char *INSTRUCTION_SET
    bint UNSUPNLP_BOUNDSCHECK


def instruction_set():
    """The vector code that runs on this processor. With other code, last bits may differ."""
    return INSTRUCTION_SET.decode()


def checks_bounds():
    return UNSUPNLP_BOUNDSCHECK


def padded_width(columns):
    """The row length that kernels need for so many columns."""
    return (columns + LANES - 1) // LANES * LANES
