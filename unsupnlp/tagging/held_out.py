"""Chooses among several numbers of tags by the likelihood of held-out sentences."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, Part
from unsupnlp.errors import InputError, option
from unsupnlp.tagging.induced import InducedTagger

log = logging.getLogger(__name__)

_ONE_IN = 10


def _is_held(sentences: NDArray[np.intp], corpus: Corpus) -> NDArray[np.bool_]:
    return np.asarray(sentences % _ONE_IN == min(_ONE_IN, len(corpus)) - 1)


def kept_among_first(sentences: int, corpus: Corpus) -> int:
    """How many of the corpus's first sentences are not held out."""
    return sentences - int(_is_held(np.arange(sentences), corpus).sum())


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """The sentences to learn from, and every tenth one, or the last if there are fewer."""
    if len(corpus) < 2:
        raise InputError(
            f"to choose among {option('tags')}, the text needs two sentences: one is held out"
        )

    def is_held(part: Part) -> NDArray[np.bool_]:
        numbers = np.searchsorted(corpus.offsets, part.span.start + part.offsets[:-1])
        return _is_held(numbers, corpus).repeat(np.diff(part.offsets))

    return corpus.filtered(lambda part: ~is_held(part)), corpus.filtered(is_held)


def best_size(
    corpus: Corpus, sizes: Sequence[int], train: Callable[[Corpus, int], InducedTagger]
) -> int:
    """Train a tagger of each size, log how each fits the held-out text, and return the best."""
    kept, held = split(corpus)
    scores = {size: train(kept, size).log_likelihood(held) / held.size for size in sizes}
    best = max(scores, key=scores.__getitem__)
    log.info("tags  held-out log-likelihood a token")
    for size, score in scores.items():
        log.info("%4d  %.4f%s", size, score, "  best" if size == best else "")
    return best
