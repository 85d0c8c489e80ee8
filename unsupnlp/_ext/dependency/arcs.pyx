"""A conditional random field over projective trees, which learns from partial, weighted heads.

An arc's score is a fixed prior on its tags and length, and the sum of some hashed `weights`. Each
template has a key for a word as a head and one for it as a dependent. The two keys together give a
place in `weights`, and the slots from there on are for the arc's side, its length, and for the
first few templates, the tags between its ends. After the `pairs`, each key stands by itself.
`siblings.pxd` has the other factors and the sums. If words have vectors, the last weights are those
of `products.pxd`.

A known head multiplies the word's other arcs by its `doubt`. So arcs that cross, or that contradict
each other, cost a factor and are never impossible. The gradient is the difference between the
features' expectations with those factors and without.
"""

cimport cython
from libc.math cimport fabs, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport labs
from libc.string cimport memset

from unsupnlp._ext.dependency.eisner cimport best_tree
from unsupnlp._ext.dependency.products cimport (
    Products, add_gradient, arc_product, count_weights, place_products, project, update_products,
)
from unsupnlp._ext.dependency.siblings cimport (
    NONE, STATES, Chart, inside, outside, place_spans,
)
from unsupnlp._ext.shared.checks cimport require
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, larger, load, restore_denormals, splat, store, vec, vec_exp,
)
from unsupnlp._ext.tagging.adagrad cimport ascend, kept

import numpy as np

cdef enum:
    # Slots, each kind of which has one run for the left and one for the right.
    SIDE = 0
    LENGTH = 2
    LIKE_HEAD = 18
    LIKE_DEPENDENT = 24
    BETWEEN = 30
    ROOT = 98
    # A single key has only the slots before LIKE_HEAD, which fit in so many.
    SINGLE = 24
    # How many of the first templates have the slots for rivals, and for all tags between.
    WITH_RIVALS = 4
    WITH_BETWEEN = 1
    # A longer arc has only those, if its head is seldom one or has more words of its tag between.
    NEAR = 2
    MOST_RIVALS = 3
    PREFETCHED = 16
    PAIRS = STATES * STATES
    SIBLINGS = 2 * STATES * PAIRS
    NO_HEAD = -1
    ANY_WORD = -2

SLOTS = ROOT + 1
TAGS = NONE
UNKNOWN, NOT_ROOT = NO_HEAD, ANY_WORD

cdef float FLOOR = -20
cdef double LEAST_GRADIENT = 0.004
cdef int[16] LENGTH_BINS = [0, 0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6, 6, 7]


cdef extern from *:
    void __builtin_prefetch(const void *address) nogil


cdef struct Between:
    int counts[STATES]
    int tags[STATES]
    int distinct


def product_weights(int dimensions):
    """How many weights are for vectors of so many dimensions."""
    return count_weights(dimensions)


@cython.final
cdef class Arcs:
    cdef float[::1] weights, weight_squares, siblings, sibling_squares
    cdef const float[:, :, ::1] prior
    cdef const float[::1] length_prior, doubts
    cdef const uint32_t[:, ::1] head_keys, dependent_keys
    cdef const int32_t[::1] tags, heads
    cdef const int64_t[::1] offsets
    cdef const uint8_t[::1] is_leaf
    cdef const float[:, ::1] vectors
    cdef uint32_t mask
    cdef Py_ssize_t hashed
    cdef int templates, pairs
    # Of one sentence.
    cdef Chart chart
    cdef Products products
    cdef Py_ssize_t first, size
    cdef float[:, ::1] values
    cdef float[:, :, ::1] singles  # by end, word and slot: the sum of weights, or of gradients
    cdef float[::1] scores, factors, sibling_gradients, product_memory
    cdef double[::1] memory, arcs, marginals, informed
    cdef int32_t[::1] places

    def __init__(self, weights, siblings, examples, double least_arc=0):
        self.weights, self.siblings = weights, siblings.reshape(-1)
        self.prior, self.length_prior = examples.prior, examples.length_prior
        self.head_keys, self.dependent_keys = examples.head_keys, examples.dependent_keys
        self.tags, self.offsets = examples.tags, examples.offsets
        self.heads, self.doubts = examples.heads, examples.doubts
        self.is_leaf, self.vectors = examples.is_leaf, examples.vectors
        self.products.dimensions = self.vectors.shape[1]
        self.hashed = len(weights) - count_weights(self.products.dimensions)
        self.mask, self.templates = max(self.hashed - SLOTS - 1, 0), self.head_keys.shape[1]
        self.pairs = examples.pairs
        longest = np.diff(examples.offsets).max(initial=1)
        tokens = examples.offsets[len(examples.offsets) - 1]
        require(self.hashed > SLOTS and self.mask & (self.mask + 1) == 0)
        require(len(self.siblings) == SIBLINGS and examples.prior.shape == (2, STATES, NONE))
        require(examples.head_keys.shape == examples.dependent_keys.shape)
        require(len(self.is_leaf) == NONE)
        require(self.templates >= self.pairs >= WITH_RIVALS and len(self.length_prior) >= longest)
        require(tokens == len(self.head_keys) == len(self.tags) == len(self.heads))
        require(tokens == len(self.doubts) == len(self.vectors) and self.vectors.shape[1] % 8 == 0)
        self.chart.least_arc = least_arc
        self.values = np.ones((longest, self.templates), np.float32)
        self.singles = np.empty((2, longest, SINGLE), np.float32)
        self.scores = np.zeros(longest + 8, np.float32)
        self.factors, self.sibling_gradients = np.zeros((2, SIBLINGS + 8), np.float32)
        self.memory = np.empty(8 * longest * longest)
        self.arcs, self.marginals, self.informed = np.empty((3, longest * longest))
        self.product_memory = np.zeros(1 + (5 * longest + 2) * self.vectors.shape[1], np.float32)
        self.places = np.empty(2 * longest * longest, np.int32)

    def best_heads(self):
        """Each word's head from 1, or 0, in the tree of least expected error; and its posterior."""
        heads = np.empty(self.tags.shape[0], np.int32)
        posteriors = np.empty(self.tags.shape[0], np.float32)
        cdef int32_t[::1] head_view = heads
        cdef float[::1] posterior_view = posteriors
        with nogil:
            decode(self, head_view, posterior_view)
        return heads, posteriors

    def learn(self, const int64_t[::1] order, squares, float rate, float dropout, uint64_t seed):
        """A step for each sentence in `order`, in place. Return the heads' log-likelihood."""
        self.weight_squares, self.sibling_squares = squares[0], squares[1].reshape(-1)
        require(len(self.weight_squares) == len(self.weights))
        require(len(self.sibling_squares) == SIBLINGS)
        cdef double likelihood
        with nogil:
            likelihood = learn_all(self, order, rate, dropout, seed)
        return likelihood

    cdef inline void decode(self, int32_t[::1] heads, float[::1] posteriors) noexcept nogil:
        cdef Py_ssize_t sentence, word, head
        self.exponentiate_siblings()
        for sentence in range(self.offsets.shape[0] - 1):
            if not self.turn_to(sentence):
                continue
            if self.products.dimensions:
                project(&self.products, NULL, 0)
            self.weigh_arcs(False)
            self.apply_evidence()
            self.expect(&self.marginals[0], NULL, 0)
            best_tree(
                &self.marginals[0], self.size, &self.memory[0], &self.places[0], &heads[self.first]
            )
            for word in range(self.size):
                head = heads[self.first + word] - 1
                head = word if head < 0 else head
                posteriors[self.first + word] = self.marginals[head * self.size + word]

    cdef inline double learn_all(
        self, const int64_t[::1] order, float rate, float dropout, uint64_t stream
    ) noexcept nogil:
        cdef Py_ssize_t index, word, template, end
        cdef double likelihood = 0
        cdef float *counts = &self.sibling_gradients[0]
        for index in range(order.shape[0]):
            if not self.turn_to(order[index]):
                continue
            for word in range(self.size):
                for template in range(self.templates):
                    self.values[word, template] = kept(&stream, dropout)
            self.exponentiate_siblings()
            memset(counts, 0, SIBLINGS * sizeof(float))
            if self.products.dimensions:
                project(&self.products, &stream, dropout)
            self.weigh_arcs(True)
            likelihood -= self.expect(&self.marginals[0], counts, -1)
            likelihood += self.apply_evidence()
            likelihood += self.expect(&self.informed[0], counts, 1)
            for end in range(2):
                memset(&self.singles[end, 0, 0], 0, self.size * SINGLE * sizeof(float))
            for word in range(self.size):
                self.update_arcs(word, rate)
            self.visit_singles(True, rate)
            self.update_siblings(rate)
            if self.products.dimensions:
                update_products(&self.products, &self.weight_squares[self.hashed], rate)
        return likelihood

    cdef inline bint turn_to(self, Py_ssize_t sentence) noexcept nogil:
        """Return whether it has any words."""
        self.first = self.offsets[sentence]
        self.size = self.chart.size = self.offsets[sentence + 1] - self.first
        if self.size:
            self.chart.tags, self.chart.arcs = &self.tags[self.first], &self.arcs[0]
            self.chart.children = &self.places[0]
            self.chart.siblings = &self.factors[0]
            place_spans(&self.chart.inside, &self.memory[0], self.size)
            place_spans(&self.chart.outside, &self.memory[4 * self.size * self.size], self.size)
        if self.size and self.products.dimensions:
            self.products.weights = &self.weights[self.hashed]
            place_products(
                &self.products, &self.vectors[self.first, 0], self.size, &self.product_memory[0]
            )
        return self.size > 0

    cdef inline void exponentiate_siblings(self) noexcept nogil:
        """The weights of the head NONE are shared by all heads."""
        cdef Py_ssize_t table, cell, shared
        for table in range(2 * STATES):
            shared = (table // STATES * STATES + NONE) * PAIRS
            for cell in range(PAIRS):
                self.factors[table * PAIRS + cell] = (
                    self.siblings[table * PAIRS + cell] + self.siblings[shared + cell]
                )
        for cell in range(0, SIBLINGS, 8):
            store(&self.factors[cell], vec_exp(load(&self.factors[cell])))

    cdef inline void update_siblings(self, float rate) noexcept nogil:
        cdef Py_ssize_t side, head, cell
        cdef float *gradients = &self.sibling_gradients[0]
        cdef float *weights = &self.siblings[0]
        cdef float *squares = &self.sibling_squares[0]
        cdef float *shared
        for side in range(2):
            shared = gradients + (side * STATES + NONE) * PAIRS
            for head in range(side * STATES, side * STATES + NONE):
                for cell in range(PAIRS):
                    shared[cell] += gradients[head * PAIRS + cell]
        for cell in range(SIBLINGS):
            ascend(weights + cell, squares + cell, gradients[cell], rate)

    cdef inline float touch(
        self, float *weights, Py_ssize_t place, float gradient, float rate, bint updates
    ) noexcept nogil:
        if updates:
            ascend(weights + place, &self.weight_squares[place], gradient, rate)
        return weights[place]

    cdef inline float visit(
        self, Py_ssize_t head, Py_ssize_t word, const Between *between,
        bint drops, bint updates, float gradient, float rate,
    ) noexcept nogil:
        """The sum of an arc's weights, each of which takes a step if this `updates`."""
        cdef const uint32_t *head_keys = &self.head_keys[self.first + head, 0]
        cdef const uint32_t *keys = &self.dependent_keys[self.first + word, 0]
        cdef const float *values = &self.values[word, 0]
        cdef float *weights = &self.weights[0]
        cdef uint32_t mask = self.mask
        cdef Py_ssize_t template, place, index, slot, side = word > head
        cdef Py_ssize_t length = LENGTH + 8 * side + LENGTH_BINS[min(labs(word - head), 15)]
        cdef Py_ssize_t rivals = between.counts[self.chart.tags[head]]
        cdef Py_ssize_t like_head = LIKE_HEAD + 3 * side + min(rivals, 2)
        cdef Py_ssize_t like_dependent = min(between.counts[self.chart.tags[word]], 2)
        cdef float total = 0, own, value, step
        cdef float *as_head = &self.singles[0, head, 0]
        cdef float *as_dependent = &self.singles[1, word, 0]
        for index in range(2):
            slot = length if index else SIDE + side
            total += as_head[slot] + as_dependent[slot]
            if updates:
                as_head[slot] += gradient
                as_dependent[slot] += gradient
        like_dependent += LIKE_DEPENDENT + 3 * side
        for template in range(WITH_RIVALS):
            value = values[template] if drops else 1
            step = gradient * value
            place = (head_keys[template] ^ keys[template]) & mask
            own = self.touch(weights, place + SIDE + side, step, rate, updates)
            own += self.touch(weights, place + length, step, rate, updates)
            own += self.touch(weights, place + like_head, step, rate, updates)
            own += self.touch(weights, place + like_dependent, step, rate, updates)
            for index in range(between.distinct if template < WITH_BETWEEN else 0):
                slot = 2 * between.tags[index] + (between.counts[between.tags[index]] > 1)
                slot += BETWEEN + 2 * NONE * side
                own += self.touch(weights, place + slot, step, rate, updates)
            total += value * own
        cdef bint is_unlikely = rivals > MOST_RIVALS or self.is_leaf[self.chart.tags[head]]
        if is_unlikely and labs(word - head) > NEAR:
            return total
        for template in range(WITH_RIVALS, self.pairs):
            value = values[template] if drops else 1
            step = gradient * value
            if updates and value == 0:
                continue
            place = (head_keys[template] ^ keys[template]) & mask
            own = self.touch(weights, place + SIDE + side, step, rate, updates)
            total += value * (own + self.touch(weights, place + length, step, rate, updates))
        return total

    cdef inline float visit_root(
        self, Py_ssize_t word, bint updates, float gradient, float rate
    ) noexcept nogil:
        """As `visit`. A word's key as a head says more of it than its key as a dependent does."""
        cdef Py_ssize_t template, place
        cdef float total = 0, value
        for template in range(self.templates):
            value = self.values[word, template]
            place = (self.head_keys[self.first + word, template] & self.mask) + ROOT
            total += value * self.touch(&self.weights[0], place, gradient * value, rate, updates)
        return total

    cdef inline void visit_singles(self, bint updates, float rate) noexcept nogil:
        """Fill `singles` with sums of weights, or else take a step along its gradients."""
        cdef Py_ssize_t end, word, template, place, slot
        cdef const uint32_t *keys
        cdef float *weights = &self.weights[0]
        cdef float *row
        cdef float value
        for end in range(2):
            for word in range(self.size):
                keys, row = &self.head_keys[self.first + word, 0], &self.singles[end, word, 0]
                if end:
                    keys = &self.dependent_keys[self.first + word, 0]
                if not updates:
                    memset(row, 0, SINGLE * sizeof(float))
                for template in range(self.pairs, self.templates):
                    place, value = keys[template] & self.mask, self.values[word, template]
                    if updates:
                        for slot in range(LIKE_HEAD if value else 0):
                            self.touch(weights, place + slot, value * row[slot], rate, True)
                    else:
                        for slot in range(0, SINGLE, 8):
                            add_to(row + slot, load(weights + place + slot) * splat(value))

    cdef inline void prefetch(self, Py_ssize_t word) noexcept nogil:
        """Ask at once for the weights of this word's likelier arcs, which lie all over memory."""
        cdef Py_ssize_t head, template
        cdef const uint32_t *keys = &self.dependent_keys[self.first + word, 0]
        cdef const uint32_t *head_keys
        cdef const float *weights = &self.weights[LENGTH]
        for head in range(max(0, word - PREFETCHED), min(self.size, word + PREFETCHED + 1)):
            if labs(word - head) > NEAR and self.is_leaf[self.chart.tags[head]]:
                continue
            head_keys = &self.head_keys[self.first + head, 0]
            for template in range(WITH_RIVALS, self.pairs):
                __builtin_prefetch(weights + ((head_keys[template] ^ keys[template]) & self.mask))

    cdef inline void pass_over(self, Between *between, Py_ssize_t word) noexcept nogil:
        cdef int tag = self.chart.tags[word]
        between.tags[between.distinct] = tag
        between.distinct += between.counts[tag] == 0
        between.counts[tag] += 1

    cdef inline void weigh_arcs(self, bint drops) noexcept nogil:
        """Each word has one head, so its factors can be scaled to sum to one."""
        cdef Py_ssize_t n = self.size, word, head, side
        cdef const int32_t *tags = self.chart.tags
        cdef float *scores = &self.scores[0]
        cdef float top, total
        cdef vec relative
        cdef Between between
        self.visit_singles(False, 0)
        for word in range(n):
            self.prefetch(word)
            top = self.prior[0, NONE, tags[word]] + self.visit_root(word, False, 0, 0)
            if self.products.dimensions:
                top += arc_product(&self.products, word, word)
            scores[word] = top
            for side in range(2):
                memset(&between, 0, sizeof(Between))
                head = word + 1 - 2 * side
                while 0 <= head < n:
                    scores[head] = self.visit(head, word, &between, drops, False, 0, 0)
                    scores[head] += self.prior[side, tags[head], tags[word]]
                    scores[head] += self.length_prior[labs(head - word)]
                    if self.products.dimensions:
                        scores[head] += arc_product(&self.products, head, word)
                    top = max(top, scores[head])
                    self.pass_over(&between, head)
                    head += 1 - 2 * side
            for head in range(0, n, 8):
                relative = larger(load(scores + head) - splat(top), splat(FLOOR))
                store(scores + head, vec_exp(relative))
            total = 0
            for head in range(n):
                total += scores[head]
            for head in range(n):
                self.arcs[head * n + word] = scores[head] / total

    cdef inline void update_arcs(self, Py_ssize_t word, float rate) noexcept nogil:
        cdef Py_ssize_t n = self.size, head, side
        cdef double gradient = self.informed[word * n + word] - self.marginals[word * n + word]
        cdef Between between
        if fabs(gradient) > LEAST_GRADIENT:
            self.visit_root(word, True, gradient, rate)
            add_gradient(&self.products, word, word, gradient)
        for side in range(2):
            memset(&between, 0, sizeof(Between))
            head = word + 1 - 2 * side
            while 0 <= head < n:
                gradient = self.informed[head * n + word] - self.marginals[head * n + word]
                if fabs(gradient) > LEAST_GRADIENT:
                    self.visit(head, word, &between, True, True, gradient, rate)
                    add_gradient(&self.products, head, word, gradient)
                self.pass_over(&between, head)
                head += 1 - 2 * side

    cdef inline double apply_evidence(self) noexcept nogil:
        """Scale the factors again, and return the logarithm of what they were divided by."""
        cdef Py_ssize_t n = self.size, word, head, known
        cdef double total, log_scale = 0
        for word in range(n):
            known = self.heads[self.first + word]
            if known == NO_HEAD:
                continue
            total = 0
            for head in range(n):
                if head == word if known == ANY_WORD else head != (known - 1 if known else word):
                    self.arcs[head * n + word] *= self.doubts[self.first + word]
                total += self.arcs[head * n + word]
            for head in range(n):
                self.arcs[head * n + word] /= total
            log_scale += log(total)
        return log_scale

    cdef inline double expect(self, double *marginals, float *counts, double scale) noexcept nogil:
        """Return ln Z. If a double cannot hold Z, each word chooses its head by itself."""
        cdef double total = inside(&self.chart)
        cdef Py_ssize_t cell
        if 1e-290 < total < 1e290:
            outside(&self.chart, total, marginals, counts, scale)
            return log(total)
        for cell in range(self.size * self.size):
            marginals[cell] = self.arcs[cell]
        return 0


cdef void __fastcall decode(Arcs arcs, int32_t[::1] heads, float[::1] posteriors) noexcept nogil:
    cdef unsigned mode = flush_denormals()
    arcs.decode(heads, posteriors)
    restore_denormals(mode)


cdef double __fastcall learn_all(
    Arcs arcs, const int64_t[::1] order, float rate, float dropout, uint64_t seed
) noexcept nogil:
    cdef unsigned mode = flush_denormals()
    cdef double likelihood = arcs.learn_all(order, rate, dropout, seed)
    restore_denormals(mode)
    return likelihood
