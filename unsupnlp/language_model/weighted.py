"""Character models of one list of words, quickly, under any weights of those words."""

from collections.abc import Sequence

import numpy as np

from unsupnlp._ext.language_model.trie import GramIndex
from unsupnlp.formats.columns import Lists
from unsupnlp.language_model.counting import count_grams
from unsupnlp.language_model.grams import (
    FIRST_WORD,
    START,
    Interpolated,
    Vector,
    with_boundaries,
)
from unsupnlp.language_model.ladder import backing_off, encoded
from unsupnlp.language_model.model import LanguageModel

_DISCOUNT = 0.75


def each_alone(words: Sequence[str]) -> Lists:
    """The words as sentences of one word, which is how these models take them."""
    return Lists.of([word] for word in words)


class WeightedSpellings:
    """Interpolated absolute discounting (Ney et al. 1994), which allows fractions of counts."""

    def __init__(self, words: Sequence[str], order: int) -> None:
        """There must be a word, and none may be blank."""
        corpus = encoded([each_alone(words)], "characters")
        self._grams, _ = count_grams(corpus, order)
        text = with_boundaries(FIRST_WORD + corpus.tokens, corpus.offsets)
        is_predicted = text != START
        self._words = len(words)
        self._owners = (np.cumsum(~is_predicted) - 1)[is_predicted]
        places = [text]
        for keys in self._grams.keys[1:]:
            places.append(GramIndex(keys, len(self._grams.keys[0])).find(text, places[-1]))
        self._places = [level[is_predicted] for level in places]
        """By level, the gram that ends at each letter or end of a word, or -1."""

    def _interpolated(self, weights: Vector) -> Interpolated:
        by_place = weights[self._owners]
        counts = [
            np.bincount(places + 1, by_place, len(keys) + 1)[1:].astype(np.float64)
            for places, keys in zip(self._places, self._grams.keys, strict=True)
        ]
        kept = [(own - _DISCOUNT).clip(0) for own in counts]
        return self._grams.interpolated(counts, kept, [0] * len(counts))

    def log_probabilities(self, weights: Vector) -> Vector:
        """Each of the words' natural log-probability, under `model(weights)`."""
        probabilities, _ = self._interpolated(weights)
        found = np.zeros(len(self._owners))
        for places, own in zip(self._places, probabilities, strict=True):
            found = np.where(places < 0, found, np.log(own)[places])
        return np.bincount(self._owners, found, self._words).astype(np.float64)

    def model(self, weights: Vector) -> LanguageModel:
        """The model of a text that has each word as often as its weight says."""
        return backing_off(self._grams, *self._interpolated(weights), {"unit": "characters"})
