"""Whether a sentence is in the language of most of its side, by character models of its words.

The training text may itself hold other languages, which a model of all of it would pass. So they
are looked for in the sample that the aligner keeps. The suspects are the sentences that such a
model explains least, or best, beside letter frequencies: another language in the same script, or in
another. Then, in turn, each half of the sample judges the other. A sentence is foreign if the mere
letter frequencies of a group of suspects explain it better than the full model of the rest. That
test passes formulas and odd topics, which a full model of the suspects would learn by heart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.parameters import Vector
from unsupnlp.alignment.seen import Bags
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.language_model.model import LanguageModel
from unsupnlp.language_model.weighted import WeightedSpellings, each_alone

Mask = NDArray[np.bool_]

# These were tuned on the news pairs of docs/filtering.md.
_ORDER = 4
_SUSPECT_SHARE = 0.08
_LEAST_SUSPECT_LETTERS = 20
_ROUNDS = 4
_LEAST_FOREIGN_SENTENCES = 3
# Rarer words would only slow the start. Longer ones are addresses and the like.
_MOST_WORDS = 40_000
_LONGEST_WORD = 60


def is_spelled(word: str) -> bool:
    """Whether a word can show its language."""
    return len(word) <= _LONGEST_WORD and any(map(str.isalpha, word))


def log_probabilities(models: Sequence[LanguageModel], words: Sequence[str]) -> Vector:
    """By model and word, in nats."""
    sentences = each_alone(words)
    return np.array([model.score_words(sentences)[0] for model in models]) * math.log(10)


@dataclass(frozen=True)
class Language:
    """Character models of one side's words."""

    own: LanguageModel
    rivals: list[LanguageModel]
    """Its letter frequencies, which stand for any unknown language; and each one that was found."""

    @classmethod
    def learned(cls, vocabulary: Vocabulary, sample: Bags) -> "Language | None":
        """None if the side has no letters."""
        commonest = np.argsort(-vocabulary.frequencies, kind="stable")[:_MOST_WORDS]
        numbers = np.union1d(commonest, sample.words)
        numbers = numbers[[is_spelled(vocabulary.words[number]) for number in numbers.tolist()]]
        if not len(numbers):
            return None
        words = [vocabulary.words[number] for number in numbers.tolist()]
        places = np.full(len(vocabulary.words), -1)
        places[numbers] = np.arange(len(numbers))
        search = _Search(words, places[sample.words], sample)
        frequencies = vocabulary.frequencies[numbers].astype(np.float64)
        foreign = search.foreign_groups(frequencies)
        if foreign:
            frequencies *= search.native_shares(foreign)
        rivals = [search.spellings.model(search.counts(group)) for group in foreign]
        return cls(
            search.spellings.model(frequencies), [search.letters.model(frequencies), *rivals]
        )


class _Search:
    """Sorts the sentences of a sample by language. A group is a mask over them."""

    def __init__(self, words: list[str], tokens: NDArray[np.intp], sample: Bags) -> None:
        """`tokens` are the sample's, as indices of `words`, or -1."""
        self.spellings, self.letters = WeightedSpellings(words, _ORDER), WeightedSpellings(words, 1)
        self._tokens, self._owners = tokens[tokens >= 0], sample.owners[tokens >= 0]
        self._words, self._sentences = len(words), len(sample.offsets) - 1
        self._lengths = self._by_sentence(np.array([len(word) + 1.0 for word in words]))

    def _by_sentence(self, by_word: Vector) -> Vector:
        return np.bincount(self._owners, by_word[self._tokens], self._sentences).astype(np.float64)

    def counts(self, group: Mask) -> Vector:
        return np.bincount(self._tokens[group[self._owners]], minlength=self._words).astype(float)

    def _under(self, model: WeightedSpellings, weights: Vector) -> Vector:
        return self._by_sentence(model.log_probabilities(weights))

    def foreign_groups(self, frequencies: Vector) -> list[Mask]:
        is_long = self._lengths > _LEAST_SUSPECT_LETTERS
        if not is_long.any():
            return []
        gains = self._under(self.spellings, frequencies) - self._under(self.letters, frequencies)
        rates = gains / self._lengths.clip(1)
        low, high = np.quantile(rates[is_long], [_SUSPECT_SHARE, 1 - _SUSPECT_SHARE])
        groups = np.array([rates < low, rates > high]) & is_long
        for turn in range(_ROUNDS):
            judges = np.arange(self._sentences) % 2 == turn % 2
            found = np.full((1 + len(groups), self._sentences), -np.inf)
            found[0] = self._under(self.spellings, self.counts(judges & ~groups.any(axis=0)))
            for row, group in enumerate(groups & judges, 1):
                if group.any():
                    found[row] = self._under(self.letters, self.counts(group))
            judged = found.argmax(axis=0) == np.arange(1, len(found))[:, None]
            groups = np.where(judges, groups, judged & is_long)
        natives = np.count_nonzero(is_long & ~groups.any(axis=0))
        return [group for group in groups if _LEAST_FOREIGN_SENTENCES <= group.sum() < natives]

    def native_shares(self, foreign: list[Mask]) -> Vector:
        """For each word, the probability that a sighting of it is in the side's own language."""
        joint = [
            self.spellings.log_probabilities(self.counts(group)) + np.log(group.sum())
            for group in [~np.any(foreign, axis=0), *foreign]
        ]
        return np.asarray(np.exp(joint[0] - np.logaddexp.reduce(joint)))
