"""Counts by word and topic, laid out as `_ext/topics/lda.pyx` describes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.topics.lda import TopicSampler
from unsupnlp.corpus import Corpus
from unsupnlp.spool import Flat, chunks
from unsupnlp.training import State

# A word has a dense row from this many tokens for each topic. Among many, a list pays for longer.
_DENSE_SHARES = {32: 0.25, 200: 1.5}


@dataclass(frozen=True)
class Tables:
    dense: NDArray[np.int32]
    entries: NDArray[np.int32]
    totals: NDArray[np.int32]
    starts: NDArray[np.int64]
    """Of each list in `entries`. A list has room for all the topics it can have, and its end."""

    @classmethod
    def counted(cls, corpus: Corpus, labels: Flat, topics: int, sparse: bool = True) -> "Tables":
        width = padded_width(topics)
        share = np.interp(width, list(_DENSE_SHARES), list(_DENSE_SHARES.values()))
        common = max(1, int(np.count_nonzero(corpus.frequencies >= sparse * share * width)))
        starts = np.append(0, np.minimum(corpus.frequencies[common:], width) + 1).cumsum()
        shapes = (common, width), (starts[-1] + 1, 2), (width,)
        dense, entries, totals = (np.zeros(shape, np.int32) for shape in shapes)
        tables = cls(dense, entries, totals, starts)
        counter = TopicSampler(tables, np.ones(topics), 1, np.random.default_rng(0))
        for tokens, own in zip(chunks(corpus.spool), chunks(labels), strict=True):
            counter.count(tokens, own)
        return tables

    @classmethod
    def from_state(cls, state: State) -> "Tables":
        return cls(state["dense"], state["entries"], state["totals"], state["starts"])

    def as_state(self) -> State:
        return dict(vars(self))

    def copied(self) -> "Tables":
        return Tables(self.dense.copy(), self.entries.copy(), self.totals.copy(), self.starts)

    @property
    def words(self) -> int:
        return len(self.dense) + len(self.starts) - 1

    @property
    def counts(self) -> list[NDArray[np.int32]]:
        """All of them, in no order."""
        return [self.dense, self.entries[:, 1]]

    def added_to(self, table: NDArray[Any] | None = None) -> NDArray[np.float32]:
        """A whole table by word and topic. `table` may have fewer topics."""
        total = np.zeros((self.words, len(self.totals)), np.float32)
        total[: len(self.dense)] = self.dense
        used = np.flatnonzero(self.entries[:, 1])
        rows = len(self.dense) + np.searchsorted(self.starts, used, "right") - 1
        total[rows, self.entries[used, 0]] = self.entries[used, 1]
        if table is not None:
            total[:, : table.shape[1]] += table
        return total
