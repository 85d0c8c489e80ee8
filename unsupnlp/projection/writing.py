"""The target's sentences as CoNLL-U, with their projected labels, and weights in MISC."""

import numpy as np

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Mask
from unsupnlp.formats.conversion import converted
from unsupnlp.formats.sentence import BLANK
from unsupnlp.projection.arcs import Arcs
from unsupnlp.projection.links import Weights
from unsupnlp.projection.passages import Passages
from unsupnlp.projection.source import RELATIONS, ROOT, TAGS, UNKNOWN, Source
from unsupnlp.projection.tags import Choice

# Tuned as the constants in tags.py were.
_COVERAGE_POWER = 2.0
_LOST_ARC_WEIGHT = 0.1

_STEPS = 100


def labelled(source: Source, target: Passages, choice: Choice, arcs: Arcs) -> Batch:
    """Labels weigh less in a pair that has few good links, since that is a loose translation.

    So does the tag of a word whose arc could not be carried, since its link is more often wrong.
    """
    batch, words = converted(target.sentences, "conllu"), target.words
    owners = words.owners
    is_linked = choice.sources != UNKNOWN
    linked = np.bincount(owners, choice.weights * is_linked, len(words))
    trust = (linked[owners] / words.lengths[owners]) ** _COVERAGE_POWER
    trust[is_linked] *= source.weights[choice.sources[is_linked]]
    has_lost_arc = (choice.relations != UNKNOWN) & (arcs.relations == UNKNOWN)
    tag_weights = choice.weights * np.where(has_lost_arc, _LOST_ARC_WEIGHT, 1)

    has_tag, has_head = choice.tags != UNKNOWN, arcs.heads != UNKNOWN
    starts = batch.offsets[:-1].repeat(batch.lengths)
    heads = np.select([arcs.heads == ROOT, has_head], [0, arcs.heads - starts + 1], UNKNOWN)
    parts = [
        batch.columns["MISC"].mapped(lambda own: "" if own == BLANK else f"|{own}"),
        _marks("Projected", tag_weights * trust, has_tag),
        _marks("ProjectedHead", arcs.weights * trust, has_head),
    ]
    columns = {
        "UPOS": Column.of([*TAGS, BLANK])[choice.tags],
        "HEAD": Column.of([*map(str, range(heads.max(initial=0) + 1)), BLANK])[heads],
        "DEPREL": Column.of([*RELATIONS, BLANK])[arcs.relations],
        "MISC": Column.joined(parts, "").mapped(lambda value: value[1:] or BLANK),
    }
    return batch.with_columns(columns)


def _marks(key: str, weights: Weights, has_label: Mask) -> Column:
    """Such as `|Projected=0.85`. No weight is rounded to 0."""
    marks = Column.of(["", *(f"|{key}={step / _STEPS:.2f}" for step in range(1, _STEPS + 1))])
    return marks[np.rint(weights * _STEPS).astype(np.intp).clip(1, _STEPS) * has_label]
