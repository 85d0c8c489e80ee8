"""Counts of transitions and emissions with their Dirichlet priors, and the parameters they give.

    transitions[j, :] ~ Dirichlet(alpha)                  over K tags and the sentence's end
    emissions[:, k]   ~ Dirichlet(beta[k] * base[:, k])   over words; columns of base average one

With `base` all ones, this is the model of Goldwater and Griffiths (2007).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from unsupnlp._ext.shared.dirichlet import Block
from unsupnlp.tagging.options import PRIOR_RANGE
from unsupnlp.tagging.states import (
    CountTables,
)
from unsupnlp.tagging.text import Text, Weights
from unsupnlp.training import Measures, Step

Vector = NDArray[np.float64]

# The floor of transitions, so that every sentence has some tagging, and of divisors.
_TINY = 1e-12
_PROPOSAL_SPREAD = 0.1
_SEARCH_STEPS = 10


@dataclass(frozen=True)
class Counts:
    """Counts are int32 for a sample, and float32 for expectations and averages."""

    text: Text
    transitions: NDArray[Any]
    emissions: NDArray[Any]
    base: NDArray[np.float32]
    alpha: float
    beta: Vector

    @classmethod
    def from_tables(cls, text: Text, tables: CountTables) -> "Counts":
        """The counts that a state holds. They may have another number of tags than `text`."""
        text = text.with_tags(len(tables.beta))
        return cls(
            text, tables.transitions, tables.emissions, tables.base, tables.alpha, tables.beta
        )

    def tables(self) -> CountTables:
        """These counts as a state holds them."""
        alpha = float(self.alpha)
        return CountTables(self.transitions, self.emissions, self.base, alpha, self.beta)

    @property
    def steps(self) -> Vector:
        """The counts of transitions, without their padding."""
        states = self.text.tags + 1
        return self.transitions[:states, :states].astype(np.float64)

    @property
    def _sizes(self) -> Vector:
        """Each tag's count. Each token has one step out of it."""
        return np.asarray(self.transitions[: self.text.tags].sum(axis=1, dtype=np.float64))

    def hyperparameters(self) -> Measures:
        """For the trace: `alpha`, and the middle one of the tags' `beta`."""
        return {"alpha": self.alpha, "beta": float(np.sort(self.beta)[len(self.beta) // 2])}

    def copied(self) -> "Counts":
        return replace(self, transitions=self.transitions.copy(), emissions=self.emissions.copy())

    def with_best_priors(self, alpha: bool, beta: bool, step: Step) -> "Counts":
        """These counts with the `alpha` or `beta` or both under which they are likeliest."""

        def emission_evidence(betas: Vector) -> Vector:
            return self._column_evidence(betas) + sum(self._cell_evidence(betas, step))

        best = self
        if alpha:
            best = replace(best, alpha=float(_maximum(self._transition_evidence, 1)[0]))
        if beta:
            best = replace(best, beta=_maximum(emission_evidence, len(self.beta)))
        return best

    def with_moved_priors(
        self, alpha: bool, beta: bool, step: Step, *, greedy: bool = False
    ) -> tuple["Counts", float]:
        """One Metropolis step for `alpha` and each tag's `beta`, and then ln P(words, tags).

        Each has a prior that is flat in its logarithm. A `greedy` step only ever goes up.
        """
        random = step.random()
        old = np.hstack([self.alpha, self.beta])
        new = old * np.exp(random.normal(0, _PROPOSAL_SPREAD, len(old)))
        free = np.hstack([alpha, np.full(len(self.beta), beta)])
        new = np.where(free & (new >= PRIOR_RANGE[0]) & (new <= PRIOR_RANGE[1]), new, old)
        both = np.array([old, new])
        betas = both[:, 1:] if beta else both[:1, 1:]
        cells = self._cell_evidence(betas, step)
        evidence = np.empty_like(both)
        evidence[:, :1] = self._transition_evidence(both[:, :1])
        margin = 0 if greedy else -random.standard_exponential(len(old))
        evidence[:, 1:] = self._column_evidence(betas) + sum(cells)
        taken = evidence[1] - evidence[0] > margin
        new = np.where(taken, new, old)
        moved = replace(self, alpha=float(new[0]), beta=new[1:])
        return moved, float(np.where(taken, evidence[1], evidence[0]).sum())

    def smoothed(
        self, step: Step, bias: NDArray[np.float32] | None = None
    ) -> tuple[Weights, float]:
        """Parameters in proportion to count + prior, and the sum of prior * ln(parameter).

        Emissions are then multiplied by `bias`.
        """

        def smooth(block: Block, out: NDArray[np.float32], rows: slice) -> Vector:
            return block.smooth(out, None if bias is None else bias[rows])

        emissions, sums = self._write(step, smooth)
        steps = self.steps + self.alpha
        steps /= np.maximum(steps.sum(axis=1, keepdims=True), _TINY)
        penalty = self.alpha * np.log(np.maximum(steps, _TINY)).sum()
        totals, weighted = np.sum(list(sums), axis=0)
        totals = np.maximum(totals, _TINY)
        penalty += (weighted - self.beta * len(emissions) * np.log(totals)).sum()
        return self._weights(steps, emissions, 1 / totals), float(penalty)

    def expected(self, step: Step) -> tuple[Weights, float]:
        """exp E[ln parameter] under the posterior, and the sum of count * ln(what is returned)."""
        emissions, sums = self._write(step, lambda block, out, _: block.expect_logs(out))
        steps = self.steps + self.alpha
        steps = np.exp(digamma(steps) - digamma(steps.sum(axis=1, keepdims=True)))
        logs = (self.steps * np.log(np.maximum(steps, _TINY))).sum()
        totals, weighted = np.sum(list(sums), axis=0)
        log_scale = np.minimum(-digamma(totals), -np.log(_TINY))
        logs += (weighted + self._sizes * log_scale).sum()
        return self._weights(steps, emissions, np.exp(log_scale)), float(logs)

    def drawn(self, step: Step) -> Weights:
        """Parameters drawn from the posterior."""
        emissions, sums = self._write(
            step, lambda block, out, rows: block.draw(out, step.random(0, rows.start))
        )
        steps = step.random(0).standard_gamma(self.steps + self.alpha) + 1e-100
        steps /= steps.sum(axis=1, keepdims=True)
        (totals,) = np.sum(list(sums), axis=0)
        return self._weights(steps, emissions, 1 / np.maximum(totals, _TINY))

    def _transition_evidence(self, alphas: Vector) -> Vector:
        """ln P(transitions) for each row of `alphas`, which has one column."""
        steps = self.steps
        priors = len(steps) * alphas
        cells = gammaln(steps[steps > 0] + alphas) - gammaln(alphas)
        rows = gammaln(steps.sum(axis=1) + priors) - gammaln(priors)
        return np.asarray(cells.sum(axis=1, keepdims=True) - rows.sum(axis=1, keepdims=True))

    def _cell_evidence(self, betas: Vector, step: Step) -> Iterator[Vector]:
        """By block, its cells' part of the emissions' evidence, for each row of `betas`."""

        def of_block(rows: slice) -> Vector:
            return Block(self.emissions[rows], self.base[rows], self.beta).evidence(betas)

        return step.map(of_block, self.text.blocks)

    def _column_evidence(self, betas: Vector) -> Vector:
        priors = betas * len(self.base)
        return np.asarray(gammaln(priors) - gammaln(self._sizes + priors))

    def _write(
        self, step: Step, kernel: Callable[[Block, NDArray[np.float32], slice], Vector]
    ) -> tuple[NDArray[np.float32], Iterator[Vector]]:
        """A table that `kernel` fills block by block, and the sums that it returns for each."""
        table = np.empty_like(self.base)

        def of_block(rows: slice) -> Vector:
            block = Block(self.emissions[rows], self.base[rows], self.beta)
            return kernel(block, table[rows], rows)

        return table, step.map(of_block, self.text.blocks)

    def _weights(self, steps: Vector, emissions: NDArray[np.float32], scale: Vector) -> Weights:
        tags, width = self.text.tags, self.text.width
        transitions = np.zeros((width, width), np.float32)
        transitions[: tags + 1, : tags + 1] = np.maximum(steps, _TINY)
        scales = np.zeros(width, np.float32)
        scales[:tags] = scale
        return Weights(tags, transitions, emissions, scales)


def _maximum(function: Callable[[Vector], Vector], count: int) -> Vector:
    """Where each of `count` separate functions peaks, by bisection on its slope."""
    low, high = (np.full(count, np.log(end)) for end in PRIOR_RANGE)
    for _ in range(_SEARCH_STEPS):
        middle, gap = (low + high) / 2, (high - low) / 20
        below, above = function(np.exp([middle - gap, middle + gap]))
        rising = above > below
        low, high = np.where(rising, middle - gap, low), np.where(rising, high, middle + gap)
    return np.asarray(np.exp((low + high) / 2))
