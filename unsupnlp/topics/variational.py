"""Variational Bayes for LDA (Blei et al. 2003).

As for the tagger, the bound is ln Z + ln P(counts) - sum of count * E[ln parameter].
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.shared.dirichlet import Block, add_rows
from unsupnlp._ext.topics.mixtures import Mixtures
from unsupnlp.corpus import even_ranges, row_blocks
from unsupnlp.spool import Flat, Shelf, Spool
from unsupnlp.topics.counts import Table, normalized
from unsupnlp.topics.priors import Multinomials, Priors, Vector, fixed_point_step
from unsupnlp.topics.seeds import SeededState
from unsupnlp.topics.stage import TopicStage
from unsupnlp.topics.state import TopicState
from unsupnlp.topics.vocabulary import SHARD_TOKENS, Bags
from unsupnlp.training import Measures, Step

# Updates of a document's proportions: in each iteration, and by EM when the stage starts.
_ROUNDS = 3
_FIRST_ROUNDS = 11
_SHARD_CELLS = 1 << 22
_CONVERGED_GAIN_PER_TOKEN = 1e-5
# An empty topic's digamma is held above this, so that its exponential fits in a float32.
_LEAST_DIGAMMA = -60
# Smaller expected counts are taken as zero: a topic's in a document, and a word's in a topic.
_LEAST_DOCUMENT_COUNT = 1e-9
_LEAST_WORD_COUNT_OVER_BETA = 1e-4


@dataclass(frozen=True, eq=False)
class VariationalState(TopicState):
    word_counts: Table
    """Expected counts by word and topic."""
    document_counts: Flat
    """Expected counts by document and topic, row after row."""

    def mean_counts(self) -> Table:
        return self.word_counts


@dataclass(frozen=True)
class _Shard:
    documents: slice
    words: NDArray[np.int32]
    """The distinct words of these documents."""
    bags: Bags
    """The documents, with each word as an index into `words`."""


@dataclass(frozen=True)
class _Expectation:
    """A shard's expected counts, and its documents' part of the bound."""

    words: NDArray[np.int32]
    word_counts: Table
    """A row for each of `words`."""
    document_counts: Table
    bound: float


class VariationalStage(TopicStage[VariationalState]):
    """Its `log_likelihood` is the lower bound on ln P(words)."""

    name = "vb"

    @cached_property
    def _shards(self) -> Shelf[_Shard]:
        def shard(documents: slice) -> _Shard:
            bags = Bags.of(self.corpus.part(documents))
            words, indices = np.unique(bags.words, return_inverse=True)
            renumbered = Bags(indices.astype(np.int32), bags.counts, bags.offsets)
            return _Shard(documents, words, renumbered)

        size = min(SHARD_TOKENS, _SHARD_CELLS // self._topics)
        return Shelf(map(shard, even_ranges(self.corpus.offsets, size)))

    def start(self, below: TopicState | None, step: Step) -> VariationalState:
        priors = self._first_priors(below)
        table = normalized(self._first_weights(below, step), self._topics)
        state, _ = self._updated(priors, lambda shard: _by_em(shard, table, priors.alpha), step)
        return state

    def iterate(self, state: VariationalState, step: Step) -> tuple[VariationalState, Measures]:
        table, topics_bound = self._expected_topics(state, step)
        updated, documents_bound = self._updated(
            state.priors, lambda shard: _by_variational_bayes(shard, table, state), step
        )
        bound = topics_bound + documents_bound
        return updated, {"log_likelihood": bound, **updated.priors.measures()}

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        if len(history) < 3 or not self._is_past_burn_in(step):
            return False
        gain = history[-1]["log_likelihood"] - history[-3]["log_likelihood"]
        return abs(gain) < 2 * _CONVERGED_GAIN_PER_TOKEN * self.corpus.size

    def _first_weights(self, below: TopicState | None, step: Step) -> Table:
        """Weights by word and topic. None is near zero, since its count would then stay so."""
        if isinstance(below, SeededState):
            return below.seeds
        frequencies = self.corpus.frequencies.astype(np.float32)[:, None]
        if below is not None:
            return np.asarray(below.mean_counts() + frequencies / self._topics)
        shape = len(frequencies), padded_width(self._topics)
        return np.asarray(frequencies * (1 + step.random().random(shape, np.float32)))

    def _expected_topics(self, state: VariationalState, step: Step) -> tuple[Table, float]:
        """exp E[ln P(word | topic)], and the topics' part of the bound."""
        counts = state.word_counts
        betas = np.full(self._topics, state.priors.beta)
        table = np.empty_like(counts)

        def fill(rows: slice) -> Vector:
            block = Block(counts[rows], np.ones_like(table[rows]), betas)
            return np.vstack([block.expect_logs(table[rows]), block.evidence(betas[None])])

        by_block = list(step.map(fill, row_blocks(*counts.shape)))
        totals, weighted_logs, cell_evidence = np.sum(by_block, axis=0)
        log_totals = digamma(totals).clip(_LEAST_DIGAMMA)
        table[:, : self._topics] *= np.exp(-log_totals).astype(np.float32)

        sizes = totals - betas * len(counts)
        without_cells = Multinomials.symmetric_expected(np.zeros(0), sizes, len(counts))
        bound = without_cells.log_evidence(state.priors.beta)
        bound += float((cell_evidence - weighted_logs + sizes * log_totals).sum())
        return table, bound

    def _updated(
        self, priors: Priors, expect: Callable[[_Shard], _Expectation], step: Step
    ) -> tuple[VariationalState, float]:
        """Sum the shards' counts, and fit the priors. Return the documents' bound too."""
        alpha, beta = priors.alpha, priors.beta
        word_counts = np.zeros((len(self.corpus.words), padded_width(self._topics)), np.float32)
        document_counts = Spool(np.float32)
        bound = 0.0
        positive, negative = np.zeros(len(alpha)), 0.0
        for part in step.map(expect, self._shards):
            add_rows(word_counts, part.words, part.word_counts)
            document_counts.append(part.document_counts)
            bound += part.bound
            terms = _documents_of(part.document_counts).gradient_terms(alpha)
            positive += terms[0]
            negative += terms[1]
        if self._fits_alpha(step):
            alpha = fixed_point_step(alpha, positive, negative)
        if self._fits_beta(step):
            beta = _fitted_beta(word_counts, beta)
        priors = self._bounded(Priors(alpha, beta))
        return VariationalState(priors, word_counts, document_counts), bound


def _by_em(shard: _Shard, table: Table, alpha: Vector) -> _Expectation:
    """A shard's first counts. They come from EM with add-one smoothing, to rule out no topic."""
    width = table.shape[1]
    mixtures = Mixtures(table[shard.words], alpha)
    word_counts = np.zeros((len(shard.words), width), np.float32)
    counts = np.zeros((shard.documents.stop - shard.documents.start, width), np.float32)
    for number in range(1, _FIRST_ROUNDS + 1):
        weights = (counts + 1).astype(np.float32)
        is_last = number == _FIRST_ROUNDS
        counts, _ = mixtures.expect(shard.bags, weights, word_counts if is_last else None)
    return _Expectation(shard.words, word_counts, counts, bound=0)


def _by_variational_bayes(shard: _Shard, table: Table, state: VariationalState) -> _Expectation:
    """A shard's new counts, going on from its documents' counts in `state`."""
    alpha = state.priors.alpha
    topics, width = len(alpha), table.shape[1]
    padded_alpha = np.pad(alpha, (0, width - topics), constant_values=1)
    mixtures = Mixtures(table[shard.words], alpha)
    word_counts = np.zeros((len(shard.words), width), np.float32)
    cells = slice(shard.documents.start * width, shard.documents.stop * width)
    counts = state.document_counts[cells].reshape(-1, width)
    for number in range(1, _ROUNDS + 1):
        previous = counts
        logs = digamma(previous + padded_alpha)[:, :topics]
        logs -= logs.max(axis=1, keepdims=True)
        weights = np.pad(np.exp(logs), [(0, 0), (0, width - topics)]).astype(np.float32)
        is_last = number == _ROUNDS
        counts, totals = mixtures.expect(shard.bags, weights, word_counts if is_last else None)
    log_z = (shard.bags.counts * np.log(totals)).sum()
    weighted_logs = (previous[:, :topics] * logs).sum()
    bound = log_z - weighted_logs + _documents_of(previous).log_evidence(alpha)
    return _Expectation(shard.words, word_counts, counts, bound)


def _documents_of(document_counts: Table) -> Multinomials:
    documents, topics = np.nonzero(document_counts > _LEAST_DOCUMENT_COUNT)
    return Multinomials(
        counts=document_counts[documents, topics].astype(float),
        count_weights=np.ones(len(topics)),
        prior_indices=topics,
        totals=document_counts.sum(axis=1, dtype=float),
        total_weights=np.ones(len(document_counts)),
    )


def _fitted_beta(word_counts: Table, beta: float) -> float:
    least = np.float64(_LEAST_WORD_COUNT_OVER_BETA * beta)
    counts = word_counts[word_counts > least].astype(float)
    sizes = word_counts.sum(axis=0, dtype=float)
    topics = Multinomials.symmetric_expected(counts, sizes, len(word_counts))
    return topics.fitted_symmetric(beta, steps=1)
