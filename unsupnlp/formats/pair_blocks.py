"""Pairs as a reader hands them out: counted, but with their tokens still to be found.

Only one thread can read a file, and any thread or machine can do the rest.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Column, Lists, Selection, cut_by_weight
from unsupnlp.formats.lines import Block
from unsupnlp.formats.text import tokens_of

Pairs = tuple[Lists, Lists]
"""A batch of pairs, as its source sentences and its target sentences."""

SEPARATOR = "|||"

_WORDS_PER_SIDE = 8  # what a side itself costs, so that a batch of empty pairs is bounded
_BYTES_PER_TOKEN = 5  # about, with its space


@dataclass(frozen=True, eq=False)
class PairLines:
    """Lines of `source ||| target`, or with a tab between the sides."""

    lines: Column
    by_tab: bool
    name: str
    line_numbers: Sequence[int]
    """Where each is in the file."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, chosen: Selection) -> "PairLines":
        """Unless they are a slice, the lines must be known to be pairs."""
        numbers = self.line_numbers[chosen] if isinstance(chosen, slice) else ()
        return replace(self, lines=self.lines[chosen], line_numbers=numbers)

    def likely_cells(self) -> NDArray[Any]:
        """About how many possible links each pair has."""
        return _cells(*[_likely_lengths(self.lines) // 2] * 2)

    def pairs(self) -> Pairs:
        try:
            return parted(_tokens(self.lines), self.by_tab)
        except _NoPair as error:
            raise InputError.at(self.name, self.line_numbers[error.index], str(error)) from error


@dataclass(frozen=True, eq=False)
class TwoSides:
    """Each side is some lines, or their tokens."""

    source: Column | Lists
    target: Column | Lists

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, chosen: Selection) -> "TwoSides":
        return TwoSides(self.source[chosen], self.target[chosen])

    def likely_cells(self) -> NDArray[Any]:
        return _cells(_likely_lengths(self.source), _likely_lengths(self.target))

    def pairs(self) -> Pairs:
        return _tokens(self.source), _tokens(self.target)


PairBlock = PairLines | TwoSides


def line_column(block: Block) -> Column:
    """Each line, with its newline."""
    ends = 1 + np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n"))
    spans = np.zeros((len(ends), 2), np.int32)
    spans[1:, 0], spans[:, 1] = ends[:-1], ends
    return Column(block.data, spans)


def _tokens(side: Column | Lists) -> Lists:
    return side if isinstance(side, Lists) else tokens_of(Block(side.compacted().data, 1))


def _likely_lengths(side: Column | Lists) -> NDArray[np.int64]:
    if isinstance(side, Lists):
        return side.lengths
    return np.diff(side.spans).ravel().astype(np.int64) // _BYTES_PER_TOKEN


def _cells(source_lengths: NDArray[np.int64], target_lengths: NDArray[np.int64]) -> NDArray[Any]:
    return (source_lengths + _WORDS_PER_SIDE) * (target_lengths + _WORDS_PER_SIDE)


def cut_by_cells(pairs: Pairs, cells: int | None) -> Iterable[slice]:
    """Runs of pairs that have about so many possible links. With None, there is one."""
    if cells is None:
        return [slice(None)]
    return cut_by_weight(_cells(pairs[0].lengths, pairs[1].lengths), cells)


def separator_fault(by_tab: bool, found: int) -> str:
    separator = "tab" if by_tab else f"` {SEPARATOR} `"
    return f"a pair needs one {separator} between its sides, and this has {found}"


class _NoPair(ValueError):
    def __init__(self, index: int, by_tab: bool, found: int) -> None:
        super().__init__(separator_fault(by_tab, found))
        self.index = index


def parted(tokens: Lists, by_tab: bool) -> Pairs:
    """The two sides of each line of a block. A blank line has two empty ones."""
    data, starts = np.frombuffer(tokens.values.data, np.uint8), tokens.values.spans[:, 0]
    if by_tab:
        separators = np.flatnonzero(data == ord("\t"))
    else:
        separators = starts[tokens.values.equals(SEPARATOR)].astype(np.intp)
    line_ends = np.flatnonzero(data == ord("\n"))
    before_end = np.searchsorted(separators, line_ends)
    found, has_words = np.diff(before_end, prepend=0), tokens.lengths > 0
    if len(wrong := np.flatnonzero(has_words & (found != 1))):
        raise _NoPair(int(wrong[0]), by_tab, int(found[wrong[0]]))
    middles = np.hstack([0, separators]).take(before_end).take(tokens.owners)
    return tokens.filtered(starts < middles), tokens.filtered(starts > middles)
