"""What a parser has learned from labels, as rows and as the lines of `unsupnlp show`."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.labelled.heads import UNIVERSAL_TAGS
from unsupnlp.dependency.labelled.parser import LabelledParser
from unsupnlp.tagging.labelled.classifier import numbers_in
from unsupnlp.tagging.labelled.labels import ROOT, Labels

_HEADS = [*UNIVERSAL_TAGS, "ROOT"]
_ARCS_OF_A_RELATION = 3


def arcs_shape(relations: int) -> tuple[int, ...]:
    return relations + 1, len(_HEADS), len(UNIVERSAL_TAGS), 2


def counted_arcs(trees: Labels, relations: list[str]) -> NDArray[np.int32]:
    """As `LabelledParser.arcs` has them."""
    tags, places = numbers_in(UNIVERSAL_TAGS, trees.tags), trees.words.places
    parents = np.arange(len(tags)) - places + trees.heads - 1
    head_tags = np.where(trees.heads > 0, tags[parents], -1)
    is_after = ((trees.heads > 0) & (places >= trees.heads)).astype(np.intp)
    counts = np.zeros(arcs_shape(len(relations)), np.int32)
    np.add.at(counts, (numbers_in(relations, trees.relations), head_tags, tags, is_after), 1)
    return counts


def summary(parser: LabelledParser) -> list[dict[str, Any]]:
    relations, counts = [*parser.relation_model.names, ROOT], parser.arcs
    total = int(counts.sum())
    rows = [
        {
            "relation": relations[relation],
            "head": _HEADS[head],
            "dependent": UNIVERSAL_TAGS[dependent],
            "side": "root" if _HEADS[head] == "ROOT" else ("left", "right")[side],
            "share": int(counts[relation, head, dependent, side]) / total,
        }
        for relation, head, dependent, side in np.argwhere(counts).tolist()
    ]
    return sorted(rows, key=lambda row: -row["share"])


def by_relation(parser: LabelledParser) -> list[tuple[str, float, list[str]]]:
    """Each relation, commonest first, with its share of the words and its usual arcs."""
    rows = sorted(summary(parser), key=lambda row: row["relation"])
    relations = []
    for name, group in itertools.groupby(rows, lambda row: row["relation"]):
        arcs = list(group)
        share = sum(arc["share"] for arc in arcs)
        usual = [f"{_drawn(arc)} {arc['share'] / share:.0%}" for arc in arcs[:_ARCS_OF_A_RELATION]]
        relations.append((name, share, usual))
    return sorted(relations, key=lambda relation: -relation[1])


def _drawn(arc: dict[str, Any]) -> str:
    """In the order of the words, with the arrow at the dependent."""
    if arc["side"] == "left":
        return f"{arc['dependent']} ← {arc['head']}"
    return f"{arc['head']} → {arc['dependent']}"


def describe(parser: LabelledParser) -> Iterator[str]:
    tags, relations = len(parser.tagger.tags), len(parser.relation_model.names) + 1
    yield f"A dependency parser: {tags} tags and {relations} relations, from labels"
    if parser.encoder is not None:
        yield f"Its encoder: {parser.encoder}"
    yield ""
    for name, share, usual in by_relation(parser):
        yield f"{name:<14}{share:6.1%}   {',  '.join(usual)}"
    yield from itertools.dropwhile(bool, parser.tagger.describe())  # all but its heading
