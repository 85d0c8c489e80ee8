"""Which of two kinds of word tends to come first, as the text shows without any tree."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus.punctuation import StrippedText

Shares = NDArray[np.float64]

# A kind of word that is rare in the text says little of its order. So many pairs are taken to
# stand half one way and half the other, and one more for so many tokens.
_PSEUDO_COUNT = 6
_TOKENS_FOR_A_PSEUDO_COUNT = 250
# A quotation mark may stand before a postposition, but a sentence never starts with one. So the
# edge of a sentence counts so many times more than other punctuation.
_SENTENCE_EDGE_BONUS = 4


def precedence(stripped: StrippedText, first: Shares | None, second: Shares | None) -> float:
    """From 1 if neighbours of these two kinds always stand in this order, to -1 if never.

    A kind is how much each stripped token is of it. None is punctuation, and sentences' edges.
    """
    ordered = _count_pairs(stripped, first, second)
    inverted = _count_pairs(stripped, second, first)
    pseudo_count = _PSEUDO_COUNT + len(stripped.positions) / _TOKENS_FOR_A_PSEUDO_COUNT
    return (ordered - inverted) / (ordered + inverted + pseudo_count)


def _count_pairs(stripped: StrippedText, first: Shares | None, second: Shares | None) -> float:
    if first is not None and second is not None:
        return float(np.sum(first[:-1] * second[1:] * ~stripped.is_last[:-1]))
    if first is not None:
        at_end = first[stripped.ends_sentence].sum()
        return float(first[stripped.is_last].sum() + _SENTENCE_EDGE_BONUS * at_end)
    if second is not None:
        at_start = second[stripped.starts_sentence].sum()
        return float(second[stripped.is_first].sum() + _SENTENCE_EDGE_BONUS * at_start)
    return 0
