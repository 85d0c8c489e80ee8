"""A log-linear model that gives each token one of some names, and what it is applied to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.tagging.chain import Chain
from unsupnlp._ext.tagging.features import Index
from unsupnlp.formats.columns import Column, Offsets
from unsupnlp.tagging.labelled.features import Keys, Tokens

Table = NDArray[np.float32]

_SUREST = np.float32(0.999999)  # only a person's label is certain
_STEPS = 256
_LARGEST_WEIGHT = 20
LARGEST_PACKED = 2 * _STEPS * _LARGEST_WEIGHT + 1
_LEAST_WEIGHT = 0.015  # tuned on the corpora of docs/labelled.md


@dataclass(frozen=True)
class Examples:
    """Tokens, and what is known of them, as `_ext/tagging/chain.pyx` takes them."""

    rows: NDArray[np.int32]
    vectors: Table
    words: NDArray[np.int32]
    offsets: Offsets
    labels: NDArray[np.int32]
    evidence: Table
    strengths: Table

    @classmethod
    def of(
        cls, tokens: Tokens, rows: NDArray[np.int32], labels: NDArray[np.int32], factors: Table
    ) -> "Examples":
        evidence = np.zeros((len(factors), padded_width(factors.shape[1])), np.float32)
        evidence[:, : factors.shape[1]] = factors
        strengths = np.ones(len(tokens), np.float32)
        return cls(rows, *tokens.dense, tokens.offsets, labels, evidence, strengths)


def numbers_in(names: Sequence[str], column: Column) -> NDArray[np.int32]:
    """Each value's place among the names, or -1."""
    places = {name: place for place, name in enumerate(names)}
    values, numbers = column.distinct()
    return np.array([places.get(value, -1) for value in values], np.int32)[numbers]


def exact_factors(count: int) -> Table:
    """Row n is for the name n. The last row is for a token of which nothing is known."""
    return np.vstack([np.eye(count), np.ones(count)]).astype(np.float32)


def packed(weights: Table) -> NDArray[np.uint16]:
    """As a model file has them: in steps of 1/256, with the sign in the lowest bit."""
    steps = np.rint(weights.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT) * _STEPS).astype(np.int16)
    return np.asarray((np.abs(steps) << 1) | (steps < 0), np.uint16)


def unpacked(numbers: NDArray[np.uint16]) -> Table:
    every = np.arange(LARGEST_PACKED + 1)
    values = (every >> 1) * (1 - 2 * (every & 1)) / _STEPS
    return np.asarray(values.astype(np.float32)[numbers])


def rounded(weights: Table) -> Table:
    """So that a model does the same before it is saved and after."""
    return unpacked(packed(weights))


@dataclass(frozen=True, eq=False)
class Classifier:
    names: list[str]
    keys: Keys
    weights: Table
    """By name: a row for each number of a word's vector, and then one for each of `keys`."""
    transitions: Table

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    def pruned(self) -> "Classifier":
        """Without the features that have hardly any weight."""
        kept = np.abs(self.weights).max(axis=1) >= _LEAST_WEIGHT
        dimensions = len(self.weights) - len(self.keys)
        kept[: dimensions + 1] = True
        return replace(self, keys=self.keys[kept[dimensions:]], weights=self.weights[kept])

    def posteriors(self, examples: Examples) -> Table:
        """By token and name, in padded rows."""
        return Chain(self.weights, self.transitions, examples).posteriors()

    def best(
        self, tokens: Tokens, keys: Keys, labels: NDArray[np.int32], factors: Table
    ) -> tuple[NDArray[np.intp], Table]:
        """Each token's likeliest name and its posterior, given its label's row of `factors`."""
        posteriors = self.posteriors(Examples.of(tokens, self._index.places(keys), labels, factors))
        best = posteriors.argmax(axis=1)
        return best, posteriors[np.arange(len(best)), best].clip(max=_SUREST)
