import json
import re

import pytest
from support import SAMPLE, SAVED, TREES, conllu, json_lines, run, spawn, write

from unsupnlp.grammar import treebank

PLAIN = "--model", "split-merge"
MODEL = "--load", SAVED / "grammar-1.npz"


def test_threads_change_no_byte(tmp_path, monkeypatch):
    monkeypatch.setattr(treebank, "_SHARD_NODES", 200)
    outputs = []
    for threads in (1, 3):
        model = tmp_path / str(threads)
        run("grammar", TREES, "--cycles", 2, "--grammars", 2, "--save", model, "--threads", threads)
        outputs.append(
            (model.read_bytes(), run("parse", "--load", model, SAMPLE, "--threads", threads).stdout)
        )
    assert outputs[0] == outputs[1]
    assert run("convert", "--to", "text", input=outputs[0][1]).stdout == SAMPLE.read_text()


def test_held_out_trees_choose_the_cycle_and_stop_iterating(tmp_path):
    lines = TREES.read_text().splitlines(keepends=True)
    dev = write(tmp_path, "dev", "".join(lines[::4]) + "(X (NEW a) (NN b))\n")
    files = "--dev", dev, "-o", tmp_path / "m", "--trace", tmp_path / "t"
    messages = run(
        "grammar",
        *PLAIN,
        "--cycles",
        3,
        *files,
        input="".join(sorted(set(lines) - set(lines[::4]))),
    ).stderr
    scores = [float(score) for score in re.findall(r"held-out F1 (\S+)", messages)]
    parsed = run("parse", "--load", tmp_path / "m", dev).stdout
    f1 = json.loads(run("score", "trees", dev, "-", "--json", input=parsed).stdout)["f1"]
    assert (len(scores), f1) == (3, pytest.approx(max(scores), abs=0.01))
    records = json_lines(tmp_path / "t")
    assert all(record["dev_log_likelihood"] < 0 for record in records)
    assert sum(record["stage"] == "split" for record in records) < 3 * 35


def test_gold_scores_the_trace(tmp_path):
    run(
        "grammar",
        TREES,
        *PLAIN,
        "--schedule",
        "split:2",
        "--gold",
        TREES,
        "--trace",
        tmp_path / "t",
    )
    assert [record["score"] > 80 for record in json_lines(tmp_path / "t")] == [True] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "name one file"),
        (["-o", "m", "--cycles", 99], "0 to 8"),
        (["-o", "m", "--schedule", "merge:1"], "only after split"),
    ],
)
def test_bad_usage(options, message):
    assert message in run("grammar", TREES, *options, status=2).stderr


def test_one_record_out_for_each_in(tmp_path):
    text = "He liked :) it\n\n(\n"
    trees = run("parse", *MODEL, "--scores", tmp_path / "s", "--no-tokenize", input=text).stdout
    assert run("convert", "--to", "text", input=trees).stdout == text
    assert [float(line) < 0 for line in (tmp_path / "s").read_text().splitlines()] == [
        True,
        False,
        True,
    ]


def test_tags_in_and_out():
    output = run("parse", *MODEL, "--to", "conllu", input=conllu("He/X ran/Y")).stdout
    assert output == conllu("He/X/PRP ran/Y/VBD")
    assert "(NN He) (Q ran)" in re.sub(
        r"\)+ (\(\S+ )*\(Q",
        ") (Q",
        run("parse", *MODEL, "--gold-tags", input=conllu("He/_/NN ran/_/Q")).stdout,
    )
    assert "needs tags" in run("parse", *MODEL, "--gold-tags", input="He ran\n", status=1).stderr


def test_draw_and_show():
    drawn = run("parse", *MODEL, "--draw", input="He waited .\n").stdout.splitlines()
    assert (drawn[0].strip(), drawn[-2].split()) == ("ROOT", ["He", "waited", "."])
    assert re.search(
        r"\nDT: \d subcategor\w+\n  \d+ +\d+  .*the", run("show", MODEL[1]).stdout, re.I
    )


def test_it_answers_a_pipe_line_by_line():
    with spawn("parse", *MODEL, "--no-tokenize") as process:
        for _ in range(2):
            process.stdin.write(b"He ran .\n")
            process.stdin.flush()
            assert process.stdout.readline().startswith(b"(ROOT (S ")
