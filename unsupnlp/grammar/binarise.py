"""Binarises trees as `rules.py` describes, and keeps their nodes as numbers in a spool."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import numbering
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar.rules import FIRST_TAG, ROOT
from unsupnlp.spool import Spool

# The kinds of symbol, in the order in which a grammar numbers them.
TAG, PHRASE, INTERMEDIATE = range(3)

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
    """Collects trees. Symbols, words and unary chains are numbered as they first come."""

    def __init__(self, buffered_nodes: int) -> None:
        self._buffered_nodes = buffered_nodes
        self.symbols = numbering(FIRST_TAG)
        self.words = numbering()
        self.chains = numbering(1)
        self.offsets = array("q", [0])
        self._spool = Spool(np.int32)
        self._buffer = array("i")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def read(self, trees: slice) -> Trees:
        self._flush()
        offsets = np.array(self.offsets[trees.start : trees.stop + 1])
        rows = self._spool[_COLUMNS * offsets[0] : _COLUMNS * offsets[-1]]
        return Trees(rows.reshape(-1, _COLUMNS), np.diff(offsets))

    def add(self, tree: Sentence) -> None:
        symbols, rows = self.symbols, self._buffer
        tags = tree.columns["XPOS"]
        for word, tag in zip(tree.words, tags, strict=True):
            rows.extend((symbols[TAG, tag], -1, -1, self.words[word]))
        next_node = len(tags)
        next_word = 0
        # What is not yet in a phrase: its start, its node, and the unary labels above that.
        stack: list[tuple[int, int, tuple[str, ...]]] = []
        for label, start, end in [*tree.brackets, ("", 0, len(tags))]:
            while next_word < end:
                stack.append((next_word, next_word, ()))
                next_word += 1
            first_child = len(stack) - 1
            while stack[first_child][0] > start:
                first_child -= 1
            if first_child == len(stack) - 1 and label:
                _, child, chain = stack[-1]
                stack[-1] = start, child, (*chain, label)
                continue
            left = -1
            for index, (_, child, chain) in enumerate(stack[first_child:], first_child + 1):
                if chain:
                    between = self.chains[chain[:-1]] if len(chain) > 1 else 0
                    rows.extend((symbols[PHRASE, chain[-1]], -1, child, between))
                    child = next_node
                    next_node += 1
                if left >= 0:
                    kind = PHRASE if index == len(stack) and label else INTERMEDIATE
                    rows.extend((symbols[kind, label], left, child, 0))
                    child = next_node
                    next_node += 1
                left = child
            stack[first_child:] = [(start, left, ())]
        rows.extend((ROOT, -1, stack[0][1], 0))
        self.offsets.append(self.offsets[-1] + next_node + 1)
        if len(rows) > _COLUMNS * self._buffered_nodes:
            self._flush()

    def _flush(self) -> None:
        self._spool.append(self._buffer)
        self._buffer = array("i")
