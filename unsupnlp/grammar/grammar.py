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
        """Where each tag's subcategories start, in a row of words' weights."""
        return self.layout.firsts - FIRST_TAG

    def scores(self, forest: Forest, lexical: Values, words: Numbers) -> Scores:
        """Inside and outside scores for a sentence whose `words` are rows of `lexical`."""
        return Scores(
            forest, self.table, lexical.ravel(), words * lexical.shape[1], self.tag_starts
        )


@dataclass(frozen=True, eq=False)
class Projection(Level):
    """A grammar with its later splits undone, which prunes for the whole one."""

    starts: NDArray[np.intp]
    """For each subcategory of a tag, the first of the grammar's own that it stands for."""
    shares: Values
    """Each of the grammar's own subcategories' share of the one that stands for it."""

    def lexical(self, fine: Values) -> Values:
        """Turn words' weights under the whole grammar into weights under this one."""
        return np.add.reduceat(fine * self.shares, self.starts, axis=1)


@dataclass(frozen=True, eq=False)
class Grammar(Level):
    """The probabilities of rules and words, with all the subcategories that training made."""

    frequencies: NDArray[np.float64]
    """Each subcategory's expected count in the treebank."""
    ratios: Values
    """P(subcategory | tag, word) / P(subcategory | tag), by row of the lexicon."""

    def projected(self, cycles: int) -> Projection:
        """The grammar after so many cycles: each subcategory averages its descendants' rules."""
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
