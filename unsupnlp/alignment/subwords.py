"""Carries links from words over to their subword pieces, and counts a shortlist from those."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.alignment.sides import Pair
from unsupnlp.corpus.histogram import Histogram
from unsupnlp.formats.alignment_writers import LEAST_PROBABILITY, shortlist_line
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.links import Link, Links
from unsupnlp.formats.pieces import widths

Indices = NDArray[np.int64]

MAX_LINKS = 1_000_000


@dataclass(frozen=True)
class PiecedPair:
    """A pair's links between words, and where each word's pieces are."""

    links: list[Link]
    pieces: Pair
    widths: list[tuple[list[int], list[int]]]
    """By side, the widths of the words and the widths of the pieces."""

    @classmethod
    def of(cls, links: Iterable[Link], words: Pair, pieces: Pair) -> "PiecedPair":
        """A ValueError says why, if the three do not belong together."""
        pair = cls(list(links), pieces, list(map(widths, words, pieces)))
        if not all(0 <= i < len(words[0]) and 0 <= j < len(words[1]) for i, j in pair.links):
            raise ValueError("a link is outside its pair")
        if len(pair.links) * pair.cells > MAX_LINKS and _spans([pair])[-1].sum() > MAX_LINKS:
            raise ValueError(f"this pair's pieces would pass the limit of {MAX_LINKS:,} links")
        return pair

    @property
    def cells(self) -> int:
        return len(self.pieces[0]) * len(self.pieces[1])


def _flat(lists: Iterable[Iterable[int]]) -> Indices:
    return np.fromiter(itertools.chain.from_iterable(lists), np.int64)


def _linked_pieces(pairs: Sequence[PiecedPair], side: int) -> tuple[Indices, Indices]:
    """For each link, its word's first piece among all the pairs', and its number of pieces."""
    by_word, by_piece = ([pair.widths[side][kind] for pair in pairs] for kind in (0, 1))

    def extents(lists: list[list[int]]) -> tuple[Indices, Indices]:
        sizes = _flat(lists)
        ends = sizes.cumsum() + np.arange(len(lists)).repeat(list(map(len, lists)))  # with gaps
        return ends - sizes, ends

    first_words = np.cumsum([0, *map(len, by_word)])[:-1]
    firsts = first_words.repeat([len(pair.links) for pair in pairs])
    words = firsts + _flat((link[side] for link in pair.links) for pair in pairs)
    starts, ends = (each[words] for each in extents(by_word))
    piece_starts, piece_ends = extents(by_piece)
    first = np.searchsorted(np.maximum(piece_ends, piece_starts + 1), starts, "right")
    return first, np.where(starts < ends, np.searchsorted(piece_starts, ends) - first, 0)


def _spans(pairs: Sequence[PiecedPair]) -> tuple[Indices, Indices, Indices, Indices]:
    """For each link: its first source and target piece, its target pieces, and its new links."""
    (sources, rows), (targets, columns) = (_linked_pieces(pairs, side) for side in (0, 1))
    return sources, targets, columns, rows * columns


def projected(pairs: Sequence[PiecedPair]) -> Links:
    """Each piece of a word is linked to each piece of the words that it is linked to."""
    sources, targets, columns, sizes = _spans(pairs)
    places = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    down, across = np.divmod(places, columns.repeat(sizes))
    keys = np.sort((sources.repeat(sizes) + down) << 32 | targets.repeat(sizes) + across)
    keys = keys[np.diff(keys, prepend=-1) > 0]  # a piece may span two words
    source_starts, target_starts = (
        np.cumsum([0, *(len(pair.pieces[side]) for pair in pairs)]) for side in (0, 1)
    )
    offsets = np.searchsorted(keys >> 32, source_starts)
    first_keys = (source_starts << 32 | target_starts)[:-1]
    return Links(offsets, keys - first_keys.repeat(np.diff(offsets)))


class Shortlist:
    """P(target piece | source piece), as the share of the source piece's links."""

    def __init__(self) -> None:
        self._numbers = Numbering(), Numbering()
        self._links = Histogram()

    def add(self, pairs: Sequence[PiecedPair], links: Links) -> None:
        ends = []
        for side, places in enumerate((links.keys >> 32, links.keys & 0xFFFFFFFF)):
            pieces = Lists.of(pair.pieces[side] for pair in pairs)
            tokens = self._numbers[side].number(pieces.values)
            starts = pieces.offsets[:-1].repeat(np.diff(links.offsets))
            ends.append(tokens[starts + places].astype(np.int64))
        self._links.add(ends[0] << 32 | ends[1])

    def lines(self) -> Iterator[str]:
        """Source pieces as they first came, each with its likeliest translation first."""
        keys, counts = self._links.counted()
        source_names, target_names = (numbering.strings() for numbering in self._numbers)
        sources, targets = keys >> 32, keys & 0xFFFFFFFF
        shares = counts / np.bincount(sources, counts)[sources]
        order = np.lexsort((-counts, sources))
        for index in order[shares[order] >= LEAST_PROBABILITY]:
            yield shortlist_line(
                source_names[sources[index]], target_names[targets[index]], shares[index]
            )
