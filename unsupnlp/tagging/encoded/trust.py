"""Whether an encoder can read a text, found out with no labels.

One token of a word is shown to two ridge regressions, which must predict the common words that
stand beside its other tokens. One sees the token's vector. The other sees its neighbours and its
spelling, which is all that an encoder has to go on in a language that it does not know. Both are
scored on words that they were not fitted to. The encoder's skill is the variance that it explains,
as a share of what the other explains.
"""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.corpus import Corpus
from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import Lists
from unsupnlp.tagging.encoded.affine import Rows
from unsupnlp.tagging.encoded.counting import neighbours, one_hot, sums_by
from unsupnlp.tagging.encoded.embedding import Embedding, keys_of
from unsupnlp.tagging.spelling import fold_case

log = logging.getLogger(__name__)

_TRIAL_WORDS = 20_000
# These were tuned on 1,000 to 40,000 words of the corpora in docs/tag.md.
LEAST_SKILL = 0.8
_LEAST_TOKENS = 200
_LEAST_EXPLAINED = 0.002
_COMMON_WORDS = 30
_ENDINGS = {1: 30, 2: 50}  # by length, how many of the commonest are told apart
_HALF_WEIGHT_TOKENS = 4
_FOLDS = 5
_RIDGES = 1, 3, 10, 30


def trusted_embedding(encoder: Encoder, sample: Lists, threads: int | None) -> Embedding | None:
    """The embedding for this sample's text, or None if the encoder cannot read it."""
    distinct = list(dict.fromkeys(keys_of(sample)))
    trial = Lists.of(distinct[:: -(-sum(map(len, distinct)) // _TRIAL_WORDS)])
    embedding = Embedding.learn(encoder, trial, threads)
    found = skill(trial, embedding.vectors(trial))
    if found is None:
        log.info("the text is too short to test the encoder on, so it is trusted")
    elif found >= LEAST_SKILL:
        log.info("the encoder's skill on this text is %.2f, so it is trusted", found)
    else:
        cause = f"its skill is {found:.2f}, and {LEAST_SKILL} is needed"
        log.warning(
            "%s cannot read this text (%s), so the model has no encoder", encoder.name, cause
        )
        return None
    return embedding


def skill(sentences: Lists, vectors: Rows) -> float | None:
    """None if the text has too little in it to tell."""
    corpus = fold_case(Corpus.of_batches([sentences]))
    tokens, is_word = corpus.tokens, np.array(list(map(_has_letter, corpus.words)))
    chosen = np.flatnonzero(((corpus.frequencies > 1) & is_word)[tokens])
    if len(chosen) < _LEAST_TOKENS:
        return None
    contexts = neighbours(np.minimum(tokens, _COMMON_WORDS), corpus.offsets).toarray()
    contexts /= (contexts.mean(axis=0) + 1e-3) ** 0.25  # a rarer neighbour says more
    contexts /= np.sqrt(np.square(contexts).sum(axis=1).mean() / 2)
    words, own = tokens[chosen], contexts[chosen]
    counts = corpus.frequencies[words]
    others = (sums_by(tokens, contexts)[words] - own) / (counts[:, None] - 1)
    weights = (counts - 1) / counts / (counts + _HALF_WEIGHT_TOKENS)
    plain = np.hstack([own, _spelling(corpus.words)[words].toarray()])
    by_text = _explained(plain, others, weights, words % _FOLDS)
    by_encoder = _explained(vectors[chosen], others, weights, words % _FOLDS)
    return None if by_text < _LEAST_EXPLAINED else max(by_encoder, 0) / by_text


def _has_letter(word: str) -> bool:
    return any(map(str.isalpha, word))


def _spelling(words: list[str]) -> sparse.csr_array:
    """By word: whether it has a capital, and which of the commonest endings it has."""
    blocks = [one_hot(np.array([word[0].isupper() for word in words], np.intp))]
    for length, most in _ENDINGS.items():
        endings = [word[-length:].lower() for word in words]
        _, numbers, counts = np.unique(endings, return_inverse=True, return_counts=True)
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        blocks.append(one_hot(np.minimum(ranks[numbers], most)))
    return sparse.hstack(blocks, format="csr")


def _explained(
    inputs: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any], folds: NDArray[Any]
) -> float:
    """The held-out R² of a weighted ridge regression, under the best of some penalties."""
    inputs, targets = (
        (each - np.average(each, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
        for each in (inputs, targets)
    )
    parts = [(inputs[folds == fold], targets[folds == fold]) for fold in range(_FOLDS)]
    grams = np.array([own.T @ own for own, _ in parts])
    crosses = np.array([own.T @ wanted for own, wanted in parts])
    gram, cross = grams.sum(axis=0), crosses.sum(axis=0)
    penalty = (np.trace(gram) / weights.sum() + 1e-9) * np.eye(len(gram))

    def gain(ridge: float) -> float:
        fits = np.linalg.solve(gram - grams + ridge * penalty, cross - crosses)
        return float((fits * (2 * crosses - grams @ fits)).sum())

    return max(map(gain, _RIDGES)) / (float(np.square(targets).sum()) + 1e-9)
