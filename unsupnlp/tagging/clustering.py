"""Trained word classes, in which any word can be looked up."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import normal_form
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column
from unsupnlp.formats.conversion import TagPlace
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.model.mismatch import WordCheck
from unsupnlp.tagging.cluster_options import ClusterOptions

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Model):
    """One class for each word of a vocabulary."""

    kind = "clustering"

    words: list[str]
    """The vocabulary, commonest first."""
    classes: NDArray[np.int32]
    names: list[str]
    """Each class's name: its number from 1, or its path in Brown's hierarchy."""
    options: Mapping[str, Any]

    @classmethod
    def train(
        cls,
        data: Data,
        *,
        classes: int | None = None,
        method: str = ClusterOptions.method,
        init: str | None = None,
        gold: Data | None = None,
        gold_column: str | None = None,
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
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
    ) -> "Clustering":
        """Give each distinct word of a text one class, from its neighbours.

        classes      How many, up to 4,000.
        method       "exchange", as in mkcls; or "brown", whose classes are paths in a binary tree.
        init         "frequency", "random", "exchange" or "brown".
        gold_column  Of `gold`: by default UPOS, or else XPOS.

        With `output`, the words are written as by `apply`. `unsupnlp.Model` describes the rest.
        """
        keywords = Keywords(locals())
        from unsupnlp.tagging import cluster_pipeline
        from unsupnlp.tagging.gold import GoldOptions

        options, job = keywords.pick(ClusterOptions), keywords.pick(Job, trains=True)
        return cluster_pipeline.train(data, options, keywords.pick(GoldOptions), job)

    def look_up(self, words: Iterable[str]) -> list[str]:
        """Each word's class. An unseen word joins the class that has the most words."""
        if isinstance(words, str):
            raise TypeError("look_up takes a list of words, not a string")
        numbers, usual = self._numbers
        return [self.names[numbers.get(normal_form(word), usual)] for word in words]

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], int]:
        by_word = dict(zip(self.words, self.classes.tolist(), strict=True))
        return by_word, int(np.bincount(self.classes).argmax())

    def annotate(
        self,
        data: Data,
        *,
        column: int | str = "XPOS",
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[Sentence]:
        """The sentences of `data`, with each word's class in `column`."""
        reader = Keywords(locals()).pick(Job).sentences(data)
        place = TagPlace(reader.name, None, [str(column)])
        sentences: list[Sentence] = []
        for batch in self._watched(reader):
            spellings, tokens = batch.columns["FORM"].distinct()
            sentences += place.filled(batch, Column.of(self.look_up(spellings))[tokens])
        return sentences

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """Write a line for each distinct word of `data`, as mkcls or brown-cluster does."""
        job = Keywords(locals()).pick(Job)
        from unsupnlp.tagging import cluster_pipeline

        job.check({"data": data})
        cluster_pipeline.write(self, self._watched(job.sentences(data)), job)

    def _watched(self, reader: SentenceReader) -> Iterator[Batch]:
        known = WordCheck(self._numbers[0].__contains__)
        return known.watching(reader.batches(), lambda batch: batch.words.values, reader.name)

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.words

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.tagging.report import clustering_sections

        return clustering_sections(self, None if sample is None else job.sentences(sample))

    def summary(self) -> list[dict[str, Any]]:
        """A row for each class: the `class`, its number of word `types`, its commonest `words`."""
        from unsupnlp.tagging.cluster_summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.tagging.cluster_summary import describe

        return describe(self)

    def save(self, path: Path) -> None:
        """Write the clustering to a file that `load` reads."""
        from unsupnlp.tagging import cluster_saved

        cluster_saved.save(self, path)

    @classmethod
    def load(cls, path: Path) -> "Clustering":
        """Read a clustering that `save` wrote."""
        from unsupnlp.tagging import cluster_saved

        return cluster_saved.load(path)
