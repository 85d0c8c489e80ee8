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
    def _lookups(self) -> tuple["_Lookup", "_Lookup"]:
        """Those of the words, and of the endings."""
        count = len(self.classes)
        return (
            _Lookup.of(self.words, self.word_classes, count, count),
            _Lookup.of(self.endings, self.ending_classes, count, count + len(self.words)),
        )

    def by_class(self, table: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
        """Sum an axis of units into one of classes."""
        order = np.argsort(self.class_of, kind="stable")
        starts = np.searchsorted(self.class_of[order], np.arange(len(self.classes)))
        return np.add.reduceat(table.take(order, axis), starts, axis)

    def encode(self, text: Tagged, stripped: StrippedText) -> NDArray[np.int32]:
        """The unit of each stripped token."""
        numbers = dict(zip(self.classes, itertools.count()))
        known = np.array([numbers.get(name, 0) for name in text.classes.words], np.int32)
        classes = known[text.classes.tokens[stripped.positions]]
        tokens = text.words.tokens[stripped.positions]
        lower = list(map(lower_case, text.words.words))
        words, endings = self._lookups
        units = classes
        for length in sorted(_COMMON_ENDINGS):
            units = endings.refined(units, _endings(lower, length), tokens, classes)
        return words.refined(units, lower, tokens, classes)


@dataclass(frozen=True)
class _Lookup:
    rows: dict[str, int]
    units: NDArray[np.int32]
    """By a spelling's row and a class, the unit, or 0. Row 0 is for all other spellings."""

    @classmethod
    def of(
        cls, spellings: list[str], classes: NDArray[np.int32], class_count: int, first_unit: int
    ) -> "_Lookup":
        rows = dict(zip(dict.fromkeys(spellings), itertools.count(1)))
        units = np.zeros((len(rows) + 1, class_count), np.int32)
        units[[rows[spelling] for spelling in spellings], classes] = first_unit + np.arange(
            len(classes)
        )
        return cls(rows, units)

    def refined(
        self,
        units: NDArray[np.int32],
        spellings: list[str],
        tokens: NDArray[np.int32],
        classes: NDArray[np.int32],
    ) -> NDArray[np.int32]:
        """`units`, with this lookup's own where it has one. `tokens` index the `spellings`."""
        rows = np.fromiter(map(self.rows.get, spellings, itertools.repeat(0)), np.intp)
        own = self.units[rows[tokens], classes]
        return np.where(own > 0, own, units)


def _endings(words: Iterable[str], length: int) -> list[str]:
    """The last letters of each word. A word that is no longer than that has none."""
    return [word[-length:] if len(word) > length else "" for word in words]


def _commonest(counts: Counter[Pair], most: int, least_count: int) -> list[Pair]:
    return [pair for pair, count in counts.most_common(most) if count >= least_count]


def _common_endings(words: dict[Pair, int]) -> list[Pair]:
    """The commonest long endings, and then the commonest short ones of the words that are left."""
    endings: list[Pair] = []
    for length, most in _COMMON_ENDINGS.items():
        letters = _endings((word for word, _ in words), length)
        ending_of = {pair: (own, pair[1]) for pair, own in zip(words, letters, strict=True)}
        counts: Counter[Pair] = Counter()
        for pair, ending in ending_of.items():
            if ending[0]:
                counts[ending] += words[pair]
        kept = _commonest(counts, most, _MIN_ENDING_COUNT)
        endings += kept
        taken = set(kept)
        words = {pair: count for pair, count in words.items() if ending_of[pair] not in taken}
    return endings
