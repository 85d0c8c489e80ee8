"""Drawn trees: of phrases, of dependencies, and of a category's splits."""

import itertools
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from unsupnlp.formats.sentence import Bracket
from unsupnlp.grammar.summary import Subcategory
from unsupnlp.report.page import Content, drawing, tag, text_width

_GAP = 14
_LEVEL = 34
_ARC_LEVEL = 16
_SPLIT_STEP, _SPLIT_ROW = 22, 19


def _line(*points: tuple[float, float]) -> Element:
    return tag("polyline", points=" ".join(f"{x:.0f},{y:.0f}" for x, y in points), kind="line")


def _middles(*rows: Sequence[str]) -> tuple[list[float], float]:
    """Of columns that are wide enough for all the rows' labels; and their whole width."""
    widths = [max(map(text_width, column)) + _GAP for column in zip(*rows, strict=True)]
    edges = [_GAP, *(_GAP + edge for edge in itertools.accumulate(widths))]
    return [(left + right) / 2 for left, right in itertools.pairwise(edges)], edges[-1] + _GAP


def _labels(names: Sequence[str], middles: Sequence[float], y: float, kind: str) -> list[Element]:
    return [
        tag("text", name, x=x, y=y, kind=f"middle {kind}")
        for name, x in zip(names, middles, strict=True)
    ]


def phrases(words: Sequence[str], tags: Sequence[str], brackets: Sequence[Bracket]) -> Element:
    """Each bracket comes after those inside it. Heights are below zero, up from the tags."""
    middles, width = _middles(words, tags)
    tops = {start: (x, 0.0) for start, x in enumerate(middles)}
    parts: list[Content] = [_labels(tags, middles, 0, "soft"), _labels(words, middles, 18, "")]
    for label, start, end in [*brackets, ("ROOT", 0, len(words))]:
        children = [tops.pop(place) for place in range(start, end) if place in tops]
        x, y = (children[0][0] + children[-1][0]) / 2, min(y for _, y in children) - _LEVEL
        parts += [
            _line((x, y + 5), (x, y + 11), (cx, y + 11), (cx, cy - 13)) for cx, cy in children
        ]
        parts.append(tag("text", label, x=x, y=y, kind="middle mark"))
        tops[start] = x, y
    rise = 14 - tops[0][1]
    return drawing(width, rise + 24, tag("g", parts, transform=f"translate(0 {rise:.0f})"))


def dependencies(words: Sequence[str], classes: Sequence[str], heads: Sequence[int]) -> Element:
    """Heads count from 1. Each arc passes over those inside it, and points at its dependent."""
    middles, width = _middles(words, classes)
    parts: list[Content] = [_labels(words, middles, 15, ""), _labels(classes, middles, 31, "soft")]
    over = [0] * len(words)  # by gap after a word, the height of the arcs so far
    lengths = [abs(head - 1 - word) if head else len(words) for word, head in enumerate(heads)]
    for word in sorted(range(len(words)), key=lengths.__getitem__):
        x, head = middles[word], heads[word] - 1
        if head < 0:
            parts.append(_line((x, -_ARC_LEVEL * (max(over) + 1)), (x, 0)))
        else:
            first, last = sorted((word, head))
            level = max(over[first:last]) + 1
            over[first:last] = [level] * (last - first)
            source, y = middles[head] + (5 if word > head else -5), -_ARC_LEVEL * level
            parts.append(_line((source, 0), (source, y), (x, y), (x, 0)))
        parts.append(tag("path", d=f"M{x:.0f} 1l-4 -8h8z", kind="mark"))
    rise = _ARC_LEVEL * (max(over) + 1) + 2
    return drawing(width, rise + 37, tag("g", parts, transform=f"translate(0 {rise})"))


def splits(subcategories: Sequence[Subcategory]) -> Element:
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
            parts += [_line((x, parents[parent]), (x, y), (x + _SPLIT_STEP, y)) for y in ys]
        nodes = parents
    return drawing(leaves + 90 + max(map(text_width, labels)), _SPLIT_ROW * len(labels), parts)
