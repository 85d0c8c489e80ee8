"""Collapsed Gibbs sampling of topics (Griffiths and Steyvers 2004). With the token taken out,

    P(topic k)  goes as  factor[k] (n[word, k] + beta)
    factor[k] = (n[document, k] + alpha[k]) / (n[k] + words * beta)

A word's counts are a dense row, or among many topics, a list of the few that it has. The list's
first entry is the number of the others, and any of those may be empty. Such a word seldom needs the
term in beta, whose sum is kept (Yao et al. 2009).

Each draw waits for the one before it, and that wait is most of a plain sampler's time. So several
documents are open at once, and a round draws a token of each side by side. The sampler stays exact.
The tokens are of different words, so all that they share is n[k]; they are drawn with a lower bound
for it, and then, in turn, accepted with the chance that makes up for that, or drawn again exactly.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memset

from unsupnlp._ext.shared.common cimport aligned_table, bits_of, require
from unsupnlp._ext.shared.simd cimport LANES
from unsupnlp._ext.topics.draws cimport (
    MOST_OPEN, STEP, Bounds, Document, accept_or_redraw, count_topic, open_documents, propose,
    set_bounds, set_factors, take_token, weigh_list, weigh_row,
)


cdef enum:
    BUCKETS = 1024  # of words, to see that two tokens are not of the same one
    BOUND_ROWS = 6  # rows of scratch for `Bounds`, and for each `Document`
    DOCUMENT_ROWS = 5

# For `topics/counts.py`, which lays out the counts.
WIDEST_WITHOUT_LISTS, LIST_STEP, ENTRY_TOPIC_BITS = NARROW, STEP, TOPIC_BITS


cdef struct Text:
    const int32_t *tokens
    uint16_t *labels
    const int64_t *offsets  # from that of the next document to open
    Py_ssize_t unopened


# The tokens that are drawn side by side.
cdef struct Round:
    float lane_sums[MOST_OPEN][LANES]
    float depths[MOST_OPEN]
    float chances[MOST_OPEN]  # uniform numbers, which decide what is accepted
    int32_t lanes[MOST_OPEN]
    uint16_t old_topics[MOST_OPEN]
    uint16_t topics[MOST_OPEN]
    Document *documents[MOST_OPEN]
    uint32_t streams[4 * LANES]


def aligned_copy(counts):
    """A copy of an array of int32 that starts at a cache line."""
    copy = aligned_table(1, counts.size).view(counts.dtype).reshape(counts.shape)
    copy[:] = counts
    return copy


cdef class TopicSampler:
    """Changes `counts`, which are a `topics.counts.WordTopicCounts`, in place."""

    def __init__(self, counts, const double[::1] alpha, double beta, generator):
        cdef int32_t[:, ::1] dense = counts.dense
        cdef int32_t[::1] entries = counts.entries
        cdef int32_t[::1] totals = counts.totals
        cdef const int64_t[::1] starts = counts.starts
        cdef int width = dense.shape[1]
        require(0 < alpha.shape[0] <= width == totals.shape[0] and width % 8 == 0)
        require(dense.shape[0] > 0 and (width > NARROW or starts.shape[0] == 1))
        require(entries.shape[0] > starts[starts.shape[0] - 1])
        scratch = aligned_table(2 + BOUND_ROWS + DOCUMENT_ROWS * MOST_OPEN, width)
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
            entries=&entries[0],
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


cdef inline void count_moves(const Sampler *self, Round *round, int start, int stop) noexcept nogil:
    count_labels(self.totals, self.width, round.old_topics + start, stop - start, -1)
    count_labels(self.totals, self.width, round.topics + start, stop - start, 1)


cdef inline void __fastcall draw_round(
    const Sampler *self, const Bounds *bounds, Round *round, int size, uint16_t *labels
) noexcept nogil:
    """Each step is taken for all the tokens before the next, so that their waits overlap."""
    cdef Document *document
    cdef Py_ssize_t index, topic, counted = 0  # so many of the moves are in `totals`
    cdef vec inverses[4]  # copies, which stay in registers
    cdef vec priors[4]
    for index in range(0, min(self.width, NARROW), 8):
        inverses[index // 8] = load(bounds.inverses + index)
        priors[index // 8] = load(bounds.priors + index)
    for index in range(size):
        document = round.documents[index]
        if is_dense(self, document.word):
            store(round.lane_sums[index], weigh_row(self, inverses, priors, document))
        else:
            store(round.lane_sums[index], weigh_list(self, document, round.old_topics[index]))
    for index in range(0, size, 8):
        draw_lanes(
            round.lane_sums[index], uniforms(round.streams),
            round.lanes + index, round.depths + index,
        )
        store(round.chances + index, uniforms(round.streams))
    for index in range(size):
        document = round.documents[index]
        topic = propose(self, document, round.lanes[index], round.depths[index])
        if seldom(round.chances[index] >= bounds.sure[topic]):
            count_moves(self, round, counted, index)
            self.totals[round.old_topics[index]] -= 1
            topic = accept_or_redraw(self, bounds, document, topic, round.chances[index])
            self.totals[topic] += 1
            counted = index + 1
        count_topic(self, bounds, document, topic, 1)
        round.topics[index] = labels[document.place - 1] = topic
    count_moves(self, round, counted, size)


cdef inline void prefetch_counts(const Sampler *self, int word) noexcept nogil:
    """Wide rows are those of a few common words, and are in the cache already."""
    if self.width <= NARROW:
        prefetch_row(<const float *> row_of(self, word), self.width - LANES + 1)
    elif not is_dense(self, word):
        prefetch_row(<const float *> list_of(self, word), 1)


cdef inline void open_document(
    const Sampler *self, const Bounds *bounds, Document *document, Text *text
) noexcept nogil:
    cdef Py_ssize_t start = text.offsets[0], stop = text.offsets[1]
    text.offsets += 1
    text.unopened -= 1
    document.place, document.stop = start, stop
    memset(document.counts, 0, self.width * sizeof(int32_t))
    count_labels(document.counts, self.width, text.labels + start, stop - start, 1)
    set_factors(self, bounds, document)


cdef inline void __fastcall sweep_documents(Sampler sampler, int width, Text text) noexcept nogil:
    sampler.width = width  # which may be a constant
    cdef const Sampler *self = &sampler
    cdef Document documents[MOST_OPEN]
    cdef Document *document
    cdef Round round
    cdef float *rows = self.scratch
    cdef Py_ssize_t index, size = 1, unchecked = 0  # draws since the bounds were checked
    cdef Bounds bounds = Bounds(
        <int32_t *> rows, <int32_t *> rows + width,
        rows + 2 * width, rows + 3 * width, rows + 4 * width, rows + 5 * width,
    )
    cdef Py_ssize_t place, number = 0, last = text.offsets[text.unopened] - 1
    cdef Py_ssize_t last_rounds[BUCKETS]  # the `number` of the last that had such a word
    cdef int word, topic
    memset(last_rounds, 0, sizeof(last_rounds))
    memset(&round, 0, sizeof(round))
    for index in range(4 * LANES):
        round.streams[index] = self.bits.next_uint32(self.bits.state)
    for index in range(MOST_OPEN):
        document = &documents[index]
        document.place = document.stop = 0
        document.counts = <int32_t *> rows + (BOUND_ROWS + DOCUMENT_ROWS * index) * width
        document.factors = <float *> document.counts + width
        document.sums = document.factors + width  # three rows, for a long list or `column_at`
    set_bounds(self, &bounds)
    while size:
        size = 0
        number += 1
        for index in range(open_documents(self)):
            document = &documents[index]
            if seldom(document.place == document.stop):
                if not text.unopened:
                    continue
                open_document(self, &bounds, document, &text)
            place = document.place
            word, topic = text.tokens[place], text.labels[place]
            if seldom(last_rounds[word & (BUCKETS - 1)] == number):
                continue
            last_rounds[word & (BUCKETS - 1)] = number
            if not seldom(place + 2 > last):
                prefetch_counts(self, text.tokens[place + 2])
            prefetch_row(<const float *> (text.tokens + place + 32), 1)
            prefetch_row(<const float *> (text.labels + place + 64), 1)
            take_token(self, &bounds, document, word, topic)
            round.documents[size], round.old_topics[size] = document, topic
            size += 1
        unchecked += size
        if unchecked > open_documents(self):
            unchecked = size
            if any_outside(self.totals, bounds.least, bounds.most, width):
                set_bounds(self, &bounds)
                for index in range(open_documents(self)):
                    set_factors(self, &bounds, &documents[index])
        draw_round(self, &bounds, &round, size, text.labels)


cdef int __fastcall sweep_at_width(
    Sampler sampler, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels
) except -1 nogil:
    """The compiler knows the width in each branch, and there unrolls the loops over topics."""
    cdef Text text = Text(&tokens[0], &labels[0], &offsets[0], offsets.shape[0] - 1)
    if sampler.width == 16:
        sweep_documents(sampler, 16, text)
    elif sampler.width == 24:
        sweep_documents(sampler, 24, text)
    elif sampler.width == 32:
        sweep_documents(sampler, 32, text)
    else:
        sweep_documents(sampler, sampler.width, text)
    return 0
