"""What the model knows a token as, its *unit*: its class, or if common, its word in that class."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.dependency.punctuation import punctuation_flags

# So many of the commonest words are lexicalised, if each is seen often enough.
COMMON_WORDS = 100
_MIN_COUNT = 10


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

    def stripped(self, use: str | None) -> StrippedText:
        """The text without punctuation. UPOS calls it PUNCT; under other tags, spelling shows."""
        if use != "upos":
            return StrippedText.of(self.words)
        words, classes = self.words, self.classes
        flags = punctuation_flags(words.words, words.tokens, classes.words, classes.tokens)
        return StrippedText.of(words, flags)

    def pairs(self, stripped: StrippedText) -> tuple[list[tuple[str, str]], NDArray[np.intp]]:
        """The distinct pairs of lower-case word and class, and each stripped token's pair."""
        lower = self.words.respelled(list(map(lower_case, self.words.words)))
        count = max(1, len(self.classes.words))
        keys = lower.tokens[stripped.positions].astype(np.int64) * count
        keys += self.classes.tokens[stripped.positions]
        keys, numbers = np.unique(keys, return_inverse=True)
        pairs = [(lower.words[k // count], self.classes.words[k % count]) for k in keys.tolist()]
        return pairs, numbers


@dataclass(frozen=True, eq=False)
class Units:
    """Units are the `classes`, of which the first stands for any unseen one, and then `words`."""

    classes: list[str]
    words: list[str]
    word_classes: NDArray[np.int32]

    @classmethod
    def of(cls, text: Tagged, stripped: StrippedText, common_words: int) -> "Units":
        """The text's classes, and up to `common_words` of its commonest words."""
        classes = ["", *text.classes.words]
        pairs, numbers = text.pairs(stripped)
        counts = np.bincount(numbers)
        common = np.argsort(-counts, kind="stable")[:common_words]
        kept = [pairs[number] for number in common[counts[common] >= _MIN_COUNT]]
        word_classes = np.array([classes.index(name) for _, name in kept], np.int32)
        return cls(classes, [word for word, _ in kept], word_classes)

    def __len__(self) -> int:
        return len(self.classes) + len(self.words)

    @cached_property
    def class_of(self) -> NDArray[np.intp]:
        """The class of each unit."""
        return np.append(np.arange(len(self.classes)), self.word_classes)

    @cached_property
    def _numbers(self) -> dict[str | tuple[str, str], int]:
        names = (self.classes[number] for number in self.word_classes)
        pairs = zip(self.words, names, strict=True)
        keys: list[str | tuple[str, str]] = [*self.classes, *pairs]
        return dict(zip(keys, itertools.count()))

    def encode(self, text: Tagged, stripped: StrippedText) -> NDArray[np.int32]:
        """The unit of each stripped token."""
        pairs, numbers = text.pairs(stripped)
        find = self._numbers.get
        units = [find((word, name), find(name, 0)) for word, name in pairs]
        return np.array(units, np.int32)[numbers]
