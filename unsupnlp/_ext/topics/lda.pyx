"""Collapsed Gibbs sampling of topics (Griffiths and Steyvers 2004). With the token taken out,

    P(topic k)  goes as  factor[k] (n[word, k] + beta)
    factor[k] = (n[document, k] + alpha[k]) / (n[k] + words * beta)

The commonest words have dense rows, which are weighed eight topics at a time. Any other has a list
of the few topics that it has, ended by a zero count; it seldom needs the term in beta, whose sum is
kept (Yao et al. 2009).

Each draw waits for the one before it, and that wait is most of a plain sampler's time. So several
documents are open at once, and a token of each is drawn side by side. The sampler stays exact. The
tokens are of different words, so all that they share is n[k]; they are drawn with a *floor* under
it, and then, in turn, kept with the chance that makes up for that or else drawn again exactly.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from unsupnlp._ext.shared.common cimport aligned_table, bits_of, require, uniform
from unsupnlp._ext.shared.simd cimport draw_by_lanes, larger


cdef enum:
    OPEN = 8
    NARROW = 32  # up to this width, summing the factors is quicker than keeping their sum
    BUCKETS = 1024  # of words, to see that two tokens are not of the same one

# How far a floor is below its count. About this share of the draws is not kept.
cdef float SLACK = 1.0 / 256


cdef struct Document:
    const int32_t *token
    const int32_t *stop
    uint16_t *label
    int32_t *counts
    float *factors
    float *sums
    double factor_sum
    int word, old, topic


cdef class TopicSampler:
    """Changes `tables` where they stand. They are a `topics.tables.Tables`."""

    def __init__(self, tables, const double[::1] alpha, double beta, generator):
        cdef int32_t[:, ::1] dense = tables.dense, entries = tables.entries
        cdef int32_t[::1] totals = tables.totals
        cdef const int64_t[::1] starts = tables.starts
        cdef int width = dense.shape[1]
        require(0 < alpha.shape[0] <= width == totals.shape[0] and width % 8 == 0)
        require(dense.shape[0] > 0 and entries.shape[1] == 2)
        require(entries.shape[0] > starts[starts.shape[0] - 1])
        scratch = aligned_table(5 + 3 * OPEN, width)
        scratch[:], scratch[0, :alpha.shape[0]] = 0, alpha
        cdef float[:, ::1] rows = scratch
        self.arrays = [tables, scratch, generator]
        self.sampler = Sampler(
            topics=alpha.shape[0],
            width=width,
            common=dense.shape[0],
            beta=beta,
            all_betas=beta * (dense.shape[0] + starts.shape[0] - 1),
            dense=&dense[0, 0],
            entries=<Entry *> &entries[0, 0],
            starts=&starts[0],
            totals=&totals[0],
            alpha=&rows[0, 0],
            spread=<int32_t *> &rows[1, 0],
            scratch=&rows[2, 0],
            bits=bits_of(generator),
        )

    def count(self, const int32_t[::1] tokens, const uint16_t[::1] labels):
        """Add the tokens that have a topic to the tables."""
        require(tokens.shape[0] == labels.shape[0])
        with nogil:
            count_all(self.sampler, tokens, labels)

    def sweep(self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels):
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


cdef inline float *floors_of(const Sampler *self) noexcept nogil:
    """Under n[k] + words * beta."""
    return self.scratch


cdef inline float *inverses_of(const Sampler *self) noexcept nogil:
    return self.scratch + self.width


cdef inline float *limits_of(const Sampler *self) noexcept nogil:
    """The least n[k] from which a round cannot take it through its floor."""
    return self.scratch + 2 * self.width


cdef inline void lay_floors(const Sampler *self) noexcept nogil:
    cdef vec least
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        least = larger(load_ints(self.totals + k) * splat(1 - SLACK) - splat(2 * OPEN), splat(0))
        store(floors_of(self) + k, least + splat(self.all_betas))
        store(inverses_of(self) + k, splat(1) / (least + splat(self.all_betas)))
        store(limits_of(self) + k, least + splat(OPEN))
    for k in range(self.topics):
        if limits_of(self)[k] == OPEN:
            limits_of(self)[k] = 0


cdef inline float sum_factors(const Sampler *self, const Document *own) noexcept nogil:
    cdef vec total = splat(0)
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        total = total + load(own.factors + k)
    return lane_sum(total)


cdef inline void set_factors(const Sampler *self, Document *own) noexcept nogil:
    cdef vec factors
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        factors = (load_ints(own.counts + k) + load(self.alpha + k)) * load(inverses_of(self) + k)
        store(own.factors + k, factors)
    own.factor_sum = sum_factors(self, own)


cdef inline void count_topic(
    const Sampler *self, Document *own, Py_ssize_t topic, int change
) noexcept nogil:
    cdef float inverse = inverses_of(self)[topic]
    cdef int count = own.counts[topic] + change
    own.counts[topic] = count
    if self.width > NARROW:
        own.factor_sum += <double> inverse * change
    own.factors[topic] = (<float> count + self.alpha[topic]) * inverse


cdef inline void weigh_row(const Sampler *self, Document *own) noexcept nogil:
    cdef const int32_t *row = row_of(self, own.word)
    cdef const float *factors = own.factors
    cdef float *written = own.sums
    cdef vec sums = splat(0), beta = splat(self.beta)
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        sums = sums + load(factors + k) * (load_ints(row + k) + beta)
        store(written + k, sums)


cdef inline int move_in_list(const Sampler *self, Document *own, float point) noexcept nogil:
    """Draw the token's topic, and move its word's count there from the old one."""
    cdef Entry *entries = list_of(self, own.word)
    cdef const float *factors = own.factors
    cdef float *written = own.sums
    cdef vec sums = splat(0)
    cdef float total = 0
    cdef Py_ssize_t k, old = 0, length = 0
    cdef int topic = own.old
    while entries[length].count:
        old += length * (entries[length].topic == topic)
        k = entries[length].count - (entries[length].topic == topic)
        total += factors[entries[length].topic] * <float> k
        written[length] = total
        length += 1
    if self.width <= NARROW:
        own.factor_sum = sum_factors(self, own)
    point *= total + self.beta * <float> own.factor_sum
    if point >= total:
        for k in range(0, self.width, 8):
            sums = sums + load(factors + k)
            store(written + k, sums)
        topic = draw_by_lanes(written, self.width, self.topics, uniform(self.bits))
        count_word(self, own.word, own.old, -1)
        count_word(self, own.word, topic, 1)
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


cdef inline bint settle(const Sampler *self, Document *own, int byte) noexcept nogil:
    """Keep the token's topic, or draw another. Say whether the floors must be laid again.

    `byte` is the start of a random number, which nearly always decides.
    """
    cdef Py_ssize_t topic = own.topic
    self.totals[own.old] -= 1
    cdef bint stale = self.totals[own.old] < limits_of(self)[own.old]
    cdef float total = (<float> self.totals[topic] + self.all_betas) * <float> (1.0 / 256)
    cdef float floor = floors_of(self)[topic]
    if (byte + 1) * total > floor and (byte + uniform(self.bits)) * total > floor:
        stale |= self.totals[topic] * (1 - 3 * SLACK) > limits_of(self)[topic] + 4 * OPEN
        count_word(self, own.word, topic, -1)
        weigh_exactly(self, own.counts, own.word, own.sums)
        topic = draw_by_lanes(own.sums, self.width, self.topics, uniform(self.bits))
        count_word(self, own.word, topic, 1)
    self.totals[topic] += 1
    count_topic(self, own, topic, 1)
    own.label[0] = topic
    own.label, own.token = own.label + 1, own.token + 1
    return stale


cdef inline bint move_tokens(const Sampler *self, Document **moving, int count) noexcept nogil:
    """Each step is taken for all the tokens before the next, so that their waits overlap."""
    cdef Document *own
    cdef uint64_t bits
    cdef uint32_t draws[OPEN]
    cdef float point
    cdef bint stale = False
    cdef int index
    for index in range(0, count, 2):
        bits = self.bits.next_uint64(self.bits.state)
        draws[index], draws[index + 1] = <uint32_t> bits, bits >> 32
    for index in range(count):
        if moving[index].word < self.common:
            weigh_row(self, moving[index])
    for index in range(count):
        own, point = moving[index], <int> (draws[index] >> 8) * <float> (1.0 / 16777216)
        if own.word < self.common:
            own.topic = draw_by_lanes(own.sums, self.width, self.topics, point)
        else:
            own.topic = move_in_list(self, own, point)
    for index in range(count):
        own = moving[index]
        if own.word < self.common:
            row_of(self, own.word)[own.topic] += 1
        stale |= settle(self, own, draws[index] & 255)
    return stale


cdef inline void sweep_documents(
    const Sampler *self,
    const int32_t *tokens,
    const int64_t *offsets,
    Py_ssize_t left,
    uint16_t *labels,
) noexcept nogil:
    cdef Document documents[OPEN]
    cdef Document *moving[OPEN]
    cdef Document *own
    cdef uint8_t taken[BUCKETS]
    cdef int index, count = 1
    cdef bint stale = True
    memset(taken, 0, BUCKETS)
    for index in range(OPEN):
        own = &documents[index]
        own.token = own.stop = tokens
        own.factors = self.scratch + (3 + 3 * index) * self.width
        own.sums, own.counts = own.factors + self.width, <int32_t *> own.factors + 2 * self.width
    while count:
        if stale:
            lay_floors(self)
            for index in range(OPEN):
                set_factors(self, &documents[index])
        count = 0
        for index in range(OPEN):
            own = &documents[index]
            if own.token == own.stop:
                if not left:
                    continue
                own.token, own.stop = tokens + offsets[0], tokens + offsets[1]
                own.label, offsets, left = labels + offsets[0], offsets + 1, left - 1
                count_document(self, own.label, own.stop - own.token, own.counts)
                set_factors(self, own)
            own.word, own.old = own.token[0], own.label[0]
            if not taken[own.word & (BUCKETS - 1)]:
                taken[own.word & (BUCKETS - 1)] = True
                if own.token + 2 < own.stop:
                    expect_word(self, own.token[2])
                prefetch_row(<const float *> own.token + 32, 1)
                prefetch_row(<const float *> (own.label + 64), 1)
                if own.word < self.common:
                    row_of(self, own.word)[own.old] -= 1
                count_topic(self, own, own.old, -1)
                moving[count] = own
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
