"""The E-step: each shard's counts, and their sum in a tree, on threads or on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import agree
from unsupnlp._ext.alignment.sparse import Builder
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.direction import expectations, filled_grids
from unsupnlp.alignment.evidence import Evidence, Weighing
from unsupnlp.alignment.glossary import Glossary
from unsupnlp.alignment.models import Counts, Model, PartialCounts, SomeRows
from unsupnlp.alignment.parameters import Parameters, Table, TranslationCounts, Vector
from unsupnlp.alignment.translation import Translation
from unsupnlp.spool import Shards
from unsupnlp.training import Place, Rows, Step, in_parts


@dataclass(frozen=True, eq=False)
class ShardCounts:
    """One direction's counts, in one shard or in several."""

    table: Table
    nulls: SomeRows
    """How often target words came from the null word."""
    model_counts: PartialCounts
    log_likelihood_ratio: float = 0.0
    by_source: Vector | None = None
    """In a sum, the table's total for each source word."""


def _added(builder_of: Callable[[], Builder], parts: list[ShardCounts]) -> ShardCounts:
    builder = builder_of()
    table = builder.from_sum([part.table for part in parts])
    model_counts = {
        name: _added_rows([part.model_counts[name] for part in parts])
        for name in parts[0].model_counts
    }
    nulls = _added_rows([part.nulls for part in parts])
    ratio = sum(part.log_likelihood_ratio for part in parts)
    return ShardCounts(table, nulls, _halved(model_counts), ratio, builder.totals)


def _halved(counts: PartialCounts) -> PartialCounts:
    """Counts by word are large, so they wait and travel in single precision, as tables do."""
    return {
        name: (rows, own if rows is ... else own.astype(np.float32))
        for name, (rows, own) in counts.items()
    }


def _added_rows(parts: list[SomeRows]) -> SomeRows:
    """The sum has only the rows that some part has."""
    first_rows, first_counts = parts[0]
    if first_rows is ...:
        return ..., sum((counts for _, counts in parts), np.zeros(first_counts.shape))
    all_rows = [np.asarray(rows) for rows, _ in parts]
    is_used = np.bincount(np.concatenate(all_rows)) > 0
    places = is_used.cumsum() - 1
    total = np.zeros((places[-1] + 1, *first_counts.shape[1:]))
    for rows, (_, counts) in zip(all_rows, parts, strict=True):
        total[places[rows]] += counts
    return np.flatnonzero(is_used), total


@dataclass(frozen=True, eq=False)
class Total:
    """One direction's counts in the whole text."""

    translation: Translation
    counts: ShardCounts

    @property
    def nulls(self) -> Vector:
        return _filled(np.zeros(len(self.translation.target.words)), self.counts.nulls)

    def model_counts(self, zeros: Counts) -> Counts:
        for name, rows in self.counts.model_counts.items():
            _filled(zeros[name], rows)
        return zeros

    def by_level(self, smoothing: float) -> TranslationCounts:
        table, by_source = self.counts.table, self.counts.by_source
        assert by_source is not None
        return self.translation.by_level(table, by_source, self.nulls, smoothing)


def _filled(zeros: NDArray[Any], some: SomeRows) -> NDArray[Any]:
    rows, counts = some
    zeros[rows] = counts
    return zeros


def totals_of(
    count: Callable[..., list[ShardCounts]],
    translations: Sequence[Translation],
    shards: Shards[Any],
    step: Step,
    *shared: Any,
) -> list[Total]:
    """By direction, the sum of `count(shard, *shared)`."""
    adders = [partial(_added, translation.builder_of()) for translation in translations]
    return list(map(Total, translations, step.workers.summed(count, adders, shards, *shared)))


def log_likelihood(totals: Sequence[Total], bitext: Bitext) -> float:
    """The models give ratios to the words' background probabilities, so those are added back."""
    return sum(total.counts.log_likelihood_ratio for total in totals) + bitext.log_background


@dataclass(frozen=True, eq=False)
class _Weighings:
    """What an encoder says of each of a bitext's shards."""

    bitext: Bitext
    evidence: Evidence

    def __len__(self) -> int:
        return len(self.bitext)

    def __getitem__(self, index: int) -> Weighing:
        return self.evidence.on(self.bitext.spelled(index))


class BitextCounter:
    """Counts a bitext under any model. A cluster keeps all that does not change."""

    def __init__(
        self,
        bitext: Bitext,
        translations: list[Translation],
        glossary: Glossary,
        evidence: Evidence | None,
    ) -> None:
        self.bitext, self.translations = bitext, translations
        self._count = partial(_count, translations, glossary)
        sources: list[Shards[Any]] = [bitext.shards]
        if evidence is not None:
            sources.append(_Weighings(bitext, evidence))
        self._rows = Rows([[Place(own, n) for own in sources] for n in range(len(bitext))])

    def totals(self, model: Model, directions: Sequence[Parameters], step: Step) -> list[Total]:
        return totals_of(self._count, self.translations, self._rows, step, model, directions)


def _count(
    translations: list[Translation],
    glossary: Glossary,
    row: list[Any],
    model: Model,
    directions: Sequence[Parameters],
) -> list[ShardCounts]:
    """The E-step in both directions. The `row` has a shard, and its `Weighing` if there is one."""
    shard, *weighing = row
    sides = shard.sides([translation.source for translation in translations])
    grids = filled_grids(translations, directions, sides, glossary, *weighing)
    expected = expectations(model, directions, grids, sides)
    if not model.textbook:
        agree(*grids)

    def counted(d: int) -> ShardCounts:
        source, target = sides[d], sides[1 - d]
        ratios, counts = expected[d]
        table, nulls = translations[d].count(grids[d], source, target)
        return ShardCounts(table, (target.numbers, nulls), _halved(counts), float(ratios.sum()))

    return in_parts(counted, (0, 1))
