# The exact weights and the counting of lda.pyx. They are here for syntax.pyx to inline.

from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.simd cimport lane_sum, load, load_ints, prefetch_row, splat, store, vec


cdef struct Entry:
    int32_t topic
    int32_t count


# Plain pointers, which a sweep keeps in registers.
cdef struct Sampler:
    int topics
    int width  # the topics and their padding
    int dense_words  # so many words have dense rows, and the rest have lists
    float beta
    float beta_sum  # over all the words
    int32_t *dense
    Entry *entries
    const int64_t *starts
    int32_t *totals
    const float *alpha
    int32_t *unpacked  # room for one list as a dense row
    float *scratch
    bitgen_t *bits


cdef class TopicSampler:
    cdef Sampler sampler
    cdef object arrays


cdef inline int count_document(
    const Sampler *self, const uint16_t *labels, Py_ssize_t size, int32_t *counts
) noexcept nogil:
    """Count a document's topics, and return their sum. A label past the last topic is none."""
    cdef Py_ssize_t place
    cdef int found = 0
    for place in range(self.width):
        counts[place] = 0
    for place in range(size):
        if labels[place] < self.topics:
            counts[labels[place]] += 1
            found += 1
    return found


cdef inline int32_t *row_of(const Sampler *self, int word) noexcept nogil:
    return self.dense + <Py_ssize_t> word * self.width


cdef inline Entry *list_of(const Sampler *self, int word) noexcept nogil:
    return self.entries + self.starts[word - self.dense_words]


cdef inline void prefetch_word(const Sampler *self, int word) noexcept nogil:
    if word < self.dense_words:
        prefetch_row(<const float *> row_of(self, word), self.width)
    else:
        prefetch_row(<const float *> list_of(self, word), 1)


cdef inline void count_word(const Sampler *self, int word, int topic, int change) noexcept nogil:
    cdef Entry *entry
    cdef Entry *last
    if word < self.dense_words:
        row_of(self, word)[topic] += change
        return
    entry = list_of(self, word)
    while entry.count and entry.topic != topic:
        entry += 1
    entry.topic = topic
    entry.count += change
    if not entry.count:
        last = entry
        while last[1].count:
            last += 1
        entry[0] = last[0]
        last.count = 0


cdef inline float weigh_exactly(
    const Sampler *self, const int32_t *counts, int word, float *sums
) noexcept nogil:
    """Write the topics' weights as `draw_by_lanes` takes them, and return their sum."""
    cdef const int32_t *row = self.unpacked
    cdef const Entry *entry
    cdef vec weights, total = splat(0)
    cdef int k
    if word < self.dense_words:
        row = row_of(self, word)
    else:
        entry = list_of(self, word)
        for k in range(self.width):
            self.unpacked[k] = 0
        while entry.count:
            self.unpacked[entry.topic] = entry.count
            entry += 1
    for k in range(0, self.width, 8):
        weights = load_ints(counts + k) + load(self.alpha + k)
        weights = weights / (load_ints(self.totals + k) + splat(self.beta_sum))
        total = total + weights * (load_ints(row + k) + splat(self.beta))
        store(sums + k, total)
    return lane_sum(total)
