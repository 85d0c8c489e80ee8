"""A trained topic model, which gives any document its proportions of the topics."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.topics.mixtures import Mixtures
from unsupnlp.corpus import Part, numbering
from unsupnlp.topics.counts import Table
from unsupnlp.topics.vocabulary import Bags, word_of

Documents = Sequence[Sequence[str]]

# A document's proportions are updated this often, or until its counts change by this much a token.
_MOST_ROUNDS = 50
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class TopicModel:
    """Topics are numbered from 0, the largest. Only HMM-LDA has any classes."""

    words: list[str]
    counts: Table
    """The training tokens, counted by word and topic."""
    alpha: NDArray[np.float64]
    """For each topic, its pseudo-count in a document."""
    beta: float
    """The pseudo-count of any word in a topic."""
    class_counts: Table
    """The training tokens, counted by word and class."""
    transitions: Table
    """Counts from row to column: the classes, the topics' state, and a document's edge."""
    options: Mapping[str, Any]
    """The options that it was trained with."""

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        """The number of training tokens in each topic."""
        return np.asarray(self.counts.sum(axis=0, dtype=np.float64))

    @cached_property
    def background(self) -> Table | None:
        """For each word, the chance that a token is that word and comes from a class."""
        if not self.class_counts.any():
            return None
        counts = self.class_counts.sum(axis=1, dtype=np.float64)
        return np.asarray(counts / (counts.sum() + self.sizes.sum() + 1), np.float32)

    @cached_property
    def table(self) -> Table:
        """P(word | topic), times the chance that a token has a topic at all. Rows are padded."""
        topical = 1 if self.background is None else 1 - self.background.sum(dtype=np.float64)
        table = np.zeros((len(self.words), padded_width(len(self.alpha))), np.float32)
        unpadded = table[:, : len(self.alpha)]
        np.add(self.counts, np.float32(self.beta), out=unpadded)
        unpadded *= (topical / (self.sizes + self.beta * len(self.words))).astype(np.float32)
        return table

    def mixtures(self) -> Mixtures:
        """A new kernel for inference under these topics. Each thread needs its own."""
        return Mixtures(self.table, self.alpha, self.background)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    def encoded(self, documents: Documents) -> Part:
        """The documents as word numbers. Unknown words are left out, so some may be empty."""
        if any(isinstance(document, str) for document in documents):
            raise TypeError("a document is a list of words, not a string")
        spellings = numbering()
        indices = np.fromiter(map(spellings.__getitem__, itertools.chain(*documents)), np.intp)
        numbers = [self._numbers.get(word_of(spelling), -1) for spelling in spellings]
        tokens = np.array(numbers, np.int32)[indices]
        is_known = tokens >= 0
        ends = np.cumsum([0, *map(len, documents)])
        offsets = np.append(0, is_known).cumsum()[ends]
        return Part(slice(0, offsets[-1]), tokens[is_known], offsets)

    def proportions(self, documents: Documents) -> NDArray[np.float64]:
        """For each document, which is a list of words, a row with its proportions of the topics.

        A row depends on the model and on that document alone.
        """
        return self.proportions_of(self.encoded(documents))

    def proportions_of(self, encoded: Part) -> NDArray[np.float64]:
        """As `proportions`, for what `encoded` returns."""
        return self.mixtures().proportions(Bags.of(encoded), _MOST_ROUNDS, _TOLERANCE)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each topic, and then for each class of HMM-LDA.

        The keys are `kind` ("topic" or "class"), `number`, `tokens` (its count in training),
        `share` (of all the training tokens), `words` (its likeliest) and `telling_words` (those
        that most set a topic apart from the whole text; a class has none).
        """
        from unsupnlp.topics.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.topics.summary import describe

        return describe(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file."""
        from unsupnlp.topics.saved import save

        save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "TopicModel":
        """Read a model that `save` wrote. Raise `InputError` for any other file."""
        from unsupnlp.topics.saved import load

        return load(path)
