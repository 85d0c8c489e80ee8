"""Penn trees, read and written with no recursion. A tree is its words, tags and brackets."""

import re
from collections.abc import Generator, Iterator

from unsupnlp._ext.formats.penn import Outcome, Trees
from unsupnlp._ext.formats.writing import join_trees
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.penn_cleaning import RawTrees, cleaned, escaped
from unsupnlp.formats.records import whole_records

MAX_DEPTH = 10_000
MAX_TREE_NODES = 400_000

_ATOM = r"[^ \t\r()]"
# What ends a header: a line that leaves its first bracket open, an empty tree or a lone leaf; or a
# leaf inside a bracket anywhere, so that a malformed first tree is not passed over.
_LEAF = rf"\({_ATOM}+[ \t]+{_ATOM}+[ \t]*\)"
_TREE_START = pattern(
    rf"^[ \t]*(?:\([^()]*(?:\(|$)|(?:\((?:ROOT|TOP)?\)|{_LEAF})[ \t]*(?:\(|$))|\([^()]*{_LEAF}"
)
_LONE_LEAF = pattern(rf"[ \t]*\(({_ATOM}+)[ \t]+{_ATOM}+[ \t]*\)[ \t]*")
_REMARKS = ("*x*", "#", ";;", "%%")
_LINE = pattern(b"(.*)\n")


def read_penn(
    lines: Lines, keep_functions: bool = False, needs_tree: bool = True
) -> Iterator[Batch]:
    """Each tree without its wrapper, its traces, and the phrases that held only traces."""

    def parse(block: Block, is_last: bool) -> Generator[Batch, None, Block]:
        trees = Trees(block.data, block.first_line, MAX_DEPTH, MAX_TREE_NODES)
        if batch := cleaned(RawTrees.of(block.data, *trees.results()), keep_functions):
            yield batch
        if trees.outcome != Outcome.READ or (is_last and trees.depth):
            raise _error(trees, block, lines.name)
        return Block(block.data[trees.stop :], trees.stop_line)

    return whole_records(lines, _after_header(lines, needs_tree), parse)


def _after_header(lines: Lines, needs_tree: bool) -> Iterator[Block]:
    blocks, has_text = lines.blocks(), False
    for block in blocks:
        for number, match in enumerate(_LINE.finditer(block.data), block.first_line):
            line = match[1].decode()
            is_remark = line.lstrip(" \t").startswith(_REMARKS)
            if not is_remark and _TREE_START.search(line) and not _is_notice(line, block.data):
                yield Block(block.data[match.start() :], number)
                yield from blocks
                return
            has_text = has_text or bool(line.strip())
    if has_text and needs_tree:
        cause = "there is text in it, but no Penn tree such as (S (NN word))"
        raise InputError(f"{lines.name}: {cause}")


def _is_notice(line: str, text: bytes) -> bool:
    """Whether a line such as `(Copyright 1995)` only looks like a tree of one word.

    Its first word has small letters, and is no tag in the larger trees of the `text`.
    """
    if not (leaf := _LONE_LEAF.fullmatch(line)) or leaf[1] == leaf[1].upper():
        return False
    as_tag = rb"[^\n]\(" + re.escape(leaf[1].encode()) + rb"\s"
    return bool(re.search(rb"\([^()]*\(", text)) and not re.search(as_tag, text)


def _error(trees: Trees, block: Block, name: str) -> InputError:
    if trees.outcome == Outcome.READ:
        cause = "a bracket of the tree that starts here is not closed"
        return InputError.at(name, trees.stop_line, cause)
    if trees.outcome == Outcome.TOO_LARGE:
        limit = f"the limit of {MAX_DEPTH:,} levels or {MAX_TREE_NODES:,} nodes"
        cause = f"the tree that starts here passes {limit}; is one of its brackets not closed?"
        return InputError.at(name, trees.stop_line, cause)
    token = block.data[trees.start : trees.end].decode()
    if trees.outcome == Outcome.NO_WORD:
        cause = f"{token[:80]!r} is alone in its brackets; a leaf is (TAG word), not (TAG (word))"
        return InputError.at(name, trees.line, cause)
    if token == ")":
        return InputError.at(name, trees.line, "this closes a bracket that is not open")
    place = "is not a (TAG word) leaf of its own" if trees.depth else "is outside any tree"
    return InputError.at(name, trees.line, f"{token[:80]!r} {place}")


def _all_escaped(column: Column) -> Column:
    return column.changed(column.contains("(") | column.contains(")"), escaped)


def tree_lines(batch: Batch) -> bytes:
    """Each tree on one line, inside ROOT. No word, tag or label may hold a space."""
    words, tags = (_all_escaped(batch.column_or_blanks(name)) for name in ("FORM", "XPOS"))
    brackets = batch.brackets.with_texts(_all_escaped(batch.brackets.texts.values))
    return join_trees(words, tags, batch.offsets, brackets)
