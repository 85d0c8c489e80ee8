"""What the stages of topic models share. Latent Dirichlet allocation (Blei et al. 2003) is

    proportions[d] ~ Dirichlet(alpha)        one pseudo-count for each topic
    topic[k]       ~ Dirichlet(beta)         the same for every word

A sampler's state has `labels`, their `Tables`, `alpha` and `beta`, and the `sum` of so many
`samples` of the counts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.topics.mixtures import Mixtures
from unsupnlp.corpus import Corpus, Part
from unsupnlp.spool import Flat, Spool, chunks
from unsupnlp.topics.options import Options
from unsupnlp.topics.priors import Draws, Vector, cells_of
from unsupnlp.topics.tables import Tables
from unsupnlp.topics.vocabulary import SHARD_TOKENS
from unsupnlp.training import Measures, Stage, State, Step

Table = NDArray[np.float32]

_FIRST_ALPHA_SUM = 5.0
_FIRST_BETA = 0.01
# Labels that are nearly random are likeliest under priors so strong that they would stay so.
_SETTLING_SWEEPS = 10
_FITTING_STEPS = 2
_SWEEPS_PER_SAMPLE = 10


def normalized(table: NDArray[Any], topics: int) -> Table:
    """With each topic's column summing to one, and zeros in the padding."""
    scale = np.zeros(table.shape[1], np.float32)
    scale[:topics] = 1 / table[:, :topics].sum(axis=0, dtype=np.float64).clip(1e-30)
    return np.ascontiguousarray(table * scale, np.float32)


def counts_in(state: State) -> Table:
    """By word and topic: those that the model would be made of, if training ended here."""
    if "sum" in state:
        return np.asarray(state["sum"] / np.float32(state["samples"][0]))
    return (
        np.asarray(state["expected"])
        if "expected" in state
        else Tables.from_state(state).added_to()
    )


class TopicStage(Stage):
    def __init__(self, corpus: Corpus, options: Options, topics: int) -> None:
        self.corpus, self._options, self._topics = corpus, options, topics

    def _priors(self, below: State | None) -> State:
        if below is not None:
            return {name: below[name] for name in ("alpha", "beta")}
        alpha = np.full(self._topics, self._options.alpha or _FIRST_ALPHA_SUM / self._topics, float)
        return {"alpha": alpha, "beta": np.array([self._options.beta or _FIRST_BETA], float)}

    def _labels(self, below: State | None, step: Step) -> Flat:
        if below is not None and "labels" in below:
            labels: Flat = below["labels"]
            return labels
        random = step.random()
        sizes = map(len, chunks(self.corpus.spool))
        labels = Spool(np.uint16, (random.integers(self._topics, size=size) for size in sizes))
        if below is not None:
            table = normalized(counts_in(below) + np.float32(below["beta"][0]), self._topics)
            labels = self._drawn_given(table, below["alpha"], labels, step, _SETTLING_SWEEPS)
        return labels

    def _drawn_given(
        self, table: Table, alpha: Vector, labels: Flat, step: Step, sweeps: int = 1
    ) -> Spool:
        """Given the topics, documents are independent, so shards are drawn side by side."""

        def draw(part: Part) -> NDArray[np.uint16]:
            own, random = labels[part.span].copy(), step.random(1, part.span.start)
            for _ in range(sweeps):
                Mixtures(table, alpha).sweep(part.tokens, part.offsets, own, random)
            return own

        return Spool(np.uint16, step.map(draw, self.corpus.parts(SHARD_TOKENS)))

    def _is_settled(self, step: Step) -> bool:
        return step.iteration > _SETTLING_SWEEPS

    def _finished(
        self,
        old: State,
        labels: Spool,
        tables: Tables,
        step: Step,
        alpha: Vector | None = None,
    ) -> tuple[State, Measures]:
        """The state after a sweep, with the priors fitted but for an `alpha` that is given here."""
        fits = self._is_settled(step) * _FITTING_STEPS
        documents = Draws.of_documents(cells_of(self.corpus, labels, len(old["alpha"])))
        if alpha is None:
            alpha = documents.fitted(old["alpha"], fits * (self._options.alpha is None))
        words = Draws.symmetric(tables.counts, tables.totals, tables.words)
        beta = words.fitted(old["beta"], fits * (self._options.beta is None))
        state = old | tables.as_state() | {"labels": labels, "alpha": alpha, "beta": beta}
        remaining = step.iterations - step.iteration
        if 2 * remaining < step.iterations and remaining % _SWEEPS_PER_SAMPLE == 0:
            samples = old.get("samples", np.zeros(1)) + 1
            state |= {"sum": tables.added_to(old.get("sum")), "samples": samples}
        likelihood = documents.log_evidence(alpha) + words.log_evidence(beta)
        return state, {
            "log_likelihood": likelihood,
            "alpha": float(alpha.sum()),
            "beta": float(beta[0]),
        }
