"""Text with its punctuation taken out and kept as boundaries, for models that learn structure."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus

# These stand inside a phrase as often as between two, so they end no segment.
_PHRASE_INTERNAL = frozenset("-‐/'’%")


def is_punctuation(word: str) -> bool:
    if word.isalnum():  # most words, and quickly seen
        return False
    return all(character == "`" or unicodedata.category(character)[0] == "P" for character in word)


@dataclass(frozen=True)
class StrippedText:
    """The tokens of a corpus that are not punctuation.

    A *segment* is a run of them in one sentence, with no phrasal punctuation between.
    """

    positions: NDArray[np.intp]
    """Each token's index among all the corpus's tokens."""
    offsets: NDArray[np.int64]
    """Where sentences start and end. Those that are all punctuation are left out."""
    segments: NDArray[np.int32]
    """The number of each token's segment."""

    @classmethod
    def of(cls, corpus: Corpus, punctuation: NDArray[np.bool_] | None = None) -> "StrippedText":
        """Strip the tokens that `punctuation` flags, or by default those spelled as punctuation."""
        tokens = corpus.tokens
        if punctuation is None:
            punctuation = np.array(list(map(is_punctuation, corpus.words)), bool)[tokens]
        can_break = np.array([word not in _PHRASE_INTERNAL for word in corpus.words], bool)
        starts_segment = punctuation & can_break[tokens]
        starts_segment[corpus.offsets[:-1]] = True
        positions = np.flatnonzero(~punctuation)
        offsets = np.unique(np.searchsorted(positions, corpus.offsets))
        return cls(positions, offsets, starts_segment.cumsum(dtype=np.int32)[positions])

    @cached_property
    def is_first(self) -> NDArray[np.bool_]:
        """Whether each token starts its segment."""
        return np.diff(self.segments, prepend=-1).astype(bool)

    @cached_property
    def is_last(self) -> NDArray[np.bool_]:
        """Whether each token ends its segment."""
        return np.diff(self.segments, append=-1).astype(bool)

    @cached_property
    def starts_sentence(self) -> NDArray[np.bool_]:
        """Whether each token is the first of its sentence."""
        flags = np.zeros(len(self.positions), bool)
        flags[self.offsets[:-1]] = True
        return flags

    @cached_property
    def ends_sentence(self) -> NDArray[np.bool_]:
        """Whether each token is the last of its sentence."""
        return np.roll(self.starts_sentence, -1)
