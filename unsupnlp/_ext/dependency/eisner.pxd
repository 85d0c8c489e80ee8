# The projective tree with one root that has the greatest sum of posteriors (Eisner 1996).
#
# `marginals[h, d]` is an arc's posterior, and `marginals[d, d]` that of d as the root. Heads count
# from 1. For n words, `memory` has room for 2 n² numbers, and `places` for 2 n.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memset


cdef inline void trace(
    const double *attached, const double *complete, Py_ssize_t n,
    Py_ssize_t head, Py_ssize_t end, int32_t *heads,
) noexcept nogil:
    """Write the heads in the best complete span from `head` to `end`."""
    if head == end:
        return
    cdef Py_ssize_t step = 1 if end > head else -1, word = end, split = head, place
    cdef double score, top = -INFINITY
    for place in range(min(head + step, end), max(head + step, end) + 1):
        score = attached[head * n + place] + complete[place * n + end]
        if score > top:
            top, word = score, place
    heads[word], top = head + 1, -INFINITY
    for place in range(min(head, word - step), max(head, word - step) + 1):
        score = complete[head * n + place] + complete[word * n + place + step]
        if score > top:
            top, split = score, place
    trace(attached, complete, n, head, split, heads)
    trace(attached, complete, n, word, split + step, heads)
    trace(attached, complete, n, word, end, heads)


cdef inline bint likeliest_heads(
    const double *marginals, Py_ssize_t n, int32_t *places, int32_t *heads
) noexcept nogil:
    """Give each word its likeliest head. Return whether that is a projective tree."""
    cdef Py_ssize_t word, head, best, depth = 0
    cdef int32_t *stack = places
    cdef int32_t *waiting = places + n  # each word's dependents that are not yet reduced
    memset(waiting, 0, n * sizeof(int32_t))
    for word in range(n):
        best = 0
        for head in range(1, n):
            if marginals[head * n + word] > marginals[best * n + word]:
                best = head
        heads[word] = 0 if best == word else best + 1
        waiting[best] += best != word
    for word in range(n):
        stack[depth] = word
        depth += 1
        while depth > 1:
            head, best = stack[depth - 2], stack[depth - 1]
            if heads[head] == best + 1:
                head, best = best, head
            if heads[best] != head + 1 or waiting[best]:
                break
            waiting[head] -= 1
            depth -= 1
            stack[depth - 1] = head
    return depth == 1 and heads[stack[0]] == 0


cdef inline void best_tree(
    const double *marginals, Py_ssize_t n, double *memory, int32_t *places, int32_t *heads
) noexcept nogil:
    """Eisner's algorithm on the posteriors. `complete[h, e]` serves for both sides."""
    if likeliest_heads(marginals, n, places, heads):
        return
    cdef Py_ssize_t width, first, last, split, best = 0
    cdef double *attached = memory
    cdef double *complete = memory + n * n
    cdef double top, score
    for first in range(n):
        complete[first * n + first] = 0
    for width in range(1, n):
        for first in range(n - width):
            last, top = first + width, -INFINITY
            for split in range(first, last):
                top = max(top, complete[first * n + split] + complete[last * n + split + 1])
            attached[first * n + last] = top + marginals[first * n + last]
            attached[last * n + first] = top + marginals[last * n + first]
            top = score = -INFINITY
            for split in range(first + 1, last + 1):
                top = max(top, attached[first * n + split] + complete[split * n + last])
            for split in range(first, last):
                score = max(score, attached[last * n + split] + complete[split * n + first])
            complete[first * n + last], complete[last * n + first] = top, score
    top = -INFINITY
    for split in range(n):
        score = marginals[split * n + split]
        score += complete[split * n] + complete[split * n + n - 1]
        if score > top:
            top, best = score, split
    heads[best] = 0
    trace(attached, complete, n, best, 0, heads)
    trace(attached, complete, n, best, n - 1, heads)
