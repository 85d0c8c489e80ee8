"""The two stages that learn from vectors, above a tagger that has learned from text alone.

A token's point is the mean of its vector and of its word's mean vector. `states` sorts the points
into many fine states by k-means. `vectors` merges those into tags, and goes on by EM in an HMM:

    P(point, word | tag) ∝ Normal(point; mean[tag], covariance) P(the word's spelling | tag)

All tags share the covariance, so a direction along which no tags differ counts for nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.tagging.encoded.affine import Rows, unit
from unsupnlp.tagging.encoded.counting import sums_by
from unsupnlp.tagging.encoded.merging import merged
from unsupnlp.tagging.text import Shard, Text, Weights
from unsupnlp.tagging.token_start import count_labels
from unsupnlp.training import Measures, Stage, State, Step

# These were tuned on the corpora of docs/tag.md.
_STATES = 250
_STATES_PER_TAG = 2  # where there are very many tags
_LEAST_TOKENS_PER_STATE = 5
_RIDGE = 0.1  # as a share of the mean variance
PSEUDO_TRANSITIONS = 0.5
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Sample:
    """The sentences that the stages learn from."""

    text: Text
    vectors: Rows
    tags: NDArray[np.uint16]
    """By the tagger below."""

    @cached_property
    def word_means(self) -> Rows:
        corpus = self.text.corpus
        sums = sums_by(corpus.tokens, self.vectors)
        return np.asarray(sums / corpus.frequencies[:, None], np.float32)

    @cached_property
    def points(self) -> Rows:
        return (self.vectors + self.word_means[self.text.corpus.tokens]) / np.float32(2)

    @cached_property
    def directions(self) -> Rows:
        """As `points`, for what compares them by their angles."""
        return unit(self.vectors + unit(self.word_means)[self.text.corpus.tokens])


@dataclass(frozen=True, eq=False)
class FineStates(State):
    states: NDArray[np.intp]
    """For each token."""


@dataclass(frozen=True, eq=False)
class Moments(State):
    """What is expected of the tags, in padded rows."""

    transitions: NDArray[Any]
    emissions: NDArray[Any]
    sums: NDArray[Any]
    """By dimension and tag, of the tokens' vectors."""


@dataclass(frozen=True)
class Gaussians:
    """ln Normal(x; mean[tag], covariance) is x @ weights + biases, and a term that all share."""

    weights: Rows
    biases: Rows
    shared: float
    """The sum of that term over the rows."""

    @classmethod
    def fit(cls, scatter: NDArray[Any], sums: NDArray[Any], sizes: NDArray[Any]) -> "Gaussians":
        """`scatter` is the sum of x x' over the rows, and the others are by tag."""
        count, dimensions = sizes.sum(), len(scatter)
        means = sums / (sizes + _TINY)
        ridge = _RIDGE * np.trace(scatter) / count / dimensions + _TINY
        covariance = (scatter - sums @ means.T) / count + ridge * np.eye(dimensions)
        precision = np.linalg.inv(covariance)
        weights = precision @ means
        biases = -(weights * means).sum(axis=0) / 2
        log_volume = np.linalg.slogdet(2 * np.pi * covariance)[1]
        shared = -((precision * scatter).sum() + count * log_volume) / 2
        return cls(weights.astype(np.float32), biases.astype(np.float32), float(shared))


def scatter_of(rows: Rows) -> NDArray[np.float64]:
    return np.asarray(rows.T @ rows, np.float64)


class StateStage(Stage[None, FineStates]):
    """Its `log_likelihood` is minus half the sum of the squared distances."""

    name = "states"

    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    def start(self, below: None, step: Step) -> FineStates:
        points, tags = self._sample.directions, self._sample.text.tags
        usual = min(_STATES, len(points) // _LEAST_TOKENS_PER_STATE)
        count = min(len(points), max(usual, _STATES_PER_TAG * tags))
        return self._nearest(points[step.random().choice(len(points), count, False)], step)[0]

    def iterate(self, state: FineStates, step: Step) -> tuple[FineStates, Measures]:
        _, states, sizes = np.unique(state.states, return_inverse=True, return_counts=True)
        means = sums_by(states, self._sample.directions) / sizes[:, None]
        new, likelihood = self._nearest(means.astype(np.float32), step)
        return new, {"log_likelihood": likelihood, "changed": float(np.mean(new.states != states))}

    def _nearest(self, means: Rows, step: Step) -> tuple[FineStates, float]:
        points, biases = self._sample.directions, np.square(means).sum(axis=1) / 2

        def nearest(shard: Shard) -> tuple[NDArray[np.intp], float]:
            scores = points[shard.span] @ means.T - biases
            return scores.argmax(axis=1), float((scores.max(axis=1) - 0.5).sum(dtype=np.float64))

        states, likelihoods = zip(*step.map(nearest, self._sample.text.shards), strict=True)
        return FineStates(np.concatenate(states)), sum(likelihoods)


class VectorStage(Stage[FineStates, Moments]):
    name = "vectors"

    def __init__(self, sample: Sample) -> None:
        self._sample, self._scatter = sample, scatter_of(sample.points)

    def start(self, below: FineStates | None, step: Step) -> Moments:
        assert below is not None
        sample, text = self._sample, self._sample.text
        tags = merged(below.states, sample.directions, sample.tags, text.corpus.offsets, text.tags)
        transitions, emissions = count_labels(text, tags.astype(np.uint16))
        return Moments(transitions, emissions, sums_by(tags, sample.vectors, text.width).T)

    def iterate(self, state: Moments, step: Step) -> tuple[Moments, Measures]:
        sample, text = self._sample, self._sample.text
        counts = state.emissions[:, : text.tags].astype(np.float64)
        sums = (state.sums[:, : text.tags] + sample.word_means.T @ counts) / 2
        gaussians = Gaussians.fit(self._scatter, sums, counts.sum(axis=0))
        shares = (counts / text.corpus.frequencies[:, None]).astype(np.float32)
        _, spelling = text.spelling.held_out_log_odds(shares)
        weights = self._without_emissions(state.transitions)

        def expect(shard: Shard) -> tuple[float, NDArray[Any], NDArray[Any], NDArray[Any]]:
            words = shard.words[shard.tokens]
            scores = sample.points[shard.span] @ gaussians.weights + gaussians.biases
            scores += spelling[words]
            own, by_token = shard.by_token(), weights.with_log_emissions(scores)
            likelihood, transitions, posteriors = own.expected_counts(by_token)
            likelihood += float(scores.max(axis=1).sum(dtype=np.float64))
            emissions = sums_by(words, posteriors, len(counts))
            return likelihood, transitions, emissions, sample.vectors[shard.span].T @ posteriors

        likelihoods, *moments = zip(*step.map(expect, text.shards), strict=True)
        totals = Moments(*(np.sum(each, axis=0) for each in moments))
        return totals, {"log_likelihood": sum(likelihoods) + gaussians.shared}

    def _without_emissions(self, counts: NDArray[Any]) -> Weights:
        text, states = self._sample.text, slice(self._sample.text.tags + 1)
        steps = counts[states, states] + PSEUDO_TRANSITIONS
        transitions = np.zeros(counts.shape, np.float32)
        transitions[states, states] = steps / steps.sum(axis=1, keepdims=True)
        return Weights(text.tags, transitions, transitions[:0], np.ones(text.width, np.float32))
