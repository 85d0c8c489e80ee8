"""Brown's algorithm: again and again, merges the two classes whose merging loses least likelihood.

Words that have not yet come in share one class, which like the boundary's is never merged. With
f(x) = x ln x and g(a, b) = f(a) + f(b) - f(a + b), the loss of merging classes i and j is the sum
of g over their counts with each class on either side, put right for the four counts among i and j
themselves, less 2 g of their sizes. Since g is zero unless both counts are above zero, a change to
one count changes only the losses of its two classes. So a word costs its neighbours times the
classes, and not the classes squared.

Threads cannot share so small a step through a queue. Each has a merger with its own copy of the
counts, and of n threads, number t keeps the losses of the pairs whose i + j is t modulo n. They
meet once for each merge, to compare their cheapest. Who keeps a loss changes none of its bits.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.tagging.neighbours cimport AFTER, BEFORE
from unsupnlp._ext.tagging.partition cimport Context, Partition, gather, x_log_x

import numpy as np


cdef extern from "<sched.h>" nogil:
    int sched_yield()

cdef extern from * nogil:
    """
    #define publish(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
    #define observe(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
    """
    void publish(int64_t *place, int64_t value)
    int64_t observe(const int64_t *place)


# What a thread offers at a meeting. It fills a cache line.
cdef struct Offer:
    int64_t meeting
    double loss
    int64_t low, high
    int64_t padding[4]


@cython.final
cdef class Merger:
    """The partition's last class before the boundary's is that of the words still to come.

    `shared` holds the sums of g for the other classes, the *slots*, and is updated in place. It is
    by the lower slot, and the higher one divided by the number of threads.

    `table` is shared by the threads: 2 rows of 8 zeros for each. This one is `number` among them.
    """

    cdef Partition partition
    cdef Context context
    cdef int slots, number, shift, mask
    cdef double[:, ::1] shared, own
    cdef double[::1] bounds  # no loss in a row is less
    cdef int32_t[::1] present
    cdef int64_t[:, :, ::1] table
    cdef int64_t meetings

    def __init__(
        self, Partition partition, double[:, ::1] shared, int64_t[:, :, ::1] table, int number
    ):
        self.partition, self.context = partition, Context(partition.width)
        self.slots, self.shared = partition.count - 1, shared
        self.table, self.number, self.mask = table, number, table.shape[0] - 1
        self.shift = int(self.mask).bit_length()
        require(0 <= number < table.shape[0] == 1 << self.shift)
        require(table.shape[1] == 2 and table.shape[2] * 8 == sizeof(Offer))
        require(shared.shape[0] == self.slots <= shared.shape[1] << self.shift)
        self.own = np.full((self.slots, shared.shape[1]), np.inf)
        self.bounds, self.present = np.full(self.slots, -np.inf), np.empty(self.slots + 1, np.int32)
        cdef int slot
        with nogil:
            for slot in range(self.slots):
                self.refresh_row(slot)

    def give_up(self):
        """Make the other threads fail at their next meeting, and not wait for this one."""
        publish(&self.table[self.number, 0, 0], -1)
        publish(&self.table[self.number, 1, 0], -1)

    def add_terms(self, int other):
        """Add one class's terms to `shared`. From zeros, all classes' terms make it whole."""
        require(0 <= other <= self.partition.count and not self.mask)
        cdef int side, i, j, found
        cdef const int32_t *counts
        with nogil:
            for side in range(2):
                counts = &self.partition.pairs[side, other, 0]
                found = self.list_present(counts, 0)
                for i in range(found):
                    for j in range(i + 1, found):
                        self.shared[self.present[i], self.present[j]] += self.joint(
                            counts[self.present[i]], counts[self.present[j]]
                        )

    def bring_in(self, Py_ssize_t start, Py_ssize_t stop):
        """Give each word an empty slot, and merge two whenever none is left."""
        require(0 <= start <= stop <= self.partition.frequencies.shape[0])
        require(self.empty_slot() < self.slots > 1)
        require((np.asarray(self.partition.classes)[start:stop] == self.slots).all())
        cdef Py_ssize_t word
        cdef int kept
        with nogil:
            for word in range(start, stop):
                self.move_word(word, self.empty_slot())
                if self.empty_slot() == self.slots:
                    self.merge_best(&kept, word + 1)

    def merge(self):
        """Merge the best two slots, and return the one that is kept and the one that is emptied."""
        cdef int kept, emptied
        require(np.count_nonzero(self.partition.sizes[:self.slots]) > 1)
        with nogil:
            emptied = self.merge_best(&kept, self.partition.frequencies.shape[0])
        return kept, emptied

    cdef inline double joint(self, int a, int b) noexcept nogil:
        cdef double apart = x_log_x(self.partition, a) + x_log_x(self.partition, b)
        return apart - x_log_x(self.partition, a + b)

    cdef int empty_slot(self) except -1 nogil:
        cdef int slot = 0
        while slot < self.slots and self.partition.sizes[slot]:
            slot += 1
        return slot

    cdef inline int first_partner(self, int i) noexcept nogil:
        """The lowest slot whose pair with i this thread keeps. The rest follow evenly."""
        return (self.number - i) & self.mask

    cdef inline int list_present(self, const int32_t *counts, int slot) except -1 nogil:
        cdef int found = 0, slots = self.slots, step = self.mask + 1
        cdef int32_t *present = &self.present[0]
        while slot < slots:
            present[found] = slot
            found += counts[slot] != 0
            slot += step
        return found

    cdef int refresh_row(self, int i) except -1 nogil:
        """Compute the parts of a slot's losses that are not in `shared`."""
        cdef int ii = self.partition.pairs[BEFORE, i, i], ij, ji, jj, low, high
        cdef int j = self.first_partner(i)
        cdef double loss
        while j < self.slots:
            low, high, loss = min(i, j), max(i, j) >> self.shift, INFINITY
            if i != j and self.partition.sizes[i] and self.partition.sizes[j]:
                ij, ji = self.partition.pairs[BEFORE, i, j], self.partition.pairs[AFTER, i, j]
                jj = self.partition.pairs[BEFORE, j, j]
                loss = self.joint(ii + ij, ji + jj) - self.joint(ii, ji) - self.joint(ij, jj)
                loss -= 2 * self.joint(self.partition.sizes[i], self.partition.sizes[j])
                self.bounds[low] = min(self.bounds[low], loss + self.shared[low, high])
            self.own[low, high] = loss
            j += self.mask + 1
        return 0

    cdef int change(self, int side, int other, int own, int amount) except -1 nogil:
        """Change the count of `other` on this side of `own`, and `shared` with it."""
        cdef int old = self.partition.pairs[side, other, own]
        if amount:
            self.change_terms(own, &self.partition.pairs[side, other, 0], old, old + amount)
            self.change_terms(other, &self.partition.pairs[1 - side, own, 0], old, old + amount)
            self.partition.pairs[side, other, own] = old + amount
            self.partition.pairs[1 - side, own, other] = old + amount
        return 0

    cdef inline int change_terms(
        self, int i, const int32_t *counts, int old, int new
    ) except -1 nogil:
        cdef int index, j, low, high
        cdef double term, step = x_log_x(self.partition, new) - x_log_x(self.partition, old)
        if i >= self.slots:
            return 0
        for index in range(self.list_present(counts, self.first_partner(i))):
            j = self.present[index]
            if j != i:
                low, high = min(i, j), max(i, j) >> self.shift
                term = self.shared[low, high] + step + x_log_x(self.partition, old + counts[j])
                term -= x_log_x(self.partition, new + counts[j])
                self.shared[low, high] = term
                self.bounds[low] = min(self.bounds[low], term + self.own[low, high])
        return 0

    cdef int move_word(self, Py_ssize_t word, int slot) except -1 nogil:
        cdef int side, index, other, sign, own
        gather(self.partition, self.context, word)
        for sign in range(-1, 2, 2):
            own = slot if sign > 0 else self.slots
            for side in range(2):
                for index in range(self.context.present_count[side]):
                    other = self.context.present[side, index]
                    self.change(side, other, own, sign * self.context.counts[side, other])
            self.change(BEFORE, own, own, sign * self.partition.repeats[word])
            self.partition.sizes[own] += sign * self.partition.frequencies[word]
        self.partition.classes[word] = slot
        return self.refresh_row(slot)

    cdef int find_own_best(self, Offer *offer) except -1 nogil:
        """This thread's first cheapest pair. Rows are read until a bound is exact."""
        cdef int i, j, best
        cdef double loss, bound
        while True:
            best = 0
            for i in range(self.slots):
                if self.bounds[i] < self.bounds[best]:
                    best = i
            bound, offer.loss, offer.low = self.bounds[best], INFINITY, best
            j = best + 1 + self.first_partner(2 * best + 1)
            while j < self.slots:
                loss = self.shared[best, j >> self.shift] + self.own[best, j >> self.shift]
                if loss < offer.loss:
                    offer.loss, offer.high = loss, j
                j += self.mask + 1
            self.bounds[best] = offer.loss
            if offer.loss <= bound:
                return 0

    cdef int find_best(self, int *partner) except -1 nogil:
        """The lower slot of the cheapest merge. Meetings take turns at two rows of the table."""
        cdef int thread, patience = 1000
        self.meetings += 1
        cdef Offer *offer = <Offer *> &self.table[self.number, self.meetings % 2, 0]
        cdef Offer *best = offer
        self.find_own_best(offer)
        publish(&offer.meeting, self.meetings)
        for thread in range(self.mask + 1):
            offer = <Offer *> &self.table[thread, self.meetings % 2, 0]
            while observe(&offer.meeting) != self.meetings:
                if observe(&offer.meeting) < 0:
                    with gil:
                        raise InterruptedError("another thread has given up")
                patience -= patience > 0
                if not patience:
                    sched_yield()
            if offer.loss < best.loss or offer.loss == best.loss and (
                offer.low * self.slots + offer.high < best.low * self.slots + best.high
            ):
                best = offer
        partner[0] = best.high
        return best.low

    cdef int merge_best(self, int *kept, Py_ssize_t words) except -1 nogil:
        cdef int side, other, count, emptied, into = self.find_best(&emptied)
        cdef Py_ssize_t word
        if self.partition.sizes[into] < self.partition.sizes[emptied]:
            into, emptied = emptied, into
        for side in range(2):
            for other in range(self.partition.count + 1):
                count = self.partition.pairs[side, other, emptied]
                self.change(side, other, emptied, -count)
                self.change(side, other, into, count)
        self.partition.sizes[into] += self.partition.sizes[emptied]
        self.partition.sizes[emptied], kept[0] = 0, into
        other = self.first_partner(emptied)
        while other < self.slots:  # all but rounding errors has been taken out
            self.shared[min(other, emptied), max(other, emptied) >> self.shift] = 0
            other += self.mask + 1
        self.refresh_row(emptied)
        self.refresh_row(into)
        cdef unsigned short *classes = &self.partition.classes[0]
        for word in range(words):
            classes[word] = into if classes[word] == emptied else classes[word]
        return emptied
