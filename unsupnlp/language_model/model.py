"""A back-off language model: gives a probability to any text."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp._ext.language_model.trie import GramIndex, back_off
from unsupnlp.corpus import normal_form
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.sources import Data, Path, path_of
from unsupnlp.language_model.counting import CountedText
from unsupnlp.language_model.grams import (
    END,
    FIRST_WORD,
    SPECIAL_SYMBOLS,
    START,
    UNKNOWN,
    Numbers,
    Places,
    symbols_of,
    with_boundaries,
)
from unsupnlp.language_model.options import Options
from unsupnlp.model import Job, Keywords, Model

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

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


@dataclass(frozen=True, eq=False, repr=False)
class LanguageModel(Model):
    """An n-gram model in back-off form. Each list has an array for each order.

    `grams.py` describes the keys. A cost is -log10 of a probability or of a weight.
    """

    kind = "language model"

    words: list[str]
    keys: list[Numbers]
    costs: list[Costs]
    backoffs: list[Costs]
    """Each gram's cost of backing off, when it is the context. The highest order has none."""
    options: Mapping[str, Any]

    @cached_property
    def _by_word(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count(FIRST_WORD)))

    @cached_property
    def _numbering(self) -> Numbering:
        numbering = Numbering()
        numbering.number(Column.of(self.words))
        return numbering

    @cached_property
    def _indexes(self) -> list[GramIndex]:
        return [GramIndex(keys, len(self.keys[0])) for keys in self.keys[1:]]

    def __getstate__(self) -> dict[str, Any]:
        """The kernels' tables do not pickle, and are made again when they are needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def train(
        cls,
        data: Data,
        *,
        order: int = Options.order,
        unit: str = Options.unit,
        model: str | None = None,
        init: str | None = None,
        gold: Data | None = None,
        iterations: int | None = None,
        schedule: str | None = None,
        seed: int = 0,
        chains: int = 1,
        threads: int | None = None,
        scheduler: str | None = None,
        save: Path | None = None,
        trace: Path | None = None,
        checkpoint: Path | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
        arpa: Path | None = None,
    ) -> "LanguageModel":
        """Learn an n-gram model from text, in which each line is a sentence.

        order  The longest n-gram.
        unit   "words" or "characters".
        model  The last stage: "kneser-ney", or "pitman-yor", which is the default.
        init   What the Pitman-Yor model starts from: "kneser-ney" or "random".

        `output` and `arpa` are then written as by `apply`. `unsupnlp.Model` describes the rest.
        """
        keywords = Keywords(locals())
        from unsupnlp.language_model import pipeline

        job = keywords.pick(Job, trains=True)
        return pipeline.train(data, keywords.pick(Options), gold, path_of(arpa), job)

    def score(
        self,
        data: Data,
        *,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> tuple[NDArray[np.float64], Totals]:
        """The log10 probability of each line, text or list of words, and their totals.

        The totals have the `perplexity`, the `known_perplexity` and the `unknown_rate`.
        """
        job = Keywords(locals()).pick(Job)
        from unsupnlp.language_model import pipeline

        totals = Totals()
        with pipeline.scores(self, pipeline.reader_for(self, data, job), totals, job) as batches:
            return np.concatenate([np.zeros(0), *batches]), totals

    def score_sentence(self, words: Sequence[str]) -> float:
        """The log10 probability of one list of words, as `score` gives it, in far less time."""
        if isinstance(words, str):
            raise TypeError("a sentence is a list of words, not a string; `score` takes texts")
        if self.options["unit"] != "words":
            return float(self.score_words(Lists.of([words]))[0][0])
        number = self._by_word.get
        symbols = [number(w) or number(normal_form(w.replace(" ", "_")), UNKNOWN) for w in words]
        return -float(self.token_costs(np.array([START, *symbols, END], np.int32)).sum())

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        arpa: Path | None = None,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """As `score`, written to `output` a batch at a time. `arpa` is a file for the model."""
        job = Keywords(locals()).pick(Job)
        from unsupnlp.language_model import pipeline

        pipeline.apply(self, data, path_of(arpa), job)

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.words

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.language_model.pipeline import reader_for
        from unsupnlp.language_model.report import sections

        return sections(self, None if sample is None else reader_for(self, sample, job))

    def score_words(self, sentences: Lists) -> tuple[NDArray[np.float64], Totals]:
        """As `score`, for words that are in columns."""
        symbols = symbols_of(sentences, self.options["unit"])
        text = with_boundaries(self._numbers(symbols.values), symbols.offsets)
        return _sentence_scores(text, self.token_costs(text))

    def score_counted(self, text: CountedText) -> Iterator[tuple[NDArray[np.float64], Totals]]:
        """As `score`, for each part of the very text that this model was trained on."""
        for symbols, costs in text.parts(self.costs):
            yield _sentence_scores(symbols, np.where(symbols == START, 0, costs).astype(np.float64))

    def _numbers(self, symbols: Column) -> Places:
        numbers = self._numbering.known(symbols)
        if (is_new := numbers < 0).any():
            numbers[is_new] = self._numbering.known(symbols[is_new].mapped(normal_form))
        return np.where(numbers < 0, UNKNOWN, FIRST_WORD + numbers)

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._by_word

    def token_costs(self, text: Places) -> NDArray[np.float64]:
        """The cost of each symbol given those before it, in a text that has its boundaries."""
        costs = self.costs[0].take(text).astype(np.float64)
        costs[text == START] = 0
        below = text
        for index, own, backoffs in zip(self._indexes, self.costs[1:], self.backoffs, strict=True):
            grams = index.find(text, below)
            back_off(costs, text, below, grams, own, backoffs)
            below = grams
        return costs

    def symbols_in(self, level: int, grams: NDArray[np.intp]) -> Numbers:
        """The given grams of a level as columns, with a row for each of their places."""
        symbols = np.empty((level + 1, len(grams)), np.int64)
        for place in range(level, -1, -1):
            keys = self.keys[place].take(grams)
            grams = keys // len(self.keys[0])
            np.subtract(keys, grams * len(self.keys[0]), out=symbols[place])
        return symbols

    @cached_property
    def names(self) -> Column:
        """How each symbol is spelled."""
        return Column.of([*SPECIAL_SYMBOLS, *self.words])

    def summary(self) -> list[dict[str, Any]]:
        """A row for each order: `order`, its `count` of n-grams, and the `likeliest` of them."""
        from unsupnlp.language_model.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.language_model.summary import describe

        return describe(self)

    def save(self, path: Path) -> None:
        """Write the model to a file that `load` reads."""
        from unsupnlp.language_model import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: Path) -> "LanguageModel":
        """Read a model that `save` wrote."""
        from unsupnlp.language_model import saved

        return saved.load(path)


def _sentence_scores(
    text: Places, costs: NDArray[np.float64]
) -> tuple[NDArray[np.float64], Totals]:
    starts, unknown = np.flatnonzero(text == START), costs[text == UNKNOWN]
    tokens = len(text) - len(starts)
    totals = Totals(tokens, float(costs.sum()), len(unknown), float(unknown.sum()), len(starts))
    return -np.add.reduceat(costs, starts), totals
