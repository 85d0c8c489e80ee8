"""Sentences in any format: unchanged in their own, and column by column in another."""

import dataclasses
import logging
from collections.abc import Iterable, Sequence

from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats.conll import COLUMNS, COLUMNS_COMMENT
from unsupnlp.formats.output import Output
from unsupnlp.formats.penn import tree_text
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK, Sentence

log = logging.getLogger(__name__)


def default_output_format(input_format: str) -> str:
    """CoNLL and word/TAG stay as they are, and any other format becomes CoNLL-U."""
    return "conllu" if input_format in ("text", "nltk", "penn") else input_format


def converted(
    sentence: Sentence, format: str, tag_column: str = "XPOS", anew: bool = False
) -> Sentence:
    """The sentence with the columns of `format`. Formats with one tag take it from `tag_column`.

    One that has that format already stays as it is, unless it is to be made `anew`.
    """
    if sentence.format == format and not anew:
        return sentence
    count = len(sentence.words)
    source = dict(sentence.columns)
    if format in ("conllu", "conllx"):
        source["ID"] = [str(number) for number in range(1, count + 1)]
        names: Sequence[str] = COLUMNS[format]
    else:
        source["XPOS"] = source.get(sentence.column_name(tag_column), [BLANK] * count)
        names = ["FORM"] if format == "text" else ["FORM", "XPOS"]
    columns = {name: source.get(name, [BLANK] * count) for name in names}
    comments = []
    if format == "conllu" and count:
        comments = [
            (0, line)
            for _, line in sentence.other_lines
            if line.startswith("#") and not COLUMNS_COMMENT.match(line)
        ]
        text, identifier = " ".join(sentence.words), sentence.number or sentence.line
        comments = comments or [(0, f"# sent_id = {identifier}"), (0, f"# text = {text}")]
    return dataclasses.replace(
        sentence,
        columns=columns,
        format=format,
        other_lines=comments,
        separator=" " if format == "conll" else "\t",
    )


def with_heads(
    sentence: Sentence, format: str, heads: Sequence[int], classes: Sequence[str] | None
) -> Sentence:
    """With HEAD and DEPREL filled, and with `classes` as XPOS if the input has no place for any."""
    columns: dict[str, Sequence[str]] = {"HEAD": list(map(str, heads))}
    columns["DEPREL"] = ["dep" if head else "root" for head in heads]
    if classes is not None and "XPOS" not in sentence.columns:
        columns["XPOS"] = classes
    sentence = converted(sentence, format)
    if missing := [name for name in ("HEAD", "DEPREL") if name not in sentence.columns]:
        raise InputError(f"the input's global.columns needs {' and '.join(missing)}, for the tree")
    return dataclasses.replace(sentence, columns={**sentence.columns, **columns})


def with_misc(sentence: Sentence, key: str, values: Sequence[str]) -> Sentence:
    """With `key=value` at the end of each word's MISC, in place of any that it had."""
    if not values:
        return sentence
    entries = (
        [part for part in misc.split("|") if part != BLANK and not part.startswith(f"{key}=")]
        for misc in sentence.columns["MISC"]
    )
    column = [
        "|".join([*own, f"{key}={value}"]) for own, value in zip(entries, values, strict=True)
    ]
    return dataclasses.replace(sentence, columns={**sentence.columns, "MISC": column})


class ColumnFiller:
    """Puts a model's tags in one column of a reader's sentences, as they are to be written.

    That is the first of `columns` that the sentence has.
    """

    def __init__(
        self,
        reader: SentenceReader,
        format: str | None,
        columns: Sequence[str],
        confidence: bool = False,
    ) -> None:
        self._confidence = confidence
        self._name = reader.name
        self._format = format or default_output_format(reader.format)
        self._columns = columns
        self._checked = False

    def checked(self, sentence: Sentence) -> Sentence:
        """Fail at the first sentence with words, so before training, if it cannot be filled."""
        if sentence.words and not self._checked:
            self.filled(sentence, sentence.words)
            self._checked = True
        return sentence

    def filled(
        self, sentence: Sentence, values: Sequence[str], confidences: Sequence[float] = ()
    ) -> Sentence:
        sentence = converted(sentence, self._format)
        if not values:
            return sentence
        names = list(map(sentence.column_name, self._columns))
        column = next(filter(sentence.columns.__contains__, names), names[-1])
        # A list of bare words has no column to spare, and gets one.
        if list(sentence.columns) == ["FORM"] and sentence.format == "conll":
            column = "XPOS"
        elif column not in sentence.columns or column in ("ID", "FORM"):
            free = ", ".join(name for name in sentence.columns if name not in ("ID", "FORM"))
            raise OptionError(
                f"tags cannot go in column {column} of {self._name} as {self._format}; "
                f"--column can name one of: {free}"
            )
        sentence = dataclasses.replace(sentence, columns={**sentence.columns, column: values})
        if not self._confidence:
            return sentence
        if "MISC" not in sentence.columns or column == "MISC":
            raise OptionError("--confidence needs the MISC column of CoNLL-U to itself")
        return with_misc(sentence, "Confidence", [f"{share:.3f}" for share in confidences])


class SentenceWriter:
    """Writes sentences as UTF-8, each in the format that it has."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._respelled = 0

    def write(self, sentences: Iterable[Sentence]) -> None:
        self._output.write(map(self._formatted, sentences))

    def report(self) -> None:
        """Say how many values had to change to fit the format."""
        if self._respelled:
            log.warning(
                "%s words or tags do not fit this format: a space became _, a slash in a tag |",
                f"{self._respelled:,}",
            )

    def _without(self, old: str, new: str, values: Sequence[str]) -> Sequence[str]:
        if old not in "".join(values):
            return values
        self._respelled += sum(old in value for value in values)
        return [value.replace(old, new) for value in values]

    def _formatted(self, sentence: Sentence) -> str:
        columns = list(sentence.columns.values())
        if sentence.format in ("text", "tagged", "penn") or sentence.separator == " ":
            columns = [self._without(" ", "_", column) for column in columns]
        if sentence.format == "text":
            return " ".join(columns[0]) + "\n"
        if sentence.format == "penn":
            return tree_text(columns[0], columns[1], sentence.brackets) + "\n"
        if sentence.format == "tagged":
            words, tags = columns[0], self._without("/", "|", columns[1])
            return " ".join(map("/".join, zip(words, tags, strict=True))) + "\n"
        rows = list(map(sentence.separator.join, zip(*columns, strict=True)))
        lines: list[str] = []
        written = 0
        for before, line in sentence.other_lines:
            lines += rows[written:before]
            lines.append(line)
            written = before
        lines += rows[written:]
        return "\n".join(lines) + "\n\n" if lines else ""
