"""A trained tagger: applies itself to any text, and is saved and loaded."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.spool import Spool
from unsupnlp.tagging.options import MAX_LENGTH, MAX_TAGS
from unsupnlp.tagging.spelling import FEATURE_WEIGHTS, Speller
from unsupnlp.tagging.text import Shard, Weights

if TYPE_CHECKING:
    from unsupnlp.tagging.counts import Counts
    from unsupnlp.tagging.dictionary import Dictionary

KIND = "tagger"
_VERSION = 2  # 1 has no dictionary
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

    @classmethod
    def fitted(
        cls,
        counts: "Counts",
        weights: Weights,
        options: Mapping[str, Any],
        names: "Dictionary | None",
    ) -> "Tagger":
        """The tagger with these weights. Tags with no names are numbered from 0, the commonest."""
        text = counts.text
        sizes = counts.emissions[:, : text.tags].sum(axis=0, dtype=np.float64)
        order = np.argsort(-sizes, kind="stable")
        states = np.append(order, text.tags)
        shares = counts.emissions[:, order] / text.corpus.frequencies[:, None]
        new_word, by_spelling = text.spelling.log_odds(shares.astype(np.float32))
        # By Bayes's rule, P(word | tag) goes as P(tag | word) / P(tag). An unused tag stays so.
        new_word = np.where(sizes[order] >= 0.5, new_word - np.log1p(sizes[order]), -100)
        return cls(
            [names.names[tag] for tag in order] if names else list(map(str, range(text.tags))),
            text.corpus.words,
            weights.transitions[np.ix_(states, states)],
            np.ascontiguousarray(weights.emissions[:, order] * weights.scale[order]),
            sizes[order].astype(np.float32),
            text.spelling.endings,
            text.spelling.values,
            by_spelling.max(axis=1, keepdims=True) - by_spelling,
            (new_word.max() - new_word).astype(np.float32),
            options["max_length"],
            options,
            names.entries if names else {},
        )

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

    def as_file(self) -> ModelFile:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
        header = {name: value for name, value in fields.items() if name not in arrays}
        return ModelFile(KIND, {"version": _VERSION, **header}, arrays)

    def save(self, path: str | os.PathLike[str]) -> None:
        file = self.as_file()
        write_model_file(path, KIND, _VERSION, file.header, file.arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Tagger":
        return cls.from_file(ModelFile.read(path, KIND, _VERSION))

    @classmethod
    def from_file(cls, file: ModelFile) -> "Tagger":
        tags, words, spellings = (file.strings(name) for name in ("tags", "words", "spellings"))
        endings, max_length = file.field("endings", dict), file.field("max_length", int)
        file.require(0 < len(tags) <= MAX_TAGS and words, "its size is out of range")
        file.require(all(tag.split() == [tag] for tag in tags), "a tag is not one word")
        file.require(0 < max_length <= MAX_LENGTH, "max_length is out of range")
        file.require(all(type(count) is int for count in endings.values()), "endings lack counts")
        dictionary = file.field("dictionary", dict) if file.field("version", int) > 1 else {}
        known = all(
            type(own) is list and own and all(map(tags.__contains__, own))
            for own in dictionary.values()
        )
        file.require(known, "its dictionary has other tags")
        count = len(tags)
        return cls(
            tags,
            words,
            file.probabilities("transitions", (count + 1, count + 1)),
            file.probabilities("emissions", (len(words), count)),
            file.within("sizes", np.float32, (count,), 0, 1e15),
            endings,
            spellings,
            file.array("spelling_costs", np.float32, (len(spellings), count)),
            file.array("unseen_costs", np.float32, (count,)),
            max_length,
            file.field("options", dict),
            dictionary,
        )
