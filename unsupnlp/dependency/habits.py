"""Soft preferences among classes that have no known names, from how each behaves in the text.

Three habits show without any tree. A function class has few rare words, and heads little. A verb
class is spread over more sentences than chance would give it, since most have one verb and few
have many. And a class that often stands next to a mark tends to follow its head.
"""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus.punctuation import Bare, rarities, relative_means
from unsupnlp.dependency.units import Tagged, Units

# A class whose words have this share of the usual rarity is half a function class.
_FUNCTION_RARITY = 0.25
_MOST_SPREAD = 0.15


def habit_weights(
    text: Tagged, bare: Bare, units: Units, tokens: NDArray[np.int32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By side, head unit and dependent unit; and by root."""
    classes, count = units.class_of[tokens], len(units.classes)

    def by_class(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return relative_means(values, classes, count)[units.class_of]

    def log_rate(flags: NDArray[np.bool_]) -> NDArray[np.float64]:
        return np.log(relative_means(flags, tokens, len(units), by_class(flags), 30) + 0.1)

    function = 1 / (1 + (by_class(rarities(text.words, bare)) / _FUNCTION_RARITY) ** 2)
    spread = np.log(_spread(classes, count, bare)).clip(-_MOST_SPREAD, _MOST_SPREAD) / _MOST_SPREAD
    verbal = spread[units.class_of] * (1 - function)
    opens, closes = log_rate(bare.is_first), log_rate(bare.is_last)
    # Log-weights, each tuned on treebanks of six languages.
    as_head = -3 * function + 0.75 * verbal - 0.2 * opens
    as_root = -4 * function + 2 * verbal
    rightward = 0.3 * (closes + opens) + 0.2 * closes[:, None]
    arcs = as_head[:, None] + 0.2 * np.outer(closes, function)
    return np.exp([arcs - rightward, arcs + rightward]), np.exp(as_root)


def _spread(classes: NDArray[np.intp], count: int, bare: Bare) -> NDArray[np.float64]:
    """By class, the sentences that have it, over those that would if its tokens fell at random."""
    lengths = np.diff(bare.offsets)
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    found = np.bincount(np.unique(sentences * count + classes) % count, minlength=count)
    absent = 1 - np.bincount(classes, minlength=count) / len(classes)
    by_length = np.bincount(lengths)
    expected = (by_length[:, None] * (1 - absent ** np.arange(len(by_length))[:, None])).sum(axis=0)
    return np.asarray((found + 5) / (expected + 5))
