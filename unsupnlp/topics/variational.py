"""Variational Bayes for LDA (Blei et al. 2003). The state has the `expected` counts of words by
topic, and those of `documents`, row after row.

As in `tagging/expectation.py`, the bound is ln Z + ln P(counts) - sum of count * E[ln parameter].
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.shared.dirichlet import Block, add_rows
from unsupnlp._ext.topics.mixtures import Mixtures
from unsupnlp.corpus import even_ranges, row_blocks
from unsupnlp.spool import Shelf, Spool
from unsupnlp.topics.priors import Draws, Vector, improved
from unsupnlp.topics.stage import Table, TopicStage, counts_in, normalized
from unsupnlp.topics.vocabulary import SHARD_TOKENS, Bags
from unsupnlp.training import Measures, State, Step

_ROUNDS = 3
_FIRST_ROUNDS = 10
_SHARD_CELLS = 1 << 22
_CONVERGED_GAIN_PER_TOKEN = 1e-5


@dataclass(frozen=True)
class _Shard:
    documents: slice
    words: NDArray[np.int32]
    bags: Bags
    """Whose words index `words`."""


def _document_draws(counts: Table) -> Draws:
    rows, topics = np.nonzero(counts > 1e-9)
    own, totals = counts[rows, topics].astype(float), counts.sum(axis=1, dtype=float)
    return Draws(topics, own, np.ones(len(own)), totals, np.ones(len(totals)))


class VariationalStage(TopicStage):
    name = "vb"

    @cached_property
    def _shards(self) -> Shelf[_Shard]:
        def shard(documents: slice) -> _Shard:
            bags = Bags.of(self.corpus.part(documents))
            words, own = np.unique(bags.words, return_inverse=True)
            return _Shard(documents, words, Bags(own.astype(np.int32), bags.counts, bags.offsets))

        size = min(SHARD_TOKENS, _SHARD_CELLS // self._topics)
        return Shelf(map(shard, even_ranges(self.corpus.offsets, size)))

    def start(self, below: State | None, step: Step) -> State:
        """From topics that rule out no word, since a count that is near zero here would stay so."""
        frequencies = self.corpus.frequencies.astype(np.float32)[:, None]
        if below is None:
            shape = len(frequencies), padded_width(self._topics)
            table = frequencies * (1 + step.random().random(shape, np.float32))
        else:
            table = (
                below["seeds"]
                if "seeds" in below
                else counts_in(below) + frequencies / self._topics
            )
        return self._expected(self._priors(below), normalized(table, self._topics), step)[0]

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        counts, betas = state["expected"], state["beta"].repeat(self._topics)
        table = np.empty_like(counts)

        def of_block(rows: slice) -> Vector:
            block = Block(counts[rows], np.ones_like(table[rows]), betas)
            return np.vstack([block.expect_logs(table[rows]), block.evidence(betas[None])])

        totals, logs, cells = np.sum(list(step.map(of_block, row_blocks(*counts.shape))), axis=0)
        sizes, none = totals - betas * len(counts), np.zeros(0, int)
        table[:, : self._topics] *= np.exp(-digamma(totals).clip(-60)).astype(np.float32)
        bound = Draws(none, none, none, sizes, np.ones(len(sizes)), len(counts)).log_evidence(
            state["beta"]
        )
        bound += float((cells - logs + sizes * digamma(totals).clip(-60)).sum())
        state, by_documents = self._expected(state, table, step)
        measures = {"alpha": float(state["alpha"].sum()), "beta": float(state["beta"][0])}
        return state, {"log_likelihood": bound + by_documents, **measures}

    def _expected(self, state: State, table: Table, step: Step) -> tuple[State, float]:
        """New counts and priors, and the documents' part of the bound."""
        alpha, width = state["alpha"], table.shape[1]
        padded = np.pad(alpha, (0, width - len(alpha)), constant_values=1)

        def of_shard(shard: _Shard) -> tuple[_Shard, Table, Table, float]:
            mixtures, span = Mixtures(table[shard.words], alpha), shard.documents
            by_word = np.zeros((len(shard.words), width), np.float32)
            if "documents" not in state:  # EM, whose proportions rule nothing out
                counts = np.zeros((span.stop - span.start, width), np.float32)
                for last in [None] * _FIRST_ROUNDS + [by_word]:
                    counts, _ = mixtures.expect(shard.bags, (counts + 1).astype(np.float32), last)
                return shard, counts, by_word, 0
            counts = state["documents"][span.start * width : span.stop * width].reshape(-1, width)
            for last in [None] * (_ROUNDS - 1) + [by_word]:
                before, logs = counts, digamma(counts + padded)[:, : len(alpha)]
                logs -= logs.max(axis=1, keepdims=True)
                weights = np.pad(np.exp(logs), [(0, 0), (0, width - len(alpha))]).astype(np.float32)
                counts, totals = mixtures.expect(shard.bags, weights, last)
            bound = (shard.bags.counts * np.log(totals)).sum() - (
                before[:, : len(alpha)] * logs
            ).sum()
            return shard, counts, by_word, bound + _document_draws(before).log_evidence(alpha)

        expected, documents = np.zeros_like(table), Spool(np.float32)
        bound, rising, falling = 0.0, np.zeros(len(alpha)), 0.0
        for shard, counts, by_word, part in step.map(of_shard, self._shards):
            add_rows(expected, shard.words, by_word)
            documents.append(counts)
            up, down = _document_draws(counts).slopes(alpha)
            bound, rising, falling = bound + part, rising + up, falling + down
        if self._is_settled(step) and self._options.alpha is None:
            alpha = improved(alpha, rising, falling)
        beta = state["beta"]
        if self._is_settled(step) and self._options.beta is None:
            counts, sizes = (
                expected[expected > 1e-4 * beta].astype(float),
                expected.sum(axis=0, dtype=float),
            )
            kinds = np.zeros(len(counts), int)
            beta = Draws(kinds, counts, kinds + 1, sizes, np.ones(width), len(expected)).fitted(
                beta, 1
            )
        return {"alpha": alpha, "beta": beta, "expected": expected, "documents": documents}, bound

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        if len(history) < 3 or not self._is_settled(step):
            return False
        gain = history[-1]["log_likelihood"] - history[-3]["log_likelihood"]
        return abs(gain) < 2 * _CONVERGED_GAIN_PER_TOKEN * self.corpus.size
