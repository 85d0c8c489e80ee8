"""Weighted links between the words of a batch of pairs: the aligner's own, or a user's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.decoding import align_batch
from unsupnlp.alignment.options import Decoding
from unsupnlp.alignment.sides import batch_of
from unsupnlp.formats.columns import Lists, Mask, offsets_of
from unsupnlp.formats.links import Indices, Links
from unsupnlp.projection.passages import widths_of

Weights = NDArray[np.float64]

_LEAST_POSTERIOR = 0.05


@dataclass(frozen=True, eq=False)
class WordLinks:
    """Each link's two words, by their indices in the batch, and its weight, from 0 to 1."""

    sources: Indices
    targets: Indices
    weights: Weights

    @classmethod
    def none(cls) -> "WordLinks":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def weights_between(self, sources: Indices, targets: Indices) -> Weights:
        """The weight of the link between each two of these words, or 0."""
        keys, wanted = self.sources << 32 | self.targets, sources << 32 | targets
        order = np.argsort(keys)
        found = order[np.searchsorted(keys[order], wanted).clip(0, len(keys) - 1)]
        return np.where(keys[found] == wanted, self.weights[found], 0)

    def __getitem__(self, chosen: Mask | Indices) -> "WordLinks":
        return WordLinks(self.sources[chosen], self.targets[chosen], self.weights[chosen])


def best_in_groups(groups: Indices, scores: Weights) -> Indices:
    """The index of each group's item with the highest score, or of the first of those."""
    order = np.lexsort((-scores, groups))
    return np.asarray(order[np.diff(groups[order], prepend=-1) != 0])


def aligned(aligner: Aligner, source: Lists, target: Lists) -> WordLinks:
    """Unlikely links too, since tags and trees may yet speak for them."""
    found = align_batch(aligner, batch_of((source, target)), Decoding(threshold=_LEAST_POSTERIOR))
    return WordLinks(*_in_batch(found.links, source, target), found.posteriors.astype(np.float64))


def _in_batch(links: Links, source: Lists, target: Lists) -> tuple[Indices, Indices]:
    owners = links.owners
    return source.offsets[owners] + links.sources, target.offsets[owners] + links.targets


@dataclass(frozen=True, eq=False)
class Splits:
    """One side of some pairs, split both into the tokens that links count and into words."""

    tokens: Lists
    words: Lists
    widths: Indices
    """Of the words, in letters. One that has none shares those of the word before it."""

    def words_of(self, tokens: Indices) -> tuple[Indices, Indices]:
        """For each of these tokens, the first word that overlaps it, and how many do."""
        token_starts, token_ends = _spans(self.tokens, widths_of(self.tokens.values))
        starts, ends = _spans(self.words, self.widths)
        has_own_start = (self.widths > 0) | (self.words.places == 0)
        starts = np.maximum.accumulate(np.where(has_own_start, starts, 0))
        firsts = np.searchsorted(ends, token_starts[tokens], "right")
        return firsts, np.maximum(np.searchsorted(starts, token_ends[tokens]) - firsts, 0)


def _spans(words: Lists, widths: Indices) -> tuple[Indices, Indices]:
    """Where each word starts and ends, as its pair << 32 | the letters before that in its pair."""
    letters = offsets_of(widths)
    shifts = (np.arange(len(words)) << 32) - letters[words.offsets[:-1]]
    starts = letters[:-1] + shifts.repeat(words.lengths)
    return starts, starts + widths


def given(links: Links, source: Splits, target: Splits) -> WordLinks:
    """A link between two tokens joins all their words."""
    source_tokens, target_tokens = _in_batch(links, source.tokens, target.tokens)
    sources, source_counts = source.words_of(source_tokens)
    targets, target_counts = target.words_of(target_tokens)
    counts = source_counts * target_counts
    places = np.arange(counts.sum()) - offsets_of(counts)[:-1].repeat(counts)
    rows, columns = np.divmod(places, target_counts.repeat(counts))
    return WordLinks(
        sources.repeat(counts) + rows, targets.repeat(counts) + columns, np.ones(len(places))
    )
