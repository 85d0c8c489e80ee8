"""The two Gibbs samplers for LDA."""

from dataclasses import replace

import numpy as np

from unsupnlp._ext.shared.dirichlet import Block
from unsupnlp.corpus import row_blocks
from unsupnlp.topics.counts import Table, normalized
from unsupnlp.topics.stage import GibbsStage
from unsupnlp.topics.state import GibbsState, TopicState
from unsupnlp.training import Measures, Step


class CollapsedStage(GibbsStage[GibbsState]):
    """Draws each label with all parameters integrated out (Griffiths and Steyvers 2004)."""

    name = "collapsed"

    def start(self, below: TopicState | None, step: Step) -> GibbsState:
        labels = self._first_labels(below, step)
        return GibbsState(self._first_priors(below), labels, self._counted(labels))

    def iterate(self, state: GibbsState, step: Step) -> tuple[GibbsState, Measures]:
        return self._after_sweep(self._collapsed_sweep(state, step, self.corpus), step)


class UncollapsedStage(GibbsStage[GibbsState]):
    """Draws the topics, and then each document's labels given those (Magnusson et al. 2018)."""

    name = "uncollapsed"

    def start(self, below: TopicState | None, step: Step) -> GibbsState:
        labels = self._first_labels(below, step)
        return GibbsState(self._first_priors(below), labels, self._counted(labels, sparse=False))

    def iterate(self, state: GibbsState, step: Step) -> tuple[GibbsState, Measures]:
        table = self._drawn_topics(state, step)
        labels = self._drawn_under(table, state.priors.alpha, state.labels, step)
        counts = self._counted(labels, sparse=False)
        return self._after_sweep(replace(state, labels=labels, counts=counts), step)

    def _drawn_topics(self, state: GibbsState, step: Step) -> Table:
        """P(word | topic), drawn from its Dirichlet posterior."""
        counts = state.counts.dense
        betas = np.full(self._topics, state.priors.beta)
        table = np.empty(counts.shape, np.float32)

        def draw(rows: slice) -> None:
            block = Block(counts[rows], np.ones_like(table[rows]), betas)
            block.draw(table[rows], step.random(0, rows.start))

        list(step.map(draw, row_blocks(*counts.shape)))
        return normalized(table, self._topics)
