"""What a dependency parser has learned, in brief: as rows, and as the lines of `unsupnlp show`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp.dependency.tables import Table
from unsupnlp.dependency.units import Units
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.tagging.summary import summarize

_SHOWN = 5
_MIN_SIDE_PROBABILITY = 0.02
_MIN_DEPENDENT_PROBABILITY = 0.05


@dataclass(frozen=True)
class _Side:
    name: str
    probability: float
    """The chance that the head has any dependent on this side."""
    dependents: list[tuple[str, float]]
    """The likeliest classes of the nearest one, and their probabilities."""


@dataclass(frozen=True)
class _Head:
    name: str
    words: list[str]
    sides: list[_Side]


def summary(parser: ValenceParser) -> list[dict[str, Any]]:
    """The rows of `ValenceParser.summary`."""
    roots = _likeliest(parser.units, parser.attachments.roots)
    root = _Head("ROOT", [], [_Side("root", 1.0, roots)])
    return [
        {
            "head": head.name,
            "head_words": list(head.words),
            "side": side.name,
            "side_probability": side.probability,
            "dependent": dependent,
            "probability": probability,
        }
        for head in (root, *_heads(parser))
        for side in head.sides
        for dependent, probability in side.dependents
    ]


def describe(parser: ValenceParser) -> Iterator[str]:
    """For each class: how often it takes a child on each side, and the likeliest first ones."""
    units = parser.units
    yield f"A dependency parser: {len(units.classes) - 1} classes, {len(units.words)} words"
    yield ""
    yield f"roots  {_listed(_likeliest(units, parser.attachments.roots))}"
    for head in _heads(parser):
        yield ""
        yield f"{head.name}  {' '.join(head.words)}".rstrip()
        for side in head.sides:
            yield f"  {side.name:5} {side.probability:4.0%}  {_listed(side.dependents)}"


def _heads(parser: ValenceParser) -> Iterator[_Head]:
    """Each class that has words or dependents to show. The first stands for unseen ones."""
    units, nearest = parser.units, parser.attachments.nearest
    tags = () if parser.tagger is None else summarize(parser.tagger.usage())
    tagged = {each.name: each.words for each in tags}
    for number, name in enumerate(units.classes[1:], 1):
        words = [units.words[word] for word in np.flatnonzero(units.word_classes == number)]
        words, sides = words or tagged.get(name, []), []
        for side, title in enumerate(("left", "right")):
            probability = float(nearest[side, number].sum())
            if probability >= _MIN_SIDE_PROBABILITY:
                dependents = _likeliest(units, nearest[side, number] / probability)
                sides.append(_Side(title, probability, dependents))
        if words or sides:
            yield _Head(name, words[:_SHOWN], sides)


def _likeliest(units: Units, shares: Table) -> list[tuple[str, float]]:
    """The classes that have the largest of these shares."""
    best = np.argsort(-shares, kind="stable")[:_SHOWN]
    return [
        (units.classes[number], float(shares[number]))
        for number in best
        if number != 0 and shares[number] >= _MIN_DEPENDENT_PROBABILITY
    ]


def _listed(classes: list[tuple[str, float]]) -> str:
    return "  ".join(f"{name} ({share:.0%})" for name, share in classes)
