"""A batch's HEAD and DEPREL columns as numbers and names that can be compared."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.batch import Batch

_NO_NUMBER = np.iinfo(np.int64).max


def heads_in(batch: Batch, name: str) -> NDArray[np.int64]:
    """Each word's head, from 1, with 0 for a root."""
    if "HEAD" not in batch.columns and batch.size:
        raise batch.error_at(batch.sentence_of(0), name, "there is no HEAD column")
    column = batch.column_or_blanks("HEAD")
    values, places = column.distinct()
    heads = np.array(list(map(_number, values)), np.int64)[places]
    if len(wrong := np.flatnonzero(heads > batch.lengths.repeat(batch.lengths))):
        found = column.at(wrong[0])[:80]
        cause = f"HEAD is {found!r}, which is neither 0 nor a word of its sentence"
        raise batch.error_at_word(wrong[0], name, cause)
    return heads


def _number(value: str) -> int:
    return int(value) if value.isascii() and value.isdecimal() and len(value) < 9 else _NO_NUMBER


def universal_relation(relation: str) -> str:
    """A relation without its subtype: `nmod` for `nmod:poss`."""
    return relation.partition(":")[0]
