"""The lexicon in parsing: P(word | subcategory of a tag), for any word. By Bayes's rule it is

    P(tag | word) count(word) / count(tag)  *  P(subcategory | tag, word) / P(subcategory | tag)

The first factor is shared by all grammars of a model, and the second is each one's own.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import lower_case
from unsupnlp.grammar.entries import padded_numbers, signatures
from unsupnlp.grammar.layout import Layout, Numbers, Values
from unsupnlp.grammar.spelling import Guesser, Token

_UNSEEN_COUNT = 0.5  # an unknown word is as likely as one that was seen so often


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Has a *row* for each tag of each word, and then for each tag of each signature.

    Key i, of `words` and then `signatures`, has rows `offsets[i]` to `offsets[i + 1]`.
    """

    words: list[str]
    signatures: list[str]
    offsets: NDArray[np.int64]
    tags: Numbers
    counts: NDArray[np.float32]
    """How often the treebank has each word's row. Signatures' rows have no count."""
    guesser: Guesser

    @cached_property
    def _word_keys(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    @cached_property
    def _signature_keys(self) -> dict[str, int]:
        return dict(zip(self.signatures, itertools.count(len(self.words))))

    @cached_property
    def usual_tags(self) -> dict[str, int]:
        """The commonest tag of each word."""
        return commonest_tags(self.words, self.offsets, self.tags, self.counts)

    @cached_property
    def _tag_counts(self) -> NDArray[np.float64]:
        return np.bincount(self.tags[: len(self.counts)], self.counts).astype(np.float64)

    def _rows(self, keys: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """For each row of each key but -1: the key's place in `keys`, and the row."""
        found = np.array(keys, np.intp)
        sizes = np.where(found < 0, 0, self.offsets[found + 1] - self.offsets[found])
        owners = np.repeat(np.arange(len(found)), sizes)
        shifts = self.offsets[found] - (sizes.cumsum() - sizes)
        return owners, np.arange(len(owners)) + shifts[owners]

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._word_keys

    def look_up(self, tokens: Sequence[Token]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """By token and tag: P(word | tag), and the row that speaks for its subcategories."""
        words = [word for word, _ in tokens]
        rows = np.zeros((len(words), len(self._tag_counts)), np.int64)
        # Each match replaces a vaguer one: signatures, the word in lower case, the word itself.
        for level in zip(*map(signatures, words), strict=True):
            owners, found = self._rows([self._signature_keys.get(name, -1) for name in level])
            rows[owners, self.tags[found]] = found
        for forms in (map(lower_case, words), words):
            owners, found = self._rows([self._word_keys.get(word, -1) for word in forms])
            rows[owners, self.tags[found]] = found
        counts = np.zeros(rows.shape)
        counts[owners, self.tags[found]] = self.counts[found]
        frequencies = counts.sum(axis=1, keepdims=True)
        # A word that is common has shown nearly all the tags that it has.
        strengths = 1 / np.maximum(frequencies, 1)
        shares = counts + strengths * self.guesser.guess(tokens, self.usual_tags)
        shares *= np.maximum(frequencies, _UNSEEN_COUNT) / (frequencies + strengths)
        return shares / self._tag_counts, rows


def commonest_tags(
    words: list[str], offsets: NDArray[np.int64], tags: Numbers, counts: NDArray[np.float32]
) -> dict[str, int]:
    """The commonest tag of each word, from rows that are laid out as in a `Lexicon`."""
    starts = offsets[: len(words) + 1]
    owners = np.repeat(np.arange(len(words)), np.diff(starts))
    best = np.lexsort((-counts, owners))[starts[:-1]]
    return dict(zip(words, tags[best].tolist(), strict=True))


def subcategory_weights(
    layout: Layout, ratios: Values, by_tag: Values, rows: NDArray[np.int64]
) -> Values:
    """P(word | subcategory) for each token, from what `Lexicon.look_up` gave for it."""
    tags, columns = np.nonzero(padded_numbers(layout) >= 0)
    return np.ascontiguousarray(ratios[rows[:, tags], columns] * by_tag[:, tags])
