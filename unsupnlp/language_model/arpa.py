"""A language model as an ARPA file, which kenlm and SRILM read."""

import string
from collections.abc import Iterator, Sequence

import numpy as np

from unsupnlp._ext.language_model.arpa import lines
from unsupnlp.errors import InputError
from unsupnlp.language_model.grams import SPECIAL_SYMBOLS, START, UNKNOWN_SPELLINGS
from unsupnlp.language_model.model import LanguageModel

START_COST = 99.0  # by ARPA's convention, since START is never predicted
_LINES_AT_A_TIME = 1 << 14


def arpa_parts(model: LanguageModel) -> Iterator[bytes]:
    """The file, a part at a time."""
    check_for_arpa(model.words)
    if not set(UNKNOWN_SPELLINGS).isdisjoint(model.words):  # as in a model of release 0.2.0
        cause = "this model has <UNK> as a word, which kenlm would take for <unk>"
        raise InputError(f"{cause}; train it again to write an ARPA file")
    sizes = [len(keys) for keys in model.keys]
    if len(sizes) == 1:
        sizes.append(0)  # kenlm needs a section of bigrams, even if it is empty
    counts = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
    yield f"\\data\\\n{counts}".encode()
    for level, size in enumerate(sizes):
        yield f"\n\\{level + 1}-grams:\n".encode()
        for start in range(0, size, _LINES_AT_A_TIME):
            stop = min(size, start + _LINES_AT_A_TIME)
            symbols = model.symbols_in(level, np.arange(start, stop))
            backoffs = model.backoffs[level][start:stop] if level < len(model.backoffs) else None
            yield lines(model.names, symbols, model.costs[level][start:stop], backoffs)
    yield b"\n\\end\\\n"


def check_for_arpa(words: Sequence[str]) -> None:
    """Refuse a word that has ASCII white space, or that is spelled as a sentence boundary."""
    if _fit_for_arpa(words):
        return
    word = next(word for word in words if not _fit_for_arpa([word]))
    raise InputError(f"an ARPA file cannot hold the word {word[:80]!r}; remove it from the text")


def _fit_for_arpa(words: Sequence[str]) -> bool:
    letters = "".join(words)
    has_space = any(space in letters for space in string.whitespace)
    return not has_space and {"", *SPECIAL_SYMBOLS[START:]}.isdisjoint(words)
