"""The lexicon in training: counts by entry, which is a word with a tag, and by subcategory.

A rare word's few tokens would soon fix it in any subcategory. So while subcategories form, rare
entries are *tied*: all with one tag and one signature (a shape and two last letters) share a row.
Later each has its own row, smoothed towards its signature's, that towards its shape's, and that
towards all rare words'. Tables have as many columns as the largest tag has subcategories.
"""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.grammar.layout import Layout, Values
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.smoothing import mixtures
from unsupnlp.grammar.spelling import shape
from unsupnlp.grammar.treebank import Treebank

Indices = NDArray[np.intp]

RARE_COUNT = 10
_TIED_COUNT = 5
_TIED_STRENGTH = 10.0
_WORD_STRENGTH = 5.0
_SIGNATURE_STRENGTH = 15.0
_SMOOTHING = 0.12


def signatures(word: str) -> tuple[str, str, str]:
    """From the most general."""
    form = shape(word)
    return "", f"{form} ", f"{form} {word[-2:].lower()}"


def summed(rows: Values, groups: Indices, count: int) -> Values:
    cells = (groups[:, None] * rows.shape[1] + np.arange(rows.shape[1])).ravel()
    sums = np.bincount(cells, rows.ravel(), count * rows.shape[1])
    return sums.reshape(count, -1).astype(np.float32)


def padded_numbers(layout: Layout) -> NDArray[np.int32]:
    """By tag and column, the subcategory's number, or -1 past the tag's last."""
    tags = slice(FIRST_TAG, layout.rules.first_phrase)
    columns = np.arange(layout.sizes[tags].max(), dtype=np.int32)
    return np.where(columns < layout.sizes[tags, None], layout.firsts[tags, None] + columns, -1)


class Entries:
    def __init__(self, treebank: Treebank) -> None:
        self.tags, self.counts = treebank.entry_tags.astype(np.intp), treebank.entry_counts
        self.tag_count = len(treebank.rules.tags)
        frequencies = np.bincount(treebank.entry_words, self.counts)[treebank.entry_words]
        self.is_rare = frequencies <= RARE_COUNT
        # At each level of signature: its names, each entry's group, and each group's name and tag.
        self.names: list[list[str]] = []
        self.groups: list[Indices] = []
        self.group_keys: list[tuple[Indices, Indices]] = []
        for level in zip(*map(signatures, treebank.words), strict=True):
            numbers = {name: number for number, name in enumerate(dict.fromkeys(level))}
            by_word = np.array([numbers[name] for name in level])
            keys = by_word[treebank.entry_words] * self.tag_count + self.tags
            keys, groups = np.unique(keys, return_inverse=True)
            self.names.append(list(numbers))
            self.groups.append(groups)
            self.group_keys.append(np.divmod(keys, self.tag_count))
        own = len(self.tags) + np.arange(len(self.tags))
        tied = np.where(frequencies <= _TIED_COUNT, self.groups[-1], own)
        _, firsts, self.tied_rows = np.unique(tied, return_index=True, return_inverse=True)
        self.tied_tags = self.tags[firsts]
        totals = np.bincount(self.tied_rows, self.counts)
        self._shares = (self.counts / np.maximum(totals, 1)[self.tied_rows]).astype(np.float32)
        seen = self.counts > 0
        self.tied_log_shares = float((self.counts[seen] * np.log(self._shares[seen])).sum())

    def tied(self, counts: Values) -> Values:
        return summed(counts, self.tied_rows, len(self.tied_tags))

    def untied(self, counts: Values) -> Values:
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
        prior, rare, by_group = overall[self.tags], counts * self.is_rare[:, None], []
        for groups, (_, tags) in zip(self.groups, self.group_keys, strict=True):
            sums, group_prior = summed(rare, groups, len(tags)), np.empty_like(prior[: len(tags)])
            group_prior[groups] = prior
            sums += np.float32(_SIGNATURE_STRENGTH) * group_prior
            by_group.append(sums / sums.sum(axis=1, keepdims=True))
            prior = by_group[-1][groups]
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

        group_tags = (tags for _, tags in self.group_keys)
        return mixed(own, self.tags), list(map(mixed, by_group, group_tags))

    def smoothed_weights(self, counts: Values, layout: Layout) -> Values:
        """P(word | subcategory), by entry. A held-out entry is as if seen once."""
        shares = np.maximum(self.counts, 1) / np.bincount(self.tags, self.counts)[self.tags]
        return np.asarray(self.ratios(counts, layout)[0] * shares[:, None], np.float32)
