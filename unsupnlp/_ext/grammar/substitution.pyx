"""Inside scores of a tree-substitution grammar, by the transform of Cohn and Blunsom (2010).

The grammar has infinitely many fragments, but is equal to a finite PCFG with three kinds of symbol:
a site, a node of a fragment that the base is drawing, and a part of a fragment in the table. That
PCFG is never built. Each item of a forest has cells for the first two kinds, and one for each part
that *matches* it, which is made from its children's. An item's cells share a power of two as their
scale.
"""

cimport cython
from libc.math cimport M_LN2, frexp, ldexp, log

from unsupnlp._ext.grammar.forest cimport LEFT, NOTHING, RIGHT, ROOT, RULE, SAME, Forest
from unsupnlp._ext.grammar.fragments cimport NONE, Fragment, FragmentTable, first_with
from unsupnlp._ext.grammar.tensors cimport Rule, RuleTable, find_rule
from unsupnlp._ext.shared.checks cimport require
from unsupnlp._ext.shared.simd cimport (
    flush_denormals, lane_sum, load, restore_denormals, splat, store, vec,
)

import numpy as np

_CELL = np.dtype("f8, f8, i4, i4, i4, i4")
_MATCH = np.dtype("i4, i4, i4")
_ROOT = np.dtype("f8, f8, f8")
_ITEM = np.dtype("i4, i4, i4, i4, i4")

# Beside the best of an item's children. They keep products within range.
cdef double LEAST_CHILD = 1e-12
cdef double LARGEST_MATCH = 1e100
cdef double LEAST_LARGEST = 1e-150


@cython.final
cdef class Transform:
    """A grammar with a table of weighed fragments, and `rules` and `lexical` as its base.

    `backoffs` and `stops` are by subcategory. `lexical`, `word_starts` and `tag_starts` are as in
    `inside_outside.pyx`. `anchors`, laid out as `lexical`, weighs a word that is in a fragment of
    the table, and `word_numbers` gives each word's number there. One thread may use it at a time.
    """

    def __init__(
        self, FragmentTable table, RuleTable rules, backoffs, stops,
        lexical, anchors, word_starts, tag_starts, word_numbers,
    ):
        require(table.sites == rules.firsts[rules.sizes.shape[0]] == len(backoffs) == len(stops))
        require(len(lexical) == len(anchors) and len(word_starts) == len(word_numbers))
        self.table, self.rules = table, rules
        self.roots = np.column_stack([backoffs, np.ones(table.sites), stops]).view(_ROOT).ravel()
        self.lexical, self.anchors, self.word_numbers = lexical, anchors, word_numbers
        self.word_starts, self.tag_starts = word_starts, tag_starts
        cdef float[:, ::1] rows = np.zeros((3, rules.widest + rules.largest + 16), np.float32)
        self.products, self.sums, self.right = rows[0], rows[1], rows[2]
        self.cells = np.zeros(1024, _CELL)
        cdef int which
        for which in range(BLOCKS):  # cell 0 is no item's
            self.cells[1 + which] = Cell(1, 0, NONE, NONE, 0, 0)
        make_room(self)

    def log_likelihoods(self, Forest forest):
        """The log-likelihood of each sentence."""
        self.begin(forest)
        result = np.empty(np.count_nonzero(np.equal(forest.symbols, ROOT)))
        cdef double[::1] likelihoods = result
        cdef Py_ssize_t sentence, root = -1
        with nogil:
            for sentence in range(likelihoods.shape[0]):
                likelihoods[sentence] = self.fill(root + 1, root_of(forest, root + 1))
                root = root_of(forest, root + 1)
        return result

    def best_derivation(self, Forest forest):
        """The log-probability of one sentence's likeliest derivation, and its items' edges."""
        self.maximises = True
        try:
            (best,) = self.log_likelihoods(forest)
        finally:
            self.maximises = False
        cdef Cell cell
        cdef Py_ssize_t index
        edges, stack = [], [item_at(self, forest.symbols.shape[0] - 1).start]
        while stack:
            index = stack.pop()
            cell = self.cells[index]
            edges += [cell.edge] if cell.edge != NONE else []
            stack += filter(None, (cell.left, cell.right))
        choices = np.full(forest.symbols.shape[0], NOTHING, np.int32)
        choices[np.searchsorted(forest.edge_offsets, edges, "right") - 1] = edges
        return best, choices

    cdef int begin(self, Forest forest) except -1:
        """Make ready for the sentences of this forest."""
        roots = np.flatnonzero(np.equal(forest.symbols, ROOT))
        self.forest, self.items = forest, np.zeros(np.diff(roots, prepend=-1).max() + 1, _ITEM)
        self.items[0] = Item(1, 1 + BLOCKS, 1, 0, 0)
        return 0

    cdef double fill(self, Py_ssize_t first, Py_ssize_t root) except? -1 nogil:
        """Fill the cells of the sentence that has these items, and return its log-likelihood."""
        if self.places.shape[0] < self.table.count:
            with gil:
                make_room(self)
        self.first = first
        cdef unsigned mode = flush_denormals()
        try:
            fill_items(self, root)
        finally:
            restore_denormals(mode)
        cdef Item *top = item_at(self, root)
        return log(max(self.cells[top.start].inside, LEAST_LARGEST)) + M_LN2 * top.exponent

    cdef Py_ssize_t match(self, Py_ssize_t edge) except -1 nogil:
        """List in `matches` the fragments that an edge makes, and return how many there are."""
        return list_matches(self, edge)

    cdef int multiply_children(self, Py_ssize_t edge, Rule *rule) except -1 nogil:
        """Find the edge's rule, and fill `products` as a row of its tensor."""
        return multiply(self, edge, rule)


cdef int make_room(Transform self) except -1:
    """For all the fragments that the table can take before it grows."""
    self.places = np.zeros((self.table.fragments.shape[0], 3), np.int32)
    self.matches = np.empty(self.table.fragments.shape[0], _MATCH)
    return 0


cdef int double_cells(Transform self) except -1:
    cdef Py_ssize_t count = self.cells.shape[0]
    if count >= 1 << 30:
        raise MemoryError
    # Not by concatenation, which would make the unused half resident.
    grown = np.empty(2 * count, _CELL)
    grown[:count] = self.cells
    self.cells = grown
    return 0


cdef inline int new_cell(Transform self, Item *item, int fragment) except -1 nogil:
    if item.stop == self.cells.shape[0]:
        with gil:
            double_cells(self)
    self.cells[item.stop] = Cell(0, 0, fragment, NONE, 0, 0)
    item.stop += 1
    return item.stop - 1


cdef inline int cell_for(Transform self, Item *item, int fragment) except -1 nogil:
    """The cell of one of the matches of the item that is being filled."""
    cdef int cell = place_of(self, fragment, item, IN_PARENT)
    if not cell:
        cell = new_cell(self, item, fragment)
        self.places[fragment, IN_PARENT] = cell
    return cell


cdef inline int offer(
    Transform self, int target, double score, int edge, int left, int right
) except -1 nogil:
    """Give a cell one more way to be made."""
    cdef Cell *cell = &self.cells[target]
    if not self.maximises:
        cell.inside += score
    elif score >= cell.inside:
        cell.inside, cell.edge, cell.left, cell.right = score, edge, left, right
    return 0


cdef int __fastcall fill_items(Transform self, Py_ssize_t root) except -1 nogil:
    cdef Py_ssize_t number, _
    cdef Item *item
    for number in range(self.first, root + 1):
        item = item_at(self, number)
        item.start = item.stop = (item - 1).stop
        item.size = self.rules.sizes[self.forest.symbols[number]]
        item.first_subcategory = self.rules.firsts[self.forest.symbols[number]]
        for _ in range(BLOCKS * item.size):
            new_cell(self, item, NONE)
        if self.forest.words[number] == NOTHING:
            add_edges(self, number, item)
        else:
            add_word(self, number, item)
        close_item(self, item)
    return 0


cdef inline int add_word(Transform self, Py_ssize_t number, Item *item) except -1 nogil:
    cdef Py_ssize_t a, cell, start = lexical_start(self, number)
    cdef int fragment = first_with(self.table, word_rule(self, number), 0, False)
    item.exponent = 0
    for a in range(item.size):
        block(self, item, BASE)[a].inside = self.lexical[start + a]
    while fragment != NONE:
        a = self.table.fragments[fragment].root - item.first_subcategory
        if 0 <= a < item.size:
            cell = new_cell(self, item, fragment)
            self.cells[cell].inside = self.anchors[start + a]
        fragment = self.table.fragments[fragment].next
    return 0


cdef inline int add_edges(Transform self, Py_ssize_t number, Item *item) except -1 nogil:
    cdef Py_ssize_t edge, index, first = self.forest.edge_offsets[number]
    cdef Py_ssize_t stop = self.forest.edge_offsets[number + 1]
    cdef double scale, score
    cdef Match found
    item.exponent = edge_exponent(self, first)
    for edge in range(first + 1, stop):
        item.exponent = max(item.exponent, edge_exponent(self, edge))
    for edge in range(first, stop):
        scale = edge_scale(self, edge, item)
        if self.forest.edges[edge, RULE] == SAME:
            add_same(self, edge, item, scale)
            continue
        add_base(self, edge, item, scale)
        for index in range(list_matches(self, edge)):
            found = self.matches[index]
            score = scale * self.cells[found.left].inside * self.cells[found.right].inside
            offer(self, cell_for(self, item, found.fragment), score, edge, found.left, found.right)
    return 0


cdef inline int add_same(Transform self, int edge, Item *item, double scale) except -1 nogil:
    cdef Item *child = item_at(self, self.forest.edges[edge, RIGHT])
    cdef int cell, target
    for cell in range(child.start + BASE * child.size, child.start + (BASE + 1) * child.size):
        offer(self, cell - child.start + item.start, scale * self.cells[cell].inside, edge, 0, cell)
    for cell in range(child.start + BLOCKS * child.size, child.stop):
        target = cell_for(self, item, self.cells[cell].fragment)
        offer(self, target, scale * self.cells[cell].inside, edge, 0, cell)
    return 0


cdef inline int add_base(Transform self, int edge, Item *item, double scale) except -1 nogil:
    cdef Rule rule
    multiply(self, edge, &rule)
    cdef Item *left = item_at(self, self.forest.edges[edge, LEFT])
    cdef Item *right = item_at(self, self.forest.edges[edge, RIGHT])
    cdef Py_ssize_t a, k, target = item.start + BASE * item.size
    cdef const float *row
    cdef vec sums
    for a in range(item.size):
        row = rule.values + a * rule.width
        if self.maximises:
            for k in range(rule.lefts * rule.rights):
                offer(
                    self, target + a, scale * row[k] * self.products[k], edge,
                    left.start + CHILD * left.size + rule.left[k // rule.rights],
                    right.start + CHILD * right.size + rule.right[k % rule.rights],
                )
        elif rule.lefts * rule.rights == 1:
            self.cells[target + a].inside += scale * row[0] * self.products[0]
        else:
            sums = splat(0)
            for k in range(0, rule.width, 8):
                sums = sums + load(&self.products[k]) * load(row + k)
            self.cells[target + a].inside += scale * lane_sum(sums)
    return 0


cdef inline int multiply(Transform self, Py_ssize_t edge, Rule *rule) except -1 nogil:
    find_rule(self.rules, self.forest.edges[edge, RULE], rule)
    cdef Cell *left = block(self, item_at(self, self.forest.edges[edge, LEFT]), CHILD)
    cdef Cell *right = block(self, item_at(self, self.forest.edges[edge, RIGHT]), CHILD)
    cdef Py_ssize_t b, c
    cdef vec weight
    if rule.lefts * rule.rights == 1:
        self.products[0] = left[rule.left[0]].inside * right[rule.right[0]].inside
        return 0
    for c in range(rule.rights):
        self.right[c] = right[rule.right[c]].inside
    for b in range(rule.lefts):
        weight = splat(left[rule.left[b]].inside)
        for c in range(0, rule.rights, 8):  # what spills over is overwritten, or meets padding
            store(&self.products[b * rule.rights + c], weight * load(&self.right[c]))
    return 0


cdef inline Py_ssize_t list_matches(Transform self, Py_ssize_t edge) except -1 nogil:
    cdef int rule = self.forest.edges[edge, RULE]
    cdef Item *left = item_at(self, self.forest.edges[edge, LEFT])
    cdef Item *right = item_at(self, self.forest.edges[edge, RIGHT])
    note_places(self, left, IN_LEFT)
    note_places(self, right, IN_RIGHT)
    cdef int first = first_with(self.table, rule, 0, False)
    cdef Py_ssize_t cell, count = walk_list(self, first, left, right, 0)
    for cell in range(left.start + BLOCKS * left.size, left.stop):
        first = first_with(self.table, rule, self.cells[cell].fragment, False)
        count = walk_list(self, first, left, right, count)
    for cell in range(right.start + BLOCKS * right.size, right.stop):
        first = first_with(self.table, rule, self.cells[cell].fragment, True)
        count = walk_list(self, first, left, right, count)
    return count


cdef inline Py_ssize_t walk_list(
    Transform self, int number, const Item *left, const Item *right, Py_ssize_t count
) except -1 nogil:
    """Add to the first `count` matches those of a list whose children match, and count again."""
    cdef Fragment *fragment
    cdef int on_left, on_right
    while number != NONE:
        fragment = &self.table.fragments[number]
        on_left = place_of(self, fragment.left, left, IN_LEFT)
        on_right = place_of(self, fragment.right, right, IN_RIGHT)
        if on_left and on_right:
            self.matches[count] = Match(number, on_left, on_right)
            count += 1
        number = fragment.next
    return count


cdef inline int close_item(Transform self, Item *item) except -1 nogil:
    """Make the item's sites and children from its other cells, and scale them all."""
    cdef int a, cell, shift, base = item.start + BASE * item.size
    cdef int child = item.start + CHILD * item.size
    cdef Root *roots = &self.roots[item.first_subcategory]
    cdef Fragment *fragment
    cdef double score, largest = LEAST_LARGEST
    for a in range(item.size):
        score = roots[a].backoff * self.cells[base + a].inside
        offer(self, item.start + a, score, NONE, 0, base + a)
    for cell in range(item.start + BLOCKS * item.size, item.stop):
        fragment = &self.table.fragments[self.cells[cell].fragment]
        if fragment.weight:
            score = fragment.weight * self.cells[cell].inside
            offer(self, item.start + fragment.root - item.first_subcategory, score, NONE, 0, cell)
    for a in range(item.size):
        self.cells[item.start + a].inside *= roots[a].share
        score = self.cells[item.start + a].inside
        offer(self, child + a, roots[a].stop * score, NONE, 0, item.start + a)
        offer(self, child + a, (1 - roots[a].stop) * self.cells[base + a].inside, NONE, 0, base + a)
        largest = max(largest, self.cells[child + a].inside)
    frexp(largest, &shift)
    item.exponent += shift
    score = ldexp(1, -shift)
    for cell in range(item.start, item.stop):
        self.cells[cell].inside = min(score * self.cells[cell].inside, LARGEST_MATCH)
    for a in range(item.size):
        self.cells[child + a].inside = max(self.cells[child + a].inside, LEAST_CHILD)
    return 0
