"""A tagger that has learned from labels or from a dictionary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.sentence import BLANK
from unsupnlp.formats.sources import Path
from unsupnlp.tagging.labelled.model import TagModel
from unsupnlp.tagging.summary import Usage
from unsupnlp.tagging.tagger import Tagger, usual_columns


@dataclass(frozen=True, eq=False, repr=False)
class LabelledTagger(Tagger):
    """A conditional random field over spelling, neighbours and induced word classes."""

    tags: list[str]
    """Commonest first."""
    words: list[str]
    counts: NDArray[np.int32]
    """By word and tag, in a sample of the training text."""
    pairs: NDArray[np.int32]
    """By tag and next tag, in that sample. The last row and column are the sentence boundary."""
    model: TagModel
    column: str | None
    """The one that it learned, unless it had only a dictionary."""
    max_length: int
    options: Mapping[str, Any]

    @classmethod
    def of(
        cls, model: TagModel, sample: Lists, column: str | None, options: Mapping[str, Any]
    ) -> "LabelledTagger":
        _, found, _ = model.best(sample)
        order = np.argsort(-np.bincount(found, minlength=len(model.names)), kind="stable")
        tags, corpus = np.argsort(order)[found], Corpus.of_batches([sample])
        counts = np.zeros((len(corpus.words), len(order)), np.int32)
        np.add.at(counts, (corpus.tokens, tags), 1)
        bounded = np.insert(tags, sample.offsets, len(order))
        pairs = np.zeros((len(order) + 1, len(order) + 1), np.int32)
        np.add.at(pairs, (bounded[:-1], bounded[1:]), 1)
        names = [model.names[tag] for tag in order]
        return cls(
            names, corpus.words, counts, pairs, model, column, options["max_length"], options
        )

    @property
    def columns(self) -> list[str]:
        return usual_columns(self.tags) if self.column is None else [self.column, "XPOS"]

    @property
    def encoder(self) -> Encoder | None:
        return None if self.model.embedding is None else self.model.embedding.encoder

    def with_encoder(self, encoder: Path | None) -> Self:
        if encoder is None or (embedding := self.model.embedding) is None:
            return super().with_encoder(encoder)
        return replace(self, model=replace(self.model, embedding=embedding.moved_to(encoder)))

    def best_tags(
        self, sentences: Lists, known: Column | None = None
    ) -> tuple[Column, NDArray[np.float32]]:
        """Any `known` tag but `_` is kept, and tells of its neighbours."""
        _, numbers, posteriors = self.model.best(sentences.in_pieces(self.max_length), known)
        tags = Column.of(self.model.names)[numbers]
        if known is None:
            return tags, posteriors
        is_known = ~known.equals(BLANK)
        posteriors[is_known] = 1
        return tags.where(is_known, known), posteriors

    def usage(self) -> Usage:
        counts = self.counts.astype(np.float32)
        transitions = self.pairs / self.pairs.sum(axis=1, keepdims=True).clip(1)
        sizes = counts.sum(axis=0)
        return Usage(self.tags, self.words, counts, sizes, transitions.astype(np.float32))

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.words

    def save(self, path: Path) -> None:
        """Write the tagger to a file that `load` reads."""
        from unsupnlp.tagging.labelled import saved

        saved.save(self, path)
