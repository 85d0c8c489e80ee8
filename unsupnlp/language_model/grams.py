"""A text's n-grams, as a trie of sorted keys.

Symbols are UNKNOWN, START, END and then the words. At level 0 a gram's number is its symbol. Above,
its key is `context * symbols + last symbol`, where its context is a gram of the level below.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, normal_form
from unsupnlp.corpus.histogram import Histogram, places_in
from unsupnlp.errors import InputError, option
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.language_model.options import MAX_GRAMS
from unsupnlp.spool import Shelf

Numbers = NDArray[np.int64]

UNKNOWN, START, END, FIRST_WORD = range(4)
SPECIAL_SYMBOLS = ("<unk>", "<s>", "</s>")
UNKNOWN_SPELLINGS = ("<unk>", "<UNK>")  # as in kenlm
SPACE = "<space>"


def symbols_of(sentences: Lists, unit: str) -> Lists:
    """Sentences as the model reads them: as words, or as characters with SPACE between words."""
    if unit == "words":
        return Lists(sentences.values.replaced(" ", "_"), sentences.offsets)
    texts = Column.of(map(normal_form, sentences.joined().strings()))
    letters = Column(texts.data, _character_spans(texts.data))
    offsets = np.searchsorted(letters.spans[:, 0], np.append(0, texts.spans[:, 1]))
    return Lists(letters.changed(letters.equals(" "), lambda _: SPACE), offsets)


def _character_spans(data: bytes) -> NDArray[np.int32]:
    is_continuation = np.frombuffer(data, np.uint8) >> 6 == 0b10  # as UTF-8 marks them
    bounds = np.append(np.flatnonzero(~is_continuation), len(data)).astype(np.int32)
    return np.column_stack([bounds[:-1], bounds[1:]])


def with_boundaries(symbols: NDArray[np.integer], offsets: NDArray[np.int64]) -> Numbers:
    """The symbols of all sentences, with START before each and END after it."""
    boundaries = np.tile([END, START], len(offsets))[1:-1]
    return np.insert(symbols.astype(np.int64), offsets.repeat(2)[1:-1], boundaries)


def keys_of(text: NDArray[np.integer], below: NDArray[np.integer], symbols: int) -> Numbers:
    """The key of the gram that ends at each place, or -1. `below` has the grams one shorter."""
    contexts = np.roll(below, 1).astype(np.int64)
    return np.where((contexts < 0) | (text == START), -1, contexts * symbols + text)


@dataclass(frozen=True)
class Grams:
    """The n-grams of a training text, with their counts. Level n has the grams of length n + 1."""

    words: list[str]
    keys: list[Numbers]
    suffixes: list[NDArray[np.int32]]
    """By level, each gram without its first symbol. Level 0 has none."""
    counts: list[Numbers]
    """How often each gram was the longest that its place in the text allowed."""

    @classmethod
    def count(cls, corpus: Corpus, order: int) -> "Grams":
        """Count the grams up to `order`, leaving out levels that no sentence is long enough for.

        A word that is spelled `<unk>` or `<UNK>` counts as the unknown word.
        """
        words = [word for word in corpus.words if word not in UNKNOWN_SPELLINGS]
        symbols = FIRST_WORD + len(words)
        is_word = np.array([word not in UNKNOWN_SPELLINGS for word in corpus.words])
        numbers = np.where(is_word, FIRST_WORD - 1 + is_word.cumsum(), UNKNOWN)
        texts = Shelf(
            with_boundaries(numbers[tokens], offsets).astype(np.int32)
            for _, tokens, offsets in corpus.parts()
        )
        keys = [np.arange(symbols)]
        suffixes = [np.zeros(0, np.int32)]
        counts = [np.zeros(symbols, np.int64)]
        for text in texts:
            counts[0] += np.bincount(text, minlength=symbols)
        counts[0][START] = 0
        longest = int(np.diff(corpus.offsets).max()) + 2
        below = texts
        for _ in range(1, min(order, longest)):
            by_part = (keys_of(*part, symbols) for part in zip(texts, below, strict=True))
            found, totals = Histogram(own[own >= 0] for own in by_part).counted()
            if sum(map(len, keys)) + len(found) > MAX_GRAMS:
                raise InputError(
                    f"the text passes the limit of {MAX_GRAMS:,} n-grams; lower {option('order')}"
                )
            grams = Shelf(
                _places(found, keys_of(*part, symbols)) for part in zip(texts, below, strict=True)
            )
            shorter = np.empty(len(found), np.int32)
            for own, lower in zip(grams, below, strict=True):
                shorter[own[own >= 0]] = lower[own >= 0]
            counts[-1] -= np.bincount(shorter, totals, len(keys[-1])).astype(np.int64)
            keys.append(found)
            suffixes.append(shorter)
            counts.append(totals)
            below = grams
        return cls(words, keys, suffixes, counts)

    @property
    def outcomes(self) -> int:
        """How many symbols can come next: all but START."""
        return len(self.keys[0]) - 1

    @cached_property
    def contexts(self) -> list[Numbers]:
        """By level, each gram's context. All of level 0 have the one empty context."""
        return [keys // len(self.keys[0]) for keys in self.keys]

    def by_level(self, values: NDArray[np.generic]) -> list[NDArray[np.float64]]:
        """Split an array that has a value for every gram into an array for each level."""
        return np.split(values.astype(np.float64), np.cumsum(list(map(len, self.keys)))[:-1])

    def interpolated(
        self,
        customers: Sequence[NDArray[np.float64]],
        kept: Sequence[NDArray[np.float64]],
        strengths: Sequence[float],
    ) -> tuple[list[NDArray[np.float64]], list[NDArray[np.float64]]]:
        """By level: P(a gram's last symbol | its context), and each context's back-off weight.

        A gram has `kept` of its `customers` to itself. The rest, and its level's strength, go to
        the shorter context, or from level 0 to all symbols alike.
        """
        probabilities: list[NDArray[np.float64]] = []
        weights = []
        for level, contexts in enumerate(self.contexts):
            count = len(self.keys[level - 1]) if level else 1
            totals = np.bincount(contexts, customers[level], count)
            own = np.bincount(contexts, kept[level], count)
            whole = np.where(totals > 0, totals + strengths[level], 1)
            weights.append(1 - own / whole)
            lower = probabilities[-1][self.suffixes[level]] if level else 1 / self.outcomes
            probabilities.append(kept[level] / whole[contexts] + weights[-1][contexts] * lower)
        return probabilities, weights[1:]


def _places(keys: Numbers, wanted: Numbers) -> NDArray[np.int32]:
    order = np.argsort(wanted)  # a search in order stays in the cache
    places = np.empty(len(wanted), np.int32)
    places[order] = places_in(keys, wanted[order])
    return places
