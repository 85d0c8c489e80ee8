import gzip
import os
import subprocess
import sys
import unicodedata

import pytest
from support import ROOT, SAVED, json_lines, run, write

import unsupnlp
from unsupnlp.topics.graph_stage import GraphStage

TEXT = "the boat sails to the café\nships sail the river\na baker bakes bread\nsource target\n" * 3
PAIRS = [("boat", "ships"), ("sails", "sail"), ("baker", "shop keeper"), ("shop keeper", "café")]
GRAPH = "".join(f"{one}\t{other}\n" for one, other in PAIRS)


def topics(folder, graph, *options, status=0):
    text, path = write(folder, "text.txt", TEXT), write(folder, "graph.tsv", graph)
    length = [] if "--schedule" in options else ["--iterations", 30]
    return run("topics", text, "--graph", path, *length, *options, status=status)


def test_no_damping_is_lda(tmp_path):
    still = topics(tmp_path, GRAPH, "--damping", 0, "--save", tmp_path / "still").stdout
    text = tmp_path / "text.txt"
    assert run("topics", text, "--iterations", 30, "--save", tmp_path / "lda").stdout == still
    scores = [run("score", "topics", tmp_path / name, text).stdout for name in ("still", "lda")]
    assert scores[0] == scores[1]
    assert topics(tmp_path, GRAPH, "--damping", 0.5).stdout != still


def test_threads_loading_and_python_change_nothing(tmp_path):
    saved, text = tmp_path / "model", tmp_path / "text.txt"
    first = topics(tmp_path, GRAPH, "--threads", 1, "--chains", 2, "--save", saved).stdout
    assert topics(tmp_path, GRAPH, "--threads", 3, "--chains", 2).stdout == first
    assert topics(tmp_path, GRAPH, "--seed", 1, "--chains", 2).stdout != first
    assert run("topics", text, "--load", saved).stdout == first
    own = tmp_path / "own"
    unsupnlp.TopicModel.train(text, graph=iter(PAIRS), iterations=30, chains=2, save=own)
    assert own.read_bytes() == saved.read_bytes()


def test_an_interrupted_run_goes_on_with_its_own_graph_only(tmp_path, monkeypatch):
    def interrupted(stage, state, step):
        if step.iteration == 18:
            raise KeyboardInterrupt
        return iterate(stage, state, step)

    iterate, checkpoint = GraphStage.iterate, tmp_path / "checkpoint"
    whole = topics(tmp_path, GRAPH).stdout
    with monkeypatch.context() as patch:
        patch.setattr(GraphStage, "iterate", interrupted)
        with pytest.raises(KeyboardInterrupt):
            unsupnlp.TopicModel.train(
                tmp_path / "text.txt", graph=PAIRS, iterations=30, checkpoint=checkpoint
            )
    other = topics(tmp_path, "boat\triver\n", "--checkpoint", checkpoint, status=1)
    assert "graph" in other.stderr.splitlines()[-1]
    resumed = topics(tmp_path, GRAPH, "--checkpoint", checkpoint)
    assert "going on after graph iteration 17" in resumed.stderr
    assert resumed.stdout == whole


SAME_GRAPH = {
    "Windows": "\ufeff" + GRAPH.replace("\n", "\r\n").rstrip(),
    "gzip": gzip.compress(GRAPH.encode()),
    "case and NFD": unicodedata.normalize("NFD", GRAPH.upper()),
    "repeats and loops": "river\tRiver\n" + "".join(f"{b}\t{a}\n" for a, b in PAIRS[::-1]) + GRAPH,
    "comments and spaces": "# made by hand\n\n" + GRAPH.replace("\t", " \t ") + " \t\n",
    "a header and weights": "Source\tTarget\tWeight\n" + GRAPH.replace("\n", "\t0.5\n"),
    "quotation marks": "".join(f'"{one}"\t"{other}"\n' for one, other in PAIRS),
    "other words": GRAPH + "boat\tcanoe\nx\ty\n",
}


@pytest.mark.parametrize("name", SAME_GRAPH)
def test_other_ways_to_write_a_graph(name, tmp_path):
    assert topics(tmp_path, SAME_GRAPH[name]).stdout == topics(tmp_path, GRAPH).stdout


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ("", [], "graph.tsv: the graph has no edges"),
        ("boat\tships\nboat ships\n", [], "graph.tsv:2: an edge needs a tab"),
        ("\nboat\t\n", [], "graph.tsv:2: an edge needs a word on each side"),
        (GRAPH.encode("latin-1"), [], "graph.tsv:4: this is not utf-8"),
        ("x\ty\n", [], "graph.tsv: the graph has none of the text's words"),
        ("boat\tboat\n", [], "no two of the text's words within 3 steps"),
        ("boat\tx\nx\ty\ny\tz\nz\tships\n", [], "no two of the text's words within 3 steps"),
        (GRAPH, ["--damping", 1.5], "--damping is 1.5"),
        (GRAPH, ["--damping", "nan"], "--damping is nan"),
        (GRAPH, ["--model", "hdp"], "--graph is for LDA"),
        (GRAPH, ["--sampler", "vb"], "--graph has only the collapsed sampler"),
        (GRAPH, ["--schedule", "collapsed:2"], "the last stage must be graph"),
        (GRAPH, ["--schedule", "graph:2,collapsed:2"], "graph only last"),
    ],
)
def test_refusals(graph, options, message, tmp_path):
    assert message in topics(tmp_path, graph, *options, status=(1, 2)).stderr


def test_a_graph_is_for_training_and_is_never_overwritten(tmp_path):
    graph = write(tmp_path, "graph.tsv", GRAPH)
    for options, message in [
        (["--damping", 0.1], "--damping needs --graph"),
        (["--schedule", "graph:1"], "the stage graph needs --graph"),
        (["--load", SAVED / "topic-model-2.npz", "--graph", graph], "no meaning with --load"),
        (["--graph", graph, "-o", graph], "--graph"),
    ]:
        assert message in run("topics", *options, input=TEXT, status=(1, 2)).stderr
    assert graph.read_text() == GRAPH
    with pytest.raises(TypeError, match="item 2 is 'ab', and not two strings"):
        unsupnlp.TopicModel.train([TEXT], graph=[("a", "b"), "ab"])


def test_show_the_report_and_the_trace(tmp_path):
    saved, trace = tmp_path / "model", tmp_path / "trace"
    options = "--schedule", "vb:2,graph:20", "--gold", tmp_path / "text.txt", "--trace", trace
    topics(tmp_path, GRAPH, *options, "--save", saved)
    damping = json_lines(trace)[-1]["damping"]
    line = f"A graph links 6 of the words. With a damping of {damping:.3g}, "
    assert line in run("show", saved).stdout
    assert line in unsupnlp.load(saved).report()


def test_a_saved_model_keeps_what_its_graph_did():
    model = unsupnlp.load(SAVED / "topic-model-2.npz")
    assert model.spread.damping == 0.25
    assert model.spread.prior_weights.std() > 0
    assert model.table[:, : len(model.alpha)].sum(axis=0) == pytest.approx(1, abs=1e-5)


def test_the_wordnet_example_on_a_wordnet_of_three_synsets(tmp_path):
    (folder := tmp_path / "corpora" / "wordnet").mkdir(parents=True)
    for part in ("noun", "verb", "adj", "adv"):
        for name in (f"data.{part}", f"index.{part}", f"{part}.exc", "index.sense"):
            write(folder, name, "")
    write(folder, "lexnames", "00 noun.all 1\n")
    write(folder, "noun.exc", "geese goose\n")
    synsets = [
        "00000000 00 n 02 boat 0 ship 0 001 @ 00000100 n 0000 | it floats",
        "00000100 00 n 01 vessel 0 000 | it carries",
        "00000200 00 n 01 goose 0 000 | it honks",
    ]
    write(folder, "data.noun", "".join(f"{line:99}\n" for line in synsets))
    offsets = {"boat": 0, "ship": 0, "vessel": 100, "goose": 200}
    write(folder, "index.noun", "".join(f"{w} n 1 0 1 0 {n:08}\n" for w, n in offsets.items()))
    text = write(tmp_path, "text.txt", "Boats and geese.\nA ship, vessel, vessel, vessel.\n")
    command = [sys.executable, ROOT / "examples" / "wordnet_graph.py", text, "--skip", "1"]
    environment = os.environ | {"NLTK_DATA": str(tmp_path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout.splitlines() == [
        "boat\tboat.n.01",
        "boat.n.01\tvessel.n.01",
        "boats\tboat",
        "geese\tgoose",
        "goose\tgoose.n.01",
        "ship\tboat.n.01",
    ], result.stderr
    graph = write(tmp_path, "graph.tsv", result.stdout)
    assert unsupnlp.TopicModel.train(text, graph=graph, iterations=5).spread.linked_words == 2
