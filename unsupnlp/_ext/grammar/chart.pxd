from libc.stdint cimport int32_t


cdef enum:
    BOTTOM  # a symbol as a binary rule or a word makes it
    TOP  # the same, or as one unary rule makes it of a bottom symbol


cdef class PlainGrammar:
    cdef int symbols, width, first_phrase, first_intermediate
    # Binary rules come first, by left and then right child; then unary ones, and the root's.
    cdef int first_unary, first_root, rules
    cdef const int32_t[::1] parents, lefts, rights, by_children
    cdef const float[::1] weights


cdef class Chart:
    cdef PlainGrammar grammar
    cdef Py_ssize_t length
    # By span, layer and symbol. Inside times outside is the posterior.
    cdef float[:, :, ::1] inside, outside
    cdef int32_t[::1] exponents
    cdef float[:, ::1] pairs
    cdef double total


cdef inline Py_ssize_t span_of(Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return end * (end - 1) // 2 + start
