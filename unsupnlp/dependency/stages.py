"""The stages of dependency induction. Their state is the expected counts of the model's tables."""

import numpy as np

from unsupnlp.dependency.model import HARMONIC, NO_BIAS, Model
from unsupnlp.dependency.shards import Shard
from unsupnlp.dependency.tables import Bias, Table, Tables
from unsupnlp.spool import Shelf
from unsupnlp.training import Measures, Stage, Step

_MODEL1_PSEUDO_COUNT = 1e-9


class ValenceStage(Stage[Tables, Tables]):
    """EM or variational Bayes over the trees of some sentences."""

    def __init__(self, name: str, model: Model, shards: Shelf[Shard], init: str) -> None:
        self.name = name
        self._model = model
        self._shards = shards
        self._init = init

    def start(self, below: Tables | None, step: Step) -> Tables:
        if below is not None:
            return below
        if self._init == "random":
            return self._random_counts(step)
        if self._init == "harmonic":
            return self._harmonic_counts(step)
        return self._zeros()

    def iterate(self, state: Tables, step: Step) -> tuple[Tables, Measures]:
        weights = self._model.weights(state)
        likelihood, counts = self._e_step(weights, self._model.bias, step, trees=True)
        return counts, {"log_likelihood": likelihood}

    def _zeros(self) -> Tables:
        return Tables.zeros(len(self._model.units))

    def _random_counts(self, step: Step) -> Tables:
        random = step.random()
        scale = self._model.frequencies.mean()
        arcs, stops, roots = (scale * random.random(t.shape) for t in self._zeros().arrays())
        return Tables(arcs / len(self._model.units), stops, roots)

    def _harmonic_counts(self, step: Step) -> Tables:
        """Klein and Manning's start: each word picks a head in proportion to 1 / distance."""
        preferences = self._model.preferences
        arcs = np.repeat(preferences.arcs[:, None], 2, axis=1)
        weights = Tables(arcs, np.full(arcs.shape[:-1], 0.5), preferences.roots)
        bias = Bias(HARMONIC.lengths, self._model.bias.crossing)
        _, counts = self._e_step(weights, bias, step, trees=not self._model.textbook)
        return counts

    def _e_step(self, weights: Tables, bias: Bias, step: Step, trees: bool) -> tuple[float, Tables]:
        """The log-likelihood and expected counts: over `trees`, or with each head chosen apart."""

        units, barriers = self._model.units, self._model.preferences.barriers

        def count(shard: Shard) -> tuple[float, list[Table]]:
            return shard.weighted(units, weights, bias, barriers).expected_counts(trees)

        likelihood = 0.0
        totals = self._zeros()
        for shard_likelihood, counts in step.map(count, self._shards):
            likelihood += shard_likelihood
            for total, table in zip(totals.arrays(), counts, strict=True):
                total += table
        return likelihood, totals


class Model1Stage(ValenceStage):
    """Each word picks any other as its head, by its class and side (Gimpel and Smith 2012).

    With no tree to keep to, the likelihood is concave, so the start does not matter.
    """

    def iterate(self, state: Tables, step: Step) -> tuple[Tables, Measures]:
        preferences = self._model.preferences
        arcs = state.arcs.sum(axis=1, keepdims=True) + _MODEL1_PSEUDO_COUNT
        arcs = arcs / arcs.sum(axis=(0, 3), keepdims=True) * preferences.arcs[:, None]
        roots = state.roots + _MODEL1_PSEUDO_COUNT
        roots = roots / roots.sum() * preferences.roots
        weights = Tables(arcs.repeat(2, axis=1), state.stops, roots)
        likelihood, counts = self._e_step(weights, NO_BIAS, step, trees=False)
        return counts, {"log_likelihood": likelihood}
