"""The lexicon in parsing: P(word | subcategory of a tag), for any word. By Bayes's rule it is

    P(tag | word) count(word) / count(tag)  *  P(subcategory | tag, word) / P(subcategory | tag)

The first factor is shared by all grammars of a model, and the second is each one's own.
"""

import itertools
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import lower_case
from unsupnlp.formats.columns import owners_of
from unsupnlp.grammar.entries import padded_numbers, signatures
from unsupnlp.grammar.layout import Layout, Numbers, Values
from unsupnlp.grammar.spelling import FEATURES, Guesser, Token

_UNSEEN_COUNT = 0.5  # an unknown word is as likely as one that was seen so often
_KEYS = 5  # that are tried for a token
_REMEMBERED_TOKENS = 1 << 15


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

    def _rows(self, keys: Numbers) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """For each row of each key but -1: the key's place in `keys`, and the row."""
        found = np.array(keys, np.intp)
        sizes = np.where(found < 0, 0, self.offsets[found + 1] - self.offsets[found])
        owners = np.repeat(np.arange(len(found)), sizes)
        shifts = self.offsets[found] - (sizes.cumsum() - sizes)
        return owners, np.arange(len(owners)) + shifts[owners]

    def _numbers(self, token: Token) -> bytes:
        """The keys of its signatures, of its lower case and of itself, or -1; then its features."""
        word, _ = token
        keys = [self._signature_keys.get(name, -1) for name in signatures(word)]
        keys += [self._word_keys.get(form, -1) for form in (lower_case(word), word)]
        return array("i", keys + self.guesser.numbered(token, self.usual_tags)).tobytes()

    @cached_property
    def _remembered(self) -> Callable[[Token], bytes]:
        """Spelling is worked out in Python, which threads cannot share."""
        return lru_cache(_REMEMBERED_TOKENS)(self._numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, tuple(getattr(self, each.name) for each in fields(self))

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._word_keys

    def look_up(self, tokens: Sequence[Token]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """By token and tag: P(word | tag), and the row that speaks for its subcategories."""
        numbers = np.frombuffer(b"".join(map(self._remembered, tokens)), np.int32)
        keys, features = np.hsplit(numbers.reshape(len(tokens), _KEYS + FEATURES), [_KEYS])
        rows = np.zeros((len(tokens), len(self._tag_counts)), np.int64)
        for level in keys.T:  # each match replaces a vaguer one
            owners, found = self._rows(level)
            rows[owners, self.tags[found]] = found
        counts = np.zeros(rows.shape)
        counts[owners, self.tags[found]] = self.counts[found]
        frequencies = counts.sum(axis=1, keepdims=True)
        # A word that is common has shown nearly all the tags that it has.
        strengths = 1 / np.maximum(frequencies, 1)
        shares = counts + strengths * self.guesser.guess(features)
        shares *= np.maximum(frequencies, _UNSEEN_COUNT) / (frequencies + strengths)
        return shares / self._tag_counts, rows


def commonest_tags(
    words: list[str], offsets: NDArray[np.int64], tags: Numbers, counts: NDArray[np.float32]
) -> dict[str, int]:
    """The commonest tag of each word, from rows that are laid out as in a `Lexicon`."""
    starts = offsets[: len(words) + 1]
    owners = owners_of(starts)
    best = np.lexsort((-counts, owners))[starts[:-1]]
    return dict(zip(words, tags[best].tolist(), strict=True))


def subcategory_weights(
    layout: Layout, ratios: Values, by_tag: Values, rows: NDArray[np.int64]
) -> Values:
    """P(word | subcategory) for each token, from what `Lexicon.look_up` gave for it."""
    tags, columns = np.nonzero(padded_numbers(layout) >= 0)
    return np.ascontiguousarray(ratios[rows[:, tags], columns] * by_tag[:, tags])
