"""What a word's spelling says of its tag.

Each tag generates the features of its word types independently, as in Clark (2003). Features are
counted over types, not tokens, since a new word resembles the rare words and not the common ones.
They overlap, so each is raised to a weight below one.
"""

import functools
import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case

# Each feature, with the power that it has for a word that is seen once. The powers were tuned on
# the five treebanks of docs/tag.md. The names are in saved models.
FEATURE_WEIGHTS = {
    "shape": 2.64,
    "suffix1": 0.19,
    "suffix2": 0.22,
    "suffix3": 0.19,
    "prefix3": 0.22,
    "length": 0.29,
    "made with": 0.48,  # the ending by which it is made from another word: walk + ed
    "takes": 0.24,  # an ending that makes another word of it: quick + ly
}
# A tag's odds of getting a word grow as this power of the types that it has: open classes attract.
ATTRACTION = 1.3

_PSEUDO_TYPES_PER_VALUE = 0.27
_LONGEST_ENDING = 4
_LONGEST_LENGTH = 8  # longer words share this value of the feature
_SHORTEST_STEM = 3
_LEAST_STEMS_OF_ENDING = 5
_LEAST_STEMS_OF_TAKEN_ENDING = 20


def fold_case(corpus: Corpus) -> Corpus:
    """The corpus with each word in lower case where that is its commoner spelling.

    A capital that starts a sentence or follows punctuation says nothing, and is not counted.
    """
    is_word = np.array([any(map(str.isalnum, word)) for word in corpus.words], bool)
    inside = np.zeros(len(corpus.words), np.int64)
    for _, tokens, offsets in corpus.parts():
        follows_word = np.roll(is_word[tokens], 1)
        follows_word[offsets[:-1]] = False
        np.add.at(inside, tokens[follows_word], 1)
    counts = dict(zip(corpus.words, corpus.frequencies.tolist(), strict=True))
    return corpus.respelled(
        [
            lower if counts.get(lower := lower_case(word), 0) > count else word
            for word, count in zip(corpus.words, inside.tolist(), strict=True)
        ]
    )


@functools.cache
def _kind(character: str) -> str:
    return unicodedata.category(character)[0]


def _shape(word: str) -> str:
    kinds = {"L"} if word.isalpha() else set(map(_kind, word))
    if "L" not in kinds:
        return "number" if "N" in kinds else "symbol" if "S" in kinds else "punctuation"
    case = "capital" if word[0].isupper() else "lower" if word[0].islower() else "caseless"
    digit = " digit" if "N" in kinds else ""
    punctuation = " punctuation" if "P" in kinds else ""
    return case + digit + punctuation


def _endings(word: str, vocabulary: Container[str]) -> list[str]:
    """The endings whose removal leaves a word of the vocabulary."""
    longest = min(_LONGEST_ENDING, len(word) - _SHORTEST_STEM)
    return [word[-size:] for size in range(1, longest + 1) if word[:-size] in vocabulary]


class Speller:
    """Gives the features of any word, from a vocabulary and how many stems take each ending."""

    def __init__(self, words: Sequence[str], endings: Mapping[str, int] | None = None) -> None:
        self._vocabulary = set(map(lower_case, words))
        if endings is None:
            counts = Counter(
                ending for word in self._vocabulary for ending in _endings(word, self._vocabulary)
            )
            endings = {
                end: counts[end] for end in sorted(counts) if counts[end] >= _LEAST_STEMS_OF_ENDING
            }
        self.endings = endings
        # A rare ending says more of a stem than a common one, so the rarest that it takes is kept.
        self._takes: dict[str, tuple[int, str]] = {}
        for word in self._vocabulary:
            for size in range(1, min(_LONGEST_ENDING, len(word) - _SHORTEST_STEM) + 1):
                stem, ending = word[:-size], word[-size:]
                if (stems := endings.get(ending, 0)) >= _LEAST_STEMS_OF_TAKEN_ENDING:
                    self._takes[stem] = min((stems, ending), self._takes.get(stem, (stems, ending)))

    def features(self, word: str) -> tuple[str, ...]:
        """One value for each of FEATURE_WEIGHTS."""
        lower = lower_case(word)
        own_ending = max(
            filter(self.endings.__contains__, _endings(lower, self._vocabulary)),
            key=lambda ending: self.endings[ending] * 3 ** len(ending),
            default="",
        )
        length = str(min(len(word), _LONGEST_LENGTH))
        _, takes = self._takes.get(lower, (0, ""))
        return (
            _shape(word),
            lower[-1:],
            lower[-2:],
            lower[-3:],
            lower[:3],
            length,
            own_ending,
            takes,
        )


@dataclass(frozen=True)
class Spelling:
    """A vocabulary's features as `_ext/tagging/classes.pyx` takes them.

    The values of all features are numbered in one sequence.
    """

    endings: Mapping[str, int]
    values: list[str]
    """Each value, written as `feature:value`."""
    features: NDArray[np.int32]
    weights: NDArray[np.float32]
    strengths: NDArray[np.float32]
    priors: NDArray[np.float32]

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spelling":
        speller = Speller(words)
        values: list[str] = []
        features = np.empty((len(words), len(FEATURE_WEIGHTS)), np.int32)
        numbers: list[dict[str, int]] = [{} for _ in FEATURE_WEIGHTS]
        for index, word in enumerate(words):
            features[index] = [
                seen.setdefault(value, len(seen))
                for seen, value in zip(numbers, speller.features(word), strict=True)
            ]
        strengths, priors = [], []
        for column, (name, seen) in enumerate(zip(FEATURE_WEIGHTS, numbers, strict=True)):
            strengths.append(_PSEUDO_TYPES_PER_VALUE * len(seen) * (2 if name == "shape" else 1))
            priors.append(strengths[-1] * np.bincount(features[:, column]) / len(words))
            features[:, column] += len(values)
            values += [f"{name}:{value}" for value in seen]
        return cls(
            speller.endings,
            values,
            features,
            np.array(list(FEATURE_WEIGHTS.values()), np.float32),
            np.array(strengths, np.float32),
            np.concatenate(priors, dtype=np.float32),
        )

    def feature(self, name: str) -> NDArray[np.int32]:
        """Each word's value of one feature, as an index of `values`."""
        return self.features[:, list(FEATURE_WEIGHTS).index(name)]

    def _counts(self, shares: NDArray[np.float32]) -> NDArray[np.float32]:
        counts = np.empty((len(self.values), shares.shape[1]), np.float32)
        for tag, column in enumerate(shares.T):
            weights = np.repeat(column, self.features.shape[1])
            counts[:, tag] = np.bincount(self.features.ravel(), weights, len(self.values))
        return counts

    def log_odds(self, shares: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
        """By tag: the log-odds for a new word, and what each value adds to them.

        `shares[word, tag]` is the share of the word's tokens that have the tag.
        """
        types = shares.sum(axis=0, dtype=np.float64)
        feature_of = np.empty(len(self.values), np.intp)
        feature_of[self.features] = np.arange(self.features.shape[1])
        alike = self._counts(shares) + self.priors[:, None]
        added = np.log(alike / (types + self.strengths[feature_of, None]))
        added *= self.weights[feature_of, None]
        return (ATTRACTION * np.log1p(types)).astype(np.float32), added.astype(np.float32)

    def held_out_log_odds(self, shares: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
        """By word and tag, from the other words alone: the size term and the spelling term."""
        types = np.maximum(shares.sum(axis=0, dtype=np.float64).astype(np.float32) - shares, 0)
        counts = self._counts(shares)
        spelling = np.zeros_like(shares)
        for values, weight, strength in zip(
            self.features.T, self.weights, self.strengths, strict=True
        ):
            alike = np.maximum(counts[values] - shares, 0) + self.priors[values, None]
            spelling += weight * np.log(alike / (types + strength))
        return ATTRACTION * np.log1p(types), spelling
