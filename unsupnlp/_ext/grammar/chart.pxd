from libc.stdint cimport int16_t, int32_t, uint8_t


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
    # By span, the symbols of its top layer that have an inside score, and then 0.
    cdef int16_t[:, ::1] living
    # For one span, by left and right child. A row is all zeros unless its symbol `is_left`.
    cdef float[:, ::1] pairs
    cdef uint8_t[::1] is_left
    cdef double total


cdef inline Py_ssize_t span_of(Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return end * (end - 1) // 2 + start
