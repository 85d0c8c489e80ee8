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
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.pitman_yor import Level, table_counts
from unsupnlp.spool import Spool, chunks
from unsupnlp.topics.counts import WordTopicCounts
from unsupnlp.topics.options import MAX_CELLS, MAX_TOPICS
from unsupnlp.topics.priors import Multinomials, Priors, Vector, cells_of
from unsupnlp.topics.stage import GibbsStage
from unsupnlp.topics.state import GibbsState, TopicState
from unsupnlp.training import Measures, Step

_MOST_FIRST_TOPICS = 200
_FIRST_GAMMA = 1.0
# Unbounded, gamma gives a small text more topics than documents, which drift and say nothing.
# Tuned on 8 to 200 pieces of the Brown Corpus's documents. The whole corpus stays under the bound.
_MOST_GAMMA_PER_TOKEN = 2e-4
_MOST_GAMMA_OF_A_FEW_LINES = 0.03
# The state has room for at least this many new topics, as far as the limits on its size allow.
_EMPTY_TOPICS = 8
_SWEEPS_PER_MERGE = 10
_MERGES_TRIED = 40
_LEAST_STICK = 1e-20
# The smallest topics, which together have this share of the tokens, are those that come and go.
_TRANSIENT_SHARE = 0.005


@dataclass(frozen=True, eq=False)
class HdpState(GibbsState):
    gamma: float
    """The concentration of the top-level process."""


class HdpStage(GibbsStage[HdpState]):
    """A collapsed sweep of LDA, and then new sticks."""

    name = "hdp"

    def start(self, below: TopicState | None, step: Step) -> HdpState:
        labels = self._first_labels(below, step)
        state = HdpState(self._first_priors(below), labels, self._counted(labels), _FIRST_GAMMA)
        return self._with_new_sticks(state, step)

    def iterate(self, state: HdpState, step: Step) -> tuple[HdpState, Measures]:
        state = self._collapsed_sweep(state, step, self.corpus)
        if 2 * step.iteration <= step.iterations and step.iteration % _SWEEPS_PER_MERGE == 0:
            state = self._with_copies_merged(state)
        state = self._with_new_sticks(state, step)
        state, measures = self._after_sweep(state, step)
        topics = int(lasting_topics(state.counts.totals.astype(float)).sum())
        return state, measures | {"gamma": state.gamma, "topics": topics}

    def _fits_alpha(self, step: Step) -> bool:
        """Never: alpha is drawn with the sticks."""
        return False

    def _with_copies_merged(self, state: HdpState) -> HdpState:
        new_numbers = _merges(state.counts, state.priors.beta)
        labels = Spool(np.uint16, (new_numbers[part] for part in chunks(state.labels)))
        counts = WordTopicCounts.counted(self.corpus, labels, len(state.priors.alpha))
        return replace(state, labels=labels, counts=counts)

    def _with_new_sticks(self, state: HdpState, step: Step) -> HdpState:
        """Draw the sticks and both concentrations, and make room for the empty topics."""
        random = step.random(2)
        tables, concentration = self._seated(state, random)
        most_gamma = max(_MOST_GAMMA_OF_A_FEW_LINES, _MOST_GAMMA_PER_TOKEN * self.corpus.size)
        gamma = min(_drawn_gamma(tables, state.gamma, random), most_gamma)

        counts = state.counts
        topics = _topics_with_room(tables, counts.words)
        if padded_width(topics) > len(counts.totals):
            counts = WordTopicCounts.counted(self.corpus, state.labels, topics)
        tables = np.pad(tables, (0, topics - len(tables)))

        alpha = concentration * _drawn_sticks(tables, gamma, random)
        return replace(state, priors=Priors(alpha, state.priors.beta), counts=counts, gamma=gamma)

    def _seated(self, state: HdpState, random: np.random.Generator) -> tuple[Vector, float]:
        """Seat the documents' restaurants. Return each topic's tables, and their concentration."""
        alpha = state.priors.alpha
        concentration = float(alpha.sum())
        sticks = alpha / concentration
        tables = np.zeros(len(alpha))
        seatings = []
        for cells in cells_of(self.corpus, state.labels, len(alpha)):
            part_tables, seating = table_counts(list(cells), sticks, concentration, random)
            tables += part_tables
            seatings.append(seating)
        if self._options.alpha is None:
            _, concentration = Level.joined(seatings).resampled(0, concentration, random)
        return tables, concentration


def first_topics(tokens: int, words: int) -> int:
    """How many topics HDP starts from, for a text of this size."""
    by_tokens = round(math.sqrt(tokens) / 10)
    by_memory = MAX_CELLS // (2 * words)
    return max(2, min(by_tokens, _MOST_FIRST_TOPICS, by_memory))


def lasting_topics(sizes: Vector) -> NDArray[np.bool_]:
    """For each topic, whether it is too large to be one of those that come and go."""
    smallest_first = np.argsort(sizes, kind="stable")
    lasts = np.empty(len(sizes), bool)
    lasts[smallest_first] = sizes[smallest_first].cumsum() > _TRANSIENT_SHARE * sizes.sum()
    return lasts


def _drawn_gamma(tables: Vector, gamma: float, random: np.random.Generator) -> float:
    """The top level is one restaurant. Its customers are the tables, and its tables the topics."""
    one = np.ones(1)
    customers = np.array([tables.sum()])
    topics = np.array([np.count_nonzero(tables)], float)
    _, gamma = Level((customers, one), (topics, one), (one, one)).resampled(0, gamma, random)
    return float(gamma)


def _topics_with_room(tables: Vector, words: int) -> int:
    """How many topics the state should have, with the empty ones. That never falls."""
    wanted = int(np.count_nonzero(tables)) + _EMPTY_TOPICS
    if wanted <= len(tables):
        return len(tables)
    return max(len(tables), min(padded_width(wanted), MAX_TOPICS, MAX_CELLS // words))


def _drawn_sticks(tables: Vector, gamma: float, random: np.random.Generator) -> Vector:
    """Draw from Dirichlet(tables, gamma), and break gamma's part among the empty topics."""
    is_empty = tables == 0
    empty_topics = int(is_empty.sum())
    sticks = random.standard_gamma(tables)
    breaks = np.hstack([random.beta(1, gamma, max(0, empty_topics - 1)), 1])
    remainders = random.standard_gamma(gamma) * np.hstack([1, 1 - breaks[:-1]]).cumprod()
    sticks[is_empty] = (remainders * breaks)[:empty_topics]
    return np.asarray((sticks / sticks.sum()).clip(_LEAST_STICK))


def _merges(counts: WordTopicCounts, beta: float) -> NDArray[np.uint16]:
    """Each topic's new number. It joins its nearest, if their words are likelier as one topic's."""
    table = sparse.csc_array(counts.as_table())
    lasting = np.flatnonzero(lasting_topics(counts.totals.astype(float)))
    roots = table[:, lasting].sqrt() @ sparse.diags_array(counts.totals[lasting] ** -0.5)
    # Bhattacharyya coefficients, with each topic's own put below all others.
    similarity = (roots.T @ roots).toarray() - 2 * np.eye(len(lasting))

    def log_evidence(*topics: int) -> float:
        joined = table[:, topics].sum(axis=1).astype(np.int32)
        topic = Multinomials.symmetric([joined], joined.sum(keepdims=True), len(joined))
        return topic.log_evidence(beta)

    new_numbers = np.arange(len(counts.totals), dtype=np.uint16)
    merged: set[int] = set()
    for row in np.argsort(-similarity.max(axis=1), kind="stable")[:_MERGES_TRIED]:
        topic = int(lasting[row])
        nearest = int(lasting[similarity[row].argmax()])
        if topic == nearest or topic in merged or nearest in merged:
            continue
        if log_evidence(topic, nearest) > log_evidence(topic) + log_evidence(nearest):
            new_numbers[topic] = nearest
            merged |= {topic, nearest}
    return new_numbers
