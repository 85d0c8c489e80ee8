"""The words near each word of a graph, and Gibbs sampling of each token's source among those.

`topics/graph.py` has the model. Given the token's topic, and with the token taken out,

    P(source s)  goes as  (n[s, topic] + beta) damping^distance(s, word) / normaliser[s]
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport bits_of, require, uniform

import numpy as np


cdef class Search:
    """Breadth-first search in a graph whose first nodes are the `words` of a text.

    Node n's neighbours are `adjacent[starts[n]:starts[n + 1]]`, and n is not among them.
    """

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] adjacent
    cdef int32_t[::1] seen_from
    cdef int32_t[::1] queue
    cdef uint8_t[::1] depths
    cdef int words, most_steps, most_reached

    def __init__(self, starts, adjacent, int words, int most_steps, int most_reached):
        self.starts = starts
        self.adjacent = adjacent
        require(words < self.starts.shape[0])
        require(self.adjacent.shape[0] == self.starts[self.starts.shape[0] - 1])
        self.words = words
        self.most_steps = most_steps
        self.most_reached = most_reached
        self.seen_from = np.full(self.starts.shape[0], -1, np.int32)
        room = 1 + most_reached + np.diff(starts).max()
        self.queue = np.empty(room, np.int32)
        self.depths = np.zeros(room, np.uint8)

    def around(self, int first, int stop):
        """Search from each of these words, which no earlier call may have had.

        Return how many steps each took and how many words it found, itself among them; and those
        words, end to end, with their distances.
        """
        require(0 <= first <= stop <= self.words)
        cdef Py_ssize_t room = (stop - first) * self.queue.shape[0]
        cdef uint8_t[::1] radii = np.empty(stop - first, np.uint8)
        cdef int64_t[::1] sizes = np.zeros(stop - first, np.int64)
        cdef int32_t[::1] near = np.empty(room, np.int32)
        cdef uint8_t[::1] distances = np.empty(room, np.uint8)
        cdef Py_ssize_t place, found = 0
        cdef int word, reached
        with nogil:
            for word in range(first, stop):
                reached = self.reach(word, &radii[word - first])
                for place in range(reached):
                    if self.queue[place] < self.words:
                        near[found] = self.queue[place]
                        distances[found] = self.depths[place]
                        sizes[word - first] += 1
                        found += 1
        return np.array(radii), np.array(sizes), np.array(near[:found]), np.array(distances[:found])

    cdef int reach(self, int word, uint8_t *radius) noexcept nogil:
        """Fill the queue with the nodes around a word, and return how many those are.

        The first step is always taken. A later one is taken back if it passes `most_reached`.
        """
        cdef int step, before, node, place = 0, reached = 1
        cdef int64_t edge
        self.queue[0] = word
        self.seen_from[word] = word
        for step in range(1, self.most_steps + 1):
            before = reached
            while place < before:
                node = self.queue[place]
                place += 1
                for edge in range(self.starts[node], self.starts[node + 1]):
                    if self.seen_from[self.adjacent[edge]] == word:
                        continue
                    if step > 1 and reached > self.most_reached:
                        radius[0] = step - 1
                        return before
                    self.seen_from[self.adjacent[edge]] = word
                    self.queue[reached] = self.adjacent[edge]
                    self.depths[reached] = step
                    reached += 1
        radius[0] = self.most_steps
        return reached


cdef class SourceSampler:
    """Changes `counts`, by source and topic, in place. `graph` is a `topics.graph.WordGraph`."""

    cdef int32_t[:, ::1] counts
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] near
    cdef const uint8_t[::1] distances
    cdef const float[::1] powers
    cdef const float[::1] scales
    cdef float[::1] sums
    cdef float beta
    cdef object generator
    cdef bitgen_t *bits

    def __init__(self, counts, graph, double damping, float beta, generator):
        self.counts = counts
        self.starts = graph.starts
        self.near = graph.near
        self.distances = graph.distances
        self.powers = graph.powers(damping).astype(np.float32)
        self.scales = (1 / graph.normalisers(damping)).astype(np.float32)
        require(self.counts.shape[0] == self.scales.shape[0] == self.starts.shape[0] - 1)
        require(self.near.shape[0] == self.distances.shape[0] == self.starts[self.counts.shape[0]])
        self.sums = np.empty(np.diff(graph.starts).max(), np.float32)
        self.beta = beta
        self.generator = generator
        self.bits = bits_of(generator)

    def sweep(self, const int32_t[::1] tokens, const uint16_t[::1] labels, int32_t[::1] sources):
        """Draw a new source for each token, in place. Return the sum of their distances."""
        require(tokens.shape[0] == labels.shape[0] == sources.shape[0])
        cdef Py_ssize_t place
        cdef int64_t steps = 0
        with nogil:
            for place in range(tokens.shape[0]):
                steps += self.move(tokens[place], labels[place], &sources[place])
        return steps

    cdef int move(self, int word, int topic, int32_t *source) noexcept nogil:
        """Draw one token's source, and return its distance."""
        cdef int64_t start = self.starts[word]
        cdef Py_ssize_t index, size = self.starts[word + 1] - start
        if size == 1:
            return 0
        cdef const int32_t *near = &self.near[start]
        cdef const uint8_t *distances = &self.distances[start]
        cdef const float *powers = &self.powers[0]
        cdef const float *scales = &self.scales[0]
        cdef int32_t *column = &self.counts[0, topic]
        cdef Py_ssize_t width = self.counts.shape[1]
        cdef float *sums = &self.sums[0]
        cdef float chance, point, total = 0, beta = self.beta
        column[source[0] * width] -= 1
        for index in range(size):
            chance = powers[distances[index]] * scales[near[index]]
            total += (<float> column[near[index] * width] + beta) * chance
            sums[index] = total
        point = uniform(self.bits) * total
        index = 0
        while index < size - 1 and sums[index] <= point:
            index += 1
        source[0] = near[index]
        column[source[0] * width] += 1
        return distances[index]
