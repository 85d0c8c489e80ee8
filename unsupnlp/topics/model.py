"""A trained topic model: gives any document its proportions, and is saved and loaded."""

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
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.topics.options import MAX_CLASSES, MAX_TOPICS, PRIOR_RANGE
from unsupnlp.topics.vocabulary import Bags, word_of

Table = NDArray[np.float32]
Documents = Sequence[Sequence[str]]

KIND = "topic model"
TOP_WORDS = 10
_VERSION = 1
_ROUNDS = 50
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class TopicModel:
    """Topics are numbered from 0, the largest. Only HMM-LDA has any classes."""

    words: list[str]
    counts: Table
    """By word and topic."""
    alpha: NDArray[np.float64]
    beta: float
    class_counts: Table
    """By word and class."""
    steps: Table
    """Counts from row to column: the classes, the topics' state, and a document's edge."""
    options: Mapping[str, Any]

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        return np.asarray(self.counts.sum(axis=0, dtype=np.float64))

    @cached_property
    def background(self) -> Table | None:
        """By word, the chance that a token is that word and comes from a class."""
        if not self.class_counts.any():
            return None
        counts = self.class_counts.sum(axis=1, dtype=np.float64)
        return np.asarray(counts / (counts.sum() + self.sizes.sum() + 1), np.float32)

    @cached_property
    def table(self) -> Table:
        """P(word | topic), times the chance that a token has a topic at all. Rows are padded."""
        share = 1 if self.background is None else 1 - self.background.sum(dtype=np.float64)
        table = np.zeros((len(self.words), padded_width(len(self.alpha))), np.float32)
        own = table[:, : len(self.alpha)]
        np.add(self.counts, np.float32(self.beta), out=own)
        own *= (share / (self.sizes + self.beta * len(self.words))).astype(np.float32)
        return table

    def mixtures(self) -> Mixtures:
        """A kernel, for one thread."""
        return Mixtures(self.table, self.alpha, self.background)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    def encoded(self, documents: Documents) -> Part:
        """Without the words that the model does not have. A document may be left empty."""
        if any(isinstance(document, str) for document in documents):
            raise TypeError("a document is a list of words, not a string")
        seen = numbering()
        own = np.fromiter(map(seen.__getitem__, itertools.chain(*documents)), np.intp)
        tokens = np.array([self._numbers.get(word_of(word), -1) for word in seen], np.int32)[own]
        ends = np.cumsum([0, *map(len, documents)])
        offsets = np.append(0, tokens >= 0).cumsum()[ends]
        return Part(slice(0, offsets[-1]), tokens[tokens >= 0], offsets)

    def proportions(self, documents: Documents) -> NDArray[np.float64]:
        """By document and topic. Each depends on the model and on that document alone."""
        return self.proportions_of(self.encoded(documents))

    def proportions_of(self, encoded: Part) -> NDArray[np.float64]:
        return self.mixtures().proportions(Bags.of(encoded), _ROUNDS, _TOLERANCE)

    def top_words(self, of_classes: bool = False) -> Iterator[NDArray[np.intp]]:
        """For each topic or class, its likeliest words."""
        for column in (self.class_counts if of_classes else self.counts).T:
            used = np.flatnonzero(column)
            yield used[np.argsort(-column[used], kind="stable")[:TOP_WORDS]]

    def telling_words(self) -> Iterator[list[str]]:
        """For each topic, those that most set it apart from the whole text."""
        usual = self.counts.sum(axis=1, dtype=float) + self.class_counts.sum(axis=1, dtype=float)
        for column, size in zip(self.counts.T, self.sizes, strict=True):
            used = np.flatnonzero(column)
            own, expected = column[used], usual[used] * size / usual.sum()
            surprise = np.where(own > expected, own * np.log(own / expected) - own + expected, 0)
            best = np.argsort(-surprise, kind="stable")[:TOP_WORDS]
            yield [self.words[word] for word in used[best[surprise[best] > 0]]]

    def listing(self, of_classes: bool = False) -> Iterator[tuple[float, list[str]]]:
        """Each one's share of the training tokens, and its likeliest words."""
        class_sizes = self.class_counts.sum(axis=0, dtype=np.float64)
        shares = (class_sizes if of_classes else self.sizes) / max(
            1, self.sizes.sum() + class_sizes.sum()
        )
        for share, words in zip(shares.tolist(), self.top_words(of_classes), strict=True):
            yield share, [self.words[word] for word in words]

    def describe(self) -> Iterator[str]:
        classes = f"{self.class_counts.shape[1]} classes, " if self.class_counts.size else ""
        yield f"A topic model: {len(self.alpha)} topics, {classes}{len(self.words):,} words"
        topics = zip(self.listing(), self.telling_words(), strict=True)
        for number, ((share, words), telling) in enumerate(topics):
            yield ""
            yield f"Topic {number}: {share:.1%} of tokens"
            yield f"  likeliest  {'  '.join(words)}".rstrip()
            yield f"  telling    {'  '.join(telling)}".rstrip()
        yield from [""] * bool(classes)
        for number, (share, words) in enumerate(self.listing(of_classes=True)):
            yield f"Class {number}: {share:.1%}  {'  '.join(words)}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Most counts are zero, so the file has only the others, each with its place."""
        header = {
            "options": self.options,
            "words": self.words,
            "classes": self.class_counts.shape[1],
        }
        counts = np.hstack([self.counts, self.class_counts]).ravel()
        places = np.flatnonzero(counts)
        arrays = {"places": places.astype(np.int32), "counts": counts[places], "steps": self.steps}
        priors = {"alpha": self.alpha, "beta": np.array([self.beta])}
        write_model_file(path, KIND, _VERSION, header, arrays | priors)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "TopicModel":
        file = ModelFile.read(path, KIND, _VERSION)
        words, classes, topics = (
            file.strings("words"),
            file.field("classes", int),
            file.size("alpha"),
        )
        sizes_fit = words and 0 < topics <= MAX_TOPICS and 0 <= classes <= MAX_CLASSES
        file.require(sizes_fit, "its size is out of range")
        counts, cells = np.zeros((len(words), topics + classes), np.float32), (file.size("places"),)
        places = file.indices("places", cells, counts.size)
        counts.ravel()[places] = file.within("counts", np.float32, cells, 0, 1e10)
        return cls(
            words,
            counts[:, :topics].copy(),
            file.within("alpha", np.float64, (topics,), 1e-30, 1e6),
            float(file.within("beta", np.float64, (1,), *PRIOR_RANGE)[0]),
            counts[:, topics:].copy(),
            file.within("steps", np.float32, (classes + 2, classes + 2), 0, 1e10),
            file.field("options", dict),
        )
