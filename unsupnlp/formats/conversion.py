"""Sentences with the columns of another format, and with what a model has found put in them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import OptionError, option
from unsupnlp.formats import DEPENDENCY_FORMATS, OUTPUT_FORMATS, TAGGED_FORMATS
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column, Lists, offsets_of
from unsupnlp.formats.conll import COLUMNS, COLUMNS_COMMENT
from unsupnlp.formats.sentence import BLANK

_ONE_TAG_FORMATS = ("tagged", "conll", "penn")
_CONFIDENCE = "Confidence="
_CONFIDENCES = Column.of(f"{_CONFIDENCE}{share / 1000:.3f}" for share in range(1001))


def converted(batch: Batch, format: str, tag_column: str | None = None) -> Batch:
    """With the columns of `format`. One that holds one tag a word takes it from `tag_column`.

    With no `tag_column`, that is XPOS, and a batch that has the format already stays as it is.
    """
    if batch.format == format and tag_column is None:
        return batch
    if format in DEPENDENCY_FORMATS:
        columns = {name: batch.column_or_blanks(name) for name in COLUMNS[format]}
        columns["ID"] = Column.of_numbers(batch.words.places + 1)
    else:
        columns = {"FORM": batch.columns["FORM"]}
        if format != "text":
            columns["XPOS"] = batch.column_or_blanks(batch.column_name(tag_column or "XPOS"))
    return batch.replaced(
        format=format,
        columns=columns,
        other_lines=_comments(batch) if format == "conllu" else Anchored.none(len(batch), 1),
        separator=" " if format == "conll" else "\t",
    )


def _comments(batch: Batch) -> Anchored:
    """For each sentence with words: its own comments, or else its number and its text."""
    lines, has_words = batch.other_lines.texts, batch.lengths > 0
    is_comment = [
        line.startswith("#") and not COLUMNS_COMMENT.match(line) for line in lines.values.strings()
    ]
    own = lines.filtered(np.array(is_comment, bool) & has_words.repeat(lines.lengths))
    lacking = np.flatnonzero(has_words & (own.lengths == 0))
    numbers = np.where(batch.numbers > 0, batch.numbers, batch.lines)[lacking]
    identifiers = Column.of([f"# sent_id = {number}" for number in numbers.tolist()])
    texts = batch.words.joined()[lacking]
    texts = Column.joined([Column.repeated("# text =", len(lacking)), texts], " ")
    owners = np.concatenate([np.arange(len(batch)).repeat(own.lengths), lacking, lacking])
    values = Column.concatenated([own.values, identifiers, texts])
    offsets = offsets_of(np.bincount(owners, minlength=len(batch)))
    comments = Lists(values[np.argsort(owners, kind="stable")], offsets)
    return Anchored(comments, np.zeros((len(owners), 1), np.int32))


def all_converted(
    batches: Iterable[Batch], format: str, column: str | None, name: str
) -> Iterator[Batch]:
    """With no `column`, tags are XPOS, or UPOS if more sentences of the first batch have that.

    It is then an error if a sentence would lose its only tags.
    """
    OptionError.check_choice("to", format, OUTPUT_FORMATS)
    if column is not None and format not in _ONE_TAG_FORMATS:
        raise OptionError(f"{option('column')} has no meaning with {option('to', format)}")
    return _all_converted(batches, format, column, name)


def _all_converted(
    batches: Iterable[Batch], format: str, column: str | None, name: str
) -> Iterator[Batch]:
    is_chosen = column is not None
    for batch in batches:
        if format not in _ONE_TAG_FORMATS or (batch.format == format and not is_chosen):
            yield converted(batch, format)
            continue
        if not is_chosen:
            column = column or _fuller_tag_column(batch)
            _check_tags_kept(batch, column, name)
        if column is not None and batch.size:
            batch.column(column, name, option("column"))
        yield converted(batch, format, column)


def _fuller_tag_column(batch: Batch) -> str | None:
    xpos, upos = (np.count_nonzero(batch.has(name)) for name in ("XPOS", "UPOS"))
    if not xpos and not upos:
        return None
    return "XPOS" if xpos >= upos else "UPOS"


def _check_tags_kept(batch: Batch, column: str | None, name: str) -> None:
    other = "UPOS" if column == "XPOS" else "XPOS"
    if column is None or other not in batch.columns:
        return
    if len(lost := np.flatnonzero(batch.has(other) & ~batch.has(column))):
        cause = f"this sentence has {other} and no {column}, which others have"
        remedy = f"say which to write with {option('column')}"
        raise batch.error_at(lost[0], name, f"{cause}; {remedy}")


@dataclass(frozen=True)
class TagPlace:
    """Where a model's tags are written: in the first of `columns` that the sentences have.

    With no `format`, CoNLL and word/TAG stay as they are, and any other format becomes CoNLL-U.
    """

    name: str
    format: str | None
    columns: Sequence[str]
    confidence: bool = False

    def __post_init__(self) -> None:
        OptionError.check_choice("to", self.format, TAGGED_FORMATS)

    def check(self, batch: Batch) -> None:
        """Fail now, and not after training, if these sentences have no such place."""
        self.filled(batch, batch.columns["FORM"], np.zeros(batch.size, np.float32))

    def filled(
        self, batch: Batch, tags: Column, confidences: NDArray[np.float32] | None = None
    ) -> Batch:
        usual = "conllu" if batch.format in ("text", "nltk", "penn") else batch.format
        batch = converted(batch, self.format or usual)
        if not batch.size:
            return batch
        column = self._column_in(batch)
        if self.confidence and confidences is not None:
            batch = with_confidences(batch, confidences, is_free=column != "MISC")
        return batch.with_columns({column: tags})

    def _column_in(self, batch: Batch) -> str:
        if list(batch.columns) == ["FORM"] and batch.format == "conll":
            return "XPOS"  # a list of bare words has no column to spare, and gets one
        names = list(map(batch.column_name, self.columns))
        column = next(filter(batch.columns.__contains__, names), names[-1])
        free = [name for name in batch.columns if name not in ("ID", "FORM")]
        if column not in free:
            raise OptionError(
                f"tags cannot go in column {column} of {self.name} as {batch.format}; "
                f"{option('column')} can name one of: {', '.join(free)}"
            )
        return column


def with_confidences(batch: Batch, confidences: NDArray[np.float32], is_free: bool = True) -> Batch:
    """With each word's confidence at the end of its MISC, in place of any that it had."""
    if "MISC" not in batch.columns or not is_free:
        raise OptionError(f"{option('confidence')} needs the MISC column of CoNLL-U to itself")

    def others(value: str) -> str:
        parts = value.split("|")
        kept = [part for part in parts if part != BLANK and not part.startswith(_CONFIDENCE)]
        return "|".join([*kept, ""])

    thousandths = np.rint(confidences.astype(np.float64).clip(0, 1) * 1000).astype(np.intp)
    parts = [batch.columns["MISC"].mapped(others), _CONFIDENCES[thousandths]]
    return batch.with_columns({"MISC": Column.joined(parts, "")})
