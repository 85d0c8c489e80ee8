"""The projective trees with one root whose arcs have the most expected count (Eisner 1996).

    whole[h, w]  the best score of h with all that it heads as far as w; and again by w and then h
    arc[h, w]    that of h having just taken the child w

Only scores are kept. The way back finds each choice again, for one sentence at a time.
"""

from libc.stdlib cimport labs

from unsupnlp._ext.dependency.valence cimport FIRST, LATER, SENTENCES, lanes, quad_max, quad_of


cdef struct Scores:
    Py_ssize_t size
    quad *whole
    quad *by_end
    quad *arc


cdef void best_trees(const Events *counts, quad *memory, int **heads) noexcept nogil:
    """Write each sentence's heads, with -1 for the root. `memory` holds three squares."""
    cdef Py_ssize_t size = counts.size, lane, last, root
    cdef Scores scores = Scores(size, memory, memory + size * size, memory + 2 * size * size)
    fill(counts, &scores)
    for lane in range(SENTENCES):
        last = counts.lengths[lane] - 1
        if last >= 0:
            root = best_root(counts, &scores, lane)
            heads[lane][root] = -1
            attach(&scores, lane, root, 0, heads[lane])
            attach(&scores, lane, root, last, heads[lane])


cdef inline quad best_sum(const quad *a, const quad *b, Py_ssize_t count) noexcept nogil:
    cdef quad best = a[0] + b[0]
    cdef Py_ssize_t k
    for k in range(1, count):
        best = quad_max(a[k] + b[k], best)
    return best


cdef inline Py_ssize_t best_place(
    const quad *a, const quad *b, Py_ssize_t count, Py_ssize_t lane
) noexcept nogil:
    """The first place at which one sentence has its `best_sum`."""
    cdef Py_ssize_t k, place = 0
    cdef double score, best = lanes(a)[lane] + lanes(b)[lane]
    for k in range(1, count):
        score = lanes(&a[k])[lane] + lanes(&b[k])[lane]
        if score > best:
            best, place = score, k
    return place


cdef void __fastcall fill(const Events *counts, Scores *scores) noexcept nogil:
    cdef Py_ssize_t size = scores.size, width, start, end, head, word, cell, first
    cdef quad halves
    cdef int side
    for head in range(size):
        scores.whole[head * size + head] = quad_of(0)
        scores.by_end[head * size + head] = quad_of(0)
    for width in range(1, size):
        for start in range(size - width):
            end = start + width
            halves = best_sum(
                scores.whole + start * size + start, scores.whole + end * size + start + 1, width
            )
            for side in range(2):
                head, word = (start, end) if side else (end, start)
                cell, first = head * size + word, start + side
                scores.arc[cell] = halves + counts.arcs[FIRST][cell] + counts.arcs[LATER][cell]
                scores.whole[cell] = best_sum(
                    scores.arc + head * size + first, scores.by_end + word * size + first, width
                )
                scores.by_end[word * size + head] = scores.whole[cell]


cdef Py_ssize_t best_root(
    const Events *counts, const Scores *scores, Py_ssize_t lane
) noexcept nogil:
    cdef Py_ssize_t size = scores.size, last = counts.lengths[lane] - 1, head, root = 0
    cdef double score, best = 0
    for head in range(last + 1):
        score = lanes(&counts.roots[head])[lane] + lanes(&scores.whole[head * size])[lane]
        score += lanes(&scores.whole[head * size + last])[lane]
        if score > best:
            best, root = score, head
    return root


cdef void attach(
    const Scores *scores, Py_ssize_t lane, Py_ssize_t head, Py_ssize_t word, int *heads
) noexcept nogil:
    """Write the heads of the words from beside `head` as far as `word`."""
    if head == word:
        return
    cdef Py_ssize_t size = scores.size, first = min(head + 1, word), child, start, end, middle
    cdef const quad *arcs = scores.arc + head * size + first
    child = first + best_place(arcs, scores.by_end + word * size + first, labs(head - word), lane)
    heads[child] = head
    start, end = min(head, child), max(head, child)
    cdef const quad *lefts = scores.whole + start * size + start
    middle = start + best_place(lefts, scores.whole + end * size + start + 1, end - start, lane)
    attach(scores, lane, child, word, heads)
    attach(scores, lane, start, middle, heads)
    attach(scores, lane, end, middle + 1, heads)
