"""A trained tagger: gives tags to any text."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.tagging.options import Options, refuse_encoder

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from unsupnlp.encoder import Encoder
    from unsupnlp.tagging.summary import Usage


class Tagger(Model):
    """Gives each word a tag: a numbered class that it induced, or a name that it learned."""

    kind = "tagger"

    tags: list[str]
    max_length: int

    @classmethod
    def train(
        cls,
        data: Data | None = None,
        *,
        labelled: Data | Sequence[Data] | None = None,
        suggest: tuple[int, Path] | None = None,
        tags: int | Sequence[int] | str | None = None,
        dictionary: Path | Mapping[str, Collection[str] | str] | None = None,
        unlabelled: Data | None = None,
        encoder: Path | None = None,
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
        """Learn part-of-speech tags. From text alone they are numbered; labels give them names.

        labelled     Tagged sentences in which any tag may be `_`, or a list of several such.
                     With them, `data` is more text, and may be left out.
        column       Of `labelled`: by default UPOS, or else XPOS. The tags are written there too.
        suggest      (N, path): write there the N sentences that are most worth correcting next.
        tags         How many, by default 17; a list to choose among; or "auto", to infer it.
        dictionary   Some words' tags, as {"the": "DET", "run": ["NOUN", "VERB"]} or a file.
        unlabelled   More text to learn from. The tags are chosen to suit `data`.
        encoder      A pretrained encoder to learn from too: its name on the Hugging Face Hub, or
                     its folder. If it can read the text, the tagger records it and needs it.
        sampler      How the last stage is fitted: "collapsed" (the default), "uncollapsed",
                     "blocked", "collapsed-blocked", "em", "vb" or "type".
        init         What that starts from: "random", "classes", "lexicon", "merge" (the default)
                     or "type".
        alpha, beta  Fix the priors of transitions and of emissions; else they are inferred.
        anneal       The temperature from which the last stage cools to 1.
        max_length   Longer sentences are left out of training, and tagged in pieces.
        gold_column  Of `gold`: by default UPOS, or else XPOS.

        With `output`, `data` is then tagged as by `apply`. `unsupnlp.Model` describes the rest.
        """
        keywords = Keywords(locals())
        if labelled is not None or dictionary is not None:
            from unsupnlp.tagging.labelled.pipeline import train
        else:
            from unsupnlp.tagging.pipeline import train

        return train(keywords)

    def tag(
        self,
        data: Data,
        *,
        encoder: Path | None = None,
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
        return self._tagged(data, Keywords(locals()))[0]

    def tag_with_confidence(
        self,
        data: Data,
        *,
        encoder: Path | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> tuple[list[list[str]], list[list[float]]]:
        """The tags, as from `tag`, and beside them each one's posterior under the model."""
        return self._tagged(data, Keywords(locals()))

    def _tagged(self, data: Data, keywords: Keywords) -> tuple[list[list[str]], list[list[float]]]:
        tags, posteriors = [], []
        tagger = self.with_encoder(keywords["encoder"])
        for batch in keywords.pick(Job).one_by_one(data).batches():
            labels, shares = tagger.best_tags(words := batch.words)
            tags += words.split(labels.strings())
            posteriors += words.split(shares.tolist())
        return tags, posteriors

    def annotate(
        self,
        data: Data,
        *,
        to: str | None = None,
        column: int | str | None = None,
        confidence: bool = False,
        encoder: Path | None = None,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[Sentence]:
        """The sentences of `data` with their tags, and with all else that they had.

        column      Where tags go: by default the column that was learned, or else XPOS.
        confidence  Whether each tag's posterior goes in MISC.
        encoder     Where the tagger's own encoder is, if it has moved.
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
        encoder: Path | None = None,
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
        place = keywords.pick(pipeline.Placing).place(self.columns, reader.name)
        return pipeline.annotated(self.with_encoder(keywords["encoder"]), reader, place, job)

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.tagging.report import tagger_sections

        return tagger_sections(self, None if sample is None else job.sentences(sample))

    @abstractmethod
    def best_tags(self, sentences: Lists) -> tuple[Column, NDArray[np.float32]]:
        """For words that are in columns: each one's likeliest tag, and its posterior."""

    @abstractmethod
    def usage(self) -> "Usage":
        """How it tagged its training text."""

    @property
    def columns(self) -> list[str]:
        """Its tags go in the first of these that a sentence has."""
        return usual_columns(self.tags)

    @property
    def encoder(self) -> "Encoder | None":
        """Its pretrained encoder, if it has one. That has a `name`, a `revision` and a `layer`."""
        return None

    def with_encoder(self, encoder: Path | None) -> Self:
        """The same tagger, with its encoder taken from this folder or name. It must be the same."""
        refuse_encoder(encoder)
        return self

    def knows(self, word: str) -> bool:
        """Whether the training text had this word, as the model spells it."""
        return word in self._vocabulary

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.vocabulary())

    def summary(self) -> list[dict[str, Any]]:
        """A row for each tag, commonest first.

        The keys are `tag`, its `share` of the tokens, its number of word `types`, its commonest
        `words`, its typical `suffixes`, and the tags that are likeliest to come `next`.
        """
        from unsupnlp.tagging.summary import summary

        return summary(self.usage())

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.tagging.summary import describe

        return describe(self.usage(), self.encoder)

    @classmethod
    def load(cls, path: Path) -> "Tagger":
        """Read a tagger that `save` wrote."""
        from unsupnlp.tagging import saved

        return saved.load(path)


def usual_columns(tags: Collection[str]) -> list[str]:
    return ["UPOS", "XPOS"] if UPOS.issuperset(tags) else ["XPOS"]
