"""What the model knows a token as: its class, or if it is common, its word in that class."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dependency.dependencies import Dependencies
from unsupnlp.corpus import Corpus, even_ranges, lower_case
from unsupnlp.corpus.punctuation import Bare

Tables = Sequence[NDArray[np.float64]]

COMMON_WORDS = 100
_LEAST_COUNT = 10
_SHARD_WORK = 2_000_000


@dataclass(frozen=True)
class Tagged:
    """Words, and each token's class, as two corpora of the same sentences."""

    words: Corpus
    classes: Corpus

    def __post_init__(self) -> None:
        if not np.array_equal(self.words.offsets, self.classes.offsets):
            raise ValueError("each word needs a class")

    @classmethod
    def of(cls, words: Iterable[Sequence[str]], classes: Iterable[Sequence[str]]) -> "Tagged":
        return cls(Corpus.encode(words), Corpus.encode(classes))

    def pieces(self) -> Iterator["Tagged"]:
        return map(Tagged, self.words.pieces(), self.classes.pieces())

    def sample(self) -> "Tagged":
        return Tagged(self.words.sample(), self.classes.sample())

    def bare(self, use: str | None) -> Bare:
        if use != "upos":
            return Bare.of(self.words)
        is_mark = np.array([name == "PUNCT" for name in self.classes.words], bool)
        return Bare.of(self.words, is_mark[self.classes.tokens])

    def pairs(self, bare: Bare) -> tuple[list[tuple[str, str]], NDArray[np.intp]]:
        """The bare tokens' distinct pairs of lower-case word and class, and each token's pair."""
        lower = self.words.respelled(list(map(lower_case, self.words.words)))
        count = max(1, len(self.classes.words))
        keys = lower.tokens[bare.places].astype(np.int64) * count + self.classes.tokens[bare.places]
        keys, numbers = np.unique(keys, return_inverse=True)
        return [
            (lower.words[k // count], self.classes.words[k % count]) for k in keys.tolist()
        ], numbers


@dataclass(frozen=True, eq=False)
class Units:
    """Units are the `classes`, of which the first stands for any unseen one, and then `words`."""

    classes: list[str]
    words: list[str]
    word_classes: NDArray[np.int32]

    @classmethod
    def of(cls, text: Tagged, bare: Bare, common_words: int) -> "Units":
        classes, (pairs, numbers) = ["", *text.classes.words], text.pairs(bare)
        counts = np.bincount(numbers)
        common = np.argsort(-counts, kind="stable")[:common_words]
        kept = [pairs[number] for number in common[counts[common] >= _LEAST_COUNT]]
        word_classes = np.array([classes.index(name) for _, name in kept], np.int32)
        return cls(classes, [word for word, _ in kept], word_classes)

    def __len__(self) -> int:
        return len(self.classes) + len(self.words)

    @cached_property
    def class_of(self) -> NDArray[np.intp]:
        return np.append(np.arange(len(self.classes)), self.word_classes)

    @cached_property
    def _numbers(self) -> dict[object, int]:
        names = (self.classes[number] for number in self.word_classes)
        return dict(zip([*self.classes, *zip(self.words, names, strict=True)], itertools.count()))

    def number(self, text: Tagged, bare: Bare) -> NDArray[np.int32]:
        """Each bare token's unit."""
        (pairs, numbers), find = text.pairs(bare), self._numbers.get
        return np.array([find(pair, find(pair[1], 0)) for pair in pairs], np.int32)[numbers]


@dataclass(frozen=True)
class Bias:
    """What an arc's weight is multiplied by, for its length and for passing a mark."""

    lengths: NDArray[np.float64]
    crossing: float


@dataclass(frozen=True)
class Shard:
    units: NDArray[np.int32]
    stretches: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def cut(cls, text: Tagged, use: str | None, units: Units, longest: int) -> Iterator["Shard"]:
        """The sentences of up to `longest` words, in runs that take about equally long."""
        for piece in text.pieces():
            bare = piece.bare(use)
            lengths = np.diff(bare.offsets)
            kept, lengths = np.repeat(lengths <= longest, lengths), lengths[lengths <= longest]
            tokens, stretches = units.number(piece, bare)[kept], bare.stretches[kept]
            offsets = np.append(0, lengths).cumsum()
            work = np.append(0, lengths**2 * (lengths + 40) // 8).cumsum()
            for part in even_ranges(work, _SHARD_WORK):
                own = offsets[part.start : part.stop + 1]
                span = slice(own[0], own[-1])
                yield cls(tokens[span].copy(), stretches[span].copy(), own - own[0])

    def weighed(self, tables: Tables, bias: Bias) -> Dependencies:
        return Dependencies(
            tables, bias.lengths, bias.crossing, self.units, self.stretches, self.offsets
        )
