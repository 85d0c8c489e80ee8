"""One file, pipe or iterable of texts: which format it is in, and its records."""

import dataclasses
from collections import deque
from collections.abc import Iterator

from unsupnlp.errors import OptionError, option
from unsupnlp.formats import TABLE_FORMATS, conll, penn, table_signs, tables, text
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.detect import detect_format, format_named, is_preamble, needs_more_lines
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.reading import Field, Reading

DECIDING_LINES = 100

_LONGEST_PREAMBLE = 10_000
_LEAST_TAGGED_TOKENS = 3
_LONGEST_TAG = 24


class InputFile:
    """The chosen field of a table counts as text, with a line for each row.

    `plain_format` is taken for input that shows no other. If it is `patient`, it may wait for a
    pipe's first hundred lines before it decides. With `is_texts`, its lines are a program's texts,
    which are taken for nothing else but CoNLL-U or trees.
    """

    def __init__(
        self,
        lines: Lines,
        reading: Reading,
        plain_format: str = "text",
        id_field: Field | None = None,
        *,
        patient: bool = False,
        is_texts: bool = False,
    ) -> None:
        self.lines, self._reading = lines, reading
        self._patient, self._is_texts = patient, is_texts
        self.table: tables.Table | None = None
        if len(reading.fields) > 1:
            raise OptionError(f"{option('field')} is given twice only for pairs")
        if reading.fields:
            self.format = "text"
            self.table = tables.Table(lines, reading.from_, reading.fields, id_field)
            return
        self.format = reading.from_ or self._detected(plain_format)
        if self.format in TABLE_FORMATS:
            raise table_signs.needs_field(lines.name, self.format)

    def _detected(self, plain_format: str) -> str:
        head, path = self._head(), self.lines.path
        table = None if format_named(path) else table_signs.table_format(path, head)
        if self._is_texts:
            found = (
                "text"
                if table and table_signs.has_running_text(head)
                else detect_format(path, head)
            )
            return found if found in ("conllu", "penn") else plain_format
        if table is not None and (table != "tsv" or table_signs.has_running_text(head)):
            return table if plain_format == "text" else plain_format
        found = detect_format(path, head)
        if found != "text" or plain_format != "text":
            return plain_format if found == "text" else found
        return table or ("tagged" if _looks_tagged(head) else "text")

    def _head(self) -> list[str]:
        count = 1
        while all(map(is_preamble, head := self.lines.peek(count))) and count < _LONGEST_PREAMBLE:
            count *= 2
        # On a pipe, wait for no more lines than the first record needs.
        if self._patient or self.lines.is_file or needs_more_lines(head):
            return self.lines.peek(count + DECIDING_LINES)
        return head

    def blocks(self, ids: deque[str] | None = None) -> Iterator[Block]:
        """One pass over plain text. A table adds each row's id to `ids`."""
        return self.lines.blocks() if self.table is None else self.table.blocks(ids)

    def batches(self, needs_tree: bool = True) -> Iterator[Batch]:
        """One pass over any format but plain text."""
        if self.format == "tagged":
            return (text.read_tagged(block, self.lines.name) for block in self.lines.blocks())
        if self.format == "penn":
            return penn.read_penn(self.lines, self._reading.keep_function_tags, needs_tree)
        return conll.read_conll(self.lines, self.format)

    @classmethod
    def of_folder(
        cls, path: str, reading: Reading, format: str, id_field: Field | None
    ) -> "InputFile":
        """A file of a folder, which is in `format` unless its name or the user says otherwise."""
        is_named = format_named(path) or (format == "text" and table_signs.is_named_as_table(path))
        if not (reading.fields or reading.from_ or is_named):
            reading = dataclasses.replace(reading, from_=format)
        return cls(Lines(path, reading.encoding), reading, id_field=id_field)


def _looks_tagged(head: list[str]) -> bool:
    """Whether every token is word/TAG, as a list of dates, paths or addresses is not."""
    if not all("/" in line for line in head if line.strip()):
        return False
    lines = [tokens for line in head if (tokens := text.split_tokens(line[:10_000])[:500])]
    pairs = [token.rpartition("/") for tokens in lines for token in tokens[:-1] or tokens]
    fits = (word and 0 < len(tag) <= _LONGEST_TAG and not tag.isdecimal() for word, _, tag in pairs)
    is_long = any(len(tokens) >= _LEAST_TAGGED_TOKENS for tokens in lines)
    return (
        is_long and all(fits) and all("/" in tokens[-1] or len(tokens) == 500 for tokens in lines)
    )
