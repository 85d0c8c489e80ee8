"""What this processor can run."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS(feature) __builtin_cpu_supports(feature)
    #define RUNS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))
    #else
    #define RUNS_AVX2 0
    #endif
    """
    bint RUNS_AVX2


def runs_avx2():
    """Whether it has all that `setup.py` lets the kernels in the folders `avx2` use."""
    return RUNS_AVX2
