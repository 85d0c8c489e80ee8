"""The four Gibbs samplers for the HMM of `counts.py` that Gao and Johnson (2008) compare.

Their state is the `labels`, the counts of those, and the mean of the counts over the second half
of the sweeps.
"""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.gibbs import CollapsedSampler, recount, sample_tokens
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.token_stage import TokenStage
from unsupnlp.tagging.token_start import counts_from, labels_from
from unsupnlp.training import Measures, State, Step

Labels = NDArray[np.uint16]


class SamplerStage(TokenStage):
    @abstractmethod
    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Labels, Measures]:
        """New labels, with `counts` moved to match them."""

    def start(self, below: State | None, step: Step) -> State:
        labels = labels_from(self._text, below, step)
        counts = self._with_priors(counts_from(self._text, below, labels), below, step)
        return {**counts.as_state(), "labels": labels}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        copies = {name: state[name].copy() for name in ("transitions", "emissions")}
        counts = Counts.from_state(self._text, {**state, **copies})
        labels, measures = self._sweep(counts, state["labels"], step)
        counts, likelihood = self._move_priors(counts, step, greedy=False)
        new_state = {**counts.as_state(), "labels": labels}
        if (samples := step.iteration - step.iterations // 2) > 0:
            for name, table in copies.items():
                new_state[f"mean {name}"] = _running_mean(state.get(f"mean {name}"), table, samples)
        changed = int(np.count_nonzero(labels != state["labels"])) / len(labels)
        measures = {"changed": changed, **measures, **counts.hyperparameters()}
        return new_state, {"log_likelihood": likelihood, **measures}


def _running_mean(
    mean: NDArray[np.float32] | None, table: NDArray[np.int32], samples: int
) -> NDArray[np.float32]:
    result = table.astype(np.float32)
    if mean is not None:
        result -= mean
        result /= np.float32(samples)
        result += mean
    return result


class CollapsedStage(SamplerStage):
    name = "collapsed"

    def _sampler(self, counts: Counts, step: Step) -> CollapsedSampler:
        tables = counts.transitions, counts.emissions, counts.base
        sharpness = 1 / self._temperature(step)
        return CollapsedSampler(
            self._text.tags, *tables, counts.alpha, counts.beta, sharpness, step.random(1)
        )

    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Labels, Measures]:
        sampler, labels = self._sampler(counts, step), labels.copy()
        tokens = self._text.corpus.tokens
        for shard in self._text.shards:
            sampler.move_tokens(tokens[shard.span], shard.offsets, labels[shard.span])
        return labels, {}


class CollapsedBlockedStage(CollapsedStage):
    name = "collapsed-blocked"

    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Labels, Measures]:
        sampler, labels = self._sampler(counts, step), labels.copy()
        tokens = self._text.corpus.tokens
        refused = sum(
            sampler.move_sentences(tokens[shard.span], shard.offsets, labels[shard.span])
            for shard in self._text.shards
        )
        return labels, {"accepted": 1 - refused / len(self._text.corpus)}


class BlockedStage(SamplerStage):
    name = "blocked"

    def _sample(self, shard: Shard, weights: Weights, old: Labels, step: Step) -> Labels:
        return shard.trellis(weights).sample_tags(step.random(1, shard.number))

    def _sweep(self, counts: Counts, labels: Labels, step: Step) -> tuple[Labels, Measures]:
        text, new = self._text, np.empty_like(labels)
        weights = counts.drawn(step).flattened(self._temperature(step))
        samples = step.map(self._sample, text.shards, weights, labels, step)
        for shard, sample in zip(text.shards, samples, strict=True):
            new[shard.span] = sample
            sentences = text.corpus.tokens[shard.span], shard.offsets
            tables = counts.transitions, counts.emissions
            recount(text.tags, *sentences, labels[shard.span], sample, *tables)
        return new, {}


class UncollapsedStage(BlockedStage):
    name = "uncollapsed"

    def _sample(self, shard: Shard, weights: Weights, old: Labels, step: Step) -> Labels:
        labels = old[shard.span].copy()
        tables = weights.transitions, weights.emissions, weights.scale
        sentences = self._text.corpus.tokens[shard.span], shard.offsets
        sample_tokens(weights.tags, *tables, *sentences, labels, step.random(1, shard.number))
        return labels
