"""How words and classes are spread over a text, which shows something of their syntax."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.corpus.punctuation import StrippedText

# A rate is kept away from zero by this much before its logarithm is taken.
_RATE_FLOOR = 0.1
_DISPERSION_PSEUDO_COUNT = 5
_MAX_LOG_DISPERSION = 0.15
_PAIR_PSEUDO_COUNT = 3


def inverse_frequencies(corpus: Corpus, stripped: StrippedText) -> NDArray[np.float64]:
    """One over the count of each token's word, in any case. It is small for function words."""
    lower = corpus.respelled(list(map(lower_case, corpus.words)))
    return np.asarray(1 / lower.frequencies[lower.tokens[stripped.positions]])


def relative_means(
    values: NDArray[np.generic],
    groups: NDArray[np.integer],
    count: int,
    prior: float | NDArray[np.float64] = 1.0,
    strength: float = 5.0,
) -> NDArray[np.float64]:
    """The mean of `values` in each of `count` groups, divided by their mean in all groups.

    Each group is smoothed as if it had `strength` more members whose ratio is `prior`.
    """
    relative = values.astype(np.float64)
    mean = relative.sum() / max(len(relative), 1)
    relative /= max(mean, 1e-12)
    sums = np.bincount(groups, relative, count)
    sizes = np.bincount(groups, minlength=count)
    return np.asarray((sums + strength * prior) / (sizes + strength))


def log_rates(rates: NDArray[np.float64]) -> NDArray[np.float64]:
    """The logarithms of some `relative_means`."""
    return np.log(rates + _RATE_FLOOR)


def dispersion(
    classes: NDArray[np.integer], count: int, stripped: StrippedText
) -> NDArray[np.float64]:
    """From -1 to 1, whether each class is in fewer or more sentences than chance would give it.

    Verbs are in more, since most sentences have one and few have many.
    """
    lengths = np.diff(stripped.offsets)
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    present = np.unique(sentences * count + classes) % count
    observed = np.bincount(present, minlength=count)
    other_share = 1 - np.bincount(classes, minlength=count) / max(len(classes), 1)
    by_length = np.bincount(lengths)
    chance_present = 1 - other_share ** np.arange(len(by_length))[:, None]
    expected = (by_length[:, None] * chance_present).sum(axis=0)
    ratio = (observed + _DISPERSION_PSEUDO_COUNT) / (expected + _DISPERSION_PSEUDO_COUNT)
    return np.asarray(np.clip(np.log(ratio) / _MAX_LOG_DISPERSION, -1, 1))


def neighbours_pmi(
    classes: NDArray[np.integer], count: int, stripped: StrippedText
) -> NDArray[np.float64]:
    """The pointwise mutual information of one class and then another, within segments."""
    keys = classes[:-1].astype(np.int64) * count + classes[1:]
    pairs = np.bincount(keys[~stripped.is_last[:-1]], minlength=count * count).reshape(count, count)
    expected = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / max(pairs.sum(), 1)
    return np.asarray(np.log((pairs + _PAIR_PSEUDO_COUNT) / (expected + _PAIR_PSEUDO_COUNT)))
