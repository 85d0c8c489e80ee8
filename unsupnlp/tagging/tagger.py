"""A trained tagger: gives tags to any text."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.model_file import ModelFile
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.spool import Spool
from unsupnlp.tagging.decoding import Decoder
from unsupnlp.tagging.options import Options

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


@dataclass(frozen=True, eq=False, repr=False)
class Tagger(Model):
    """An HMM over K tags, with a model of spelling for words that it has not seen."""

    kind = "tagger"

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
    def train(
        cls,
        data: Data,
        *,
        tags: int | Sequence[int] | str | None = None,
        dictionary: Path | Mapping[str, Collection[str] | str] | None = None,
        unlabelled: Data | None = None,
        sampler: str | None = None,
        init: str | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        anneal: float = Options.anneal,
        max_length: int = Options.max_length,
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
        to: str | None = None,
        column: int | str | None = None,
        confidence: bool = False,
    ) -> "Tagger":
        """Induce part-of-speech tags from text. They are numbered, unless a dictionary names them.

        tags         How many, by default 17; a list to choose among; or "auto", to infer it.
        dictionary   Some words' tags, as {"the": "DET", "run": ["NOUN", "VERB"]} or a file.
        unlabelled   More text to learn from.
        sampler      How the last stage is fitted: "collapsed" (the default), "uncollapsed",
                     "blocked", "collapsed-blocked", "em", "vb" or "type".
        init         What that starts from: "random", "classes", "lexicon" (the default) or "type".
        alpha, beta  Fix the priors of transitions and of emissions; else they are inferred.
        anneal       The temperature from which the last stage cools to 1.
        max_length   Longer sentences are left out of training, and tagged in pieces.
        gold_column  Of `gold`: by default UPOS, or else XPOS.

        With `output`, `data` is then tagged as by `apply`. `unsupnlp.Model` describes the rest.
        """
        keywords = Keywords(locals())
        from unsupnlp.tagging import pipeline

        return pipeline.train(keywords)

    def tag(
        self,
        data: Data,
        *,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[list[str]]:
        """For each sentence, list of words or text, each word's likeliest tag.

        `annotate` gives the words too. No sentence changes the tags of another.
        """
        return self._tagged(data, Keywords(locals()).pick(Job))[0]

    def tag_with_confidence(
        self,
        data: Data,
        *,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> tuple[list[list[str]], list[list[float]]]:
        """The tags, as from `tag`, and beside them each one's posterior under the model."""
        return self._tagged(data, Keywords(locals()).pick(Job))

    def _tagged(self, data: Data, job: Job) -> tuple[list[list[str]], list[list[float]]]:
        tags, posteriors = [], []
        for batch in job.one_by_one(data).batches():
            labels, shares = self._decoder.best_tags(words := batch.words)
            tags += words.split([self.tags[label] for label in labels.tolist()])
            posteriors += words.split(shares.tolist())
        return tags, posteriors

    def annotate(
        self,
        data: Data,
        *,
        to: str | None = None,
        column: int | str | None = None,
        confidence: bool = False,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[Sentence]:
        """The sentences of `data` with their tags, and with all else that they had.

        column      Where tags go: by default XPOS, or UPOS for a dictionary's UPOS tags.
        confidence  Whether each tag's posterior goes in MISC.
        to          The sentences' format: by default "conllu" for text, and else their own.
        """
        with self._annotated(Keywords(locals())) as batches:
            return [sentence for batch in batches for sentence in batch]

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        to: str | None = None,
        column: int | str | None = None,
        confidence: bool = False,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """As `annotate`, written to `output` a batch at a time."""
        with self._annotated(Keywords(locals())) as batches:
            write_batches(batches, output)

    def _annotated(self, keywords: Keywords) -> AbstractContextManager[Iterator[Batch]]:
        from unsupnlp.tagging import pipeline

        job, data = keywords.pick(Job), keywords["data"]
        job.check({"data": data})
        reader = job.sentences(data)
        place = keywords.pick(pipeline.Placing).place(self.tags, reader.name)
        return pipeline.annotated(self, reader, place, job)

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return self.words

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.tagging.report import tagger_sections

        return tagger_sections(self, None if sample is None else job.sentences(sample))

    def best_tags(self, sentences: Lists) -> tuple[Column, NDArray[np.float32]]:
        """For words that are in columns: each one's likeliest tag, and its posterior."""
        labels, posteriors = self._decoder.best_tags(sentences)
        return Column.of(self.tags)[labels], posteriors

    def label(self, corpus: Corpus) -> Spool:
        """For a training corpus: each token's likeliest tag, by its place in `tags`."""
        return Spool(np.uint16, self._decoder.labels(corpus))

    def log_likelihood(self, corpus: Corpus) -> float:
        """ln P(text), in which all unseen words are one word."""
        return self._decoder.log_likelihood(corpus)

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._vocabulary

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self)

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

    def save(self, path: Path) -> None:
        """Write the tagger to a file that `load` reads."""
        from unsupnlp.tagging import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: Path) -> "Tagger":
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
