"""`--tags 10,17,30`: chooses among numbers of tags by the likelihood of held-out sentences."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError
from unsupnlp.tagging.tagger import Tagger

log = logging.getLogger(__name__)

_ONE_IN = 10


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """The sentences to learn from, and every tenth one, or the last if there are fewer."""
    if len(corpus) < 2:
        raise InputError("to choose among --tags, the text needs two sentences: one is held out")
    held = np.arange(len(corpus)) % _ONE_IN == min(_ONE_IN, len(corpus)) - 1
    return _sentences(corpus, ~held), _sentences(corpus, held)


def _sentences(corpus: Corpus, kept: NDArray[np.bool_]) -> Corpus:
    lengths = np.diff(corpus.offsets)
    used, tokens = np.unique(corpus.tokens[kept.repeat(lengths)], return_inverse=True)
    words = [corpus.words[word] for word in used.tolist()]
    return Corpus.numbered(words, tokens, np.append(0, lengths[kept]).cumsum())


def best_size(corpus: Corpus, sizes: Sequence[int], train: Callable[[Corpus, int], Tagger]) -> int:
    kept, held = split(corpus)
    scores = {size: train(kept, size).log_likelihood(held) / len(held.tokens) for size in sizes}
    best = max(scores, key=scores.__getitem__)
    log.info("tags  held-out log-likelihood a token")
    for size, score in scores.items():
        log.info("%4d  %.4f%s", size, score, "  best" * (size == best))
    return best
