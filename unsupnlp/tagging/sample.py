"""A bounded sample of a training text, for what cannot afford all of it."""

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.formats.columns import Column, Lists, offsets_of


def spread_sample(corpus: Corpus, size: int, sentences: range | None = None) -> Lists:
    """About `size` words at most, from all over the corpus or all over some of its `sentences`."""
    among = range(len(corpus)) if sentences is None else sentences
    words = int(corpus.offsets[among.stop] - corpus.offsets[among.start])
    if not words or size <= 0:
        return Lists.of([])
    tokens = [corpus.part(slice(each, each + 1)).tokens for each in among[:: -(-words // size)]]
    offsets = offsets_of(list(map(len, tokens)))
    return Lists(Column.of(corpus.words)[np.concatenate(tokens)], offsets)
