"""The model of relations, which names each arc of a finished tree."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.labelled.heads import UNIVERSAL_TAGS
from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Column
from unsupnlp.tagging.labelled.classifier import Classifier, Table, numbers_in
from unsupnlp.tagging.labelled.features import Keys, Templates, Tokens
from unsupnlp.tagging.labelled.fitting import Fitter, labelled_evidence
from unsupnlp.tagging.labelled.labels import PERSON, ROOT, Labels
from unsupnlp.tagging.labelled.learning import Course, Settings
from unsupnlp.tagging.options import MAX_TAGS
from unsupnlp.training import Measures

_TEMPLATES = Templates(
    "relations",
    [
        *("tag", "tag side", "tag tag@head", "tag tag@head side", "tag tag@head span"),
        *("tag@head side", "span", "word", "word side", "word tag@head side"),
        *("word@head tag side", "word word@head", "suffix1 tag side", "suffix2 tag side"),
        *("suffix3", "suffix2@head tag side", "class2 side", "class4 tag@head", "class5 side"),
        *("class3@head tag side", "shape shape@head tag", "tag tag@-1 side", "tag tag@1 side"),
        *("tag tag@head side tag@marker", "tag@marker", "word@marker", "word@marker tag@head"),
        *("tag tag@first side", "word@first tag", "tag tag@last side", "tag side children"),
        *("tag side children@head", "tag tag@head side tag@inner", "tag tag@head side tag@outer"),
        *("tag tag@head tag@grandparent", "class3 side tag", "ending side", "suffix2 side"),
        *("class2 class2@head", "class4@marker"),
    ],
)
_USUAL = {
    **{"ADJ": "amod", "ADP": "case", "ADV": "advmod", "AUX": "aux", "CCONJ": "cc", "DET": "det"},
    **{"INTJ": "discourse", "NUM": "nummod", "PUNCT": "punct", "SCONJ": "mark"},
}
# These were tuned on the corpora of docs/labelled.md.
_PROJECTED = Settings(rate=0.1, dropout=0.3, first_square=1, passes=8)
_PERSON = Settings(rate=0.05, dropout=0.45, first_square=0.1, passes=20)
_VECTOR_SCALE = 0.25  # of an encoder's vectors, beside that in the model of tags

_LENGTH_BINS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 6])
_MARKERS = np.isin(UNIVERSAL_TAGS, ["ADP", "SCONJ", "CCONJ", "PART"])
_TELLING_CHILDREN = np.isin(UNIVERSAL_TAGS, ["ADP", "SCONJ", "CCONJ", "AUX", "PRON", "NOUN", "DET"])


def best_relations(
    classifier: Classifier, tokens: Tokens, heads: NDArray[np.int32]
) -> tuple[Column, Table]:
    """Each word's relation to its head, and the posterior of that. The root's is certain."""
    factors = np.ones((1, len(classifier.names)), np.float32)
    labels = np.zeros(len(tokens), np.int32)
    best, posteriors = classifier.best(*arcs_of(tokens, heads), labels, factors)
    best[heads == 0], posteriors[heads == 0] = len(classifier.names), 1
    return Column.of([*classifier.names, ROOT])[best], posteriors


def fit_relations(
    tokens: Tokens,
    heads: NDArray[np.int32],
    labels: Labels,
    course: Course,
    score: Callable[[Classifier], Measures],
) -> Classifier:
    """In the whole trees of `heads`. If no arc has a relation, tags stand in for them."""
    relations = labels.relations
    names = sorted(set(relations[labels.has_relation & (heads != 0)].distinct()[0]))
    if not names:
        usual = [_USUAL.get(tag, "dep") for tag in UNIVERSAL_TAGS]
        relations, names = Column.of(usual)[tokens["tag"]], sorted(set(usual))
    if len(names) > MAX_TAGS:
        raise InputError(f"there are {len(names):,} relations to learn; the limit is {MAX_TAGS}")
    numbers = numbers_in(names, relations)
    arcs, keys = arcs_of(tokens, heads)
    known = np.flatnonzero((numbers >= 0) & (heads != 0))
    offsets = np.arange(len(known) + 1)
    encoded = None if arcs.encoded is None else arcs.encoded[known]
    arcs = replace(
        arcs,
        attributes=arcs.attributes[known],
        offsets=offsets,
        words=arcs.words[known],
        encoded=encoded,
    )
    weights, settings = labels.head_weights[known], (_PROJECTED, _PERSON)
    evidence = labelled_evidence("relations", numbers[known], weights, len(names), settings)
    fitter = Fitter(names, arcs, keys[known], weights == PERSON, score)
    return fitter.fit(evidence, course).pruned()


def arcs_of(tokens: Tokens, heads: NDArray[np.int32]) -> tuple[Tokens, Keys]:
    """Each token as a sentence by itself, and the features of its arc in the tree of `heads`."""
    places, tags = np.arange(len(tokens)), tokens["tag"]
    parents = np.where(heads > 0, tokens.starts + heads - 1, -1)
    is_after = places > parents
    children = np.zeros(len(tokens) + 1, np.uint32)
    np.bitwise_or.at(children, parents, _TELLING_CHILDREN[tags].astype(np.uint32) << tags)
    lengths = _LENGTH_BINS[np.abs(places - parents).clip(max=len(_LENGTH_BINS) - 1)]
    arcs = tokens.with_attributes(
        side=is_after, span=2 * lengths + is_after, children=children[:-1]
    )
    links = {
        "head": parents,
        "grandparent": np.hstack([parents, -1])[parents],
        "first": _child(parents, places[~is_after], np.minimum),
        "last": _child(parents, places[is_after], np.maximum),
        "marker": _child(parents, places[_MARKERS[tags]], np.minimum),
        **_siblings(parents, is_after),
    }
    alone = replace(
        tokens, offsets=np.arange(len(tokens) + 1), vectors=tokens.vectors[:, :0].copy()
    )
    if (own := tokens.encoded) is not None:
        of_heads = own[parents] * (parents >= 0)[:, None]
        alone = replace(alone, encoded=_VECTOR_SCALE * np.hstack([own, of_heads]))
    return alone, _TEMPLATES.keys(arcs, links)


def _child(
    parents: NDArray[np.int64], among: NDArray[np.int64], pick: np.ufunc
) -> NDArray[np.int64]:
    """Each token's first or last dependent among some, or -1."""
    chosen = np.full(len(parents) + 1, -1)
    chosen[parents[among]] = among
    pick.at(chosen, parents[among], among)
    return chosen[:-1]


def _siblings(
    parents: NDArray[np.int64], is_after: NDArray[np.bool_]
) -> dict[str, NDArray[np.int64]]:
    """The dependents of the same head next to each token, on the same side of that head."""
    groups = 2 * parents + is_after
    order = np.argsort(groups, kind="stable")
    is_pair = (groups[order[1:]] == groups[order[:-1]]) & (parents[order[1:]] >= 0)
    left, right = order[:-1][is_pair], order[1:][is_pair]
    before, after = np.full(len(parents), -1), np.full(len(parents), -1)
    before[right], after[left] = left, right
    return {"inner": np.where(is_after, before, after), "outer": np.where(is_after, after, before)}
