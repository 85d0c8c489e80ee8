"""Finds the tags that the infinite HMM can do without, as Hughes et al. (2015) delete states.

One tag's words are dealt to the others, EM mends the damage, and labels are drawn. They are kept if
they make the text likelier. That is judged by ln P(words, tags) - ln P(tags | words), the estimate
of Cheeseman and Stutz (1996), since the first term alone would merge any tags that overlap.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from unsupnlp.tagging.counts import Counts, Vector
from unsupnlp.tagging.expectation import expect
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.token_start import as_base, count_labels, spelling_beliefs
from unsupnlp.training import Step

Labels = NDArray[np.uint16]
# The numbers that the tags in use had, the labels by their places among those, and their counts.
Tagging = tuple[NDArray[np.intp], Labels, Counts]

BETAS = np.logspace(-5, 1, 13)

# A tag with less of the tokens than this is one of those that come and go.
_PASSING_SHARE = 1e-3
_TOKENS_PER_TRIAL = 1_000_000
_ITERATIONS_PER_TRIAL = 2, 20
_LOOSE_BETA = 0.05  # for EM, under which words can come to a tag that has not had them
# Two words that are spelled alike each vouch for the other, which counts the evidence twice.
_SPELLING_POWER = 0.5


def recounted(old: Counts, labels: Labels) -> Tagging:
    """Tags that `old` has keep their base, and others get a flat one."""
    present = np.bincount(labels) > 0
    used, labels = np.flatnonzero(present), (present.cumsum() - 1).astype(np.uint16)[labels]
    text, kept = old.text.with_tags(len(used)), used[used < old.text.tags]
    base = np.ones((len(old.base), text.width), np.float32)
    base[:, : len(kept)] = old.base[:, kept]
    return used, labels, Counts(text, *count_labels(text, labels), base, 0.5, np.ones(len(used)))


def lasting_tags(counts: Counts) -> NDArray[np.intp]:
    """From the smallest."""
    sizes = counts.steps[:-1].sum(axis=1)
    order = np.argsort(sizes, kind="stable")
    return np.asarray(order[sizes[order] >= _PASSING_SHARE * sizes.sum()])


def emission_evidence(counts: Counts, betas: Vector) -> Vector:
    """By beta and tag, ln P(the tag's words)."""
    words, tags = np.nonzero(counts.emissions)
    values, base = counts.emissions[words, tags], counts.base[words, tags].astype(np.float64)
    totals = betas[:, None] * len(counts.base)
    evidence = gammaln(totals) - gammaln(totals + np.bincount(tags, values, counts.text.tags))
    for row, beta in zip(evidence, betas, strict=True):
        row += np.bincount(tags, gammaln(values + beta * base) - gammaln(beta * base), len(row))
    return np.asarray(evidence)


def log_joint(counts: Counts, priors: Vector | float, alpha: float, betas: Vector) -> float:
    """ln P(words, tags), where transitions have `priors` out of `alpha` in all."""
    steps, priors = counts.steps, priors + 1e-300
    total = (gammaln(steps + priors) - gammaln(priors)).sum()
    total += (gammaln(alpha) - gammaln(steps.sum(axis=1) + alpha)).sum()
    by_tag = logsumexp(emission_evidence(counts, betas), axis=0) - math.log(len(betas))
    return float(total + by_tag.sum())


@dataclass(frozen=True)
class Thinner:
    betas: Vector
    spells: bool
    """Whether a tag's words are expected to be spelled alike."""
    step: Step

    def thinned(self, counts: Counts, labels: Labels) -> Tagging:
        """Tries each tag in its turn, from the smallest. Passing tags go with it."""
        if len(lasting := lasting_tags(counts)) > 1:
            gone = lasting[(self.step.iteration - 1) % len(lasting)]
            before = self._spelled(counts)
            used, fewer_labels, fewer = self._without(before, gone, lasting[lasting != gone])
            if self._evidence(self._spelled(fewer)) > self._evidence(before):
                return used, fewer_labels, self._spelled(fewer, loyal=True)
        return np.arange(counts.text.tags), labels, counts

    def _spelled(self, counts: Counts, loyal: bool = False) -> Counts:
        """Under a prior that knows a word's tags from the other words' spelling, and if it is
        `loyal`, from its own tags too, as the prior of any token stage does."""
        if self.spells:
            beliefs = spelling_beliefs(counts.text, counts.emissions, loyal)
            counts = replace(counts, base=as_base(beliefs if loyal else beliefs**_SPELLING_POWER))
        best = emission_evidence(counts, self.betas).argmax(axis=0)
        return replace(counts, alpha=0.5, beta=self.betas[best])

    def _without(self, counts: Counts, gone: int, heirs: NDArray[np.intp]) -> Tagging:
        text, step = counts.text, self.step
        emissions = counts.emissions.astype(np.float32)
        emissions[:, heirs] += emissions[:, [gone]] * _shares(counts.steps, gone, heirs)
        guide = np.zeros(emissions.shape, np.float32)
        guide[:, heirs] = 1
        trial = replace(counts, emissions=emissions)
        count = np.clip(_TOKENS_PER_TRIAL // text.corpus.size, *_ITERATIONS_PER_TRIAL)
        for _ in range(count):
            loose = replace(trial, beta=np.maximum(counts.beta, _LOOSE_BETA))
            trial = expect(trial, loose.smoothed(step, guide)[0], step)[1]

        def sample(shard: Shard, weights: Weights, sweep: int) -> Labels:
            return shard.trellis(weights).sample_tags(step.random(3, sweep, shard.number))

        for sweep in range(count):
            weights, _ = trial.smoothed(step, guide)
            labels = np.concatenate(list(step.map(sample, text.shards, weights, sweep)))
            transitions, emissions = count_labels(text, labels)
            trial = replace(trial, transitions=transitions, emissions=emissions)
        return recounted(counts, labels)

    def _evidence(self, counts: Counts) -> float:
        weights, _ = counts.smoothed(self.step)
        found = self.step.map(
            lambda part: part.trellis(weights).log_likelihood(), counts.text.shards
        )
        states = counts.text.tags + 1
        joint = max(log_joint(counts, each, states * each, self.betas) for each in (0.1, 0.3, 1, 3))
        complete = _weighed(counts.transitions, weights.transitions)
        complete += _weighed(counts.emissions, weights.emissions * weights.scale)
        return joint - complete + sum(found)


def _weighed(counts: NDArray[Any], probabilities: NDArray[np.float32]) -> float:
    return float((counts[counts > 0] * np.log(probabilities[counts > 0], dtype=float)).sum())


def _shares(steps: Vector, gone: int, heirs: NDArray[np.intp]) -> Vector:
    """Half by the heirs' sizes, and half to the one whose neighbours are most like the tag's."""
    profiles = np.hstack([steps, steps.T])
    sizes = profiles[heirs].sum(axis=1)
    shares = sizes / (2 * sizes.sum())
    shares[(np.sqrt(profiles[heirs] / sizes[:, None]) @ np.sqrt(profiles[gone])).argmax()] += 0.5
    return np.asarray(shares)
