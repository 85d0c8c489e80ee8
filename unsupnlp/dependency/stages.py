"""The stages of dependency induction. Their state is the expected counts of the model's tables."""

import numpy as np

from unsupnlp.dependency.model import HARMONIC, NO_BIAS, Model, Table
from unsupnlp.dependency.units import Bias, Shard, Tables
from unsupnlp.spool import Shelf
from unsupnlp.training import Measures, Stage, State, Step

TABLES = ("arcs", "stops", "roots")


def counts_of(state: State) -> list[Table]:
    return [state[name] for name in TABLES]


class ValenceStage(Stage):
    """EM or variational Bayes over the trees of some sentences."""

    def __init__(self, name: str, model: Model, shards: Shelf[Shard], start: str) -> None:
        self.name = name
        self._model, self._shards, self._start = model, shards, start

    def start(self, below: State | None, step: Step) -> State:
        if below is not None:
            return below
        counts = self._model.zeros()
        if self._start == "random":
            random, scale = step.random(), self._model.frequencies.mean()
            counts = [scale * random.random(table.shape) for table in counts]
            counts[0] /= len(self._model.units)
        elif self._start == "harmonic":
            # Klein and Manning's start: each word picks a head in proportion to 1 / distance.
            arcs, roots = self._model.preferences
            flat = [np.repeat(arcs[:, None], 2, axis=1), counts[1] + 0.5, roots]
            bias = Bias(HARMONIC.lengths, self._model.bias.crossing)
            counts = self._expect(flat, bias, not self._model.textbook, step)[1]
        return dict(zip(TABLES, counts, strict=True))

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        weights = self._model.weights(counts_of(state))
        likelihood, counts = self._expect(weights, self._model.bias, True, step)
        return dict(zip(TABLES, counts, strict=True)), {"log_likelihood": likelihood}

    def _expect(
        self, weights: Tables, bias: Bias, trees: bool, step: Step
    ) -> tuple[float, list[Table]]:
        likelihood, totals = 0.0, self._model.zeros()
        for part, counts in step.map(
            lambda shard: shard.weighed(weights, bias).expected_counts(trees), self._shards
        ):
            likelihood += part
            for total, table in zip(totals, counts, strict=True):
                total += table
        return likelihood, totals


class Model1Stage(ValenceStage):
    """Each word picks any other as its head, by its class and side (Gimpel and Smith 2012).

    With no tree to keep to, the likelihood is concave, so the start does not matter.
    """

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        arcs, stops, roots = counts_of(state)
        arcs, roots = arcs.sum(axis=1, keepdims=True) + 1e-9, roots + 1e-9
        arcs = arcs / arcs.sum(axis=(0, 3), keepdims=True) * self._model.preferences[0][:, None]
        weights = [arcs.repeat(2, axis=1), stops, roots / roots.sum() * self._model.preferences[1]]
        likelihood, counts = self._expect(weights, NO_BIAS, False, step)
        return dict(zip(TABLES, counts, strict=True)), {"log_likelihood": likelihood}
