"""Counts of tokens by word and topic, laid out as `_ext/topics/lda.pyx` describes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.topics.lda import (
    ENTRY_TOPIC_BITS,
    LIST_STEP,
    WIDEST_WITHOUT_LISTS,
    TopicSampler,
    aligned_copy,
)
from unsupnlp.corpus import Corpus
from unsupnlp.spool import Flat, chunks
from unsupnlp.training import State

# A matrix of words or documents by topic. Its rows may be padded with zeros, for vector code.
Table = NDArray[np.float32]

# By the number of topics, the tokens per topic from which a word has a dense row and not a list.
# Among many topics, a list stays the quicker for longer. Tuned on the Brown Corpus.
_DENSE_TOKENS_PER_TOPIC = {40: 0.5, 200: 6.0}
_MOST_TOKENS_IN_LIST = np.iinfo(np.int32).max >> ENTRY_TOPIC_BITS


def normalized(table: NDArray[Any], topics: int) -> Table:
    """A copy of the table in which each topic's column sums to one, and the padding is zero."""
    scale = np.zeros(table.shape[1], np.float32)
    scale[:topics] = 1 / table[:, :topics].sum(axis=0, dtype=np.float64).clip(1e-30)
    return np.ascontiguousarray(table * scale, np.float32)


@dataclass(frozen=True, eq=False)
class WordTopicCounts(State):
    """The commonest words have dense rows, and each other word has a list of its topics."""

    dense: NDArray[np.int32]
    entries: NDArray[np.int32]
    """The lists, end to end. An entry has a count in its high bits, and a topic in the others."""
    totals: NDArray[np.int32]
    """The number of tokens in each topic."""
    starts: NDArray[np.int64]
    """Where each list starts. It has room for its length and all the topics that it can have."""

    @classmethod
    def counted(
        cls, corpus: Corpus, labels: Flat, topics: int, sparse: bool = True
    ) -> "WordTopicCounts":
        """Count the tokens whose label is a topic. Unless `sparse`, every word has a dense row."""
        width = padded_width(topics)
        dense_words = _dense_words(corpus, width) if sparse else len(corpus.words)
        list_sizes = np.minimum(corpus.frequencies[dense_words:], width) + 1
        starts = np.hstack([0, -(-list_sizes // LIST_STEP) * LIST_STEP]).cumsum()
        counts = cls(
            dense=np.zeros((dense_words, width), np.int32),
            entries=np.zeros(starts[-1] + 1, np.int32),
            totals=np.zeros(width, np.int32),
            starts=starts,
        )
        counter = TopicSampler(counts, np.ones(topics), 1, np.random.default_rng(0))
        for tokens, their_labels in zip(chunks(corpus.spool), chunks(labels), strict=True):
            counter.count(tokens, their_labels)
        return counts

    def copied(self) -> "WordTopicCounts":
        """A copy that a sampler may change."""
        return WordTopicCounts(
            aligned_copy(self.dense), aligned_copy(self.entries), self.totals.copy(), self.starts
        )

    @property
    def words(self) -> int:
        """The size of the vocabulary."""
        return len(self.dense) + len(self.starts) - 1

    @property
    def values(self) -> list[NDArray[np.int32]]:
        """Arrays that together hold every count, in no order."""
        return [self.dense, self.entries >> ENTRY_TOPIC_BITS]

    def as_table(self) -> Table:
        """A new table with a dense row for every word."""
        table = np.zeros((self.words, len(self.totals)), np.float32)
        self.add_to(table)
        return table

    def add_to(self, table: Table) -> None:
        """Add the counts to a table that has a row for every word."""
        table[: len(self.dense)] += self.dense.astype(np.float32)
        used = np.flatnonzero(self.entries >= 1 << ENTRY_TOPIC_BITS)
        rows = len(self.dense) + np.searchsorted(self.starts, used, "right") - 1
        counts, topics = np.divmod(self.entries[used], 1 << ENTRY_TOPIC_BITS)
        table[rows, topics] += counts


def _dense_words(corpus: Corpus, width: int) -> int:
    """How many of the commonest words are given dense rows."""
    if width <= WIDEST_WITHOUT_LISTS:
        return len(corpus.words)
    widths, thresholds = zip(*_DENSE_TOKENS_PER_TOPIC.items(), strict=True)
    least_tokens = np.interp(width, widths, thresholds) * width
    common = np.count_nonzero(corpus.frequencies >= least_tokens)
    # On a graph, the frequencies are those of sources, and are not quite in order.
    last_too_common = np.flatnonzero(corpus.frequencies > _MOST_TOKENS_IN_LIST).max(initial=0)
    return int(max(common, last_too_common + 1))
