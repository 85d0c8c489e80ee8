"""The classifier's mathematics, against listing every tree and against finite differences."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from slow_grammar import derivation, parses, trees_of

from unsupnlp._ext.grammar.candidates import candidate_forest
from unsupnlp._ext.grammar.chart import PlainGrammar
from unsupnlp._ext.grammar.dense import adam_step, add_outer_products, embedded, product
from unsupnlp._ext.grammar.inside_outside import Scores
from unsupnlp._ext.grammar.lstm import Lstm
from unsupnlp._ext.grammar.spans import SpanChart, SpanLayer
from unsupnlp.formats.columns import offsets_of
from unsupnlp.grammar.guided import examples
from unsupnlp.grammar.guided.classifier import LikelySpans
from unsupnlp.grammar.guided.examples import Examples, gradients
from unsupnlp.grammar.guided.network import Dropout, Network, Sizes
from unsupnlp.grammar.guided.words import Described
from unsupnlp.grammar.layout import Layout
from unsupnlp.grammar.rules import NOTHING
from unsupnlp.grammar.treebank import Treebank

TREES = trees_of(
    "(S (X (A a) (B b)) (B a))",
    "(S (A b) (X (A a) (A b)))",
    "(S (A a) (B b) (X (B b)) (A c) (B c))",
    "(X (X (A b)) (S (X (B a))))",
    "(A a)",
    "( (B b) (X (A a) (B a)))",
)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


@pytest.mark.parametrize(("rows", "width"), [(1, 8), (7, 24), (70, 120)])
def test_products_agree_with_numpy(rows, width):
    left, right, other = normal(rows, 12), normal(12, width), normal(rows, width, seed=1)
    np.testing.assert_allclose(product(left, right), left @ right, atol=1e-4)
    np.testing.assert_array_equal(product(left[-1:], right), product(left, right)[-1:])
    np.testing.assert_array_equal(product(left, right[:, :8].copy()), product(left, right)[:, :8])
    out = right.copy()
    add_outer_products(left, other, out)
    np.testing.assert_allclose(out, right + left.T @ other, atol=1e-4)


def test_a_missing_feature_adds_no_embedding():
    table, features = normal(3, 8), np.array([[0, 2], [-1, 1], [-1, -1]], np.int32)
    np.testing.assert_allclose(embedded(table, features), [table[0] + table[2], table[1], [0] * 8])


def test_adam_follows_its_equations():
    weights, gradient, moments = normal(9), normal(9, seed=1), np.abs(normal(2, 9))
    mean, square = 0.9 * moments[0] + 0.1 * gradient, 0.99 * moments[1] + 0.01 * gradient**2
    expected = weights * (1 - 0.1 * 0.5) - 0.1 * mean / np.sqrt(square)
    adam_step(weights, moments, gradient, 0.1, 0.9, 0.99, 0.5)
    np.testing.assert_allclose(weights, expected, rtol=1e-4)


@pytest.mark.parametrize("backwards", [False, True])
def test_the_lstm_follows_its_equations(backwards):
    offsets = offsets_of([3, 1, 6, 2, 6, 4])
    inputs, biases, weights = normal(offsets[-1], 24), normal(24), normal(8, 24)
    found = Lstm(inputs.copy(), biases, weights, offsets, backwards).outputs
    for start, end in itertools.pairwise(offsets):
        cell = output = np.zeros(8)
        for token in range(start, end)[:: -1 if backwards else 1]:
            gates = 1 / (1 + np.exp(-(inputs[token] + biases + output @ weights)))
            keep, show, half = np.split(gates, 3)
            cell = keep * cell + (1 - keep) * (2 * half - 1)
            output = show * cell
            np.testing.assert_allclose(found[token], output, atol=1e-4)


def bracketings(start, end):
    if end == start + 1:
        return [[(start, end)]]
    return [
        [*left, *right, (start, end)]
        for middle in range(start + 1, end)
        for left, right in itertools.product(bracketings(start, middle), bracketings(middle, end))
    ]


def random_layer(lengths):
    """A layer, and each sentence's probability of each of its bracketings."""
    fences, widths, scorer = normal(sum(lengths) + len(lengths), 16), normal(3, 8), normal(8) / 3

    def score(start, end):
        state = fences[start, :8] + fences[end, 8:] + widths[min(end - start, 3) - 1]
        return float(state.clip(0) @ scorer)

    distributions = []
    for first, length in zip(offsets_of(np.add(lengths, 1)), lengths, strict=False):
        trees = bracketings(first, first + length)
        scores = {span: score(*span) for span in set(itertools.chain(*trees))}
        weights = np.exp([sum(map(scores.get, tree)) for tree in trees])
        distributions.append(dict(zip(map(frozenset, trees), weights / weights.sum(), strict=True)))
    return SpanLayer(fences, widths, scorer), distributions


def test_posteriors_of_spans_agree_with_listing_all_trees():
    lengths = [10, 1, 4, 2]
    layer, distributions = random_layer(lengths)
    expected = Counter()
    for tree, probability in itertools.chain(*(each.items() for each in distributions)):
        expected.update(dict.fromkeys(tree, probability))
    for threshold in 0, 0.1:
        spans, measures = SpanChart(layer, offsets_of(lengths)).likely_spans(threshold)
        found = dict(zip(map(tuple, spans.tolist()), measures[:, 0], strict=True))
        likely = {span: share for span, share in expected.items() if share >= threshold}
        assert found == pytest.approx(likely, rel=1e-3)


def test_the_candidates_weigh_each_parse_as_the_classifier_does():
    rules, lengths = Treebank(TREES).rules, [3, 1, 4]
    layer, distributions = random_layer(lengths)
    spans, measures = SpanChart(layer, offsets_of(lengths)).likely_spans(0)
    random = np.random.default_rng(0)
    bottoms = random.uniform(0.1, 1, (len(spans), len(rules.labels))).astype(np.float32)
    tops = random.uniform(0.1, 1, (len(spans), rules.first_intermediate)).astype(np.float32)
    places = {tuple(span): place for place, span in enumerate(spans.tolist())}

    def weight(tree, first, distribution):
        own_bottoms, own_tops = {}, {}
        for symbol, rule, start, end in derivation(rules, tree)[:-1]:
            is_unary = rule >= 0 and rules.lefts[rule] == NOTHING
            (own_tops if is_unary else own_bottoms)[first + start, first + end] = symbol
        return distribution[frozenset(own_bottoms)] ** 0.5 * math.prod(
            bottoms[places[span], symbol] ** (2 if symbol < rules.first_phrase else 0.7)
            * tops[places[span], own_tops.get(span, NOTHING)] ** 0.7
            for span, symbol in own_bottoms.items()
        )

    firsts = offsets_of(np.add(lengths, 1))
    expected = [
        sum(weight(tree, first, distribution) for tree in parses(rules, length))
        for first, length, distribution in zip(firsts, lengths, distributions, strict=False)
    ]
    grammar = PlainGrammar(rules, np.ones(len(rules.parents), np.float32))
    likely = LikelySpans(spans, measures, bottoms, tops)
    forest, is_parsed = candidate_forest(
        grammar, likely, offsets_of(lengths), 1e-20, (0.5, 0.7, 2), 10**5
    )
    layout = Layout.unsplit(rules)
    ones = np.zeros(layout.starts[-1], np.float32)
    ones[layout.starts[:-1]] = 1
    starts = np.zeros(sum(lengths), np.int32), np.zeros_like(layout.sizes)
    scores = Scores(forest, layout.table(ones), np.ones(1, np.float32), *starts)
    totals, posteriors = scores.edge_posteriors(0)
    assert is_parsed.all()
    np.testing.assert_allclose(totals, np.log(expected), atol=1e-4)
    # Every parse has 2 n - 1 spans, each with a top edge; n - 1 binary edges; and the root's.
    assert posteriors.sum() == pytest.approx(sum(3 * length - 1 for length in lengths), rel=1e-4)
    too_many = candidate_forest(grammar, likely, offsets_of(lengths), 1e-20, (1, 1, 1), 20)
    assert too_many[0] is None
    assert not too_many[1].any()


def test_examples_have_each_span_with_its_two_symbols():
    treebank = Treebank(TREES)
    name = treebank.rules.name
    tree = Examples(treebank, 3)[np.array([2])]
    assert [treebank.words[word] for word in tree.words] == ["b", "a"]
    assert [(i, j, name(bottom), name(top)) for i, j, bottom, top in tree.spans.tolist()] == [
        (0, 1, "A", "X"),
        (1, 2, "B", "S"),
        (0, 2, "X", ""),
    ]


@pytest.mark.parametrize("dropout", [0, 0.25])
def test_gradients_agree_with_finite_differences(dropout, monkeypatch):
    monkeypatch.setattr(examples, "_LEAST_ERROR", 0)
    treebank = Treebank(TREES)
    trees, network = (
        Examples(treebank, 10)[np.arange(6)],
        Network(treebank.rules, 8, Sizes(8, 2, 8, 16)),
    )
    count = len(trees.words)
    tokens = Described(np.arange(count, dtype=np.int32)[:, None].copy(), normal(count, 8, seed=1))
    weights, embeddings = 0.4 * normal(network.size), normal(count, 8)

    def run():
        dropping = Dropout(dropout, np.random.default_rng(0)) if dropout else None
        return gradients(network, weights, embeddings, tokens, trees, dropping)

    _, by_weight, by_token = run()
    parts = zip(network.named(weights).values(), network.named(by_weight).values(), strict=True)
    for values, gradient in [*parts, (embeddings, by_token)]:
        # A direction that is partly the gradient's gives a slope that rounding cannot hide.
        direction = gradient / np.linalg.norm(gradient) + normal(*values.shape) / values.size**0.5
        kept, losses = values.copy(), []
        for change in 2e-3, -2e-3:
            values[:] = kept + change * direction
            losses.append(run()[0])
        values[:] = kept
        slope = (losses[0] - losses[1]) / 4e-3
        assert slope == pytest.approx((gradient * direction).sum(), rel=0.02, abs=0.01)
