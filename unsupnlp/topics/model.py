"""A trained topic model, which gives any document its proportions of the topics."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.topics.mixtures import Mixtures
from unsupnlp.corpus import Part
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.edges import GraphData
from unsupnlp.formats.sources import Data, Path
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.topics.counts import Table
from unsupnlp.topics.options import Options
from unsupnlp.topics.vocabulary import Bags, word_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# A document's proportions are updated this often, or until its counts change by this much a token.
_MOST_ROUNDS = 50
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Spread:
    """What a graph did to a model's topics. The graph itself is not needed again."""

    damping: float
    prior_weights: NDArray[np.float32]
    """For each word, its pseudo-count in a topic, over beta. Their mean is one."""
    linked_words: int
    """How many words are near any other."""
    shares: NDArray[np.float64]
    """For each distance from 0, the share of the topics' mass that goes so far."""


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel(Model):
    """Topics are numbered from 0, the largest. Only HMM-LDA has any classes."""

    kind = "topic model"

    words: list[str]
    counts: Table
    """The training tokens, counted by word and topic, and spread over the graph if there is one."""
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
    spread: Spread | None = None
    """None unless it was trained with a graph."""

    @classmethod
    def train(
        cls,
        data: Data,
        *,
        topics: int | None = None,
        model: str | None = None,
        sampler: str | None = None,
        init: str | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        classes: int | None = None,
        min_count: int = Options.min_count,
        chunk: int | None = None,
        stop_words: Path | Iterable[str] | None = None,
        graph: GraphData | None = None,
        damping: float | None = None,
        gold: Data | None = None,
        iterations: int | None = None,
        schedule: str | None = None,
        seed: int = 0,
        chains: int = 1,
        threads: int | None = None,
        scheduler: str | None = None,
        save: Path | None = None,
        trace: Path | None = None,
        checkpoint: Path | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
        ids: bool = False,
        id_field: str | int | None = None,
    ) -> "TopicModel":
        """Learn topics from documents: the lines of a file, the files of a folder, or any texts.

        topics       How many: 20, or fewer in a small text. For "hdp", how many to start from.
        model        "lda"; "hdp", which infers how many; or "syntax", which needs no stop list.
        sampler      Of LDA: "collapsed", "uncollapsed" or "vb".
        init         "documents" or "random".
        alpha, beta  Fixed priors of a document's topics and a topic's words; by default learned.
        classes      Of the syntax model: 20, or fewer in a small text.
        min_count    Rarer words are left out.
        chunk        Cut each document into pieces of so many words, which count as documents.
        stop_words   Words to leave out, or a file of them.
        graph        Pairs of related words, or a file of `word<TAB>word`. Near words share mass.
        damping      The weight of a step in the graph, from 0 (plain LDA) to 1; by default learned.

        With `output`, `data` is then written as by `apply`. `unsupnlp.Model` describes the rest.
        """
        keywords = Keywords(locals())
        from unsupnlp.topics import pipeline

        keywords.refuse_without_output("ids", "id_field")
        options, rows = keywords.pick(Options), keywords.pick(pipeline.Rows)
        job = keywords.pick(Job, trains=True)
        return pipeline.train(data, options, stop_words, graph, gold, rows, job)

    def proportions(
        self,
        data: Data,
        *,
        chunk: int | None = None,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> NDArray[np.float64]:
        """A row for each document, text or list of words, with its proportions of the topics.

        A row depends on the model and on that document alone. With `chunk`, a document has a row
        for each piece of so many words.
        """
        job = Keywords(locals()).pick(Job)
        from unsupnlp.topics import pipeline

        with pipeline.proportions(self, job.documents(data, chunk=chunk), job) as batches:
            return np.concatenate([np.zeros((0, len(self.alpha))), *batches])

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        chunk: int | None = None,
        ids: bool = False,
        id_field: str | int | None = None,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """As `proportions`, written to `output` a batch at a time, with tabs between them.

        With `ids`, there is a header, and each row starts with its document's name: a file's, a
        `# newdoc` id, a table's `id_field`, or else a number from 1.
        """
        keywords = Keywords(locals())
        from unsupnlp.topics import pipeline

        pipeline.apply(self, data, keywords.pick(pipeline.Rows), keywords.pick(Job))

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.words

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.topics.report import sections

        reader = None if sample is None else job.documents(sample)
        return sections(self, reader)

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
        weights = 1 if self.spread is None else self.spread.prior_weights[:, None]
        np.add(self.counts, np.float32(self.beta) * weights, out=unpadded)
        unpadded *= (topical / (self.sizes + self.beta * len(self.words))).astype(np.float32)
        return table

    def mixtures(self) -> Mixtures:
        """A new kernel for inference under these topics. Each thread needs its own."""
        return Mixtures(self.table, self.alpha, self.background)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._numbers

    def encoded(self, documents: Lists) -> Part:
        """The documents as word numbers. Unknown words are left out, so some may be empty."""
        spellings, indices = documents.values.distinct()
        numbers = [self._numbers.get(word_of(spelling), -1) for spelling in spellings]
        tokens = np.array(numbers, np.int32)[indices]
        is_known = tokens >= 0
        offsets = np.hstack([0, is_known]).cumsum()[documents.offsets]
        return Part(slice(0, offsets[-1]), tokens[is_known], offsets)

    def proportions_of(self, encoded: Part) -> NDArray[np.float64]:
        """As `proportions`, for what `encoded` returns."""
        return self.mixtures().proportions(Bags.of(encoded), _MOST_ROUNDS, _TOLERANCE)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each topic, and then for each class of HMM-LDA.

        The keys are `kind` ("topic" or "class"), `number`, `tokens` (its count in training),
        `share` (of all the training tokens), `words` (those that most set a topic apart from the
        whole text; for a class, its likeliest) and `likeliest_words`.
        """
        from unsupnlp.topics.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.topics.summary import describe

        return describe(self)

    def save(self, path: Path) -> None:
        """Write the model to a file."""
        from unsupnlp.topics.saved import save

        save(self, path)

    @classmethod
    def load(cls, path: Path) -> "TopicModel":
        """Read a model that `save` wrote. Raise `InputError` for any other file."""
        from unsupnlp.topics.saved import load

        return load(path)
