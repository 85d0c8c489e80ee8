"""The stages of split-merge training (Petrov et al. 2006). Each iteration is one of EM.

The counts of words are tied (see `entries.py`) in `split` and `merge`. Those stages are EM under a
fixed prior on words, and never lower the likelihood with that prior's term.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.inside_outside import Scores
from unsupnlp.errors import InputError, option
from unsupnlp.grammar.entries import Entries, padded_numbers
from unsupnlp.grammar.layout import Layout, Values
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.smoothing import rule_weights
from unsupnlp.grammar.state import GrammarState, Splits, TiedWordCounts, WordCounts
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.training import Measures, Stage, Step

MAX_VALUES = 500_000_000
_SPLIT_GROWTH = 8  # a split doubles the parent and both children of each rule
_SPLIT_NOISE = 0.4
_MIN_SUPPORT_COUNT = 1e-3  # for a subcategory to stay in a rule's support
_PATIENCE = 6  # iterations that do not raise the held-out likelihood


@dataclass(frozen=True)
class Parameters:
    """The probabilities of rules and words with which an E step scores the treebank."""

    layout: Layout
    rules: Values
    words: Values
    rows: NDArray[np.intp]
    """Each entry's row of `words`."""
    log_prior: float = 0.0

    def scores(self, forest: Forest) -> Scores:
        word_starts = (self.rows * self.words.shape[1]).astype(np.int32)
        tag_starts = np.zeros_like(self.layout.sizes)
        table = self.layout.table(self.rules)
        return Scores(forest, table, self.words.ravel(), word_starts, tag_starts)


def _expected_counts(
    shard: Forest, parameters: Parameters
) -> tuple[NDArray[np.float64], Values, Values]:
    return parameters.scores(shard).expected_counts()


def _merge_losses(
    shard: Forest, parameters: Parameters, shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    return parameters.scores(shard).merge_losses(shares)


class GrammarStage(Stage[GrammarState, GrammarState]):
    """EM over the subcategories of a treebank's nodes. Stages differ in how they start."""

    def __init__(self, treebank: Treebank, entries: Entries) -> None:
        self._treebank = treebank
        self._entries = entries

    def iterate(self, state: GrammarState, step: Step) -> tuple[GrammarState, Measures]:
        parameters = self._m_step(state, step)
        results = step.spread(_expected_counts, self._treebank.shards, parameters)
        likelihoods, rules, words = next(results)
        likelihood = likelihoods.sum() + parameters.log_prior
        if isinstance(state.words, TiedWordCounts):
            likelihood += self._entries.tied_log_shares
        for likelihoods, more_rules, more_words in results:
            likelihood += likelihoods.sum()
            rules += more_rules
            words += more_words
        words = words.reshape(parameters.words.shape)
        state = replace(state, rules=rules, words=replace(state.words, counts=words))
        measures = {"log_likelihood": float(likelihood), "cycle": state.splits.cycles}
        if self._treebank.held_out is not None:
            scores = self._smoothed(state, step).scores(self._treebank.held_out)
            measures["dev_log_likelihood"] = float(scores.log_likelihoods().sum())
        measures["subcategories"] = len(state.splits.paths) - FIRST_TAG
        return state, measures

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        """Stop once the held-out trees have passed their peak.

        A split at first makes them no likelier, so the first iterations do not count.
        """
        held_out = [measures.get("dev_log_likelihood", 0) for measures in history]
        if len(held_out) <= 2 * _PATIENCE:
            return False
        return max(held_out[-_PATIENCE:]) < max(held_out[_PATIENCE:])

    def _layout(self, state: GrammarState) -> Layout:
        return state.splits.layout(self._treebank.rules)

    def _m_step(self, state: GrammarState, step: Step) -> Parameters:
        if isinstance(state.words, WordCounts):
            return self._smoothed(state, step)
        layout = self._layout(state)
        rules = step.map(rule_weights, [layout], state.rules, False)
        words, log_prior = self._entries.tied_weights(state.words.counts, state.words.prior)
        return Parameters(layout, next(rules), words, self._entries.tied_rows, log_prior)

    def _smoothed(self, state: GrammarState, step: Step) -> Parameters:
        """The smoothed probabilities, with a row for each entry, that a parser would have."""
        layout = self._layout(state)
        counts = state.words.untied(self._entries)
        rules = step.map(rule_weights, [layout], state.rules, True)
        words = self._entries.smoothed_weights(counts, layout)
        return Parameters(layout, next(rules), words, np.arange(len(words)))


class TreebankStage(GrammarStage):
    """The X-bar grammar, whose counts need no EM."""

    name = "treebank"

    def start(self, below: GrammarState | None, step: Step) -> GrammarState:
        layout = Layout.unsplit(self._treebank.rules)
        rules = np.zeros(layout.starts[-1], np.float32)
        rules[layout.starts[:-1]] = self._treebank.rule_counts
        words = self._entries.counts[:, None].astype(np.float32)
        return GrammarState(Splits.of(layout), rules, WordCounts(words))


class SplitStage(GrammarStage):
    """Splits each subcategory in two. `judge` first scores the cycle that has just finished."""

    name = "split"

    def __init__(
        self,
        treebank: Treebank,
        entries: Entries,
        judge: Callable[[GrammarState, Step], float] | None,
    ) -> None:
        super().__init__(treebank, entries)
        self._judge = judge

    def start(self, below: GrammarState | None, step: Step) -> GrammarState:
        assert below is not None
        coarse = self._layout(below)
        if _SPLIT_GROWTH * len(below.rules) > MAX_VALUES:
            raise InputError(
                f"cycle {coarse.cycles + 1} would pass the limit of {MAX_VALUES:,} parameters; "
                f"ask for fewer {option('cycles')}, or a larger {option('merge')}"
            )
        random = step.random()
        coarse, rules, _ = coarse.merged(
            below.rules, coarse.paths, coarse.cycles, _MIN_SUPPORT_COUNT
        )
        layout, rules = coarse.split(rules, random, _SPLIT_NOISE)
        words = below.words.tied(self._entries).repeat(2, axis=1)
        words *= 0.5 + _SPLIT_NOISE * (random.random(words.shape, np.float32) - 0.5)
        best = below.best
        if self._judge is not None and coarse.cycles:
            best = below.best_cycle(self._judge(below, step))
        return GrammarState(Splits.of(layout), rules, TiedWordCounts.of(words, self._entries), best)


class MergeStage(GrammarStage):
    """Undoes the `share` of the last splits whose loss would cost the least likelihood."""

    name = "merge"

    def __init__(self, treebank: Treebank, entries: Entries, share: float) -> None:
        super().__init__(treebank, entries)
        self._share = share

    def start(self, below: GrammarState | None, step: Step) -> GrammarState:
        assert below is not None
        fine = self._layout(below)
        losses = self._losses(below, step)
        cheapest = np.argsort(losses, kind="stable")[: int(self._share * len(losses))]
        paths = fine.paths.copy()
        paths[FIRST_TAG + 2 * cheapest + 1] -= 1  # the second of a pair takes the first's path
        layout, rules, firsts = fine.merged(below.rules, paths, fine.cycles, _MIN_SUPPORT_COUNT)
        fine_words = below.words.tied(self._entries)
        words = np.zeros((len(fine_words), padded_numbers(layout).shape[1]), np.float32)
        for tag, numbers in enumerate(padded_numbers(fine)):
            starts = firsts[layout.span(FIRST_TAG + tag)] - numbers[0]
            rows = self._entries.tied_tags == tag
            words[rows, : len(starts)] = np.add.reduceat(fine_words[rows], starts, axis=1)
        tied = TiedWordCounts.of(words, self._entries)
        return GrammarState(Splits.of(layout), rules, tied, below.best)

    def _losses(self, state: GrammarState, step: Step) -> NDArray[np.float64]:
        """The log-likelihood that merging each pair would lose, from the first tag's pair on."""
        parameters = self._m_step(state, step)
        totals = state.frequencies(self._entries, parameters.layout).reshape(-1, 2) + 1e-20
        shares = (totals / totals.sum(axis=1, keepdims=True)).ravel()
        parts = step.spread(_merge_losses, self._treebank.shards, parameters, shares)
        return np.asarray(sum(parts))[FIRST_TAG::2]


class SmoothStage(GrammarStage):
    """Gives each entry its own row, and draws each subcategory towards its relatives."""

    name = "smooth"

    def start(self, below: GrammarState | None, step: Step) -> GrammarState:
        assert below is not None
        return replace(below, words=WordCounts(below.words.untied(self._entries)))
