"""Three estimators of a held-out document's log-likelihood under a topic model.

The likelihood sums over every choice of topics, so it can only be estimated. Wallach et al. (2009)
compare the ways to do so.
"""

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.topics.chains import CHAINS, Chains
from unsupnlp.topics.model import TopicModel

Tokens = NDArray[np.int32]
Proportions = NDArray[np.float32]  # a row for each topic, and a column for each sample

COMPLETION_SWEEPS = 200
LEFT_TO_RIGHT_SAMPLES = 2 * CHAINS
# Before each of those samples, the topics of this many earlier tokens are drawn again. On the
# Brown Corpus with 20 topics, the two give a perplexity 0.5% above what 16 times the work gives.
_REDRAWN_TOKENS = 25
_PRIOR_SAMPLES = 1000
_LEAST_PROPORTION = 1e-25  # less adds nothing, and gives denormal numbers, which are slow
_WORDS_AT_A_TIME = 128  # so that a block stays in the cache, and its sum in single precision


def completion(
    model: TopicModel, tokens: Tokens, random: np.random.Generator, sweeps: int = COMPLETION_SWEEPS
) -> float:
    """The sum, over the second half's tokens, of ln P(token | the first half)."""
    middle = len(tokens) // 2
    proportions = model.mixtures().posterior_mean(tokens[:middle], sweeps, random)
    return float(_log_likelihoods(model, tokens[middle:], _as_columns(proportions[None]))[0])


def left_to_right(
    model: TopicModel,
    tokens: Tokens,
    random: np.random.Generator,
    samples: int = LEFT_TO_RIGHT_SAMPLES,
) -> float:
    """The sum, over all the tokens, of ln P(token | those before it).

    The samples come one after another, as Buntine (2009) has it, from each of a few chains. The
    particles of Wallach et al., with one sample each, would stay biased however many they were.
    """
    chains = Chains(model.table, model.alpha, model.background)
    probabilities = chains.left_to_right(tokens, -(-samples // CHAINS), _REDRAWN_TOKENS, random)
    return float(np.log(probabilities).sum())


def prior_draws(
    model: TopicModel, random: np.random.Generator, samples: int = _PRIOR_SAMPLES
) -> Proportions:
    """Proportions from the prior, for `empirical`. Many documents may share them."""
    return _as_columns(random.dirichlet(model.alpha, samples))


def empirical(model: TopicModel, tokens: Tokens, draws: Proportions) -> float:
    """The log of the mean likelihood, over the `draws` from the prior.

    Few of those fit a long document, so this comes out too low.
    """
    logs = _log_likelihoods(model, tokens, draws)
    largest = logs.max()
    return float(largest + np.log(np.exp(logs - largest).mean()))


def _as_columns(rows: NDArray[np.float64]) -> Proportions:
    return np.ascontiguousarray(np.where(rows < _LEAST_PROPORTION, 0, rows).T, np.float32)


def _log_likelihoods(
    model: TopicModel, tokens: Tokens, proportions: Proportions
) -> NDArray[np.float64]:
    """The log-likelihood of the tokens under each column of `proportions`."""
    words, counts = tokens, np.ones(len(tokens), int)
    if len(tokens) > _WORDS_AT_A_TIME:  # a short document has too few repeats to pay for this
        words, counts = np.unique(tokens, return_counts=True)
    total = np.zeros(proportions.shape[1])
    for start in range(0, len(words), _WORDS_AT_A_TIME):
        block = slice(start, start + _WORDS_AT_A_TIME)
        probabilities = model.table[words[block], : len(model.alpha)] @ proportions
        if model.background is not None:
            probabilities += model.background[words[block], None]
        total += counts[block].astype(np.float32) @ np.log(probabilities, out=probabilities)
    return total
