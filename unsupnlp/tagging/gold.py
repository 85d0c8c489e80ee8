"""Gold tags for the trace of a tagger or a clustering, read in step with the training text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data
from unsupnlp.scoring.gold import GoldTags
from unsupnlp.scoring.tags import Confusion
from unsupnlp.tagging.states import Score
from unsupnlp.training import Measures


@dataclass(frozen=True)
class GoldOptions:
    gold: Data | None = None
    gold_column: str | None = None

    def __post_init__(self) -> None:
        if self.gold_column is not None and self.gold is None:
            raise OptionError(f"{option('gold_column')} needs {option('gold')}")


class TrainingGold:
    """The gold covers the text's first words. With no gold, this does nothing."""

    def __init__(self, options: GoldOptions, encoding: str) -> None:
        self._gold = None
        if options.gold is not None:
            reader = SentenceReader(
                options.gold, encoding=encoding, plain_format="tagged", name="<gold>"
            )
            self._gold = GoldTags(reader, options.gold_column)
        self._numbering, self._tags = Numbering(), [np.zeros(0, np.int32)]

    def watching(self, batches: Iterable[Batch], name: str, longest: int) -> Iterator[Batch]:
        """The same batches. It keeps the tags of their sentences of up to `longest` words."""
        for batch in batches:
            for match in self._gold.take(batch, name) if self._gold else ():
                is_trained = (batch.lengths <= longest).repeat(batch.lengths)
                self._tags.append(self._numbering.number(match.tags[is_trained[match.own]]))
            yield batch

    @property
    def size(self) -> int:
        """How many of the training text's words it covers."""
        return sum(map(len, self._tags))

    def scorer(self, name: str) -> Score | None:
        """Once the text has been read: a function that scores a class for each of its tokens."""
        if self._gold is None:
            return None
        self._gold.finish(name)
        if not len(self._numbering):
            raise InputError(f"{self._gold.name}: all its sentences are left out of training")
        ranks = np.unique(self._numbering.strings(), return_inverse=True)[1]
        tags = ranks[np.concatenate(self._tags)]

        def score(labels: NDArray[np.uint16]) -> Measures:
            confusion = Confusion.of(tags, labels[: len(tags)])
            return {"score": confusion.many_to_one(), "v_measure": confusion.v_measure()}

        return score
