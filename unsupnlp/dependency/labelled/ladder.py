"""Training a parser from labels: its tagger, then its heads, and then its relations."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.dependency.labelled.heads import HeadModel, fit_heads
from unsupnlp.dependency.labelled.parser import LabelledParser, with_tags
from unsupnlp.dependency.labelled.relations import best_relations, fit_relations
from unsupnlp.dependency.labelled.summary import counted_arcs
from unsupnlp.dependency.labelled.trees import best_trees
from unsupnlp.dependency.options import Options
from unsupnlp.dependency.units import Tagged
from unsupnlp.formats.columns import Column, Lists, Mask
from unsupnlp.tagging.labelled import ladder as tag_ladder
from unsupnlp.tagging.labelled.classifier import Classifier
from unsupnlp.tagging.labelled.labels import PERSON, Labels
from unsupnlp.tagging.labelled.learning import Course
from unsupnlp.tagging.labelled.material import Material
from unsupnlp.tagging.labelled.model import TagModel
from unsupnlp.tagging.labelled.options import LabelledOptions
from unsupnlp.tagging.labelled.tagger import LabelledTagger
from unsupnlp.training import Measures, Run, identity_of, saved_options

log = logging.getLogger(__name__)

LEARNED = ("tags", "heads", "relations")
_OWN_PARTS = ("tags", "valence", "heads")
PARTS = (*_OWN_PARTS, *(f"tags.{part}" for part in tag_ladder.PARTS))
"""The ladders before the last, whose checkpoints go beside its own."""

_SUMMARY_TOKENS = 20_000
# With fewer, too many held-out tags are wrong; with more, too few to be worth the time.
_TAGS_FOR_ERRORS = range(300, 30_000)


def train(material: Material, options: LabelledOptions, run: Run) -> LabelledParser:
    plan, passes = options.plan(LEARNED)
    identity = identity_of(options, **material.digests())
    tag_run, valence_run, head_run, relation_run = run.in_parts(*_OWN_PARTS)
    tag_model = tag_ladder.train_tags(material, plan, passes["tags"], tag_run, identity)
    labels = material.labels
    if not (labels.heads > 0).any():
        log.warning("no labelled word has a head, so heads are induced as with no treebank")
        induced = _induced(tag_model, material.sample(), options, valence_run)
        labels = Labels.concatenated([labels, induced])
    labels = labels[labels.words.counts(labels.has_head) > 0]
    if not (labels.tag_weights < PERSON).any():
        labels = _with_errors(labels, tag_model, run)
    tokens, _ = with_tags(tag_model, labels.words, labels.by_people().tags)
    gold = _Gold(material.gold, tag_model, options.max_length)

    course = Course(head_run, identity, passes["heads"])
    head_model = fit_heads(tokens, labels.heads, labels.head_weights, course, gold.score_heads)
    heads = labels.heads
    if (heads < 0).any():
        heads, _ = best_trees(head_model, tokens, labels.words, heads)
    course = Course(relation_run, identity, passes["relations"])
    relation_model = fit_relations(
        tokens, heads, labels, course, lambda model: gold.score_relations(head_model, model)
    )

    saved = saved_options(options, run.seed)
    tagger = LabelledTagger.of(tag_model, material.sample(), "UPOS", saved)
    parser = LabelledParser(tagger, head_model, relation_model, np.zeros(0, np.int32), saved)
    trees, _ = parser.completed(Labels.none(material.sample(_SUMMARY_TOKENS)))
    return replace(parser, arcs=counted_arcs(trees, relation_model.names))


def _with_errors(labels: Labels, model: TagModel, run: Run) -> Labels:
    """The sentences, and the same again with such wrong tags as the parser will be given."""
    if np.count_nonzero(labels.has_tag) not in _TAGS_FOR_ERRORS:
        return labels
    tags = Column.of(model.names)[tag_ladder.held_out_tags(model, labels, run)]
    return Labels.concatenated([labels, replace(labels, tags=tags)])


def _induced(model: TagModel, sample: Lists, options: LabelledOptions, run: Run) -> Labels:
    """The sample with the heads of the valence model, as if they had been projected."""
    from unsupnlp.dependency import ladder

    tags = Column.of(model.names)[model.best(sample)[1]]
    text = Tagged(Corpus.of_batches([sample]), Corpus.of_batches([Lists(tags, sample.offsets)]))
    parser = ladder.train(text, Options("upos", max_length=options.max_length), run)
    heads = parser.heads(sample, tags).astype(np.int32)
    return replace(Labels.none(sample), heads=heads, head_weights=np.ones(len(heads), np.float32))


class _Gold:
    """UAS and LAS for the trace, from bare words, with punctuation left out."""

    def __init__(self, gold: Labels | None, model: TagModel, max_length: int) -> None:
        self._gold = gold
        if gold is not None:
            pieces = gold.words.in_pieces(max_length)
            self._tokens, _ = with_tags(model, pieces, Labels.none(pieces).tags)
            self._counted = (gold.heads >= 0) & ~gold.tags.equals("PUNCT")

    def _heads(self, gold: Labels, model: HeadModel) -> NDArray[np.int32]:
        return best_trees(model, self._tokens, gold.words, Labels.none(gold.words).heads)[0]

    def _share(self, is_right: Mask) -> Measures:
        return {"score": 100 * float(is_right[self._counted].sum()) / max(self._counted.sum(), 1)}

    def score_heads(self, model: HeadModel) -> Measures:
        if (gold := self._gold) is None:
            return {}
        return self._share(self._heads(gold, model) == gold.heads)

    def score_relations(self, head_model: HeadModel, model: Classifier) -> Measures:
        if (gold := self._gold) is None:
            return {}
        heads = self._heads(gold, head_model)
        found, _ = best_relations(model, replace(self._tokens, offsets=gold.words.offsets), heads)
        found, right = (each.mapped(_without_subtype) for each in (found, gold.relations))
        return self._share((heads == gold.heads) & found.equals(right))


def _without_subtype(relation: str) -> str:
    return relation.partition(":")[0]
