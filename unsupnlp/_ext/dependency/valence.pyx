"""A few sentences under the Dependency Model with Valence, by split heads (Eisner and Satta 1999).

Each chart is a square, by a head h and a word w on either side of it:

    open[h, w]    h with all that it heads as far as w, and no decision yet to stop
    sealed[h, w]  the same, stopped; a square for each side, and each again by w and then h
    arc[h, w]     h has just taken the child w, whose side towards h is sealed

So every sum runs along two rows. The counts are the derivatives of the total by the weights, found
by going back over the same steps. `memory` holds SQUARES squares.
"""

from libc.math cimport log, pow
from libc.stdlib cimport labs
from libc.string cimport memset

SQUARES = 12


cdef struct Charts:
    quad *open
    quad *arc
    quad *sealed[2]
    quad *by_end[2]


cdef inline void place_charts(Charts *charts, quad *memory, Py_ssize_t square) noexcept nogil:
    charts.open, charts.arc = memory, memory + square
    charts.sealed[LEFT], charts.sealed[RIGHT] = memory + 2 * square, memory + 3 * square
    charts.by_end[LEFT], charts.by_end[RIGHT] = memory + 4 * square, memory + 5 * square


cdef inline quad dot(const quad *a, const quad *b, Py_ssize_t count) noexcept nogil:
    cdef quad total = quad_of(0)
    cdef Py_ssize_t k
    for k in range(count):
        total += a[k] * b[k]
    return total


cdef inline void add(quad *to, quad factor, const quad *a, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        to[k] += factor * a[k]


cdef void normalise(Events *weights, quad *totals) noexcept nogil:
    """Divide each word's weights as a child by their sum, and write those sums.

    Each word has one head, so this changes no posterior, and keeps the charts near one.
    """
    _normalise(weights, totals)


cdef void __fastcall _normalise(Events *weights, quad *totals) noexcept nogil:
    cdef Py_ssize_t size = weights.size, head, child, lane
    cdef quad inverse
    for child in range(size):
        totals[child] = weights.roots[child]
        for head in range(size):
            totals[child] += weights.arcs[FIRST][head * size + child]
        for lane in range(SENTENCES):
            if child >= weights.lengths[lane]:
                lanes(&totals[child])[lane] = 1
        inverse = quad_of(1) / totals[child]
        weights.roots[child] *= inverse
        for head in range(size):
            weights.arcs[FIRST][head * size + child] *= inverse
            weights.arcs[LATER][head * size + child] *= inverse


cdef double count_trees(Events *weights, Events *counts, quad *memory) noexcept nogil:
    """Write the expected counts, and return the log of all projective trees' total weight."""
    return _count_trees(weights, counts, memory)


cdef double __fastcall _count_trees(Events *weights, Events *counts, quad *memory) noexcept nogil:
    cdef Py_ssize_t size = weights.size, head, width, lane
    cdef Charts inside, outside
    cdef double likelihood = 0
    cdef quad largest
    cdef int side
    memset(memory, 0, 12 * size * size * sizeof(quad))
    memset(counts.roots, 0, events_size(size) * sizeof(quad))
    place_charts(&inside, memory, size * size)
    place_charts(&outside, memory + 6 * size * size, size * size)
    for head in range(size):
        for side in range(2):
            inside.sealed[side][head * size + head] = weights.stops[side][FIRST][head]
            inside.by_end[side][head * size + head] = weights.stops[side][FIRST][head]
    for width in range(1, size):
        largest = quad_of(0)
        for head in range(size - width):
            largest = quad_max(largest, extend(weights, &inside, head, head + width, RIGHT))
            largest = quad_max(largest, extend(weights, &inside, head + width, head, LEFT))
        for lane in range(SENTENCES):
            likelihood += keep_in_range(weights, memory, lane, lanes(&largest)[lane], width)
    for lane in range(SENTENCES):
        if weights.lengths[lane]:
            likelihood += log(count_roots(weights, counts, &inside, &outside, lane))
    for width in range(size - 1, -1, -1):
        for head in range(size - width):
            retract(weights, counts, &inside, &outside, head, head + width, RIGHT)
            retract(weights, counts, &inside, &outside, head + width, head, LEFT)
    return likelihood


cdef inline double count_roots(
    const Events *weights, Events *counts, const Charts *inside, Charts *outside, Py_ssize_t lane
) noexcept nogil:
    """Start one sentence's way back, and return the total weight of its trees."""
    cdef Py_ssize_t size = weights.size, last = weights.lengths[lane] - 1, head
    cdef double total = 0, left, right, root
    for head in range(last + 1):
        left = lanes(&inside.sealed[LEFT][head * size])[lane]
        right = lanes(&inside.sealed[RIGHT][head * size + last])[lane]
        total += lanes(&weights.roots[head])[lane] * left * right
    for head in range(last + 1 if total else 0):
        left = lanes(&inside.sealed[LEFT][head * size])[lane]
        right = lanes(&inside.sealed[RIGHT][head * size + last])[lane]
        root = lanes(&weights.roots[head])[lane] / total
        lanes(&counts.roots[head])[lane] = root * left * right
        lanes(&outside.sealed[LEFT][head * size])[lane] = root * right
        lanes(&outside.sealed[RIGHT][head * size + last])[lane] = root * left
    return total


cdef inline quad extend(
    const Events *weights, Charts *inside, Py_ssize_t head, Py_ssize_t word, int side
) noexcept nogil:
    """Fill the cells [head, word], and return the open one."""
    cdef Py_ssize_t size = weights.size, step = 2 * side - 1, between = step * (word - head) - 1
    cdef Py_ssize_t cell = head * size + word, first = min(head, word) + 1
    cdef const quad *towards = inside.sealed[1 - side] + word * size
    inside.arc[cell] = weights.arcs[FIRST][cell] * towards[head + step] + (
        weights.arcs[LATER][cell]
        * dot(inside.open + head * size + first, towards + first + step, between)
    )
    first -= side == LEFT
    inside.open[cell] = dot(
        inside.arc + head * size + first, inside.by_end[side] + word * size + first, between + 1
    )
    inside.sealed[side][cell] = inside.open[cell] * weights.stops[side][LATER][head]
    inside.by_end[side][word * size + head] = inside.sealed[side][cell]
    return inside.open[cell]


cdef inline void retract(
    const Events *weights,
    Events *counts,
    const Charts *inside,
    Charts *outside,
    Py_ssize_t head,
    Py_ssize_t word,
    int side,
) noexcept nogil:
    """`extend`, backwards."""
    cdef Py_ssize_t size = weights.size, step = 2 * side - 1, between = step * (word - head) - 1
    cdef Py_ssize_t cell = head * size + word, first = min(head, word) + (side == RIGHT)
    cdef Py_ssize_t own = head * size + first, other = word * size + first
    cdef quad flow = outside.sealed[side][cell] + outside.by_end[side][word * size + head]
    counts.stops[side][FIRST if head == word else LATER][head] += flow * inside.sealed[side][cell]
    if head == word:
        return
    flow = outside.open[cell] + flow * weights.stops[side][LATER][head]
    add(outside.arc + own, flow, inside.by_end[side] + other, between + 1)
    add(outside.by_end[side] + other, flow, inside.arc + own, between + 1)
    own, other = own + (side == LEFT), other + (side == LEFT) + step
    flow = outside.arc[cell] * weights.arcs[FIRST][cell]
    outside.sealed[1 - side][word * size + head + step] += flow
    counts.arcs[FIRST][cell] = flow * inside.sealed[1 - side][word * size + head + step]
    flow = outside.arc[cell] * inside.arc[cell]
    counts.arcs[LATER][cell] = quad_max(flow - counts.arcs[FIRST][cell], quad_of(0))
    flow = outside.arc[cell] * weights.arcs[LATER][cell]
    add(outside.open + own, flow, inside.sealed[1 - side] + other, between)
    add(outside.sealed[1 - side] + other, flow, inside.open + own, between)


cdef inline double keep_in_range(
    Events *weights, quad *inside, Py_ssize_t lane, double largest, Py_ssize_t widest
) noexcept nogil:
    """Scale one sentence's arcs if the `largest` of its `widest` cells is far from one.

    Return the log of what its trees' weights lose. A cell holds as many arcs as it is wide.
    """
    if not largest or 1e-60 < largest < 1e60:
        return 0
    cdef Py_ssize_t size = weights.size, length = weights.lengths[lane], chart, head, word
    cdef double factor = pow(largest, -1.0 / widest), power
    for head in range(length):
        for word in range(length):
            lanes(&weights.arcs[FIRST][head * size + word])[lane] *= factor
            lanes(&weights.arcs[LATER][head * size + word])[lane] *= factor
            if labs(head - word) <= widest:
                power = pow(factor, labs(head - word))
                for chart in range(6):
                    lanes(&inside[(chart * size + head) * size + word])[lane] *= power
    return log(largest) / widest * (length - 1)


cdef double count_independently(const Events *weights, Events *counts) noexcept nogil:
    """As `count_trees`, but each word picks its head or the root by itself, as in IBM Model 1.

    The weights have been through `normalise`, so they are the posteriors already.
    """
    cdef Py_ssize_t size = weights.size, head, child, cell, lane
    cdef double likelihood = 0
    cdef quad childless
    cdef int side
    for head in range(size):
        counts.roots[head] = weights.roots[head]
        counts.arcs[FIRST][head * size + head] = quad_of(0)
        counts.arcs[LATER][head * size + head] = quad_of(0)
        for side in range(2):
            childless, child = quad_of(1), head + 2 * side - 1
            while 0 <= child < size:
                cell = head * size + child
                counts.arcs[FIRST][cell] = childless * weights.arcs[FIRST][cell]
                counts.arcs[LATER][cell] = weights.arcs[FIRST][cell] - counts.arcs[FIRST][cell]
                childless -= counts.arcs[FIRST][cell]
                child += 2 * side - 1
            counts.stops[side][FIRST][head] = childless
            counts.stops[side][LATER][head] = quad_of(1) - childless
    for lane in range(SENTENCES):
        likelihood -= weights.lengths[lane] * log(max(weights.lengths[lane], 1))
    return likelihood
