"""Writes sentences, each in the format that it has."""

import logging
from collections.abc import Iterable

import numpy as np

from unsupnlp._ext.formats.writing import join_rows
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column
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
        columns = list(batch.columns.values())
        if batch.separator == " ":
            columns = [self._without(" ", "_", column) for column in columns]
        separator, others = batch.separator.encode(), batch.other_lines
        return join_rows(columns, batch.offsets, separator, b"\n", b"\n\n", others)[0]

    def _without(self, old: str, new: str, column: Column) -> Column:
        unfit = column.contains(old)
        self._respelled += int(np.count_nonzero(unfit))
        return column.changed(unfit, lambda value: value.replace(old, new))


def _check_values(batch: Batch) -> None:
    """Refuse what would be read back as another number of columns, words or lines."""
    labels, comments = batch.brackets.texts.values, batch.other_lines.texts.values
    checks = [(name, column, "\t\n") for name, column in batch.columns.items()]
    for name, column, characters in [*checks, ("label", labels, " \t\n"), ("line", comments, "\n")]:
        unfit = np.any([column.equals(""), *map(column.contains, characters)], axis=0)
        if unfit.any():
            value = column.at(int(unfit.argmax()))[:80]
            raise InputError(f"the {name} {value!r} cannot be written: it is empty, or has a break")
