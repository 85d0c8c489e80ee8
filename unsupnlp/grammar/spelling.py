"""P(tag | spelling), by logistic regression on the treebank's rare words. No list is built in."""

import functools
import itertools
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.softmax import adagrad_epoch
from unsupnlp._ext.shared.build import padded_width
from unsupnlp.corpus import lower_case

# A word, and whether it is a capitalised one that starts its sentence.
Token = tuple[str, bool]

# AdaGrad's passes, its first learning rate, and what its sums of squares start from.
_EPOCHS = 4
_RATE = 0.3
_FIRST_SQUARE = 0.5


@functools.cache
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM":
        return "X" if category == "Lu" else "x"
    return "9" if category[0] == "N" else character


def shape(word: str) -> str:
    """The kinds of character in a word, without repeats: Xx-9 for Apollo-11."""
    if word.isalpha() and word.islower():
        return "x"
    return "".join(kind for kind, _ in itertools.groupby(map(_kind, word[:40])))[:4]


def _stem_and_suffix(word: str, usual_tags: Mapping[str, int]) -> str:
    """If the word is a known one with a short suffix, that one's tag and the suffix."""
    for size in range(1, min(5, len(word) - 2)):
        if word[:-size] in usual_tags:
            return f"{usual_tags[word[:-size]]} {word[-size:]}"
    return ""


def features(token: Token, usual_tags: Mapping[str, int]) -> list[str]:
    """The names of a token's features. `usual_tags` gives each known word's commonest tag."""
    word, is_initial = token
    lower = lower_case(word)
    form = f"{shape(word)} {is_initial:d}"
    other_case = lower if lower != word else word.capitalize()
    has_case = lower != word.upper()
    other_case_tag = usual_tags.get(other_case, "") if has_case else ""
    return [
        "any",
        f"shape {form}",
        f"length {min(len(word), 8)} {form[0]}",
        f"made {_stem_and_suffix(lower, usual_tags)}",
        f"other case {other_case_tag} {form}",
        f"ending {form} {lower[-1:]}",
        *(f"suffix{size} {lower[-size:]}" for size in (1, 2, 3, 4)),
        *(f"prefix{size} {lower[:size]}" for size in (2, 4)),
    ]


FEATURES = len(features(("a", False), {}))


@dataclass(frozen=True, eq=False)
class Guesser:
    """Guesses the tags of rare and unknown words."""

    names: list[str]
    costs: NDArray[np.float32]
    """By feature and tag, what it takes from the tag's log-odds. Row 0 is any unseen feature's."""

    @classmethod
    def fitted(
        cls, tokens: Sequence[Token], targets: NDArray[np.float32], usual_tags: Mapping[str, int]
    ) -> "Guesser":
        """Train a guesser. `targets` has each token's weight under each tag."""
        described = [features(token, usual_tags) for token in tokens]
        counts = Counter(itertools.chain.from_iterable(described))
        names = ["", *(name for name, count in counts.items() if count > 1)]
        numbers = _numbered(described, dict(zip(names, itertools.count())))
        weights = np.zeros((len(names), padded_width(targets.shape[1])), np.float32)
        squares = np.full_like(weights, _FIRST_SQUARE)
        random = np.random.default_rng(0)
        for epoch in range(_EPOCHS if tokens else 0):
            order = random.permutation(len(tokens))
            adagrad_epoch(weights, squares, numbers, targets, order, _RATE * (1 - epoch / _EPOCHS))
        weights = weights[:, : targets.shape[1]]
        return cls(names, weights.max(axis=1, keepdims=True) - weights)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.names, itertools.count()))

    def numbered(self, token: Token, usual_tags: Mapping[str, int]) -> list[int]:
        """The token's features, as rows of `costs`."""
        return [self._numbers.get(name, 0) for name in features(token, usual_tags)]

    def guess(self, numbers: NDArray[np.int32]) -> NDArray[np.float64]:
        """P(tag | spelling), from a row of numbered features for each token."""
        costs = self.costs[numbers].sum(axis=1, dtype=np.float64)
        odds = np.exp(costs.min(axis=1, keepdims=True) - costs)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _numbered(described: list[list[str]], numbers: Mapping[str, int]) -> NDArray[np.int32]:
    names = itertools.chain.from_iterable(described)
    found = np.fromiter(map(numbers.get, names, itertools.repeat(0)), np.int32)
    return found.reshape(len(described), FEATURES)
