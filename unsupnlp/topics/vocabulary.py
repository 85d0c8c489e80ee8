"""Which words a topic model has, and documents as bags of them."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, Part, lower_case, normal_form
from unsupnlp.errors import InputError
from unsupnlp.spool import Spool

log = logging.getLogger(__name__)

SHARD_TOKENS = 1 << 16
_WORD_BITS = 32
_WORD_MASK = (1 << _WORD_BITS) - 1


def word_of(spelling: str) -> str:
    """The form in which a topic model knows a word."""
    return lower_case(normal_form(spelling))


def has_letters(word: str) -> bool:
    """Whether it has a letter or a digit, and so is not punctuation."""
    return any(map(str.isalnum, word))


def prepared(corpus: Corpus, min_count: int, stop_words: Collection[str], in_order: bool) -> Corpus:
    """The corpus in lower case, without its rare words and stop words.

    Unless tokens are to stay `in_order`, punctuation goes too, and each document's are sorted: a
    sweep then finds a word's counts in the cache, and its branches are easy to predict.
    """
    corpus = corpus.respelled(list(map(lower_case, corpus.words)))
    if stopped := set(map(word_of, stop_words)):
        found = len(stopped.intersection(corpus.words))
        log.info("stop words that are tokens of the text: %d of %d", found, len(stopped))
    kept = corpus.frequencies >= min_count
    kept &= [word not in stopped for word in corpus.words]
    if not in_order:
        kept &= [has_letters(word) for word in corpus.words]
    if not kept.any():
        raise InputError(
            "no words are left to learn from, but for marks, rare words and stop words"
        )
    corpus = corpus.filtered(lambda part: kept[part.tokens])
    if in_order:
        return corpus
    spool = Spool(np.int32, (np.sort(_keys(part)) & _WORD_MASK for part in corpus.parts()))
    return Corpus(corpus.words, spool, corpus.offsets, corpus.frequencies)


def _keys(part: Part) -> NDArray[np.int64]:
    """A number for each token, which sorts by its document and then by its word."""
    documents = np.arange(len(part.offsets) - 1).repeat(np.diff(part.offsets))
    return np.asarray(documents << _WORD_BITS | part.tokens)


@dataclass(frozen=True)
class Bags:
    """Each document's distinct words, with their counts."""

    words: NDArray[np.int32]
    counts: NDArray[np.float32]
    offsets: NDArray[np.int64]
    """Where each document starts in `words` and `counts`, and where the last one ends."""

    @classmethod
    def of(cls, part: Part) -> "Bags":
        keys, counts = np.unique(_keys(part), return_counts=True)
        offsets = np.searchsorted(keys >> _WORD_BITS, np.arange(len(part.offsets)))
        return cls((keys & _WORD_MASK).astype(np.int32), counts.astype(np.float32), offsets)
