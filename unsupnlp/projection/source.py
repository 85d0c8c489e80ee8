"""The source side's words and labels, from a model that labels it or from its CoNLL-U."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import batches_of
from unsupnlp.formats.columns import Lists, Mask, Offsets
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.heads import universal_relation
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.formats.splitting import Splitter
from unsupnlp.projection.passages import SideSplitter, widths_of
from unsupnlp.tagging.labelled import labels as labelling
from unsupnlp.tagging.labelled.classifier import numbers_in
from unsupnlp.tagging.labelled.labels import Labels

TAGS = sorted(UPOS)
RELATIONS = sorted(labelling.RELATIONS)
UNKNOWN, ROOT = -1, -2


def has_tag(tags: NDArray[np.int64], *names: str) -> Mask:
    return np.isin(tags, list(map(TAGS.index, names)))


class Labeller(Protocol):
    @property
    def splitter(self) -> Splitter: ...

    @property
    def encoder(self) -> Encoder | None: ...

    def with_encoder(self, encoder: Path | None) -> "Labeller": ...

    def annotate(self, data: Data, *, threads: int | None = None) -> list[Sentence]: ...


@dataclass(frozen=True, eq=False)
class Source:
    """The source side of a batch of pairs. Each array has an item for each word."""

    words: Lists
    """By pair."""
    widths: NDArray[np.int64]
    """A word's number of letters in the bitext. In a multiword token, the first word has all."""
    tags: NDArray[np.int64]
    """Places in TAGS, or UNKNOWN."""
    heads: NDArray[np.int64]
    """Indices of words in the batch, or ROOT or UNKNOWN."""
    depths: NDArray[np.int64]
    """The number of known arcs above a word."""
    relations: NDArray[np.int64]
    """Places in RELATIONS, which have no subtypes, or UNKNOWN."""
    is_possessive: Mask
    weights: NDArray[np.float32]
    """1, unless the word's labels were themselves projected."""

    @classmethod
    def of(cls, sentences: Sequence[Sentence], offsets: Offsets, name: str) -> "Source":
        """`offsets` are each pair's place among the sentences."""
        parts = [Labels.of(batch, name, "UPOS", trees=True) for batch in batches_of(sentences)]
        labels = Labels.concatenated(parts)
        words, heads = labels.words, labels.heads.astype(np.int64)
        starts = words.offsets[:-1].repeat(words.lengths)
        heads = np.select([heads > 0, heads == 0], [starts + heads - 1, ROOT], UNKNOWN)
        return cls(
            Lists(words.values, words.offsets[offsets]),
            widths_of(words.values),
            numbers_in(TAGS, labels.tags).astype(np.int64),
            heads,
            _depths(heads),
            numbers_in(RELATIONS, labels.relations.mapped(universal_relation)).astype(np.int64),
            labels.relations.equals("nmod:poss"),
            np.minimum(labels.tag_weights, labels.head_weights).clip(max=1),
        )

    @property
    def has_labels(self) -> bool:
        return bool((self.tags != UNKNOWN).any() or (self.heads != UNKNOWN).any())


def _depths(heads: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each round doubles the number of arcs between a word and the one `above` it."""
    depths, above = (
        (heads >= 0).astype(np.int64),
        np.where(heads >= 0, heads, np.arange(len(heads))),
    )
    while depths[above].any():
        depths, above = depths + depths[above], above[above]
    return depths


class ModelLabels:
    """Splits the source side as a model's own text was split, and labels it with that model."""

    def __init__(self, model: Labeller, side: SideSplitter, name: str, threads: int | None) -> None:
        self._model, self._side, self._name, self._threads = model, side, name, threads
        self._splitter = side.like(model.splitter)

    def take(self, tokens: Lists, first_line: int) -> Source:
        """The labels for the next pairs, whose source sides have these `tokens`."""
        passages = self._side.split(tokens, first_line, self._splitter)
        try:
            sentences = self._model.annotate(list(passages.sentences), threads=self._threads)
        except InputError as error:
            raise InputError(f"{self._name}: it cannot label bare words: {error}") from error
        return Source.of(sentences, passages.offsets, self._name)
