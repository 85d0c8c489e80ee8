"""One side of some pairs, as numbers: first of its own spellings, then of a model's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.formats.bitext import Pairs
from unsupnlp.formats.columns import Lists

Pair = tuple[Sequence[str], Sequence[str]]


@dataclass(frozen=True)
class Spelled:
    """Sentences of any length. Tokens index `spellings`."""

    spellings: list[str]
    tokens: NDArray[np.int32]
    lengths: NDArray[np.int32]

    @classmethod
    def of(cls, sentences: Lists) -> "Spelled":
        return cls(*sentences.values.distinct(), sentences.lengths.astype(np.int32))


Batch = tuple[Spelled, Spelled]


def batch_of(pairs: Pairs) -> Batch:
    """Pairs as `Aligner.align_batch` takes them. Each side numbers its own spellings."""
    return Spelled.of(pairs[0]), Spelled.of(pairs[1])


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
