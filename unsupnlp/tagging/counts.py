"""Counts of transitions and emissions with their Dirichlet priors, and the parameters they give.

    transitions[j, :] ~ Dirichlet(alpha)                  over K tags and the sentence's end
    emissions[:, k]   ~ Dirichlet(beta[k] * base[:, k])   over words; columns of base average one

With `base` all ones, this is the model of Goldwater and Griffiths (2007).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from unsupnlp._ext.dirichlet import Block
from unsupnlp.tagging.options import PRIOR_RANGE
from unsupnlp.tagging.text import Text, Weights
from unsupnlp.training import Measures, State, Step

Vector = NDArray[np.float64]

# No step is quite impossible, so every sentence has some tagging, also in float32.
_LEAST_TRANSITION = 1e-12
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
    def from_state(cls, text: Text, state: State) -> "Counts":
        alpha, beta = float(state["alpha"][0]), state["beta"]
        return cls(text, state["transitions"], state["emissions"], state["base"], alpha, beta)

    def as_state(self) -> State:
        tables = {"transitions": self.transitions, "emissions": self.emissions, "base": self.base}
        return {**tables, "alpha": np.array([self.alpha]), "beta": self.beta}

    @property
    def _steps(self) -> Vector:
        states = self.text.tags + 1
        return self.transitions[:states, :states].astype(np.float64)

    def hyperparameters(self) -> Measures:
        """For the trace: `alpha`, and the middle one of the tags' `beta`."""
        return {"alpha": self.alpha, "beta": float(np.sort(self.beta)[len(self.beta) // 2])}

    def with_best_priors(self, alpha: bool, beta: bool, step: Step) -> "Counts":
        """These counts with the `alpha` or `beta` or both under which they are likeliest."""
        best = self
        if alpha:
            found = _maximum(lambda values: np.array([self._transition_evidence(values[0])]), 1)
            best = replace(best, alpha=float(found[0]))
        if beta:
            found = _maximum(
                lambda values: self._emission_evidence([values], step)[0], len(self.beta)
            )
            best = replace(best, beta=found)
        return best

    def with_moved_priors(
        self, alpha: bool, beta: bool, step: Step, *, greedy: bool = False
    ) -> tuple["Counts", float]:
        """One Metropolis step for `alpha` and each tag's `beta`, and then ln P(words, tags).

        Each has a prior that is flat in its logarithm. A `greedy` step only ever goes up.
        """
        random = step.random()
        old = np.append(self.alpha, self.beta)
        new = old * np.exp(random.normal(0, _PROPOSAL_SPREAD, len(old)))
        free = np.append(alpha, np.full(len(self.beta), beta))
        new = np.where(free & (new == np.clip(new, *PRIOR_RANGE)), new, old)
        emissions = self._emission_evidence([old[1:], new[1:]] if beta else [old[1:]], step)
        before = np.append(self._transition_evidence(old[0]), emissions[0])
        after = np.append(self._transition_evidence(new[0]), emissions[-1])
        taken = after - before > (0 if greedy else -random.standard_exponential(len(old)))
        new = np.where(taken, new, old)
        moved = replace(self, alpha=float(new[0]), beta=new[1:])
        return moved, float(np.where(taken, after, before).sum())

    def smoothed(
        self, step: Step, guide: NDArray[np.float32] | None = None
    ) -> tuple[Weights, float]:
        """Parameters in proportion to count + prior, and the sum of prior * ln(parameter).

        Emissions are then multiplied by `guide`.
        """

        def smooth(block: Block, out: NDArray[np.float32], rows: slice) -> Vector:
            return block.smooth(out, None if guide is None else guide[rows])

        emissions, (totals, weighted) = self._write(step, smooth)
        steps = self._steps + self.alpha
        steps /= np.maximum(steps.sum(axis=1, keepdims=True), _LEAST_TRANSITION)
        weights = self._weights(steps, emissions, 1 / np.maximum(totals, _LEAST_TRANSITION))
        penalty = self.alpha * np.log(np.maximum(steps, _LEAST_TRANSITION)).sum()
        penalty += (weighted - self.beta * len(emissions) * np.log(totals)).sum()
        return weights, float(penalty)

    def expected(self, step: Step) -> tuple[Weights, float]:
        """exp E[ln parameter] under the posterior, and the sum of count * ln(what is returned)."""
        emissions, (totals, weighted) = self._write(
            step, lambda block, out, _: block.expect_logs(out)
        )
        steps = self._steps + self.alpha
        steps = np.exp(digamma(steps) - digamma(steps.sum(axis=1, keepdims=True)))
        steps = np.maximum(steps, _LEAST_TRANSITION)
        sizes = totals - self.beta * len(emissions)
        scale = np.exp(-np.maximum(digamma(totals), 0))
        logs = (self._steps * np.log(steps)).sum() + (weighted + sizes * np.log(scale)).sum()
        return self._weights(steps, emissions, scale), float(logs)

    def drawn(self, step: Step) -> Weights:
        """Parameters drawn from the posterior."""
        emissions, (totals,) = self._write(
            step, lambda block, out, rows: block.draw(out, step.random(0, rows.start))
        )
        steps = step.random(0).standard_gamma(self._steps + self.alpha) + 1e-100
        steps /= steps.sum(axis=1, keepdims=True)
        return self._weights(steps, emissions, 1 / np.maximum(totals, _LEAST_TRANSITION))

    def _transition_evidence(self, alpha: float) -> float:
        steps = self._steps
        cells = gammaln(steps + alpha) - gammaln(alpha)
        rows = gammaln(steps.sum(axis=1) + len(steps) * alpha) - gammaln(len(steps) * alpha)
        return float(cells.sum() - rows.sum())

    def _emission_evidence(self, betas: list[Vector], step: Step) -> Vector:
        """For each of `betas` and each tag."""

        def of_block(rows: slice) -> Vector:
            blocks = (Block(self.emissions[rows], self.base[rows], beta) for beta in betas)
            return np.array([block.evidence() for block in blocks])

        cells = sum(step.map(of_block, self.text.blocks))
        priors = np.array(betas) * len(self.base)
        sizes = self._steps.sum(axis=1)[:-1]
        return np.asarray(cells - gammaln(sizes + priors) + gammaln(priors))

    def _write(
        self, step: Step, kernel: Callable[[Block, NDArray[np.float32], slice], Vector]
    ) -> tuple[NDArray[np.float32], Vector]:
        """The table that `kernel` fills block by block, and the total of the sums it returns."""
        table = np.empty_like(self.base)

        def of_block(rows: slice) -> Vector:
            return kernel(
                Block(self.emissions[rows], self.base[rows], self.beta), table[rows], rows
            )

        return table, np.asarray(sum(step.map(of_block, self.text.blocks)))

    def _weights(self, steps: Vector, emissions: NDArray[np.float32], scale: Vector) -> Weights:
        tags, width = self.text.tags, self.text.width
        transitions, scales = np.zeros((width, width), np.float32), np.zeros(width, np.float32)
        transitions[: tags + 1, : tags + 1] = np.maximum(steps, _LEAST_TRANSITION)
        scales[:tags] = scale
        return Weights(tags, transitions, emissions, scales)


def _maximum(function: Callable[[Vector], Vector], count: int) -> Vector:
    """Where each of `count` separate functions peaks, by bisection on its slope."""
    low, high = (np.full(count, np.log(end)) for end in PRIOR_RANGE)
    for _ in range(_SEARCH_STEPS):
        middle, gap = (low + high) / 2, (high - low) / 20
        rising = function(np.exp(middle + gap)) > function(np.exp(middle - gap))
        low, high = np.where(rising, middle - gap, low), np.where(rising, high, middle + gap)
    return np.asarray(np.exp((low + high) / 2))
