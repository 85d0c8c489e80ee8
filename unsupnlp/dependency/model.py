"""The Dependency Model with Valence (Klein and Manning 2004): its weights, from its counts.

On each side, a head decides whether to stop, given whether it has a child there yet (its valence),
and if not draws a child. By default the child's class depends on the valence too, a common word
backs off to its class as a head, and a child's word depends on its head's class (Headden et al.
2009).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unsupnlp.dependency.options import MAX_LENGTH
from unsupnlp.dependency.tables import Bias, Preferences, Table, Tables
from unsupnlp.dependency.units import Units

MIN_WEIGHT = 1e-12

# How many pseudo-counts each distribution takes from the one that it backs off to.
_CHILD_STRENGTH = 30.0
_VALENCE_STRENGTH = 10.0
_ROOT_STRENGTH = 5
_CLASS_STOP_STRENGTH = 2
_UNIT_PSEUDO_COUNT = 0.01
_TEXTBOOK_PRIORS = {"em": 1e-9, "vb": 0.25}
# Left at full power, the model soon learns collocations and not syntax, and overrules the
# preferences. Tuned on treebanks of 16 languages.
_CHILD_POWER = 0.4
_DECISION_POWER = 0.7

# By default, an arc of length d is weighted by d ** -power.
_LENGTH_POWER = 0.45
_CROSSING_PUNCTUATION = 0.25

_DISTANCES = np.arange(MAX_LENGTH).clip(1).astype(np.float64)
SHORT_ARCS = Bias(_DISTANCES**-_LENGTH_POWER, _CROSSING_PUNCTUATION)
HARMONIC = Bias(1 / _DISTANCES, 1.0)
NO_BIAS = Bias(np.ones(MAX_LENGTH), 1.0)


class _Distributions(NamedTuple):
    children: Table
    decisions: Table
    """The last axis is to stop, or to go on."""
    roots: Table


def _backed_off(
    counts: Table, prior: Table | float, strength: float, variational: bool = False
) -> Table:
    """Normalise the last axis, under a Dirichlet prior with this mean and strength."""
    smoothed = counts + strength * prior
    totals = counts.sum(axis=-1, keepdims=True) + strength
    if variational:
        from scipy.special import digamma  # slow to import, and EM does without it

        return np.asarray(np.exp(digamma(smoothed) - digamma(totals)))
    return np.asarray(smoothed / totals)


@dataclass(frozen=True)
class Model:
    """All that stays fixed in training, and the M step."""

    units: Units
    frequencies: Table
    """How many tokens each unit has."""
    preferences: Preferences
    textbook: bool
    method: str

    @property
    def bias(self) -> Bias:
        return NO_BIAS if self.textbook else SHORT_ARCS

    def weights(self, counts: Tables) -> Tables:
        """Estimate the weights from expected counts."""
        decisions = np.stack([counts.stops, counts.arcs.sum(axis=-1)], axis=-1)
        estimate = self._textbook_estimate if self.textbook else self._back_off_estimate
        children, decisions, roots = estimate(counts.arcs, decisions, counts.roots)
        arcs = children * decisions[..., 1:] * self.preferences.arcs[:, None]
        tables = arcs, decisions[..., 0], roots * self.preferences.roots
        return Tables(*(np.ascontiguousarray(table.clip(MIN_WEIGHT)) for table in tables))

    def _textbook_estimate(self, arcs: Table, decisions: Table, roots: Table) -> _Distributions:
        def normalised(counts: Table) -> Table:
            outcomes = counts.shape[-1]
            strength = _TEXTBOOK_PRIORS[self.method] * outcomes
            return _backed_off(counts, 1 / outcomes, strength, self.method == "vb")

        children = arcs.sum(axis=1, keepdims=True)
        return _Distributions(normalised(children), normalised(decisions), normalised(roots))

    def _back_off_estimate(self, arcs: Table, decisions: Table, roots: Table) -> _Distributions:
        class_of = self.units.class_of
        variational = self.method == "vb"
        frequencies = self.frequencies + _UNIT_PSEUDO_COUNT
        unigram = frequencies / frequencies.sum()
        class_unigram = self.units.by_class(unigram, -1)
        share_of_class = unigram / class_unigram[class_of]

        # The child's class: given the head's class, then the valence too, then the head's unit.
        by_child = self.units.by_class(arcs, -1)
        by_both = self.units.by_class(by_child, 2)
        classes = _backed_off(by_both.sum(axis=1, keepdims=True), class_unigram, _CHILD_STRENGTH)
        classes = _backed_off(by_both, classes, _VALENCE_STRENGTH)
        classes = _backed_off(by_child, classes[:, :, class_of], _CHILD_STRENGTH, variational)

        # The child's unit, given its own class and its head's.
        by_head = self.units.by_class(arcs.sum(axis=1), 1)
        totals = self.units.by_class(by_head, -1)[..., class_of] + _CHILD_STRENGTH
        words = (by_head + _CHILD_STRENGTH * share_of_class) / totals
        children = classes[..., class_of] * words[:, None, class_of]

        roots = _backed_off(
            self.units.by_class(roots, -1), class_unigram, _ROOT_STRENGTH, variational
        )
        roots = roots[class_of] * share_of_class

        prior = _backed_off(self.units.by_class(decisions, 2), 0.5, _CLASS_STOP_STRENGTH)[
            :, :, class_of
        ]
        decisions = _backed_off(decisions, prior, _VALENCE_STRENGTH, variational)

        def tempered(table: Table) -> Table:
            return np.asarray((table / unigram) ** _CHILD_POWER * unigram)

        return _Distributions(tempered(children), decisions**_DECISION_POWER, tempered(roots))
