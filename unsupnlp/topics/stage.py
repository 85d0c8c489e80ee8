"""What the stages of topic models share. Latent Dirichlet allocation (Blei et al. 2003) is

proportions[d] ~ Dirichlet(alpha)        one pseudo-count for each topic
topic[k]       ~ Dirichlet(beta)         the same for every word
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.topics.lda import TopicSampler
from unsupnlp._ext.topics.mixtures import Mixtures
from unsupnlp._ext.topics.syntax import SyntaxSampler
from unsupnlp.corpus import Corpus, Part
from unsupnlp.spool import Flat, Spool, chunks
from unsupnlp.topics.counts import Table, WordTopicCounts, normalized
from unsupnlp.topics.options import Options
from unsupnlp.topics.priors import Multinomials, Priors, Vector, cells_of
from unsupnlp.topics.state import GibbsState, TopicState
from unsupnlp.topics.vocabulary import SHARD_TOKENS
from unsupnlp.training import Measures, Stage, Step

Own = TypeVar("Own", bound=TopicState)
OwnGibbs = TypeVar("OwnGibbs", bound=GibbsState)

_FIRST_ALPHA_SUM = 5.0
_FIRST_BETA = 0.01
# The priors are not fitted for this many sweeps. Labels that are nearly random are likeliest under
# priors so strong that they would stay random.
_BURN_IN_SWEEPS = 10
# In few or short documents, the likeliest priors outweigh the words, and all topics become alike.
# So a prior has at most this share of the tokens of a mean document, or of a mean topic. The shares
# were tuned on 8 to 200 pieces of the Brown Corpus's documents. The whole corpus never meets them.
_MOST_ALPHA_SHARE = 0.1
_MOST_BETA_SHARE = 0.25
# With less, a short document that starts in the wrong topic never leaves it.
_LEAST_ALPHA_SUM = 0.2
_FIXED_POINT_STEPS_PER_SWEEP = 2
_SWEEPS_PER_SAMPLE = 10
# A collapsed sweep is one thread's work, so it takes larger parts than those that threads share.
_SHARDS_PER_PART = 4


class TopicStage(Stage[TopicState, Own]):
    """A stage that can start from the state of any other."""

    def __init__(self, corpus: Corpus, options: Options, topics: int) -> None:
        self.corpus = corpus
        self._options = options
        self._topics = topics

    def _first_priors(self, below: TopicState | None) -> Priors:
        if below is not None:
            return below.priors
        alpha = self._options.alpha or _FIRST_ALPHA_SUM / self._topics
        beta = self._options.beta or _FIRST_BETA
        return self._bounded(Priors(np.full(self._topics, alpha, float), float(beta)))

    def _bounded(self, priors: Priors) -> Priors:
        """The priors, kept within what the text can bear. The user's own stay."""
        corpus, alpha, beta = self.corpus, priors.alpha, priors.beta
        if self._options.alpha is None:
            most = _MOST_ALPHA_SHARE * corpus.size / len(corpus)
            alpha = alpha * (max(_LEAST_ALPHA_SUM, min(alpha.sum(), most)) / alpha.sum())
        if self._options.beta is None:
            most = _MOST_BETA_SHARE * corpus.size / self._topics / len(corpus.words)
            beta = min(beta, max(most, _FIRST_BETA))
        return Priors(alpha, beta)

    def _is_past_burn_in(self, step: Step) -> bool:
        return step.iteration > _BURN_IN_SWEEPS

    def _fits_alpha(self, step: Step) -> bool:
        return self._options.alpha is None and self._is_past_burn_in(step)

    def _fits_beta(self, step: Step) -> bool:
        return self._options.beta is None and self._is_past_burn_in(step)


class GibbsStage(TopicStage[OwnGibbs]):
    """A stage that draws a label for each token. Its `log_likelihood` is ln P(words, labels)."""

    def _first_labels(self, below: TopicState | None, step: Step) -> Flat:
        """The labels of the stage below, or some drawn under its topics, or else random ones."""
        if isinstance(below, GibbsState):
            return below.labels
        random = step.random()
        sizes = map(len, chunks(self.corpus.spool))
        labels = Spool(np.uint16, (random.integers(self._topics, size=size) for size in sizes))
        if below is None:
            return labels
        table = normalized(below.mean_counts() + np.float32(below.priors.beta), self._topics)
        return self._drawn_under(table, below.priors.alpha, labels, step, _BURN_IN_SWEEPS)

    def _counted(self, labels: Flat, sparse: bool = True) -> WordTopicCounts:
        return WordTopicCounts.counted(self.corpus, labels, self._topics, sparse)

    def _drawn_under(
        self, table: Table, alpha: Vector, labels: Flat, step: Step, sweeps: int = 1
    ) -> Spool:
        """New labels, with P(word | topic) fixed at `table`.

        Documents are then independent, so shards are drawn side by side.
        """

        def draw(part: Part) -> NDArray[np.uint16]:
            drawn = labels[part.span].copy()
            random = step.random(1, part.span.start)
            for _ in range(sweeps):
                Mixtures(table, alpha).sweep(part.tokens, part.offsets, drawn, random)
            return drawn

        return Spool(np.uint16, step.map(draw, self.corpus.parts(SHARD_TOKENS)))

    def _drawn_by(self, sampler: TopicSampler | SyntaxSampler, labels: Flat, text: Corpus) -> Spool:
        """New labels, from one sweep of a collapsed sampler, which updates its counts in place."""
        new_labels = Spool(np.uint16)
        for span, tokens, offsets in text.parts(_SHARDS_PER_PART * SHARD_TOKENS):
            drawn = labels[span].copy()
            sampler.sweep(tokens, offsets, drawn)
            new_labels.append(drawn)
        return new_labels

    def _collapsed_sweep(self, state: OwnGibbs, step: Step, text: Corpus) -> OwnGibbs:
        """The state with new labels and counts, from one sweep of collapsed LDA over `text`."""
        counts = state.counts.copied()
        sampler = TopicSampler(counts, state.priors.alpha, state.priors.beta, step.random(0))
        labels = self._drawn_by(sampler, state.labels, text)
        return replace(state, labels=labels, counts=counts)

    def _after_sweep(self, state: OwnGibbs, step: Step) -> tuple[OwnGibbs, Measures]:
        """Fit the priors to the new labels, take a sample if one is due, and measure the state."""
        alpha, beta = state.priors.alpha, state.priors.beta
        counts = state.counts
        documents = Multinomials.of_documents(cells_of(self.corpus, state.labels, len(alpha)))
        topics = Multinomials.symmetric(counts.values, counts.totals, counts.words)
        if self._fits_alpha(step):
            alpha = documents.fitted(alpha, _FIXED_POINT_STEPS_PER_SWEEP)
        if self._fits_beta(step):
            beta = topics.fitted_symmetric(beta, _FIXED_POINT_STEPS_PER_SWEEP)
        priors = self._bounded(Priors(alpha, beta))
        state = replace(state, priors=priors)
        if _is_sample_due(step):
            state = replace(state, samples=state.samples_with_counts())
        log_likelihood = documents.log_evidence(priors.alpha) + topics.log_evidence(priors.beta)
        return state, {"log_likelihood": log_likelihood, **state.priors.measures()}


def _is_sample_due(step: Step) -> bool:
    """Samples are spaced over the stage's second half, and its last sweep is one of them."""
    remaining = step.iterations - step.iteration
    return 2 * remaining < step.iterations and remaining % _SWEEPS_PER_SAMPLE == 0
