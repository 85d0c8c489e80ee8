"""The four Gibbs samplers for the HMM of `counts.py` that Gao and Johnson (2008) compare.

Their state is the `labels`, the counts of those, and the mean of the counts over the second half
of the sweeps.
"""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dirichlet import update_mean
from unsupnlp._ext.gibbs import CollapsedSampler, recount, sample_tokens
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.token_stage import TokenStage
from unsupnlp.tagging.token_start import counts_from, labels_from
from unsupnlp.training import Measures, State, Step

Labels = NDArray[np.uint16]
Part = tuple[NDArray[np.int32], NDArray[np.int64], Labels]


class SamplerStage(TokenStage):
    @abstractmethod
    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Counts, Labels, Measures]:
        """New labels and their counts."""

    def start(self, below: State | None, step: Step) -> State:
        labels = labels_from(self.text, below, step)
        counts = self._with_priors(counts_from(self.text, below, labels), below, step)
        return {**counts.as_state(), "labels": labels}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        counts = Counts.from_state(self.text, state)
        counts, labels, measures = self._sweep(counts, state["labels"], step)
        means, averaging = self._means(state, counts, step)
        changed = int(np.count_nonzero(labels != state["labels"])) / len(labels)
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

    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Counts, Labels, Measures]:
        counts, labels, tokens = counts.copied(), labels.copy(), self.text.corpus.tokens
        tables = counts.transitions, counts.emissions, counts.base
        sharpness = 1 / self._temperature(step)
        sampler = CollapsedSampler(
            self.text.tags, *tables, counts.alpha, counts.beta, sharpness, step.random(1)
        )
        parts = [(tokens[part.span], part.offsets, labels[part.span]) for part in self.text.shards]
        return counts, labels, self._move(sampler, parts)

    def _move(self, sampler: CollapsedSampler, parts: list[Part]) -> Measures:
        for part in parts:
            sampler.move_tokens(*part)
        return {}


class CollapsedBlockedStage(CollapsedStage):
    name = "collapsed-blocked"

    def _move(self, sampler: CollapsedSampler, parts: list[Part]) -> Measures:
        refused = sum(sampler.move_sentences(*part) for part in parts)
        return {"accepted": 1 - refused / len(self.text.corpus)}


class BlockedStage(SamplerStage):
    name = "blocked"

    def _sample(self, shard: Shard, weights: Weights, old: Labels, step: Step) -> Labels:
        return shard.trellis(weights).sample_tags(step.random(1, shard.number))

    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Counts, Labels, Measures]:
        text = self.text
        weights = counts.drawn(step).flattened(self._temperature(step))
        samples = step.map(self._sample, text.shards, weights, labels, step)
        counts, new = counts.copied(), np.empty_like(labels)
        for shard, sample in zip(text.shards, samples, strict=True):
            new[shard.span] = sample
            sentences = text.corpus.tokens[shard.span], shard.offsets
            tables = counts.transitions, counts.emissions
            recount(text.tags, *sentences, labels[shard.span], sample, *tables)
        return counts, new, {}


class UncollapsedStage(BlockedStage):
    name = "uncollapsed"

    def _sample(self, shard: Shard, weights: Weights, old: Labels, step: Step) -> Labels:
        labels = old[shard.span].copy()
        tables = weights.transitions, weights.emissions, weights.scale
        sentences = self.text.corpus.tokens[shard.span], shard.offsets
        sample_tokens(weights.tags, *tables, *sentences, labels, step.random(1, shard.number))
        return labels
