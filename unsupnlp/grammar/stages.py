"""The stages of split-merge training (Petrov et al. 2006). Each iteration is one of EM.

The state is a `Layout`, and the expected counts of `rules` and `words`. Those of words are tied
(see `entries.py`) in `split` and `merge`, which are EM under a fixed prior on words, and never
lower the likelihood with that prior's term.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.inside_outside import Scores
from unsupnlp.errors import InputError
from unsupnlp.grammar.entries import Entries, padded_numbers, summed
from unsupnlp.grammar.layout import Layout, Values
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.smoothing import rule_weights
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.training import Measures, Stage, State, Step

MAX_VALUES = 500_000_000
_NOISE = 0.4
_LEAST_COUNT = 1e-3  # for a subcategory to stay in a rule's support
_PATIENCE = 6
_KEPT = "best "


@dataclass(frozen=True)
class Weighted:
    """A grammar as the kernel weighs a treebank with it."""

    layout: Layout
    rules: Values
    words: Values
    rows: NDArray[np.intp]
    """Each entry's row of `words`."""
    log_prior: float = 0.0

    def scores(self, forest: Forest) -> Scores:
        starts = (self.rows * self.words.shape[1]).astype(np.int32)
        table = self.layout.table(self.rules)
        return Scores(forest, table, self.words.ravel(), starts, 0 * self.layout.sizes)


def _expected_counts(
    shard: Forest, grammar: Weighted
) -> tuple[NDArray[np.float64], Values, Values]:
    return grammar.scores(shard).expected_counts()


def _merge_losses(
    shard: Forest, grammar: Weighted, shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    return grammar.scores(shard).merge_losses(shares)


class GrammarStage(Stage):
    ties = False

    def __init__(self, treebank: Treebank, entries: Entries) -> None:
        self._treebank, self._entries = treebank, entries

    def _layout(self, state: State) -> Layout:
        return Layout.from_state(self._treebank.rules, state)

    def _words(self, state: State, tied: bool) -> Values:
        return word_counts(self._entries, state, tied)

    def _first_state(self, below: State, layout: Layout, rules: Values, words: Values) -> State:
        state = {name: array for name, array in below.items() if name.startswith(_KEPT)}
        state |= layout.as_state() | {"rules": rules}
        if self.ties:
            return state | {"tied words": words, "word prior": self._entries.tied_prior(words)}
        return state | {"words": words}

    def _weighted(self, state: State, step: Step, tied: bool) -> Weighted:
        layout, entries, words = self._layout(state), self._entries, self._words(state, tied)
        rules = step.map(rule_weights, [layout], state["rules"], not tied)
        if tied:
            words, log_prior = entries.tied_weights(words, state["word prior"])
            return Weighted(layout, next(rules), words, entries.tied_rows, log_prior)
        words = entries.smoothed_weights(words, layout)
        return Weighted(layout, next(rules), words, np.arange(len(words)))

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        grammar = self._weighted(state, step, self.ties)
        results = step.spread(_expected_counts, self._treebank.shards, grammar)
        likelihoods, rules, words = next(results)
        likelihood = (
            likelihoods.sum() + grammar.log_prior + self.ties * self._entries.tied_log_shares
        )
        for likelihoods, more_rules, more_words in results:
            likelihood += likelihoods.sum()
            rules += more_rules
            words += more_words
        words = words.reshape(grammar.words.shape)
        state = state | {"rules": rules, "tied words" if self.ties else "words": words}
        subcategories = len(grammar.layout.paths) - FIRST_TAG
        measures = {"log_likelihood": float(likelihood), "cycle": grammar.layout.cycles}
        for forest in self._treebank.held_out:
            scores = self._weighted(state, step, tied=False).scores(forest)
            measures["dev_log_likelihood"] = float(scores.log_likelihoods().sum())
        return state, {**measures, "subcategories": subcategories}

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        """A split first makes the held-out trees no likelier, so there is patience."""
        held_out = [measures.get("dev_log_likelihood", 0) for measures in history]
        return len(held_out) > 2 * _PATIENCE and max(held_out[-_PATIENCE:]) < max(
            held_out[_PATIENCE:]
        )


def word_counts(entries: Entries, state: State, tied: bool) -> Values:
    if "tied words" in state:
        return state["tied words"] if tied else entries.untied(state["tied words"])
    return entries.tied(state["words"]) if tied else state["words"]


class TreebankStage(GrammarStage):
    """The X-bar grammar, whose counts need no EM."""

    name = "treebank"

    def start(self, below: State | None, step: Step) -> State:
        layout = Layout.unsplit(self._treebank.rules)
        rules = np.zeros(layout.starts[-1], np.float32)
        rules[layout.starts[:-1]] = self._treebank.rule_counts
        return self._first_state(
            {}, layout, rules, self._entries.counts[:, None].astype(np.float32)
        )


class SplitStage(GrammarStage):
    """`judge` scores a finished cycle on held-out trees; the best so far is kept in the state."""

    name = "split"
    ties = True

    def __init__(
        self, treebank: Treebank, entries: Entries, judge: Callable[[State, Step], float] | None
    ) -> None:
        super().__init__(treebank, entries)
        self._judge = judge

    def start(self, below: State | None, step: Step) -> State:
        assert below is not None
        coarse, random = self._layout(below), step.random()
        if 8 * len(below["rules"]) > MAX_VALUES:
            raise InputError(
                f"cycle {coarse.cycles + 1} would pass the limit of {MAX_VALUES:,} parameters; "
                "ask for fewer --cycles, or a larger --merge"
            )
        rules, words = below["rules"], self._words(below, tied=True)
        coarse, rules, _ = coarse.merged(rules, coarse.paths, coarse.cycles, _LEAST_COUNT)
        layout, rules = coarse.split(rules, random, _NOISE)
        words = words.repeat(2, axis=1)
        words *= 0.5 + _NOISE * (random.random(words.shape, np.float32) - 0.5)
        if self._judge is not None and coarse.cycles:
            below = with_best(below, self._judge(below, step))
        return self._first_state(below, layout, rules, words)


def with_best(state: State, score: float) -> State:
    """The state, in which its grammar is kept apart too if none so far has scored as well."""
    if f"{_KEPT}score" in state and state[f"{_KEPT}score"][0] >= score:
        return state
    own = {name: array for name, array in state.items() if not name.startswith(_KEPT)}
    return own | {
        _KEPT + name: array for name, array in (own | {"score": np.array([score])}).items()
    }


def best_of(state: State) -> State:
    return {name.removeprefix(_KEPT): state[name] for name in state if name.startswith(_KEPT)}


class MergeStage(GrammarStage):
    """Undoes the `share` of the last splits whose loss would cost the least likelihood."""

    name = "merge"
    ties = True

    def __init__(self, treebank: Treebank, entries: Entries, share: float) -> None:
        super().__init__(treebank, entries)
        self._share = share

    def losses(self, state: State, step: Step) -> NDArray[np.float64]:
        """By pair of subcategories, from the first tag's on."""
        grammar = self._weighted(state, step, tied=True)
        totals = frequencies(self._entries, grammar.layout, state).reshape(-1, 2) + 1e-20
        shares = (totals / totals.sum(axis=1, keepdims=True)).ravel()
        parts = step.spread(_merge_losses, self._treebank.shards, grammar, shares)
        return np.asarray(sum(parts))[FIRST_TAG::2]

    def start(self, below: State | None, step: Step) -> State:
        assert below is not None
        fine, losses = self._layout(below), self.losses(below, step)
        cheapest = np.argsort(losses, kind="stable")[: int(self._share * len(losses))]
        paths = fine.paths.copy()
        paths[FIRST_TAG + 2 * cheapest + 1] -= 1
        layout, rules, firsts = fine.merged(below["rules"], paths, fine.cycles, _LEAST_COUNT)
        old, numbers = self._words(below, tied=True), padded_numbers(fine)
        words = np.zeros((len(old), padded_numbers(layout).shape[1]), np.float32)
        for tag, own in enumerate(numbers):
            starts = firsts[layout.span(FIRST_TAG + tag)] - own[0]
            rows = self._entries.tied_tags == tag
            words[rows, : len(starts)] = np.add.reduceat(old[rows], starts, axis=1)
        return self._first_state(below, layout, rules, words)


class SmoothStage(GrammarStage):
    name = "smooth"

    def start(self, below: State | None, step: Step) -> State:
        assert below is not None
        return self._first_state(
            below, self._layout(below), below["rules"], self._words(below, False)
        )


def frequencies(entries: Entries, layout: Layout, state: State) -> NDArray[np.float64]:
    """Each subcategory's expected count."""
    totals, numbers = layout.table(state["rules"]).parent_totals(), padded_numbers(layout)
    by_tag = summed(word_counts(entries, state, True), entries.tied_tags, entries.tag_count)
    totals[numbers[numbers >= 0]] = by_tag[numbers >= 0]
    return totals
