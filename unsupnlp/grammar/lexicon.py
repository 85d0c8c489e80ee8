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
from unsupnlp.grammar.entries import RARE_COUNT, Entries, padded_numbers, signatures
from unsupnlp.grammar.layout import Layout, Numbers, Values
from unsupnlp.grammar.spelling import Guesser, Token
from unsupnlp.grammar.treebank import Treebank

_UNSEEN_COUNT = 0.5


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
    """Of the words' rows."""
    guesser: Guesser

    @cached_property
    def _word_keys(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    @cached_property
    def _signature_keys(self) -> dict[str, int]:
        return dict(zip(self.signatures, itertools.count(len(self.words))))

    @cached_property
    def usual_tags(self) -> dict[str, int]:
        starts = self.offsets[: len(self.words) + 1]
        owners = np.repeat(np.arange(len(self.words)), np.diff(starts))
        best = np.lexsort((-self.counts, owners))[starts[:-1]]
        return dict(zip(self.words, self.tags[best].tolist(), strict=True))

    @cached_property
    def _tag_counts(self) -> NDArray[np.float64]:
        return np.bincount(self.tags[: len(self.counts)], self.counts).astype(np.float64)

    def _rows(self, keys: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """For each row of each key but -1: the key's place in `keys`, and the row."""
        found = np.array(keys, np.intp)
        sizes = np.where(found < 0, 0, self.offsets[found + 1] - self.offsets[found])
        owners = np.repeat(np.arange(len(found)), sizes)
        return owners, np.arange(len(owners)) + (self.offsets[found] - sizes.cumsum() + sizes)[
            owners
        ]

    def look_up(self, tokens: Sequence[Token]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """By token and tag: P(word | tag), and the row that speaks for its subcategories."""
        words = [word for word, _ in tokens]
        rows = np.zeros((len(words), len(self._tag_counts)), np.int64)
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


class LexiconMaker:
    """Makes a treebank's `Lexicon`, and for each grammar the ratios that go with its rows."""

    def __init__(self, treebank: Treebank, entries: Entries) -> None:
        self._entries = entries
        seen = np.flatnonzero(entries.counts)
        keys, tags = [treebank.entry_words[seen].astype(np.intp)], [entries.tags[seen]]
        words = treebank.words[: keys[0].max() + 1]  # held-out words come after the others
        self._kept, names = [seen], list(words)
        for level, groups, (name, tag) in zip(
            entries.names, entries.groups, entries.group_keys, strict=True
        ):
            kept = np.flatnonzero(
                np.bincount(groups, entries.counts * (entries.is_rare | (len(level) == 1)))
            )
            used, numbers = np.unique(name[kept], return_inverse=True)
            self._kept.append(kept)
            keys.append(len(names) + numbers)
            tags.append(tag[kept])
            names += [level[number] for number in used.tolist()]
        self._order = np.argsort(np.concatenate(keys), kind="stable")
        offsets = np.append(0, np.bincount(np.concatenate(keys))).cumsum()
        row_tags = np.concatenate(tags)[self._order].astype(np.int32)
        counts = entries.counts[seen][self._order[: len(seen)]].astype(np.float32)
        parts = words, names[len(words) :], offsets, row_tags, counts
        usual_tags = Lexicon(*parts, Guesser([], np.zeros((0, 0), np.float32))).usual_tags
        self.lexicon = Lexicon(*parts, _guesser(treebank, usual_tags))

    def ratios(self, counts: Values, layout: Layout) -> Values:
        by_entry, by_group = self._entries.ratios(counts, layout)
        tables = [
            table[kept] for table, kept in zip([by_entry, *by_group], self._kept, strict=True)
        ]
        return np.concatenate(tables)[self._order]


def _guesser(treebank: Treebank, usual_tags: dict[str, int]) -> Guesser:
    frequencies = np.bincount(treebank.entry_words, treebank.entry_counts)[treebank.entry_words]
    capital = np.array([word[:1].isupper() for word in treebank.words])[treebank.entry_words]
    firsts = treebank.entry_firsts * capital
    rare = np.flatnonzero((frequencies > 0) & (frequencies <= RARE_COUNT))
    weights = np.concatenate([(treebank.entry_counts - firsts)[rare], firsts[rare]])
    rare, first = np.tile(rare, 2)[weights > 0], np.repeat([0, 1], len(rare))[weights > 0]
    keys, examples = np.unique(2 * treebank.entry_words[rare] + first, return_inverse=True)
    targets = np.zeros((len(keys), len(treebank.rules.tags)), np.float32)
    targets[examples, treebank.entry_tags[rare]] = weights[weights > 0] / frequencies[rare]
    tokens = [(treebank.words[key // 2], bool(key % 2)) for key in keys.tolist()]
    return Guesser.fitted(tokens, targets, usual_tags)


def subcategory_weights(
    layout: Layout, ratios: Values, by_tag: Values, rows: NDArray[np.int64]
) -> Values:
    """By token and subcategory, from the first tag's on."""
    tags, columns = np.nonzero(padded_numbers(layout) >= 0)
    return np.ascontiguousarray(ratios[rows[:, tags], columns] * by_tag[:, tags])
