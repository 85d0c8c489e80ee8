import json

import pytest
from support import SAMPLE

from unsupnlp.corpus import Corpus
from unsupnlp.tagging import clusters, ladder
from unsupnlp.tagging.cluster_options import ClusterOptions
from unsupnlp.tagging.options import Options

CORPUS = Corpus.encode(map(str.split, SAMPLE.read_text().splitlines()))


def test_a_tagger_has_a_plain_row_for_each_tag():
    tagger = ladder.train(CORPUS, Options(5, iterations=2))
    rows = tagger.summary()
    assert json.loads(json.dumps(rows)) == rows
    assert {tuple(row) for row in rows} == {("tag", "share", "types", "words", "suffixes", "next")}
    assert [row["tag"] for row in rows] == tagger.tags
    assert sum(row["share"] for row in rows) == pytest.approx(1)


def test_a_clustering_has_a_plain_row_for_each_class():
    clustering = clusters.train(CORPUS, ClusterOptions(5))
    rows = clustering.summary()
    assert json.loads(json.dumps(rows)) == rows
    assert sum(row["types"] for row in rows) == len(CORPUS.words)
    assert all(set(clustering.look_up(row["words"])) == {row["class"]} for row in rows)
