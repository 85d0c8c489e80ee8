"""The hierarchical Dirichlet process, by direct assignment (Teh et al. 2006).

    sticks          ~ GEM(gamma)
    proportions[d]  ~ DP(concentration * sticks)

Given the sticks this is LDA, with alpha = concentration * sticks. After each sweep the documents'
restaurants are seated, and their tables give new sticks. What is left of the stick is broken among
empty topics, the last of which takes the rest; a token that draws one founds a topic.

Two copies of one topic become one only by a random walk, which in a large text never arrives. So in
the first half of the stage they are merged. The second half is the sampler's alone.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.pitman_yor import Level, table_counts
from unsupnlp.spool import Spool, chunks
from unsupnlp.topics.options import MAX_CELLS, MAX_TOPICS
from unsupnlp.topics.priors import Draws, Vector, cells_of
from unsupnlp.topics.samplers import CollapsedStage
from unsupnlp.topics.tables import Tables
from unsupnlp.training import Measures, State, Step

_EMPTY_TOPICS = 8
_SWEEPS_PER_MERGE = 10
_MERGES_TRIED = 40
_LEAST_STICK = 1e-20
# The smallest topics that together have less of the tokens than this are those that come and go.
_PASSING_SHARE = 0.005


def first_size(tokens: int, words: int) -> int:
    return max(2, min(round(math.sqrt(tokens) / 10), 200, MAX_CELLS // (2 * words)))


def lasting_topics(sizes: Vector) -> NDArray[np.bool_]:
    order = np.argsort(sizes, kind="stable")
    return np.asarray((sizes[order].cumsum() > _PASSING_SHARE * sizes.sum())[np.argsort(order)])


def without_copies(tables: Tables, beta: float) -> NDArray[np.uint16]:
    """What each topic becomes: it joins its nearest, if their words are likelier as one topic's."""
    counts, numbers = (
        sparse.csc_array(tables.added_to()),
        np.arange(len(tables.totals), dtype=np.uint16),
    )
    lasting = np.flatnonzero(lasting_topics(tables.totals.astype(float)))
    roots = counts[:, lasting].sqrt() @ sparse.diags_array(tables.totals[lasting] ** -0.5)
    likeness = (roots.T @ roots).toarray() - 2 * np.eye(len(lasting))

    def evidence(*topics: int) -> float:
        own = counts[:, topics].sum(axis=1).astype(np.int32)
        return Draws.symmetric([own], own.sum(keepdims=True), len(own)).log_evidence(
            np.array([beta])
        )

    free = set(lasting.tolist())
    for row in np.argsort(-likeness.max(axis=1), kind="stable")[:_MERGES_TRIED]:
        one, other = lasting[[row, likeness[row].argmax()]].tolist()
        if (
            one != other
            and {one, other} <= free
            and evidence(one, other) > evidence(one) + evidence(other)
        ):
            numbers[one] = other
            free -= {one, other}
    return numbers


class HdpStage(CollapsedStage):
    name = "hdp"

    def start(self, below: State | None, step: Step) -> State:
        state = super().start(below, step) | {"gamma": np.ones(1)}
        return state | self._resampled(state, Tables.from_state(state), step)

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        labels, tables = self._swept(state, step)
        if 2 * step.iteration <= step.iterations and step.iteration % _SWEEPS_PER_MERGE == 0:
            numbers = without_copies(tables, state["beta"][0])
            labels = Spool(np.uint16, map(numbers.__getitem__, chunks(labels)))
            tables = Tables.counted(self.corpus, labels, len(state["alpha"]))
        state = state | {"labels": labels}
        state |= self._resampled(state, tables, step)
        tables = Tables.from_state(state)
        state, measures = self._finished(state, labels, tables, step, alpha=state["alpha"])
        topics = int(lasting_topics(tables.totals.astype(float)).sum())
        return state, measures | {"gamma": float(state["gamma"][0]), "topics": topics}

    def _resampled(self, state: State, tables: Tables, step: Step) -> State:
        """New sticks and concentrations, and tables with room for the empty topics."""
        random, alpha = step.random(2), state["alpha"]
        concentration = float(alpha.sum())
        seatings = [
            table_counts(list(cells), alpha / concentration, concentration, random)
            for cells in cells_of(self.corpus, state["labels"], len(alpha))
        ]
        served = sum((counts for counts, _ in seatings), np.zeros(len(alpha)))
        if self._options.alpha is None:
            seating = Level.joined([level for _, level in seatings])
            concentration = seating.resampled(0, concentration, random)[1]
        used, one = int(np.count_nonzero(served)), np.ones(1)
        top = Level((one * served.sum(), one), (one * used, one), (one, one))
        gamma = top.resampled(0, float(state["gamma"][0]), random)[1]
        if len(alpha) - used < _EMPTY_TOPICS:
            most = min(MAX_TOPICS, MAX_CELLS // tables.words)
            topics = max(len(alpha), min(padded_width(used + _EMPTY_TOPICS), most))
            served = np.pad(served, (0, topics - len(alpha)))
            if padded_width(topics) > len(tables.totals):
                tables = Tables.counted(self.corpus, state["labels"], topics)
        sticks = random.standard_gamma(served)
        breaks = np.append(random.beta(1, gamma, max(0, len(served) - used - 1)), 1)
        left = random.standard_gamma(gamma) * np.append(1, 1 - breaks[:-1]).cumprod()
        sticks[served == 0] = (left * breaks)[: len(served) - used]
        alpha = concentration * (sticks / sticks.sum()).clip(_LEAST_STICK)
        return tables.as_state() | {"alpha": alpha, "gamma": np.array([gamma])}
