"""Gibbs samplers for LDA. Their `log_likelihood` is ln P(words, topics)."""

import numpy as np

from unsupnlp._ext.shared.dirichlet import Block
from unsupnlp._ext.topics.lda import TopicSampler
from unsupnlp.corpus import row_blocks
from unsupnlp.spool import Spool
from unsupnlp.topics.stage import TopicStage, normalized
from unsupnlp.topics.tables import Tables
from unsupnlp.topics.vocabulary import SHARD_TOKENS
from unsupnlp.training import Measures, State, Step


class CollapsedStage(TopicStage):
    name = "collapsed"

    def start(self, below: State | None, step: Step) -> State:
        labels = self._labels(below, step)
        tables = Tables.counted(self.corpus, labels, self._topics)
        return self._priors(below) | tables.as_state() | {"labels": labels}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        return self._finished(state, *self._swept(state, step), step)

    def _swept(self, state: State, step: Step) -> tuple[Spool, Tables]:
        tables, labels = Tables.from_state(state).copied(), Spool(np.uint16)
        sampler = TopicSampler(tables, state["alpha"], state["beta"][0], step.random(0))
        for span, tokens, offsets in self.corpus.parts(4 * SHARD_TOKENS):
            own = state["labels"][span].copy()
            sampler.sweep(tokens, offsets, own)
            labels.append(own)
        return labels, tables


class UncollapsedStage(TopicStage):
    """Draws the topics, and then each document's labels given those (Magnusson et al. 2018)."""

    name = "uncollapsed"

    def start(self, below: State | None, step: Step) -> State:
        labels = self._labels(below, step)
        tables = Tables.counted(self.corpus, labels, self._topics, sparse=False)
        return self._priors(below) | tables.as_state() | {"labels": labels}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        counts, betas = state["dense"], state["beta"].repeat(self._topics)
        table = np.empty(counts.shape, np.float32)

        def draw(rows: slice) -> None:
            block = Block(counts[rows], np.ones_like(table[rows]), betas)
            block.draw(table[rows], step.random(0, rows.start))

        list(step.map(draw, row_blocks(*counts.shape)))
        table = normalized(table, self._topics)
        labels = self._drawn_given(table, state["alpha"], state["labels"], step)
        tables = Tables.counted(self.corpus, labels, self._topics, sparse=False)
        return self._finished(state, labels, tables, step)
