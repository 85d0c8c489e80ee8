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
from unsupnlp.tagging.states import (
    Labels,
)
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.token_start import as_base, count_labels, spelling_beliefs
from unsupnlp.training import Step

# The numbers that the tags in use had, the labels by their places among those, and their counts.
Tagging = tuple[NDArray[np.intp], Labels, Counts]

BETAS = np.logspace(-5, 1, 13)

# A tag with less of the tokens than this is transient: one of those that come and go.
_TRANSIENT_SHARE = 1e-3
_ALPHA = 0.5
_TRIAL_ALPHAS = 0.1, 0.3, 1, 3  # a tagging is judged under the best of these
_TOKENS_PER_TRIAL = 1_000_000
_ITERATIONS_PER_TRIAL = 2, 20
_LOOSE_BETA = 0.05  # for EM, under which words can come to a tag that has not had them
# Two words that are spelled alike each vouch for the other, which counts the evidence twice.
_SPELLING_POWER = 0.5


def recounted(old: Counts, labels: Labels) -> Tagging:
    """Count `labels`, dropping unused tags. Those of `old` keep their base; others are flat."""
    present = np.bincount(labels) > 0
    used = np.flatnonzero(present)
    labels = (present.cumsum() - 1).astype(np.uint16)[labels]
    text = old.text.with_tags(len(used))
    kept = used[used < old.text.tags]
    base = np.ones((len(old.base), text.width), np.float32)
    base[:, : len(kept)] = old.base[:, kept]
    return used, labels, Counts(text, *count_labels(text, labels), base, _ALPHA, np.ones(len(used)))


def persistent_tags(counts: Counts) -> NDArray[np.intp]:
    """The tags that are not transient, from the smallest to the largest."""
    sizes = counts.steps[:-1].sum(axis=1)
    order = np.argsort(sizes, kind="stable")
    return np.asarray(order[sizes[order] >= _TRANSIENT_SHARE * sizes.sum()])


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
class DeleteMove:
    """One proposal to delete a tag."""

    betas: Vector
    uses_spelling: bool
    """Whether a tag's words are expected to be spelled alike."""
    step: Step

    def attempt(self, counts: Counts, labels: Labels) -> Tagging:
        """Delete one tag, and the transient ones, if that pays. Each iteration tries the next."""
        if len(persistent := persistent_tags(counts)) > 1:
            deleted = persistent[(self.step.iteration - 1) % len(persistent)]
            before = self._with_priors(counts)
            used, fewer_labels, fewer = self._without(
                before, deleted, persistent[persistent != deleted]
            )
            if self._evidence(self._with_priors(fewer)) > self._evidence(before):
                return used, fewer_labels, self._with_priors(fewer, with_own_tags=True)
        return np.arange(counts.text.tags), labels, counts

    def _with_priors(self, counts: Counts, with_own_tags: bool = False) -> Counts:
        """The counts under a prior that predicts a word's tags from the other words' spelling.

        `with_own_tags` adds the word's own tags to that, as the prior of any token stage does.
        """
        if self.uses_spelling:
            beliefs = spelling_beliefs(counts.text, counts.emissions, with_own_tags)
            if not with_own_tags:
                beliefs = beliefs**_SPELLING_POWER
            counts = replace(counts, base=as_base(beliefs))
        best = emission_evidence(counts, self.betas).argmax(axis=0)
        return replace(counts, alpha=_ALPHA, beta=self.betas[best])

    def _without(self, counts: Counts, deleted: int, remaining: NDArray[np.intp]) -> Tagging:
        text, step = counts.text, self.step
        emissions = counts.emissions.astype(np.float32)
        emissions[:, remaining] += emissions[:, [deleted]] * _shares(
            counts.steps, deleted, remaining
        )
        bias = np.zeros(emissions.shape, np.float32)
        bias[:, remaining] = 1
        trial = replace(counts, emissions=emissions)
        count = np.clip(_TOKENS_PER_TRIAL // text.corpus.size, *_ITERATIONS_PER_TRIAL)
        for _ in range(count):
            loose = replace(trial, beta=np.maximum(counts.beta, _LOOSE_BETA))
            trial = expect(trial, loose.smoothed(step, bias)[0], step)[1]

        def sample(shard: Shard, weights: Weights, sweep: int) -> Labels:
            return shard.trellis(weights).sample_tags(step.random(3, sweep, shard.number))

        for sweep in range(count):
            weights, _ = trial.smoothed(step, bias)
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
        joint = max(log_joint(counts, each, states * each, self.betas) for each in _TRIAL_ALPHAS)
        complete = _log_likelihood(counts.transitions, weights.transitions)
        complete += _log_likelihood(counts.emissions, weights.emissions * weights.scale)
        return joint - complete + sum(found)


def _log_likelihood(counts: NDArray[Any], probabilities: NDArray[np.float32]) -> float:
    return float((counts[counts > 0] * np.log(probabilities[counts > 0], dtype=float)).sum())


def _shares(steps: Vector, deleted: int, remaining: NDArray[np.intp]) -> Vector:
    """How the remaining tags share the deleted one's words.

    Half goes by their sizes, and half to the one whose neighbours are most like the deleted tag's.
    """
    profiles = np.hstack([steps, steps.T])
    sizes = profiles[remaining].sum(axis=1)
    shares = sizes / (2 * sizes.sum())
    likeness = np.sqrt(profiles[remaining] / sizes[:, None]) @ np.sqrt(profiles[deleted])
    shares[likeness.argmax()] += 0.5
    return np.asarray(shares)
