"""The lexicon in training: counts by entry, which is a word with a tag, and by subcategory.

A rare word's few tokens would soon fix it in any subcategory. So while subcategories form, rare
entries are *tied*: all with one tag and one signature (a shape and two last letters) share a row.
Later each has its own row, smoothed towards its signature's, that towards its shape's, and that
towards all rare words'. Tables have as many columns as the largest tag has subcategories.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import lower_case
from unsupnlp.grammar.layout import Layout, Values
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.smoothing import mixtures
from unsupnlp.grammar.spelling import shape
from unsupnlp.grammar.treebank import Treebank

Indices = NDArray[np.intp]

# A word is rare, or is tied, if it is seen no more often than this.
RARE_COUNT = 10
_TIED_COUNT = 5
# How many pseudo-counts a tied row, a word and a signature take from what they back off to.
_TIED_STRENGTH = 10.0
_WORD_STRENGTH = 5.0
_SIGNATURE_STRENGTH = 15.0
# The share of a word's probability that a subcategory takes from its relatives.
_SMOOTHING = 0.12


def signatures(word: str) -> tuple[str, str, str]:
    """What an unknown word backs off to: any word, its shape, and its shape with its ending."""
    form = shape(word)
    return "", f"{form} ", f"{form} {lower_case(word[-2:])}"


def summed(rows: Values, groups: Indices, count: int) -> Values:
    """Add up the rows of each of `count` groups."""
    cells = (groups[:, None] * rows.shape[1] + np.arange(rows.shape[1])).ravel()
    sums = np.bincount(cells, rows.ravel(), count * rows.shape[1])
    return sums.reshape(count, -1).astype(np.float32)


def padded_numbers(layout: Layout) -> NDArray[np.int32]:
    """By tag and column, the subcategory's number, or -1 past the tag's last."""
    tags = slice(FIRST_TAG, layout.rules.first_phrase)
    columns = np.arange(layout.sizes[tags].max(), dtype=np.int32)
    return np.where(columns < layout.sizes[tags, None], layout.firsts[tags, None] + columns, -1)


@dataclass(frozen=True)
class SignatureLevel:
    """Entries in groups that have one tag and one signature, of some degree of detail."""

    names: list[str]
    groups: Indices
    """Each entry's group."""
    group_names: Indices
    """Each group's signature, as an index of `names`."""
    group_tags: Indices

    @classmethod
    def of(cls, by_word: Sequence[str], treebank: Treebank) -> "SignatureLevel":
        """Group the treebank's entries, given the signature of each of its words."""
        tag_count = len(treebank.rules.tags)
        numbers = {name: number for number, name in enumerate(dict.fromkeys(by_word))}
        by_entry = np.array([numbers[name] for name in by_word])[treebank.entry_words]
        keys, groups = np.unique(by_entry * tag_count + treebank.entry_tags, return_inverse=True)
        group_names, group_tags = np.divmod(keys, tag_count)
        return cls(list(numbers), groups, group_names, group_tags)


class Entries:
    """A treebank's entries, and how their counts are tied and smoothed."""

    def __init__(self, treebank: Treebank) -> None:
        self.tags = treebank.entry_tags.astype(np.intp)
        self.counts = treebank.entry_counts
        self.tag_count = len(treebank.rules.tags)
        frequencies = np.bincount(treebank.entry_words, self.counts)[treebank.entry_words]
        self.is_rare = frequencies <= RARE_COUNT
        by_level = zip(*map(signatures, treebank.words), strict=True)
        self.levels = [SignatureLevel.of(by_word, treebank) for by_word in by_level]

        own_rows = len(self.tags) + np.arange(len(self.tags))
        rows = np.where(frequencies <= _TIED_COUNT, self.levels[-1].groups, own_rows)
        _, firsts, self.tied_rows = np.unique(rows, return_index=True, return_inverse=True)
        self.tied_tags = self.tags[firsts]
        totals = np.bincount(self.tied_rows, self.counts)
        self._shares = (self.counts / np.maximum(totals, 1)[self.tied_rows]).astype(np.float32)
        seen = self.counts > 0
        self.tied_log_shares = float((self.counts[seen] * np.log(self._shares[seen])).sum())

    def tied(self, counts: Values) -> Values:
        """Add up the counts of entries that share a row."""
        return summed(counts, self.tied_rows, len(self.tied_tags))

    def untied(self, counts: Values) -> Values:
        """Share each tied row among its entries, in proportion to their frequencies."""
        return counts[self.tied_rows] * self._shares[:, None]

    def tied_prior(self, counts: Values) -> Values:
        """By tag, the pseudo-counts of each row. They keep a word from settling too soon."""
        totals = summed(counts, self.tied_tags, self.tag_count)
        return np.asarray(np.float32(_TIED_STRENGTH) * totals / totals.sum(axis=1, keepdims=True))

    def tied_weights(self, counts: Values, prior: Values) -> tuple[Values, float]:
        """P(row | subcategory) at the mode of its posterior, and the sum of prior * ln(that)."""
        added = prior[self.tied_tags]
        totals = summed(counts + added, self.tied_tags, self.tag_count)
        weights = (counts + added) / totals.clip(1e-20)[self.tied_tags]
        return weights, float((added * np.log(weights.clip(1e-30))).sum(dtype=np.float64))

    def ratios(self, counts: Values, layout: Layout) -> tuple[Values, list[Values]]:
        """P(subcategory | tag, word) / P(subcategory | tag), smoothed: by entry, and by group."""
        totals = summed(counts, self.tags, self.tag_count)
        overall = totals / totals.sum(axis=1, keepdims=True)
        prior = overall[self.tags]
        rare = np.where(self.is_rare[:, None], counts, np.float32(0))
        by_level = []
        for level in self.levels:
            sums = summed(rare, level.groups, len(level.group_tags))
            group_prior = np.empty_like(sums)
            group_prior[level.groups] = prior
            sums += np.float32(_SIGNATURE_STRENGTH) * group_prior
            by_level.append(sums / sums.sum(axis=1, keepdims=True))
            prior = by_level[-1][level.groups]
        own = counts + np.float32(_WORD_STRENGTH) * prior
        own /= own.sum(axis=1, keepdims=True)
        mixing = mixtures(layout, _SMOOTHING).astype(np.float32)
        mixing = mixing[padded_numbers(layout), : counts.shape[1]]
        mixing[padded_numbers(layout) < 0] = 0
        mixing /= np.maximum(overall, np.float32(1e-9))[:, None, :]

        def mixed(shares: Values, tags: Indices) -> Values:
            result = np.empty_like(shares)
            for tag, matrix in enumerate(mixing):
                rows = np.flatnonzero(tags == tag)
                result[rows] = np.einsum("ex,ax->ea", shares[rows], matrix)
            return result

        group_tags = (level.group_tags for level in self.levels)
        return mixed(own, self.tags), list(map(mixed, by_level, group_tags))

    def smoothed_weights(self, counts: Values, layout: Layout) -> Values:
        """P(word | subcategory), by entry. A held-out entry is as if seen once."""
        shares = np.maximum(self.counts, 1) / np.bincount(self.tags, self.counts)[self.tags]
        return np.asarray(self.ratios(counts, layout)[0] * shares[:, None], np.float32)
