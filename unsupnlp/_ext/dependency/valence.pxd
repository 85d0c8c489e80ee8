# The charts of SENTENCES sentences are filled at once. A `quad` has a number for each of them, and
# Cython takes it for a double, which gives it the arithmetic operators.
cdef extern from *:
    """
    #include "simd.h"
    #define SENTENCES 4
    typedef double quad __attribute__((vector_size(8 * SENTENCES), aligned(8), may_alias));
    typedef int64_t quad_mask __attribute__((vector_size(8 * SENTENCES), aligned(8)));
    INLINE __attribute__((unused)) quad quad_of(double x) { return (quad){x, x, x, x}; }
    INLINE __attribute__((unused)) quad quad_max(quad a, quad b) {
        quad_mask mask = (quad_mask)(a > b);
        return (quad)((mask & (quad_mask)a) | (~mask & (quad_mask)b));
    }
    """
    enum:
        SENTENCES
    ctypedef double quad
    quad quad_of(double x) nogil
    quad quad_max(quad a, quad b) nogil


cdef enum:
    LEFT
    RIGHT

cdef enum:
    FIRST  # the valence of a head that has no child on that side yet
    LATER


# Some sentences' weights, or their expected counts. Squares are by head and child, `size` apart.
# Past a sentence's own length, they are zero.
cdef struct Events:
    Py_ssize_t size
    const Py_ssize_t *lengths
    quad *arcs[2]  # by valence
    quad *stops[2][2]  # by side and valence
    quad *roots


cdef inline double *lanes(const quad *numbers) noexcept nogil:
    """A quad as an array, by sentence."""
    return <double *> numbers


cdef inline Py_ssize_t events_size(Py_ssize_t size) noexcept nogil:
    return size * (2 * size + 5)


cdef inline void place_events(
    Events *events, quad *memory, Py_ssize_t size, const Py_ssize_t *lengths
) noexcept nogil:
    cdef int side, valence
    events.size, events.lengths, events.roots = size, lengths, memory
    for valence in range(2):
        events.arcs[valence] = memory + size * (5 + valence * size)
        for side in range(2):
            events.stops[side][valence] = memory + size * (1 + 2 * side + valence)


cdef void normalise(Events *weights, quad *totals) noexcept nogil
cdef double count_trees(Events *weights, Events *counts, quad *memory) noexcept nogil
cdef double count_independently(const Events *weights, Events *counts) noexcept nogil
