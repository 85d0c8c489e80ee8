"""A parser that has learned from labels: it gives bare words their UPOS, HEAD and DEPREL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.labelled.heads import UNIVERSAL_TAGS, HeadModel, tagged
from unsupnlp.dependency.labelled.relations import best_relations
from unsupnlp.dependency.labelled.trees import best_trees
from unsupnlp.dependency.output import with_tree
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import DEPENDENCY_FORMATS
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.conversion import with_confidences
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK
from unsupnlp.formats.sources import Data, Path
from unsupnlp.model import Job, LengthLimit
from unsupnlp.model.mismatch import WordCheck
from unsupnlp.tagging.encoded.applying import labelling
from unsupnlp.tagging.labelled.classifier import Classifier, Table, numbers_in
from unsupnlp.tagging.labelled.features import Tokens
from unsupnlp.tagging.labelled.labels import Labels, without_marks
from unsupnlp.tagging.labelled.model import TagModel
from unsupnlp.tagging.labelled.tagger import LabelledTagger

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_BATCH_TOKENS = 1 << 15


def with_tags(model: TagModel, pieces: Lists, known: Column) -> tuple[Tokens, Table]:
    """The tokens with their UPOS, of which some may be `known`, and the posteriors of those."""
    tokens, numbers, posteriors = model.best(pieces, known)
    tags = numbers_in(UNIVERSAL_TAGS, Column.of(model.names))[numbers]
    given = numbers_in(UNIVERSAL_TAGS, known)
    posteriors[given >= 0] = 1
    return tagged(tokens, np.where(given >= 0, given, tags)), posteriors


def written(batch: Batch, labels: Labels, confidences: Table | None, to: str) -> Batch:
    """The batch with these labels, in the format `to`."""
    batch = with_tree(without_marks(batch), to, labels.heads, labels.relations)
    if "UPOS" not in batch.columns:
        raise InputError("the input's global.columns needs UPOS, for the tags")
    batch = batch.with_columns({"UPOS": labels.tags})
    return batch if confidences is None else with_confidences(batch, confidences)


@dataclass(frozen=True, eq=False, repr=False)
class LabelledParser(DependencyParser):
    """Three conditional random fields in a row: of tags, of heads, and of relations."""

    tagger: LabelledTagger
    head_model: HeadModel
    relation_model: Classifier
    arcs: NDArray[np.int32]
    """Counted in a sample of the training text: by relation, the head's UPOS, the dependent's, and
    whether the dependent comes after. The root is the last relation, and the last head."""
    options: Mapping[str, Any]

    @property
    def encoder(self) -> Encoder | None:
        """Its pretrained encoder, if it has one. That has a `name`, a `revision` and a `layer`."""
        return self.tagger.encoder

    def with_encoder(self, encoder: Path | None) -> DependencyParser:
        """The same parser, with its encoder taken from this folder or name. It must be the same."""
        return replace(self, tagger=self.tagger.with_encoder(encoder))

    def completed(self, known: Labels) -> tuple[Labels, Table]:
        """With every label that is not known, and the probability that a word's three are right."""
        pieces = known.words.in_pieces(self.max_length)
        tokens, of_tags = with_tags(self.tagger.model, pieces, known.tags)
        heads, of_heads = best_trees(self.head_model, tokens, known.words, known.heads)
        whole = replace(tokens, offsets=known.words.offsets)
        relations, of_relations = best_relations(self.relation_model, whole, heads)
        of_relations[is_known := known.has_relation] = 1
        tags = Column.of(UNIVERSAL_TAGS)[tokens["tag"]]
        relations = relations.where(is_known, known.relations)
        labels = replace(known, tags=tags, heads=heads, relations=relations)
        return labels, of_tags * of_heads * of_relations

    @contextmanager
    def _annotated(
        self, reader: SentenceReader, to: str, confidence: bool, job: Job
    ) -> Iterator[Iterator[Batch]]:
        OptionError.check_choice("to", to, DEPENDENCY_FORMATS)

        def work(batch: Batch) -> Batch:
            labels, confidences = self.completed(Labels.none(batch.words))
            return written(batch, labels, confidences if confidence else None, to)

        limit = LengthLimit(self.max_length)
        with labelling(work, reader, _BATCH_TOKENS, job, self.encoder) as batches:
            known = WordCheck(self.tagger.knows)
            yield limit.counting(
                known.watching(batches, lambda each: each.words.values, reader.name)
            )
        job.report_pieces(limit, "parsed")

    def _check_tags(self, words: Column, tags: Column) -> None:
        if unknown := set(tags.distinct()[0]) - {*UNIVERSAL_TAGS, BLANK}:
            raise OptionError(f"{option('tags')} has {min(unknown)[:80]!r}, which is no UPOS")

    def heads(self, words: Lists, classes: Column) -> NDArray[np.int64]:
        """Each token's head, given its UPOS, of which any may be `_`."""
        labels, _ = self.completed(replace(Labels.none(words), tags=classes))
        return labels.heads.astype(np.int64)

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.tagger.words

    def save(self, path: Path) -> None:
        """Write the parser and its tagger to a file that `load` reads."""
        from unsupnlp.dependency.labelled import saved

        saved.save(self, path)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each kind of arc that it found in its training text, commonest first.

        The keys are `relation`, `head` (a UPOS, or "ROOT"), `dependent` (a UPOS), `side` (where the
        dependent stands: "left", "right" or "root") and `share` (of all words).
        """
        from unsupnlp.dependency.labelled.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.dependency.labelled.summary import describe

        return describe(self)

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.dependency.labelled.report import sections

        return sections(self, None if sample is None else job.sentences(sample))
