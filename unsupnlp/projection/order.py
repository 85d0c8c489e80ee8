"""Puts the source's words in the target's order, so that the aligner has shorter jumps to learn.

A first alignment shows which kinds of dependent change sides in translation, as an English object
does in Turkish. Each of those is then moved, with all that is below it, to its head's other side.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import Mask, offsets_of
from unsupnlp.formats.links import Indices
from unsupnlp.projection.links import WordLinks, best_in_groups
from unsupnlp.projection.source import RELATIONS, TAGS, Source, has_tag

# A kind of arc: its relation and its dependent's tag, either of which may be unknown; whether its
# head comes after the dependent; and whether that is a verb.
_KINDS = len(RELATIONS) + 1, len(TAGS) + 1, 2, 2
_LEAST_WEIGHT = 0.4
_PRIOR_STAYS = 3


def kinds_of_arcs(source: Source) -> Indices:
    is_before = source.heads > np.arange(len(source.heads))
    is_under_verb = has_tag(source.tags, "VERB", "AUX")[source.heads.clip(0)]
    parts = source.relations + 1, source.tags + 1, is_before, is_under_verb
    return np.asarray(np.ravel_multi_index(parts, _KINDS))


def turning_kinds(batches: Iterable[tuple[Source, WordLinks]]) -> Mask:
    """For each kind of arc, whether its two words' translations mostly have the other order."""
    votes = np.full(np.prod(_KINDS), -_PRIOR_STAYS)
    for source, links in batches:
        links = links[links.weights > _LEAST_WEIGHT]
        best = best_in_groups(links.sources, links.weights)
        places = np.full(len(source.heads), -1)
        places[links.sources[best]] = links.targets[best]
        words = np.flatnonzero((source.heads >= 0) & (places >= 0))
        words = words[places[source.heads[words]] >= 0]
        heads = source.heads[words]
        turns = np.sign(words - heads) * np.sign(places[heads] - places[words])
        np.add.at(votes, kinds_of_arcs(source)[words], turns)
    return votes > 0


def new_order(source: Source, turning: Mask) -> Indices:
    """The indices of the words, once those of the `turning` kinds have been moved.

    They go next to their head, in mirror order.
    """
    count, heads = len(source.heads), source.heads
    words, has_head = np.arange(count), heads >= 0
    sizes = np.ones(count, np.int64)
    levels = list(_levels(source.depths))
    for level in reversed(levels):
        np.add.at(sizes, heads[level], sizes[level])

    # A word's phrase is made of the word and its dependents' phrases. Roots make up the phrase -1.
    distances = np.where(has_head, words - heads, words)
    ranks = np.where(has_head & turning[kinds_of_arcs(source)], -distances / count, distances)
    phrases = np.concatenate([np.where(has_head, heads, -1), words])
    starts = _starts_in_groups(phrases, np.pad(ranks, (0, count)), np.hstack([sizes, [1] * count]))
    phrase_starts, own_places = starts[:count], starts[count:]
    for level in levels:
        phrase_starts[level] += phrase_starts[heads[level]]
    return np.argsort(phrase_starts + own_places)


def _levels(depths: Indices) -> Iterator[Indices]:
    """The words at each depth from 1 down."""
    return iter(np.split(np.argsort(depths), np.bincount(depths).cumsum()[:-1])[1:])


def _starts_in_groups(groups: Indices, ranks: NDArray[np.float64], sizes: Indices) -> Indices:
    """For each item, the total size of those in its group that have a lower rank."""
    order = np.lexsort((ranks, groups))
    totals, starts = offsets_of(sizes[order])[:-1], np.empty(len(order), np.int64)
    starts[order] = totals - totals[np.searchsorted(groups[order], groups[order])]
    return starts
