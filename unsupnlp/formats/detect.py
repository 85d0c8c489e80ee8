"""Which format a file is in, by its extension and else by its first record."""

import itertools
import os
import re
from collections.abc import Sequence

from unsupnlp.formats.conll import COLUMNS_COMMENT, DOCUMENT_START

_EXTENSIONS = {
    ".conllu": "conllu",
    ".conllup": "conllu",
    ".conllx": "conllx",
    ".tagged": "tagged",
    ".mrg": "penn",
}
_NUMBERED_ROW = re.compile(r"[0-9]+(?:[-.][0-9]+)?\t")
# A tree opens a bracket and at most a label, then more brackets, down to a (TAG word) leaf.
_PENN_START = re.compile(r"(?:\(\s*(?:[^\s()]+\s*)?){1,200}\([^\s()]+\s+[^\s()]+\s*\)", re.ASCII)


def extension_of(path: str) -> str:
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz)$", "", path.lower()))[1]


def format_named(path: str) -> str | None:
    """The format that a file's extension stands for, if any."""
    return {**_EXTENSIONS, ".conll": "conll"}.get(extension_of(path))


def is_about_corpus(path: str) -> bool:
    return os.path.basename(path).lower().startswith("readme")


def is_preamble(line: str) -> bool:
    """Whether a line, being blank or perhaps a comment, says nothing of the format."""
    return line.lstrip(" \t")[:1] in ("", "#") or line.startswith("*x*")


def detect_format(path: str, head: Sequence[str]) -> str:
    """The format of the file whose first lines are `head`."""
    extension = extension_of(path)
    if extension in _EXTENSIONS:
        return _EXTENSIONS[extension]
    if any(map(COLUMNS_COMMENT.match, itertools.takewhile(is_preamble, head))):
        return "conllu"
    body = [line.strip(" ") for line in itertools.dropwhile(is_preamble, head)]
    rows = list(itertools.takewhile(str.strip, body))
    if rows and rows[0].startswith(DOCUMENT_START):
        return "conll"
    if rows and _NUMBERED_ROW.match(rows[0]):
        fields = rows[0].split("\t")
        if len(fields) == 10 and fields[8].isdecimal():
            return "conllx"  # PHEAD is a number, which DEPS never is
        # In a CoNLL-2000 file with tabs, the first word may be a number too.
        numbered = len(rows) > 1 and all(map(_NUMBERED_ROW.match, rows))
        if extension != ".conll" or numbered or len(fields) > 5:
            return "conllu"
    if extension == ".conll":
        return "conll"
    if rows and len(fields := rows[0].split("\t")) > 7 and "_" in fields:
        return "conllu"  # with no ID in its first row, which its reader will say
    return "penn" if _has_trees([line[:10_000] for line in body]) else "text"


def _has_trees(lines: list[str]) -> bool:
    """Whether the first line starts a tree, or a header comes before nothing but trees."""
    trees = list(itertools.dropwhile(lambda line: not line.startswith("("), lines))
    has_header = len(trees) < len(lines)
    if has_header and not all(line.lstrip("\t")[:1] in "()" for line in trees):
        return False
    return trees[:1] == ["(ROOT)"] or bool(_PENN_START.match("\n".join(trees)))
