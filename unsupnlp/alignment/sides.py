"""One side of some pairs, as numbers: first of its own spellings, then of a model's words."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.corpus import numbering

Pair = tuple[Sequence[str], Sequence[str]]


def numbered(
    sentences: Sequence[Sequence[str]], numbers: defaultdict[str, int]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The sentences' tokens and lengths. New spellings are added to `numbers`."""
    if any(isinstance(sentence, str) for sentence in sentences):
        raise TypeError("a sentence is a list of words, not a string")
    tokens = np.fromiter(map(numbers.__getitem__, itertools.chain(*sentences)), np.int32)
    return tokens, np.fromiter(map(len, sentences), np.int32)


@dataclass(frozen=True)
class Spelled:
    """Sentences of any length. Tokens index `spellings`."""

    spellings: list[str]
    tokens: NDArray[np.int32]
    lengths: NDArray[np.int32]

    def sentences(self) -> list[list[str]]:
        words = map(self.spellings.__getitem__, self.tokens.tolist())
        return [list(itertools.islice(words, length)) for length in self.lengths.tolist()]


Batch = tuple[Spelled, Spelled]


def batch_of(pairs: Sequence[Pair]) -> Batch:
    """Pairs as `Aligner.align_batch` takes them. Each side numbers its own spellings."""
    sides = []
    for side in (0, 1):
        numbers = numbering()
        tokens, lengths = numbered([pair[side] for pair in pairs], numbers)
        sides.append(Spelled(list(numbers), tokens, lengths))
    return sides[0], sides[1]


@dataclass(frozen=True)
class Side:
    """Sentences that are not empty. Tokens index `words`, which are a vocabulary's records."""

    words: NDArray[Any]
    tokens: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, text: Spelled, vocabulary: Vocabulary) -> "Side":
        words = vocabulary.look_up(text.spellings)
        order = np.argsort(words["ids"][:, 0], kind="stable")
        tokens = np.argsort(order).astype(np.int32).take(text.tokens)
        return cls(words.take(order), tokens, np.append(0, text.lengths).cumsum(dtype=np.int64))

    @property
    def numbers(self) -> NDArray[np.int32]:
        """Each of `words` by its number in the vocabulary."""
        return np.ascontiguousarray(self.words["ids"][:, 0])
