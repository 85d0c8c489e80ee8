"""The n-grams whose seating is uncertain, as the dishes of a franchise.

Most grams come once in a text. Such a *single* always has one customer at one table, so a Gibbs
step for its token is one for the customer that it sends to its suffix. A restaurant's singles are
therefore lumped into one dish, which is never reseated, and a restaurant that has only one single
is left out: its seating has probability one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.language_model.grams import Grams, Numbers, Vector
from unsupnlp.pitman_yor import FranchiseLayout


@dataclass(frozen=True)
class Dishes:
    """Each level has a dish for each gram that comes more than once, and then its lumps."""

    layout: FranchiseLayout
    occurrences: list[Numbers]
    """By level, how often each gram comes in the text."""
    entering: Numbers
    """For each dish, the tokens of which it is the longest gram that is no single."""
    singles: Numbers
    """For each dish, the singles that it is a lump of."""

    @classmethod
    def of(cls, grams: Grams) -> "Dishes":
        occurrences, entering = _occurrences(grams)
        levels: list[tuple[Numbers, Numbers | None]] = []
        tokens, singles = [], []
        numbers: Numbers | None = None  # of the level below, each gram's dish
        for level, contexts in enumerate(grams.contexts):
            repeated = np.flatnonzero(occurrences[level] > 1)
            by_context = np.bincount(contexts[occurrences[level] == 1], minlength=contexts[-1] + 1)
            is_kept = by_context > 1
            is_kept[contexts[repeated]] = True
            lumps = np.flatnonzero(is_kept & (by_context > 0))
            restaurants = (is_kept.cumsum() - 1)[np.concatenate([contexts[repeated], lumps])]
            parents = None
            if numbers is not None:  # a lump's parent only says that it does not draw from the base
                parents = np.pad(numbers[grams.suffixes[level][repeated]], (0, len(lumps)))
            levels.append((restaurants, parents))
            tokens.append(np.pad(entering[level][repeated], (0, len(lumps))))
            singles.append(np.pad(by_context[lumps], (len(repeated), 0)))
            numbers = (occurrences[level] > 1).cumsum() - 1
        layout = FranchiseLayout.of(levels)
        return cls(layout, occurrences, np.concatenate(tokens), np.concatenate(singles))

    def lump_tables(self) -> NDArray[np.int32]:
        """The seating of the singles, as a histogram."""
        lumps = np.flatnonzero(self.singles)
        return np.column_stack([lumps, np.ones_like(lumps), self.singles[lumps]]).astype(np.int32)

    def customers(self, size: int) -> Iterator[NDArray[np.int32]]:
        """The dish at which each token enters, so many tokens at a time."""
        ends = np.concatenate([[0], self.entering]).cumsum()
        for first in range(0, ends[-1], size):
            start, stop = np.searchsorted(ends, [first + 1, first + size])
            counts = np.diff(ends[start - 1 : stop + 1].clip(first, first + size))
            yield np.arange(start - 1, start - 1 + len(counts), dtype=np.int32).repeat(counts)

    def by_dish(self, values: list[Numbers]) -> Numbers:
        """From a value for each gram of each level. A lump gets 0."""
        result = np.zeros(len(self.singles), np.int64)
        pairs = zip(values, self.occurrences, strict=True)
        result[self.singles == 0] = np.concatenate([own[times > 1] for own, times in pairs])
        return result

    def by_gram(self, tallies: Vector) -> list[Vector]:
        """Each level's customers or tables, from those of the dishes. A single has one."""
        levels = [np.minimum(times, 1).astype(np.float64) for times in self.occurrences]
        for level, (own, times) in enumerate(zip(levels, self.occurrences, strict=True)):
            own[times > 1] = tallies[(self.layout.levels == level) & (self.singles == 0)]
        return levels


def _occurrences(grams: Grams) -> tuple[list[Numbers], list[Numbers]]:
    """By level, each gram's tokens in all, and those that no longer gram but a single has."""
    occurrences, entering = ([own.copy() for own in grams.counts] for _ in range(2))
    for level in range(len(grams.keys) - 1, 0, -1):
        suffixes = grams.suffixes[level]
        np.add.at(occurrences[level - 1], suffixes, occurrences[level])
        np.add.at(entering[level - 1], suffixes[occurrences[level] == 1], 1)
    return occurrences, entering
