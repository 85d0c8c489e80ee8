"""What a report says of a grammar."""

import itertools
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from unsupnlp.formats.reader import SentenceReader
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.summary import Subcategory, categories
from unsupnlp.report.page import Content, drawing, section, tag, text_width
from unsupnlp.report.sample import first_sentences
from unsupnlp.report.trees import phrases, polyline

_OPEN_CATEGORIES = 4
_SPLIT_STEP, _SPLIT_ROW = 22, 19


def sections(parser: Parser, reader: SentenceReader | None) -> Iterator[Element]:
    if sample := reader and [sentence.words for sentence in first_sentences(reader)]:
        parses = zip(sample, parser.parse_words(sample), strict=True)
        drawings = (phrases(words, parse.tags, parse.brackets) for words, parse in parses)
        yield section("Trees", "", drawings)


def splits(parser: Parser) -> Iterator[Element]:
    folds = [
        tag("details", tag("summary", tag("b", name), f" {len(own)}"), _splits(own))
        for name, own in categories(parser)
    ]
    for fold in folds[:_OPEN_CATEGORIES]:
        fold.set("open", "")
    note = (
        "Each category's subcategories, with a column of forks for each cycle. Each has its "
        "count, and a tag's commonest words or a phrase's commonest children."
    )
    yield section("Splits", note, folds)


def _splits(subcategories: Sequence[Subcategory]) -> Element:
    """A fork stands at the cycle in which it was made. Subcategories are in the order of paths."""
    cycles = len(subcategories[0].path)
    leaves = 8 + _SPLIT_STEP * (cycles + 1)
    labels = ["  ".join(each.examples) for each in subcategories]
    nodes = {each.path: _SPLIT_ROW * (row + 0.5) for row, each in enumerate(subcategories)}
    parts: list[Content] = []
    for each, label, y in zip(subcategories, labels, nodes.values(), strict=True):
        parts.append(tag("text", f"{each.count:,.0f}", x=leaves + 70, y=y + 4, kind="soft end"))
        parts.append(tag("text", label, x=leaves + 84, y=y + 4, style="white-space:pre"))
    for depth in range(cycles, -1, -1):
        x, parents = 8 + _SPLIT_STEP * depth, {}
        for parent, paths in itertools.groupby(nodes, lambda path: path[:-1]):
            ys = [nodes[path] for path in paths]
            parents[parent] = sum(ys) / len(ys)
            parts += [polyline((x, parents[parent]), (x, y), (x + _SPLIT_STEP, y)) for y in ys]
        nodes = parents
    return drawing(leaves + 90 + max(map(text_width, labels)), _SPLIT_ROW * len(labels), parts)
