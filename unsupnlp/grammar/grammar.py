"""One trained grammar, and its projections onto the subcategories of its earlier cycles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.inside_outside import Scores
from unsupnlp._ext.grammar.tensors import RuleTable
from unsupnlp.grammar.layout import Layout, Numbers, Values
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.smoothing import scaled_by_parent


@dataclass(frozen=True, eq=False)
class Level:
    """Rules' probabilities, at some number of cycles."""

    layout: Layout
    weights: Values

    @cached_property
    def table(self) -> RuleTable:
        return self.layout.table(self.weights)

    @cached_property
    def tag_starts(self) -> Numbers:
        return self.layout.firsts - FIRST_TAG

    def scores(self, forest: Forest, lexical: Values, words: Numbers) -> Scores:
        """The sentence's words are these rows of `lexical`."""
        return Scores(
            forest, self.table, lexical.ravel(), words * lexical.shape[1], self.tag_starts
        )


@dataclass(frozen=True, eq=False)
class Projection(Level):
    starts: NDArray[np.intp]
    """For each subcategory of a tag, the first of the grammar's own that it stands for."""
    shares: Values
    """Each of those's share of it."""

    def lexical(self, fine: Values) -> Values:
        return np.add.reduceat(fine * self.shares, self.starts, axis=1)


@dataclass(frozen=True, eq=False)
class Grammar(Level):
    frequencies: NDArray[np.float64]
    """Each subcategory's expected count in the treebank."""
    ratios: Values
    """By row of the lexicon, and subcategory of its tag."""

    def projected(self, cycles: int) -> Projection:
        """Each subcategory's rules are its descendants', by their frequencies."""
        frequencies = self.frequencies + 1e-9
        counts = scaled_by_parent(self.layout, self.weights, frequencies)
        layout, counts, firsts = self.layout.projected(counts, cycles)
        totals = np.add.reduceat(frequencies, firsts)
        shares = frequencies / totals.repeat(np.diff(firsts, append=len(frequencies)))
        stop = layout.rules.first_phrase
        return Projection(
            layout,
            scaled_by_parent(layout, counts, 1 / totals),
            firsts[FIRST_TAG : layout.firsts[stop]] - FIRST_TAG,
            shares[FIRST_TAG : self.layout.firsts[stop]].astype(np.float32),
        )
