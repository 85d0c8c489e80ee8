"""The infinite HMM, by beam sampling (Van Gael et al. 2008). The number of tags is inferred.

    sticks             ~ GEM(gamma)                   over the sentence's end and endless tags
    transitions[j, :]  ~ DP(alpha * sticks)
    emissions[:, k]    ~ Dirichlet(beta[k] * base[:, k])   with beta[k] one of `BETAS`, all alike

A new tag's base is flat.

The sampler empties a tag that is not needed only by a random walk, which in a large text never
arrives. So in the first half of the stage, `deletion.py` helps. The second half is the sampler's.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from unsupnlp._ext.shared.dirichlet import Block
from unsupnlp._ext.tagging.beam import sample_beam
from unsupnlp.pitman_yor import Vector, sample_scale, table_counts
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.deletion import (
    BETAS,
    DeleteMove,
    emission_evidence,
    log_joint,
    persistent_tags,
    recounted,
)
from unsupnlp.tagging.options import MAX_CELLS, MAX_TAGS
from unsupnlp.tagging.states import (
    BeamState,
    Labels,
    TaggerState,
)
from unsupnlp.tagging.text import Shard, Text, TextStage
from unsupnlp.tagging.token_start import counts_from, labels_from
from unsupnlp.training import Measures, Step

_GAMMA_RANGE = 0.1, 30.0
_FIRST_CONCENTRATIONS = 10.0, 3.0
_MOST_FIRST_CLASSES = 64
_TINY = 1e-300


def first_size(tokens: int, words: int) -> int:
    """How many word classes to start from. Too many is better, since tags are easier to lose."""
    return max(
        1, min(round(math.sqrt(tokens) / 5), _MOST_FIRST_CLASSES, words, MAX_CELLS // (2 * words))
    )


def without_transient_tags(counts: Counts, step: Step) -> Counts:
    """Retag the text without the few tiny tags that any sample has. A model is better so."""
    weights, _ = counts.smoothed(step)
    weights.scale[np.setdiff1d(range(counts.text.tags), persistent_tags(counts))] = 1e-12
    labels = counts.text.best_tags(weights, step)[:]
    used, _, persistent = recounted(counts, labels)
    return replace(persistent, alpha=counts.alpha, beta=counts.beta[used])


class BeamStage(TextStage[TaggerState, BeamState]):
    name = "beam"

    @property
    def _betas(self) -> Vector:
        return BETAS if self._options.beta is None else np.array([self._options.beta], float)

    def start(self, below: TaggerState | None, step: Step) -> BeamState:
        labels = labels_from(self.text, below, step)[:]
        _, labels, counts = recounted(counts_from(self.text, below, labels), labels)
        sticks = np.full(counts.text.tags + 2, 1 / (counts.text.tags + 2))
        alpha, gamma = _FIRST_CONCENTRATIONS
        return self._state(labels, counts, sticks, self._options.alpha or alpha, gamma, step)

    def iterate(self, state: BeamState, step: Step) -> tuple[BeamState, Measures]:
        counts = Counts.from_tables(self.text, state.counts)
        labels, sticks = self._swept(counts, state, step)
        changed = int(np.count_nonzero(labels != state.labels)) / len(labels)
        used, labels, counts = recounted(counts, labels)
        sticks = sticks[[*used, -2, -1]]
        if 2 * step.iteration <= step.iterations:
            move = DeleteMove(self._betas, uses_spelling=step.rung > 0, step=step)
            used, labels, counts = move.attempt(counts, labels)
            sticks = sticks[[*used, -2, -1]]
        state = self._state(labels, counts, sticks, state.alpha, state.gamma, step)
        likelihood = log_joint(counts, state.alpha * state.sticks[:-1], state.alpha, self._betas)
        measures = {"log_likelihood": likelihood, "changed": changed, "tags": counts.text.tags}
        return state, {**measures, "alpha": state.alpha, "gamma": state.gamma}

    def _state(
        self, labels: Labels, counts: Counts, sticks: Vector, alpha: float, gamma: float, step: Step
    ) -> BeamState:
        """Draw the sticks, the concentrations and each tag's beta, given the labels."""
        random, tags = step.random(0), counts.text.tags
        steps = counts.transitions[: tags + 1, : tags + 1]
        tables, seating = table_counts(
            (*steps.nonzero(), steps[steps > 0]), sticks[: tags + 1], alpha, random
        )
        if self._options.alpha is None:
            alpha = seating.resampled(0, alpha, random)[1]
        gamma = sample_scale(
            lambda g: (tags + 1) * math.log(g) + gammaln(g) - gammaln(g + tables.sum() + 1),
            gamma,
            _GAMMA_RANGE,
            random,
        )
        tables[tags] += 1  # the end has the first stick
        sticks = random.dirichlet(np.hstack([tables, gamma]))
        evidence = emission_evidence(counts, self._betas)
        betas = self._betas[(evidence + random.gumbel(size=evidence.shape)).argmax(axis=0)]
        counts = replace(counts, alpha=alpha / (tags + 1), beta=betas)
        return BeamState(counts.tables(), labels, sticks, float(alpha), gamma)

    def _swept(self, counts: Counts, state: BeamState, step: Step) -> tuple[Labels, Vector]:
        """New labels, among tags that may be new too, and the sticks of all of those."""
        old, sticks, alpha, gamma = state.labels, state.sticks, state.alpha, state.gamma
        tags, corpus = counts.text.tags, self.text.corpus
        random = step.random(1)
        shapes = np.pad(counts.transitions[: tags + 1, : tags + 1], [(0, 0), (0, 1)])
        rows = _dirichlet_rows(shapes + alpha * sticks, random)
        path = np.insert(old, corpus.offsets, tags)
        slices = rows[path[:-1], path[1:]] * (1 - random.random(len(path) - 1))
        most = max(tags, min(MAX_TAGS, MAX_CELLS // len(corpus.words)))
        rows, sticks = _with_new_tags(rows, sticks, alpha, gamma, slices.min(), most, random)
        wide = self.text.with_tags(len(rows) - 1)
        betas = np.hstack([counts.beta, random.choice(self._betas, wide.tags - tags)])
        emissions, scale = _drawn_emissions(counts, wide, betas, step)
        labels, steps = old.copy(), np.ascontiguousarray(rows[:, :-1])

        def sample(shard: Shard, first: int) -> None:
            own = slices[shard.span.start + first :][: len(shard.tokens) + len(shard.offsets) - 1]
            sentences = corpus.spool[shard.span], shard.offsets
            own_random = step.random(2, shard.number)
            sample_beam(steps, emissions, scale, *sentences, own, labels[shard.span], own_random)

        firsts = np.searchsorted(corpus.offsets, [shard.span.start for shard in wide.shards])
        list(step.map(lambda shard: sample(shard, firsts[shard.number]), wide.shards))
        return labels, sticks


def _dirichlet_rows(shapes: Vector, random: np.random.Generator) -> Vector:
    """Draw rows by way of logarithms, since a tiny shape gives a draw that no float can hold."""
    logs = np.log(random.standard_gamma(shapes + 1))
    logs -= random.standard_exponential(shapes.shape) / np.maximum(shapes, _TINY)
    return np.asarray(np.exp(logs - logsumexp(logs, axis=-1, keepdims=True)))


def _with_new_tags(
    rows: Vector,
    sticks: Vector,
    alpha: float,
    gamma: float,
    least: float,
    most: int,
    random: np.random.Generator,
) -> tuple[Vector, Vector]:
    """Break new tags off the last column, until no row has more than `least` left there."""
    while rows[:, -1].max() >= least and len(rows) <= most:
        tags, share = len(rows) - 1, random.beta(1, gamma)
        parts = sticks[-1] * np.array([share, 1 - share])
        sticks = np.insert(np.hstack([sticks[:-1], parts[1]]), tags, parts[0])
        split = rows[:, -1:] * _dirichlet_rows(np.tile(alpha * parts, (len(rows), 1)), random)
        rows = np.insert(np.hstack([rows[:, :-1], split[:, 1:]]), tags, split[:, 0], axis=1)
        rows = np.insert(rows, tags, _dirichlet_rows(alpha * sticks, random), axis=0)
    return rows, sticks


def _drawn_emissions(
    counts: Counts, wide: Text, betas: Vector, step: Step
) -> tuple[NDArray[np.float32], Vector]:
    """Draw emissions for the old and new tags, with the factor that normalises each tag's."""
    table = np.empty((len(counts.emissions), wide.width), np.float32)

    def draw(rows: slice) -> Vector:
        own = np.pad(counts.emissions[rows], [(0, 0), (0, wide.width - counts.text.width)])
        base = np.ones(own.shape, np.float32)
        base[:, : counts.text.tags] = counts.base[rows, : counts.text.tags]
        return Block(own, base, betas).draw(table[rows], step.random(4, rows.start))

    totals = np.sum(list(step.map(draw, wide.blocks)), axis=0)[0]
    return table, 1 / np.maximum(totals, 1e-30)
