"""A back-off language model: scores any text, and is saved, loaded and written as ARPA."""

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
from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.language_model.grams import (
    END,
    FIRST_WORD,
    MARKS,
    START,
    UNKNOWN,
    Numbers,
    keys_of,
    marked,
    symbols_of,
)
from unsupnlp.language_model.options import MAX_ORDER, UNITS

Costs = NDArray[np.float32]

KIND = "language model"
NEVER = 99.0  # ARPA's cost for START
_VERSION = 1
_LINES_AT_A_TIME = 1 << 16
_SHOWN = 10


@dataclass
class Totals:
    """Of a text so far. Each sentence's end counts as a token."""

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
        return float(10 ** min(self.cost / self.tokens, 300))

    @property
    def known_perplexity(self) -> float:
        return float(10 ** min((self.cost - self.unknown_cost) / (self.tokens - self.unknown), 300))

    @property
    def unknown_rate(self) -> float:
        return self.unknown / max(1, self.tokens - self.sentences)


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """`grams.py` describes the keys. A cost is -log10 of a probability or of a weight."""

    words: list[str]
    keys: list[Numbers]
    costs: list[Costs]
    backoffs: list[Costs]
    """By gram, of going on from it to a symbol that it has not been seen with. The top has none."""
    options: Mapping[str, Any]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count(FIRST_WORD)))

    def score(self, sentences: Sequence[Sequence[str]]) -> tuple[NDArray[np.float64], Totals]:
        """Each sentence's log10 probability, with its end."""
        seen, symbols = numbering(), [symbols_of(each, self.options["unit"]) for each in sentences]
        tokens = np.fromiter(map(seen.__getitem__, itertools.chain(*symbols)), np.intp)
        numbers = np.array([self._numbers.get(normal_form(word), UNKNOWN) for word in seen], int)
        text = marked(numbers[tokens], np.cumsum([0, *map(len, symbols)]))
        costs, unknown = self.token_costs(text), text == UNKNOWN
        totals = Totals(
            len(text) - len(sentences),
            float(costs.sum()),
            int(unknown.sum()),
            float(costs[unknown].sum()),
            len(sentences),
        )
        return -np.add.reduceat(costs, np.flatnonzero(text == START)), totals

    def token_costs(self, text: Numbers) -> NDArray[np.float64]:
        costs, grams = self.costs[0][text].astype(np.float64), text
        for keys, own, backoffs in zip(self.keys[1:], self.costs[1:], self.backoffs, strict=True):
            wanted = keys_of(text, grams, len(self.keys[0]))
            costs += np.where(wanted < 0, 0, backoffs[np.roll(grams, 1)])
            grams = places_in(keys, wanted)
            costs = np.where(grams < 0, costs, own[grams])
        return np.where(text == START, 0, costs)

    def _spelled(self, level: int, grams: NDArray[np.intp]) -> Iterator[str]:
        columns = []
        for keys in self.keys[level::-1]:
            grams, last = np.divmod(keys[grams], len(self.keys[0]))
            columns.append(self._names[last].tolist())
        return map(" ".join, zip(*columns[::-1], strict=True))

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array([*MARKS, *self.words], object)

    def arpa(self) -> Iterator[list[str]]:
        """Its lines, some at a time. kenlm needs a section of bigrams, even if it is empty."""
        check_for_arpa(self.words)
        sizes = [*map(len, self.keys), 0][: max(2, len(self.keys))]
        yield ["\\data\\", *(f"ngram {n}={size}" for n, size in enumerate(sizes, 1))]
        for level, size in enumerate(sizes):
            yield ["", f"\\{level + 1}-grams:"]
            for start in range(0, size, _LINES_AT_A_TIME):
                own = np.arange(start, min(size, start + _LINES_AT_A_TIME))
                columns = [_logs(self.costs[level][own]), self._spelled(level, own)]
                columns += [_logs(backoffs[own]) for backoffs in self.backoffs[level : level + 1]]
                yield list(map("\t".join, zip(*columns, strict=True)))
        yield ["", "\\end\\"]

    def likeliest(self) -> Iterator[tuple[int, list[str]]]:
        """By level, its number of grams, and those whose symbols are likeliest to come together."""
        joint = np.zeros(1)
        for level, (keys, costs) in enumerate(zip(self.keys, self.costs, strict=True)):
            joint = joint[keys // len(self.keys[0])] + costs
            yield len(keys), list(self._spelled(level, np.argsort(joint, kind="stable")[:_SHOWN]))
            if level == 0:
                joint[START] = joint[END]  # a sentence starts as often as one ends

    def describe(self) -> Iterator[str]:
        size = f"{len(self.words):,} {self.options['unit']}"
        yield f"A language model: order {len(self.keys)}, {size}"
        yield ""
        for order, (count, grams) in enumerate(self.likeliest(), 1):
            yield f"{order}-grams ({count:,})  {'  |  '.join(grams)}"

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"options": self.options, "words": self.words, "order": len(self.keys)}
        tables: dict[str, Sequence[Any]] = {
            "keys": self.keys,
            "costs": self.costs,
            "backoffs": self.backoffs,
        }
        arrays = {
            f"{name} {n}": each for name, own in tables.items() for n, each in enumerate(own, 1)
        }
        write_model_file(path, KIND, _VERSION, header, arrays, compress=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "LanguageModel":
        file = ModelFile.read(path, KIND, _VERSION)
        words, order, options = (
            file.strings("words"),
            file.field("order", int),
            file.field("options", dict),
        )
        file.require(
            0 < order <= MAX_ORDER and options.get("unit") in UNITS, "its options are wrong"
        )
        symbols, contexts = FIRST_WORD + len(words), 1
        keys: list[Numbers] = []
        costs, backoffs = [], []
        for n in range(1, order + 1):
            shape = (max(1, file.size(f"keys {n}")) if keys else symbols,)
            keys.append(file.within(f"keys {n}", np.int64, shape, 0, contexts * symbols - 1))
            file.require((np.diff(keys[-1]) > 0).all(), f"keys {n} is out of order")
            costs.append(file.within(f"costs {n}", np.float32, shape, 0, 1000))
            if n < order:
                backoffs.append(file.within(f"backoffs {n}", np.float32, shape, 0, 1000))
            contexts = shape[0]
        return cls(words, keys, costs, backoffs, options)


def _logs(costs: Costs) -> Iterator[str]:
    return map("{:.8g}".format, (0 - costs).tolist())


def check_for_arpa(words: Sequence[str]) -> None:
    for word in words:
        if word in MARKS[START:] or word.encode().split() != [word.encode()]:
            raise InputError(
                f"an ARPA file cannot hold the word {word[:80]!r}; remove it from the text"
            )
