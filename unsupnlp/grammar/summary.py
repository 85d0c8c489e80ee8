"""What a grammar has learned, in brief: as rows, and as the lines of `unsupnlp show`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.rules import FIRST_TAG, NOTHING, Rules

_KINDS = ("tag", "phrase", "intermediate")
_SHOWN_WORDS = 6
_MAX_WORD_RATIO = 20  # between a subcategory's commonest word and any other that is shown
_SHOWN_RULES = 3
_MIN_RULE_PROBABILITY = 0.05


@dataclass(frozen=True)
class Subcategory:
    kind: str
    """Whether its category is a tag, a phrase or an intermediate."""
    path: str
    """Which half it was at each cycle."""
    count: float
    examples: list[str]
    """A tag's commonest words, or a phrase's commonest children."""


def summary(parser: Parser) -> list[dict[str, Any]]:
    """The rows of `Parser.summary`."""
    return [
        {
            "category": name,
            "kind": each.kind,
            "subcategory": each.path,
            "count": each.count,
            "examples": each.examples,
        }
        for name, subcategories in categories(parser)
        for each in subcategories
    ]


def describe(parser: Parser) -> Iterator[str]:
    """The grammar's size, and then each category with a line for each subcategory."""
    layout = parser.grammars[0].layout
    cycles = f"{layout.cycles} cycle{'s' * (layout.cycles != 1)}"
    title = (
        f"A grammar: {cycles}, {len(layout.sizes) - FIRST_TAG} categories, "
        f"{len(layout.paths) - FIRST_TAG} subcategories, {len(parser.lexicon.words):,} words"
    )
    if len(parser.grammars) > 1:
        title += f"; the first of a product of {len(parser.grammars)}"
    yield title
    for name, subcategories in categories(parser):
        noun = "subcategories" if len(subcategories) > 1 else "subcategory"
        yield ""
        yield f"{name}: {len(subcategories)} {noun}"
        for each in subcategories:
            yield f"  {each.path} {each.count:9,.0f}  {'  '.join(each.examples)}"


def categories(parser: Parser) -> Iterator[tuple[str, list[Subcategory]]]:
    """The first grammar's tags, phrases and intermediates, each from the one that split most."""
    rules, grammar = parser.rules, parser.grammars[0]
    layout = grammar.layout
    boundaries = [rules.first_phrase, rules.first_intermediate]
    kinds = np.searchsorted(boundaries, range(len(rules.labels)), "right")
    for symbol in np.lexsort((-layout.sizes, kinds)).tolist():
        if symbol < FIRST_TAG:
            continue
        kind = _KINDS[kinds[symbol]]
        examples = _words(parser, symbol) if kind == "tag" else _children(parser, symbol)
        span = layout.span(symbol)
        paths = [f"{path:0{layout.cycles}b}" for path in layout.paths[span].tolist()]
        rows = zip(paths, grammar.frequencies[span].tolist(), examples, strict=True)
        yield rules.name(symbol), [Subcategory(kind, *row) for row in rows]


def _words(parser: Parser, symbol: int) -> Iterator[list[str]]:
    """The commonest words of each subcategory of a tag."""
    lexicon, grammar = parser.lexicon, parser.grammars[0]
    rows = np.flatnonzero(lexicon.tags[: len(lexicon.counts)] == symbol - FIRST_TAG)
    words = np.searchsorted(lexicon.offsets, rows, "right") - 1
    for ratios in grammar.ratios[rows].T[: grammar.layout.sizes[symbol]]:
        weights = ratios * lexicon.counts[rows]
        best = np.argsort(-weights, kind="stable")[:_SHOWN_WORDS]
        best = best[weights[best] >= weights.max() / _MAX_WORD_RATIO]
        yield [lexicon.words[word] for word in words[best]]


def _children(parser: Parser, symbol: int) -> Iterator[list[str]]:
    """The likeliest right-hand sides of each subcategory of a phrase."""
    rules, grammar = parser.rules, parser.grammars[0]
    own_rules = np.flatnonzero(rules.parents == symbol)
    starts = grammar.layout.starts
    size = grammar.layout.sizes[symbol]
    tensors = (grammar.weights[starts[rule] : starts[rule + 1]] for rule in own_rules)
    by_rule = [tensor.reshape(size, -1).sum(axis=1) for tensor in tensors]
    for shares in np.transpose(by_rule):
        best = np.argsort(-shares, kind="stable")[:_SHOWN_RULES]
        yield [
            f"{_right_hand_side(rules, rule)} ({share:.0%})"
            for rule, share in zip(own_rules[best], shares[best], strict=True)
            if share >= _MIN_RULE_PROBABILITY
        ]


def _right_hand_side(rules: Rules, rule: int) -> str:
    children = rules.lefts[rule], rules.rights[rule]
    return " ".join(rules.name(child) for child in children if child != NOTHING)
