"""What a text shows of each unit without any tag or tree, in terms that any language has.

Function words are common, and their classes have few rare words. Verbs are dispersed over more
sentences than chance would give them. A conjunction stands between two words of one class. A
preposition often follows punctuation, and never precedes it. `guesses.py` weighs such traits.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.corpus.rates import (
    dispersion,
    inverse_frequencies,
    log_rates,
    neighbours_pmi,
    relative_means,
)
from unsupnlp.dependency.units import Units

Values = NDArray[np.float64]
Traits = dict[str, Values]
"""By its name, each unit's value of a trait. Most lie between -2 and 2."""

# A change to any of these numbers needs `benchmarks/fit_guesses.py` to be run again.
# A class whose words have this share of the usual inverse frequency is half a function class.
_FUNCTION_RARITY = 0.25
# How many pseudo-counts a unit's rate, or its mean, takes from its class's.
_RATE_STRENGTH = 30
_MEAN_STRENGTH = 3
# Rarer words count as this share of the text, so that a long text is like a short one.
_LEAST_SHARE = 5e-5
_COMMON_SHARE = 1e-3
_STEM_LETTERS = 5
_NEAR = 2, 3


@dataclass(frozen=True, eq=False)
class UnitText:
    """A text without its punctuation, as units."""

    words: Corpus
    stripped: StrippedText
    units: Units
    tokens: NDArray[np.int32]
    """Each stripped token's unit."""

    def traits(self) -> Traits:
        """All that needs no guess at other words' tags."""
        return self._frequencies() | self._spellings() | self._places() | self._company()

    def neighbours(self, kinds: Mapping[str, Values]) -> Traits:
        """How often each unit stands after and before words of some kinds, within a segment.

        For each kind, `kinds` says how much each unit is of it.
        """
        traits: Traits = {}
        for name, values in kinds.items():
            traits |= self._beside(name, values[self.tokens])
        return traits

    @cached_property
    def _classes(self) -> NDArray[np.intp]:
        return self.units.class_of[self.tokens]

    def _class_rate(self, values: NDArray[np.generic]) -> Values:
        return relative_means(values, self._classes, len(self.units.classes))[self.units.class_of]

    def _log_rate(self, values: NDArray[np.generic]) -> Values:
        """How much greater the tokens' `values` are in each unit than in the whole text."""
        prior = self._class_rate(values)
        return log_rates(
            relative_means(values, self.tokens, len(self.units), prior, _RATE_STRENGTH)
        )

    def _mean(self, values: Values) -> Values:
        """The mean of the tokens' `values`, which are not negative, in each unit."""
        prior = self._class_rate(values)
        relative = relative_means(values, self.tokens, len(self.units), prior, _MEAN_STRENGTH)
        return np.asarray(relative * values.mean())

    def _of_tokens(self, by_word: Sequence[float]) -> Values:
        return np.array(by_word, np.float64)[self.words.tokens[self.stripped.positions]]

    def _beside(self, name: str, values: Values) -> Traits:
        return {
            f"after {name}": self._log_rate(np.roll(values, 1) * ~self.stripped.is_first),
            f"before {name}": self._log_rate(np.roll(values, -1) * ~self.stripped.is_last),
        }

    def _frequencies(self) -> Traits:
        inverses = inverse_frequencies(self.words, self.stripped)
        rarity = self._class_rate(inverses)
        function = 1 / (1 + (rarity / _FUNCTION_RARITY) ** 2)
        shares = (1 / inverses / len(inverses)).clip(_LEAST_SHARE)
        log_shares = self._mean(np.log(shares / _LEAST_SHARE)) + np.log(_LEAST_SHARE)
        sizes = np.bincount(self._classes, minlength=len(self.units.classes))
        return {
            "function class": function,
            "rare class": log_rates(rarity),
            "large class": log_rates(sizes / sizes.mean())[self.units.class_of],
            "common word": (log_shares - np.log(_COMMON_SHARE)) / 2,
            **self._beside("rare word", inverses),
            **self._beside("function class", function[self.tokens]),
        }

    def _spellings(self) -> Traits:
        words = self.words.words
        lower = list(map(lower_case, words))
        stems = Counter(word[:_STEM_LETTERS] for word in set(lower))
        lengths = self._of_tokens(list(map(len, words)))
        has_capital = self._of_tokens([word[:1].isupper() for word in words])
        has_digit = self._of_tokens([any(map(str.isdigit, word)) for word in words])
        stem_sharers = self._of_tokens([stems[word[:_STEM_LETTERS]] for word in lower])
        return {
            "long": 2 * log_rates(self._mean(lengths) / max(lengths.mean(), 1)),
            "capital": 3 * self._mean(has_capital * ~self.stripped.starts_sentence),
            "digit": 3 * self._mean(has_digit),
            "shared stem": 2 * self._log_rate(np.log(stem_sharers + 0.3)),
        }

    def _places(self) -> Traits:
        stripped = self.stripped
        dispersed = dispersion(self._classes, len(self.units.classes), stripped)
        return {
            "starts segment": self._log_rate(stripped.is_first),
            "ends segment": self._log_rate(stripped.is_last),
            "starts sentence": self._log_rate(stripped.starts_sentence),
            "ends sentence": self._log_rate(stripped.ends_sentence),
            "dispersed": dispersed[self.units.class_of],
        }

    def _company(self) -> Traits:
        classes, stripped = self._classes, self.stripped
        count, class_of = len(self.units.classes), self.units.class_of
        sentences = stripped.starts_sentence.cumsum()
        recurs = sum(
            (classes == np.roll(classes, apart)) & (sentences == np.roll(sentences, apart))
            for apart in _NEAR
        )
        class_shares = np.bincount(classes)[classes] / len(classes)
        # How much a class tells of the class before it, and of that after it.
        pmi = neighbours_pmi(classes, count, stripped)[classes[:-1], classes[1:]]
        inside = ~stripped.is_last[:-1]

        def mean_pmi(own: NDArray[np.intp]) -> Values:
            pairs = np.bincount(own, inside, count) + _MEAN_STRENGTH
            return np.asarray(np.bincount(own, pmi * inside, count) / pairs)[class_of]

        return {
            "between like classes": self._log_rate(np.roll(classes, 1) == np.roll(classes, -1)),
            "recurs nearby": 2 * log_rates(self._class_rate(recurs / class_shares)),
            "selects previous": mean_pmi(classes[1:]),
            "selects next": mean_pmi(classes[:-1]),
        }
