"""Puts a parser's trees in CoNLL's columns, and takes out what belonged to any earlier trees."""

import re

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.punctuation import punctuation_flags
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column
from unsupnlp.formats.conversion import converted
from unsupnlp.formats.sentence import BLANK

_RELATIONS = Column.of(["root", "dep", "punct"])
_OTHER_TREES = "DEPS", "PHEAD", "PDEPREL"
_EMPTY_NODE = re.compile(r"\d+\.\d+\t")


def with_heads(
    batch: Batch, format: str, heads: NDArray[np.int64], classes: Column | None = None
) -> Batch:
    """With HEAD and DEPREL filled, and with `classes` as XPOS if the input has no place for any."""
    words, tags = batch.words.values, batch.column_or_blanks("UPOS")
    is_mark = punctuation_flags(*words.distinct(), *tags.distinct())
    relations = _RELATIONS[np.where(heads > 0, 1 + is_mark, 0)]
    had_tags = "XPOS" in batch.columns
    batch = with_tree(batch, format, heads, relations)
    if classes is not None and not had_tags and "XPOS" in batch.columns:
        return batch.with_columns({"XPOS": classes})
    return batch


def with_tree(batch: Batch, format: str, heads: NDArray[np.integer], relations: Column) -> Batch:
    columns = {"HEAD": Column.of_numbers(heads), "DEPREL": relations}
    batch = converted(batch, format)
    if missing := [name for name in ("HEAD", "DEPREL") if name not in batch.columns]:
        raise InputError(f"the input's global.columns needs {' and '.join(missing)}, for the tree")
    blanks = Column.repeated(BLANK, batch.size)
    columns |= {name: blanks for name in _OTHER_TREES if name in batch.columns}
    return batch.with_columns(columns).replaced(other_lines=_without_empty_nodes(batch.other_lines))


def _without_empty_nodes(lines: Anchored) -> Anchored:
    """Only the graph in DEPS gave them a place."""
    kept = np.array([not _EMPTY_NODE.match(line) for line in lines.texts.values.strings()], bool)
    return Anchored(lines.texts.filtered(kept), lines.places[kept])
