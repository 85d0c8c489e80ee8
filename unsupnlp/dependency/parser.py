"""A trained dependency parser, which gives heads to any text."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.options import Options
from unsupnlp.errors import OptionError, argument, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.dictionary import Entries
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.tagging.options import refuse_encoder

if TYPE_CHECKING:
    from unsupnlp.encoder import Encoder


class DependencyParser(Model):
    """Gives each word a head. One that learned from labels gives it a tag and a relation too."""

    kind = "dependency parser"

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    @property
    def encoder(self) -> "Encoder | None":
        """Its pretrained encoder. Only a parser that learned from labels can have one."""
        return None

    def with_encoder(self, encoder: Path | None) -> "DependencyParser":
        """The same parser, with its encoder taken from this folder or name. It must be the same."""
        refuse_encoder(encoder)
        return self

    @classmethod
    def train(
        cls,
        data: Data | None = None,
        *,
        labelled: Data | Sequence[Data] | None = None,
        dictionary: Path | Entries | None = None,
        unlabelled: Data | None = None,
        encoder: Path | None = None,
        suggest: tuple[int, Path] | None = None,
        use: str | None = None,
        tags: int | None = None,
        rules: Path | None = None,
        sampler: str = Options.sampler,
        init: str = Options.init,
        textbook: bool = False,
        max_length: int = Options.max_length,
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
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
        to: str | None = None,
        confidence: bool = False,
    ) -> "DependencyParser":
        """Learn labelled trees from any labels, or else induce dependencies with no treebank.

        labelled    CoNLL-U in which any UPOS, HEAD or DEPREL may be `_`, or a list of several such.
                    With it, `data` is more text, and may be left out.
        dictionary  Some words' UPOS, as {"the": "DET", "run": ["NOUN", "VERB"]} or a file.
        unlabelled  With those, more text to learn from.
        encoder     With those, a pretrained encoder: its name on the Hugging Face Hub, or its
                    folder. If it can read the text, the parser records it and then needs it.
        suggest     (N, path): write there the N sentences that are most worth correcting next.

        These are for a parser that has no labels, except the last:

        use         The classes: "upos", "xpos" or "words". By default UPOS, or else XPOS if
                    `data` has only that, or else the words.
        tags        How many classes to induce from words; by default 30.
        rules       A file of preferences of heads, in place of the universal ones.
        sampler     "em" or "vb".
        init        "harmonic", "uniform", "random" or "model1".
        textbook    The 2004 model, with none of our additions.
        max_length  Longer sentences are left out of training, and parsed in pieces.

        With `output`, `data` is then parsed as by `apply`. `unsupnlp.Model` describes the rest.
        """
        keywords = Keywords(locals())
        keywords.refuse_without_output("to", "confidence")
        if labelled is not None or dictionary is not None:
            from unsupnlp.dependency.labelled.pipeline import train

            return train(keywords)
        from unsupnlp.dependency import pipeline

        needing_labels = ["unlabelled", "encoder", "suggest", "confidence"]
        keywords.refuse(needing_labels, f"needs {option('labelled')}")
        if data is None:
            raise OptionError(f"give {argument('data')}, or {option('labelled')}")
        options, evidence = keywords.pick(Options), keywords.pick(pipeline.Evidence)
        job = keywords.pick(Job, trains=True)
        return pipeline.train(data, options, evidence, to or "conllu", job)

    def parse(
        self,
        data: Data,
        tags: Iterable[Sequence[str]] | None = None,
        *,
        encoder: Path | None = None,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[list[int]]:
        """For each sentence, list of words or text, each word's head: from 1, with 0 for the root.

        A parser that was trained on words or labels needs nothing else. One that was trained on
        tags takes them from the sentences, or from `tags`, which has a list for each.
        """
        job, parser = Keywords(locals()).pick(Job), self.with_encoder(encoder)
        reader = job.one_by_one(data)
        if tags is not None:
            words, classes = Lists.of(sentence.words for sentence in reader), Lists.of(tags)
            if not np.array_equal(words.offsets, classes.offsets):
                raise OptionError(f"{option('tags')} needs one tag for each word")
            self._check_tags(words.values, classes.values)
            return words.split(parser.heads(words, classes.values).tolist())
        with parser._annotated(reader, "conllu", False, job) as batches:
            return [list(map(int, heads)) for batch in batches for heads in batch.lists("HEAD")]

    def annotate(
        self,
        data: Data,
        *,
        to: str = "conllu",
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
        """The sentences of `data` with HEAD and DEPREL, and with UPOS if it learned from labels.

        Else bare words get their class as XPOS. With `confidence`, MISC has the probability that
        all three of a word's labels are right. `encoder` says where its own is, if that has moved.
        """
        job, parser = Keywords(locals()).pick(Job), self.with_encoder(encoder)
        with parser._annotated(job.sentences(data), to, confidence, job) as batches:
            return [sentence for batch in batches for sentence in batch]

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        to: str = "conllu",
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
        """As `annotate`, written to `output` a batch at a time, as "conllu" or "conllx"."""
        job, parser = Keywords(locals()).pick(Job), self.with_encoder(encoder)
        job.check({"data": data})
        with parser._annotated(job.sentences(data), to, confidence, job) as batches:
            write_batches(batches, job.output)

    @abstractmethod
    def _annotated(
        self, reader: SentenceReader, to: str, confidence: bool, job: Job
    ) -> AbstractContextManager[Iterator[Batch]]: ...

    @abstractmethod
    def _check_tags(self, words: Column, tags: Column) -> None:
        """Of those that `parse` is given."""

    @abstractmethod
    def heads(self, words: Lists, classes: Column) -> NDArray[np.int64]:
        """Each token's head, from 1, with 0 for the one root of each sentence."""

    @classmethod
    def load(cls, path: Path) -> "DependencyParser":
        """Read a parser that `save` wrote."""
        from unsupnlp.dependency import saved

        return saved.load(path)
