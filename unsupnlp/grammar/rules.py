"""The X-bar grammar: a treebank's symbols and rules, with no subcategories.

A phrase of many children is binarised from the left, through an *intermediate* symbol that stands
for the children so far. A chain of unary rules is one rule that remembers the labels between its
ends, so a span has at most one, and each parse gives back exactly one tree.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.sentence import Bracket

NOTHING, ROOT, FIRST_TAG = 0, 1, 2
MAX_SYMBOLS = 2000


@dataclass(frozen=True, eq=False)
class Rules:
    """A grammar's symbols and rules, in the order that the kernels rely on.

    Symbols are NOTHING, ROOT, tags, phrases and intermediates. Rules are binary ones by their
    children, unary ones by their parent, and then the root's. A unary rule's left child is NOTHING.
    """

    labels: list[str]
    first_phrase: int
    first_intermediate: int
    parents: NDArray[np.int32]
    lefts: NDArray[np.int32]
    rights: NDArray[np.int32]
    chains: list[list[str]]
    """For each rule, the labels that it passes through, lowest first."""

    @property
    def tags(self) -> list[str]:
        return self.labels[FIRST_TAG : self.first_phrase]

    def name(self, symbol: int) -> str:
        """A symbol's label, with @ before that of an intermediate."""
        label = self.labels[symbol]
        return f"@{label}" if symbol >= self.first_intermediate else label

    def tree(self, derivation: Iterable[Sequence[int]]) -> tuple[list[str], list[Bracket]]:
        """The tags and brackets of rows of (symbol, rule or -1, start, end), children first."""
        tags, brackets = [], []
        for symbol, rule, start, end in derivation:
            if rule < 0:
                tags.append(self.labels[symbol])
            elif self.first_phrase <= symbol < self.first_intermediate:
                brackets += [(label, start, end) for label in self.chains[rule]]
                brackets.append((self.labels[symbol], start, end))
        return tags, brackets


def rule_order(
    parents: NDArray[np.int32], lefts: NDArray[np.int32], rights: NDArray[np.int32]
) -> NDArray[np.intp]:
    """The indices that sort rules as `Rules` keeps them."""
    unary = lefts == NOTHING
    return np.lexsort((parents, rights, np.where(unary, parents, lefts), parents == ROOT, unary))
