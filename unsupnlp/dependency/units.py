"""What the model knows a token as, its *unit*: a common word or ending in its class, or else
the class itself."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.dependency.punctuation import punctuation_flags

# So many of the commonest words are lexicalised, if each is seen often enough.
_COMMON_WORDS = 100
_MIN_WORD_COUNT = 10
# The other words are told apart by their endings: so many endings of two letters, and then of one.
_COMMON_ENDINGS = {2: 60, 1: 20}
_MIN_ENDING_COUNT = 30

Pair = tuple[str, str]
"""A word or an ending, and the name of its class."""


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

    def pairs(self, stripped: StrippedText) -> tuple[list[Pair], NDArray[np.intp]]:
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
    """Units are the `classes`, of which the first stands for any unseen one, then the `words`, and
    then the `endings`."""

    classes: list[str]
    words: list[str]
    word_classes: NDArray[np.int32]
    endings: list[str]
    ending_classes: NDArray[np.int32]

    @classmethod
    def of(cls, text: Tagged, stripped: StrippedText, lexical: bool) -> "Units":
        """The text's classes, and if `lexical` also its commonest words and endings."""
        classes = ["", *text.classes.words]
        pairs, numbers = text.pairs(stripped)
        counts = dict(zip(pairs, np.bincount(numbers).tolist(), strict=True)) if lexical else {}
        words = _commonest(Counter(counts), _COMMON_WORDS, _MIN_WORD_COUNT)
        for pair in words:
            del counts[pair]
        endings = _common_endings(counts)

        def columns(kept: list[Pair]) -> tuple[list[str], NDArray[np.int32]]:
            own_classes = np.array([classes.index(name) for _, name in kept], np.int32)
            return [letters for letters, _ in kept], own_classes

        return cls(classes, *columns(words), *columns(endings))

    def __len__(self) -> int:
        return len(self.class_of)

    @cached_property
    def class_of(self) -> NDArray[np.intp]:
        """The class of each unit."""
        own = np.arange(len(self.classes))
        return np.concatenate([own, self.word_classes, self.ending_classes])

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """Whether each unit is a whole word."""
        sizes = len(self.classes), len(self.words), len(self.endings)
        return np.repeat([False, True, False], sizes)

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], dict[Pair, int], dict[Pair, int]]:
        """The unit of each class, of each word, and of each ending."""

        def numbered(kept: list[str], classes: NDArray[np.int32], first: int) -> dict[Pair, int]:
            names = (self.classes[number] for number in classes)
            return dict(zip(zip(kept, names, strict=True), itertools.count(first)))

        return (
            dict(zip(self.classes, itertools.count())),
            numbered(self.words, self.word_classes, len(self.classes)),
            numbered(self.endings, self.ending_classes, len(self.classes) + len(self.words)),
        )

    def by_class(self, table: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
        """Sum an axis of units into one of classes."""
        order = np.argsort(self.class_of, kind="stable")
        starts = np.searchsorted(self.class_of[order], np.arange(len(self.classes)))
        return np.add.reduceat(table.take(order, axis), starts, axis)

    def encode(self, text: Tagged, stripped: StrippedText) -> NDArray[np.int32]:
        """The unit of each stripped token."""
        classes, words, endings = self._numbers

        def unit(pair: Pair) -> int:
            if pair in words:
                return words[pair]
            for length in _COMMON_ENDINGS:
                if (ending := _ending(pair, length)) in endings:
                    return endings[ending]
            return classes.get(pair[1], 0)

        pairs, numbers = text.pairs(stripped)
        return np.array(list(map(unit, pairs)), np.int32)[numbers]


def _ending(pair: Pair, length: int) -> Pair:
    """The last letters of a word, with its class. A word that is no longer than that has none."""
    word, name = pair
    return word[-length:] if len(word) > length else "", name


def _commonest(counts: Counter[Pair], most: int, least_count: int) -> list[Pair]:
    return [pair for pair, count in counts.most_common(most) if count >= least_count]


def _common_endings(words: dict[Pair, int]) -> list[Pair]:
    """The commonest long endings, and then the commonest short ones of the words that are left."""
    endings: list[Pair] = []
    for length, most in _COMMON_ENDINGS.items():
        counts: Counter[Pair] = Counter()
        for pair, count in words.items():
            if (ending := _ending(pair, length))[0]:
                counts[ending] += count
        kept = _commonest(counts, most, _MIN_ENDING_COUNT)
        endings += kept
        taken = set(kept)
        words = {pair: count for pair, count in words.items() if _ending(pair, length) not in taken}
    return endings
