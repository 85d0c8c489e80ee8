"""The type-level sampler of the Pitman-Yor trigram HMM (Blunsom and Cohn 2011).

All tokens of a word leave the restaurants, and come back under one tag. A tag's probability is a
sum over the ways to seat them. In place of that sum, they come in one by one, and each adds the
tables that it expects: a fraction. Only the tag that is drawn gets a real seating.

With S states, the boundary last, the dishes of `steps` are the S unigrams, the S^2 bigrams and the
S^3 trigrams. Dish w of `emissions` is word w, in the restaurant of its class. Those of `spellings`
come K at a time, one for each tag.
"""

cimport cython
from libc.math cimport INFINITY, exp
from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport Product, bits_of, log_of, multiply_by, require
from unsupnlp._ext.pitman_yor.restaurant cimport (
    Franchise, Path, Tally, add, add_expected, probability, remove,
)

import numpy as np


# A tag whose log-probability is this far below another's is never drawn.
cdef double HOPELESS = 40
# So small a share of a table leaves the spelling's probability as it was.
cdef double NEGLIGIBLE_SHARE = 1e-6


cdef struct Saved:
    size_t address
    Tally tally


_SAVED = np.dtype([("address", np.uintp), ("tally", [("customers", float), ("tables", float)])])


@cython.final
cdef class TypeSampler:
    """Moves that update `classes` and the three franchises in place.

    `text.tokens` has two boundaries before each sentence, and one more at the end. Word w is at
    `places[place_offsets[w]:place_offsets[w + 1]]`. `letters`, cut by `letter_offsets`, has the
    dishes that spell it under tag 0.
    """

    cdef int tags
    cdef double letter_base
    cdef uint16_t[::1] classes
    cdef Franchise steps, emissions, spellings
    cdef const int32_t[::1] tokens, letters
    cdef const int64_t[::1] places, place_offsets, letter_offsets
    cdef bitgen_t *bits
    cdef object generator

    # The word at hand is in a class of its own, after the boundary's. These are its distinct
    # trigrams, each a row of three classes and a count, and each one's row plus one.
    cdef int32_t[:, ::1] patterns
    cdef int32_t[:, :, ::1] pattern_rows
    cdef int pattern_count
    cdef Saved[::1] saved
    cdef Py_ssize_t saved_count
    cdef double[::1] scores

    def __init__(self, int tags, uint16_t[::1] classes, text, franchises, generator):
        self.tags, self.classes, self.letter_base = tags, classes, 1.0 / text.alphabet
        self.steps, self.emissions, self.spellings = franchises
        self.tokens, self.places, self.place_offsets = text.tokens, text.places, text.place_offsets
        self.letters, self.letter_offsets = text.letters, text.letter_offsets
        cdef Py_ssize_t words = classes.shape[0] - 1, states = tags + 1
        require(classes[words] == tags and self.emissions.dishes.shape[0] == words)
        require(self.place_offsets.shape[0] == self.letter_offsets.shape[0] == words + 1)
        require(self.steps.dishes.shape[0] == states * (1 + states * (1 + states)))
        require(self.emissions.totals.shape[0] <= tags)
        totals = np.zeros(tags, np.asarray(self.emissions.totals).dtype)
        totals[:self.emissions.totals.shape[0]] = self.emissions.totals
        self.emissions.totals = totals  # a class that is empty needs a restaurant too
        self.patterns = np.empty((3 * (tags + 2) ** 2, 4), np.int32)
        self.pattern_rows = np.zeros((tags + 2,) * 3, np.int32)
        longest = np.diff(self.letter_offsets).max()
        self.saved = np.empty(6 * self.patterns.shape[0] + 4 * longest + 2, _SAVED)
        self.scores = np.empty(tags)
        self.generator, self.bits = generator, bits_of(generator)

    def seat(self, Py_ssize_t start, Py_ssize_t stop):
        """Seat words `start` to `stop` for the first time. The later ones are yet to come."""
        require(0 <= start <= stop < self.classes.shape[0])
        cdef Py_ssize_t word
        with nogil:
            for word in range(start, stop):
                self.gather(word, word)
                self.come_in(word)

    def sweep(self, Py_ssize_t start, Py_ssize_t stop, double sharpness):
        """Redraw the tags of words `start` to `stop`, at an inverse temperature."""
        require(0 <= start <= stop < self.classes.shape[0])
        cdef Py_ssize_t word
        with nogil:
            for word in range(start, stop):
                self.leave(word)
                self.weigh(word, sharpness)
                self.classes[word] = self.draw()
                self.come_in(word)

    def conditional(self, Py_ssize_t word):
        """Take a word out for good, and return the weights from which its tag would be drawn."""
        require(0 <= word < self.classes.shape[0] - 1)
        self.leave(word)
        self.weigh(word, 1)
        return np.array(self.scores)

    cdef int gather(self, Py_ssize_t word, Py_ssize_t last) except -1 nogil:
        """List the word's trigrams, leaving out those that have a word after `last`."""
        cdef Py_ssize_t row, entry, end, done = 0, boundary = self.classes.shape[0] - 1
        cdef int own = self.classes[word], back, other
        cdef int32_t pattern[3]
        cdef int32_t *found
        for row in range(self.pattern_count):
            found = &self.patterns[row, 0]
            self.pattern_rows[found[0], found[1], found[2]] = 0
        self.pattern_count, self.classes[word] = 0, self.tags + 1
        for entry in range(self.place_offsets[word], self.place_offsets[word + 1]):
            for end in range(max(self.places[entry], done + 1), self.places[entry] + 3):
                if end > self.places[entry] and self.tokens[end - 1] == boundary:
                    break
                done = end
                for back in range(3):
                    other = self.tokens[end - back]
                    pattern[2 - back] = self.classes[other]
                    if last < other < boundary:
                        break
                else:
                    self.count_pattern(pattern)
        self.classes[word] = own
        return 0

    cdef inline int count_pattern(self, const int32_t *pattern) except -1 nogil:
        cdef int32_t *row = &self.pattern_rows[pattern[0], pattern[1], pattern[2]]
        cdef int place
        if not row[0]:
            for place in range(4):
                self.patterns[self.pattern_count, place] = pattern[place] if place < 3 else 0
            self.pattern_count += 1
            row[0] = self.pattern_count
        self.patterns[row[0] - 1, 3] += 1
        return 0

    cdef inline int32_t trigram(self, int row, int tag) except -1 nogil:
        cdef int place, state, dish = 0
        for place in range(3):
            state = self.patterns[row, place]
            dish = dish * (self.tags + 1) + (tag if state > self.tags else state)
        return dish + (self.tags + 1) * (self.tags + 2)

    cdef inline Py_ssize_t frequency(self, Py_ssize_t word) except -1 nogil:
        return self.place_offsets[word + 1] - self.place_offsets[word]

    cdef int leave(self, Py_ssize_t word) except -1 nogil:
        cdef int row, tag = self.classes[word]
        cdef Py_ssize_t _, letter
        self.gather(word, self.classes.shape[0])
        for row in range(self.pattern_count):
            for _ in range(self.patterns[row, 3]):
                remove(self.steps, self.trigram(row, tag), self.bits)
        for _ in range(self.frequency(word)):
            if remove(self.emissions, word, self.bits):
                for letter in range(self.letter_offsets[word], self.letter_offsets[word + 1]):
                    remove(self.spellings, self.letters[letter] + tag, self.bits)
        return 0

    cdef int come_in(self, Py_ssize_t word) except -1 nogil:
        cdef int row, tag = self.classes[word]
        cdef Py_ssize_t _, letter
        cdef double base = 1
        for row in range(self.pattern_count):
            for _ in range(self.patterns[row, 3]):
                add(self.steps, self.trigram(row, tag), 1.0 / (self.tags + 1), self.bits)
        self.emissions.dishes[word].restaurant = tag
        for _ in range(self.frequency(word)):
            if add(self.emissions, word, base, self.bits):
                for letter in range(self.letter_offsets[word], self.letter_offsets[word + 1]):
                    add(self.spellings, self.letters[letter] + tag, self.letter_base, self.bits)
                base = exp(self.spell(word, tag, 0))
        return 0

    cdef inline double spell(self, Py_ssize_t word, int tag, double share) except? -1 nogil:
        """The log-probability of the word's letters, as `share` of a customer orders each."""
        cdef Product product = Product(0, 1)
        cdef Path path
        cdef Py_ssize_t letter
        for letter in range(self.letter_offsets[word], self.letter_offsets[word + 1]):
            multiply_by(
                &product,
                probability(self.spellings, self.letters[letter] + tag, self.letter_base, &path),
            )
            add_expected(self.spellings, &path, share)
        return log_of(&product)

    cdef inline int save(self, Franchise franchise, int32_t dish) except -1 nogil:
        cdef Tally *own
        cdef Tally *total
        while dish >= 0:
            own = &franchise.dishes[dish].tally
            total = &franchise.totals[franchise.dishes[dish].restaurant]
            self.saved[self.saved_count] = Saved(<size_t> own, own[0])
            self.saved[self.saved_count + 1] = Saved(<size_t> total, total[0])
            self.saved_count += 2
            dish = franchise.dishes[dish].parent
        return 0

    cdef double try_emissions(self, Py_ssize_t word, int tag) except? -1 nogil:
        cdef Py_ssize_t token, letter
        cdef Product product = Product(0, 1)
        cdef Path path
        cdef double share, base = 1  # the first token's is a factor by itself, and may be tiny
        self.emissions.dishes[word].restaurant = tag
        self.save(self.emissions, word)
        for letter in range(self.letter_offsets[word], self.letter_offsets[word + 1]):
            self.save(self.spellings, self.letters[letter] + tag)
        product.logarithm = self.spell(word, tag, 1)
        share = 1
        for token in range(self.frequency(word)):
            if token and share > NEGLIGIBLE_SHARE:
                base = exp(self.spell(word, tag, 0))
            multiply_by(&product, probability(self.emissions, word, base, &path))
            share = add_expected(self.emissions, &path, 1)
            if token and share > NEGLIGIBLE_SHARE:
                self.spell(word, tag, share)
        return log_of(&product)

    cdef double try_tag(self, Py_ssize_t word, int tag, double least) except? -1 nogil:
        """The word's log-probability under the tag, or any value under `least` if it is less."""
        cdef Product product = Product(self.try_emissions(word, tag), 1)
        cdef Path path
        cdef int row, dish, _
        for row in range(self.pattern_count):
            if product.logarithm < least:
                break
            dish = self.trigram(row, tag)
            self.save(self.steps, dish)
            for _ in range(self.patterns[row, 3]):
                multiply_by(&product, probability(self.steps, dish, 1.0 / (self.tags + 1), &path))
                add_expected(self.steps, &path, 1)
        while self.saved_count:
            self.saved_count -= 1
            (<Tally *> self.saved[self.saved_count].address)[0] = self.saved[self.saved_count].tally
        return log_of(&product)

    cdef int weigh(self, Py_ssize_t word, double sharpness) except -1 nogil:
        cdef int turn, tag
        cdef double best = -INFINITY
        for turn in range(self.tags):  # its own tag first, which is likely to be the best
            tag = (self.classes[word] + turn) % self.tags
            self.scores[tag] = self.try_tag(word, tag, best - HOPELESS / sharpness)
            best = max(best, self.scores[tag])
        for tag in range(self.tags):
            self.scores[tag] = exp(sharpness * (self.scores[tag] - best))
        return 0

    cdef int draw(self) except -1 nogil:
        cdef int tag
        cdef double left = 0
        for tag in range(self.tags):
            left += self.scores[tag]
        left *= self.bits.next_double(self.bits.state)
        for tag in range(self.tags - 1):
            left -= self.scores[tag]
            if left < 0:
                return tag
        return self.tags - 1
