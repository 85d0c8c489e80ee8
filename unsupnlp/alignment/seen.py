"""What an aligner keeps of its training pairs, for its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.terms import run_keys
from unsupnlp.alignment.sides import Side
from unsupnlp.formats.columns import offsets_of, owners_of, select

Fingerprints = NDArray[np.uint64]

# Model files depend on this number.
SAMPLE_PAIRS = 3000


def fingerprints_of(sides: Sequence[Side]) -> Fingerprints:
    """For each pair, a hash of its words."""
    keys = [run_keys(side.keys, side.offsets[:-1], side.offsets[1:]) for side in sides]
    starts = np.arange(0, 2 * len(keys[0]), 2)
    return run_keys(np.column_stack(keys).ravel(), starts, starts + 2)


@dataclass(frozen=True)
class Bags:
    """Sentences as numbers of a vocabulary's words, in no order that matters."""

    words: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @property
    def owners(self) -> NDArray[np.intp]:
        """Each word's sentence."""
        return owners_of(self.offsets)

    def take(self, sentences: NDArray[np.intp]) -> "Bags":
        items, offsets = select(self.offsets, sentences)
        return Bags(self.words[items], offsets)

    def filtered(self, kept: NDArray[np.bool_]) -> "Bags":
        return Bags(self.words[kept], offsets_of(kept)[self.offsets])

    def sums(self, by_word: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each sentence, the sum of its words' values."""
        sums = np.bincount(self.owners, by_word[self.words], len(self.offsets) - 1)
        return sums.astype(np.float64)

    def followed_by(self, other: "Bags") -> "Bags":
        offsets = np.hstack([self.offsets[:-1], other.offsets + len(self.words)])
        return Bags(np.hstack([self.words, other.words]), offsets)

    def sorted(self) -> "Bags":
        """With the order of each sentence's words lost."""
        keys = np.sort(self.owners << 32 | self.words)
        return Bags(keys.astype(np.int32), self.offsets)


@dataclass(frozen=True)
class Seen:
    """Every pair's fingerprint, and the words of the pairs with the lowest distinct ones.

    Those are a fair sample however the pairs were ordered, repeated, or split among updates.
    """

    fingerprints: Fingerprints
    """Sorted, with one for each copy of a pair."""
    sample: tuple[Bags, ...]
    """By side, in the order of the fingerprints."""

    @property
    def sampled(self) -> Fingerprints:
        is_first = np.ones(len(self.fingerprints), bool)
        is_first[1:] = self.fingerprints[1:] != self.fingerprints[:-1]
        return self.fingerprints[is_first][:SAMPLE_PAIRS].copy()

    @classmethod
    def of(cls, sides: Sequence[Side]) -> "Seen":
        fingerprints = fingerprints_of(sides)
        bags = [Bags(side.numbers.take(side.tokens), side.offsets) for side in sides]
        chosen = _lowest(fingerprints)
        return cls(np.sort(fingerprints), tuple(own.take(chosen).sorted() for own in bags))

    @classmethod
    def added(cls, parts: list["Seen"]) -> "Seen":
        """Of all their pairs together."""
        chosen = _lowest(np.concatenate([part.sampled for part in parts]))
        by_side = zip(*(part.sample for part in parts), strict=True)
        sample = tuple(reduce(Bags.followed_by, own).take(chosen) for own in by_side)
        return cls(np.sort(np.concatenate([part.fingerprints for part in parts])), sample)

    def renumbered(self, numbers: Sequence[NDArray[np.int32]]) -> "Seen":
        """`numbers` has, by side, each word's number in another vocabulary."""
        sides = zip(self.sample, numbers, strict=True)
        return replace(
            self, sample=tuple(Bags(new[bags.words], bags.offsets) for bags, new in sides)
        )

    def copies_of(self, sides: Sequence[Side]) -> NDArray[np.intp]:
        """How many times each of these pairs was trained on."""
        own, known = fingerprints_of(sides), self.fingerprints
        return np.searchsorted(known, own, "right") - np.searchsorted(known, own)


def _lowest(fingerprints: Fingerprints) -> NDArray[np.intp]:
    """Where the lowest distinct ones first are."""
    return np.unique(fingerprints, return_index=True)[1][:SAMPLE_PAIRS]


_NO_BAGS = Bags(np.zeros(0, np.int32), np.zeros(1, np.int64))
NOTHING_SEEN = Seen(np.zeros(0, np.uint64), (_NO_BAGS, _NO_BAGS))
