"""One direction's translation probabilities, t(made | given), and how counts give them.

By default, a word's counts back off to its prefix's, those to a shorter prefix's, and those to the
background. With c the counts, n their total for the given word e, and s the level's strength:

    t(f | e) = (c(f, e) + likeness(f, e) + s t'(f', e') p(f) / p(f')) / (n(e) + s)

The textbook's table has only add-n smoothing (Moore 2004): (c + n) / (total + n V).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.sparse import Builder
from unsupnlp._ext.alignment.translation import fill
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.vocabulary import LEVELS, Vocabulary
from unsupnlp.training import State

Table = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]
TABLE_PARTS = ("offsets", "columns", "counts")

STRENGTHS = (150.0, 10.0, 6.0)
NULL_STRENGTH = 20.0
LIKENESS = 1.0
# Keeps the textbook's probabilities above zero, so that every pair can be aligned.
LEAST_SMOOTHING = 1e-10


@dataclass(frozen=True)
class Pruning:
    """As in `_ext/alignment/sparse.pyx`; and a posterior up to `least_cell` is not counted at all."""

    least_cell: float
    least_count: float
    least_share: float


DEFAULT_PRUNING = Pruning(1e-4, 0.02, 1e-3)
TEXTBOOK_PRUNING = Pruning(1e-9, 1e-7, 1e-7)


def empty_table(rows: int) -> Table:
    return np.zeros(rows + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32)


@dataclass(frozen=True)
class Translation:
    given: Vocabulary
    made: Vocabulary
    textbook: bool

    @property
    def pruning(self) -> Pruning:
        return TEXTBOOK_PRUNING if self.textbook else DEFAULT_PRUNING

    def builder(self, level: int = 0) -> Builder:
        shape = self.made.sizes[level], self.given.sizes[level]
        return Builder(*shape, self.pruning.least_count, self.pruning.least_share)

    def count(self, grid: Grid, given: Side, made: Side) -> tuple[Table, NDArray[np.float64]]:
        """The grid's cells as a table, and the null counts of the grid's made words."""
        return self.builder().from_grid(grid, made.numbers, given.numbers, self.pruning.least_cell)

    def parameters(
        self,
        table: Table,
        totals: NDArray[np.float64],
        nulls: NDArray[np.float64],
        smoothing: float = LEAST_SMOOTHING,
    ) -> State:
        """From the counts of word pairs, their totals by given word, and the null counts."""
        state = {
            "nulls": np.append(nulls, 0).astype(np.float32),
            "null total": np.array([nulls.sum()]),
            "smoothing": np.array([smoothing]),
        }
        for level in range(LEVELS):
            if level and self.textbook:
                table = empty_table(self.made.sizes[level])
            elif level:
                table = self.builder(level).from_groups(
                    table, _parents(self.made, level), _parents(self.given, level)
                )
            for part, array in zip(TABLE_PARTS, table, strict=True):
                state[f"{part} {level}"] = np.asarray(array)
            by_level = np.bincount(self.given.groups[level], totals)
            state[f"totals {level}"] = np.append(by_level, 0).astype(np.float32)
        return state

    def grid(self, state: State, given: Side, made: Side) -> Grid:
        """The pairs' cells, filled with t(made | given) / p(made)."""
        given_words, made_words = given.words.copy(), made.words.copy()
        for level in range(LEVELS):
            background = self.made.background[level][made_words["ids"][:, level]]
            made_words["weights"][:, level] = 1 / background
        null_counts = state["nulls"][made.numbers].astype(np.float64)
        weigh = self._weigh_plainly if self.textbook else self._weigh_by_levels
        nulls = weigh(state, given_words, made_words, null_counts).astype(np.float32)
        tables = [[state[f"{part} {level}"] for part in TABLE_PARTS] for level in range(LEVELS)]
        grid, likeness = Grid(given, made), 0 if self.textbook else LIKENESS
        fill(grid, tables, self.given.sizes, given_words, made_words, nulls, likeness)
        return grid

    def _weigh_by_levels(
        self, state: State, given: NDArray[Any], made: NDArray[Any], nulls: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        left = np.ones(len(given))
        for level, strength in enumerate(STRENGTHS):
            left /= state[f"totals {level}"][given["ids"][:, level]] + strength
            given["weights"][:, level] = left
            left *= strength
        given["weights"][:, LEVELS], made["weights"][:, LEVELS] = left, 1
        ratios = nulls * made["weights"][:, 0] + NULL_STRENGTH
        return np.asarray(ratios / (state["null total"] + NULL_STRENGTH))

    def _weigh_plainly(
        self, state: State, given: NDArray[Any], made: NDArray[Any], nulls: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        smoothing = float(state["smoothing"][0])
        added = smoothing * len(self.made.words)
        totals = state["totals 0"][given["ids"][:, 0]].astype(np.float64) + added
        given["weights"][:, 0], given["weights"][:, LEVELS] = 1 / totals, smoothing / totals
        made["weights"][:, LEVELS] = made["weights"][:, 0]
        ratios = (nulls + smoothing) * made["weights"][:, 0]
        return np.asarray(ratios / (state["null total"] + added))


def _parents(vocabulary: Vocabulary, level: int) -> NDArray[np.int32]:
    """For each word or prefix of the level before, its prefix at this one."""
    parents = np.empty(vocabulary.sizes[level - 1], np.int32)
    parents[vocabulary.groups[level - 1]] = vocabulary.groups[level]
    return parents
