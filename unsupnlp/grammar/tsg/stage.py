"""The rung that samples fragments. Each iteration is a sweep over the trees, one after another."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from unsupnlp._ext.grammar.fragments import FragmentTable
from unsupnlp._ext.grammar.segmentation import Sampler
from unsupnlp._ext.grammar.substitution import Transform
from unsupnlp.grammar.entries import Entries
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.grammar.smoothing import rule_weights
from unsupnlp.grammar.state import GrammarState
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.grammar.tsg.fragments import Fragments, in_use, roots_of, table_of
from unsupnlp.pitman_yor import FranchiseLayout, Vector
from unsupnlp.spool import Flat, Spool
from unsupnlp.training import Measures, Stage, State, Step

# A discount and a strength. The first fragments come from the base alone, since the first trees'
# would otherwise win for good.
_BASE_ALONE = 0.5, 1e12
_FIRST_SETTINGS = 0.5, 100.0
_FIRST_STOP = 0.3  # tuned on the likelihood of GUM's dev part
_SWEEPS_PER_SETTINGS = 5  # drawing the discounts and strengths costs much of a sweep
_MOST_SAMPLES = 25


@dataclass(frozen=True, eq=False)
class Base(State):
    """The grammar of the rung below, which stays fixed, and its smoothed probabilities."""

    state: GrammarState
    rules: Values
    words: Values


@dataclass(frozen=True, eq=False)
class Sample(State):
    """One way to cut the treebank into fragments, and to seat those."""

    base: Base
    marks: Flat
    """For each node, twice its subcategory, plus one if a fragment starts there."""
    rows: Numbers
    histogram: Numbers
    """Rows of a fragment's number, a size, and how many of its tables have that size."""
    settings: Vector
    """Each symbol's discount and strength."""
    stops: Vector
    """By subcategory."""
    average: Fragments | None = None

    def restaurants(self) -> FranchiseLayout:
        """Each subcategory is a restaurant, and each symbol a level."""
        roots = roots_of(self.rows, len(self.stops))
        sizes = self.base.state.splits.sizes
        symbols = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        return FranchiseLayout(roots, symbols[roots], np.full(len(roots), -1, np.int32))

    def tallies(self) -> tuple[Vector, Vector]:
        """The customers and the tables of each number."""
        return _tallies(self.histogram, len(self.stops) + len(self.rows))

    def fragments(self) -> Fragments:
        """The grammar that this sample predicts new trees with."""
        layout, sites = self.restaurants(), len(self.stops)
        roots = layout.restaurants
        discounts, strengths = self.settings[layout.levels[:sites]].T
        customers, tables = self.tallies()
        totals = strengths + np.bincount(roots, customers)
        weights = (customers - discounts[roots] * tables) / totals[roots]
        backoffs = (strengths + discounts * np.bincount(roots, tables)) / totals
        return Fragments(self.rows, weights, customers, backoffs, self.stops)


def _tallies(histogram: Numbers, count: int) -> tuple[Vector, Vector]:
    numbers, sizes, tables = histogram.T
    customers = np.bincount(numbers, sizes * tables, count)
    return customers.astype(float), np.bincount(numbers, tables, count).astype(float)


class FragmentStage(Stage[GrammarState, Sample]):
    """Blocked Metropolis-Hastings. The grammar is an average over the second half of the sweeps."""

    name = "tsg"

    def __init__(
        self,
        treebank: Treebank,
        entries: Entries,
        best_cycle: Callable[[GrammarState, Step], GrammarState] | None = None,
    ) -> None:
        """`best_cycle` may choose an earlier cycle of split-merge than the last as the base."""
        self._treebank = treebank
        self._entries = entries
        self._best_cycle = best_cycle

    def start(self, below: GrammarState | None, step: Step) -> Sample:
        assert below is not None
        if self._best_cycle is not None and below.splits.cycles:
            below = self._best_cycle(below, step)
        layout = below.splits.layout(self._treebank.rules)
        words = self._entries.smoothed_weights(below.words.untied(self._entries), layout)
        base = Base(below, rule_weights(layout, below.rules, smooth=True), words)
        empty = Sample(
            base,
            marks=np.zeros(0, np.int16),
            rows=np.zeros((0, 4), np.int32),
            histogram=np.zeros((0, 3), np.int32),
            settings=np.tile(_BASE_ALONE, (len(layout.sizes), 1)),
            stops=np.full(len(layout.paths), _FIRST_STOP),
        )
        first, _ = self.swept(empty, step)
        return replace(first, settings=np.tile(_FIRST_SETTINGS, (len(layout.sizes), 1)))

    def iterate(self, state: Sample, step: Step) -> tuple[Sample, Measures]:
        random = step.random()
        state = replace(state, stops=resampled_stops(state, random))
        if step.iteration % _SWEEPS_PER_SETTINGS == 0:
            settings, _ = state.restaurants().resampled(state.settings, state.histogram, random)
            state = replace(state, settings=settings)
        state, sampler = self.swept(state, step)
        if _is_averaged(step):
            sample = state.fragments()
            average = state.average.averaged_with(sample) if state.average else sample
            state = replace(state, average=average)
        return state, self._measures(state, sampler)

    def swept(self, state: Sample, step: Step) -> tuple[Sample, Sampler]:
        """Redraw each tree's fragments, or draw its first, with the hyperparameters fixed."""
        table = table_of(state.rows, len(state.stops))
        franchise = state.restaurants().franchise(state.settings, state.histogram)
        sampler = Sampler(self.transform(state, table, np.ones(table.sites)), franchise)
        seated, marks = len(state.marks) > 0, Spool(np.int16)
        for number, shard in enumerate(self._treebank.shards):
            span = slice(len(marks), len(marks) + len(shard.symbols))
            own = np.array(state.marks[span]) if seated else np.zeros(len(shard.symbols), np.int16)
            sampler.sweep(shard, own, step.random(number), seated)
            marks.append(own)
        histogram = franchise.histogram()
        rows, numbers = in_use(table, _tallies(histogram, table.count)[0])
        histogram[:, 0] = numbers[histogram[:, 0]]
        return replace(state, marks=marks, rows=rows, histogram=histogram), sampler

    def transform(self, state: Sample, table: FragmentTable, backoffs: Vector) -> Transform:
        """The grammar, for trees whose words are the treebank's entries."""
        base = state.base
        layout = base.state.splits.layout(self._treebank.rules)
        entries, columns = base.words.shape
        return Transform(
            table,
            layout.table(base.rules),
            backoffs,
            state.stops,
            lexical=base.words.ravel(),
            anchors=np.ones(base.words.size, np.float32),
            word_starts=columns * np.arange(entries, dtype=np.int32),
            tag_starts=np.zeros_like(layout.sizes),
            word_numbers=self._treebank.entry_words,
        )

    def _measures(self, state: Sample, sampler: Sampler) -> Measures:
        measures = {"log_likelihood": sampler.log_likelihood}
        if (held_out := self._treebank.held_out) is not None:
            sample = state.fragments()
            grammar = self.transform(state, sample.table(), sample.backoffs)
            measures["dev_log_likelihood"] = float(grammar.log_likelihoods(held_out).sum())
        customers, _ = state.tallies()
        return measures | {
            "fragments": int(np.count_nonzero(customers)),
            "nodes_per_fragment": len(state.marks) / float(customers.sum()),
            "acceptance": sampler.accepted / sampler.trees,
        }


def _is_averaged(step: Step) -> bool:
    """Whether this is one of the evenly spaced samples of the second half, which end the stage."""
    to_go, half = step.iterations - step.iteration, math.ceil(step.iterations / 2)
    return to_go < half and to_go % math.ceil(half / _MOST_SAMPLES) == 0


def resampled_stops(state: Sample, random: np.random.Generator) -> Vector:
    """Draw from Beta posteriors, with a flat prior. Each table's fragment came from the base."""
    sites = len(state.stops)
    parts = table_of(state.rows, sites).as_parts(state.tallies()[1])
    went_on = np.bincount(state.rows[:, 1], parts[sites:], sites)
    return random.beta(1 + parts[:sites], 1 + went_on)
