"""A run of sentences as columns: what readers yield, models annotate, and writers take."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.columns import (
    Anchored,
    Column,
    Lists,
    Mask,
    Offsets,
    Selection,
    cut_by_weight,
    select,
)
from unsupnlp.formats.sentence import BLANK, FIELDS, Bracket, Sentence

# Sentences are taken from their batch in runs of at least this many; for fewer, copying is quicker.
_LEAST_MEAN_RUN = 20


@dataclass(frozen=True, eq=False)
class Batch:
    """Sentences that have the same format and columns. `Sentence` says what each part means."""

    format: str
    columns: Mapping[str, Column]
    offsets: Offsets
    """Sentence i has the values from `offsets[i]` to `offsets[i + 1]` of each column."""
    lines: NDArray[np.int64]
    other_lines: Anchored
    brackets: Anchored
    numbers: NDArray[np.int64]
    separator: str = "\t"
    file: str | None = None
    is_from_python: bool = False
    """If so, no reader has seen that its values fit in a line of a file."""

    @classmethod
    def of_words(cls, words: Lists, first_line: int, format: str = "text") -> "Batch":
        """With a sentence to each line."""
        count = len(words)
        return cls(
            format,
            {"FORM": words.values},
            words.offsets,
            np.arange(first_line, first_line + count),
            Anchored.none(count, 1),
            Anchored.none(count, 2),
            np.zeros(count, np.int64),
        )

    @classmethod
    def of(cls, sentences: Sequence[Sentence], first_line: int = 1) -> "Batch":
        """Of one or more sentences that are alike. Those with no line are numbered in order."""
        first = sentences[0]
        lines = [each.line or place for place, each in enumerate(sentences, first_line)]
        words = Lists.of(each.words for each in sentences)
        columns = {}
        for name in first.columns:
            own = words if name == "FORM" else Lists.of(each.columns[name] for each in sentences)
            if len(uneven := np.flatnonzero(own.lengths != words.lengths)):
                raise ValueError(f"{sentences[uneven[0]]!r} needs one {name} for each word")
            columns[name] = own.values
        return cls(
            first.format,
            columns,
            words.offsets,
            np.array(lines, np.int64),
            Anchored.of([each.other_lines for each in sentences], 1),
            Anchored.of([_nested_brackets(each) for each in sentences], 2),
            np.array([each.number for each in sentences], np.int64),
            first.separator,
            first.file,
            is_from_python=True,
        )

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Sentence]:
        return (_View(self, index) for index in range(len(self)))

    def __getitem__(self, chosen: Selection) -> "Batch":
        items, offsets = select(self.offsets, chosen)
        return self.replaced(
            columns={name: column[items] for name, column in self.columns.items()},
            offsets=offsets,
            lines=self.lines[chosen],
            other_lines=self.other_lines[chosen],
            brackets=self.brackets[chosen],
            numbers=self.numbers[chosen],
        )

    def replaced(self, **fields: Any) -> "Batch":
        return dataclasses.replace(self, **fields)

    def with_columns(self, columns: Mapping[str, Column]) -> "Batch":
        return self.replaced(columns={**self.columns, **columns})

    def cut(self, tokens: int) -> Iterator["Batch"]:
        """In batches of about so many tokens."""
        if len(self) + self.size <= tokens:
            return iter([self])
        return map(self.__getitem__, cut_by_weight(self.lengths + 1, tokens))

    @property
    def size(self) -> int:
        """In words."""
        return int(self.offsets[-1])

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def words(self) -> Lists:
        return self.lists("FORM")

    def lists(self, name: str) -> Lists:
        return Lists(self.column_or_blanks(name), self.offsets)

    def column_or_blanks(self, name: str) -> Column:
        return self.columns[name] if name in self.columns else Column.repeated(BLANK, self.size)

    def has(self, name: str) -> Mask:
        """For each sentence, whether any word has a value in this column."""
        return self.words.counts(~self.column_or_blanks(name).equals(BLANK)) > 0

    def sentence_of(self, word: int) -> int:
        return int(np.searchsorted(self.offsets, word, "right")) - 1

    def line_of(self, word: int) -> int:
        """The line of the file on which the batch's word with this index stands."""
        index = self.sentence_of(word)
        return _View(self, index).line_of(word - int(self.offsets[index]))

    def error_at(self, sentence: int, name: str, cause: str) -> InputError:
        """An error in a sentence of the input `name`, which may be a folder."""
        return InputError.at(self.file or name, int(self.lines[sentence]), cause)

    def error_at_word(self, word: int, name: str, cause: str) -> InputError:
        return InputError.at(self.file or name, self.line_of(word), cause)

    def column_name(self, column: str) -> str:
        """The name for a column that the user gave by name or by number from 1."""
        if column.isdecimal() and 1 <= int(column) <= len(self.columns):
            return list(self.columns)[int(column) - 1]
        return column if column in self.columns else column.upper()

    def column(self, column: str, file: str, option: str) -> Column:
        """The column that the user asked for with `option`. The batch must have a word."""
        if (name := self.column_name(column)) not in self.columns:
            cause = f"there is no column {name}; {option} can name {', '.join(self.columns)}"
            raise self.error_at(self.sentence_of(0), file, cause)
        return self.columns[name]


def _nested_brackets(sentence: Sentence) -> list[Bracket]:
    """Each after those inside it, in whatever order a user has given them."""
    if not sentence.brackets:
        return []
    brackets = sorted(sentence.brackets, key=lambda bracket: (bracket[2], -bracket[1]))
    outermost: list[Bracket] = []
    for bracket in brackets:
        _, start, end = bracket
        if not 0 <= start < end <= len(sentence.words):
            raise ValueError(f"{sentence!r}: {bracket} must be over one or more of its words")
        while outermost and outermost[-1][1] >= start:
            outermost.pop()
        if outermost and outermost[-1][2] > start:
            raise ValueError(f"{sentence!r}: {outermost[-1]} and {bracket} cross")
        outermost.append(bracket)
    return brackets


class _View(Sentence):
    """A sentence of a batch. It copies each attribute out of the batch when that is first used."""

    def __init__(self, batch: Batch, index: int) -> None:
        self.source = batch, index

    def __getattr__(self, name: str) -> Any:
        if name not in FIELDS:
            raise AttributeError(f"a Sentence has no attribute {name!r}")
        setattr(self, name, value := self._copied(name))
        return value

    def _copied(self, name: str) -> Any:
        batch, index = self.source
        match name:
            case "columns":
                own = slice(*batch.offsets[index : index + 2].tolist())
                return {name: column.strings(own) for name, column in batch.columns.items()}
            case "other_lines" | "brackets":
                return getattr(batch, name).of_sentence(index)
            case "line" | "number":
                return int(getattr(batch, f"{name}s")[index])
        return getattr(batch, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sentence, ({},), {name: getattr(self, name) for name in FIELDS}


def _untouched_batch(sentence: Sentence) -> Batch | None:
    """The batch that a sentence is a view of, if nothing of it can have been changed."""
    return sentence.source[0] if isinstance(sentence, _View) and len(vars(sentence)) == 1 else None


def _shape(sentence: Sentence) -> tuple[Any, ...]:
    return sentence.format, tuple(sentence.columns), sentence.separator, sentence.file


def batches_of(sentences: Sequence[Sentence], first_line: int = 1) -> Iterable[Batch]:
    """Some sentences, in their order, as a few batches."""
    runs = [(batch, list(run)) for batch, run in itertools.groupby(sentences, _untouched_batch)]
    if len(runs) > 1 + len(sentences) // _LEAST_MEAN_RUN:
        runs = [(None, list(sentences))]
    for batch, run in runs:
        if batch is not None:
            yield batch[np.array([each.source[1] for each in run if isinstance(each, _View)])]
            first_line += len(run)
            continue
        for _, alike in itertools.groupby(run, _shape):
            yield (made := Batch.of(list(alike), first_line))
            first_line += len(made)
