"""A corpus as models see it: a vocabulary, and sentences as one int32 array with offsets."""

import hashlib
import itertools
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError, OptionError

MAX_TOKENS = 2_000_000_000  # counts are int32

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET_ESCAPE = re.compile("|".join(_BRACKETS))


def normal_form(word: str) -> str:
    """The one spelling by which models know a word: NFC, with Penn's bracket escapes undone."""
    if "B-" in word:
        word = _BRACKET_ESCAPE.sub(lambda match: _BRACKETS[match[0]], word)
    return unicodedata.normalize("NFC", word)


def lower_case(word: str) -> str:
    # Unicode lowers İ to i with a second dot, which no text has.
    return unicodedata.normalize("NFC", word.replace("İ", "i").lower())


@dataclass(frozen=True)
class Corpus:
    """Sentence i is `tokens[offsets[i]:offsets[i + 1]]`. No sentence is empty.

    Tokens index `words`, which holds normal forms, commonest first and ties as they first came.
    """

    words: list[str]
    tokens: NDArray[np.int32]
    offsets: NDArray[np.int64]
    frequencies: NDArray[np.int64]

    def __post_init__(self) -> None:
        """Kernels trust these indices."""
        ends = self.offsets[0], self.offsets[-1]
        if ends != (0, len(self.tokens)) or (np.diff(self.offsets) <= 0).any():
            raise ValueError("offsets must rise from 0 to the number of tokens")
        if self.tokens.min(initial=0) < 0 or self.tokens.max(initial=-1) >= len(self.words):
            raise ValueError("tokens must index words")
        if len(self.frequencies) != len(self.words):
            raise ValueError("each word needs a frequency")

    @classmethod
    def encode(cls, sentences: Iterable[Sequence[str]]) -> "Corpus":
        """Number the words of `sentences` in one pass, leaving out empty sentences."""
        encoder = Encoder()
        for sentence in sentences:
            encoder.add(sentence)
        return encoder.corpus()

    @classmethod
    def numbered(
        cls, words: list[str], tokens: NDArray[np.integer], offsets: NDArray[np.int64]
    ) -> "Corpus":
        """From tokens that index `words`, which may be in any order and any spelling."""
        frequencies = np.zeros(len(words), np.int64)
        np.add.at(frequencies, tokens, 1)
        raw = cls(words, np.asarray(tokens, np.int32), offsets, frequencies)
        return raw.respelled([normal_form(word) for word in words])

    def respelled(self, spellings: Sequence[str]) -> "Corpus":
        """This corpus with word i spelled `spellings[i]`; words spelled alike become one."""
        numbers: dict[str, int] = {}
        merged = np.array([numbers.setdefault(word, len(numbers)) for word in spellings], np.intp)
        frequencies = np.zeros(len(numbers), np.int64)
        np.add.at(frequencies, merged, self.frequencies)
        order = np.argsort(-frequencies, kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        words = list(numbers)
        return Corpus(
            [words[index] for index in order],
            ranks[merged][self.tokens],
            self.offsets,
            frequencies[order],
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def check_for_training(self, max_length: int) -> None:
        if not len(self):
            raise InputError("there are no words to learn from")
        if len(self.tokens) > MAX_TOKENS:
            raise InputError(f"the text passes the limit of {MAX_TOKENS:,} tokens")
        if np.diff(self.offsets).max() > max_length:
            raise OptionError(f"a sentence is longer than max_length, {max_length}")

    def digest(self) -> str:
        """A hash of the text, by which a checkpoint knows its corpus."""
        digest = hashlib.sha256(repr(self.words).encode())
        digest.update(self.tokens.data)
        digest.update(self.offsets.data)
        return digest.hexdigest()


class Encoder:
    """Builds a corpus a sentence at a time."""

    def __init__(self) -> None:
        self._numbers = numbering()
        self._tokens, self._offsets = array("i"), array("q", [0])

    def add(self, sentence: Sequence[str]) -> None:
        if isinstance(sentence, str):
            raise TypeError("a sentence is a list of words, not a string")
        if sentence:
            self._tokens.extend(map(self._numbers.__getitem__, sentence))
            self._offsets.append(len(self._tokens))

    def corpus(self) -> Corpus:
        return Corpus.numbered(
            list(self._numbers), np.asarray(self._tokens), np.asarray(self._offsets)
        )


def numbering(first: int = 0) -> defaultdict[Any, int]:
    """Gives each key a number when it is first asked for."""
    return defaultdict(itertools.count(first).__next__)


def even_ranges(offsets: NDArray[np.int64], size: int) -> list[slice]:
    """Cut items into runs of about equal weight, `size` or less where single items allow it.

    Item i weighs `offsets[i + 1] - offsets[i]`. The cuts depend on nothing else, so shards made
    from them are the same at any number of threads.
    """
    count = max(1, -(-int(offsets[-1]) // size))
    inner = np.searchsorted(offsets, np.arange(1, count) * int(offsets[-1]) // count)
    cuts = sorted({0, *inner.tolist(), len(offsets) - 1})
    return [slice(start, stop) for start, stop in itertools.pairwise(cuts)]
