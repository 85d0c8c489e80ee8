"""Reading, splitting, writing and converting sentences."""

import os
from collections.abc import Iterable

from unsupnlp.errors import argument, option
from unsupnlp.formats.conversion import all_converted
from unsupnlp.formats.detect import format_named
from unsupnlp.formats.output import check_outputs
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path, path_of
from unsupnlp.formats.writer import write_batches


def read(
    data: Data,
    *,
    from_: str | None = None,
    field: str | int | None = None,
    tokenize: bool | None = None,
    keep_lines: bool | None = None,
    word_characters: str | None = None,
    encoding: str = "utf-8",
    keep_function_tags: bool = False,
) -> list[Sentence]:
    """The sentences of a file in any format, of a folder, or of an iterable of lines.

    The extension or the first record shows the format, unless `from_` names it: "text", "tagged",
    "conllu", "conllx", "conll" or "penn". `tokenize` says whether text is prose that must be split;
    by default all of it decides. `unsupnlp.Model` describes `field`, `keep_lines` and
    `word_characters`. With `keep_function_tags`, a label like NP-SBJ stays whole.

    All the sentences are kept in memory. A model that is given the path reads it as it goes.
    """
    return list(SentenceReader(**locals()))


def tokenize(
    text: str | Iterable[str], *, keep_lines: bool = False, word_characters: str = ""
) -> list[Sentence]:
    """Split a string of prose, or each of several, into sentences and words.

    Here a string is the text itself, and not a path. Blank lines give no sentence. Abbreviations
    are learned from all that is given in one call. `unsupnlp.Model` describes the keywords.
    """
    texts = [text] if isinstance(text, str) else text
    reader = SentenceReader(
        texts, "text", tokenize=True, keep_lines=keep_lines, word_characters=word_characters
    )
    return [sentence for batch in reader.batches() for sentence in batch[batch.lengths > 0]]


def write(
    sentences: Data, output: Path, *, to: str | None = None, column: str | None = None
) -> None:
    """Write sentences, or lists of words, to a file that appears whole or not at all.

    The format is `to`, or else the one that the file's extension stands for, or else each
    sentence's own. Where it holds one tag for each word, `column` says which: by default XPOS, or
    else UPOS. A name that ends in .gz, .bz2, .xz or .zst is compressed, and "-" is stdout.
    """
    convert(sentences, output, to=to, column=column)


def convert(
    data: Data,
    output: Path,
    *,
    to: str | None = None,
    column: str | None = None,
    from_: str | None = None,
    field: str | int | None = None,
    tokenize: bool | None = None,
    keep_lines: bool | None = None,
    word_characters: str | None = None,
    encoding: str = "utf-8",
    keep_function_tags: bool = False,
) -> None:
    """As `write(read(data), output)`, a batch at a time, so that memory stays bounded."""
    output = os.fspath(output)
    check_outputs({option("output"): output}, {argument("data"): path_of(data)})
    reader = SentenceReader(
        data,
        from_,
        field=field,
        tokenize=tokenize,
        keep_lines=keep_lines,
        word_characters=word_characters,
        encoding=encoding,
        keep_function_tags=keep_function_tags,
    )
    to = to or format_named(output) or (None if column is None else reader.format)
    batches = reader.batches()
    write_batches(
        batches if to is None else all_converted(batches, to, column, reader.name), output
    )
