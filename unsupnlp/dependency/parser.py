"""A trained dependency parser, which gives heads to any tagged text."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.dependency.options import Options
from unsupnlp.dependency.punctuation import attach_punctuation
from unsupnlp.dependency.shards import Shard
from unsupnlp.dependency.tables import Bias, Tables
from unsupnlp.dependency.units import Tagged, Units
from unsupnlp.errors import OptionError, option
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.tagging.tagger import Tagger

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


@dataclass(frozen=True, eq=False, repr=False)
class DependencyParser(Model):
    """Gives each word a head, by the Dependency Model with Valence over classes of words."""

    kind = "dependency parser"

    units: Units
    weights: Tables
    bias: Bias
    options: Mapping[str, Any]
    tagger: Tagger | None = None
    """What gives words their classes, if those were induced."""

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    @classmethod
    def train(
        cls,
        data: Data,
        *,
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
    ) -> "DependencyParser":
        """Induce dependencies from tagged sentences or from bare words, with no treebank.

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
        from unsupnlp.dependency import pipeline

        keywords.refuse_without_output("to")
        options, evidence = keywords.pick(Options), keywords.pick(pipeline.Evidence)
        job = keywords.pick(Job, trains=True)
        return pipeline.train(data, options, evidence, to or "conllu", job)

    def parse(
        self,
        data: Data,
        tags: Iterable[Sequence[str]] | None = None,
        *,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[list[int]]:
        """For each sentence, list of words or text, each word's head: from 1, with 0 for the root.

        A parser that was trained on words needs nothing else. One that was trained on tags takes
        them from the sentences, or from `tags`, which has a list for each.
        """
        job = Keywords(locals()).pick(Job)
        from unsupnlp.dependency import mismatch, pipeline

        reader = job.one_by_one(data)
        if tags is not None:
            words, classes = Lists.of(sentence.words for sentence in reader), Lists.of(tags)
            if not np.array_equal(words.offsets, classes.offsets):
                raise OptionError(f"{option('tags')} needs one tag for each word")
            mismatch.check_columns(self, words.values, classes.values, option("tags"))
            return self.heads(words, classes.values)
        with pipeline.annotated(self, reader, "conllu", job) as batches:
            return [list(map(int, heads)) for batch in batches for heads in batch.lists("HEAD")]

    def annotate(
        self,
        data: Data,
        *,
        to: str = "conllu",
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[Sentence]:
        """The sentences of `data` with HEAD and DEPREL. Bare words also get their class as XPOS."""
        job = Keywords(locals()).pick(Job)
        from unsupnlp.dependency import pipeline

        with pipeline.annotated(self, job.sentences(data), to, job) as batches:
            return [sentence for batch in batches for sentence in batch]

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        to: str = "conllu",
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """As `annotate`, written to `output` a batch at a time, as "conllu" or "conllx"."""
        job = Keywords(locals()).pick(Job)
        from unsupnlp.dependency import pipeline

        pipeline.apply(self, data, to, job)

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return () if self.tagger is None else self.tagger.words

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.dependency.report import sections

        return sections(self, None if sample is None else job.sentences(sample))

    def heads(self, words: Lists, classes: Column) -> list[list[int]]:
        """Each token's head, from 1, with 0 for the one root of each sentence.

        A sentence past `max_length` is parsed in pieces, whose roots depend on the first one's.
        """
        offsets = words.offsets
        text = Tagged(Corpus.of_batches([words]), Corpus.of_batches([Lists(classes, offsets)]))
        stripped = text.stripped(self.options["use"])
        # Each sentence's start and end among the stripped tokens.
        spans = list(itertools.pairwise(np.searchsorted(stripped.positions, offsets).tolist()))
        cuts = np.array([0, *(end for span in spans for end in self._piece_ends(*span))], np.int64)
        shard = Shard(self.units.encode(text, stripped), stripped.segments, cuts)
        heads = shard.weighted(self.weights, self.bias).best_heads()
        piece_starts = np.repeat(cuts[:-1], np.diff(cuts))
        heads = np.where(heads < 0, -1, heads + piece_starts)
        parses = []
        for length, offset, (start, stop) in zip(
            words.lengths.tolist(), offsets, spans, strict=False
        ):
            positions = (stripped.positions[start:stop] - offset).tolist()
            own_heads = _with_one_root(heads[start:stop] - start)
            parses.append(attach_punctuation(length, positions, own_heads))
        return parses

    def _piece_ends(self, start: int, stop: int) -> Iterator[int]:
        """Cut a sentence into as few even pieces as `max_length` allows."""
        length = stop - start
        pieces = (length + self.max_length - 1) // self.max_length
        return (start + (piece + 1) * length // pieces for piece in range(pieces))

    def save(self, path: Path) -> None:
        """Write the parser, and its tagger if it has one, to a file that `load` reads."""
        from unsupnlp.dependency import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: Path) -> "DependencyParser":
        """Read a parser that `save` wrote."""
        from unsupnlp.dependency import saved

        return saved.load(path)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each likely root, and for each class's likely nearest dependents on each side.

        The keys are `head` (a class, or "ROOT"), `head_words` (its commonest words), `side`
        ("left", "right" or "root"), `side_probability` (that the head has any dependent there),
        `dependent` (a class) and `probability` (that the nearest one is of that class).
        """
        from unsupnlp.dependency.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.dependency.summary import describe

        return describe(self)


def _with_one_root(heads: NDArray[np.integer]) -> list[int]:
    """Attach all later roots, which have negative heads, to the first. This changes `heads`."""
    roots = np.flatnonzero(heads < 0)
    if len(roots):
        heads[roots] = roots[0]
        heads[roots[0]] = -1
    result: list[int] = heads.tolist()
    return result
