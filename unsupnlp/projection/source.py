"""The source side's words and labels, from a model that labels it or from its CoNLL-U."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch, batches_of
from unsupnlp.formats.columns import Column, Lists, Mask, Offsets, offsets_of
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.heads import UNKNOWN, heads_in, universal_relation
from unsupnlp.formats.sentence import BLANK, Sentence
from unsupnlp.formats.sources import Data
from unsupnlp.formats.splitting import Splitter
from unsupnlp.projection.passages import SideSplitter, each_word, widths_of

TAGS = sorted(UPOS)
RELATIONS = "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum root vocative xcomp".split()
ROOT = -2


def has_tag(tags: NDArray[np.int64], *names: str) -> Mask:
    return np.isin(tags, list(map(TAGS.index, names)))


class Labeller(Protocol):
    @property
    def splitter(self) -> Splitter: ...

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

    @classmethod
    def of(cls, sentences: Sequence[Sentence], offsets: Offsets, name: str) -> "Source":
        """`offsets` are each pair's place among the sentences."""
        batches = list(batches_of(sentences)) or [Batch.of_words(Lists.of([]), 1)]

        def whole(column: str) -> Column:
            return Column.concatenated([batch.column_or_blanks(column) for batch in batches])

        lengths = np.concatenate([batch.lengths for batch in batches])
        starts, words = offsets_of(lengths), whole("FORM")
        heads, depths = np.hstack([_trees(batch, name) for batch in batches])
        return cls(
            Lists(words, starts[offsets]),
            widths_of(words),
            np.concatenate([_tags(batch, name) for batch in batches]),
            _indices(heads, starts),
            depths,
            each_word(
                lambda r: RELATIONS.index(universal_relation(r)) if r != BLANK else UNKNOWN,
                whole("DEPREL"),
                np.int64,
            ),
            whole("DEPREL").equals("nmod:poss"),
        )

    @property
    def has_labels(self) -> bool:
        return bool((self.tags != UNKNOWN).any() or (self.heads != UNKNOWN).any())


def _tags(batch: Batch, name: str) -> NDArray[np.int64]:
    values, places = batch.column_or_blanks("UPOS").distinct()
    for place, value in enumerate(values):
        if value != BLANK and value not in UPOS:
            line = batch.line_of(int(np.argmax(places == place)))
            raise InputError.at(name, line, f"{value[:80]!r} is no UPOS tag")
    numbers = [UNKNOWN if value == BLANK else TAGS.index(value) for value in values]
    return np.array(numbers, np.int64)[places]


def _indices(heads: NDArray[np.int64], offsets: Offsets) -> NDArray[np.int64]:
    """From heads as CoNLL-U counts them to indices of words, with ROOT and UNKNOWN."""
    starts = offsets[:-1].repeat(np.diff(offsets))
    return np.select([heads > 0, heads == 0], [starts + heads - 1, ROOT], UNKNOWN)


def _trees(batch: Batch, name: str) -> NDArray[np.int64]:
    """Two rows: the heads, and the depths."""
    heads = heads_in(batch, name, may_be_blank=True)
    above = np.where(heads > 0, _indices(heads, batch.offsets), np.arange(batch.size))
    depths = (heads > 0).astype(np.int64)
    # Each round doubles the number of arcs between a word and the one `above` it.
    for _ in range(int(batch.lengths.max(initial=0)).bit_length()):
        depths, above = depths + depths[above], above[above]
    if len(in_cycles := above[heads[above] > 0]):
        raise InputError.at(name, batch.line_of(in_cycles.min()), "the heads make a cycle")
    return np.array([heads, depths])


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
