"""The model of heads: its features, its priors, and what `_ext/dependency/arcs.pyx` is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dependency.arcs import SLOTS, TAGS, UNKNOWN, Arcs, product_weights
from unsupnlp.dependency.options import MAX_LENGTH
from unsupnlp.dependency.rules import own_rules, rule_weights
from unsupnlp.formats.columns import Offsets
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.tagging.labelled.classifier import Table
from unsupnlp.tagging.labelled.features import Keys, Templates, Tokens
from unsupnlp.tagging.labelled.labels import PERSON
from unsupnlp.tagging.labelled.learning import Course, Settings, Source, Tables
from unsupnlp.training import Measures

UNIVERSAL_TAGS = sorted(UPOS)
SIBLINGS_SHAPE = (2, TAGS + 1, TAGS + 1, TAGS + 1)

# The head's attributes, and the dependent's. The kernel gives the first four more slots.
_PAIRS = [
    *[("tag", "tag"), ("", "tag"), ("tag", ""), ("", "")],
    *[("word", "tag"), ("tag", "word"), ("suffix2 tag", "tag"), ("tag", "suffix2 tag")],
    *[("class2", "class2"), ("class3", "tag"), ("tag", "class3"), ("word", "before")],
    *[("tag tag@1", "tag tag@-1"), ("tag tag@-1", "tag tag@-1")],
    *[("tag tag@1", "tag tag@1"), ("tag tag@-1", "tag tag@1")],
    *[("tag", "tag word@-1"), ("tag word@-1", "tag"), ("tag word@1", "tag")],
    *[("tag", "tag before"), ("tag", "tag after")],
]
# Those of one end, whatever the other is.
_SINGLES = [
    *("word", "suffix1", "suffix3", "ending", "class2", "class5"),
    *("tag@1", "tag@-1", "word@1", "word@-1", "class3@1", "class3@-1"),
]
# For each of these, all arcs whose ends agree in it share a weight for their pair of tags.
_AGREEMENTS = ["suffix1", "suffix2", "class3", "shape"]
_AGREEING = Templates("agreements", _AGREEMENTS)
_PAIRS += [("tag", "tag")] * len(_AGREEMENTS)
_HEAD_TEMPLATES = Templates("heads", [head for head, _ in _PAIRS] + _SINGLES)
_DEPENDENT_TEMPLATES = Templates("dependents", [word for _, word in _PAIRS] + _SINGLES)
_MARKERS = np.isin(UNIVERSAL_TAGS, ["ADP", "SCONJ", "CCONJ", "PART", "PUNCT", "VERB"])
_LEAVES = np.isin(UNIVERSAL_TAGS, ["ADP", "AUX", "CCONJ", "DET", "PART", "PUNCT", "SCONJ"])
_VERB = UNIVERSAL_TAGS.index("VERB")
_LEAST_DOUBT = 1e-12

# These were tuned on the corpora of docs/labelled.md.
_RULES_POWER = 0.5
_LENGTH_POWER = 0.7
_PROJECTED = Settings(rate=0.035, dropout=0.4, first_square=1, passes=12)
_PERSON = Settings(rate=0.03, dropout=0.5, first_square=1, passes=16, slows=True)
_PROJECTED_DOUBT = 0.22  # to the power of a head's weight
_PERSON_DOUBT = 1e-5
_VECTOR_SCALE = np.float32(3.5)  # of an encoder's vectors
_LEAST_ARC = 1e-2
_LEAST_ARC_IN_TRAINING = 1e-4
_SPARE_BITS = 8  # of the table of weights, beyond the number of known heads
MOST_BITS = 21


def tagged(tokens: Tokens, tags: NDArray[np.integer]) -> Tokens:
    """With the attribute `tag`, a place in UNIVERSAL_TAGS; and with `before` and `after`, the
    nearest word on each side that may mark the start or the end of a phrase."""
    places, is_marker = np.arange(len(tokens)), _MARKERS[tags]
    ends = tokens.offsets[1:].repeat(tokens.lengths)
    markers = np.hstack([np.where(tags == _VERB, 1, tokens["word"]), 0])
    before = np.roll(np.maximum.accumulate(np.where(is_marker, places, -1)), 1)
    after = np.roll(np.minimum.accumulate(np.where(is_marker, places, len(places))[::-1])[::-1], -1)
    return tokens.with_attributes(
        tag=tags,
        before=markers[np.where((tokens.starts <= before) & (before < places), before, -1)],
        after=markers[np.where((places < after) & (after < ends), after, -1)],
    )


@cache
def _prior() -> Table:
    """By side, head and dependent: the logarithm of `prior.rules`. The last head is ROOT."""
    arcs, roots = rule_weights(own_rules("labelled/prior.rules"), UNIVERSAL_TAGS)
    prior = np.log(np.concatenate([arcs, np.broadcast_to(roots, (2, 1, TAGS))], axis=1))
    prior[:, UNIVERSAL_TAGS.index("PUNCT")] = prior.min()
    return np.asarray(_RULES_POWER * prior, np.float32)


@dataclass(frozen=True)
class ArcExamples:
    head_keys: Keys
    dependent_keys: Keys
    pairs: int
    """How many of the first templates join two keys."""
    tags: NDArray[np.int32]
    offsets: Offsets
    heads: NDArray[np.int32]
    doubts: Table
    prior: Table
    length_prior: Table
    is_leaf: NDArray[np.uint8]
    vectors: Table

    @classmethod
    def of(cls, tokens: Tokens, heads: NDArray[np.int32]) -> "ArcExamples":
        """Of `tagged` tokens, whose known heads are certain."""
        head_keys, dependent_keys = _HEAD_TEMPLATES.keys(tokens), _DEPENDENT_TEMPLATES.keys(tokens)
        agreeing = _AGREEING.keys(tokens)  # the kernel joins keys by xor, so equal ones cancel
        for keys in head_keys, dependent_keys:
            keys[:, len(_PAIRS) - len(_AGREEMENTS) : len(_PAIRS)] ^= agreeing
        encoded = tokens.encoded
        return cls(
            head_keys,
            dependent_keys,
            len(_PAIRS),
            tokens["tag"].astype(np.int32),
            tokens.offsets,
            heads,
            np.full(len(tokens), _LEAST_DOUBT, np.float32),
            _prior(),
            -_LENGTH_POWER * np.log(np.arange(MAX_LENGTH, dtype=np.float32).clip(1)),
            _LEAVES.astype(np.uint8),
            np.zeros((len(tokens), 0), np.float32) if encoded is None else _VECTOR_SCALE * encoded,
        )


@dataclass(frozen=True, eq=False)
class HeadModel:
    weights: Table
    siblings: Table

    def best(self, tokens: Tokens, known: NDArray[np.int32]) -> tuple[NDArray[np.int32], Table]:
        """Each word's head in a projective tree that has as many `known` heads as it can, and
        that head's posterior. No sentence may pass MAX_LENGTH."""
        return Arcs(
            self.weights, self.siblings, ArcExamples.of(tokens, known), _LEAST_ARC
        ).best_heads()


def fit_heads(
    tokens: Tokens,
    heads: NDArray[np.int32],
    weights: Table,
    course: Course,
    score: Callable[[HeadModel], Measures],
) -> HeadModel:
    examples, by_person = ArcExamples.of(tokens, heads), weights == PERSON

    def source(name: str, chosen: NDArray[np.bool_], doubts: Table, settings: Settings) -> Source:
        chosen = chosen & (heads != UNKNOWN)
        own = replace(examples, heads=np.where(chosen, heads, np.int32(UNKNOWN)), doubts=doubts)
        kernel = partial(Arcs, examples=own, least_arc=_LEAST_ARC_IN_TRAINING)
        return Source(name, kernel, tokens.offsets, chosen, settings)

    def scored(tables: Tables) -> Measures:
        return score(HeadModel(*tables))

    sources = [
        source("projected heads", ~by_person, _PROJECTED_DOUBT ** weights.clip(max=1), _PROJECTED),
        source("heads", by_person, np.full(len(heads), _PERSON_DOUBT, np.float32), _PERSON),
    ]
    bits = np.clip(int(np.count_nonzero(heads != UNKNOWN)).bit_length() + _SPARE_BITS, 0, MOST_BITS)
    size = (1 << bits) + SLOTS + product_weights(examples.vectors.shape[1])
    return HeadModel(*course.learn(sources, [(size,), SIBLINGS_SHAPE], scored))
