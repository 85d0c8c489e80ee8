from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t

from unsupnlp._ext.tagging.neighbours cimport gather_classes


cdef enum:
    TABULATED = 16384


cdef class Context:
    # One word's neighbours by side and class, and the classes that have any.
    cdef int32_t[:, ::1] counts, present
    cdef int present_count[2]


cdef class Partition:
    cdef int count, width
    cdef uint16_t[::1] classes
    cdef const int64_t[::1] offsets, frequencies, repeats
    cdef const int32_t[::1] neighbours, neighbour_counts
    # pairs[BEFORE, c, k] counts class c before class k, and pairs[AFTER] is its transpose.
    cdef int32_t[:, :, ::1] pairs
    cdef int32_t[::1] sizes
    cdef const double[::1] small_terms


cdef inline double x_log_x(Partition self, int64_t x) noexcept nogil:
    return self.small_terms[x] if x < TABULATED else x * log(x)


cdef inline int gather(Partition self, Context context, Py_ssize_t word) except -1 nogil:
    return gather_classes(
        word, self.offsets, self.neighbours, self.neighbour_counts, self.classes, context.counts,
        context.present, context.present_count,
    )
