cdef class SpanLayer:
    cdef const float[:, ::1] fences, widths
    cdef const float[::1] scorer
    cdef Py_ssize_t size


cdef class SpanChart:
    cdef SpanLayer layer
    cdef Py_ssize_t first, length
    # By start and then end, but for those that are by end. Inside scores are logarithms.
    cdef float[:, ::1] scores, inside, inside_by_end, posteriors, posteriors_by_end


cdef inline float log_split(
    SpanChart chart, Py_ssize_t start, Py_ssize_t middle, Py_ssize_t end
) except? 1 nogil:
    """The log-probability that a span, if it is in the tree, has its children meet at `middle`."""
    cdef float children = chart.inside[start, middle] + chart.inside_by_end[end, middle]
    return children + chart.scores[start, end] - chart.inside[start, end]
