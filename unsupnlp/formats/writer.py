"""Writes sentences, each in the format that it has."""

import logging
from collections.abc import Iterable

import numpy as np

from unsupnlp._ext.formats.writing import join_rows
from unsupnlp.errors import InputError
from unsupnlp.formats import DEPENDENCY_FORMATS
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column
from unsupnlp.formats.conll import COLUMNS, COLUMNS_COMMENT, RAGGED_COLUMN, SHORT_WIDTHS
from unsupnlp.formats.output import text_output
from unsupnlp.formats.penn import tree_lines
from unsupnlp.formats.sources import Path

log = logging.getLogger(__name__)


def write_batches(batches: Iterable[Batch], path: Path | None) -> None:
    """To a file that appears whole or not at all, or with no path, to stdout."""
    writer = SentenceWriter()
    with text_output(path) as output:
        for batch in batches:
            output.write_bytes(writer.formatted(batch))
    writer.report()


class SentenceWriter:
    """Gives sentences as UTF-8, and counts the values that have to change to fit their format."""

    def __init__(self) -> None:
        self._respelled = 0
        self._declared: list[str] | None = None

    def report(self) -> None:
        if self._respelled:
            log.warning(
                "%s words or tags do not fit this format: a space became _, a slash in a tag |",
                f"{self._respelled:,}",
            )

    def formatted(self, batch: Batch) -> bytes:
        if batch.is_from_python:
            _check_values(batch)
        if batch.format.startswith("conll"):
            return self._rows(batch)
        columns = {"FORM": self._without(" ", "_", batch.columns["FORM"])}
        if batch.format in ("tagged", "penn"):
            columns["XPOS"] = self._without(" ", "_", batch.column_or_blanks("XPOS"))
        if batch.format == "penn":
            return tree_lines(batch.with_columns(columns))
        if batch.format == "tagged":
            columns["XPOS"] = self._without("/", "|", columns["XPOS"])
        others = Anchored.none(len(batch), 1)
        return join_rows([*columns.values()], batch.offsets, b"/", b" ", b"\n", others)[0]

    def _rows(self, batch: Batch) -> bytes:
        has_lines = batch.lengths + batch.other_lines.texts.lengths > 0
        batch = batch if has_lines.all() else batch[has_lines]
        columns = self._columns_of(batch)
        if batch.separator == " ":
            columns = [self._without(" ", "_", column) for column in columns]
        separator, others = batch.separator.encode(), batch.other_lines
        return join_rows(columns, batch.offsets, separator, b"\n", b"\n\n", others)[0]

    def _columns_of(self, batch: Batch) -> list[Column]:
        """Those that a reader will expect, whichever of them a user's sentences have."""
        if batch.format not in DEPENDENCY_FORMATS or not len(batch):
            return list(batch.columns.values())
        for line, words_before in batch.other_lines.of_sentence(0):
            if not words_before and (declared := COLUMNS_COMMENT.match(line)):
                self._declared = declared[1].split()
        names = self._declared or COLUMNS[batch.format]
        is_short = len(batch.columns) in SHORT_WIDTHS.get(batch.format, ())
        if is_short and list(batch.columns) == list(names[: len(batch.columns)]):
            return list(batch.columns.values())
        if unknown := [name for name in batch.columns if name not in names]:
            remedy = "a `# global.columns` comment in the first sentence can declare it"
            raise InputError(f"{batch.format} has no column {unknown[0]}; {remedy}")
        if "ID" not in batch.columns:
            batch = batch.with_columns({"ID": Column.of_numbers(batch.words.places + 1)})
        return [batch.column_or_blanks(name) for name in names]

    def _without(self, old: str, new: str, column: Column) -> Column:
        unfit = column.contains(old)
        self._respelled += int(np.count_nonzero(unfit))
        return column.changed(unfit, lambda value: value.replace(old, new))


def _check_values(batch: Batch) -> None:
    """Refuse what would be read back as another number of columns, words or lines."""
    labels, comments = batch.brackets.texts.values, batch.other_lines.texts.values
    checks = [
        (name, column, "\n\0" if name == RAGGED_COLUMN else "\t\n\0")
        for name, column in batch.columns.items()
    ]
    for name, column, characters in [*checks, ("label", labels, " \t\n"), ("line", comments, "\n")]:
        unfit = np.any([column.equals(""), *map(column.contains, characters)], axis=0)
        if unfit.any():
            value = column.at(int(unfit.argmax()))[:80]
            raise InputError(f"the {name} {value!r} cannot be written: it is empty, or has a break")
