"""The Dependency Model with Valence (Klein and Manning 2004): its weights, from its counts.

On each side, a head decides whether to stop, given whether it has a child there yet (its valence),
and if not draws a child. By default the child's class depends on the valence too, a common word
backs off to its class as a head, and a child's word depends on its head's class (Headden et al.
2009). Tables are as `_ext/dependency/dependencies.pyx` takes them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from unsupnlp.dependency.options import MAX_LENGTH
from unsupnlp.dependency.units import Bias, Tables, Units

Table = NDArray[np.float64]

LEAST_WEIGHT = 1e-12

_STRENGTH = 30.0
_VALENCE_STRENGTH = 10.0
_TEXTBOOK_PRIORS = {"em": 1e-9, "vb": 0.25}
# Left at full power, the choice of children soon learns collocations and not syntax.
_CHILD_POWER = 0.7
_DISTANCES = np.arange(MAX_LENGTH).clip(1).astype(np.float64)

SHORT_ARCS = Bias(np.exp(-0.05 * _DISTANCES) * _DISTANCES**-0.2, 0.2)
HARMONIC = Bias(1 / _DISTANCES, 1.0)
NO_BIAS = Bias(np.ones(MAX_LENGTH), 1.0)


def _backed_off(
    counts: Table, prior: Table | float, strength: float, variational: bool = False
) -> Table:
    smoothed, totals = counts + strength * prior, counts.sum(axis=-1, keepdims=True) + strength
    return np.asarray(
        np.exp(digamma(smoothed) - digamma(totals)) if variational else smoothed / totals
    )


@dataclass(frozen=True)
class Model:
    units: Units
    frequencies: Table
    preferences: tuple[Table, Table]
    """What the weights of arcs, by side, and of roots are multiplied by."""
    textbook: bool
    method: str

    @property
    def bias(self) -> Bias:
        return NO_BIAS if self.textbook else SHORT_ARCS

    def zeros(self) -> list[Table]:
        count = len(self.units)
        return [np.zeros((2, 2, count, count)), np.zeros((2, 2, count)), np.zeros(count)]

    def weights(self, counts: Tables) -> list[Table]:
        arcs, stops, roots = counts
        decisions = np.stack([stops, arcs.sum(axis=-1)], axis=-1)
        estimate = self._plainly if self.textbook else self._with_back_off
        children, decisions, roots = estimate(arcs, decisions, roots)
        arcs = children * decisions[..., 1:] * self.preferences[0][:, None]
        tables = arcs, decisions[..., 0], roots * self.preferences[1]
        return [np.ascontiguousarray(table.clip(LEAST_WEIGHT)) for table in tables]

    def _plainly(self, arcs: Table, decisions: Table, roots: Table) -> tuple[Table, ...]:
        prior, variational = _TEXTBOOK_PRIORS[self.method], self.method == "vb"
        return tuple(
            _backed_off(counts, 1 / counts.shape[-1], prior * counts.shape[-1], variational)
            for counts in (arcs.sum(axis=1, keepdims=True), decisions, roots)
        )

    def _with_back_off(self, arcs: Table, decisions: Table, roots: Table) -> tuple[Table, ...]:
        own, variational = self.units.class_of, self.method == "vb"
        shares = (self.frequencies + 0.01) / (self.frequencies + 0.01).sum()
        class_shares = self._by_class(shares, -1)

        by_child = self._by_class(arcs, -1)
        by_both = self._by_class(by_child, 2)
        classes = _backed_off(by_both.sum(axis=1, keepdims=True), class_shares, _STRENGTH)
        classes = _backed_off(by_both, classes, _VALENCE_STRENGTH)
        classes = _backed_off(by_child, classes[:, :, own], _STRENGTH, variational)

        by_head, usual = self._by_class(arcs.sum(axis=1), 1), shares / class_shares[own]
        words = (by_head + _STRENGTH * usual) / (self._by_class(by_head, -1)[..., own] + _STRENGTH)
        children = classes[..., own] * words[:, None, own]
        roots = _backed_off(self._by_class(roots, -1), class_shares, 5, variational)[own] * usual

        prior = _backed_off(self._by_class(decisions, 2), 0.5, 2)[:, :, own]
        decisions = _backed_off(decisions, prior, _VALENCE_STRENGTH, variational)
        children, roots = ((table / shares) ** _CHILD_POWER * shares for table in (children, roots))
        return children, decisions, roots

    def _by_class(self, table: Table, axis: int) -> Table:
        """Summed over the units of each class."""
        order = np.argsort(self.units.class_of, kind="stable")
        starts = np.searchsorted(self.units.class_of[order], np.arange(len(self.units.classes)))
        return np.add.reduceat(table.take(order, axis), starts, axis)
