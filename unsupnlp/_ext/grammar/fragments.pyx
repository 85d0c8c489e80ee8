"""The fragments of a tree-substitution grammar, numbered so that equal parts are kept once.

The first numbers are *sites*, one for each subcategory: places where another fragment must be
substituted. Any later one is a row of (rule, root subcategory, left child, right child), and its
children are earlier numbers. Site 0 stands for nothing. A tag with its word has no children, and
its rule is the word's number after those of all the rules.

A fragment is listed under its rule and its later child, which is seldom the commoner one, or under
its rule alone if both are sites. So the lists that matching walks are short.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.checks cimport require

import numpy as np

_COLUMNS = "rule", "root", "left", "right"
_FRAGMENT = np.dtype(
    [*((name, np.int32) for name in (*_COLUMNS, "next")), ("keys", np.uint32), ("weight", float)]
)
_SLOT = np.dtype([("key", np.int64), ("first", np.int32)], align=True)


@cython.final
cdef class FragmentTable:
    def __init__(self, int sites, Py_ssize_t room):
        """A table of sites alone, which grows when it has more than `room` fragments."""
        fragments = np.zeros(1 << int(sites + room).bit_length(), _FRAGMENT)
        fragments["root"][:sites] = np.arange(sites)
        self.fragments, self.slots = fragments, _empty_slots(2 * len(fragments))
        self.sites = self.count = sites

    def add(self, const int32_t[:, ::1] rows):
        """Take in another table's `rows`, and return the number here of each number there."""
        require(rows.shape[1] == 4)
        result = np.arange(self.sites + rows.shape[0], dtype=np.int32)
        cdef int32_t[::1] numbers = result
        cdef Py_ssize_t row
        with nogil:
            for row in range(rows.shape[0]):
                numbers[self.sites + row] = self.number_of(
                    rows[row, 0], rows[row, 1], numbers[rows[row, 2]], numbers[rows[row, 3]]
                )
        return result

    def rows(self):
        """All but the sites."""
        fragments = np.asarray(self.fragments)[self.sites:self.count]
        return np.column_stack([fragments[name] for name in _COLUMNS])

    def weigh(self, const double[::1] weights):
        """Give each number its probability as a whole fragment."""
        require(weights.shape[0] == self.count)
        np.asarray(self.fragments)["weight"][:self.count] = weights

    def as_parts(self, const double[::1] counts):
        """How often each number is a part of the fragments that have these counts."""
        require(counts.shape[0] == self.count)
        result = np.zeros(self.count)
        cdef double[::1] parts = result
        cdef Py_ssize_t number
        with nogil:
            for number in range(self.count - 1, self.sites - 1, -1):
                parts[self.fragments[number].left] += counts[number] + parts[number]
                parts[self.fragments[number].right] += counts[number] + parts[number]
        return result

    cdef int32_t number_of(self, int rule, int root, int left, int right) except -1 nogil:
        """Find a fragment, or add it."""
        if self.count == self.fragments.shape[0]:
            with gil:
                self.grow()
        cdef int child = max(left, right) if max(left, right) >= self.sites else 0
        cdef int64_t key = key_of(rule, child, child and right > left)
        cdef Slot *slot = &self.slots[slot_of(self, key)]
        cdef int32_t number = slot.first
        cdef Fragment *found
        while number != NONE:
            found = &self.fragments[number]
            if found.root == root and found.left == left and found.right == right:
                return number
            number = found.next
        self.fragments[self.count] = Fragment(rule, root, left, right, slot.first, 0, 0)
        self.fragments[child].keys |= bit_of(key)
        slot.key, slot.first = key, self.count
        self.count += 1
        return slot.first

    cdef int grow(self) except -1:
        cdef Slot[::1] old = self.slots
        cdef Py_ssize_t slot
        self.fragments = np.concatenate([self.fragments, np.zeros(self.count, _FRAGMENT)])
        self.slots = _empty_slots(2 * old.shape[0])
        for slot in range(old.shape[0]):
            if old[slot].key:
                self.slots[slot_of(self, old[slot].key)] = old[slot]
        return 0


def _empty_slots(count):
    slots = np.zeros(count, _SLOT)
    slots["first"] = NONE
    return slots
