"""What split-merge training carries from one iteration to the next."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.grammar.entries import Entries, padded_numbers, summed
from unsupnlp.grammar.layout import Layout, Numbers, Values
from unsupnlp.grammar.rules import Rules
from unsupnlp.training import State


@dataclass(frozen=True, eq=False)
class Splits(State):
    """The part of a `Layout` that is learned: all but the treebank's rules."""

    sizes: Numbers
    paths: Numbers
    cycles: int
    support_offsets: NDArray[np.int64]
    supports: Numbers

    @classmethod
    def of(cls, layout: Layout) -> "Splits":
        return cls(
            layout.sizes, layout.paths, layout.cycles, layout.support_offsets, layout.supports
        )

    def layout(self, rules: Rules) -> Layout:
        return Layout(
            rules, self.sizes, self.paths, self.cycles, self.support_offsets, self.supports
        )


@dataclass(frozen=True, eq=False)
class WordCounts(State):
    """Expected counts by entry and subcategory."""

    counts: Values

    def tied(self, entries: Entries) -> Values:
        return entries.tied(self.counts)

    def untied(self, entries: Entries) -> Values:
        return self.counts


@dataclass(frozen=True, eq=False)
class TiedWordCounts(State):
    """Expected counts in which rare entries share rows, as `entries.py` describes."""

    counts: Values
    prior: Values
    """Pseudo-counts by tag and subcategory, which stay fixed through a stage."""

    @classmethod
    def of(cls, counts: Values, entries: Entries) -> "TiedWordCounts":
        return cls(counts, entries.tied_prior(counts))

    def tied(self, entries: Entries) -> Values:
        return self.counts

    def untied(self, entries: Entries) -> Values:
        return entries.untied(self.counts)


@dataclass(frozen=True, eq=False)
class GrammarState(State):
    """A grammar's subcategories, and the expected counts of its rules and words."""

    splits: Splits
    rules: Values
    words: WordCounts | TiedWordCounts
    best: "ScoredCycle | None" = None
    """The finished cycle that has scored highest on held-out trees, if any was scored."""

    def frequencies(self, entries: Entries, layout: Layout) -> NDArray[np.float64]:
        """The expected count of each subcategory."""
        totals = layout.table(self.rules).parent_totals()
        by_tag = summed(self.words.tied(entries), entries.tied_tags, entries.tag_count)
        numbers = padded_numbers(layout)
        totals[numbers[numbers >= 0]] = by_tag[numbers >= 0]
        return totals

    def best_cycle(self, own_score: float) -> "ScoredCycle":
        """This grammar, unless an earlier cycle scored at least as well."""
        if self.best is not None and self.best.score >= own_score:
            return self.best
        return ScoredCycle(replace(self, best=None), own_score)


@dataclass(frozen=True, eq=False)
class ScoredCycle(State):
    state: GrammarState
    score: float
