"""Collapsed Gibbs sampling of topics (Griffiths and Steyvers 2004). With the token taken out,

    P(topic k)  goes as  factor[k] (n[word, k] + beta)
    factor[k] = (n[document, k] + alpha[k]) / (n[k] + words * beta)

The commonest words have dense rows, which are weighed eight topics at a time. Any other has a list
of the few topics that it has, ended by a zero count; it seldom needs the term in beta, whose sum is
kept (Yao et al. 2009).

Each draw waits for the one before it, and that wait is most of a plain sampler's time. So several
documents are open at once, and a token of each is drawn side by side. The sampler stays exact. The
tokens are of different words, so all that they share is n[k]; they are drawn with a lower bound
for it, and then, in turn, accepted with the chance that makes up for that, or drawn again exactly.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from unsupnlp._ext.shared.common cimport aligned_table, bits_of, require, uniform
from unsupnlp._ext.shared.simd cimport draw_by_lanes, larger


cdef enum:
    OPEN = 8  # documents that are open at once
    NARROW = 32  # up to this width, summing the factors is quicker than keeping their sum
    BUCKETS = 1024  # of words, to see that two tokens are not of the same one

# How far a bound is below its count. About this share of the draws is rejected.
cdef float SLACK = 1.0 / 256


cdef struct Document:
    const int32_t *token
    const int32_t *stop
    uint16_t *label
    int32_t *counts
    float *factors
    float *sums
    double factor_sum
    int word, old_topic, topic


cdef class TopicSampler:
    """Changes `counts`, which are a `topics.counts.WordTopicCounts`, in place."""

    def __init__(self, counts, const double[::1] alpha, double beta, generator):
        cdef int32_t[:, ::1] dense = counts.dense
        cdef int32_t[:, ::1] entries = counts.entries
        cdef int32_t[::1] totals = counts.totals
        cdef const int64_t[::1] starts = counts.starts
        cdef int width = dense.shape[1]
        require(0 < alpha.shape[0] <= width == totals.shape[0] and width % 8 == 0)
        require(dense.shape[0] > 0 and entries.shape[1] == 2)
        require(entries.shape[0] > starts[starts.shape[0] - 1])
        scratch = aligned_table(5 + 3 * OPEN, width)
        scratch[:] = 0
        scratch[0, :alpha.shape[0]] = alpha
        cdef float[:, ::1] rows = scratch
        self.arrays = [counts, scratch, generator]
        self.sampler = Sampler(
            topics=alpha.shape[0],
            width=width,
            dense_words=dense.shape[0],
            beta=beta,
            beta_sum=beta * (dense.shape[0] + starts.shape[0] - 1),
            dense=&dense[0, 0],
            entries=<Entry *> &entries[0, 0],
            starts=&starts[0],
            totals=&totals[0],
            alpha=&rows[0, 0],
            unpacked=<int32_t *> &rows[1, 0],
            scratch=&rows[2, 0],
            bits=bits_of(generator),
        )

    def count(self, const int32_t[::1] tokens, const uint16_t[::1] labels):
        """Add the tokens that have a topic to the counts."""
        require(tokens.shape[0] == labels.shape[0])
        with nogil:
            count_all(self.sampler, tokens, labels)

    def sweep(self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels):
        """Draw a new topic for each token, in place. No document may be empty."""
        require(tokens.shape[0] == labels.shape[0] == offsets[offsets.shape[0] - 1])
        with nogil:
            sweep_at_width(self.sampler, tokens, offsets, labels)


cdef int __fastcall count_all(
    Sampler sampler, const int32_t[::1] tokens, const uint16_t[::1] labels
) except -1 nogil:
    cdef Py_ssize_t place
    for place in range(tokens.shape[0]):
        if labels[place] < sampler.topics:
            count_word(&sampler, tokens[place], labels[place], 1)
            sampler.totals[labels[place]] += 1
    return 0


cdef inline float *bounds_of(const Sampler *self) noexcept nogil:
    """For each topic, a lower bound on n[k] + words * beta."""
    return self.scratch


cdef inline float *inverses_of(const Sampler *self) noexcept nogil:
    """For each topic, one over its bound."""
    return self.scratch + self.width


cdef inline float *limits_of(const Sampler *self) noexcept nogil:
    """For each topic, the least n[k] from which a round cannot take it under its bound."""
    return self.scratch + 2 * self.width


cdef inline void set_bounds(const Sampler *self) noexcept nogil:
    cdef vec least
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        least = larger(load_ints(self.totals + k) * splat(1 - SLACK) - splat(2 * OPEN), splat(0))
        store(bounds_of(self) + k, least + splat(self.beta_sum))
        store(inverses_of(self) + k, splat(1) / (least + splat(self.beta_sum)))
        store(limits_of(self) + k, least + splat(OPEN))
    for k in range(self.topics):
        if limits_of(self)[k] == OPEN:
            limits_of(self)[k] = 0


cdef inline float sum_factors(const Sampler *self, const Document *document) noexcept nogil:
    cdef vec total = splat(0)
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        total = total + load(document.factors + k)
    return lane_sum(total)


cdef inline void set_factors(const Sampler *self, Document *document) noexcept nogil:
    cdef vec factors
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        factors = load_ints(document.counts + k) + load(self.alpha + k)
        store(document.factors + k, factors * load(inverses_of(self) + k))
    document.factor_sum = sum_factors(self, document)


cdef inline void count_topic(
    const Sampler *self, Document *document, Py_ssize_t topic, int change
) noexcept nogil:
    """Change a topic's count in the document, and its factor with it."""
    cdef float inverse = inverses_of(self)[topic]
    cdef int count = document.counts[topic] + change
    document.counts[topic] = count
    if self.width > NARROW:
        document.factor_sum += <double> inverse * change
    document.factors[topic] = (<float> count + self.alpha[topic]) * inverse


cdef inline void weigh_row(const Sampler *self, Document *document) noexcept nogil:
    """Write the topics' weights for a word with a dense row, as `draw_by_lanes` takes them."""
    cdef const int32_t *row = row_of(self, document.word)
    cdef const float *factors = document.factors
    cdef float *written = document.sums
    cdef vec sums = splat(0), beta = splat(self.beta)
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        sums = sums + load(factors + k) * (load_ints(row + k) + beta)
        store(written + k, sums)


cdef inline int move_in_list(const Sampler *self, Document *document, float point) noexcept nogil:
    """Draw the token's topic, and move its word's count there from the old one."""
    cdef Entry *entries = list_of(self, document.word)
    cdef const float *factors = document.factors
    cdef float *written = document.sums
    cdef vec sums = splat(0)
    cdef float total = 0
    cdef Py_ssize_t k, old = 0, length = 0
    cdef int topic = document.old_topic
    # Comparisons count as 0 or 1 here, so that the loop has no branch to mispredict.
    while entries[length].count:
        old += length * (entries[length].topic == topic)
        k = entries[length].count - (entries[length].topic == topic)
        total += factors[entries[length].topic] * <float> k
        written[length] = total
        length += 1
    if self.width <= NARROW:
        document.factor_sum = sum_factors(self, document)
    point *= total + self.beta * <float> document.factor_sum
    if point >= total:
        for k in range(0, self.width, 8):
            sums = sums + load(factors + k)
            store(written + k, sums)
        topic = draw_by_lanes(written, self.width, self.topics, uniform(self.bits))
        count_word(self, document.word, document.old_topic, -1)
        count_word(self, document.word, topic, 1)
        return topic
    k = 0
    while written[k] <= point:
        k += 1
    topic = entries[k].topic
    entries[old].count -= 1
    entries[k].count += 1
    if not entries[old].count:
        entries[old] = entries[length - 1]
        entries[length - 1].count = 0
    elif k and entries[k].count > entries[k - 1].count:  # a search then ends sooner
        entries[k - 1], entries[k] = entries[k], entries[k - 1]
    return topic


cdef inline bint accept_or_redraw(
    const Sampler *self, Document *document, int byte
) noexcept nogil:
    """Accept the token's topic, or draw another. Return whether the bounds must be set again.

    `byte` is the start of a random number, which nearly always decides.
    """
    cdef Py_ssize_t topic = document.topic
    self.totals[document.old_topic] -= 1
    cdef bint stale = self.totals[document.old_topic] < limits_of(self)[document.old_topic]
    cdef float total = (<float> self.totals[topic] + self.beta_sum) * <float> (1.0 / 256)
    cdef float bound = bounds_of(self)[topic]
    if (byte + 1) * total > bound and (byte + uniform(self.bits)) * total > bound:
        stale |= self.totals[topic] * (1 - 3 * SLACK) > limits_of(self)[topic] + 4 * OPEN
        count_word(self, document.word, topic, -1)
        weigh_exactly(self, document.counts, document.word, document.sums)
        topic = draw_by_lanes(document.sums, self.width, self.topics, uniform(self.bits))
        count_word(self, document.word, topic, 1)
    self.totals[topic] += 1
    count_topic(self, document, topic, 1)
    document.label[0] = topic
    document.label += 1
    document.token += 1
    return stale


cdef inline bint move_tokens(const Sampler *self, Document **moving, int count) noexcept nogil:
    """Each step is taken for all the tokens before the next, so that their waits overlap."""
    cdef Document *document
    cdef uint64_t bits
    cdef uint32_t draws[OPEN]
    cdef float point
    cdef bint stale = False
    cdef int index
    for index in range(0, count, 2):
        bits = self.bits.next_uint64(self.bits.state)
        draws[index] = <uint32_t> bits
        draws[index + 1] = bits >> 32
    for index in range(count):
        if moving[index].word < self.dense_words:
            weigh_row(self, moving[index])
    for index in range(count):
        document = moving[index]
        point = <int> (draws[index] >> 8) * <float> (1.0 / 16777216)  # uniform, from 24 bits
        if document.word < self.dense_words:
            document.topic = draw_by_lanes(document.sums, self.width, self.topics, point)
        else:
            document.topic = move_in_list(self, document, point)
    for index in range(count):
        document = moving[index]
        if document.word < self.dense_words:
            row_of(self, document.word)[document.topic] += 1
        stale |= accept_or_redraw(self, document, draws[index] & 255)
    return stale


cdef inline void sweep_documents(
    const Sampler *self,
    const int32_t *tokens,
    const int64_t *offsets,
    Py_ssize_t unopened,
    uint16_t *labels,
) noexcept nogil:
    cdef Document documents[OPEN]
    cdef Document *moving[OPEN]
    cdef Document *document
    cdef uint8_t taken[BUCKETS]
    cdef Py_ssize_t length
    cdef int index, count = 1
    cdef bint stale = True
    memset(taken, 0, BUCKETS)
    for index in range(OPEN):
        document = &documents[index]
        document.token = document.stop = tokens
        document.factors = self.scratch + (3 + 3 * index) * self.width
        document.sums = document.factors + self.width
        document.counts = <int32_t *> document.factors + 2 * self.width
    while count:
        if stale:
            set_bounds(self)
            for index in range(OPEN):
                set_factors(self, &documents[index])
        count = 0
        for index in range(OPEN):
            document = &documents[index]
            if document.token == document.stop:
                if not unopened:
                    continue
                document.token = tokens + offsets[0]
                document.stop = tokens + offsets[1]
                document.label = labels + offsets[0]
                length = offsets[1] - offsets[0]
                offsets += 1
                unopened -= 1
                count_document(self, document.label, length, document.counts)
                set_factors(self, document)
            document.word = document.token[0]
            document.old_topic = document.label[0]
            if not taken[document.word & (BUCKETS - 1)]:
                taken[document.word & (BUCKETS - 1)] = True
                if document.token + 2 < document.stop:
                    prefetch_word(self, document.token[2])
                prefetch_row(<const float *> document.token + 32, 1)
                prefetch_row(<const float *> (document.label + 64), 1)
                if document.word < self.dense_words:
                    row_of(self, document.word)[document.old_topic] -= 1
                count_topic(self, document, document.old_topic, -1)
                moving[count] = document
                count += 1
        stale = move_tokens(self, moving, count)
        for index in range(count):
            taken[moving[index].word & (BUCKETS - 1)] = False


cdef int __fastcall sweep_at_width(
    Sampler sampler, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels
) except -1 nogil:
    """The compiler knows the width in each branch, and there unrolls the loops over topics."""
    if sampler.width == 16:
        sweep_documents(&sampler, &tokens[0], &offsets[0], offsets.shape[0] - 1, &labels[0])
    elif sampler.width == 24:
        sweep_documents(&sampler, &tokens[0], &offsets[0], offsets.shape[0] - 1, &labels[0])
    elif sampler.width == 32:
        sweep_documents(&sampler, &tokens[0], &offsets[0], offsets.shape[0] - 1, &labels[0])
    else:
        sweep_documents(&sampler, &tokens[0], &offsets[0], offsets.shape[0] - 1, &labels[0])
    return 0
