"""The likeliest derivation in a forest, subcategories and all."""

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.grammar.forest cimport LEFT, NOTHING, RIGHT, RULE, SAME, Forest
from unsupnlp._ext.grammar.tensors cimport Rule, RuleTable, find_rule

import numpy as np


def best_derivation(
    Forest forest,
    RuleTable rules,
    const float[::1] lexical,
    const int32_t[::1] word_starts,
    const int32_t[::1] tag_starts,
):
    """Its log-probability, and its items' edges. The arguments are as in `inside_outside.pyx`."""
    sizes = np.asarray(rules.sizes)[np.asarray(forest.symbols)]
    cdef const int64_t[::1] places = np.cumsum([0, 1, *sizes])  # from item -1
    cdef Py_ssize_t items = forest.symbols.shape[0], item, a, b, c, edge, left, right, here
    cdef double[::1] best = np.full(places[items + 1], -INFINITY)
    # For each subcategory: its best edge, and the places of that edge's children's subcategories.
    cdef int64_t[:, ::1] back = np.zeros((places[items + 1], 3), np.int64)
    cdef double children
    cdef float weight
    cdef Rule rule
    with nogil:
        best[0] = 0
        for item in range(items):
            here = places[item + 1]
            for a in range(places[item + 2] - here if forest.words[item] != NOTHING else 0):
                left = word_starts[forest.words[item]] + tag_starts[forest.symbols[item]]
                best[here + a], back[here + a, RULE] = log(lexical[left + a] + 1e-300), NOTHING
            for edge in range(forest.edge_offsets[item], forest.edge_offsets[item + 1]):
                left = places[forest.edges[edge, LEFT] + 1]
                right = places[forest.edges[edge, RIGHT] + 1]
                if forest.edges[edge, RULE] == SAME:
                    for a in range(places[item + 2] - here):
                        offer(best, back, here + a, best[right + a], edge, 0, right + a)
                    continue
                find_rule(rules, forest.edges[edge, RULE], &rule)
                for b in range(rule.lefts):
                    for c in range(rule.rights):
                        children = best[left + rule.left[b]] + best[right + rule.right[c]]
                        for a in range(rule.parents):
                            weight = rule.values[a * rule.width + b * rule.rights + c]
                            if children > best[here + a]:  # else no rule could make up for it
                                offer(
                                    best, back, here + a, children + log(weight + 1e-300), edge,
                                    left + rule.left[b], right + rule.right[c],
                                )
    choices, stack = np.full(items, NOTHING, np.int32), [(items - 1, places[items])]
    while stack:
        item, here = stack.pop()
        if item != NOTHING and (edge := back[here, RULE]) != NOTHING:
            choices[item] = edge
            stack += [(forest.edges[edge, side], back[here, side]) for side in (LEFT, RIGHT)]
    return best[places[items]], choices


cdef inline int offer(
    double[::1] best,
    int64_t[:, ::1] back,
    Py_ssize_t place,
    double score,
    Py_ssize_t edge,
    Py_ssize_t left,
    Py_ssize_t right,
) except -1 nogil:
    if score > best[place]:
        best[place] = score
        back[place, RULE], back[place, LEFT], back[place, RIGHT] = edge, left, right
    return 0
