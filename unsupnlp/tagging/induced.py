"""A tagger that has learned from text alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.model_file import ModelFile
from unsupnlp.formats.sources import Path
from unsupnlp.spool import Spool
from unsupnlp.tagging.decoding import Decoder
from unsupnlp.tagging.summary import Usage
from unsupnlp.tagging.tagger import Tagger


@dataclass(frozen=True, eq=False, repr=False)
class InducedTagger(Tagger):
    """An HMM over K tags, with a model of spelling for words that it has not seen."""

    tags: list[str]
    words: list[str]
    transitions: NDArray[np.float32]
    """(K + 1, K + 1), from row to column. The last row starts a sentence; its column ends one."""
    emissions: NDArray[np.float32]
    """P(word | tag), by word and tag."""
    sizes: NDArray[np.float32]
    """Each tag's number of tokens in training."""
    endings: Mapping[str, int]
    spellings: list[str]
    spelling_costs: NDArray[np.float32]
    """By tag, what each of `spellings` takes from the log-weight of an unseen word."""
    unseen_costs: NDArray[np.float32]
    max_length: int
    options: Mapping[str, Any]
    dictionary: Mapping[str, Sequence[str]]
    """Words that can have only some of the tags. Only a model of 0.2.0 has any."""

    def best_tags(self, sentences: Lists) -> tuple[Column, NDArray[np.float32]]:
        """For words that are in columns: each one's likeliest tag, and its posterior."""
        labels, posteriors = self.best_numbers(sentences)
        return Column.of(self.tags)[labels], posteriors

    def best_numbers(self, sentences: Lists) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
        """As `best_tags`, with each tag as its place in `tags`."""
        return self._decoder.best_tags(sentences)

    def label(self, corpus: Corpus) -> Spool:
        """For a training corpus: each token's likeliest tag, by its place in `tags`."""
        return Spool(np.uint16, self._decoder.labels(corpus))

    def log_likelihood(self, corpus: Corpus) -> float:
        """ln P(text), in which all unseen words are one word."""
        return self._decoder.log_likelihood(corpus)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self)

    def usage(self) -> Usage:
        counts = self.emissions * self.sizes
        return Usage(self.tags, self.words, counts, self.sizes, self.transitions)

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.words

    def save(self, path: Path) -> None:
        """Write the tagger to a file that `load` reads."""
        from unsupnlp.tagging import saved

        saved.save(self, path)

    def as_file(self) -> ModelFile:
        """The content of the tagger's file, for another model to keep inside its own."""
        from unsupnlp.tagging import saved

        return saved.as_file(self)

    @classmethod
    def from_file(cls, file: ModelFile) -> "InducedTagger":
        """The tagger that `as_file` gave this content for."""
        from unsupnlp.tagging import saved

        return saved.from_file(file)
