# The steps of one token's draw, which lda.pyx takes for several tokens side by side.

from libc.stdint cimport int32_t

from unsupnlp._ext.shared.common cimport uniform
from unsupnlp._ext.shared.simd cimport (
    LANES, draw_by_lanes, lane_sum, load, load_ints, one_at, splat, store, vec,
)
from unsupnlp._ext.topics.lda cimport (
    NARROW, TOPIC_BITS, TOPIC_MASK, Sampler, column_at, count_word, is_dense, list_of, row_of,
    seldom, take_and_weigh, weigh_exactly,
)


cdef enum:
    MOST_OPEN = 16  # documents
    WIDEST_FOR_MOST_OPEN = 256  # tuned on the Brown Corpus
    STEP = 16  # entries of a list that are weighed at a time, which fill a cache line
    # n[k] may drift by one part in so many before its bounds are set again. About one draw in so
    # many is rejected.
    SLACK = 512


# A row of each, by topic. If n[k] is from `least` to `most`, they hold for as many more draws as
# documents can be open.
cdef struct Bounds:
    int32_t *least
    int32_t *most
    float *lower  # a lower bound on n[k] + words * beta
    float *inverses  # one over that
    float *priors  # alpha times that
    float *sure  # a lower bound on the chance that a draw is accepted


cdef struct Document:
    Py_ssize_t place, stop  # of its next token, and of its end
    int word, columns  # of the token that is being drawn, and how many weights that has
    int32_t *word_counts  # the row or the list of that token
    int32_t *counts
    float *factors  # not kept up among few topics, where it is quicker to work them out
    float *sums  # of its token's weights, as `draw_by_lanes` takes them
    double factor_sum


cdef inline int open_documents(const Sampler *self) noexcept nogil:
    """More documents hide more waiting, but loosen the bounds of topics that are small."""
    return MOST_OPEN if self.width <= WIDEST_FOR_MOST_OPEN else LANES


cdef inline void set_bounds(const Sampler *self, const Bounds *bounds) noexcept nogil:
    cdef int k, drift, lowest, moved = open_documents(self)
    for k in range(self.width):
        drift = self.totals[k] // SLACK + moved
        lowest = max(0, self.totals[k] - drift - moved)
        bounds.least[k] = lowest + moved if lowest else 0
        bounds.most[k] = self.totals[k] + drift
        bounds.lower[k] = lowest + self.beta_sum
        bounds.inverses[k] = (<float> 1) / bounds.lower[k]
        bounds.priors[k] = self.alpha[k] * bounds.inverses[k]
        bounds.sure[k] = bounds.lower[k] / (bounds.most[k] + moved + self.beta_sum)


cdef inline void set_factors(
    const Sampler *self, const Bounds *bounds, Document *document
) noexcept nogil:
    cdef vec factors, total = splat(0)
    cdef Py_ssize_t k
    if self.width > NARROW:
        for k in range(0, self.width, 8):
            factors = load_ints(document.counts + k) * load(bounds.inverses + k)
            factors = factors + load(bounds.priors + k)
            store(document.factors + k, factors)
            total = total + factors
        document.factor_sum = lane_sum(total)


cdef inline void count_topic(
    const Sampler *self, const Bounds *bounds, Document *document, Py_ssize_t topic, int change
) noexcept nogil:
    """Change a topic's count in the document, and its factor with it."""
    cdef float inverse = bounds.inverses[topic]
    document.counts[topic] += change
    if self.width > NARROW:
        document.factor_sum += <double> inverse * change
        document.factors[topic] = <float> document.counts[topic] * inverse + bounds.priors[topic]


cdef inline void take_token(
    const Sampler *self, const Bounds *bounds, Document *document, int word, int topic
) noexcept nogil:
    """Take the document's next token out of the counts. A list keeps it until it is weighed."""
    document.place += 1
    document.word = word
    if is_dense(self, word):
        document.word_counts = row_of(self, word)
        document.word_counts[topic] -= 1
    else:
        document.word_counts = list_of(self, word)
    count_topic(self, bounds, document, topic, -1)


cdef inline vec weigh_row(
    const Sampler *self, const vec *inverses, const vec *priors, Document *document
) noexcept nogil:
    """Write the sums of a dense word's weights, but for the last vector, which is returned."""
    cdef const int32_t *row = document.word_counts
    cdef Document own = document[0]  # a copy, which no store can change
    cdef vec factors, sums = splat(0), beta = splat(self.beta)
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        if k:
            store(own.sums + k - 8, sums)
        if self.width > NARROW:
            factors = load(own.factors + k)
        else:
            factors = load_ints(own.counts + k) * inverses[k // 8] + priors[k // 8]
        sums = sums + factors * (load_ints(row + k) + beta)
    return sums


cdef inline vec weigh_list(const Sampler *self, Document *document, int old_topic) noexcept nogil:
    """As `weigh_row`, by entry, and take the token out. The first entry has the term in beta."""
    cdef int32_t *entries = document.word_counts
    cdef Document own = document[0]
    cdef vec sums = one_at(0, 0) * splat(self.beta * <float> own.factor_sum)
    cdef Py_ssize_t k, start = 0, length = entries[0]
    while start <= length:
        for k in range(0, STEP, 8):
            sums = sums + take_and_weigh(entries + start + k, old_topic, own.factors)
            store(own.sums + start + k, sums)
        start += STEP
    document.columns = start
    return sums


cdef inline int draw_by_factors(const Sampler *self, Document *document) noexcept nogil:
    cdef vec sums = splat(0)
    cdef Py_ssize_t k
    for k in range(0, self.width, 8):
        sums = sums + load(document.factors + k)
        store(document.sums + k, sums)
    return draw_by_lanes(document.sums, self.width, self.topics, uniform(self.bits))


cdef inline Py_ssize_t __fastcall propose(
    const Sampler *self, Document *document, int lane, float depth
) noexcept nogil:
    """Finish a token's draw, and put it in its word's counts under that topic."""
    cdef Py_ssize_t topic
    if is_dense(self, document.word):
        topic = column_at(document.sums, self.width, lane, depth)
        if seldom(topic >= self.topics):  # by rounding
            topic = self.topics - 1
        document.word_counts[topic] += 1
        return topic
    cdef int32_t *entry = document.word_counts
    if document.columns == STEP:  # as it mostly is, and then there is no loop
        entry += column_at(document.sums, STEP, lane, depth)
    else:
        entry += column_at(document.sums, document.columns, lane, depth)
    if entry[0] > TOPIC_MASK:
        entry[0] += 1 << TOPIC_BITS
        return entry[0] & TOPIC_MASK
    topic = draw_by_factors(self, document)
    count_word(self, document.word, topic, 1)
    return topic


cdef inline int accept_or_redraw(
    const Sampler *self, const Bounds *bounds, Document *document, int topic, float chance
) noexcept nogil:
    """The token's topic for good. `totals` must be exact, and without the token."""
    if chance * (self.totals[topic] + self.beta_sum) < bounds.lower[topic]:
        return topic
    count_word(self, document.word, topic, -1)
    weigh_exactly(self, document.counts, document.word, document.sums)
    topic = draw_by_lanes(document.sums, self.width, self.topics, uniform(self.bits))
    count_word(self, document.word, topic, 1)
    return topic
