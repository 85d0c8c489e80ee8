import itertools
from collections import Counter
from math import log

import numpy as np
import pytest
from slow_hmm import steps_of
from support import SAMPLE, SAVED, json_lines, run

from unsupnlp._ext.tagging.merging import Merger
from unsupnlp._ext.tagging.partition import Partition
from unsupnlp.corpus import Corpus
from unsupnlp.tagging import cluster_stages
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.cluster_options import ClusterOptions
from unsupnlp.tagging.clusters import Clustering, train
from unsupnlp.training import Run

RANDOM = np.random.default_rng(0)
CORPUS = Corpus.encode(list(map(str, RANDOM.zipf(1.3, 6).clip(1, 24))) for _ in range(120))


def likelihood(classes):
    """Of the text, under the class bigram model that fits it best."""
    labels = [int(classes[token]) for token in CORPUS.tokens]
    pairs, sizes = Counter(steps_of(CORPUS, labels, -1)), Counter(labels + [-1] * len(CORPUS))
    steps = sum(count * log(count / sizes[first]) for (first, _), count in pairs.items())
    return steps + sum(
        n * log(n / sizes[c]) for n, c in zip(CORPUS.frequencies, classes, strict=True)
    )


def best_merge(classes, among):
    return max(
        likelihood(np.where(classes == a, b, classes)) for a, b in itertools.combinations(among, 2)
    )


def test_each_of_browns_merges_is_the_best_by_scoring_from_scratch():
    classes = np.hstack([np.full(len(CORPUS.words), 5), 6]).astype(np.uint16)
    merger = Merger(
        Partition(6, classes, Bigrams.count(CORPUS)),
        np.zeros((5, 5)),
        np.zeros((1, 2, 8), np.int64),
        0,
    )
    for word in range(len(CORPUS.words)):
        before = classes[:-1].astype(int)
        before[word] = 9
        merger.bring_in(word, word + 1)
        expected = best_merge(before, set(before) - {5}) if word >= 4 else likelihood(before)
        assert likelihood(classes[:-1]) == pytest.approx(expected)


def test_the_hierarchy_is_greedy_and_its_paths_are_a_prefix_code():
    clustering = train(CORPUS, ClusterOptions(6, "brown"))
    paths = np.array(clustering.names)[clustering.classes].astype(object)
    assert sum(2 ** -len(name) for name in clustering.names) == 1
    while len(set(paths)) > 2:
        numbers = np.unique(paths, return_inverse=True)[1]
        parents = [path[:-1] for path in set(paths) if path[-1] == "0" and path[:-1] + "1" in paths]
        merged = [
            np.array([p if path[:-1] == p else path for path in paths], object) for p in parents
        ]
        scores = [likelihood(np.unique(each, return_inverse=True)[1]) for each in merged]
        assert max(scores) == pytest.approx(best_merge(numbers, set(numbers)))
        paths = merged[np.argmax(scores)]


@pytest.mark.parametrize("init", [None, "random", "brown"])
def test_exchange_only_gains_and_reports_the_true_likelihood(init, tmp_path):
    clustering = train(
        CORPUS, ClusterOptions(4, init=init, iterations=8), Run(trace=tmp_path / "t")
    )
    values = [record["log_likelihood"] for record in json_lines(tmp_path / "t")[-8:]]
    assert values == sorted(values)
    assert values[-1] == pytest.approx(likelihood(clustering.classes))
    assert values[-1] > likelihood(np.arange(len(CORPUS.words)) % 4) + 5


@pytest.mark.parametrize("method", ["exchange", "brown"])
def test_the_command(method, tmp_path):
    options = "cluster", SAMPLE, "--classes", 20, "--method", method
    one, three = (run(*options, "--threads", n, "--save", tmp_path / "m").stdout for n in (1, 3))
    assert one == three == run("cluster", SAMPLE, "--load", tmp_path / "m").stdout
    rows = [line.split("\t") for line in one.splitlines()]
    classes = dict(rows) if method == "exchange" else {word: path for path, word, _ in rows}
    assert set(classes) == set(SAMPLE.read_text().split())
    assert classes["He"] == classes["They"] != classes["the"]
    assert len(set(classes.values())) == 20
    assert len(run("cluster", "--method", method, input="a\n").stdout.splitlines()) == 1
    assert "20 classes" in run("show", tmp_path / "m").stdout


def test_format_1_opens_and_has_its_classes():
    assert Clustering.load(SAVED / "clustering-1.npz").look_up(["the", "unseen"]) == ["01", "000"]


@pytest.mark.parametrize("threads", [2, 4])
def test_threads_share_brown_s_losses_and_change_no_merge(threads, monkeypatch):
    monkeypatch.setattr(cluster_stages, "_SLOTS_PER_THREAD", 1)
    monkeypatch.setattr(cluster_stages, "usable_cores", lambda: threads)
    corpus = Corpus.encode(line.split() for line in SAMPLE.read_text().splitlines())
    one, many = (train(corpus, ClusterOptions(22, "brown"), Run(threads=n)) for n in (1, threads))
    assert many.look_up(corpus.words) == one.look_up(corpus.words)
