"""The blocked Metropolis-Hastings sampler of a treebank's fragments (Cohn and Blunsom 2010).

A tree's customers leave their restaurants. A whole new derivation is drawn from the grammar that
the other trees make, and its customers come in. That proposal ignores how the tree's own fragments
make each other likelier, which the test of acceptance corrects. A refusal restores the seating.

A node's *mark* is twice its subcategory, plus one if it is the root of a fragment.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int16_t, int32_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.grammar.forest cimport LEFT, NOTHING, RIGHT, RULE, Forest
from unsupnlp._ext.grammar.fragments cimport NONE, Fragment, FragmentTable
from unsupnlp._ext.grammar.substitution cimport (
    BLOCKS, CHILD, SITE, Cell, Item, Root, Transform, block, item_at, lexical_start, root_of,
    word_rule,
)
from unsupnlp._ext.grammar.tensors cimport Rule, find_rule
from unsupnlp._ext.pitman_yor.restaurant cimport (
    Bin, Dish, Franchise, Path, Tally, add_to_tallies, probability, put_tables, take_table,
)
from unsupnlp._ext.shared.common cimport Product, bits_of, log_of, multiply_by, require

import numpy as np

_RECORD = np.dtype("f8, i4, i4")  # a customer or a node

# A huge fragment's base probability is no less. It cancels in the test of acceptance.
cdef double LEAST_BASE = 1e-80


# A fragment of a derivation, its base probability, and the size of its table with it.
cdef struct Customer:
    double base
    int32_t fragment, size


# What is known of a node of the tree at hand.
cdef struct Node:
    double base  # of the part of its fragment from here down
    int32_t part  # that part's number; while drawing, the part that it must be, or NONE
    int32_t mark  # in the proposal


@cython.final
cdef class Sampler:
    """Moves the customers of `franchise`, whose dishes are the numbers of the grammar's table.

    A subcategory has a restaurant and a symbol has a level, which its site's dish shows.
    """

    cdef Transform grammar
    cdef FragmentTable table
    cdef Franchise franchise
    cdef bitgen_t *bits
    cdef Node[::1] nodes
    cdef Customer[::1] old, new
    cdef readonly double log_likelihood
    """The sum over the trees so far of each one's log-probability, given all the others."""
    cdef readonly Py_ssize_t trees, accepted

    def __init__(self, Transform grammar, Franchise franchise):
        self.grammar, self.table, self.franchise = grammar, grammar.table, franchise
        require(franchise.dishes.shape[0] == self.table.count)
        cdef Py_ssize_t number
        with nogil:
            for number in range(self.table.count):
                weigh(self, number)

    def sweep(self, Forest trees, int16_t[::1] marks, generator, bint seated):
        """Redraw the trees' `marks`. If not yet `seated`, each just takes its first proposal."""
        require(marks.shape[0] == trees.symbols.shape[0])
        self.grammar.begin(trees)
        self.bits = bits_of(generator)
        self.nodes, self.old, self.new = np.zeros((3, self.grammar.items.shape[0]), _RECORD)
        cdef Py_ssize_t root, first = 0
        with nogil:
            while first < marks.shape[0]:
                root = root_of(trees, first)
                self.accepted += redraw(self, first, root, &marks[first], seated)
                self.trees += 1
                first = root + 1


cdef int redraw(
    Sampler self, Py_ssize_t first, Py_ssize_t root, int16_t *marks, bint seated
) except -1 nogil:
    """One step for one tree. Says whether the proposal was accepted."""
    cdef Py_ssize_t index, old_count = 0, new_count
    cdef Product odds = Product(0, 1)
    self.grammar.first = first
    if seated:
        for index in range(root + 1 - first):
            self.nodes[index].mark = marks[index]
        old_count = list_customers(self, root, &self.old[0])
    for index in range(old_count - 1, -1, -1):
        leave(self, &self.old[index])
        multiply_by(&odds, 1 / chance_of(self, &self.old[index]))
    self.log_likelihood += self.grammar.fill(first, root)
    propose(self, root)
    new_count = list_customers(self, root, &self.new[0])
    for index in range(old_count):
        multiply_by(&odds, chance_of(self, &self.old[index]))
    for index in range(new_count):
        multiply_by(&odds, 1 / chance_of(self, &self.new[index]))
    for index in range(new_count):
        multiply_by(&odds, join(self, &self.new[index]))
    if not seated or log(draw(self)) < log_of(&odds):
        for index in range(root + 1 - first):
            marks[index] = self.nodes[index].mark
        return True
    for index in range(new_count - 1, -1, -1):
        resize(self, self.new[index].fragment, self.new[index].size, self.new[index].size - 1)
    for index in range(old_count):
        resize(self, self.old[index].fragment, self.old[index].size - 1, self.old[index].size)
    return False


cdef inline double draw(Sampler self) noexcept nogil:
    return self.bits.next_double(self.bits.state)


cdef inline Node *node_at(Sampler self, Py_ssize_t item) except NULL nogil:
    return &self.nodes[item - self.grammar.first]


cdef int propose(Sampler self, Py_ssize_t root) except -1 nogil:
    """Draw each node's mark from the inside scores, from the root down."""
    cdef Py_ssize_t item, edge
    cdef Node *node
    cdef Fragment *part
    node_at(self, root).mark = 1
    for item in range(root, self.grammar.first - 1, -1):
        node = node_at(self, item)
        if node.mark & 1:
            node.part = draw_fragment(self, item_at(self.grammar, item), node.mark >> 1)
        if self.grammar.forest.words[item] != NOTHING:
            continue
        edge = self.grammar.forest.edge_offsets[item]
        if node.part == NONE:
            draw_children(self, edge, node.mark >> 1)
        else:
            part = &self.table.fragments[node.part]
            follow(self, self.grammar.forest.edges[edge, LEFT], part.left)
            follow(self, self.grammar.forest.edges[edge, RIGHT], part.right)
    return 0


cdef inline int draw_fragment(Sampler self, const Item *item, int a) except -2 nogil:
    """One of the table's for a site, or NONE for one that the base is to draw."""
    cdef int subcategory = item.first_subcategory + a
    cdef double left = draw(self) * block(self.grammar, item, SITE)[a].inside
    cdef Py_ssize_t index
    cdef Cell *cell
    cdef Fragment *fragment
    left /= self.grammar.roots[subcategory].share
    for index in range(item.start + BLOCKS * item.size, item.stop):
        cell = &self.grammar.cells[index]
        fragment = &self.table.fragments[cell.fragment]
        if fragment.root == subcategory:
            left -= fragment.weight * cell.inside
            if left < 0:
                return cell.fragment
    return NONE


cdef inline int follow(Sampler self, Py_ssize_t item, int part) except -1 nogil:
    """Mark a node as a fragment of the table has it."""
    cdef int a
    if item != NOTHING:
        a = self.table.fragments[part].root - item_at(self.grammar, item).first_subcategory
        node_at(self, item).mark = 2 * a + (part < self.table.sites)
        node_at(self, item).part = part
    return 0


cdef inline int draw_children(Sampler self, Py_ssize_t edge, int a) except -1 nogil:
    """Draw the subcategories of the children of a node that the base expands."""
    cdef Rule rule
    self.grammar.multiply_children(edge, &rule)
    cdef const float *row = rule.values + a * rule.width
    cdef Py_ssize_t k = 0, last = rule.lefts * rule.rights - 1
    cdef double left = 0
    if last:
        for k in range(last + 1):
            left += <double> row[k] * self.grammar.products[k]
        left *= draw(self)
        for k in range(last + 1):
            left -= <double> row[k] * self.grammar.products[k]
            if left < 0:
                break
    draw_stop(self, self.grammar.forest.edges[edge, LEFT], rule.left[k // rule.rights])
    return draw_stop(self, self.grammar.forest.edges[edge, RIGHT], rule.right[k % rule.rights])


cdef inline int draw_stop(Sampler self, Py_ssize_t number, int a) except -1 nogil:
    if number == NOTHING:
        return 0
    cdef Item *item = item_at(self.grammar, number)
    cdef double stop = self.grammar.roots[item.first_subcategory + a].stop
    cdef double stopping = stop * block(self.grammar, item, SITE)[a].inside
    cdef bint stops = draw(self) * block(self.grammar, item, CHILD)[a].inside < stopping
    node_at(self, number).mark, node_at(self, number).part = 2 * a + stops, NONE
    return 0


cdef Py_ssize_t list_customers(Sampler self, Py_ssize_t root, Customer *customers) except -1 nogil:
    """List the fragments that the nodes' marks make, and return how many there are."""
    cdef Py_ssize_t item, edge, count = 0
    cdef int a, rule, left, right
    cdef Node *node
    for item in range(self.grammar.first, root + 1):
        node = node_at(self, item)
        a = node.mark >> 1
        if self.grammar.forest.words[item] != NOTHING:
            rule, left, right = word_rule(self.grammar, item), 0, 0
            node.base = self.grammar.lexical[lexical_start(self.grammar, item) + a]
        else:
            edge = self.grammar.forest.edge_offsets[item]
            rule = self.grammar.forest.edges[edge, RULE]
            node.base = rule_weight(self, edge, a)
            left = attach(self, self.grammar.forest.edges[edge, LEFT], node)
            right = attach(self, self.grammar.forest.edges[edge, RIGHT], node)
        node.part = self.table.number_of(rule, subcategory_of(self, item), left, right)
        if node.mark & 1:
            open_dish(self, node.part)
            customers[count] = Customer(max(node.base, LEAST_BASE), node.part, 0)
            count += 1
    return count


cdef inline int subcategory_of(Sampler self, Py_ssize_t item) except -1 nogil:
    cdef int first = self.grammar.rules.firsts[self.grammar.forest.symbols[item]]
    return first + (node_at(self, item).mark >> 1)


cdef inline int attach(Sampler self, Py_ssize_t child, Node *parent) except -1 nogil:
    """Add a child to its parent's base probability, and return its number as that one's part."""
    if child == NOTHING:
        return 0
    cdef int subcategory = subcategory_of(self, child)
    cdef Node *node = node_at(self, child)
    if node.mark & 1:
        parent.base *= self.grammar.roots[subcategory].stop
        return subcategory
    parent.base *= (1 - self.grammar.roots[subcategory].stop) * node.base
    return node.part


cdef inline double rule_weight(Sampler self, Py_ssize_t edge, int a) except -1 nogil:
    cdef Rule rule
    find_rule(self.grammar.rules, self.grammar.forest.edges[edge, RULE], &rule)
    cdef Py_ssize_t b = 0, c = 0, left = self.grammar.forest.edges[edge, LEFT]
    cdef Py_ssize_t right = self.grammar.forest.edges[edge, RIGHT]
    while b < rule.lefts - 1 and rule.left[b] != node_at(self, left).mark >> 1:
        b += 1
    while c < rule.rights - 1 and rule.right[c] != node_at(self, right).mark >> 1:
        c += 1
    return rule.values[a * rule.width + b * rule.rights + c]


cdef int add_dishes(Franchise franchise, int count) except -1:
    dishes = np.asarray(franchise.dishes)
    franchise.dishes = np.concatenate([dishes, np.zeros(count, dishes.dtype)])
    return 0


cdef inline int open_dish(Sampler self, int fragment) except -1 nogil:
    """Give a fragment's dish the restaurant of its root."""
    if fragment >= self.franchise.dishes.shape[0]:
        with gil:
            add_dishes(self.franchise, fragment)
    if not self.franchise.dishes[fragment].tally.customers:
        self.franchise.dishes[fragment] = self.franchise.dishes[self.table.fragments[fragment].root]
    return 0


cdef inline double chance_of(Sampler self, const Customer *customer) except -1 nogil:
    cdef Fragment *fragment = &self.table.fragments[customer.fragment]
    cdef Root *root = &self.grammar.roots[fragment.root]
    return (fragment.weight + root.backoff * customer.base) * root.share


cdef inline int leave(Sampler self, Customer *customer) except -1 nogil:
    customer.size = take_table(self.franchise, customer.fragment, 0, self.bits)
    return settle(self, customer.fragment, customer.size, customer.size - 1)


cdef inline double join(Sampler self, Customer *customer) except -1 nogil:
    """Seat a customer, and return the probability that it had."""
    cdef Path path
    cdef double chance = probability(self.franchise, customer.fragment, customer.base, &path)
    cdef int level = self.franchise.dishes[customer.fragment].level
    customer.size = 1
    if path.opening[0] < 1 and draw(self) >= path.opening[0]:
        customer.size += take_table(
            self.franchise, customer.fragment, self.franchise.settings[level, 0], self.bits
        )
    settle(self, customer.fragment, customer.size - 1, customer.size)
    return chance


cdef int resize(Sampler self, int fragment, int before, int after) except -1 nogil:
    """Change the size of one table. Size 0 is no table."""
    cdef int32_t *link = &self.franchise.dishes[fragment].first_bin
    cdef Bin *entry
    if before:
        while self.franchise.bins[link[0]].size != before:
            link = &self.franchise.bins[link[0]].next
        entry = &self.franchise.bins[link[0]]
        entry.count -= 1
        if not entry.count:
            link[0], entry.next, self.franchise.spare_bin = (
                entry.next, self.franchise.spare_bin, link[0]
            )
    return settle(self, fragment, before, after)


cdef inline int settle(Sampler self, int fragment, int before, int after) except -1 nogil:
    """Put back a table that was taken out of its bin, with its new size."""
    if after:
        put_tables(self.franchise, fragment, after, 1)
    add_to_tallies(self.franchise, fragment, after - before, (after > 0) - (before > 0))
    return weigh(self, fragment)


cdef inline int weigh(Sampler self, int fragment) except -1 nogil:
    """Bring the grammar up to date with a dish and its restaurant."""
    cdef Dish *dish = &self.franchise.dishes[fragment]
    cdef Tally *total = &self.franchise.totals[dish.restaurant]
    cdef Root *root = &self.grammar.roots[dish.restaurant]
    cdef double discount = self.franchise.settings[dish.level, 0]
    cdef double strength = self.franchise.settings[dish.level, 1]
    self.table.fragments[fragment].weight = dish.tally.customers - discount * dish.tally.tables
    root.backoff = strength + discount * total.tables
    root.share = 1 / (strength + total.customers)
    return 0
