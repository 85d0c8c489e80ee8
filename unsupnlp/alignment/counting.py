"""Counts shards, and sums them in order, in memory that follows the table and not the text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import agree
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.direction import filled_grids
from unsupnlp.alignment.evidence import Evidence, Weighing
from unsupnlp.alignment.glossary import Glossary
from unsupnlp.alignment.models import Counts, Model, PartialCounts
from unsupnlp.alignment.parameters import Parameters, Table, Vector
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.translation import Translation
from unsupnlp.training import Step

# Shards' tables wait until they have this many rows and entries, or half as many as the sum so far.
_ENTRIES_TO_MERGE = 1 << 22


@dataclass(frozen=True, eq=False)
class ShardCounts:
    """What one shard adds to the `Total` of one direction."""

    table: Table
    target_words: NDArray[np.int32]
    nulls: Vector
    """For each of `target_words`, how often it came from the null word."""
    model_counts: PartialCounts
    log_likelihood_ratio: float = 0.0


class Total:
    """One direction's counts, summed over shards. `model_counts` starts as the model's zeros."""

    def __init__(self, translation: Translation, model_counts: Counts) -> None:
        self.translation = translation
        self.model_counts = model_counts
        self.nulls = np.zeros(len(translation.target.words))
        self.log_likelihood_ratio = 0.0
        self._tables: list[Table] = []

    def add(self, shard: ShardCounts) -> None:
        self._tables.append(shard.table)
        self.nulls[shard.target_words] += shard.nulls
        self.log_likelihood_ratio += shard.log_likelihood_ratio
        for name, (rows, counts) in shard.model_counts.items():
            self.model_counts[name][rows] += counts

    @property
    def is_crowded(self) -> bool:
        """Whether enough tables are waiting to be worth a `merge`."""
        summed, *waiting = (len(offsets) + len(columns) for offsets, columns, _ in self._tables)
        return sum(waiting) > max(_ENTRIES_TO_MERGE, summed // 2)

    def merge(self) -> tuple[Table, Vector]:
        """The sum of the tables so far, and its totals by source word."""
        builder = self.translation.builder()
        self._tables = [builder.from_sum(self._tables)]
        return self._tables[0], builder.totals


Shard = tuple[list[Side], Weighing | None]


@dataclass(frozen=True, eq=False)
class CountedShards:
    """A bitext's shards, each with what an encoder says of it, if there is one."""

    bitext: Bitext
    evidence: Evidence | None

    def __len__(self) -> int:
        return len(self.bitext)

    def __getitem__(self, index: int) -> Shard:
        weighing = self.evidence.on(self.bitext.spelled(index)) if self.evidence else None
        return self.bitext[index], weighing


@dataclass(frozen=True, eq=False)
class ShardCounter:
    """The E-step of one shard, in both directions."""

    translations: list[Translation]
    glossary: Glossary

    def __call__(
        self, shard: Shard, model: Model, directions: Sequence[Parameters]
    ) -> list[ShardCounts]:
        sides, weighing = shard
        grids = filled_grids(self.translations, directions, sides, self.glossary, weighing)
        expectations = [
            model.expect(directions[d], grids[d], sides[d], sides[1 - d]) for d in (0, 1)
        ]
        if not model.textbook:
            agree(*grids)
        found = []
        for d, translation in enumerate(self.translations):
            source, target = sides[d], sides[1 - d]
            ratios, counts = expectations[d]
            table, nulls = translation.count(grids[d], source, target)
            found.append(ShardCounts(table, target.numbers, nulls, counts, float(ratios.sum())))
        return found


def add_up(totals: Sequence[Total], shards: Iterable[Sequence[ShardCounts]], step: Step) -> None:
    """Add each shard's counts, which are by direction, to the directions' totals."""
    for shard in shards:
        for total, counts in zip(totals, shard, strict=True):
            total.add(counts)
        if any(total.is_crowded for total in totals):
            list(step.map(Total.merge, totals))
