# Sums over projective trees with one root, whose factors are arcs and pairs of adjacent siblings
# (Eisner 1996; McDonald and Pereira 2006).
#
# Tables have a row for each head. `arcs[h, d]` is an arc's factor, and `arcs[d, d]` that of d as
# root. `siblings[side, head, inner, outer]` is by tags, where NONE stands before a head's nearest
# dependent on that side, and after its farthest.

from libc.stdint cimport int32_t
from libc.string cimport memset

cdef enum:
    LEFT = 0
    RIGHT = 1
    NONE = 17
    STATES = 18


cdef struct Spans:
    double *attached  # [h, d]: h has taken d, and all between them is done
    double *complete[2]  # [side][h, e]: all that h has on that side, which reaches to e
    double *facing  # [a, b] and [b, a]: what two siblings have between them


cdef struct Chart:
    Py_ssize_t size
    const int32_t *tags
    const double *arcs
    const float *siblings
    double least_arc  # a weaker one is left out, unless its words are neighbours
    int32_t *children  # [h, side]: how many of h's arcs are kept so far, and then their ends
    Spans inside
    Spans outside


cdef inline void place_spans(Spans *spans, double *memory, Py_ssize_t size) noexcept nogil:
    spans.attached = memory
    spans.complete[LEFT] = memory + size * size
    spans.complete[RIGHT] = memory + 2 * size * size
    spans.facing = memory + 3 * size * size


cdef inline Py_ssize_t pairs_of(const Chart *chart, int side, Py_ssize_t head) noexcept nogil:
    """Where this head's table of inner and outer siblings starts."""
    return (side * STATES + chart.tags[head]) * STATES * STATES


cdef inline void extend(Chart *chart, int side, Py_ssize_t head, Py_ssize_t end) noexcept nogil:
    """The inside sums of the two spans from `head` to `end`."""
    cdef Py_ssize_t n = chart.size, step = 2 * side - 1, inner = head + step
    cdef const float *pairs = chart.siblings + pairs_of(chart, side, head)
    cdef const float *before = pairs + chart.tags[end]
    cdef double *attached = chart.inside.attached + head * n
    cdef double *complete = chart.inside.complete[side]
    cdef const double *facing = chart.inside.facing + end * n
    cdef double taken = before[NONE * STATES] * chart.inside.complete[1 - side][end * n + inner]
    cdef double closed = 0
    cdef Py_ssize_t tag, index
    cdef int32_t *children = chart.children + (2 * head + side) * n
    cdef bint is_kept = inner == end or chart.arcs[head * n + end] >= chart.least_arc
    for index in range(1, children[0] + 1):
        inner = children[index]
        tag = chart.tags[inner] * STATES
        taken += attached[inner] * facing[inner] * before[tag]
        closed += attached[inner] * complete[inner * n + end] * pairs[tag + NONE]
    attached[end] = taken * chart.arcs[head * n + end] * is_kept
    children[children[0] + 1] = end
    children[0] += is_kept
    tag = chart.tags[end] * STATES
    complete[head * n + end] = closed + attached[end] * complete[end * n + end] * pairs[tag + NONE]


cdef inline double inside(Chart *chart) noexcept nogil:
    """The sum over all trees."""
    cdef Py_ssize_t n = chart.size, width, first, last, split
    cdef double *left = chart.inside.complete[LEFT]
    cdef double *right = chart.inside.complete[RIGHT]
    cdef double total
    cdef int side
    for first in range(n):
        for side in range(2):
            split = pairs_of(chart, side, first) + NONE * STATES + NONE
            chart.inside.complete[side][first * n + first] = chart.siblings[split]
            chart.children[(2 * first + side) * n] = 0
    for width in range(1, n):
        for first in range(n - width):
            last, total = first + width, 0
            for split in range(first, last):
                total += right[first * n + split] * left[last * n + split + 1]
            chart.inside.facing[first * n + last] = chart.inside.facing[last * n + first] = total
            extend(chart, RIGHT, first, last)
            extend(chart, LEFT, last, first)
    total = 0
    for split in range(n):
        total += chart.arcs[split * n + split] * left[split * n] * right[split * n + n - 1]
    return total


cdef inline void retract(
    Chart *chart, int side, Py_ssize_t head, Py_ssize_t end, float *counts, double scale
) noexcept nogil:
    """The derivative of `extend`."""
    cdef Py_ssize_t n = chart.size, step = 2 * side - 1, inner, cell, index
    cdef const int32_t *children = chart.children + (2 * head + side) * n
    cdef Py_ssize_t table = pairs_of(chart, side, head), outer = table + chart.tags[end]
    cdef const float *siblings = chart.siblings
    cdef const double *attached = chart.inside.attached + head * n
    cdef const double *complete = chart.inside.complete[side]
    cdef const double *facing = chart.inside.facing + end * n
    cdef double *by_attached = chart.outside.attached + head * n
    cdef double *by_complete = chart.outside.complete[side]
    cdef double *by_facing = chart.outside.facing + end * n
    cdef double share, closed = by_complete[head * n + end], taken
    if closed * complete[head * n + end] > 1e-7:
        for index in range(1, children[0] + 1):
            inner = children[index]
            if step * (inner - end) > 0:
                break
            cell = table + chart.tags[inner] * STATES + NONE
            share = closed * siblings[cell]
            by_attached[inner] += share * complete[inner * n + end]
            by_complete[inner * n + end] += share * attached[inner]
            if counts:
                counts[cell] += scale * share * attached[inner] * complete[inner * n + end]
    if by_attached[end] * attached[end] <= 1e-7:
        return
    taken, inner = by_attached[end] * chart.arcs[head * n + end], head + step
    cell = outer + NONE * STATES
    share = taken * siblings[cell]
    chart.outside.complete[1 - side][end * n + inner] += share
    if counts:
        counts[cell] += scale * share * chart.inside.complete[1 - side][end * n + inner]
    for index in range(1, children[0] + 1):
        inner = children[index]
        if inner == end:
            break
        cell = outer + chart.tags[inner] * STATES
        share = taken * siblings[cell]
        by_attached[inner] += share * facing[inner]
        by_facing[inner] += share * attached[inner]
        if counts:
            counts[cell] += scale * share * attached[inner] * facing[inner]


cdef inline void outside(
    Chart *chart, double total, double *marginals, float *counts, double scale
) noexcept nogil:
    """After `inside`: each arc's posterior. Any `counts` gain `scale` times the siblings' own.

    A span whose posterior is under 1e-7 is passed over.
    """
    cdef Py_ssize_t n = chart.size, width, first, last, split, cell
    cdef const double *left = chart.inside.complete[LEFT]
    cdef const double *right = chart.inside.complete[RIGHT]
    cdef double *by_left = chart.outside.complete[LEFT]
    cdef double *by_right = chart.outside.complete[RIGHT]
    cdef double share
    cdef int side
    memset(chart.outside.attached, 0, 4 * n * n * sizeof(double))
    for split in range(n):
        share = chart.arcs[split * n + split] / total
        by_left[split * n] = share * right[split * n + n - 1]
        by_right[split * n + n - 1] = share * left[split * n]
        marginals[split * n + split] = by_left[split * n] * left[split * n]
    for width in range(n - 1, 0, -1):
        for first in range(n - width):
            last = first + width
            retract(chart, RIGHT, first, last, counts, scale)
            retract(chart, LEFT, last, first, counts, scale)
            cell = first * n + last
            marginals[cell] = chart.inside.attached[cell] * chart.outside.attached[cell]
            share = chart.outside.facing[cell]
            cell = last * n + first
            marginals[cell] = chart.inside.attached[cell] * chart.outside.attached[cell]
            share += chart.outside.facing[cell]
            for split in range(first, last if share > 0 else first):
                by_right[first * n + split] += share * left[last * n + split + 1]
                by_left[last * n + split + 1] += share * right[first * n + split]
    for first in range(n if counts else 0):
        for side in range(2):
            cell = first * n + first
            share = chart.inside.complete[side][cell] * chart.outside.complete[side][cell]
            counts[pairs_of(chart, side, first) + NONE * STATES + NONE] += scale * share
