import json

import numpy as np
import pytest
from slow_topics import drawn_documents
from support import SAMPLE, SAVED, conllu, json_lines, run, write

from unsupnlp.formats.documents import DocumentReader
from unsupnlp.topics import stage, variational
from unsupnlp.topics.model import TopicModel

DOCUMENTS, PROPORTIONS = drawn_documents(3, count=40)
TEXT = "".join(" ".join(words) + "\n" for words in DOCUMENTS)
KINDS = [
    [],
    ["--sampler", "uncollapsed"],
    ["--sampler", "vb", "--init", "random"],
    ["--model", "syntax"],
]


@pytest.mark.parametrize(
    "kind", [*KINDS, ["--schedule", "vb:2,collapsed:2,vb:2,uncollapsed:2,hdp:12"]]
)
def test_threads_loading_and_a_checkpoint_change_nothing(kind, tmp_path, monkeypatch):
    for module in (stage, variational):
        monkeypatch.setattr(module, "SHARD_TOKENS", 500)
    command = (
        "topics",
        SAMPLE,
        "--topics",
        5,
        *kind,
        *["--iterations", 14] * ("--schedule" not in kind),
    )
    first = run(
        *command, "--threads", 1, "--save", tmp_path / "m", "--checkpoint", tmp_path / "c"
    ).stdout
    assert run(*command, "--threads", 3).stdout == first
    assert run(*command, "--checkpoint", tmp_path / "c").stdout == first
    assert run("topics", SAMPLE, "--load", tmp_path / "m").stdout == first
    rows = np.array([line.split("\t") for line in first.splitlines()], float)
    assert len(rows) == len(SAMPLE.read_text().splitlines())
    np.testing.assert_allclose(rows.sum(axis=1), 1, atol=1e-4)


def test_a_folder_gives_what_its_files_would_as_lines(tmp_path):
    for number, words in enumerate([*DOCUMENTS, []]):
        write(tmp_path, f"{number:02}.txt", "\n".join(words))
    options = "--iterations", 5
    assert (
        run("topics", tmp_path, *options).stdout
        == run("topics", *options, input=TEXT + "\n").stdout
    )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("p.txt", "One dog. Two,\n\nthree.\n", ["One dog . Two ,", "", "three ."]),
        ("s.conllu", conllu("a b", "c"), ["a b", "c"]),
        (
            "d.conllu",
            "# newdoc\n" + conllu("a", "b") + "# newdoc id = 2\n" + conllu("c"),
            ["a b", "c"],
        ),
        ("d.conll", "-DOCSTART- X\n\na X\n\nb X\n\n-DOCSTART- X\n\nc X\n", ["a b", "c"]),
    ],
)
def test_what_a_document_is(name, text, expected, tmp_path):
    assert list(map(" ".join, DocumentReader(str(write(tmp_path, name, text))))) == expected


def test_words_that_are_left_out(tmp_path):
    options = (
        "--min-count",
        2,
        "--stop-words",
        write(tmp_path, "stop", "THE\nof\n"),
        "--iterations",
        1,
    )
    run("topics", *options, "--save", tmp_path / "m", input="The Dog , a cat ,\nthe dog of a\n")
    assert TopicModel.load(tmp_path / "m").words == ["a", "dog"]
    assert "no words are left" in run("topics", *options, input="the , the\n", status=1).stderr


def test_scores(tmp_path):
    text, model = write(tmp_path, "text", TEXT), tmp_path / "m"
    files = "--save", model, "--gold", text, "--trace", tmp_path / "trace"
    run("topics", text, "--topics", 3, "--iterations", 15, *files)
    labels = write(tmp_path, "labels", "".join(f"k {k}\n" for k in PROPORTIONS.argmax(axis=1)))
    command = "score", "topics", model, text, "--json", "--labels", labels
    found = json.loads(output := run(*command, "--threads", 1).stdout)
    assert run(*command, "--threads", 3).stdout == output
    assert 12 < found["completion_perplexity"] < found["left_to_right_perplexity"] < 24
    assert found["completion_perplexity"] == json_lines(tmp_path / "trace")[-1]["score"]
    assert found["accuracy"] > 85 > found["majority_accuracy"]
    assert "1 labels" in run(*command[:-1], write(tmp_path, "one", "a\n"), status=1).stderr
    assert (
        "none of the model's words"
        in run("score", "topics", model, "-", input="x\n", status=1).stderr
    )


def test_a_released_model_opens():
    output = run(
        "topics", "--load", SAVED / "topic-model-1.npz", input="the river and the boat\n"
    ).stdout
    assert list(map(float, output.split())) == pytest.approx(
        [0.999995, 0.000002, 0.000002], abs=1e-4
    )
    assert "3 topics, 4 classes" in run("show", SAVED / "topic-model-1.npz").stdout
