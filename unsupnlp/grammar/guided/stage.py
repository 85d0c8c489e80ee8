"""Training the classifier. Each iteration is a pass over the trees, in small random batches."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.dense import adagrad_step, adam_step
from unsupnlp.grammar.guided.examples import Examples, Trees, gradients
from unsupnlp.grammar.guided.network import Dropout, Network
from unsupnlp.grammar.guided.words import WordFeatures
from unsupnlp.grammar.layout import Values
from unsupnlp.grammar.options import SPANS
from unsupnlp.grammar.state import GrammarState
from unsupnlp.training import Measures, Stage, State, Step

# These were tuned on the dev part of GUM, with all its training part and with samples.
# A batch has this times the root of the treebank's tokens, within limits.
_BATCH_SCALE, _LEAST_BATCH_TOKENS, _MOST_BATCH_TOKENS = 1.2, 40, 1000
_DROPOUT = 0.05
# A feature is dropped by chance, and also as often as if it had so many tokens without it.
_FEATURE_DROPOUT = 0.1
_UNSEEN_COUNT = 0.5
# Of Adam, for the weights.
_RATE, _MOMENTUM, _MEMORY, _DECAY = 0.0075, 0.7, 0.95, 0.1
# Of AdaGrad, for the embeddings.
_EMBEDDING_RATE, _FIRST_SQUARE, _FIRST_DEVIATION = 0.06, 0.01, 0.1
# The shares of the stage over which the rates rise at its start, and fall at its end.
_RISE, _FALL = 0.02, 0.7
_ABREAST = 4  # sentences of like length, which the LSTMs read in step
_LENGTH_JITTER = 1.2


@dataclass(frozen=True, eq=False)
class GuidedState(State):
    base: GrammarState
    weights: Values
    moments: Values
    embeddings: Values
    squares: Values


class SpanStage(Stage[GrammarState, GuidedState]):
    """Its `log_likelihood` is that of the trees given their words, summed during the pass."""

    name = SPANS

    def __init__(
        self,
        network: Network,
        examples: Examples,
        features: WordFeatures,
        words: list[str],
        best_cycle: Callable[[GrammarState, Step], GrammarState],
    ) -> None:
        self.network, self.features = network, features
        self._examples, self._best_cycle = examples, best_cycle
        self._words = features.described(words)
        numbers = self._words.features
        frequencies = examples.frequencies.repeat(numbers.shape[1])
        counts = np.bincount(numbers.ravel() + 1, frequencies, len(features.keys) + 1)[1:]
        kept_shares = (1 - _FEATURE_DROPOUT) * counts / (counts + _UNSEEN_COUNT)
        self._kept_shares = kept_shares.astype(np.float32)

    def start(self, below: GrammarState | None, step: Step) -> GuidedState:
        assert below is not None
        random, count = step.random(), len(self._kept_shares)
        weights = self.network.first_weights(random)
        embeddings = random.standard_normal((count, self.network.sizes.embedding), np.float32)
        # A rare feature would not be seen often enough to lose its noise.
        embeddings *= _FIRST_DEVIATION * np.square(np.square(self._kept_shares[:, None]))
        moments = np.zeros((2, len(weights)), np.float32)
        squares = np.full(count, _FIRST_SQUARE, np.float32)
        return GuidedState(self._best_cycle(below, step), weights, moments, embeddings, squares)

    def iterate(self, state: GuidedState, step: Step) -> tuple[GuidedState, Measures]:
        arrays = {name: value.copy() for name, value in vars(state).items() if name != "base"}
        state, random = replace(state, **arrays), step.random()
        batches, loss = self._batches(random), 0.0
        for number, batch in enumerate(batches):
            done = (step.iteration - 1 + (number + 0.5) / len(batches)) / step.iterations
            pace = min(done / _RISE, 1, (1 - done) / _FALL)
            loss += self._learn(state, self._examples[batch], pace, random)
        return state, {"log_likelihood": -loss}

    def _learn(
        self, state: GuidedState, trees: Trees, pace: float, random: np.random.Generator
    ) -> float:
        """Take one step, in place, and return the trees' negative log-probability before it."""
        tokens = self._words.of(trees.words)
        features = tokens.features
        features[random.random(features.shape, np.float32) > self._kept_shares[features]] = -1
        loss, gradient, by_token = gradients(
            self.network, state.weights, state.embeddings, tokens, trees, Dropout(_DROPOUT, random)
        )
        adam_step(state.weights, state.moments, gradient, _RATE * pace, _MOMENTUM, _MEMORY, _DECAY)
        adagrad_step(state.embeddings, state.squares, features, by_token, _EMBEDDING_RATE * pace)
        return loss

    def _batches(self, random: np.random.Generator) -> list[NDArray[np.intp]]:
        """The trees in a random order, but in small groups of like length."""
        lengths = self._examples.lengths
        jittered = lengths * random.uniform(1, _LENGTH_JITTER, len(lengths))
        by_length = np.argsort(jittered, kind="stable")
        groups = np.arange(len(lengths)) // _ABREAST
        turns = random.permutation(groups[-1] + 1)[groups]
        shuffled = np.argsort(turns, kind="stable")
        order, turns = by_length[shuffled], turns[shuffled]
        size = np.clip(_BATCH_SCALE * lengths.sum() ** 0.5, _LEAST_BATCH_TOKENS, _MOST_BATCH_TOKENS)
        batch_of_turn = np.bincount(turns, lengths[order]).cumsum() // size
        return np.split(order, 1 + np.flatnonzero(np.diff(batch_of_turn[turns])))
