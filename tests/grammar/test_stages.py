import itertools
from collections import Counter

import numpy as np
import pytest
from slow_grammar import annotations, plain, tensors, trees_in, trees_of
from support import TREES, json_lines

from unsupnlp.formats.reader import SentenceReader
from unsupnlp.grammar import stages
from unsupnlp.grammar.entries import Entries, padded_numbers
from unsupnlp.grammar.ladder import train
from unsupnlp.grammar.layout import Layout
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.training import Run, Step, Workers

STEP = Step(Workers(1), 0, 0, 1, 1)


def random_grammar(treebank, cycles, random, thin):
    """If `thin`, some subcategories are merged, and some are out of rules' supports."""
    layout = Layout.unsplit(treebank.rules)
    values = np.float32(np.arange(layout.starts[-1]) % 8 == 0)
    for _ in range(cycles):
        layout, values = layout.split(values, random, 0.9)
    if thin:
        paths = layout.paths - (layout.paths % 2) * (random.random(len(layout.paths)) < 0.4)
        layout, values, _ = layout.merged(values, paths.astype(np.int32), cycles)
        # No rule with two children keeps its right child's first subcategory.
        for rule in np.flatnonzero(treebank.rules.lefts):
            lefts, rights = np.diff(layout.support_offsets[2 * rule : 2 * rule + 3])
            rows = values[layout.starts[rule] : layout.starts[rule + 1]]
            rows.reshape(layout.sizes[treebank.rules.parents[rule]], -1)[
                :, : lefts * rights : rights
            ] = 0
        entries = len(layout.supports)
        layout, values, _ = layout.merged(values, layout.paths, cycles, 1e-9)
        assert len(layout.supports) < entries
    words = random.random((len(treebank.entry_tags), padded_numbers(layout).shape[1]), np.float32)
    return stages.Parameters(layout, values, words, np.arange(len(words)))


@pytest.mark.parametrize(
    ("cycles", "thin", "texts"),
    [
        (1, False, ["(S (NP (D a) (N b)) (VP (V c)))", "(S (A (B (N b))) (V c) (N b))"]),
        (2, False, ["(S (N a) (VP (V c)))", "(N a)"]),
        (4, False, ["(S (N a) (N b))"]),
        (2, True, ["(S (N a) (V c))"]),
    ],
)
def test_inside_outside_equals_listing_all_annotations(cycles, thin, texts):
    treebank = Treebank(trees_of(*texts))
    grammar = random_grammar(treebank, cycles, np.random.default_rng(1), thin)
    layout, (forest,) = grammar.layout, treebank.shards
    likelihoods, rule_counts, word_counts = grammar.scores(forest).expected_counts()
    weights, expected = tensors(layout, grammar.rules), Counter()
    for tree, likelihood in zip(trees_in(forest), likelihoods, strict=True):
        listed = annotations(
            tree, weights, lambda tag, word: grammar.words[word, : layout.sizes[tag]]
        )
        total = sum(weight for _, weight, _ in listed)
        assert likelihood == pytest.approx(np.log(total), abs=1e-4)
        for _, weight, used in listed:
            for event in used:
                expected[event] += weight / total
    rule_counts, word_counts = (
        tensors(layout, rule_counts),
        word_counts.reshape(grammar.words.shape),
    )
    for event, count in expected.items():
        found = rule_counts[event[0]][event[1:]] if len(event) == 4 else word_counts[event[1:]]
        assert found == pytest.approx(count, abs=1e-5)


def test_the_estimated_loss_is_the_true_one_for_a_category_that_a_tree_has_once():
    texts = ["(S (NP (D a) (N b)) (V c))", "(S (V c) (NP (N b)))", "(S (NP (D a) (N d)) (V e))"]
    treebank = Treebank(trees_of(*texts))
    grammar = random_grammar(treebank, 1, np.random.default_rng(0), False)
    layout, rules, (forest,) = grammar.layout, treebank.rules, treebank.shards
    symbol, shares = rules.labels.index("NP"), np.resize([0.3, 0.7], len(layout.paths))
    apart, merged = tensors(layout, grammar.rules), tensors(layout, grammar.rules)
    for rule, tensor in enumerate(merged):
        if rules.parents[rule] == symbol:
            tensor[:] = 0.3 * tensor[0] + 0.7 * tensor[1]

    def likelihood(weights):
        listed = (
            annotations(t, weights, lambda _, word: grammar.words[word]) for t in trees_in(forest)
        )
        return sum(np.log(sum(weight for _, weight, _ in each)) for each in listed)

    estimate = grammar.scores(forest).merge_losses(shares)[layout.firsts[symbol]]
    assert abs(estimate) > 0.01
    assert estimate == pytest.approx(likelihood(apart) - likelihood(merged), abs=1e-4)


def test_em_never_lowers_the_likelihood(tmp_path):
    options = plain(schedule="split:25,merge:10,smooth:2,split:25,merge:10")
    train(SentenceReader(str(TREES)), options, Run(trace=tmp_path / "t"))
    records = json_lines(tmp_path / "t")
    for old, new in itertools.pairwise(records):
        if old["stage"] == new["stage"] != "smooth":
            assert new["log_likelihood"] > old["log_likelihood"] - 0.01
    assert records[-1]["log_likelihood"] > records[1]["log_likelihood"] + 200


def test_a_planted_split_is_found_and_a_useless_one_merged_back():
    random = np.random.default_rng(0)
    texts = [
        f"(S (P {random.choice(['he', 'she'])}) (V {random.choice(['saw', 'met'])}) "
        f"(P {random.choice(['him', 'her'])}) (. .))"
        for _ in range(200)
    ]
    parser = train(trees_of(*texts), plain(cycles=1, merge=0.6))
    sizes = {parser.rules.name(s): n for s, n in enumerate(parser.grammars[0].layout.sizes)}
    assert (sizes["P"], sizes["V"], sizes["."]) == (2, 1, 1)
    right, wrong = parser.parse([["he", "saw", "her", "."], ["him", "saw", "she", "."]])
    assert np.log(1 / 16) < right.log_probability < np.log(1 / 8)  # unsplit, it is 1 / 32
    assert wrong.log_probability < right.log_probability - 3


def test_each_level_of_a_trained_grammar_is_a_distribution():
    treebank = Treebank(SentenceReader(str(TREES)))
    (grammar,) = train(SentenceReader(str(TREES)), plain(cycles=3)).grammars
    for level in (grammar, *map(grammar.projected, range(3))):
        totals = level.table.parent_totals()
        phrases = level.layout.firsts[treebank.rules.first_phrase]
        np.testing.assert_allclose([totals[1], *totals[phrases:]], 1, atol=1e-3)
        assert not totals[FIRST_TAG:phrases].any()
    assert grammar.frequencies[
        FIRST_TAG : grammar.layout.firsts[treebank.rules.first_phrase]
    ].sum() == (pytest.approx(Entries(treebank).counts.sum(), rel=1e-4))


def test_the_best_cycle_survives_a_checkpoint(tmp_path):
    def judge(parser, workers):
        return -abs(parser.grammars[0].layout.cycles - 1)

    def interrupt(parser, workers):
        if parser.grammars[0].layout.cycles == 3:
            raise KeyboardInterrupt
        return 0.0

    trees, options = list(SentenceReader(str(TREES))), plain(schedule="split:2,split:2,split:2")
    run = Run(checkpoint=tmp_path / "c", trace=tmp_path / "t")
    with pytest.raises(KeyboardInterrupt):
        train(trees, options, run, judge=judge, score=interrupt)
    (resumed,) = train(trees, options, run, judge=judge).grammars
    (whole,) = train(trees, options, judge=judge).grammars
    assert resumed.layout.cycles == 1
    np.testing.assert_array_equal(resumed.weights, whole.weights)
