"""One sentence, as a user's program sees it. Readers, models and writers work on a `Batch`."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

BLANK = "_"

Bracket = tuple[str, int, int]
OtherLine = tuple[str, int]

FIELDS = "columns", "format", "line", "other_lines", "brackets", "separator", "number", "file"


class Sentence:
    """A sentence as named columns of equal length, with all that is needed to write it back.

    `columns` maps CoNLL-U's names, such as "XPOS" or "HEAD", to a list with a string for each word.
    FORM is always there, and `words` is that list. A change to any attribute is written by
    `unsupnlp.write`. A record may have no words: a blank line of text, or a `-DOCSTART-` line.

        Sentence({"FORM": ["She", "left"], "UPOS": ["PRON", "VERB"]})
    """

    columns: dict[str, list[str]]
    format: str
    """The one that it was read from, and is written in unless another is asked for."""
    line: int
    """Where the record starts in its file, from 1."""
    other_lines: list[OtherLine]
    """Comments, ranges and empty nodes, each with the number of words that come before it."""
    brackets: list[Bracket]
    """A tree's phrases as (label, start, end), each after those inside it, with no wrapper."""
    separator: str
    """Between the columns of CoNLL."""
    number: int
    """From 1: a tree's place in its input, a table's row, or a line of a folder's text. Else 0."""
    file: str | None
    """Of a sentence that was read from a folder, or from nltk."""

    def __init__(
        self,
        columns: Mapping[str, Sequence[str]],
        format: str = "text",
        *,
        line: int = 0,
        other_lines: Sequence[OtherLine] = (),
        brackets: Sequence[Bracket] = (),
        file: str | None = None,
    ) -> None:
        self.columns = {name: list(values) for name, values in columns.items()}
        self.format, self.line, self.number, self.file = format, line, 0, file
        self.other_lines, self.brackets = list(other_lines), list(brackets)
        self.separator = " " if format == "conll" else "\t"

    def __repr__(self) -> str:
        text = textwrap.shorten(" ".join(self.words[:80]), 80, placeholder=" …")
        return f"<Sentence {text!r} with {', '.join(filter(self.has, self.columns)) or 'no words'}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentence) and self._content() == other._content()

    def _content(self) -> tuple[Any, ...]:
        return self.columns, self.other_lines, self.brackets

    @property
    def words(self) -> list[str]:
        return self.columns["FORM"]

    def has(self, column: str) -> bool:
        """Whether any word has a value in this column."""
        return any(value != BLANK for value in self.columns.get(column, ()))

    def rows(self) -> list[dict[str, str]]:
        """A dict of the columns for each word, such as `pandas.DataFrame` takes."""
        rows = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def parsed(self, tags: Sequence[str], brackets: Sequence[Bracket]) -> "Sentence":
        """These words as a tree."""
        columns = {"FORM": self.words, "XPOS": tags}
        return Sentence(columns, "penn", line=self.line, brackets=brackets)

    def line_of(self, word: int) -> int:
        """The line of the file on which the word with this index stands."""
        if not self.format.startswith("conll"):
            return self.line
        return self.line + word + sum(before <= word for _, before in self.other_lines)
