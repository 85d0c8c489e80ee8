"""One sentence under the Dependency Model with Valence, by split heads (Eisner and Satta 1999).

Each chart is a square, by a head h and a word w on either side of it:

    open[h, w]    h with all that it heads as far as w, and no decision yet to stop
    sealed[h, w]  the same, stopped; a square for each side, and each again by w and then h
    arc[h, w]     h has just taken the child w, whose side towards h is sealed

So every sum runs along two rows. The counts are the derivatives of the total by the weights, found
by going back over the same steps. `memory` holds SQUARES squares.
"""

from libc.math cimport INFINITY, log, pow
from libc.stdlib cimport labs
from libc.string cimport memset

SQUARES = 12


cdef struct Charts:
    double *open
    double *arc
    double *sealed[2]
    double *by_end[2]


cdef inline void place_charts(Charts *charts, double *memory, Py_ssize_t square) noexcept nogil:
    charts.open, charts.arc = memory, memory + square
    charts.sealed[LEFT], charts.sealed[RIGHT] = memory + 2 * square, memory + 3 * square
    charts.by_end[LEFT], charts.by_end[RIGHT] = memory + 4 * square, memory + 5 * square


cdef inline double dot(const double *a, const double *b, Py_ssize_t count) noexcept nogil:
    cdef double even = 0, odd = 0
    cdef Py_ssize_t k
    for k in range(0, count - 1, 2):
        even += a[k] * b[k]
        odd += a[k + 1] * b[k + 1]
    return even + odd + (a[count - 1] * b[count - 1] if count & 1 else 0)


cdef inline void add(double *to, double factor, const double *a, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        to[k] += factor * a[k]


cdef double count_trees(Events *weights, Events *counts, double *memory) noexcept nogil:
    """Write the expected counts, and return the log of all projective trees' total weight."""
    cdef Py_ssize_t size = weights.size, head, width
    cdef Charts inside, outside
    cdef double total = 0, log_scale = 0, left, right, largest
    cdef int side
    memset(memory, 0, 12 * size * size * sizeof(double))
    memset(counts.roots, 0, events_size(size) * sizeof(double))
    place_charts(&inside, memory, size * size)
    place_charts(&outside, memory + 6 * size * size, size * size)
    for head in range(size):
        for side in range(2):
            inside.sealed[side][head * size + head] = weights.stops[side][FIRST][head]
            inside.by_end[side][head * size + head] = weights.stops[side][FIRST][head]
    for width in range(1, size):
        largest = 0
        for head in range(size - width):
            largest = max(largest, extend(weights, &inside, head, head + width, RIGHT))
            largest = max(largest, extend(weights, &inside, head + width, head, LEFT))
        if largest and not 1e-60 < largest < 1e60:
            rescale(weights, memory, pow(largest, -1.0 / width), width)
            log_scale += log(largest) / width * (size - 1)
    for head in range(size):
        left, right = inside.sealed[LEFT][head * size], inside.sealed[RIGHT][head * size + size - 1]
        total += weights.roots[head] * left * right
    for head in range(size if total else 0):
        left, right = inside.sealed[LEFT][head * size], inside.sealed[RIGHT][head * size + size - 1]
        counts.roots[head] = weights.roots[head] * left * right / total
        outside.sealed[LEFT][head * size] = weights.roots[head] * right / total
        outside.sealed[RIGHT][head * size + size - 1] = weights.roots[head] * left / total
    for width in range(size - 1, -1, -1):
        for head in range(size - width):
            retract(weights, counts, &inside, &outside, head, head + width, RIGHT)
            retract(weights, counts, &inside, &outside, head + width, head, LEFT)
    return log(total) + log_scale


cdef inline double extend(
    const Events *weights, Charts *inside, Py_ssize_t head, Py_ssize_t word, int side
) noexcept nogil:
    """Fill the cells [head, word], and return the open one."""
    cdef Py_ssize_t size = weights.size, step = 2 * side - 1, between = step * (word - head) - 1
    cdef Py_ssize_t cell = head * size + word, first = min(head, word) + 1
    cdef const double *towards = inside.sealed[1 - side] + word * size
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
    cdef double flow = outside.sealed[side][cell] + outside.by_end[side][word * size + head]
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
    counts.arcs[LATER][cell] = max(flow - counts.arcs[FIRST][cell], 0)
    flow = outside.arc[cell] * weights.arcs[LATER][cell]
    add(outside.open + own, flow, inside.sealed[1 - side] + other, between)
    add(outside.sealed[1 - side] + other, flow, inside.open + own, between)


cdef void rescale(Events *weights, double *inside, double factor, Py_ssize_t widest) noexcept nogil:
    """Multiply every arc by `factor`. A cell holds as many arcs as it is wide."""
    cdef Py_ssize_t size = weights.size, chart, head, word
    for head in range(size):
        for word in range(size):
            weights.arcs[FIRST][head * size + word] *= factor
            weights.arcs[LATER][head * size + word] *= factor
            for chart in range(6 if labs(head - word) <= widest else 0):
                inside[(chart * size + head) * size + word] *= pow(factor, labs(head - word))


cdef double count_independently(const Events *weights, Events *counts) noexcept nogil:
    """As `count_trees`, but each word picks its head or the root by itself, as in IBM Model 1."""
    cdef Py_ssize_t size = weights.size, head, child, cell
    cdef double total, childless, likelihood = 0
    cdef int side
    for child in range(size):
        total = weights.roots[child]
        for head in range(size):
            total += weights.arcs[FIRST][head * size + child]
        counts.roots[child] = weights.roots[child] / total
        for head in range(size):
            cell = head * size + child
            counts.arcs[LATER][cell] = weights.arcs[FIRST][cell] / total
            counts.arcs[FIRST][cell] = 0
        likelihood += log(total / size)
    for head in range(size):
        for side in range(2):
            childless, child = 1, head + 2 * side - 1
            while 0 <= child < size:
                cell = head * size + child
                counts.arcs[FIRST][cell] = childless * counts.arcs[LATER][cell]
                childless -= counts.arcs[FIRST][cell]
                counts.arcs[LATER][cell] -= counts.arcs[FIRST][cell]
                child += 2 * side - 1
            counts.stops[side][FIRST][head] = childless
            counts.stops[side][LATER][head] = 1 - childless
    return likelihood


cdef void best_tree(const Events *counts, double *memory, int *heads) noexcept nogil:
    """The projective tree with one root whose arcs have the most count. The root's head is -1."""
    cdef Py_ssize_t size = counts.size, width, start, end, middle, head, word, root = 0
    cdef double *whole = memory
    cdef double *arc = memory + size * size
    cdef int *whole_splits = <int *> (memory + 2 * size * size)
    cdef int *arc_splits = <int *> (memory + 3 * size * size)
    cdef double score, best
    cdef int side
    for head in range(size):
        whole[head * size + head] = 0
    for width in range(1, size):
        for start in range(size - width):
            end, best = start + width, -INFINITY
            for middle in range(start, end):
                score = whole[start * size + middle] + whole[end * size + middle + 1]
                if score > best or middle == start:
                    best, arc_splits[start * size + end] = score, middle
            for side in range(2):
                head, word = (start, end) if side == RIGHT else (end, start)
                arc[head * size + word] = best + counts.arcs[FIRST][head * size + word]
                arc[head * size + word] += counts.arcs[LATER][head * size + word]
                for middle in range(start + side, end + side):
                    score = arc[head * size + middle] + whole[middle * size + word]
                    if middle == start + side or score > whole[head * size + word]:
                        whole[head * size + word], whole_splits[head * size + word] = score, middle
    best = -INFINITY
    for head in range(size):
        score = counts.roots[head] + whole[head * size] + whole[head * size + size - 1]
        if score > best:
            best, root = score, head
    cdef int *stack = <int *> (memory + 4 * size * size)
    heads[root], stack[0], stack[1], stack[2], stack[3], end = -1, root, 0, root, size - 1, 4
    while end:
        end -= 2
        head, word = stack[end], stack[end + 1]
        if head == word:
            continue
        middle = whole_splits[head * size + word]
        heads[middle], start = head, arc_splits[min(head, middle) * size + max(head, middle)]
        stack[end], stack[end + 1] = middle, word
        stack[end + 2], stack[end + 3] = min(head, middle), start
        stack[end + 4], stack[end + 5] = max(head, middle), start + 1
        end += 6
