"""A corpus as models see it: a vocabulary, and sentences as int32 tokens with offsets."""

import hashlib
import itertools
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.corpus.ranges import even_ranges
from unsupnlp.corpus.spelling import normal_form
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.sources import in_batches
from unsupnlp.spool import Flat, Spool, chunks

MAX_TOKENS = 2_000_000_000  # counts are int32
PART_TOKENS = 1 << 20


class Part(NamedTuple):
    """A run of a corpus's sentences, in memory. `span` is where its tokens are in the whole."""

    span: slice
    tokens: NDArray[np.int32]
    offsets: NDArray[np.int64]


@dataclass(frozen=True)
class Corpus:
    """Sentence i is `spool[offsets[i]:offsets[i + 1]]`. No sentence is empty.

    Tokens index `words`, which holds normal forms, commonest first and ties as they first came.
    """

    words: list[str]
    spool: Spool
    offsets: NDArray[np.int64]
    frequencies: NDArray[np.int64]

    def __post_init__(self) -> None:
        """Kernels trust these indices."""
        ends = self.offsets[0], self.offsets[-1]
        if ends != (0, self.size) or (self.offsets[1:] <= self.offsets[:-1]).any():
            raise ValueError("offsets must rise from 0 to the number of tokens")
        if any(part.min() < 0 or part.max() >= len(self.words) for part in chunks(self.spool)):
            raise ValueError("tokens must index words")
        if len(self.frequencies) != len(self.words):
            raise ValueError("each word needs a frequency")

    @classmethod
    def encode(cls, sentences: Iterable[Sequence[str]]) -> "Corpus":
        """Number the words of `sentences` in one pass, leaving out empty sentences."""
        return cls.of_batches(in_batches(sentences))

    @classmethod
    def of_batches(cls, batches: Iterable[Lists]) -> "Corpus":
        """As `encode`, for sentences that a reader has put in columns."""
        builder = CorpusBuilder()
        for batch in batches:
            builder.add(batch)
        return builder.corpus()

    @classmethod
    def numbered(cls, words: list[str], tokens: Flat, offsets: NDArray[np.int64]) -> "Corpus":
        """From tokens that index `words`, which may be in any order and any spelling."""
        frequencies = _frequencies(tokens, len(words))
        return _respelled(list(map(normal_form, words)), tokens, offsets, frequencies)

    def respelled(self, spellings: Sequence[str]) -> "Corpus":
        """This corpus with word i spelled `spellings[i]`; words spelled alike become one."""
        return _respelled(spellings, self.spool, self.offsets, self.frequencies)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        """In tokens."""
        return len(self.spool)

    @property
    def tokens(self) -> NDArray[np.int32]:
        """All of them, read into memory. What can work on `parts` should."""
        return self.spool[:]

    def part(self, sentences: slice) -> Part:
        offsets = self.offsets[sentences.start : sentences.stop + 1]
        span = slice(int(offsets[0]), int(offsets[-1]))
        return Part(span, self.spool[span], offsets - span.start)

    def parts(self, size: int | None = None) -> Iterator[Part]:
        return map(self.part, even_ranges(self.offsets, size or PART_TOKENS))

    def filtered(self, keeps: Callable[[Part], NDArray[np.bool_]]) -> "Corpus":
        """With the tokens that `keeps` picks, and the words and sentences that still have any."""
        spool, ends, used = (
            Spool(np.int32),
            [np.zeros(1, np.int64)],
            np.zeros(len(self.words), bool),
        )
        for part in self.parts():
            kept = keeps(part)
            ends.append(len(spool) + kept.cumsum()[part.offsets[1:] - 1])
            spool.append(part.tokens[kept])
            used[part.tokens[kept]] = True
        spool = Spool(np.int32, map((used.cumsum() - 1).__getitem__, chunks(spool)))
        words = list(itertools.compress(self.words, used))
        return Corpus.numbered(words, spool, np.unique(np.concatenate(ends)))

    def head(self, sentences: int) -> "Corpus":
        """Its first sentences, with the words of the whole and frequencies of their own."""
        offsets = self.offsets[: sentences + 1]
        parts = map(self.part, even_ranges(offsets, PART_TOKENS))
        spool = Spool(np.int32, (part.tokens for part in parts))
        return Corpus(self.words, spool, offsets, _frequencies(spool, len(self.words)))

    def pieces(self) -> Iterator["Corpus"]:
        """Its `parts`, each as a corpus that has the words and frequencies of the whole."""
        return (self._joined([part]) for part in self.parts())

    def sample(self) -> "Corpus":
        """Like one of `pieces`, but from runs of sentences all over the corpus."""
        runs = even_ranges(self.offsets, PART_TOKENS // 64)
        return self._joined(list(map(self.part, runs[:: 1 + self.size // PART_TOKENS])))

    def _joined(self, parts: list[Part]) -> "Corpus":
        offsets = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]).cumsum()
        spool = Spool(np.int32, (part.tokens for part in parts))
        return Corpus(self.words, spool, offsets, self.frequencies)

    def check_for_training(self, max_length: int = MAX_TOKENS) -> None:
        if not len(self):
            raise InputError("there are no words to learn from")
        if self.size > MAX_TOKENS:
            raise InputError(f"the text passes the limit of {MAX_TOKENS:,} tokens")
        if np.diff(self.offsets).max() > max_length:
            raise OptionError(f"a sentence is longer than {option('max_length')}, {max_length}")

    def digest(self) -> str:
        """A hash of the text, by which a checkpoint knows its corpus."""
        digest = hashlib.sha256(repr(self.words).encode())
        for part in itertools.chain(chunks(self.spool), [self.offsets]):
            digest.update(part.data)
        return digest.hexdigest()


def _frequencies(tokens: Flat, words: int) -> NDArray[np.int64]:
    frequencies = np.zeros(words, np.int64)
    for part in chunks(tokens):
        np.add.at(frequencies, part, 1)
    return frequencies


def _respelled(
    spellings: Sequence[str], tokens: Flat, offsets: NDArray[np.int64], counts: NDArray[np.int64]
) -> Corpus:
    numbers = Numbering()
    merged = numbers.number(Column.of(spellings))
    frequencies = np.zeros(len(numbers), np.int64)
    np.add.at(frequencies, merged, counts)
    order = np.argsort(-frequencies, kind="stable")
    ranks = np.argsort(order).astype(np.int32)[merged]
    spool = Spool(np.int32, map(ranks.__getitem__, chunks(tokens)))
    return Corpus(Column(*numbers.packed())[order].strings(), spool, offsets, frequencies[order])


class CorpusBuilder:
    """Builds a corpus a batch of sentences at a time, leaving out empty sentences."""

    def __init__(self) -> None:
        self._numbering, self._spool = Numbering(), Spool(np.int32)
        self._offsets = array("q", [0])

    def add(self, sentences: Lists) -> None:
        ends = len(self._spool) + sentences.offsets[1:][sentences.lengths > 0]
        self._offsets.frombytes(ends.tobytes())
        self._spool.append(self._numbering.number(sentences.values))

    def corpus(self) -> Corpus:
        return Corpus.numbered(self._numbering.strings(), self._spool, np.asarray(self._offsets))


def numbering(first: int = 0) -> defaultdict[Any, int]:
    """Gives each key a number when it is first asked for."""
    return defaultdict(itertools.count(first).__next__)
