"""EM and variational Bayes (Johnson 2007) for the HMM of `counts.py`. Both keep expected counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unsupnlp._ext.shared.dirichlet import add_rows
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.states import (
    ExpectationState,
    TaggerState,
    WordClasses,
)
from unsupnlp.tagging.text import Weights
from unsupnlp.tagging.token_stage import TokenStage
from unsupnlp.tagging.token_start import (
    counts_from,
    labels_from,
    lexicon_beliefs,
    random_expectations,
)
from unsupnlp.training import Measures, Step

_CONVERGED_GAIN_PER_TOKEN = 1e-5


def expect(counts: Counts, weights: Weights, step: Step) -> tuple[float, Counts]:
    """The log of the weights' sum over all taggings, and the counts that they expect."""
    results = step.map(lambda one: (one.words, *one.expected_counts(weights)), counts.text.shards)
    likelihood, transitions = 0.0, np.zeros(counts.transitions.shape)
    emissions = np.zeros(counts.emissions.shape, np.float32)
    for rows, part, steps, words in results:
        likelihood += part
        transitions += steps
        add_rows(emissions, rows, words)
    return likelihood, replace(counts, transitions=transitions, emissions=emissions)


class ExpectationStage(TokenStage[ExpectationState]):
    def start(self, below: TaggerState | None, step: Step) -> ExpectationState:
        if below is None:
            counts = random_expectations(self.text, step)
        elif isinstance(below, ExpectationState):
            counts = Counts.from_tables(self.text, below.counts)
        else:
            counts = counts_from(self.text, below, labels_from(self.text, below, step))
        return ExpectationState(self._with_priors(counts, below, step).tables())

    def _expect(self, counts: Counts, weights: Weights, step: Step) -> tuple[float, Counts]:
        """As `expect`, but the counts are those at the step's temperature."""
        likelihood, expected = expect(counts, weights, step)
        if (temperature := self._temperature(step)) != 1:
            _, expected = expect(counts, weights.flattened(temperature), step)
        return likelihood, expected

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        # A cold start is near a saddle, where the gain is small because nothing has begun.
        if len(history) < 2 or self._temperature(step) != 1 or step.rung == 0:
            return False
        gain = history[-1]["log_likelihood"] - history[-2]["log_likelihood"]
        return abs(gain) < _CONVERGED_GAIN_PER_TOKEN * self.text.corpus.size


class EmStage(ExpectationStage):
    """From a cold start with no priors given, plain maximum likelihood.

    Otherwise the priors are added to the counts, and their term to the objective. That alone would
    let each rare word drift to whatever its few contexts like best. So above the word stages, each
    token's tag is also weighed by a fixed `bias`: its word's share of the lexicon's belief.
    """

    name = "em"

    def start(self, below: TaggerState | None, step: Step) -> ExpectationState:
        counts, bias = super().start(below, step).counts, None
        if below is None:
            if self._options.alpha is None:
                counts = replace(counts, alpha=0.0)
            if self._options.beta is None:
                counts = replace(counts, beta=np.zeros_like(counts.beta))
        elif isinstance(below, WordClasses):
            beliefs = lexicon_beliefs(self.text, below.classes)
            share = 1 / self.text.corpus.frequencies[:, None].astype(np.float32)
            bias = (beliefs / beliefs.max(axis=1, keepdims=True)) ** share
        elif isinstance(below, ExpectationState):
            bias = below.bias
        return ExpectationState(counts, bias)

    def iterate(self, state: ExpectationState, step: Step) -> tuple[ExpectationState, Measures]:
        counts = Counts.from_tables(self.text, state.counts)
        weights, penalty = counts.smoothed(step, state.bias)
        likelihood, counts = self._expect(counts, weights, step)
        return replace(state, counts=counts.tables()), {"log_likelihood": likelihood + penalty}


class VariationalStage(ExpectationStage):
    """Reports the lower bound ln Z - KL(q || prior), where Z sums the weights over all taggings.

    With q's parameters at prior + counts, -KL = ln P(counts) - sum of count * E[ln parameter].
    """

    name = "vb"

    def iterate(self, state: ExpectationState, step: Step) -> tuple[ExpectationState, Measures]:
        counts = Counts.from_tables(self.text, state.counts)
        counts, evidence = self._move_priors(counts, step, greedy=True)
        weights, expected_logs = counts.expected(step)
        likelihood, counts = self._expect(counts, weights, step)
        bound = likelihood + evidence - expected_logs
        measures = {"log_likelihood": bound, **counts.hyperparameters()}
        return ExpectationState(counts.tables()), measures
