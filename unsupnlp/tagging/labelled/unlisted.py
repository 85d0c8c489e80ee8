"""What is assumed of the words that a dictionary does not list, when there are no other labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.formats.columns import Mask
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.tagging.labelled.features import Tokens
from unsupnlp.tagging.labelled.lexicon import CLASSES

# These were tuned on the dictionaries of docs/labelled.md.
PRIOR_STRENGTH = 0.003
OWN_STRENGTH = 0.15
_BALANCE = 0.8
_SHARES = {"NOUN": 0.42, "VERB": 0.2, "PROPN": 0.14, "ADJ": 0.12, "ADV": 0.04, "NUM": 0.03}
_OTHER_SHARE = 0.004
_ROUNDS = 10
_TINY = 1e-30


def prior(names: Sequence[str], tokens: Tokens, listed: Mask) -> NDArray[np.float64]:
    """Each tag's share of them. Tags that are not universal get theirs through the word classes:
    each class is divided among the tags of its listed words."""
    if UPOS.issuperset(names):
        shares = np.array([_SHARES.get(name, _OTHER_SHARE) for name in names])
        return np.asarray(shares / shares.sum())
    _, firsts, counts = np.unique(tokens.words, return_index=True, return_counts=True)
    shares = np.zeros(len(names))
    for name in CLASSES:
        members = sparse.csr_array(
            (np.ones(len(firsts)), (tokens[name][firsts], np.arange(len(firsts))))
        )
        votes = _normalised(members @ (listed * counts[:, None]))
        shares += (votes * (members @ ~listed.any(axis=1))[:, None]).sum(axis=0)
    return _normalised(_normalised(shares) + _OTHER_SHARE / len(names))


def _normalised(odds: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(odds / (odds.sum(axis=-1, keepdims=True, dtype=np.float64) + _TINY))


def drawn(odds: NDArray[Any], random: np.random.Generator) -> NDArray[np.int32]:
    """A column for each row."""
    sums = odds.cumsum(axis=1)
    return np.asarray(
        np.sum(sums[:, :-1] < sums[:, -1:] * random.random((len(odds), 1)), axis=1, dtype=np.int32)
    )


def balance(odds: NDArray[Any], weights: NDArray[Any], shares: NDArray[Any]) -> NDArray[np.float64]:
    """By token and tag: factors that move the tags' shares towards the prior's, so that no tag can
    take over. Full factors would reach it, by Sinkhorn's iteration. A common word gets less."""
    factors = np.ones(len(shares))
    for _ in range(_ROUNDS if len(odds) else 0):
        found = _normalised(np.einsum("t,tn->n", weights, _normalised(odds * factors)))
        factors *= shares / (found + 1e-9)
        factors = (factors / factors.max()).clip(1e-12)
    return np.asarray(factors ** (_BALANCE * np.sqrt(weights))[:, None])
