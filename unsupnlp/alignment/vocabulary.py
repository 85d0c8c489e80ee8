"""One side's words, with what the translation tables know them by: prefixes and letters."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from unsupnlp._ext.alignment.terms import word_keys
from unsupnlp._ext.alignment.translation import WORD, letter_pairs
from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.corpus import lower_case, normal_form
from unsupnlp.formats.columns import Column
from unsupnlp.formats.splitting import KnownWords

PREFIX_LENGTHS = (5, 3)
LEVELS = 1 + len(PREFIX_LENGTHS)

# A Chinese or Korean character says about as much as this many letters.
_WIDE_CHARACTER = 2.5
_MAY_BE_WIDE = re.compile("[^\0-\u10ff]")
# Backing off to frequency flattened by this power favours rare words as translations of rare ones.
_FLATTENING = 0.75


def word_of(spelling: str, fold: bool) -> str:
    return lower_case(normal_form(spelling)) if fold else normal_form(spelling)


def _prefixes(words: Sequence[str], length: int) -> list[str]:
    if not _MAY_BE_WIDE.search("".join(words)):
        return [word[:length] for word in words]
    return [word[:length] if word.isascii() else _prefix(word, length) for word in words]


def _prefix(word: str, length: float) -> str:
    for index, character in enumerate(word):
        length -= _WIDE_CHARACTER if unicodedata.east_asian_width(character) == "W" else 1
        if length < 0:
            return word[:index]
    return word


def _levels(words: Sequence[str]) -> list[Sequence[str]]:
    return [words, *(_prefixes(words, length) for length in PREFIX_LENGTHS)]


def _by_prefixes(levels: Sequence[Sequence[str]]) -> list[str]:
    """The words of `_levels`, sorted by their shortest prefixes first."""
    return [keys[-1] for keys in sorted(zip(*reversed(levels), strict=True))]


def _described(words: Sequence[str]) -> NDArray[Any]:
    """Records with the words' letters, as Latin ones, so that names match across scripts."""
    records = np.zeros(len(words), WORD)
    records["key"], records["shift"] = word_keys(words)
    latin = (word if word.isascii() else anyascii(word) or word for word in words)
    records["letters"] = letter_pairs(list(map(lower_case, latin)))
    records["letter_count"] = np.bitwise_count(records["letters"]).sum(axis=1)
    return records


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`spellings` are the text's own, and each is a form of one of `words`.

    Words are sorted by their prefixes, so that those which share one are neighbours. At each level,
    an unseen word or prefix has the number after the last.
    """

    words: list[str]
    spellings: list[str]
    spelling_words: NDArray[np.int32]
    spelling_counts: NDArray[np.int64]
    fold: bool

    @classmethod
    def of(cls, spellings: list[str], counts: NDArray[np.int64], fold: bool) -> "Vocabulary":
        forms = [word_of(spelling, fold) for spelling in spellings]
        words = sorted(set(forms))
        if _MAY_BE_WIDE.search("".join(words)):  # or else they are in their prefixes' order
            words = _by_prefixes(_levels(words))
        numbers = dict(zip(words, itertools.count()))
        return cls(words, spellings, np.array([numbers[w] for w in forms], np.int32), counts, fold)

    def extended(self, spellings: list[str], counts: NDArray[np.int64]) -> "Vocabulary":
        """With so many more sightings of these distinct spellings. The old keep their places."""
        places = dict(zip(dict.fromkeys([*self.spellings, *spellings]), itertools.count()))
        forms = [word_of(spelling, self.fold) for spelling in list(places)[len(self.spellings) :]]
        new = _levels([word for word in dict.fromkeys(forms) if not self.knows(word)])
        words = _by_prefixes([[*old, *more] for old, more in zip(self._keys, new, strict=True)])
        numbers = dict(zip(words, itertools.count()))
        moved = np.array([numbers[word] for word in self.words], np.int32)[self.spelling_words]
        spelling_words = np.hstack([moved, np.array([numbers[word] for word in forms], np.int32)])
        totals = np.hstack([self.spelling_counts, np.zeros(len(forms), np.int64)])
        totals[[places[spelling] for spelling in spellings]] += counts
        return Vocabulary(words, list(places), spelling_words, totals, self.fold)

    def __getstate__(self) -> dict[str, Any]:
        """For a cluster. What it has cached of strings is slow to send, and seldom needed there."""
        return {
            name: value
            for name, value in vars(self).items()
            if not name.startswith("_") and name not in ("spelling_column", "known_words")
        }

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        counts = np.bincount(self.spelling_words, self.spelling_counts, len(self.words))
        return counts.astype(np.int64)

    @cached_property
    def _keys(self) -> list[Sequence[str]]:
        return _levels(self.words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    @cached_property
    def _by_level(self) -> tuple[list[Numbering], NDArray[np.int32]]:
        """By level, a numbering of its words or prefixes, and each word's number in that."""
        numberings = [Numbering() for _ in range(LEVELS)]
        columns = map(Column.of, self._keys)
        return numberings, np.array(list(map(Numbering.number, numberings, columns)))

    @cached_property
    def sizes(self) -> list[int]:
        return list(map(len, self._by_level[0]))

    @cached_property
    def records(self) -> NDArray[Any]:
        """Each word as `_ext/alignment/translation.pyx` takes it, but for its weights."""
        records = _described(self.words)
        records["ids"] = self._by_level[1].T
        return records

    @cached_property
    def groups(self) -> NDArray[np.int32]:
        """By level, each word's number."""
        return np.ascontiguousarray(self.records["ids"].T)

    @cached_property
    def background(self) -> list[NDArray[np.float64]]:
        """By level, p(word or prefix) by itself. An unseen one is as if seen once."""
        weights = self.frequencies**_FLATTENING
        return [np.hstack([np.bincount(ids, weights), 1]) / weights.sum() for ids in self.groups]

    def _ids(self, levels: Sequence[Sequence[str]]) -> NDArray[np.int32]:
        ids = np.column_stack(list(map(Numbering.known, self._by_level[0], map(Column.of, levels))))
        return np.where(ids < 0, self.sizes, ids)

    @cached_property
    def _spelling_numbers(self) -> dict[str, int]:
        return dict(zip(self.spellings, self.spelling_words.tolist(), strict=True))

    @cached_property
    def spelling_column(self) -> Column:
        return Column.of(self.spellings)

    @cached_property
    def _numbering(self) -> Numbering:
        numbering = Numbering()
        numbering.number(self.spelling_column)
        return numbering

    def places_of(self, spellings: Column) -> NDArray[np.int32]:
        """Each one's place among the text's own spellings, or -1."""
        return self._numbering.known(spellings)

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._numbers

    def number_of(self, spelling: str) -> int:
        number = self._spelling_numbers.get(spelling)
        if number is None:
            return self._numbers.get(word_of(spelling, self.fold), len(self.words))
        return number

    def has_seen(self, spelling: str) -> bool:
        return self.number_of(spelling) < len(self.words)

    @cached_property
    def known_words(self) -> KnownWords:
        """What raw text is split into, if the model's own text was tokenised."""
        return KnownWords(self._commonest_first)

    def _commonest_first(self) -> list[str]:
        return [self.words[n] for n in np.argsort(-self.frequencies, kind="stable").tolist()]

    def look_up(self, spellings: Column) -> NDArray[Any]:
        """Records for any words, seen or not."""
        places = self.places_of(spellings)
        numbers = self.spelling_words[places]
        numbers[places < 0] = list(map(self.number_of, spellings[places < 0].strings()))
        records = self.records.take(numbers, mode="clip")
        if (unseen := numbers == len(self.words)).any():
            words = [word_of(spelling, self.fold) for spelling in spellings[unseen].strings()]
            records[unseen] = _described(words)
            records["ids"][unseen] = self._ids(_levels(words))
        return records
