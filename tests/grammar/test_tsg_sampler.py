"""The sampler of fragments, beside the exact posterior of tiny treebanks."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from slow_fragments import NO_CHILD, Base, derivations, spelled
from slow_grammar import trees_in, trees_of
from slow_restaurant import all_seatings, normalized, seating_of

from unsupnlp._ext.grammar.segmentation import Sampler
from unsupnlp.grammar import stages
from unsupnlp.grammar.entries import Entries
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.grammar.tsg.fragments import table_of
from unsupnlp.grammar.tsg.stage import FragmentStage, resampled_stops
from unsupnlp.training import Step, Workers

# A tree that repeats its own fragments is where the proposal is furthest from the posterior.
REPEATING = "(X (X (A a) (A a)) (A a))", "(X (A a) (A b))"
SMALL = "(X (A a) (A a))", "(A b)"


def step_at(iteration):
    return Step(Workers(1), 0, 0, iteration, 100)


class Case:
    """A treebank with a first sample, and uneven hyperparameters."""

    def __init__(self, texts, split=False):
        treebank = Treebank(trees_of(*texts))
        entries = Entries(treebank)
        below = stages.TreebankStage(treebank, entries).start(None, step_at(0))
        if split:
            below = stages.SplitStage(treebank, entries, None).start(below, step_at(0))
        self.treebank, self.stage = treebank, FragmentStage(treebank, entries)
        self.layout = layout = below.splits.layout(treebank.rules)
        random = np.random.default_rng(0)
        self.state = replace(
            self.stage.start(below, step_at(0)),
            settings=random.uniform([0.05, 0.1], [0.2, 0.5], (len(layout.sizes), 2)),
            stops=random.uniform(0.3, 0.8, len(layout.paths)),
        )
        self.base = Base(layout, self.state.base.rules, self.lexical, self.state.stops)
        # Each word has one tag, so entries are in the order of words.
        assert (treebank.entry_words == np.arange(len(treebank.words))).all()

    def lexical(self, subcategory, word):
        first = self.layout.firsts[self.layout.symbols[subcategory]]
        return self.state.base.words[word, subcategory - first]

    def describe(self, fragment):
        discount, strength = self.state.settings[self.layout.symbols[fragment[0]]]
        return fragment[0], discount, strength, self.base.probability(fragment), []

    def posterior(self):
        """Of each seating, from every derivation of each tree."""
        joint, (shard,) = Counter(), self.treebank.shards
        by_tree = [derivations(self.layout, tree) for tree in trees_in(shard)]
        for chosen in itertools.product(*by_tree):
            joint.update(all_seatings(itertools.chain(*chosen), self.describe))
        return normalized(joint)

    def seating(self, state):
        return seating_of(state.histogram, spelled(state.rows, self.layout).__getitem__)


def misfit(exact, seen):
    """Pearson's chi-squared for each degree of freedom: 1 for independent draws from `exact`."""
    assert seen.keys() <= exact.keys()
    expected, observed = Counter(), Counter()
    for seating, probability in exact.items():
        cell = seating if probability * seen.total() > 20 else "rare"
        expected[cell] += probability * seen.total()
        observed[cell] += seen[seating]
    terms = [(observed[cell] - count) ** 2 / count for cell, count in expected.items()]
    return sum(terms) / (len(terms) - 1)


@pytest.mark.parametrize(("texts", "split"), [(REPEATING, False), (SMALL, True)])
def test_the_kernel_draws_seatings_from_the_exact_posterior(texts, split):
    case = Case(texts, split)
    state, (shard,) = case.state, case.treebank.shards
    table = table_of(state.rows, len(state.stops))
    franchise = state.restaurants().franchise(state.settings, state.histogram)
    sampler = Sampler(case.stage.transform(state, table, np.ones(table.sites)), franchise)
    marks, random, histograms = state.marks[:], np.random.default_rng(1), Counter()
    for _ in range(15_000):
        sampler.sweep(shard, marks, random, True)
        histograms[franchise.histogram().tobytes()] += 1
    names, seen = spelled(table.rows(), case.layout), Counter()
    for histogram, count in histograms.items():
        rows = np.frombuffer(histogram, np.int32).reshape(-1, 3)
        seen[seating_of(rows, names.__getitem__)] += count
    assert sampler.accepted < 0.99 * sampler.trees
    assert misfit(case.posterior(), seen) < 1.8


def test_the_stage_carries_its_sample_from_sweep_to_sweep():
    case = Case(["(X (A a))", "(X (A a))"])
    case.state.settings[:, 1] = 3  # so that successive samples are nearly independent
    state, seen = case.state, Counter()
    for iteration in range(600):
        state, _ = case.stage.swept(state, step_at(iteration))
        seen[case.seating(state)] += 1
    assert misfit(case.posterior(), seen) < 3


def test_stops_are_drawn_from_their_posterior():
    case = Case(REPEATING * 3)
    state, _ = case.stage.swept(case.state, step_at(1))
    counts = np.ones((len(state.stops), 2))

    def count(fragment, tables):
        for child in fragment[2:]:
            if child != NO_CHILD:
                counts[child[0], int(len(child) > 1)] += tables
                count(child, tables)

    for fragment, sizes in case.seating(state):
        count(fragment, len(sizes))
    random = np.random.default_rng(0)
    means = np.mean([resampled_stops(state, random) for _ in range(1000)], axis=0)
    assert len(np.unique(counts)) > 2
    assert means[1:] == pytest.approx((counts[:, 0] / counts.sum(axis=1))[1:], abs=0.03)


def test_a_samples_grammar_is_its_restaurants_prediction():
    case = Case(REPEATING * 2, split=True)
    seating, fragments = case.seating(case.state), case.state.fragments()
    names = spelled(fragments.rows, case.layout)
    for number in range(len(fragments.stops), len(names)):
        name = names[number]
        backoff = fragments.backoffs[name[0]] * case.base.probability(name)
        expected = sum(all_seatings([name], case.describe, seating).values())
        assert fragments.weights[number] + backoff == pytest.approx(expected)


def test_an_average_has_each_fragments_mean_weight():
    case = Case(REPEATING * 2)
    samples = [case.stage.swept(case.state, step_at(n))[0].fragments() for n in range(3)]

    def weights(fragments):
        names = spelled(fragments.rows, case.layout)
        return Counter(dict(zip(names, fragments.weights, strict=True)))

    average = samples[0].averaged_with(samples[1]).averaged_with(samples[2])
    total = sum(map(weights, samples), Counter())
    assert +weights(average) == pytest.approx({name: each / 3 for name, each in total.items()})
    assert average.backoffs == pytest.approx(np.mean([each.backoffs for each in samples], axis=0))
