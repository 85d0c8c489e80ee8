import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import SAMPLE, SAVED, conllu, json_lines, run, write

from unsupnlp.tagging import text
from unsupnlp.tagging.options import SAMPLERS

QUICK = "--schedule", "classes:2,lexicon:4,collapsed:4"


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_threads_and_loading_change_no_byte(sampler, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_SHARD_TOKENS", 300)
    options = "tag", SAMPLE, "--schedule", f"classes:2,lexicon:4,{sampler}:6"
    one, three = (run(*options, "--threads", n, "--save", tmp_path / str(n)).stdout for n in (1, 3))
    assert one == three == run("tag", SAMPLE, "--load", tmp_path / "1").stdout
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert run(*options, "--seed", 1).stdout != one


def test_any_stage_can_follow_any_other(tmp_path):
    stages = ["lexicon", "classes", "em", "em", "blocked", "collapsed", "vb", "em", "uncollapsed"]
    schedule = ",".join(f"{stage}:2" for stage in stages)
    run("tag", SAMPLE, "--schedule", schedule, "--trace", tmp_path / "t")
    assert [record["stage"] for record in json_lines(tmp_path / "t")][::2] == stages


def test_text_becomes_valid_conllu(tmp_path):
    run("tag", *QUICK, "-o", tmp_path / "o.conllu", input="a b .\n\n# _ 1/2\n")
    lines = (tmp_path / "o.conllu").read_text().splitlines()
    assert [line for line in lines if "sent_id" in line] == ["# sent_id = 1", "# sent_id = 3"]
    validator = Path(sys.executable).with_name("udvalidate")
    subprocess.run([validator, "--lang", "ud", "--level", "1", tmp_path / "o.conllu"], check=True)


@pytest.mark.parametrize(("options", "column"), [([], 4), (["--column", "misc"], 9)])
def test_one_column_changes_and_the_inputs_tags_are_not_used(options, column):
    def tagged(source):
        output = run("tag", *QUICK, *options, input=source).stdout
        rows = [[line.split("\t") for line in text.splitlines()] for text in (source, output)]
        tags = [[row.pop(column) for row in table if len(row) == 10] for table in rows]
        assert rows[0] == rows[1]
        return tags[1]

    tags = tagged("# c\n" + conllu("a/X/x b/Y/y", "cafe\u0301/X/x a/Y/z"))
    assert tags == tagged(conllu("a b", "café a"))
    assert all(map(str.isdecimal, tags))


def test_gold_scores_the_trace_and_changes_nothing(tmp_path):
    plain = run("tag", SAMPLE, *QUICK).stdout
    gold = write(tmp_path, "gold", run("tag", SAMPLE, "--tags", 5, "--to", "tagged").stdout)
    assert run("tag", SAMPLE, *QUICK, "--gold", gold, "--trace", tmp_path / "t").stdout == plain
    scores = json.loads(run("score", "tags", gold, "-", "--json", input=plain).stdout)
    last = json_lines(tmp_path / "t")[-1]
    assert last["score"] == pytest.approx(scores["many_to_one"])
    assert {"stage", "iteration", "log_likelihood", "seconds", "changed"} < set(last)
    assert "the word is" in run("tag", "--gold", gold, input="x\n", status=1).stderr


def test_a_long_sentence_is_answered_and_counted():
    result = run("tag", *QUICK, "--max-length", 3, "--to", "tagged", input="a b\n\nc d e f g\n")
    assert [len(line.split()) for line in result.stdout.splitlines()] == [2, 0, 5]
    assert "left out of training, and tagged in pieces: 1" in result.stderr


def test_unlabelled_text_is_learned_from_and_not_written():
    line = "He blorked the door .\n"
    together = run("tag", *QUICK, "--to", "tagged", input=line + SAMPLE.read_text()).stdout
    apart = run("tag", *QUICK, "--to", "tagged", "--unlabelled", SAMPLE, input=line).stdout
    assert apart == together.splitlines(keepends=True)[0]


def test_unlabelled_text_has_its_own_format_and_its_long_sentences_are_counted(tmp_path):
    options = "tag", *QUICK, "--from", "tagged", "--to", "tagged", "--max-length", 4
    plain = write(tmp_path, "plain", "the dog ran\na cat sat\na b c d e\n")
    tagged = write(tmp_path, "tagged", "the/D dog/N ran/V\na/D cat/N sat/V\n")
    one = run(*options, "--unlabelled", plain, "--save", tmp_path / "1", input="a/D dog/N\n")
    run(*options, "--unlabelled", tagged, "--save", tmp_path / "2", input="a/D dog/N\n")
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    assert "plain: sentences of over 4 words, left out: 1" in one.stderr


@pytest.mark.parametrize("ladder", [("--sampler", "type"), ("--schedule", "classes:1,type:1")])
def test_the_type_sampler_takes_no_priors(ladder):
    assert "its own priors" in run("tag", SAMPLE, *ladder, "--alpha", 1, status=2).stderr


def test_confidence_joins_what_misc_has():
    options = "tag", "--load", SAVED / "tagger-1.npz", "--confidence"
    once = run(*options, input="He opened the door.\n").stdout
    assert re.search(r"\tdoor\t.*\tSpaceAfter=No\|Confidence=(0\.9..|1\.000)\n", once)
    assert run(*options, input=once).stdout == once
    assert "MISC" in run(*options, "--to", "tagged", input="a\n", status=2).stderr


def test_the_likeliest_chain_is_kept(tmp_path):
    options = "tag", SAMPLE, "--schedule", "lexicon:5,collapsed:12", "--trace", tmp_path / "t"
    gold = write(tmp_path, "gold", run(*options).stdout)
    results = [run(*options, "--chains", 4, "--gold", gold, "--threads", n) for n in (1, 3)]
    assert results[0].stdout == results[1].stdout
    assert re.search(r"agree on \d\d\.\d%.*\nR-hat", results[0].stderr)
    ends = [record for record in json_lines(tmp_path / "t") if record["iteration"] == 12]
    best = max(ends, key=lambda record: record["log_likelihood"])
    scores = json.loads(run("score", "tags", gold, "-", "--json", input=results[0].stdout).stdout)
    assert sorted(record.get("chain", 0) for record in ends) == [0, 1, 2, 3, 4]  # 0: the consensus
    assert len({record["score"] for record in ends}) == 5
    assert scores["many_to_one"] == pytest.approx(best["score"])


@pytest.mark.parametrize(
    "options", [("--tags", "auto"), ("--tags", "4,12,8"), ("--init", "type"), ("--chains", 2)]
)
def test_threads_a_checkpoint_and_loading_change_no_byte(options, tmp_path):
    command = "tag", SAMPLE, *options, "--iterations", 6, "--save", tmp_path / "m"
    kept = "--checkpoint", tmp_path / "c", "--trace", tmp_path / "t"
    first, trace = run(*command, "--threads", 1, *kept), json_lines(tmp_path / "t")
    assert run(*command, "--threads", 3).stdout == first.stdout
    assert run(*command, *kept).stdout == first.stdout
    assert json_lines(tmp_path / "t") == trace
    assert run("tag", SAMPLE, "--load", tmp_path / "m").stdout == first.stdout


def test_a_list_of_sizes_prints_its_table_and_keeps_the_best():
    result = run("tag", SAMPLE, "--tags", "2,9", "--to", "tagged")
    assert re.search(r"held-out .*\n   2  -\d\.\d+\n   9  -\d\.\d+  best\n", result.stderr)
    assert result.stdout == run("tag", SAMPLE, "--tags", 9, "--to", "tagged").stdout
    assert "two sentences" in run("tag", "--tags", "2,3", input="a b\n", status=1).stderr
    assert run("tag", "--tags", "auto", "--to", "tagged", input="a\n").stdout == "a/0\n"


def test_an_empty_file():
    assert "no words" in run("tag", input="", status=1).stderr
    assert run("tag", "--load", SAVED / "tagger-1.npz", input="").stdout == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tags", 1_000_000], "1 to 500"),
        (["--tags", "3,x"], "not a number, a list"),
        (["--tags", "3,0"], "1 to 500"),
        (["--tags", 200, "--init", "type"], "1 to 150"),
        (["--tags", "auto", "--sampler", "em"], "beam sampler"),
        (["--schedule", "beam:3"], "last stage of --tags auto"),
        (["--alpha", "nan"], "--alpha"),
        (["--seed", -1], "--seed"),
        (["--schedule", "em:1,lexicon:1"], "must come before"),
        (["--schedule", "em:1", "--init", "random"], "whole ladder"),
        (["--load", "m", "--tags", 3], "no meaning with --load"),
        (["--column", "FORM"], "cannot go in column FORM"),
        (["--encoding", "rot13"], "no text encoding"),
    ],
)
def test_bad_usage_is_refused_before_training(options, message):
    errors = run("tag", SAMPLE, *options, status=2).stderr
    assert message in errors
    assert "iterations in" not in errors


def test_show_lists_each_tag_and_keeps_control_codes_as_text(tmp_path):
    run("tag", "--tags", 2, "--save", tmp_path / "m", input="the \x1b[2Jdog\n" * 9)
    shown = run("show", tmp_path / "m").stdout
    assert "Tag 0: 50.0% of tokens, 1 words\n  words     the\n  next      1 (" in shown
    assert "\\x1b[2Jdog" in shown
