"""The CoNLL family: CoNLL-U and CoNLL-U Plus, CoNLL-X, and CoNLL-2000/2003."""

import re
from collections.abc import Iterable, Iterator, Sequence

from unsupnlp.errors import InputError
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.text import split_tokens

_SHARED_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL")
COLUMNS = {
    "conllu": (*_SHARED_COLUMNS, "DEPS", "MISC"),
    "conllx": (*_SHARED_COLUMNS, "PHEAD", "PDEPREL"),
    "conll": ("FORM", "XPOS", "CHUNK", "NER"),
}
DOCUMENT_START = "-DOCSTART-"
COLUMNS_COMMENT = re.compile(r"#\s*global\.columns\s*=(.*)")
MAX_SENTENCE_ROWS = 200_000

_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")


def _blocks(lines: Iterable[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines between blank ones, with the number of its first line."""
    block: list[str] = []
    number = 0
    for number, line in enumerate(lines, 1):
        if line := line.strip(" \t"):
            block.append(line)
            if len(block) > MAX_SENTENCE_ROWS:
                cause = (
                    f"the sentence passes the limit of {MAX_SENTENCE_ROWS:,} rows; "
                    "a blank line must end each sentence"
                )
                raise InputError.at(name, number + 1 - len(block), cause)
        elif block:
            yield number - len(block), block
            block = []
    if block:
        yield number + 1 - len(block), block


def _by_column(names: Sequence[str], rows: list[list[str]]) -> dict[str, Sequence[str]]:
    if not rows:
        return dict.fromkeys(names, ())
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def _row_fault(row: list[str], width: int) -> str:
    if len(row) == width:
        return f"column {row.index('') + 1} is empty; CoNLL writes _ for no value"
    return f"this row has {len(row)} column{'s' * (len(row) != 1)}, and {width} are expected"


def read_numbered(lines: Iterable[str], name: str, format: str) -> Iterator[Sentence]:
    """CoNLL-U or CoNLL-X: tab-separated rows, of which only the words' go into columns."""
    names: Sequence[str] = COLUMNS[format]
    id_column: int | None = 0
    for first_line, block in _blocks(lines, name):
        rows: list[list[str]] = []
        other_lines: list[tuple[int, str]] = []
        for number, line in enumerate(block, first_line):
            row = line.split("\t")
            # Where FORM comes first, a row can start with the word "#".
            if line[0] == "#" and (id_column == 0 or len(row) != len(names) or line[:2] == "# "):
                if not rows and (declared := COLUMNS_COMMENT.match(line)):
                    names = _declared_columns(declared[1], name, number)
                    id_column = names.index("ID") if "ID" in names else None
                other_lines.append((len(rows), line))
            elif len(row) != len(names) or "" in row:
                cause = _row_fault(row, len(names))
                if number == 1 or len(row) == 1:
                    cause += " (CoNLL-U and CoNLL-X separate them by tabs; --from names the format)"
                raise InputError.at(name, number, cause)
            elif id_column is None or row[id_column] == str(len(rows) + 1):
                rows.append(row)
            elif _RANGE_OR_EMPTY_NODE.fullmatch(row[id_column]):
                other_lines.append((len(rows), line))
            else:
                cause = f"the ID is {row[id_column][:80]!r} where {len(rows) + 1} is expected"
                if row[id_column] == "1":
                    cause += "; a blank line must end each sentence"
                raise InputError.at(name, number, cause)
        yield Sentence(first_line, _by_column(names, rows), format, other_lines)


def _declared_columns(declaration: str, name: str, number: int) -> list[str]:
    names = declaration.split()
    if "FORM" not in names or len(set(names)) < len(names):
        raise InputError.at(name, number, "global.columns must name FORM, and no column twice")
    return names


def read_unnumbered(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """CoNLL-2000 or 2003: the word, then tags. The first row sets the separator and the width."""
    names: list[str] = []
    separator = " "
    for first_line, block in _blocks(lines, name):
        rows: list[list[str]] = []
        other_lines: list[tuple[int, str]] = []
        for number, line in enumerate(block, first_line):
            if line.startswith(DOCUMENT_START):
                other_lines.append((len(rows), re.sub(" +", " ", line)))
                continue
            if not names and "\t" in line:
                separator = "\t"
            row = line.split("\t") if separator == "\t" else split_tokens(line)
            if not names:
                known = COLUMNS["conll"]
                names = [known[i] if i < len(known) else str(i + 1) for i in range(len(row))]
            if len(row) != len(names) or "" in row:
                cause = f"{_row_fault(row, len(names))} (the first row has {len(names)})"
                raise InputError.at(name, number, cause)
            rows.append(row)
        columns = _by_column(names or ["FORM"], rows)
        yield Sentence(first_line, columns, "conll", other_lines, separator)
