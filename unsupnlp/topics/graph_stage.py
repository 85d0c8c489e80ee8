"""The stage `graph`: collapsed Gibbs sampling of each token's topic and source word, in turn."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.topics.sources import SourceSampler
from unsupnlp.corpus import Corpus
from unsupnlp.spool import Flat, Spool, chunks
from unsupnlp.topics.counts import WordTopicCounts
from unsupnlp.topics.graph import WordGraph
from unsupnlp.topics.options import Options
from unsupnlp.topics.stage import GibbsStage
from unsupnlp.topics.state import GibbsState, TopicState
from unsupnlp.topics.vocabulary import SHARD_TOKENS
from unsupnlp.training import Measures, Step

_FIRST_DAMPING = 0.05
# With WordNet, on 50 documents of the Brown Corpus, a sweep of sources costs a few of topics.
_SWEEPS_PER_SOURCE_SWEEP = 5


@dataclass(frozen=True, eq=False)
class GraphState(GibbsState):
    """Its counts and samples are of sources, and not of words."""

    sources: Flat
    """Each token's source word."""
    frequencies: NDArray[np.int64]
    """How many tokens each source has."""
    damping: float
    log_spread: float
    """ln P(words | sources)."""


class GraphStage(GibbsStage[GraphState]):
    """LDA over the tokens' sources. Its `log_likelihood` is ln P(words, sources, labels)."""

    name = "graph"

    def __init__(self, corpus: Corpus, options: Options, topics: int, graph: WordGraph) -> None:
        super().__init__(corpus, options, topics)
        self._graph = graph

    def start(self, below: TopicState | None, step: Step) -> GraphState:
        labels = self._first_labels(below, step)
        damping = _FIRST_DAMPING if self._options.damping is None else self._options.damping
        frequencies = self.corpus.frequencies
        return GraphState(
            priors=self._first_priors(below),
            labels=labels,
            counts=self._counted(labels),
            sources=self.corpus.spool,
            frequencies=frequencies,
            damping=damping,
            log_spread=self._graph.log_likelihood(damping, frequencies, 0),
        )

    def iterate(self, state: GraphState, step: Step) -> tuple[GraphState, Measures]:
        can_move = state.damping > 0
        if can_move and step.iteration % _SWEEPS_PER_SOURCE_SWEEP == 0:
            state = self._with_new_sources(state, step)
        state = self._collapsed_sweep(state, step, self._text_of(state.sources, state.frequencies))
        state, measures = self._after_sweep(state, step)
        measures["log_likelihood"] += state.log_spread
        return state, {**measures, "damping": state.damping}

    def _text_of(self, sources: Flat, frequencies: NDArray[np.int64]) -> Corpus:
        """The corpus with each token's source in its place."""
        spool = sources if isinstance(sources, Spool) else Spool(np.int32, chunks(sources))
        return replace(self.corpus, spool=spool, frequencies=frequencies)

    def _with_new_sources(self, state: GraphState, step: Step) -> GraphState:
        """Draw each token's source given its topic, and fit the damping to those."""
        text = self._text_of(state.sources, state.frequencies)
        table = WordTopicCounts.counted(text, state.labels, self._topics, sparse=False).dense
        damping = state.damping
        sampler = SourceSampler(table, self._graph, damping, state.priors.beta, step.random(2))
        sources, steps = Spool(np.int32), 0
        for span, tokens, _ in self.corpus.parts(SHARD_TOKENS):
            drawn = state.sources[span].copy()
            steps += sampler.sweep(tokens, state.labels[span], drawn)
            sources.append(drawn)

        frequencies = table.sum(axis=1, dtype=np.int64)
        if self._options.damping is None and self._is_past_burn_in(step):
            damping = self._graph.fitted_damping(frequencies, steps)
        text = self._text_of(sources, frequencies)
        return replace(
            state,
            counts=WordTopicCounts.counted(text, state.labels, self._topics),
            sources=sources,
            frequencies=frequencies,
            damping=damping,
            log_spread=self._graph.log_likelihood(damping, frequencies, steps),
        )
