"""Soft preferences among classes that have no known names, from how each is distributed.

Three things show without any tree. A function class has few rare words, and heads little. A verb
class is dispersed over more sentences than chance would give it, since most have one verb and few
have many. And a class that often stands next to punctuation tends to follow its head.
"""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.corpus.rates import inverse_frequencies, relative_means
from unsupnlp.dependency.tables import Barriers, Preferences
from unsupnlp.dependency.units import Tagged, Units

# A class whose words have this share of the usual inverse frequency is half a function class.
_FUNCTION_RARITY = 0.25
_MAX_LOG_DISPERSION = 0.15
_DISPERSION_PSEUDO_COUNT = 5
# A unit's rate at the edges of segments backs off to its class's, and is kept away from zero.
_EDGE_RATE_STRENGTH = 30
_EDGE_RATE_FLOOR = 0.1

# Log-weights, tuned for UAS on the UD treebanks of six languages: en, de, fi, tr, zh and vi.
_FUNCTION_AS_HEAD = -3
_VERB_AS_HEAD = 0.75
_INITIAL_AS_HEAD = -0.2
_FUNCTION_AS_ROOT = -4
_VERB_AS_ROOT = 2
_EDGE_FOLLOWS_HEAD = 0.3
_FINAL_HEAD_TAKES_RIGHT = 0.2
_FINAL_HEAD_TAKES_FUNCTION = 0.2
# A few sentences show none of these, and their trees become chains that run either way by chance.
# Heads more often follow their dependents, so that is preferred, ever less as the tokens grow.
# Tuned on 5 to 100 sentences of seven languages.
_HEAD_FOLLOWS_TOKENS = 300, 1000
_HEAD_FOLLOWS = 0.4, 0


def distributional_preferences(
    text: Tagged, stripped: StrippedText, units: Units, tokens: NDArray[np.int32]
) -> Preferences:
    """Guess which units make good heads and roots. `tokens` has each stripped token's unit."""
    classes = units.class_of[tokens]
    class_count = len(units.classes)

    def class_rate(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return relative_means(values, classes, class_count)[units.class_of]

    def log_rate(flags: NDArray[np.bool_]) -> NDArray[np.float64]:
        rate = relative_means(flags, tokens, len(units), class_rate(flags), _EDGE_RATE_STRENGTH)
        return np.log(rate + _EDGE_RATE_FLOOR)

    # How much each unit is like a function word, a verb, and a segment's first or last word.
    rarity = class_rate(inverse_frequencies(text.words, stripped))
    function = 1 / (1 + (rarity / _FUNCTION_RARITY) ** 2)
    dispersion = np.log(_dispersion(classes, class_count, stripped))
    dispersion = dispersion.clip(-_MAX_LOG_DISPERSION, _MAX_LOG_DISPERSION) / _MAX_LOG_DISPERSION
    verb = dispersion[units.class_of] * (1 - function)
    initial = log_rate(stripped.is_first)
    final = log_rate(stripped.is_last)

    as_head = _FUNCTION_AS_HEAD * function + _VERB_AS_HEAD * verb + _INITIAL_AS_HEAD * initial
    as_root = _FUNCTION_AS_ROOT * function + _VERB_AS_ROOT * verb
    rightward = _EDGE_FOLLOWS_HEAD * (final + initial) + _FINAL_HEAD_TAKES_RIGHT * final[:, None]
    rightward -= np.interp(len(tokens), _HEAD_FOLLOWS_TOKENS, _HEAD_FOLLOWS)
    arcs = as_head[:, None] + _FINAL_HEAD_TAKES_FUNCTION * np.outer(final, function)
    return Preferences(
        np.exp([arcs - rightward, arcs + rightward]), np.exp(as_root), Barriers.none(class_count)
    )


def _dispersion(
    classes: NDArray[np.intp], class_count: int, stripped: StrippedText
) -> NDArray[np.float64]:
    """How many sentences have each class, over how many would if its tokens fell at random."""
    lengths = np.diff(stripped.offsets)
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    present = np.unique(sentences * class_count + classes) % class_count
    observed = np.bincount(present, minlength=class_count)
    other_share = 1 - np.bincount(classes, minlength=class_count) / len(classes)
    by_length = np.bincount(lengths)
    chance_present = 1 - other_share ** np.arange(len(by_length))[:, None]
    expected = (by_length[:, None] * chance_present).sum(axis=0)
    return np.asarray((observed + _DISPERSION_PSEUDO_COUNT) / (expected + _DISPERSION_PSEUDO_COUNT))
