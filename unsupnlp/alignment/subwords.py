"""Carries links from words over to their subword pieces, and counts a shortlist from those."""

from collections.abc import Iterator

import numpy as np

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.corpus.histogram import Histogram
from unsupnlp.formats.alignment_writers import LEAST_PROBABILITY, shortlist_line
from unsupnlp.formats.columns import Lists, cut_by_weight, offsets_of
from unsupnlp.formats.links import Indices, Links
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.pieces import Mismatch, Ruler

MAX_LINKS = 1_000_000

_BATCH_LINKS = 1 << 18


def projected(
    links: Links, words: Pairs, pieces: Pairs, ruler: Ruler
) -> Iterator[tuple[Pairs, Links]]:
    """Each piece of a word is linked to each piece of the words that it is linked to.

    It yields some of the `pieces` at a time, with their links. The `links` must be inside their
    pairs. A Mismatch says which pair's pieces do not fit.
    """
    owners = links.owners
    sources, rows = _pieces_of(owners, links.sources, words[0], pieces[0], ruler)
    targets, columns = _pieces_of(owners, links.targets, words[1], pieces[1], ruler)
    totals = np.diff(offsets_of(rows * columns)[links.offsets])
    if (is_past := totals > MAX_LINKS).any():
        cause = f"this pair's pieces would pass the limit of {MAX_LINKS:,} links"
        raise Mismatch(int(is_past.argmax()), cause)
    for part in cut_by_weight(totals, _BATCH_LINKS):
        own = slice(links.offsets[part.start], links.offsets[part.stop])
        keys = _cells(sources[own] << 32 | targets[own], rows[own], columns[own])
        source_starts, target_starts = (side.offsets[part.start : part.stop + 1] for side in pieces)
        offsets = np.searchsorted(keys, source_starts << 32)
        first_keys = (source_starts << 32 | target_starts)[:-1].repeat(np.diff(offsets))
        yield (pieces[0][part], pieces[1][part]), Links(offsets, keys - first_keys)


def _pieces_of(
    sentences: Indices, places: Indices, words: Lists, pieces: Lists, ruler: Ruler
) -> tuple[Indices, Indices]:
    """For the words at some places: the first piece among all of them, and the number of pieces."""

    def extents(lists: Lists, sizes: Indices) -> tuple[Indices, Indices]:
        ends = sizes.cumsum() + lists.owners  # with gaps
        return ends - sizes, ends

    by_word, by_piece = ruler.widths(words, pieces)
    (starts, ends), (piece_starts, piece_ends) = extents(words, by_word), extents(pieces, by_piece)
    first = np.searchsorted(np.maximum(piece_ends, piece_starts + 1), starts, "right")
    counts = np.where(starts < ends, np.searchsorted(piece_starts, ends) - first, 0)
    chosen = words.offsets[sentences] + places
    return first[chosen], counts[chosen]


def _cells(corners: Indices, rows: Indices, columns: Indices) -> Indices:
    """The sorted keys of the cells of some rectangles, which overlap if a piece spans two words."""
    sizes = rows * columns
    places = np.arange(sizes.sum()) - offsets_of(sizes)[:-1].repeat(sizes)
    down, across = np.divmod(places, columns.repeat(sizes))
    keys = np.sort(corners.repeat(sizes) + (down << 32 | across))
    return keys[np.diff(keys, prepend=-1) > 0]


class Shortlist:
    """P(target piece | source piece), as the share of the source piece's links."""

    def __init__(self) -> None:
        self._numbers = Numbering(), Numbering()
        self._links = Histogram()

    def add(self, pieces: Pairs, links: Links) -> None:
        ends = []
        for side, places in enumerate((links.sources, links.targets)):
            tokens = self._numbers[side].number(pieces[side].values)
            starts = pieces[side].offsets[:-1].repeat(np.diff(links.offsets))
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
