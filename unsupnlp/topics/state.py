"""What the stages of topic models have learned, as far as they have it in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from unsupnlp.spool import Flat
from unsupnlp.topics.counts import Table, WordTopicCounts
from unsupnlp.topics.priors import Priors
from unsupnlp.training import State


@dataclass(frozen=True, eq=False)
class TopicState(State, ABC):
    """The state of any stage. Another stage can start from it, and it can become a model."""

    priors: Priors

    @abstractmethod
    def mean_counts(self) -> Table:
        """The counts by word and topic that the model would have, if training ended here."""


@dataclass(frozen=True, eq=False)
class Samples(State):
    """The sum of the counts by word and topic, over a `number` of sweeps."""

    total: Table
    number: int


@dataclass(frozen=True, eq=False)
class GibbsState(TopicState):
    """The state of a Gibbs sampler."""

    labels: Flat
    """Each token's topic. In HMM-LDA, a label past the last topic is a class."""
    counts: WordTopicCounts
    samples: Samples | None = field(default=None, kw_only=True)
    """None until the stage has taken its first sample."""

    def mean_counts(self) -> Table:
        if self.samples is None:
            return self.counts.as_table()
        return np.asarray(self.samples.total / np.float32(self.samples.number))

    def samples_with_counts(self) -> Samples:
        """The samples so far, and the present counts as one more."""
        if self.samples is None:
            return Samples(self.counts.as_table(), 1)
        added = len(self.counts.totals) - self.samples.total.shape[1]  # by HDP, since the last
        total = np.pad(self.samples.total, [(0, 0), (0, added)])
        self.counts.add_to(total)
        return Samples(total, self.samples.number + 1)
