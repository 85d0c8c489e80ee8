"""Training a `Classifier` on labelled tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.tagging.chain import Chain
from unsupnlp._ext.tagging.features import Index
from unsupnlp.formats.columns import Mask
from unsupnlp.tagging.labelled.classifier import Classifier, Examples, Table, exact_factors
from unsupnlp.tagging.labelled.features import Keys, Tokens
from unsupnlp.tagging.labelled.labels import PERSON
from unsupnlp.tagging.labelled.learning import Course, Settings, Source, Tables
from unsupnlp.training import Measures

# Past this many weights, the rarest features are left out.
_MOST_WEIGHTS = 1 << 23
_PROJECTED_DOUBT = 0.015  # the factor of any other name; tuned on five languages' projections
_FAVOUR = 10  # as if they had so many more tokens


@dataclass(frozen=True)
class Evidence:
    """What one source says of some tokens."""

    name: str
    labels: NDArray[np.int32]
    """For each token, a row of `factors`."""
    factors: Table
    """By label and name: how well each name fits."""
    strengths: Table
    """For each token, how much it counts in training."""
    settings: Settings


def labelled_evidence(
    name: str, numbers: NDArray[np.int32], weights: Table, count: int, settings: Sequence[Settings]
) -> list[Evidence]:
    """Of the projected labels, and then of a person's. `settings` has those for each."""
    by_person = weights == PERSON
    kinds = [
        (f"projected {name}", ~by_person, _PROJECTED_DOUBT, settings[0]),
        (name, by_person, 0.0, settings[1]),
    ]
    return [
        Evidence(
            title,
            np.where(chosen & (numbers >= 0), numbers, np.int32(count)),
            exact_factors(count).clip(doubt),
            np.where(chosen & (numbers >= 0), weights.clip(max=1), np.float32(0)),
            own,
        )
        for title, chosen, doubt, own in kinds
    ]


class Fitter:
    """Trains classifiers on the same tokens. Those that are `favoured` keep their rare features."""

    def __init__(
        self,
        names: list[str],
        tokens: Tokens,
        keys: Keys,
        favoured: Mask,
        score: Callable[[Classifier], Measures],
    ) -> None:
        self._names, self._tokens, self._score = names, tokens, score
        self._width = padded_width(len(names))
        self._keys = _commonest(keys, favoured, _MOST_WEIGHTS // self._width)
        self._rows = Index(self._keys).places(keys)

    def fit(self, evidence: Sequence[Evidence], course: Course) -> Classifier:
        """From each piece of evidence in turn."""

        def source(own: Evidence) -> Source:
            examples = Examples.of(self._tokens, self._rows, own.labels, own.factors)
            kernel = partial(Chain, examples=replace(examples, strengths=own.strengths))
            return Source(own.name, kernel, self._tokens.offsets, own.strengths > 0, own.settings)

        def score(tables: Tables) -> Measures:
            return self._score(Classifier(self._names, self._keys, *tables))

        features = self._tokens.dense[0].shape[1] + len(self._keys)
        shapes = [(features, self._width), (len(self._names), self._width)]
        tables = course.learn(list(map(source, evidence)), shapes, score)
        return Classifier(self._names, self._keys, *tables)

    def posteriors(
        self, classifier: Classifier, labels: NDArray[np.int32], factors: Table
    ) -> Table:
        """Of its tokens, by a classifier that `fit` gave."""
        examples = Examples.of(self._tokens, self._rows, labels, factors)
        return classifier.posteriors(examples)[:, : len(self._names)]


def _commonest(keys: Keys, favoured: Mask, most: int) -> Keys:
    distinct, counts = np.unique(keys, return_counts=True)
    if len(distinct) <= most:
        return distinct if len(distinct) else np.zeros(1, np.uint32)  # the kernel needs a row
    counts[np.searchsorted(distinct, np.unique(keys[favoured]))] += _FAVOUR
    return np.sort(distinct[np.argsort(-counts, kind="stable")[:most]])
