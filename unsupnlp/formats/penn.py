"""Penn trees, read and written with no recursion. A tree is its words, tags and brackets."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from unsupnlp.errors import InputError
from unsupnlp.formats.sentence import Bracket, Sentence

MAX_DEPTH = 10_000
MAX_TREE_NODES = 400_000
WRAPPERS = ("", "TOP", "ROOT")

_ATOM = r"[^ \t\r()]"
_TOKEN = re.compile(rf"\([ \t]*({_ATOM}*)(?:[ \t]+({_ATOM}+)[ \t]*\))?|(\)|{_ATOM}+)")
# What ends a header: a line that leaves its first bracket open, an empty tree or a lone leaf; or a
# leaf inside a bracket anywhere, so that a malformed first tree is not passed over.
_LEAF = rf"\({_ATOM}+[ \t]+{_ATOM}+[ \t]*\)"
_TREE_START = re.compile(
    rf"^[ \t]*(?:\([^()]*(?:\(|$)|(?:\((?:ROOT|TOP)?\)|{_LEAF})[ \t]*(?:\(|$))|\([^()]*{_LEAF}"
)
_REMARKS = ("*x*", "#", ";;", "%%")
_INDEX = re.compile(r"(?<=.)[-=][0-9]+(?=[-=]|$)")


@functools.lru_cache(maxsize=10_000)
def plain_label(label: str) -> str:
    """`NP` for `NP-SBJ-1` and `NP=2`. A label such as `-LRB-` stays whole."""
    return label if label.startswith("-") else re.split("[-=]", label)[0] or label


@functools.lru_cache(maxsize=10_000)
def _label_with_functions(label: str) -> str:
    return _INDEX.sub("", label)


def escaped(text: str) -> str:
    return text.replace("(", "-LRB-").replace(")", "-RRB-")


def read_penn(
    lines: Iterable[str], name: str, keep_functions: bool = False, needs_tree: bool = True
) -> Iterator[Sentence]:
    """Each tree without its wrapper, its traces, and the phrases that held only traces."""
    clean = _label_with_functions if keep_functions else plain_label
    words: list[str] = []
    tags: list[str] = []
    brackets: list[Bracket] = []
    open_nodes: list[tuple[str, int]] = []
    first_line = bare_word = 0
    has_text = False
    for number, line in enumerate(lines, 1):
        if not open_nodes and _is_remark(line, in_header=not first_line):
            has_text = has_text or bool(line.strip())
            continue
        if (
            len(line) > MAX_DEPTH
            and len(open_nodes) + line.count("(") - line.count(")") > MAX_DEPTH
        ):
            raise _too_large(name, first_line if open_nodes else number)
        for label, word, other in _TOKEN.findall(line):
            if not open_nodes:
                first_line = number
            if word and not bare_word:
                tags.append(label)
                words.append(word)
            elif other == ")" and open_nodes:
                label, start = open_nodes.pop()
                if not bare_word and start < len(words):
                    brackets.append((clean(label), start, len(words)))
                bare_word = 0
            elif not other and not bare_word:
                open_nodes.append((label, len(words)))
                if len(open_nodes) > MAX_DEPTH:
                    raise _too_large(name, first_line)
            elif other and open_nodes and open_nodes[-1][1] == len(words):
                # A label or a word on the line after its bracket.
                if open_nodes[-1][0]:
                    tags.append(open_nodes[-1][0])
                    words.append(other)
                    bare_word = number
                else:
                    open_nodes[-1] = other, len(words)
            else:
                raise _misplaced(other or words[-1], name, number, bool(open_nodes))
            if not open_nodes:
                if len(words) + len(brackets) > MAX_TREE_NODES:
                    raise _too_large(name, first_line)
                if (tree := _tree(first_line, words, tags, brackets)) is not None:
                    yield tree
                words, tags, brackets = [], [], []
        if len(words) + len(brackets) > MAX_TREE_NODES:
            raise _too_large(name, first_line)
    if open_nodes:
        raise InputError.at(
            name, first_line, "a bracket of the tree that starts here is not closed"
        )
    if has_text and needs_tree and not first_line:
        raise InputError(f"{name}: there is text in it, but no Penn tree such as (S (NN word))")


def _is_remark(line: str, in_header: bool) -> bool:
    return line.lstrip(" \t").startswith(_REMARKS) or (in_header and not _TREE_START.search(line))


def _too_large(name: str, line: int) -> InputError:
    cause = f"{MAX_DEPTH:,} levels or {MAX_TREE_NODES:,} nodes; is one of its brackets not closed?"
    return InputError.at(name, line, f"the tree that starts here passes the limit of {cause}")


def _misplaced(token: str, name: str, line: int, in_tree: bool) -> InputError:
    if token == ")":
        return InputError.at(name, line, "this closes a bracket that is not open")
    place = "is not a (TAG word) leaf of its own" if in_tree else "is outside any tree"
    return InputError.at(name, line, f"{token[:80]!r} {place}")


def _tree(line: int, words: list[str], tags: list[str], brackets: list[Bracket]) -> Sentence | None:
    """None for what CorpusSearch writes as a tree, but is only a code."""
    # CorpusSearch leaves the wrapper unlabelled, and its last child is the ID. In any other tree or
    # place, these are tags like the rest.
    unlabelled = bool(brackets) and not brackets[-1][0]
    has_id = unlabelled and tags[-1] == "ID" and sum(b[2] == len(words) for b in brackets[-2:]) < 2
    codes = [part[1:] for part in brackets if part[0] == "CODE"] if unlabelled else []
    dropped = ("-NONE-", "CODE") if unlabelled else ("-NONE-",)
    if has_id or codes or any(tag in tags for tag in dropped):
        kept = [tag not in dropped for tag in tags]
        for start, end in codes:
            kept[start:end] = [False] * (end - start)
        if has_id:
            kept = [keep and word[0] != "*" for keep, word in zip(kept, words, strict=True)]
            kept[-1] = False
        if not any(kept) and "-NONE-" not in tags:
            return None
        places = [0, *itertools.accumulate(kept)]
        words, tags = list(itertools.compress(words, kept)), list(itertools.compress(tags, kept))
        brackets = [
            (name, places[i], places[j]) for name, i, j in brackets if places[i] < places[j]
        ]
    while brackets and brackets[-1][0] in WRAPPERS and brackets[-1][1:] == (0, len(words)):
        brackets.pop()
    words = [w.replace("-LRB-", "(").replace("-RRB-", ")") if "RB-" in w else w for w in words]
    columns: dict[str, Sequence[str]] = {"FORM": words, "XPOS": tags}
    return Sentence(line, columns, "penn", brackets=[part for part in brackets if part[0]])


def tree_text(words: Sequence[str], tags: Sequence[str], brackets: Sequence[Bracket]) -> str:
    """The tree on one line, inside ROOT. No word, tag or label may hold a space."""
    opening, closing = [""] * len(words), [0] * len(words)
    for label, start, end in brackets:
        opening[start] = f"({escaped(label)} {opening[start]}"
        closing[end - 1] += 1
    # nltk would take a backslash and a bracket together for part of the word.
    leaves = (
        f" {before}({escaped(tag)} {escaped(word)}{' ' * word.endswith(chr(92))}){')' * after}"
        for before, tag, word, after in zip(opening, tags, words, closing, strict=True)
    )
    return f"(ROOT{''.join(leaves)})"
