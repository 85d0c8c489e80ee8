# The exact weights and the counting of lda.pyx. They are here for syntax.pyx to inline.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.simd cimport lane_sum, load, load_ints, prefetch_row, splat, store, vec


cdef extern from "lda.h" nogil:
    enum:
        NARROW
        TOPIC_BITS
        TOPIC_MASK

    bint seldom(bint condition)
    void count_labels(
        int32_t *counts, int width, const uint16_t *labels, Py_ssize_t size, int change
    )
    Py_ssize_t keep_over_one(
        const int32_t *values, Py_ssize_t vectors, int32_t *kept, int64_t *ones
    )
    bint any_outside(const int32_t *counts, const int32_t *least, const int32_t *most, int width)
    vec take_and_weigh(int32_t *entries, int topic, const float *factors)
    vec uniforms(uint32_t *state)
    void draw_lanes(const float *weights, vec points, int32_t *lanes, float *depths)
    Py_ssize_t column_at(const float *sums, int width, Py_ssize_t lane, float depth)


# Plain pointers, which a sweep keeps in registers.
cdef struct Sampler:
    int topics
    int width  # the topics and their padding
    int dense_words  # so many words have dense rows, and the rest have lists
    float beta
    float beta_sum  # over all the words
    int32_t *dense
    int32_t *entries
    const int64_t *starts
    int32_t *totals
    const float *alpha
    int32_t *unpacked  # room for one list as a dense row
    float *scratch
    bitgen_t *bits


cdef class TopicSampler:
    cdef Sampler sampler
    cdef object arrays


cdef inline int count_topics(
    int32_t *counts, int topics, int width, const uint16_t *labels, Py_ssize_t size
) noexcept nogil:
    """Add labels to the counts, and return how many. A label past the last topic is none."""
    cdef Py_ssize_t place
    cdef int found = 0
    cdef uint16_t largest = 0
    for place in range(size):
        largest = max(largest, labels[place])
    if largest < topics:
        count_labels(counts, width, labels, size, 1)
        return size
    for place in range(size):
        if labels[place] < topics:
            counts[labels[place]] += 1
            found += 1
    return found


cdef inline int count_document(
    const Sampler *self, const uint16_t *labels, Py_ssize_t size, int32_t *counts
) noexcept nogil:
    """Count a document's topics, and return their sum."""
    cdef Py_ssize_t place
    for place in range(self.width):
        counts[place] = 0
    return count_topics(counts, self.topics, self.width, labels, size)


cdef inline bint is_dense(const Sampler *self, int word) noexcept nogil:
    return self.width <= NARROW or word < self.dense_words


cdef inline int32_t *row_of(const Sampler *self, int word) noexcept nogil:
    return self.dense + <Py_ssize_t> word * self.width


cdef inline int32_t *list_of(const Sampler *self, int word) noexcept nogil:
    return self.entries + self.starts[word - self.dense_words]


cdef inline void prefetch_word(const Sampler *self, int word) noexcept nogil:
    if is_dense(self, word):
        prefetch_row(<const float *> row_of(self, word), self.width)
    else:
        prefetch_row(<const float *> list_of(self, word), 1)


cdef inline void count_word(const Sampler *self, int word, int topic, int change) noexcept nogil:
    """Change a word's count in a topic. A list also loses its empty entries."""
    if is_dense(self, word):
        row_of(self, word)[topic] += change
        return
    cdef int32_t *entries = list_of(self, word)
    cdef int32_t entry
    cdef int place, length = 0
    cdef bint is_it, found = False
    for place in range(1, entries[0] + 1):  # with no branch to mispredict
        entry = entries[place]
        entries[place] = 0
        is_it = (entry > TOPIC_MASK) & (entry & TOPIC_MASK == topic)
        found |= is_it
        entry += is_it * change * (1 << TOPIC_BITS)
        entries[length + 1] = entry
        length += entry > TOPIC_MASK
    if not found:
        length += 1
        entries[length] = change << TOPIC_BITS | topic
    entries[0] = length


cdef inline float weigh_exactly(
    const Sampler *self, const int32_t *counts, int word, float *sums
) noexcept nogil:
    """Write the topics' weights as `draw_by_lanes` takes them, and return their sum."""
    cdef const int32_t *row = self.unpacked
    cdef const int32_t *entries
    cdef vec weights, total = splat(0)
    cdef int k
    if is_dense(self, word):
        row = row_of(self, word)
    else:
        entries = list_of(self, word)
        for k in range(self.width):
            self.unpacked[k] = 0
        for k in range(1, entries[0] + 1):
            self.unpacked[entries[k] & TOPIC_MASK] += entries[k] >> TOPIC_BITS
    for k in range(0, self.width, 8):
        weights = load_ints(counts + k) + load(self.alpha + k)
        weights = weights / (load_ints(self.totals + k) + splat(self.beta_sum))
        total = total + weights * (load_ints(row + k) + splat(self.beta))
        store(sums + k, total)
    return lane_sum(total)
