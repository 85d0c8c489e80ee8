"""Which format a file is in, by its extension and else by its first record."""

import itertools
import os
import re
from collections.abc import Sequence

from unsupnlp.formats.conll import COLUMNS_COMMENT, DOCUMENT_START
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.text import split_tokens

_EXTENSIONS = {
    ".conllu": "conllu",
    ".conllup": "conllu",
    ".conllx": "conllx",
    ".conll09": "conll2009",
    ".conll2009": "conll2009",
    ".tagged": "tagged",
    ".mrg": "penn",
    ".psd": "penn",
}
_NUMBERED_ROW = pattern(r"[0-9]+(?:[-.][0-9]+)?\t")
# A tree opens a bracket and at most a label, then more brackets, down to a (TAG word) leaf.
# One with (TAG (word)) leaves is a tree too, which its reader will refuse.
_PENN_START = pattern(
    r"(?:\(\s*(?:[^\s()]+\s*)?){1,200}\([^\s()]+(?:\s+[^\s()]+|\s*\([^()]+\))\s*\)", re.ASCII
)
_FLAT_BRACKETS = pattern(r"\([^()]+\s[^()]+\)[^()]*")
_LEADING_MARKUP = pattern(r"^(?:<[^<>]*>\s*)+(?=\()|^<.*>.*")
_CHUNK_TAG = pattern(r"O|[BIESLU]-[A-Za-z][\w.:$-]*")
_CAPITAL_TAG = pattern(r"[A-Z][A-Z0-9$|+*_-]*|[^\w\s]{1,3}|-[A-Z]+-|\$[.,(]")
_MOST_UNNUMBERED_COLUMNS = 6
_ROWS_TO_TELL_ANY_TAGS = 30
_ABOUT_CORPUS = pattern(
    r"readme.*|(?:licen[cs]e|copying|copyright|changelog|citation)(?:\.(?:txt|md|rst|html|bib))?",
    re.IGNORECASE,
)


def extension_of(path: str) -> str:
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz|zst)$", "", path.lower()))[1]


def format_named(path: str) -> str | None:
    """The format that a file's extension stands for, if any."""
    return {**_EXTENSIONS, ".conll": "conll"}.get(extension_of(path))


def is_preamble(line: str) -> bool:
    """Whether a line, being blank or perhaps a comment, says nothing of the format."""
    return line.lstrip(" \t")[:1] in ("", "#") or line.startswith(("*x*", '"# '))


def is_about_corpus(path: str) -> bool:
    """Whether a file of a folder is a README or the like, and so no part of the corpus."""
    return bool(_ABOUT_CORPUS.fullmatch(os.path.basename(path)))


def needs_more_lines(head: Sequence[str]) -> bool:
    """Whether a pipe's first line may start a tree, SGML or a column of words and one of tags."""
    line = next(itertools.dropwhile(is_preamble, head), "").strip()
    tags = split_tokens(line[:1000])[1:]
    is_row = 0 < len(tags) < _MOST_UNNUMBERED_COLUMNS and tags[0][0].isupper()
    is_row = is_row and bool(_CAPITAL_TAG.fullmatch(tags[0]) or _CHUNK_TAG.fullmatch(tags[0]))
    return is_row or bool(re.match(r"\(|<[A-Z]{3}|<S ", line))


def detect_format(path: str, head: Sequence[str]) -> str:
    """The format of the file whose first lines are `head`."""
    extension = extension_of(path)
    body = [line.strip(" ") for line in itertools.dropwhile(is_preamble, head)]
    rows = [row.rstrip(" \t") for row in itertools.takewhile(str.strip, body)]
    if extension == ".conllx" and rows and _is_conll2009(rows[0].split("\t")):
        return "conll2009"
    if extension in _EXTENSIONS:
        return _EXTENSIONS[extension]
    if any(map(COLUMNS_COMMENT.match, itertools.takewhile(is_preamble, head))):
        return "conllu"
    if rows and rows[0].startswith(DOCUMENT_START):
        return "conll"
    if rows and _NUMBERED_ROW.match(rows[0]):
        fields = rows[0].split("\t")
        if len(fields) == 10 and fields[8].isdecimal():
            return "conllx"  # PHEAD is a number, which DEPS never is
        if len(fields) == 8 and _is_head(fields[6]):
            return "conllx"
        if _is_conll2009(fields):
            return "conll2009"
        # In a CoNLL-2000 file with tabs, the first word may be a number too.
        numbered = len(rows) > 1 and all(map(_NUMBERED_ROW.match, rows))
        if numbered or len(fields) > 5 or not (extension == ".conll" or _has_tag_columns(body)):
            return "conllu"
    if extension == ".conll" or _has_tag_columns(body):
        return "conll"
    if rows and len(fields := rows[0].split("\t")) > 7 and "_" in fields:
        return "conllu"  # with no ID in its first row, which its reader will say
    return "penn" if _has_trees([line[:10_000] for line in body]) else "text"


def _is_head(field: str) -> bool:
    return field == "_" or field.isdecimal()


def _is_conll2009(fields: list[str]) -> bool:
    """Its HEAD and PHEAD are the ninth and tenth columns, and the seventh is no head."""
    return len(fields) >= 12 and all(map(_is_head, fields[8:10])) and not fields[6].isdecimal()


def _has_tag_columns(lines: list[str]) -> bool:
    """Whether each line is a word and its tags, as in CoNLL-2000.

    Chunk tags such as B-NP show that. Other tags do only with blank lines between sentences: a few
    in capitals, or else many that are far less varied than the words.
    """
    fields = [split_tokens(line[:1000]) for line in lines]
    rows = [row for row in fields if row]
    widths = set(map(len, rows))
    if len(rows) < 2 or len(widths) > 1 or not 1 < len(rows[0]) <= _MOST_UNNUMBERED_COLUMNS:
        return False
    words, *columns = zip(*rows, strict=True)
    for tags in columns:
        if all(map(_CHUNK_TAG.fullmatch, tags)) and (len(rows) > 2 or set(tags) != {"O"}):
            return True
    tags = columns[0]
    blanks = len(fields) - len(rows)
    if not 0 < 2 * blanks <= len(rows) or len(set(tags)) < 2:
        return False
    if all(map(_CAPITAL_TAG.fullmatch, tags)):
        return any(map(str.isupper, tags)) and not all(map(_CAPITAL_TAG.fullmatch, words))
    is_repetitive = all(2 * len(set(tags)) <= len(set(words)) for tags in columns)
    return len(rows) >= _ROWS_TO_TELL_ANY_TAGS and is_repetitive


def _is_header(line: str) -> bool:
    return not line.startswith("(") or bool(_FLAT_BRACKETS.fullmatch(line))


def _has_trees(lines: list[str]) -> bool:
    """Whether the first line starts a tree, or a header comes before nothing but trees and SGML."""
    lines = [_LEADING_MARKUP.sub("", line) for line in lines]
    trees = list(itertools.dropwhile(_is_header, lines))
    has_header = len(trees) < len(lines)
    if has_header and not all(line.lstrip("\t")[:1] in "()" for line in trees):
        return False
    return trees[:1] == ["(ROOT)"] or bool(_PENN_START.match("\n".join(trees)))
