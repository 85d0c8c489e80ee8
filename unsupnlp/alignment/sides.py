"""One side of some pairs, as numbers: first of its own spellings, then of a model's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.formats.columns import Column, Lists, offsets_of, owners_of
from unsupnlp.formats.pair_blocks import Pairs

Pair = tuple[Sequence[str], Sequence[str]]


@dataclass(frozen=True)
class Spelled:
    """Sentences of any length. Tokens index `spellings`."""

    spellings: Column
    tokens: NDArray[np.int32]
    lengths: NDArray[np.int32]

    @classmethod
    def of(cls, sentences: Lists) -> "Spelled":
        return cls(*sentences.values.numbered(), sentences.lengths.astype(np.int32))


Batch = tuple[Spelled, Spelled]


def batch_of(pairs: Pairs) -> Batch:
    """Pairs as `align_batch` takes them. Each side numbers its own spellings."""
    return Spelled.of(pairs[0]), Spelled.of(pairs[1])


def in_pieces(batch: Batch, longest: int) -> tuple[NDArray[np.intp], NDArray[np.int64], Batch]:
    """Cut both sides of each pair evenly, into as few pieces as fit `longest`.

    Only pieces with words on both sides are kept. Return each one's pair, the key of its first
    possible link, and the pieces as a batch.
    """
    lengths = np.array([side.lengths for side in batch], np.int64)
    counts = (lengths.max(axis=0) + longest - 1) // longest
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    starts = places * lengths[:, owners] // counts[owners]
    stops = (places + 1) * lengths[:, owners] // counts[owners]
    kept = (starts < stops).all(axis=0)
    source, target = (
        Spelled(side.spellings, side.tokens[kept.repeat(sizes)], sizes[kept].astype(np.int32))
        for side, sizes in zip(batch, stops - starts, strict=True)
    )
    first_keys = starts[0] << 32 | starts[1]
    return owners[kept], first_keys[kept], (source, target)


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
        return cls(words.take(order), tokens, offsets_of(text.lengths))

    @property
    def numbers(self) -> NDArray[np.int32]:
        """Each of `words` by its number in the vocabulary."""
        return np.ascontiguousarray(self.words["ids"][:, 0])

    @property
    def owners(self) -> NDArray[np.intp]:
        """Each token's sentence."""
        return owners_of(self.offsets)

    @property
    def keys(self) -> NDArray[np.uint64]:
        """Each token's word as a hash, which is the same under every vocabulary."""
        return np.ascontiguousarray(self.words["key"]).take(self.tokens)
