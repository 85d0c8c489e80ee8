"""The posteriors of a forest's edges under a tree-substitution grammar, for max-rule decoding.

Each cell of `substitution.pyx` shares its posterior among the ways in which it was made.
"""

from unsupnlp._ext.grammar.forest cimport LEFT, RIGHT, RULE, SAME, Forest
from unsupnlp._ext.grammar.fragments cimport Fragment
from unsupnlp._ext.grammar.substitution cimport (
    BASE, BLOCKS, CHILD, IN_PARENT, SITE, Cell, Item, Match, Root, Transform, block, edge_scale,
    item_at, note_places, place_of,
)
from unsupnlp._ext.grammar.tensors cimport Rule
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, load, restore_denormals, splat, store, vec,
)

import numpy as np


def edge_posteriors(Transform grammar, Forest forest, double least):
    """One sentence's log-likelihood, and each edge's posterior, or 0 if far below `least`."""
    (likelihood,) = grammar.log_likelihoods(forest)
    result = np.zeros(forest.edges.shape[0], np.float32)
    cdef float[::1] posteriors = result
    cdef unsigned mode = flush_denormals()
    try:
        with nogil:
            pass_down(grammar, least / 10, posteriors)
    finally:
        restore_denormals(mode)
    return likelihood, result


cdef int __fastcall pass_down(Transform self, double least, float[::1] posteriors) except -1 nogil:
    cdef Py_ssize_t number, edge, root = self.forest.symbols.shape[0] - 1
    cdef Item *item
    cdef double scale
    block(self, item_at(self, root), SITE).posterior = 1
    for number in range(root, -1, -1):
        item = item_at(self, number)
        if open_item(self, item) <= least:
            continue
        note_places(self, item, IN_PARENT)
        for edge in range(self.forest.edge_offsets[number], self.forest.edge_offsets[number + 1]):
            scale = edge_scale(self, edge, item)
            if self.forest.edges[edge, RULE] == SAME:
                posteriors[edge] = through_same(self, edge, item, scale)
            else:
                posteriors[edge] = (
                    through_base(self, edge, item, scale) + through_matches(self, edge, item, scale)
                )
    return 0


cdef inline double part_of(const Cell *cell, double score) noexcept nogil:
    """The posterior that goes to a way of making the cell which has this score."""
    return cell.posterior * score / cell.inside if score < cell.inside else cell.posterior


cdef inline double open_item(Transform self, const Item *item) except -1 nogil:
    """Pass its children's and sites' posteriors to its other cells, and return their total."""
    cdef Cell *sites = block(self, item, SITE)
    cdef Cell *bases = block(self, item, BASE)
    cdef Cell *children = block(self, item, CHILD)
    cdef Root *roots = &self.roots[item.first_subcategory]
    cdef Cell *cell
    cdef Fragment *fragment
    cdef Py_ssize_t a, index
    cdef double total = 0
    for a in range(item.size):
        sites[a].posterior += part_of(&children[a], roots[a].stop * sites[a].inside)
        bases[a].posterior += part_of(&children[a], (1 - roots[a].stop) * bases[a].inside)
        bases[a].posterior += part_of(&sites[a], roots[a].backoff * bases[a].inside)
        total += bases[a].posterior
    for index in range(item.start + BLOCKS * item.size, item.stop):
        cell = &self.cells[index]
        fragment = &self.table.fragments[cell.fragment]
        a = fragment.root - item.first_subcategory
        if fragment.weight and cell.inside:
            cell.posterior += part_of(&sites[a], fragment.weight * cell.inside)
        total += cell.posterior
    return total


cdef inline double through_same(
    Transform self, Py_ssize_t edge, const Item *item, double scale
) except -1 nogil:
    cdef Item *child = item_at(self, self.forest.edges[edge, RIGHT])
    cdef Cell *below
    cdef Py_ssize_t index, above
    cdef double share, total = 0
    for index in range(item.size):
        below = block(self, child, BASE) + index
        share = part_of(block(self, item, BASE) + index, scale * below.inside)
        below.posterior += share
        total += share
    for index in range(child.start + BLOCKS * child.size, child.stop):
        below = &self.cells[index]
        above = place_of(self, below.fragment, item, IN_PARENT)
        share = part_of(&self.cells[above], scale * below.inside)
        below.posterior += share
        total += share
    return total


cdef inline double through_base(
    Transform self, Py_ssize_t edge, const Item *item, double scale
) except -1 nogil:
    cdef Rule rule
    self.multiply_children(edge, &rule)
    cdef Cell *bases = block(self, item, BASE)
    cdef Cell *left = block(self, item_at(self, self.forest.edges[edge, LEFT]), CHILD)
    cdef Cell *right = block(self, item_at(self, self.forest.edges[edge, RIGHT]), CHILD)
    cdef Py_ssize_t a, b, c, k
    cdef double share, total = 0
    cdef vec outside
    for k in range(0, rule.width, 8):
        store(&self.sums[k], splat(0))
    for a in range(item.size):
        if bases[a].posterior and bases[a].inside:
            outside = splat(min(scale * bases[a].posterior / bases[a].inside, 1e37))
            for k in range(0, rule.width, 8):
                add_to(&self.sums[k], outside * load(rule.values + a * rule.width + k))
    for b in range(rule.lefts):
        for c in range(rule.rights):
            share = self.sums[b * rule.rights + c] * self.products[b * rule.rights + c]
            left[rule.left[b]].posterior += share
            right[rule.right[c]].posterior += share
            total += share
    return total


cdef inline double through_matches(
    Transform self, Py_ssize_t edge, const Item *item, double scale
) except -1 nogil:
    cdef Py_ssize_t index
    cdef Match found
    cdef Cell *above
    cdef double share, total = 0
    for index in range(self.match(edge)):
        found = self.matches[index]
        above = &self.cells[place_of(self, found.fragment, item, IN_PARENT)]
        share = scale * self.cells[found.left].inside * self.cells[found.right].inside
        share = part_of(above, share)
        self.cells[found.left].posterior += share
        self.cells[found.right].posterior += share
        total += share
    return total
