"""Which tokens are punctuation."""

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
    by_tag = np.array([tag == "PUNCT" for tag in tags], bool)[tag_numbers]
    if UPOS.issuperset(tags):
        return np.asarray(by_tag)
    is_upos = np.array([tag in UPOS for tag in tags], bool)[tag_numbers]
    by_spelling = np.array(list(map(is_punctuation, words)), bool)[word_numbers]
    return np.asarray(np.where(is_upos, by_tag, by_spelling))
