"""A text with its classes, read in the direction in which its phrases branch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.corpus.rates import inverse_frequencies, relative_means

# How many tokens' worth of its class's rate a word's own rate is smoothed with.
_CLASS_STRENGTH = 20


def branches_right(corpus: Corpus) -> bool:
    """Whether segments start with commoner words than they end with."""
    stripped = StrippedText.of(corpus)
    rarity = np.log(inverse_frequencies(corpus, stripped))
    return bool(rarity[stripped.is_first].sum() <= rarity[stripped.is_last].sum())


@dataclass(frozen=True, eq=False)
class OrientedText:
    """The tokens that are not punctuation. They are in reverse order if phrases branch left."""

    stripped: StrippedText
    words: NDArray[np.int64]
    """In lower case."""
    classes: NDArray[np.intp]
    inverse_frequencies: NDArray[np.float64]

    @classmethod
    def of(cls, corpus: Corpus, classes: NDArray[np.uint16], rightward: bool) -> "OrientedText":
        stripped = StrippedText.of(corpus)
        if not rightward:
            offsets = len(stripped.positions) - stripped.offsets[::-1]
            stripped = StrippedText(stripped.positions[::-1], offsets, stripped.segments[::-1])
        lower = corpus.respelled(list(map(lower_case, corpus.words)))
        words = lower.tokens[stripped.positions].astype(np.int64)
        own_classes = classes[stripped.positions].astype(np.intp)
        return cls(stripped, words, own_classes, inverse_frequencies(corpus, stripped))

    @cached_property
    def class_count(self) -> int:
        return int(self.classes.max(initial=0)) + 1

    def class_rate(self, values: NDArray[np.generic]) -> NDArray[np.float64]:
        """For each token, the mean of `values` in its class over their mean in the whole text."""
        return relative_means(values, self.classes, self.class_count)[self.classes]

    def word_rate(self, values: NDArray[np.generic]) -> NDArray[np.float64]:
        """As `class_rate`, for each token's word in that class. A rare word's is its class's."""
        firsts, entries = self._entries
        prior = self.class_rate(values)[firsts]
        return relative_means(values, entries, len(firsts), prior, _CLASS_STRENGTH)[entries]

    @cached_property
    def _entries(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The first token of each pair of word and class, and each token's pair."""
        keys = self.words * self.class_count + self.classes
        _, firsts, entries = np.unique(keys, return_index=True, return_inverse=True)
        return firsts, entries
