import json
import math

import numpy as np
import pytest
from slow_topics import drawn_documents, likelihood

from unsupnlp.corpus import Corpus
from unsupnlp.errors import OptionError
from unsupnlp.formats.columns import Lists
from unsupnlp.topics import estimators, evaluation
from unsupnlp.topics.ladder import train
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.options import Options
from unsupnlp.topics.summary import topic_rows
from unsupnlp.training import Run

TOKENS = np.array([0, 1, 0, 2, 2], np.int32)


def tiny_model(classes):
    counts = np.array([[9, 1, 0], [2, 6, 1], [0, 2, 8]], np.float32)
    by_class = np.float32([[3], [9], [1]])[:, :classes]
    transitions = np.ones((classes + 2, classes + 2), np.float32)
    alpha = np.array([0.2, 0.5, 0.9])
    return TopicModel(["a", "b", "c"], counts, alpha, 0.1, by_class, transitions, {})


@pytest.mark.parametrize("classes", [0, 1])
def test_each_estimator_nears_the_exact_likelihood(classes):
    model, random = tiny_model(classes), np.random.default_rng(0)
    assert sum(likelihood(model, [word]) for word in range(3)) == pytest.approx(1)
    exact = math.log(likelihood(model, TOKENS))
    draws = estimators.prior_draws(model, random, 100_000)
    assert estimators.empirical(model, TOKENS, draws) == pytest.approx(exact, abs=0.01)
    assert estimators.left_to_right(model, TOKENS, random, 100_000) == pytest.approx(
        exact, abs=0.01
    )
    first = likelihood(model, TOKENS[:2])
    completed = sum(math.log(likelihood(model, [*TOKENS[:2], word]) / first) for word in TOKENS[2:])
    assert estimators.completion(model, TOKENS, random, 100_000) == pytest.approx(
        completed, abs=0.01
    )


@pytest.mark.parametrize("classes", [0, 1])
def test_proportions_are_near_the_posterior_mean(classes):
    model, document = tiny_model(classes), [*"abaccaaaAaab", "unseen"]
    found, empty = model.proportions([document, []])
    mean = model.mixtures().posterior_mean(
        model.encoded(Lists.of([document])).tokens, 50_000, np.random.default_rng(0)
    )
    np.testing.assert_allclose(found, mean, atol=0.03)
    np.testing.assert_allclose(empty, model.alpha / model.alpha.sum(), rtol=1e-6)


def test_scores_do_not_depend_on_the_batches():
    documents = [list("abcab"[: number % 6]) for number in range(40)]

    def perplexities(size):
        found = evaluation.Evaluation(tiny_model(0))
        with Run().step() as step:
            for start in range(0, len(documents), size):
                found.add(Lists.of(documents[start : start + size]), step)
        return found.perplexities()

    assert perplexities(3) == perplexities(40)


def test_npmi_counts_the_documents_that_two_words_share():
    found = evaluation.Evaluation(tiny_model(0), estimators=[])
    with Run().step() as step:
        found.add(Lists.of([["a", "b"], ["a", "b", "b"], ["unseen"]]), step)
        found.add(Lists.of([["b", "c"], ["c"]]), step)
    ab, bc = math.log(0.5 / (0.5 * 0.75)) / math.log(2), math.log(0.25 / (0.75 * 0.5)) / math.log(4)
    assert found.npmi() == pytest.approx((ab + (ab + bc - 1) / 3 + bc) / 3)
    assert (found.documents, found.tokens, found.unknown) == (5, 8, 1)


def test_accuracy_is_that_of_leaving_each_document_out():
    random = np.random.default_rng(0)
    proportions = random.dirichlet(np.ones(6), 40)
    labels = np.where(random.random(40) < 0.6, proportions[:, :3].argmax(axis=1), 0)
    features, right = np.column_stack([np.sqrt(proportions), np.ones(40)]), 0
    for out in range(40):
        x, y = np.delete(features, out, 0), np.eye(3)[np.delete(labels, out)]
        right += (
            features[out] @ np.linalg.solve(x.T @ x + 0.1 * np.eye(7), x.T @ y)
        ).argmax() == labels[out]
    found = evaluation.accuracies(proportions, list(map(str, labels)))
    assert found == {"accuracy": right * 2.5, "majority_accuracy": np.bincount(labels).max() * 2.5}


def sources(model):
    return [{word.split("_")[0] for word in row["words"]} for row in topic_rows(model)]


@pytest.mark.parametrize("sampler", ["collapsed", "uncollapsed", "vb"])
def test_it_finds_the_topics_and_their_proportions(sampler):
    documents, proportions = drawn_documents(4)
    model = train(Corpus.encode(documents), Options(4, sampler=sampler, iterations=60))
    order = [int(source[1]) for (source,) in sources(model)]
    assert np.abs(model.proportions(documents) - proportions[:, order]).mean() < 0.03
    assert model.alpha.mean() == pytest.approx(0.15, rel=0.35)


@pytest.mark.parametrize(("start", "topics"), [(2, 5), (None, 3), (None, 6)])
def test_hdp_finds_the_number_of_topics(start, topics):
    model = train(Corpus.encode(drawn_documents(topics)[0]), Options(start, "hdp"))
    assert sorted(map(sorted, sources(model))) == [[f"t{k}"] for k in range(topics)]


def test_a_word_that_is_everywhere_is_likely_and_not_telling():
    counts, none = np.float32([[90, 90], [10, 0], [0, 9]]), np.zeros((3, 0), np.float32)
    model = TopicModel(["the", "cat", "tax"], counts, np.ones(2), 0.1, none, np.zeros((2, 2)), {})
    assert [row["likeliest_words"][0] for row in model.summary()] == ["the", "the"]
    assert [row["words"][0] for row in model.summary()] == ["cat", "tax"]


def test_the_summary_has_plain_rows_for_topics_and_classes(tmp_path):
    model = tiny_model(1)
    rows = model.summary()
    assert json.loads(json.dumps(rows)) == rows
    assert [(row["kind"], row["number"], row["tokens"]) for row in rows] == [
        ("topic", 0, 11),
        ("topic", 1, 9),
        ("topic", 2, 9),
        ("class", 0, 13),
    ]
    assert all(row.keys() == rows[0].keys() for row in rows)
    assert sum(row["share"] for row in rows) == pytest.approx(1)
    assert rows[-1]["words"] == ["b", "a", "c"]
    model.save(tmp_path / "model")
    assert TopicModel.load(tmp_path / "model").summary() == rows


def test_errors_name_keywords():
    with pytest.raises(OptionError, match="`classes` is for `model='syntax'`"):
        train(Corpus.encode([["a"]]), Options(classes=3))
    with pytest.raises(OptionError, match="`model='hdp'` has only the collapsed sampler"):
        Options(model="hdp", sampler="vb")


def test_function_words_go_to_classes():
    random = np.random.default_rng(0)
    documents = [
        [
            w
            for word in own
            for w in (random.choice(["of", "in", ","]), random.choice(["the", "a"]), word)
        ]
        for own in drawn_documents(3, length=30)[0]
    ]
    model = train(Corpus.encode(documents), Options(3, "syntax", iterations=50))
    assert sorted(map(sorted, sources(model))) == [["t0"], ["t1"], ["t2"]]
    assert model.sizes.sum() > 0.9 * 120 * 30
