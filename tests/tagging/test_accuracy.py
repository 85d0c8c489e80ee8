"""Floors on what the tagger and the clustering learn, against the tags of the bundled trees."""

import re
from collections import Counter

import pytest
from support import SAMPLE, TREES

from unsupnlp.corpus import Corpus
from unsupnlp.tagging import clusters, ladder
from unsupnlp.tagging.cluster_options import ClusterOptions
from unsupnlp.tagging.options import DEFAULT_TAGS
from unsupnlp.training import Run

LEAVES = [re.findall(r"\(([^\s()]+) ([^\s()]+)\)", tree) for tree in TREES.read_text().splitlines()]
SENTENCES = [[word for _, word in leaves] for leaves in LEAVES]
WORDS = [word for sentence in SENTENCES for word in sentence]
GOLD = [tag for leaves in LEAVES for tag, _ in leaves]
CORPUS = Corpus.encode([*map(str.split, SAMPLE.read_text().splitlines()), *SENTENCES])


def many_to_one(labels):
    best = Counter()
    for (label, _), count in Counter(zip(labels, GOLD, strict=True)).items():
        best[label] = max(best[label], count)
    return best.total() / len(GOLD)


def test_classes_dealt_by_frequency_are_far_below_the_floors():
    assert many_to_one([CORPUS.words.index(word) % DEFAULT_TAGS for word in WORDS]) < 0.55


def test_the_tagger_finds_parts_of_speech():
    """Five seeds reach from 0.83 to 0.88."""
    tagger = ladder.train(CORPUS, run=Run(seed=0, threads=1))
    assert many_to_one([tag for tags in tagger.tag(SENTENCES) for tag in tags]) > 0.81


@pytest.mark.parametrize("method", ["exchange", "brown"])
def test_word_classes_follow_parts_of_speech(method):
    """They reach 0.72 and 0.73. The default of 100 classes would score well here by chance."""
    clustering = clusters.train(CORPUS, ClusterOptions(DEFAULT_TAGS, method), Run(threads=1))
    assert many_to_one(clustering.look_up(WORDS)) > 0.69
