from libc.stdint cimport int32_t


cdef enum:
    ROOT = 1  # the symbol; symbol 0 stands for nothing
    NOTHING = -1  # as an edge's left item, or an item's leaf
    SAME = -1  # as an edge's rule: the parent is its right child

cdef enum:
    RULE
    LEFT
    RIGHT


cdef class Forest:
    cdef readonly const int32_t[::1] symbols, words, edge_offsets
    cdef readonly const int32_t[:, ::1] edges
    cdef readonly const float[::1] weights


cdef inline float power_of_two(int exponent) noexcept nogil:
    """Zero below float's range, and no more than its top."""
    cdef int32_t bits = max(0, min(254, exponent + 127)) << 23
    cdef float result
    __builtin_memcpy(&result, &bits, 4)
    return result


cdef extern from *:
    void *__builtin_memcpy(void *target, const void *source, size_t size) nogil
