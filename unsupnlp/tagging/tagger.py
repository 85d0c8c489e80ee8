"""A trained tagger: gives tags to any text."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.formats.model_file import ModelFile
from unsupnlp.spool import Spool
from unsupnlp.tagging.spelling import FEATURE_WEIGHTS, Speller
from unsupnlp.tagging.text import Shard, Weights

# With these floors, the likeliest path through any sentence stays within float32's range.
_LEAST_TRANSITION = 1e-12
_LEAST_EMISSION = 1e-25


@dataclass(frozen=True, eq=False)
class Tagger:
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
    """Words that can have only some of the tags."""

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Each word's likeliest tag given its sentence, and given no other sentence.

        A sentence that is longer than `max_length` is tagged in pieces.
        """
        return self.tag_with_confidence(sentences)[0]

    def tag_with_confidence(
        self, sentences: Sequence[Sequence[str]]
    ) -> tuple[list[list[str]], list[list[float]]]:
        """The tags, and each one's posterior under the model."""
        longest = self.max_length
        corpus = Corpus.encode(
            words[at : at + longest] for words in sentences for at in range(0, len(words), longest)
        )
        decoded = list(self._decoded(corpus))
        names = (self.tags[label] for labels, _ in decoded for label in labels.tolist())
        shares = itertools.chain.from_iterable(part.tolist() for _, part in decoded)
        return (
            [list(itertools.islice(names, len(words))) for words in sentences],
            [list(itertools.islice(shares, len(words))) for words in sentences],
        )

    def label(self, corpus: Corpus) -> Spool:
        """Each token's likeliest tag, by its place in `tags`."""
        return Spool(np.uint16, (labels for labels, _ in self._decoded(corpus)))

    def log_likelihood(self, corpus: Corpus) -> float:
        """ln P(text), in which all unseen words are one word. A tag gives that as often as it gave
        a word that was seen once."""
        counts = self.emissions * self.sizes
        once = counts[counts.sum(axis=1) < 1.5].sum(axis=0, dtype=np.float64)
        unseen = (once + 0.5) / (self.sizes + 1)
        table = np.vstack([np.maximum(self.emissions, _LEAST_EMISSION) * (1 - unseen), unseen])
        table = table[[self._row(word) for word in corpus.words]]
        weights, shards = self._padded(table), Shard.cut(corpus)
        scaled = sum(shard.trellis(weights).log_likelihood() for shard in shards)
        return scaled + float((corpus.frequencies * np.log(table.max(axis=1))).sum())

    def _decoded(self, corpus: Corpus) -> Iterator[tuple[NDArray[np.uint16], NDArray[np.float32]]]:
        weights = self._weights(corpus.words)
        return (shard.trellis(weights).best_tags() for shard in Shard.cut(corpus))

    def _weights(self, words: Sequence[str]) -> Weights:
        rows = np.array([self._row(word) for word in words], np.intp)
        table = np.maximum(self.emissions[rows], _LEAST_EMISSION)
        for index in np.flatnonzero(rows < 0).tolist():
            table[index] = self._unseen(words[index])
        for index, word in enumerate(words if self.dictionary else ()):
            if own := self._listed(word):
                allowed = np.isin(self.tags, own)
                table[index] = np.maximum(table[index], _LEAST_EMISSION) * allowed
        return self._padded(table)

    def _listed(self, word: str) -> Sequence[str] | None:
        """A word that the model reads in lower case has the tags of that, if it has none itself."""
        if word in self.dictionary or word in self._rows:
            return self.dictionary.get(word)
        return self.dictionary.get(lower_case(word))

    def _padded(self, table: NDArray[np.floating]) -> Weights:
        """With these emissions, scaled so that each word's largest is one."""
        tags, width = len(self.tags), padded_width(len(self.tags) + 1)
        emissions = np.zeros((len(table), width), np.float32)
        emissions[:, :tags] = table / table.max(axis=1, keepdims=True)
        transitions = np.zeros((width, width), np.float32)
        transitions[: tags + 1, : tags + 1] = np.maximum(self.transitions, _LEAST_TRANSITION)
        return Weights(tags, transitions, emissions, np.ones(width, np.float32))

    def _row(self, word: str) -> int:
        row = self._rows.get(word)
        return self._rows.get(lower_case(word), -1) if row is None else row

    def _unseen(self, word: str) -> NDArray[np.float32]:
        features = zip(FEATURE_WEIGHTS, self._speller.features(word), strict=True)
        rows = (self._spelling_rows.get(f"{name}:{value}") for name, value in features)
        known = self.spelling_costs[[row for row in rows if row is not None]]
        costs = self.unseen_costs + known.sum(axis=0, dtype=np.float64)
        return np.asarray(np.exp(costs.min() - costs), np.float32)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _spelling_rows(self) -> dict[str, int]:
        return {value: row for row, value in enumerate(self.spellings)}

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.words, self.endings)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each tag, commonest first.

        The keys are `tag`, its `share` of the tokens, its number of word `types`, its commonest
        `words`, its typical `suffixes`, and the tags that are likeliest to come `next`.
        """
        from unsupnlp.tagging.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.tagging.summary import describe

        return describe(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tagger to a file that `load` reads."""
        from unsupnlp.tagging import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Tagger":
        """Read a tagger that `save` wrote."""
        from unsupnlp.tagging import saved

        return saved.load(path)

    def as_file(self) -> ModelFile:
        """The content of the tagger's file, for another model to keep inside its own."""
        from unsupnlp.tagging import saved

        return saved.as_file(self)

    @classmethod
    def from_file(cls, file: ModelFile) -> "Tagger":
        """The tagger that `as_file` gave this content for."""
        from unsupnlp.tagging import saved

        return saved.from_file(file)
