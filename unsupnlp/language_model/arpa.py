"""A language model as an ARPA file, which kenlm and SRILM read."""

from collections.abc import Iterator, Sequence

import numpy as np

from unsupnlp.errors import InputError
from unsupnlp.language_model.grams import SPECIAL_SYMBOLS, START, UNKNOWN_SPELLINGS
from unsupnlp.language_model.model import Costs, LanguageModel

START_COST = 99.0  # by ARPA's convention, since START is never predicted
_LINES_AT_A_TIME = 1 << 16


def arpa_lines(model: LanguageModel) -> Iterator[list[str]]:
    """The file's lines, a batch at a time."""
    check_for_arpa(model.words)
    if not set(UNKNOWN_SPELLINGS).isdisjoint(model.words):  # as in a model of release 0.2.0
        cause = "this model has <UNK> as a word, which kenlm would take for <unk>"
        raise InputError(f"{cause}; train it again to write an ARPA file")
    sizes = [len(keys) for keys in model.keys]
    if len(sizes) == 1:
        sizes.append(0)  # kenlm needs a section of bigrams, even if it is empty
    yield ["\\data\\", *(f"ngram {order}={size}" for order, size in enumerate(sizes, 1))]
    for level, size in enumerate(sizes):
        yield ["", f"\\{level + 1}-grams:"]
        for start in range(0, size, _LINES_AT_A_TIME):
            grams = np.arange(start, min(size, start + _LINES_AT_A_TIME))
            columns = [_logs(model.costs[level][grams]), model.spelled(level, grams)]
            if level < len(model.backoffs):
                columns.append(_logs(model.backoffs[level][grams]))
            yield list(map("\t".join, zip(*columns, strict=True)))
    yield ["", "\\end\\"]


def _logs(costs: Costs) -> Iterator[str]:
    # Negation would print a cost of zero as -0.
    return map("{:.8g}".format, (0 - costs).tolist())


def check_for_arpa(words: Sequence[str]) -> None:
    """Refuse a word that has ASCII white space, or that is spelled as a sentence boundary."""
    for word in words:
        if word in SPECIAL_SYMBOLS[START:] or word.encode().split() != [word.encode()]:
            raise InputError(
                f"an ARPA file cannot hold the word {word[:80]!r}; remove it from the text"
            )
