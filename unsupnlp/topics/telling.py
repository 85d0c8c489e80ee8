"""The words that say what a topic is about, from the model's counts alone and with no stop list.

A word's score in topic k is (P(k | word) - P(k)) ln(1 + count): it is high if the word is both the
topic's own and well attested. That is not enough in a topic that gathers function words, so those
are found too. Under the model, the rate of a word varies over documents with a squared coefficient
of variation of

    (sum over k of P(k | word)^2 / P(k) - 1) / (sum of alpha + 1)

A function word is a frequent one whose rate varies little.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.topics.model import TopicModel

# These were tuned by reading topics of the Brown Corpus, of German news and of a New Testament.
_FREQUENT_RATE = 1e-3
_LEAST_FREQUENT_COUNT = 3
_LITTLE_VARIATION = 0.2
# In short documents every rate varies. So a word is suspect too if it is among the commonest, and
# no topic has this share of it.
_EXCLUSIVE_SHARE = 0.8
_SUSPECT_VOCABULARY_SHARE = 0.05
# If all those have this share of the tokens, the text is unfiltered. Then the suspects are function
# words, and so are the very commonest, such as pronouns, which vary with the genre.
_UNFILTERED_SHARE = 0.15
_COMMONEST_VOCABULARY_SHARE = 0.01
_MOST_COMMONEST = 50

# A topic that is the whole text has each word at its usual rate, but for rounding.
_ROUNDING = 1e-6


def telling_words(model: TopicModel) -> Iterator[NDArray[np.intp]]:
    """For each topic, the numbers of its words from the most telling down.

    Function words are left out, unless the topic has nothing else.
    """
    frequencies = model.counts.sum(axis=1, dtype=float)
    frequencies += model.class_counts.sum(axis=1, dtype=float)
    is_function = _function_words(model, frequencies)
    for column, size in zip(model.counts.T, model.sizes, strict=True):
        used = np.flatnonzero(column)
        counts = column[used]
        excess = counts / frequencies[used] - size / max(frequencies.sum(), 1)
        scores = np.maximum(excess, _ROUNDING) * np.log1p(counts)
        order = np.argsort(-scores, kind="stable")
        ranked = used[order[excess[order] > -_ROUNDING]]
        content = ranked[~is_function[ranked]]
        yield content if len(content) else ranked


def _function_words(model: TopicModel, frequencies: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each word, whether it is a function word."""
    tokens = max(frequencies.sum(), 1)
    frequent = np.flatnonzero(frequencies >= max(_FREQUENT_RATE * tokens, _LEAST_FREQUENT_COUNT))
    shares = model.sizes / tokens
    given_word = model.counts[frequent] / frequencies[frequent, None]
    chi_squared = ((given_word - shares) ** 2 / shares.clip(_ROUNDING)).sum(axis=1)
    variations = chi_squared / (model.alpha.sum() + 1)
    is_function = np.zeros(len(frequencies), bool)
    is_function[frequent] = variations < _LITTLE_VARIATION

    commonest = np.argsort(-frequencies, kind="stable")[:_MOST_COMMONEST]
    common = commonest[: int(_SUSPECT_VOCABULARY_SHARE * len(frequencies))]
    is_suspect = is_function.copy()
    is_suspect[common] |= model.counts[common].max(axis=1) < _EXCLUSIVE_SHARE * frequencies[common]
    if frequencies[is_suspect].sum() < _UNFILTERED_SHARE * tokens:
        return is_function
    is_suspect[commonest[: int(_COMMONEST_VOCABULARY_SHARE * len(frequencies))]] = True
    return is_suspect
