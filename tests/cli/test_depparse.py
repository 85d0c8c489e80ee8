import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import SAMPLE, SAVED, conllu, json_lines, run, write

from unsupnlp.dependency import shards

GOLD = """# sent_id = 1
# text = Dogs can't bark.
1\tDogs\tdog\tNOUN\tN\t_\t4\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\tM\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tR\t_\t4\tadvmod\t_\t_
4\tbark\tbark\tVERB\tV\t_\t0\troot\t_\tSpaceAfter=No
5\t.\t.\tPUNCT\tP\t_\t1\tpunct\t_\t_

"""


def program(name, *arguments):
    command = [Path(sys.executable).with_name(name), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("options", [[], ["--init", "random", "--sampler", "vb", "--textbook"]])
def test_from_words_threads_and_loading_change_no_byte(options, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_SHARD_WORK", 20_000)
    one, three = (
        run("depparse", SAMPLE, *options, "--threads", n, "--save", tmp_path / str(n))
        for n in (1, 3)
    )
    assert one.stdout == three.stdout == run("depparse", SAMPLE, "--load", tmp_path / "1").stdout
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert "induced from its words" in one.stderr


def test_it_follows_tag_in_a_pipe():
    result = run("depparse", input=run("tag", SAMPLE, "--iterations", 2).stdout)
    assert "using XPOS" in result.stderr
    assert result.stdout.count("\t0\troot\t") == len(SAMPLE.read_text().splitlines())


def test_output_is_valid_and_scored_as_udeval_scores_it(tmp_path):
    gold, output = write(tmp_path, "gold.conllu", GOLD), tmp_path / "output.conllu"
    assert (
        "using UPOS"
        in run("depparse", gold, "-o", output, "--gold", gold, "--trace", tmp_path / "t").stderr
    )
    program("udvalidate", "--lang", "ud", "--level", "2", output)
    theirs = float(re.search(r"UAS *\| *(\S+)", program("udeval", "-v", gold, output))[1])
    ours = json.loads(run("score", "heads", gold, output, "--json", "--punctuation").stdout)
    assert ours["uas"] == theirs == 80
    ours = json.loads(run("score", "heads", gold, output, "--json").stdout)
    assert (ours["uas"], ours["next_word_uas"], ours["previous_word_uas"]) == (100, 50, 0)
    assert json_lines(tmp_path / "t")[-1]["score"] == 100


def test_undirected_score(tmp_path):
    turned = GOLD.replace("N\t_\t4", "N\t_\t0").replace("V\t_\t0", "V\t_\t1")
    scores = json.loads(
        run("score", "heads", write(tmp_path, "g", GOLD), "-", "--json", input=turned).stdout
    )
    assert (scores["uas"], scores["undirected"]) == (50, 75)
    assert (
        "HEAD is '_'"
        in run(
            "score", "heads", tmp_path / "g", "-", input=GOLD.replace("\t4\t", "\t_\t"), status=1
        ).stderr
    )


def test_both_ladders_are_in_the_trace_after_going_on_from_a_checkpoint(tmp_path):
    files = "--trace", tmp_path / "t", "--checkpoint", tmp_path / "c"
    first, trace = run("depparse", SAMPLE, *files).stdout, (tmp_path / "t").read_text()
    assert (run("depparse", SAMPLE, *files).stdout, (tmp_path / "t").read_text()) == (first, trace)
    assert list(dict.fromkeys(r["stage"] for r in json_lines(tmp_path / "t"))) == [
        "classes",
        "lexicon",
        "merge",
        "short",
        "all",
    ]


def test_missing_classes_are_named(tmp_path):
    assert "has no UPOS" in run("depparse", "--use", "upos", input=conllu("a b"), status=1).stderr
    run("depparse", "--save", tmp_path / "m", input=GOLD)
    plus = "# global.columns = ID FORM UPOS\n1\ta\tX\n"
    assert "needs HEAD and DEPREL" in run("depparse", input=plus, status=1).stderr
    assert (
        "not have: VERBB"
        in run("depparse", "--rules", write(tmp_path, "r", "VERBB NOUN,AUX 2"), input=GOLD).stderr
    )
    for text in ("a b\n", GOLD + conllu("a b")):
        assert "UPOS" in run("depparse", "--load", tmp_path / "m", input=text, status=1).stderr


def test_show():
    assert "\nroots  " in run("show", SAVED / "dependency-parser-1.npz").stdout


def test_show_gives_words_for_each_induced_class():
    """Classes 0 and 3 have no word that is common enough to have weights of its own."""
    lines = run("show", SAVED / "dependency-parser-3.npz").stdout.splitlines()
    heads = [line.split() for line in lines if line[:1].isdecimal()]
    assert [head[0] for head in heads] == list("012345")
    assert all(len(head) > 1 for head in heads)
    assert "." in heads[3]


def test_show_leaves_out_a_class_with_no_words_and_no_dependents(tmp_path):
    text = conllu("Dogs/NOUN bark/VERB ./PUNCT")
    run("depparse", "-", "--save", tmp_path / "parser", input=text)
    lines = run("show", tmp_path / "parser").stdout.splitlines()
    assert "VERB" in lines
    assert "PUNCT" not in lines
