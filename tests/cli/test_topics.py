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


def test_a_file_that_starts_like_a_table_or_a_tree_is_text_like_the_rest_of_its_folder(tmp_path):
    texts = ["1\tIntroduction\n", "(a (see below) b)\n", "one\n", "two\n"]
    for number, text in enumerate(texts):
        write(tmp_path, f"{number}.txt", text)
    write(tmp_path, "9.conllu", conllu("c d"))
    assert list(DocumentReader(str(tmp_path))) == [*map(str.split, texts), ["c", "d"]]


def test_a_folder_of_trees_needs_no_extensions(tmp_path):
    for word in "ab":
        write(tmp_path, word, f"(S (NN {word}))\n")
    assert list(DocumentReader(str(tmp_path))) == [["a"], ["b"]]


def test_a_released_model_opens():
    text = "the river and the boat\nAnna sells bread in her shop\nxyzzy\n"
    result = run("topics", "--load", SAVED / "topic-model-1.npz", input=text)
    expected = [0.4926, 0.3158, 0.1916, 0.2038, 0.5225, 0.2737, *[1 / 3] * 3]
    assert list(map(float, result.stdout.split())) == pytest.approx(expected, abs=1e-3)
    assert "left out: 1 of 12" in result.stderr
    assert "given the prior's mean: 1" in result.stderr
    assert "3 topics, 4 classes" in run("show", SAVED / "topic-model-1.npz").stdout


@pytest.mark.parametrize(
    "trainer",
    [
        ["topics", "--alpha", 1, "--no-tokenize"],
        ["topics", "--alpha", 1],
        ["lm", "--no-tokenize"],
        ["lm"],
        ["lm", "--unit", "characters", "--tokenize"],
    ],
)
def test_a_model_splits_new_text_as_its_own_was_split(trainer, tmp_path):
    lines = ["a well-known boat\n", "She said: no.\n", "It sank, alas.\n"]
    model = tmp_path / "m"
    trained = run(*trainer, "--iterations", 2, "--save", model, input="".join(lines)).stdout
    assert "".join(run(trainer[0], "--load", model, input=x).stdout for x in lines) == trained
