"""The four Gibbs samplers for the HMM of `counts.py` that Gao and Johnson (2008) compare."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.dirichlet import update_mean
from unsupnlp._ext.shared.labels import recount, sample_tokens
from unsupnlp._ext.tagging.gibbs import CollapsedSampler
from unsupnlp.corpus import Part
from unsupnlp.spool import Flat, Spool, share_changed
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.states import (
    Labels,
    MeanCounts,
    SamplerState,
    TaggerState,
)
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.token_stage import TokenStage
from unsupnlp.tagging.token_start import counts_from, labels_from
from unsupnlp.training import Measures, Step


class SamplerStage(TokenStage[SamplerState]):
    @abstractmethod
    def _sweep(self, counts: Counts, labels: Flat, step: Step) -> tuple[Counts, Spool, Measures]:
        """Redraw the labels. Return their counts, the labels, and any measures for the trace."""

    def start(self, below: TaggerState | None, step: Step) -> SamplerState:
        labels = labels_from(self.text, below, step)
        counts = self._with_priors(counts_from(self.text, below, labels), below, step)
        return SamplerState(counts.tables(), labels)

    def iterate(self, state: SamplerState, step: Step) -> tuple[SamplerState, Measures]:
        counts = Counts.from_tables(self.text, state.counts)
        counts, labels, measures = self._sweep(counts, state.labels, step)
        means, averaging = _updated_means(state.means, counts, step)
        changed = share_changed(state.labels, labels)
        counts, likelihood = self._move_priors(counts, step, greedy=False)
        list(averaging)
        measures = {"log_likelihood": likelihood, "changed": changed, **measures}
        return SamplerState(counts.tables(), labels, means), measures | counts.hyperparameters()


def _updated_means(
    old: MeanCounts | None, counts: Counts, step: Step
) -> tuple[MeanCounts | None, Iterable[None]]:
    """The means with this sample in them, and the work that fills them, which must be exhausted."""
    samples = step.iteration - step.iterations // 2
    if samples < 1:
        return None, ()
    if old is None:
        transitions = counts.transitions.astype(np.float32)
        return MeanCounts(transitions, counts.emissions.astype(np.float32)), ()
    new = MeanCounts(np.empty_like(old.transitions), np.empty_like(old.emissions))

    def average(tables: tuple[NDArray[Any], NDArray[Any], NDArray[Any]]) -> None:
        old_mean, sample, new_mean = tables
        update_mean(old_mean, sample, samples, new_mean)

    work = [
        (old.transitions, counts.transitions, new.transitions),
        (old.emissions, counts.emissions, new.emissions),
    ]
    return new, step.map(average, work)


class CollapsedStage(SamplerStage):
    name = "collapsed"

    def _sweep(self, counts: Counts, labels: Flat, step: Step) -> tuple[Counts, Spool, Measures]:
        counts = counts.copied()
        new = Spool(np.uint16)
        refused = 0
        tables = counts.transitions, counts.emissions, counts.base
        sharpness = 1 / self._temperature(step)
        sampler = CollapsedSampler(
            self.text.tags, *tables, counts.alpha, counts.beta, sharpness, step.random(1)
        )
        for part in self.text.parts():
            own = labels[part.span].copy()
            refused += self._move(sampler, part, own)
            new.append(own)
        return counts, new, self._measures(refused)

    def _move(self, sampler: CollapsedSampler, part: Part, labels: Labels) -> int:
        """Redraw `labels` in place, and return how many proposals were refused."""
        sampler.move_tokens(part.tokens, part.offsets, labels)
        return 0

    def _measures(self, refused: int) -> Measures:
        return {}


class CollapsedBlockedStage(CollapsedStage):
    name = "collapsed-blocked"

    def _move(self, sampler: CollapsedSampler, part: Part, labels: Labels) -> int:
        return sampler.move_sentences(part.tokens, part.offsets, labels)

    def _measures(self, refused: int) -> Measures:
        return {"accepted": 1 - refused / len(self.text.corpus)}


class BlockedStage(SamplerStage):
    name = "blocked"

    def _sample(self, shard: Shard, weights: Weights, old: Flat, step: Step) -> Labels:
        return shard.trellis(weights).sample_tags(step.random(1, shard.number))

    def _sweep(self, counts: Counts, labels: Flat, step: Step) -> tuple[Counts, Spool, Measures]:
        text = self.text
        weights = counts.drawn(step).flattened(self._temperature(step))
        samples = step.map(self._sample, text.shards, weights, labels, step)
        counts, new = counts.copied(), Spool(np.uint16)
        for (span, tokens, offsets), sample in zip(text.parts(), samples, strict=True):
            new.append(sample)
            tables = counts.transitions, counts.emissions
            recount(text.tags, tokens, offsets, labels[span], sample, *tables)
        return counts, new, {}


class UncollapsedStage(BlockedStage):
    name = "uncollapsed"

    def _sample(self, shard: Shard, weights: Weights, old: Flat, step: Step) -> Labels:
        labels = old[shard.span].copy()
        tables = weights.transitions, weights.emissions, weights.scale
        sentences = self.text.corpus.spool[shard.span], shard.offsets
        sample_tokens(weights.tags, *tables, *sentences, labels, step.random(1, shard.number))
        return labels
