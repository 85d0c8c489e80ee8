"""What the six ways to fit the Bayesian HMM share: inference of its priors."""

from dataclasses import replace

import numpy as np

from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.states import (
    TaggerState,
    WordClasses,
)
from unsupnlp.tagging.text import Own, TextStage
from unsupnlp.training import Step


class TokenStage(TextStage[TaggerState, Own]):
    def _with_priors(self, counts: Counts, below: TaggerState | None, step: Step) -> Counts:
        """Counts with the hyperparameters that are given, and the rest fitted to word classes."""
        alpha, beta = self._options.alpha, self._options.beta
        if isinstance(below, WordClasses):
            counts = counts.with_best_priors(alpha is None, beta is None, step)
        if alpha is not None:
            counts = replace(counts, alpha=alpha)
        if beta is not None:
            counts = replace(counts, beta=np.full(self.text.tags, float(beta)))
        return counts

    def _move_priors(self, counts: Counts, step: Step, *, greedy: bool) -> tuple[Counts, float]:
        """Update the hyperparameters that are not given, and return ln P(words, tags) too."""
        # Random tags are likeliest under priors so strong that the tags would stay random.
        settled = step.rung > 0 or 4 * step.iteration > step.iterations
        alpha, beta = self._options.alpha is None, self._options.beta is None
        return counts.with_moved_priors(alpha and settled, beta and settled, step, greedy=greedy)
