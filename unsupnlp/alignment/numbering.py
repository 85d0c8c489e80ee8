"""Text to numbers, a block at a time and in any order. Each block numbers its own spellings.

The blocks' tallies are summed into the whole text's spellings. Shards are then cut from the blocks,
at places that follow from the pairs alone, and get the numbers of those spellings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.alignment.pairs import SplitPairs
from unsupnlp.alignment.sides import Batch, Side, Spelled
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.formats.columns import Column, offsets_of
from unsupnlp.model import LengthLimit

Numbers = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Tally:
    """One side's spellings as they first come, and how often each is there."""

    spellings: Column
    counts: NDArray[np.int64]

    @classmethod
    def added(cls, parts: list["Tally"]) -> "Tally":
        numbering = Numbering()
        numbers = [numbering.number(part.spellings) for part in parts]
        counts = np.zeros(len(numbering), np.int64)
        for own, part in zip(numbers, parts, strict=True):
            counts[own] += part.counts
        return cls(Column(*numbering.packed()), counts)


@dataclass(frozen=True, eq=False)
class Sizes:
    """What is known of some blocks, apart from their words."""

    cells: list[int]
    """By block, the possible links of the pairs to learn from."""
    shapes: NDArray[np.int64]
    """The distinct lengths of those pairs, as source << 32 | target."""
    too_long: int
    with_clauses: int
    """As `SplitPairs.with_clauses`."""

    @classmethod
    def added(cls, parts: list["Sizes"]) -> "Sizes":
        return cls(
            [cells for part in parts for cells in part.cells],
            _distinct(np.concatenate([np.zeros(0, np.int64), *(part.shapes for part in parts)])),
            sum(part.too_long for part in parts),
            sum(part.with_clauses for part in parts),
        )


def _distinct(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    keys = np.sort(keys)
    return np.asarray(keys[np.diff(keys, prepend=-1) > 0])


@dataclass(frozen=True, eq=False)
class Numbered:
    """Pairs to learn from. In a shard, tokens index the vocabularies' spellings."""

    tokens: Sequence[Numbers]
    """By side."""
    lengths: Numbers
    """By side and pair."""

    def sides(self, vocabularies: Sequence[Vocabulary]) -> list[Side]:
        sides = []
        for tokens, lengths, own in zip(self.tokens, self.lengths, vocabularies, strict=True):
            used, words = _renumbered(own.spelling_words.take(tokens), len(own.words))
            sides.append(Side(own.records.take(used), words, offsets_of(lengths)))
        return sides

    def spelled(self, vocabularies: Sequence[Vocabulary]) -> Batch:
        spellings = [vocabulary.spelling_column for vocabulary in vocabularies]
        source, target = map(Spelled, spellings, self.tokens, self.lengths)
        return source, target


def _renumbered(tokens: Numbers, count: int) -> tuple[NDArray[np.intp], Numbers]:
    """Which of `count` numbers the tokens use, and the tokens as indices of those."""
    present = np.zeros(count, bool)
    present[tokens] = True
    return np.flatnonzero(present), (present.cumsum(dtype=np.int32) - 1).take(tokens)


@dataclass(frozen=True, eq=False)
class NumberedBlock:
    """A block's pairs, but for the empty and the long. Tokens index its `tallies`."""

    pairs: Numbered
    tallies: Sequence[Tally]
    sizes: Sizes


def numbered(block: Any, split: Callable[[Any], SplitPairs], max_length: int) -> NumberedBlock:
    pairs = split(block)
    limit = LengthLimit(max_length)
    limit.add_pairs(pairs.words)
    lengths = np.array([side.lengths for side in pairs.words])
    kept = ((lengths > 0) & (lengths <= max_length)).all(axis=0)
    tokens, tallies = [], []
    for side in pairs.words:
        values = side.values if kept.all() else side.values[kept.repeat(side.lengths)]
        spellings, numbers = values.numbered()
        tokens.append(numbers)
        tallies.append(Tally(spellings, np.bincount(numbers)))
    sources, targets = lengths = lengths[:, kept]
    shapes = _distinct(sources << 32 | targets)
    sizes = Sizes([int((sources * targets).sum())], shapes, limit.count, pairs.with_clauses)
    return NumberedBlock(Numbered(tokens, lengths.astype(np.int32)), tallies, sizes)


def tallied(block: NumberedBlock) -> list[Tally | Sizes]:
    """What `TALLY_ADDERS` sum."""
    return [*block.tallies, block.sizes]


TALLY_ADDERS = Tally.added, Tally.added, Sizes.added


def shard_of(row: list[Any], vocabularies: Sequence[Vocabulary]) -> Numbered:
    """A `row` has a range of possible links, and the blocks among whose own it counts.

    The shard has the pairs whose last possible link is in that range.
    """
    (start, stop), *blocks = row
    tokens: tuple[list[Numbers], list[Numbers]] = [], []
    lengths = []
    for block in blocks:
        own = block.pairs.lengths
        first, last = np.searchsorted(own.prod(axis=0).cumsum(), [start, stop], "right")
        lengths.append(own[:, first:last])
        for side, parts in enumerate(tokens):
            numbers = vocabularies[side].places_of(block.tallies[side].spellings)
            span = slice(own[side, :first].sum(), own[side, :last].sum())
            parts.append(numbers.take(block.pairs.tokens[side][span]))
        (cells,) = block.sizes.cells
        start, stop = start - cells, stop - cells
    return Numbered(list(map(np.concatenate, tokens)), np.concatenate(lengths, axis=1))
