"""Drawn trees: of phrases, and of dependencies."""

import itertools
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from unsupnlp.formats.sentence import Bracket
from unsupnlp.report.page import Content, drawing, tag, text_width

_GAP = 14
_LEVEL = 34
_ARC_LEVEL = 16


def polyline(*points: tuple[float, float]) -> Element:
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
            polyline((x, y + 5), (x, y + 11), (cx, y + 11), (cx, cy - 13)) for cx, cy in children
        ]
        parts.append(tag("text", label, x=x, y=y, kind="middle mark"))
        tops[start] = x, y
    rise = 14 - tops[0][1]
    return drawing(width, rise + 24, tag("g", parts, transform=f"translate(0 {rise:.0f})"))


def dependencies(
    words: Sequence[str],
    classes: Sequence[str],
    heads: Sequence[int],
    relations: Sequence[str] | None = None,
) -> Element:
    """Heads count from 1. Each arc passes over those inside it, and points at its dependent."""
    middles, width = _middles(words, classes, relations or classes)
    parts: list[Content] = [_labels(words, middles, 15, ""), _labels(classes, middles, 31, "soft")]
    over = [0] * len(words)  # by gap after a word, the height of the arcs so far
    lengths = [abs(head - 1 - word) if head else len(words) for word, head in enumerate(heads)]
    for word in sorted(range(len(words)), key=lengths.__getitem__):
        x, head = middles[word], heads[word] - 1
        if head < 0:
            source, y = x, -_ARC_LEVEL * (max(over) + 1)
            parts.append(polyline((x, y), (x, 0)))
        else:
            first, last = sorted((word, head))
            level = max(over[first:last]) + 1
            over[first:last] = [level] * (last - first)
            source, y = middles[head] + (5 if word > head else -5), -_ARC_LEVEL * level
            parts.append(polyline((source, 0), (source, y), (x, y), (x, 0)))
        if relations:
            parts.append(
                tag("text", relations[word], x=(x + source) / 2, y=y - 3, kind="middle mark")
            )
        parts.append(tag("path", d=f"M{x:.0f} 1l-4 -8h8z", kind="mark"))
    rise = _ARC_LEVEL * (max(over) + 1) + (_ARC_LEVEL if relations else 2)
    return drawing(width, rise + 37, tag("g", parts, transform=f"translate(0 {rise})"))
