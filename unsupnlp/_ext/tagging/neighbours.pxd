# A word's neighbours by class, for the kernels that move whole words. classes.pyx has the layout.

from libc.stdint cimport int32_t, int64_t, uint16_t


cdef enum:
    BEFORE
    AFTER

ctypedef fused Count:
    int32_t
    double


cdef inline int gather_classes(
    Py_ssize_t word,
    const int64_t[::1] offsets,
    const int32_t[::1] neighbours,
    const int32_t[::1] neighbour_counts,
    const uint16_t[::1] classes,
    Count[:, ::1] counts,
    int32_t[:, ::1] present,
    int *present_count,
) except -1 nogil:
    """By side, put the word's `counts` in place of the last word's, and list their classes."""
    cdef int side, found, other
    cdef int64_t entry
    for side in range(2):
        for found in range(present_count[side]):
            counts[side, present[side, found]] = 0
        found = 0
        for entry in range(offsets[2 * word + side], offsets[2 * word + side + 1]):
            other = classes[neighbours[entry]]
            present[side, found] = other
            found += counts[side, other] == 0
            counts[side, other] += neighbour_counts[entry]
        present_count[side] = found
    return 0
