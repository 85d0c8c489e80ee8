"""Text with its punctuation taken out and kept as boundaries, for models that learn structure."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus

# Marks that stand inside a phrase as often as between two.
_INNER_MARKS = frozenset("-‐/'’%")


def is_punctuation(word: str) -> bool:
    return all(character == "`" or unicodedata.category(character)[0] == "P" for character in word)


@dataclass(frozen=True)
class Bare:
    """The tokens that are not punctuation, in the sentences that have any."""

    places: NDArray[np.intp]
    """Each one's place among all the corpus's tokens."""
    offsets: NDArray[np.int64]
    stretches: NDArray[np.int32]
    """Equal for tokens of a sentence that no mark separates."""

    @classmethod
    def of(cls, corpus: Corpus, is_mark: NDArray[np.bool_] | None = None) -> "Bare":
        """`is_mark` says which tokens are punctuation. Without it, their characters do."""
        tokens = corpus.tokens
        if is_mark is None:
            is_mark = np.array(list(map(is_punctuation, corpus.words)), bool)[tokens]
        breaks = (
            is_mark & np.array([word not in _INNER_MARKS for word in corpus.words], bool)[tokens]
        )
        breaks[corpus.offsets[:-1]] = True
        places = np.flatnonzero(~is_mark)
        offsets = np.unique(np.searchsorted(places, corpus.offsets))
        return cls(places, offsets, breaks.cumsum(dtype=np.int32)[places])

    @cached_property
    def is_last(self) -> NDArray[np.bool_]:
        """Whether each token ends its stretch."""
        return np.diff(self.stretches, append=-1).astype(bool)

    @cached_property
    def is_first(self) -> NDArray[np.bool_]:
        return np.diff(self.stretches, prepend=-1).astype(bool)


def rarities(corpus: Corpus, bare: Bare) -> NDArray[np.float64]:
    """One over each bare token's frequency. Function classes are those that have little of it."""
    lower = corpus.respelled([word.lower() for word in corpus.words])
    return np.asarray(1 / lower.frequencies[lower.tokens[bare.places]])


def relative_means(
    values: NDArray[np.generic],
    groups: NDArray[np.integer],
    count: int,
    prior: float | NDArray[np.float64] = 1.0,
    strength: float = 5.0,
) -> NDArray[np.float64]:
    """By group, the mean of `values` over their mean in all groups, drawn towards `prior`."""
    relative = values.astype(np.float64)
    relative /= max(relative.sum() / max(len(relative), 1), 1e-12)
    sums, sizes = np.bincount(groups, relative, count), np.bincount(groups, minlength=count)
    return np.asarray((sums + strength * prior) / (sizes + strength))
