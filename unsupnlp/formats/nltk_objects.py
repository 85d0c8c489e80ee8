"""nltk's trees and tagged sentences, as a user gives them. nltk itself is not imported."""

from collections.abc import Iterable, Sequence
from typing import Any

from unsupnlp.formats.penn_cleaning import escaped
from unsupnlp.formats.sentence import BLANK, Sentence

_CLOSING = object()


def is_tree(item: object) -> bool:
    return isinstance(item, list) and hasattr(item, "label")


def tree_line(tree: Any) -> str:
    """In Penn's brackets, so that it is read and cleaned as a file's trees are."""
    tokens: list[str] = []
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if node is _CLOSING:
            tokens.append(")")
        elif is_tree(node):
            tokens.append(f" ({_atom(node.label())}")
            waiting += [_CLOSING, *reversed(node)]
        elif _is_tagged_word(node):  # as a chunker's trees have
            tokens.append(f" ({_atom(node[1] or BLANK)} {_atom(node[0])})")
        else:
            tokens.append(f" {_atom(node)}")
    line = "".join(tokens).lstrip()
    is_leaf = len(tree) == 1 and isinstance(tree[0], str)
    return f"(ROOT {line})" if is_leaf else line


def _atom(value: object) -> str:
    return escaped("_".join(str(value).split()))


def _is_tagged_word(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)


def is_tagged(item: object) -> bool:
    """Whether this is a list of (word, tag), as `tagged_sents` and `pos_tag` give."""
    return isinstance(item, Sequence) and len(item) > 0 and _is_tagged_word(item[0])


def tagged_sentence(pairs: Iterable[Any]) -> Sentence:
    pairs = list(pairs)
    for pair in pairs:
        if not _is_tagged_word(pair):
            raise TypeError(f"{pair!r:.80} is not a (word, tag), as the first word is")
    columns = {"FORM": [word for word, _ in pairs], "XPOS": [tag or BLANK for _, tag in pairs]}
    return Sentence(columns, "tagged")
