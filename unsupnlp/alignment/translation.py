"""One direction's translation probabilities, t(target | source), and how counts give them.

By default, a word's counts back off to its prefix's, those to a shorter prefix's, and those to the
background. With c the counts, n their total for the source word e, and s the level's strength:

    t(f | e) = (c(f, e) + likeness(f, e) + s t'(f', e') p(f) / p(f')) / (n(e) + s)

The textbook's table has only add-n smoothing (Moore 2004): (c + n) / (total + n V).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.sparse import Builder
from unsupnlp._ext.alignment.translation import fill
from unsupnlp.alignment.parameters import Level, Table, TranslationCounts, Vector
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.vocabulary import LEVELS, Vocabulary

# How many counts the back-off is worth, at each level and for the null word.
STRENGTHS = (150.0, 10.0, 6.0)
NULL_STRENGTH = 20.0
# Those strengths would drown the few counts of a small text. With fewer tokens on a side than this,
# they shrink in proportion. Tuned on 5 to 1,000 pairs of the six corpora of docs/align.md.
_FULL_BACK_OFF_TOKENS = 12_000
LEAST_BACK_OFF = 0.03
# How many counts two words get for being spelled alike.
LIKENESS = 1.0
# Keeps the textbook's probabilities above zero, so that every pair can be aligned.
LEAST_SMOOTHING = 1e-10


@dataclass(frozen=True)
class Pruning:
    """Which counts are too small to keep. `_ext/alignment/sparse.pyx` applies these limits."""

    least_cell: float
    """A posterior up to this is not counted at all."""
    least_count: float
    least_share: float


DEFAULT_PRUNING = Pruning(1e-4, 0.02, 1e-3)
TEXTBOOK_PRUNING = Pruning(1e-9, 1e-7, 1e-7)


def back_off_for(vocabularies: Sequence[Vocabulary]) -> float:
    """The share of `STRENGTHS` that suits the text which has these two vocabularies."""
    tokens = np.mean([side.frequencies.sum() for side in vocabularies])
    return float(np.clip(tokens / _FULL_BACK_OFF_TOKENS, LEAST_BACK_OFF, 1))


def empty_table(rows: int) -> Table:
    return np.zeros(rows + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32)


@dataclass(frozen=True)
class Translation:
    """Turns one direction's posteriors into counts, and its counts into probabilities."""

    source: Vocabulary
    target: Vocabulary
    textbook: bool
    back_off: float = 1.0
    """The share of `STRENGTHS` that is used."""

    @property
    def pruning(self) -> Pruning:
        return TEXTBOOK_PRUNING if self.textbook else DEFAULT_PRUNING

    @property
    def strengths(self) -> list[float]:
        return [self.back_off * full for full in STRENGTHS]

    def builder(self, level: int = 0) -> Builder:
        return self.builder_of(level)()

    def builder_of(self, level: int = 0) -> Callable[[], Builder]:
        """What makes a `builder`. It holds no vocabulary, so it is small to send."""
        shape = self.target.sizes[level], self.source.sizes[level]
        return partial(Builder, *shape, self.pruning.least_count, self.pruning.least_share)

    def count(self, grid: Grid, source: Side, target: Side) -> tuple[Table, NDArray[np.float64]]:
        """The grid's cells as a table, and the null counts of the grid's target words."""
        return self.builder().from_grid(
            grid, target.numbers, source.numbers, self.pruning.least_cell
        )

    def by_level(
        self, table: Table, totals: Vector, nulls: Vector, smoothing: float = LEAST_SMOOTHING
    ) -> TranslationCounts:
        """Sum the counts of word pairs, and their totals by source word, up to the prefixes."""
        levels = []
        for level in range(LEVELS):
            if level and self.textbook:
                table = empty_table(self.target.sizes[level])
            elif level:
                table = self.builder(level).from_groups(
                    table, _parents(self.target, level), _parents(self.source, level)
                )
            level_totals = np.bincount(self.source.groups[level], totals)
            levels.append(Level(table, np.hstack([level_totals, 0]).astype(np.float32)))
        return TranslationCounts(
            levels=tuple(levels),
            nulls=np.hstack([nulls, 0]).astype(np.float32),
            null_total=float(nulls.sum()),
            smoothing=smoothing,
        )

    def added(self, one: TranslationCounts, other: TranslationCounts) -> TranslationCounts:
        """The counts of two texts together."""
        levels = [
            Level(self.builder(level).from_sum([own.table, more.table]), own.totals + more.totals)
            for level, (own, more) in enumerate(zip(one.levels, other.levels, strict=True))
        ]
        null_total = one.null_total + other.null_total
        return TranslationCounts(tuple(levels), one.nulls + other.nulls, null_total, one.smoothing)

    def grid(self, counts: TranslationCounts, source: Side, target: Side) -> Grid:
        """The pairs' cells, filled with t(target | source) / p(target)."""
        source_words, target_words = source.words.copy(), target.words.copy()
        for level in range(LEVELS):
            background = self.target.background[level][target_words["ids"][:, level]]
            target_words["weights"][:, level] = 1 / background
        null_counts = counts.nulls[target.numbers].astype(np.float64)
        weigh = self._weigh_plainly if self.textbook else self._weigh_by_levels
        nulls = weigh(counts, source_words, target_words, null_counts).astype(np.float32)
        tables = [level.table for level in counts.levels]
        likeness = 0 if self.textbook else LIKENESS
        grid = Grid(source, target)
        fill(grid, tables, self.source.sizes, source_words, target_words, nulls, likeness)
        return grid

    def _weigh_by_levels(
        self, counts: TranslationCounts, source: NDArray[Any], target: NDArray[Any], nulls: Vector
    ) -> Vector:
        """Set the words' weights for backing off. Return each target word's ratio for null."""
        left = np.ones(len(source))
        for level, strength in enumerate(self.strengths):
            left /= counts.levels[level].totals[source["ids"][:, level]] + strength
            source["weights"][:, level] = left
            left *= strength
        source["weights"][:, LEVELS] = left
        target["weights"][:, LEVELS] = 1
        ratios = nulls * target["weights"][:, 0] + NULL_STRENGTH
        return np.asarray(ratios / (counts.null_total + NULL_STRENGTH))

    def _weigh_plainly(
        self, counts: TranslationCounts, source: NDArray[Any], target: NDArray[Any], nulls: Vector
    ) -> Vector:
        """As `_weigh_by_levels`, for the textbook's add-n smoothing."""
        added = counts.smoothing * len(self.target.words)
        totals = counts.levels[0].totals[source["ids"][:, 0]].astype(np.float64) + added
        source["weights"][:, 0] = 1 / totals
        source["weights"][:, LEVELS] = counts.smoothing / totals
        target["weights"][:, LEVELS] = target["weights"][:, 0]
        ratios = (nulls + counts.smoothing) * target["weights"][:, 0]
        return np.asarray(ratios / (counts.null_total + added))


def _parents(vocabulary: Vocabulary, level: int) -> NDArray[np.int32]:
    """For each word or prefix of the level before, its prefix at this one."""
    parents = np.empty(vocabulary.sizes[level - 1], np.int32)
    parents[vocabulary.groups[level - 1]] = vocabulary.groups[level]
    return parents
