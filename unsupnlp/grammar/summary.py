"""What a grammar has learned, in brief: for `unsupnlp show`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.rules import FIRST_TAG, NOTHING

_WORDS = 6
_RULES = 3


@dataclass(frozen=True)
class Subcategory:
    path: str
    """Which half it was at each cycle."""
    count: float
    examples: list[str]
    """A tag's commonest words, or a phrase's commonest children."""


def categories(parser: Parser) -> Iterator[tuple[str, list[Subcategory]]]:
    """Of the first grammar: tags and then phrases, each from the one that has split most."""
    rules, grammar = parser.rules, parser.grammars[0]
    layout = grammar.layout
    kinds = np.searchsorted(
        [rules.first_phrase, rules.first_part], range(len(rules.labels)), "right"
    )
    for symbol in np.lexsort((-layout.sizes, kinds)).tolist():
        if symbol >= FIRST_TAG:
            examples = (_words if symbol < rules.first_phrase else _children)(parser, symbol)
            span = layout.span(symbol)
            paths = (f"{path:0{layout.cycles}b}" for path in layout.paths[span].tolist())
            yield (
                rules.name(symbol),
                list(map(Subcategory, paths, grammar.frequencies[span].tolist(), examples)),
            )


def _words(parser: Parser, symbol: int) -> Iterator[list[str]]:
    lexicon, grammar = parser.lexicon, parser.grammars[0]
    rows = np.flatnonzero(lexicon.tags[: len(lexicon.counts)] == symbol - FIRST_TAG)
    words = np.searchsorted(lexicon.offsets, rows, "right") - 1
    for ratios in grammar.ratios[rows].T[: grammar.layout.sizes[symbol]]:
        weights = ratios * lexicon.counts[rows]
        best = np.argsort(-weights, kind="stable")[:_WORDS]
        yield [lexicon.words[word] for word in words[best[weights[best] >= weights.max() / 20]]]


def _children(parser: Parser, symbol: int) -> Iterator[list[str]]:
    rules, grammar = parser.rules, parser.grammars[0]
    own, starts = np.flatnonzero(rules.parents == symbol), grammar.layout.starts
    size = grammar.layout.sizes[symbol]
    weights = [
        grammar.weights[starts[r] : starts[r + 1]].reshape(size, -1).sum(axis=1) for r in own
    ]
    for shares in np.transpose(weights):
        best = np.argsort(-shares, kind="stable")[:_RULES]
        children = ((rules.lefts[rule], rules.rights[rule]) for rule in own[best])
        names = (
            " ".join(rules.name(child) for child in pair if child != NOTHING) for pair in children
        )
        yield [
            f"{name} ({share:.0%})"
            for name, share in zip(names, shares[best], strict=True)
            if share >= 0.05
        ]


def describe(parser: Parser) -> Iterator[str]:
    layout, count = parser.grammars[0].layout, len(parser.grammars)
    yield (
        f"A grammar: {layout.cycles} cycles, {len(layout.sizes) - FIRST_TAG} categories, "
        f"{len(layout.paths) - FIRST_TAG} subcategories, {len(parser.lexicon.words):,} words"
        + f"; the first of a product of {count}"
        * (count > 1)
    )
    for name, subcategories in categories(parser):
        yield ""
        yield f"{name}: {len(subcategories)} subcategor{'ies' if len(subcategories) > 1 else 'y'}"
        for each in subcategories:
            yield f"  {each.path} {each.count:9,.0f}  {'  '.join(each.examples)}"
