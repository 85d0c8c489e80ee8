"""Binarises trees as `rules.py` describes, and keeps their nodes as numbers in a spool."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp._ext.grammar.binarise import KINDS, ROOT_SYMBOL, binarised
from unsupnlp.corpus import numbering
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column
from unsupnlp.grammar.rules import FIRST_TAG, ROOT
from unsupnlp.spool import Spool

_COLUMNS = 4


class Trees(NamedTuple):
    """The nodes of some binary trees. Children come before their parents."""

    rows: NDArray[np.int32]
    """Each node's symbol, its left and right child in its tree or -1, and its word or chain."""
    sizes: NDArray[np.int64]
    """How many nodes each tree has."""

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @property
    def children(self) -> NDArray[np.int64]:
        """Each node's left and right child among all these trees' nodes, or -1."""
        own = self.rows[:, 1:3]
        return np.where(own < 0, -1, own + self.starts.repeat(self.sizes)[:, None])


class Binariser:
    """Collects trees. Symbols, words and unary chains are numbered as they are found."""

    def __init__(self) -> None:
        self.symbols = numbering(FIRST_TAG)
        self.words = Numbering()
        self.chains = numbering(1)
        self.offsets = array("q", [0])
        self._spool = Spool(np.int32)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def read(self, trees: slice) -> Trees:
        offsets = np.array(self.offsets[trees.start : trees.stop + 1])
        rows = self._spool[_COLUMNS * offsets[0] : _COLUMNS * offsets[-1]]
        return Trees(rows.reshape(-1, _COLUMNS), np.diff(offsets))

    def add(self, trees: Batch) -> None:
        """Trees with no words are passed over."""
        if not len(trees := trees[trees.lengths > 0]):
            return
        brackets, names = trees.brackets, Numbering()
        names.number(Column.of([""]))
        rows, ends, chains = binarised(
            trees.words.offsets,
            self.words.number(trees.words.values),
            names.number(trees.columns["XPOS"]),
            brackets.texts.offsets,
            names.number(brackets.texts.values),
            brackets.places,
        )
        rows[:, 0] = self._symbols_of(rows[:, 0], names.strings())
        for node, first, stop in chains.tolist():
            rows[node, 3] = self.chains[tuple(brackets.texts.values.strings(slice(first, stop)))]
        self._spool.append(rows)
        self.offsets.extend((self.offsets[-1] + ends).tolist())

    def _symbols_of(self, codes: NDArray[np.int32], names: list[str]) -> NDArray[np.int32]:
        """The symbols that the kernel's `codes` stand for."""
        is_root = codes == ROOT_SYMBOL
        symbols = np.zeros(KINDS * len(names), np.int32)
        for code in np.flatnonzero(np.bincount(codes[~is_root])).tolist():
            symbols[code] = self.symbols[code % KINDS, names[code // KINDS]]
        return np.where(is_root, ROOT, symbols[codes])
