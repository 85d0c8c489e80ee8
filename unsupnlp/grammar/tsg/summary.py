"""A tree-substitution grammar's fragments as brackets: as rows, and as the lines of `show`.

Binarisation and subcategories are undone. A fragment may hold only some of a phrase's children,
and then has "..." in place of those before or after them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from unsupnlp.corpus.punctuation import is_punctuation
from unsupnlp.formats.penn_cleaning import escaped
from unsupnlp.grammar.rules import FIRST_TAG, NOTHING, ROOT, Rules
from unsupnlp.grammar.tsg.parser import FragmentParser

_MORE = "..."
_SHOWN = 25
_SHOWN_OF_CATEGORY = 10


class Fragment(NamedTuple):
    category: str
    text: str
    depth: int
    """How many levels of brackets it has. A rule of the treebank has one."""
    words: int
    """How many of its leaves are words other than punctuation."""


Counted = list[tuple[Fragment, float]]


def summary(parser: FragmentParser) -> list[dict[str, Any]]:
    """The rows of `FragmentParser.summary`."""
    return [
        {
            "category": each.category,
            "fragment": each.text,
            "count": round(count, 4),
            "depth": each.depth,
            "words": each.words,
        }
        for each, count in counted(parser)
    ]


def describe(parser: FragmentParser) -> Iterator[str]:
    """The grammar's size, and then lists of its commonest fragments."""
    fragments, layout = parser.fragments[0], parser.grammars[0].layout
    title = f"A tree-substitution grammar: {(fragments.counts > 0).sum():,} fragments"
    title += f", {len(parser.lexicon.words):,} words"
    if layout.cycles:
        title += f", over {len(layout.paths) - FIRST_TAG:,} subcategories"
    if len(parser.grammars) > 1:
        title += f"; the first of a product of {len(parser.grammars)}"
    yield title
    for heading, listed in lists(counted(parser)):
        yield ""
        yield heading
        yield from (f"{count:10,.1f}  {each.text}" for each, count in listed)


def lists(fragments: Counted) -> Iterator[tuple[str, Counted]]:
    """Headings, each with the commonest of some fragments that are more than one rule."""
    deep = [(each, count) for each, count in fragments if each.depth > 1]
    if deep:
        yield "The commonest fragments of more than one rule", deep[:_SHOWN]
    if idioms := [(each, count) for each, count in deep if each.words > 1]:
        yield "The commonest of two words or more", idioms[:_SHOWN]
    by_category: dict[str, Counted] = {}
    for each, count in deep:
        by_category.setdefault(each.category, []).append((each, count))
    for category, own in sorted(by_category.items(), key=lambda item: -len(item[1])):
        yield category, own[:_SHOWN_OF_CATEGORY]


def counted(parser: FragmentParser) -> Counted:
    """The first grammar's fragments, commonest first, with their average counts in the treebank."""
    rules, fragments = parser.rules, parser.fragments[0]
    symbols = parser.grammars[0].layout.symbols.tolist()
    parts = [_site(rules, symbol) for symbol in symbols]
    totals: defaultdict[Fragment, float] = defaultdict(float)
    counts = fragments.counts[len(symbols) :].tolist()
    for (rule, root, left, right), count in zip(fragments.rows.tolist(), counts, strict=True):
        symbol = symbols[root]
        if rule < len(rules.parents):
            parts.append(_phrase(rules, rule, parts[left], parts[right]))
        else:
            word = parser.lexicon.words[rule - len(rules.parents)]
            parts.append(_around([_label(rules, symbol)], _leaf(word)))
        if count:
            totals[_whole(rules, symbol, parts[-1])] += count
    return sorted(totals.items(), key=lambda item: -item[1])


def _label(rules: Rules, symbol: int) -> str:
    """An intermediate has its phrase's label, or none if it is the root's."""
    return escaped(rules.labels[symbol] or rules.labels[ROOT])


def _site(rules: Rules, symbol: int) -> Fragment:
    if symbol == NOTHING:
        return Fragment("", "", 0, 0)
    return Fragment(
        "", _MORE if symbol >= rules.first_intermediate else _label(rules, symbol), 0, 0
    )


def _leaf(word: str) -> Fragment:
    return Fragment("", escaped(word), 0, int(not is_punctuation(word)))


def _phrase(rules: Rules, rule: int, left: Fragment, right: Fragment) -> Fragment:
    """What a rule makes of its children. An intermediate is only those, side by side."""
    text = f"{left.text} {right.text}" if left.text else right.text
    children = Fragment("", text, max(left.depth, right.depth), left.words + right.words)
    parent = int(rules.parents[rule])
    if parent >= rules.first_intermediate:
        return children
    return _around([*map(escaped, rules.chains[rule]), _label(rules, parent)], children)


def _whole(rules: Rules, symbol: int, part: Fragment) -> Fragment:
    if symbol < rules.first_intermediate:
        return part
    return _around([_label(rules, symbol)], part._replace(text=f"{part.text} {_MORE}"))


def _around(labels: Sequence[str], inner: Fragment) -> Fragment:
    """Put brackets around, from the lowest label up."""
    text = inner.text
    for label in labels:
        text = f"({label} {text})"
    return Fragment(labels[-1], text, inner.depth + len(labels), inner.words)
