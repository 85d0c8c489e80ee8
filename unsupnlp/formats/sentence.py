"""The record that every sentence reader yields and every writer takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from unsupnlp.errors import InputError

BLANK = "_"

Bracket = tuple[str, int, int]


@dataclass(slots=True)
class Sentence:
    """A sentence as named columns of equal length, with all that is needed to write it back.

    A record may have no words: a blank line of text, or a `-DOCSTART-` line.
    """

    line: int
    """Where the record starts in its file, from 1."""
    columns: dict[str, Sequence[str]]
    """In the file's order, under CoNLL-U's names. FORM is always there."""
    format: str
    other_lines: list[tuple[int, str]] = field(default_factory=list)
    """Comments, ranges and empty nodes, each with the number of words that come before it."""
    separator: str = "\t"
    brackets: Sequence[Bracket] = ()
    """A tree's phrases as (label, start, end), each after those inside it, with no wrapper."""
    number: int = 0
    """A tree's place in its input, from 1, since several may share a line."""
    file: str | None = None
    """Of a sentence that was read from a folder, or from nltk."""

    @property
    def words(self) -> Sequence[str]:
        return self.columns["FORM"]

    def parsed(self, tags: Sequence[str], brackets: Sequence[Bracket]) -> "Sentence":
        """These words as a tree."""
        return Sentence(self.line, {"FORM": self.words, "XPOS": tags}, "penn", brackets=brackets)

    def has(self, column: str) -> bool:
        """Whether any word has a value in this column."""
        return any(value != BLANK for value in self.columns.get(column, ()))

    def line_of(self, word: int) -> int:
        """The line of the file on which the word with this index stands."""
        if not self.format.startswith("conll"):
            return self.line
        return self.line + word + sum(before <= word for before, _ in self.other_lines)

    def column_name(self, column: str) -> str:
        """The name for a column that the user gave by name or, in CoNLL, by number from 1."""
        if column.isdecimal() and 1 <= int(column) <= len(self.columns):
            return list(self.columns)[int(column) - 1]
        return column if column in self.columns else column.upper()

    def column(self, column: str, file: str, option: str) -> Sequence[str]:
        """The column that the user asked for with `option`."""
        if (name := self.column_name(column)) not in self.columns:
            cause = f"there is no column {name}; {option} can name {', '.join(self.columns)}"
            raise InputError.at(file, self.line, cause)
        return self.columns[name]
