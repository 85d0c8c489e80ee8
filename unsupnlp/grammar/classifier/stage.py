"""Training the classifier. Each iteration is a pass over the trees, in small random batches."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.dense import adagrad_step, adam_step, embedded
from unsupnlp.grammar.classifier.examples import Examples, gradients
from unsupnlp.grammar.classifier.network import Dropout, Network
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.training import Measures, Stage, State, Step

BATCH = 300
RATE = 0.006
MOMENTUM = 0.9
MEMORY = 0.99
DECAY = 0.0
ERATE = 0.1
ESQ = 0.01
EINIT = 0.1
WARM = 0.02
DROP = 0.1
FDROP = 0.05
ALPHA = 0.5
HOLD = 0.7


@dataclass(frozen=True, eq=False)
class ClassifierState(State):
    weights: Values
    moments: Values
    embeddings: Values
    squares: Values


class ClassifierStage(Stage[ClassifierState, ClassifierState]):
    name = "spans"

    def __init__(self, network: Network, examples: Examples, features: Numbers) -> None:
        self._network, self._examples, self._features = network, examples, features
        frequencies = np.bincount(examples.words, minlength=len(features))
        counts = np.bincount(features.ravel(), frequencies.repeat(features.shape[1]))
        self._kept_shares = ((1 - FDROP) * counts / (counts + ALPHA)).astype(np.float32)

    def start(self, below, step):
        random, count = step.random(), len(self._kept_shares)
        weights = self._network.first_weights(random)
        embeddings = random.standard_normal((count, self._network.sizes.embedding), np.float32)
        embeddings *= EINIT * self._kept_shares[:, None]**4
        moments = np.zeros((2, len(weights)), np.float32)
        return ClassifierState(weights, moments, embeddings, np.full(count, ESQ, np.float32))

    def iterate(self, state, step):
        state = ClassifierState(*(array.copy() for array in vars(state).values()))
        random, weights = step.random(), self._network.named(state.weights)
        batches, total = self._batches(random), 0.0
        for number, batch in enumerate(batches):
            done = (step.iteration - 1 + (number + 1) / len(batches)) / step.iterations
            pace = min(done / WARM, 1, (1.001 - done) / HOLD)
            trees = self._examples[batch]
            features = self._features[trees.words]
            features[random.random(features.shape, np.float32) > self._kept_shares[features]] = -1
            words = embedded(state.embeddings, features)
            loss, gradient, by_word = gradients(self._network, weights, words, trees, Dropout(DROP, random) if DROP else None)
            adam_step(state.weights, state.moments, gradient, RATE * pace, MOMENTUM, MEMORY, DECAY)
            adagrad_step(state.embeddings, state.squares, features, by_word, ERATE * pace)
            total += loss
        return state, {"log_likelihood": -total}

    def _batches(self, random):
        lengths = self._examples.lengths
        order = np.argsort(lengths * random.uniform(1, 1.2, len(lengths)), kind="stable")
        groups = np.arange(len(order)) // 4
        places = random.permutation(groups[-1] + 1)[groups]
        shuffled = np.argsort(places, kind="stable")
        order, places = order[shuffled], places[shuffled]
        batch_of_group = np.bincount(places, lengths[order]).cumsum() // BATCH
        return np.split(order, 1 + np.flatnonzero(np.diff(batch_of_group[places])))
