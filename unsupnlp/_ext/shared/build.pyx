"""What this build of the kernels is."""

from unsupnlp._ext.shared.simd cimport LANES


cdef extern from *:
    """
    #ifdef __AVX2__
    #define INSTRUCTION_SET "avx2"
    #else
    #define INSTRUCTION_SET "baseline"
    #endif
    #ifdef __clang__
    #define COMPILER __VERSION__
    #else
    #define COMPILER "GCC " __VERSION__
    #endif
    """
    const char *COMPILER
    const char *INSTRUCTION_SET
    bint UNSUPNLP_BOUNDSCHECK


def instruction_set():
    """The vector code that runs on this processor. With other code, last bits may differ."""
    return INSTRUCTION_SET.decode()


def compiler():
    return COMPILER.decode()


def checks_bounds():
    return UNSUPNLP_BOUNDSCHECK


def padded_width(columns):
    """The row length that kernels need for so many columns."""
    return (columns + LANES - 1) // LANES * LANES
