from libc.math cimport ldexp
from libc.stdint cimport int32_t

from unsupnlp._ext.grammar.forest cimport LEFT, NOTHING, RIGHT, ROOT, Forest
from unsupnlp._ext.grammar.fragments cimport FragmentTable
from unsupnlp._ext.grammar.tensors cimport Rule, RuleTable


# An item's first cells are three blocks, each with a cell for each of its subcategories.
cdef enum:
    SITE  # as the root of any fragment
    BASE  # as a node that the base expands
    CHILD  # as a child of such a node: the base stops, and makes it a site, or goes on
    BLOCKS  # the later cells are its matches


cdef struct Cell:
    double inside, posterior
    int32_t fragment  # of a match
    int32_t edge, left, right  # in Viterbi's search: the best edge, and the best cells below


# A fragment that an edge makes, and the cells of its children.
cdef struct Match:
    int32_t fragment, left, right


# By subcategory: P(fragment) = (its weight + backoff * P(it under the base)) * share.
cdef struct Root:
    double backoff, share, stop


cdef struct Item:
    int32_t start, stop, size, first_subcategory, exponent


cdef class Transform:
    cdef FragmentTable table
    cdef RuleTable rules
    cdef Root[::1] roots
    cdef const float[::1] lexical, anchors
    cdef const int32_t[::1] word_starts, tag_starts, word_numbers
    cdef bint maximises

    # Of the sentence at hand, whose items run from `first`. Slot 0 is of the item that is nothing.
    cdef Forest forest
    cdef Py_ssize_t first
    cdef Item[::1] items
    cdef Cell[::1] cells
    cdef Match[::1] matches
    cdef int32_t[:, ::1] places
    cdef float[::1] products, sums, right

    cdef int begin(self, Forest forest) except -1
    cdef double fill(self, Py_ssize_t first, Py_ssize_t root) except? -1 nogil
    cdef Py_ssize_t match(self, Py_ssize_t edge) except -1 nogil
    cdef int multiply_children(self, Py_ssize_t edge, Rule *rule) except -1 nogil


# The columns of `places`: a fragment's cell in an edge's parent, left child and right child.
cdef enum:
    IN_PARENT
    IN_LEFT
    IN_RIGHT


cdef inline Item *item_at(Transform self, Py_ssize_t item) except NULL nogil:
    return &self.items[0 if item == NOTHING else item - self.first + 1]


cdef inline Cell *block(Transform self, const Item *item, int which) except NULL nogil:
    return &self.cells[item.start + which * item.size]


cdef inline Py_ssize_t root_of(Forest forest, Py_ssize_t item) except -1 nogil:
    """The last item of the sentence that has this one."""
    while forest.symbols[item] != ROOT:
        item += 1
    return item


cdef inline Py_ssize_t lexical_start(Transform self, Py_ssize_t item) except -1 nogil:
    cdef Py_ssize_t row = self.word_starts[self.forest.words[item]]
    return row + self.tag_starts[self.forest.symbols[item]]


cdef inline int word_rule(Transform self, Py_ssize_t item) except -1 nogil:
    """What a tag's item has in place of a rule."""
    return self.rules.count + self.word_numbers[self.forest.words[item]]


cdef inline int note_places(Transform self, const Item *item, int column) except -1 nogil:
    cdef Py_ssize_t cell
    for cell in range(item.start + BLOCKS * item.size, item.stop):
        self.places[self.cells[cell].fragment, column] = cell
    return 0


cdef inline int place_of(
    Transform self, int fragment, const Item *item, int column
) except -1 nogil:
    """The item's cell for a site or a fragment, or 0. What other items noted is told apart."""
    if fragment < self.table.sites:
        return item.start + fragment - item.first_subcategory
    cdef int cell = self.places[fragment, column]
    if item.start + BLOCKS * item.size <= cell < item.stop:
        return cell if self.cells[cell].fragment == fragment else 0
    return 0


cdef inline int edge_exponent(Transform self, Py_ssize_t edge) except? -1 nogil:
    cdef int left = item_at(self, self.forest.edges[edge, LEFT]).exponent
    return left + item_at(self, self.forest.edges[edge, RIGHT]).exponent


cdef inline double edge_scale(Transform self, Py_ssize_t edge, const Item *item) except -1 nogil:
    """What brings a product of an edge's children to the scale of its item."""
    cdef int exponent = edge_exponent(self, edge) - item.exponent
    return ldexp(1, exponent) if exponent else 1
