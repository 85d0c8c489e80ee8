"""A back-off language model: gives a probability to any text."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import normal_form, numbering
from unsupnlp.corpus.histogram import places_in
from unsupnlp.language_model.grams import (
    FIRST_WORD,
    SPECIAL_SYMBOLS,
    START,
    UNKNOWN,
    Numbers,
    keys_of,
    symbols_of,
    with_boundaries,
)

Costs = NDArray[np.float32]

_MAX_EXPONENT = 300  # keeps a perplexity within the range of a float


@dataclass
class Totals:
    """The counts and costs of a scored text. Each sentence's end counts as a token."""

    tokens: int = 0
    cost: float = 0.0
    unknown: int = 0
    unknown_cost: float = 0.0
    sentences: int = 0

    def add(self, other: "Totals") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def perplexity(self) -> float:
        return float(10 ** min(self.cost / self.tokens, _MAX_EXPONENT))

    @property
    def known_perplexity(self) -> float:
        """The perplexity with unknown words left out."""
        mean_cost = (self.cost - self.unknown_cost) / (self.tokens - self.unknown)
        return float(10 ** min(mean_cost, _MAX_EXPONENT))

    @property
    def unknown_rate(self) -> float:
        return self.unknown / max(1, self.tokens - self.sentences)


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """An n-gram model in back-off form. Each list has an array for each order.

    `grams.py` describes the keys. A cost is -log10 of a probability or of a weight.
    """

    words: list[str]
    keys: list[Numbers]
    costs: list[Costs]
    backoffs: list[Costs]
    """Each gram's cost of backing off, when it is the context. The highest order has none."""
    options: Mapping[str, Any]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count(FIRST_WORD)))

    def score(self, sentences: Sequence[Sequence[str]]) -> tuple[NDArray[np.float64], Totals]:
        """Each sentence's log10 probability, with its end, and the totals of them all."""
        symbols = [symbols_of(sentence, self.options["unit"]) for sentence in sentences]
        seen = numbering()
        tokens = np.fromiter(map(seen.__getitem__, itertools.chain(*symbols)), np.intp)
        numbers = np.array([self._numbers.get(normal_form(word), UNKNOWN) for word in seen], int)
        text = with_boundaries(numbers[tokens], np.cumsum([0, *map(len, symbols)]))
        costs = self.token_costs(text)
        unknown = text == UNKNOWN
        totals = Totals(
            len(text) - len(sentences),
            float(costs.sum()),
            int(unknown.sum()),
            float(costs[unknown].sum()),
            len(sentences),
        )
        return -np.add.reduceat(costs, np.flatnonzero(text == START)), totals

    def token_costs(self, text: Numbers) -> NDArray[np.float64]:
        """The cost of each symbol given those before it, in a text that has its boundaries."""
        costs = self.costs[0][text].astype(np.float64)
        grams = text
        for keys, own, backoffs in zip(self.keys[1:], self.costs[1:], self.backoffs, strict=True):
            wanted = keys_of(text, grams, len(self.keys[0]))
            costs += np.where(wanted < 0, 0, backoffs[np.roll(grams, 1)])
            grams = places_in(keys, wanted)
            costs = np.where(grams < 0, costs, own[grams])
        return np.where(text == START, 0, costs)

    def spelled(self, level: int, grams: NDArray[np.intp]) -> Iterator[str]:
        """The given grams of a level as text, with spaces between their symbols."""
        columns = []
        for keys in self.keys[level::-1]:
            grams, last = np.divmod(keys[grams], len(self.keys[0]))
            columns.append(self._names[last].tolist())
        return map(" ".join, zip(*columns[::-1], strict=True))

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array([*SPECIAL_SYMBOLS, *self.words], object)

    def arpa(self) -> Iterator[list[str]]:
        """The lines of the model's ARPA file, a batch at a time."""
        from unsupnlp.language_model.arpa import arpa_lines

        return arpa_lines(self)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each order: `order`, its `count` of n-grams, and the `likeliest` of them."""
        from unsupnlp.language_model.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.language_model.summary import describe

        return describe(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `load` reads."""
        from unsupnlp.language_model import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "LanguageModel":
        """Read a model that `save` wrote."""
        from unsupnlp.language_model import saved

        return saved.load(path)
