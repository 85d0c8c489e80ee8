"""A dependency parser that has learned with no treebank."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dependency.punctuation import attach_punctuation
from unsupnlp.corpus import Corpus
from unsupnlp.dependency.attachments import Attachments
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.shards import Shard
from unsupnlp.dependency.tables import Barriers, Bias, Tables
from unsupnlp.dependency.units import Tagged, Units
from unsupnlp.errors import OptionError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists, piece_offsets
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data, Path
from unsupnlp.model import Job
from unsupnlp.tagging.induced import InducedTagger

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


@dataclass(frozen=True, eq=False, repr=False)
class ValenceParser(DependencyParser):
    """Gives each word a head, by the Dependency Model with Valence over classes of words."""

    units: Units
    weights: Tables
    bias: Bias
    barriers: Barriers
    attachments: Attachments
    options: Mapping[str, Any]
    tagger: InducedTagger | None = None
    """What gives words their classes, if those were induced."""

    def _annotated(
        self, reader: SentenceReader, to: str, confidence: bool, job: Job
    ) -> AbstractContextManager[Iterator[Batch]]:
        from unsupnlp.dependency import pipeline

        if confidence:
            raise OptionError(f"{option('confidence')} needs a parser that learned from labels")
        return pipeline.annotated(self, reader, to, job)

    def _check_tags(self, words: Column, tags: Column) -> None:
        from unsupnlp.dependency import mismatch

        mismatch.check_columns(self, words, tags, option("tags"))

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return () if self.tagger is None else self.tagger.words

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.dependency.report import sections

        return sections(self, None if sample is None else job.sentences(sample))

    def heads(self, words: Lists, classes: Column) -> NDArray[np.int64]:
        """Each token's head, from 1, with 0 for the one root of each sentence.

        A sentence past `max_length` is parsed in pieces, whose roots depend on the first one's.
        """
        offsets = words.offsets
        text = Tagged(Corpus.of_batches([words]), Corpus.of_batches([Lists(classes, offsets)]))
        stripped = text.stripped(self.options["use"])
        cuts = piece_offsets(stripped.offsets, self.max_length)
        shard = Shard(self.units.encode(text, stripped), stripped.segments, cuts)
        in_piece = shard.weighted(self.units, self.weights, self.bias, self.barriers).best_heads()
        heads = np.repeat(cuts[:-1], np.diff(cuts)) + in_piece.astype(np.int64)
        roots = np.flatnonzero(in_piece < 0)
        first_roots = roots[np.searchsorted(roots, stripped.offsets[:-1])]
        heads[roots] = first_roots[np.searchsorted(first_roots, roots, side="right") - 1]
        heads[first_roots] = -1
        return attach_punctuation(offsets, stripped.positions, heads)

    def save(self, path: Path) -> None:
        """Write the parser, and its tagger if it has one, to a file that `load` reads."""
        from unsupnlp.dependency import saved

        saved.save(self, path)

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
