cdef enum:
    LEFT
    RIGHT

cdef enum:
    FIRST  # the valence of a head that has no child on that side yet
    LATER


# One sentence's weights, or their expected counts. Squares are by head and child, `size` apart.
cdef struct Events:
    Py_ssize_t size
    double *arcs[2]  # by valence
    double *stops[2][2]  # by side and valence
    double *roots


cdef inline Py_ssize_t events_size(Py_ssize_t size) noexcept nogil:
    return size * (2 * size + 5)


cdef inline void place_events(Events *events, double *memory, Py_ssize_t size) noexcept nogil:
    cdef int side, valence
    events.size, events.roots = size, memory
    for valence in range(2):
        events.arcs[valence] = memory + size * (5 + valence * size)
        for side in range(2):
            events.stops[side][valence] = memory + size * (1 + 2 * side + valence)


cdef double count_trees(Events *weights, Events *counts, double *memory) noexcept nogil
cdef double count_independently(const Events *weights, Events *counts) noexcept nogil
cdef void best_tree(const Events *counts, double *memory, int *heads) noexcept nogil
