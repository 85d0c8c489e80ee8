"""Which tokens are punctuation, and its heads, once the words have theirs. No arcs cross."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus.punctuation import is_punctuation
from unsupnlp.formats.dictionary import UPOS


def punctuation_flags(
    words: Sequence[str],
    word_numbers: NDArray[np.integer],
    tags: Sequence[str],
    tag_numbers: NDArray[np.integer],
) -> NDArray[np.bool_]:
    """Whether each token is punctuation: by its tag if that is UPOS, and else by its spelling."""
    by_spelling = np.array(list(map(is_punctuation, words)), bool)[word_numbers]
    by_tag = np.array([tag == "PUNCT" for tag in tags], bool)[tag_numbers]
    is_upos = np.array([tag in UPOS for tag in tags], bool)[tag_numbers]
    return np.asarray(np.where(is_upos, by_tag, by_spelling))


def attach_punctuation(length: int, positions: Sequence[int], heads: Sequence[int]) -> list[int]:
    """The head of each of a sentence's `length` tokens, from 1, with 0 for the root.

    The words are at `positions`, and `heads` indexes those, with -1 for the root. Punctuation at
    either end belongs to the root. Between two phrases, it belongs to the dependent one.
    """
    if not positions:
        return [0 if token == 0 else 1 for token in range(length)]
    root = positions[heads.index(-1)]
    result = [root + 1] * length
    for word, (position, head) in enumerate(zip(positions, heads, strict=True)):
        result[position] = positions[head] + 1 if head >= 0 else 0
        gap = position - positions[word - 1] - 1 if word else 0
        if gap:
            owner = positions[_phrase_set_off(heads, word)]
            result[position - gap : position] = [owner + 1] * gap
    return result


def _phrase_set_off(heads: Sequence[int], after: int) -> int:
    """The largest dependent that starts at the word `after`, or else that ends just before it."""
    ancestors = set()
    word = after - 1
    while word >= 0:
        ancestors.add(word)
        word = heads[word]
    word, below = after, -1
    while word not in ancestors:
        word, below = heads[word], word
    if word < after:
        return below
    child = after - 1
    while heads[child] != word:
        child = heads[child]
    return child
