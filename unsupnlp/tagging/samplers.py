"""The four Gibbs samplers for the HMM of `counts.py` that Gao and Johnson (2008) compare.

Their state is the `labels`, the counts of those, and the mean of the counts over the second half
of the sweeps.
"""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.dirichlet import update_mean
from unsupnlp._ext.shared.labels import recount, sample_tokens
from unsupnlp._ext.tagging.gibbs import CollapsedSampler
from unsupnlp.corpus import Part
from unsupnlp.spool import Flat, Spool, share_changed
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.token_stage import TokenStage
from unsupnlp.tagging.token_start import counts_from, labels_from
from unsupnlp.training import Measures, State, Step

Labels = NDArray[np.uint16]


class SamplerStage(TokenStage):
    @abstractmethod
    def _sweep(self, counts: Counts, labels: Flat, step: Step) -> tuple[Counts, Spool, Measures]:
        """New labels and their counts."""

    def start(self, below: State | None, step: Step) -> State:
        labels = labels_from(self.text, below, step)
        counts = self._with_priors(counts_from(self.text, below, labels), below, step)
        return {**counts.as_state(), "labels": labels}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        counts = Counts.from_state(self.text, state)
        counts, labels, measures = self._sweep(counts, state["labels"], step)
        means, averaging = self._means(state, counts, step)
        changed = share_changed(state["labels"], labels)
        counts, likelihood = self._move_priors(counts, step, greedy=False)
        list(averaging)
        measures = {"log_likelihood": likelihood, "changed": changed, **measures}
        return {**counts.as_state(), "labels": labels, **means}, measures | counts.hyperparameters()

    def _means(self, state: State, counts: Counts, step: Step) -> tuple[State, Iterable[None]]:
        """The tables of means, and the work that fills them."""
        tables = {"mean transitions": counts.transitions, "mean emissions": counts.emissions}
        samples = step.iteration - step.iterations // 2
        if samples < 1:
            return {}, ()
        if samples == 1:
            return {name: table.astype(np.float32) for name, table in tables.items()}, ()
        means = {name: np.empty_like(state[name]) for name in tables}

        def average(name: str) -> None:
            update_mean(state[name], tables[name], samples, means[name])

        return means, step.map(average, tables)


class CollapsedStage(SamplerStage):
    name = "collapsed"

    def _sweep(self, counts: Counts, labels: Flat, step: Step) -> tuple[Counts, Spool, Measures]:
        counts, new, refused = counts.copied(), Spool(np.uint16), 0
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
        """Return how many proposals were refused."""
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
