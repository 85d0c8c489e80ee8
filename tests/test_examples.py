"""The Makefiles in examples/, on the bundled samples."""

import shlex
import subprocess
import sys

import numpy as np
from support import PROGRAM, ROOT, json_lines, run, write

from unsupnlp.formats.link_reader import LinkReader
from unsupnlp.formats.reader import SentenceReader


def make(name, out, *variables):
    """Make it, and check that nothing is then left to make."""
    programs = f"UNSUPNLP={shlex.join(PROGRAM)}", f"PYTHON={sys.executable}"
    command = ["make", "-j2", "-C", ROOT / "examples" / name, f"OUT={out}", *programs, *variables]
    for line in (command, [*command, "--question"]):
        result = subprocess.run(line, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


def test_a_new_language_is_corrected_in_rounds(tmp_path):
    def sentences(path):
        return {tuple(each.words): each for each in SentenceReader(str(path))}

    def las():
        return float((tmp_path / "scores.txt").read_text().split()[3])

    make("new-language", tmp_path, "CORRECTED=")
    assert las() > 80
    suggested = sentences(tmp_path / "suggested.conllu")
    assert len(suggested) == 5

    changed = (tmp_path / "suggested.conllu").read_text().replace("\tdet\t", "\tdet:own\t")
    files = ROOT / "corpora/verses/corrected.conllu", write(tmp_path, "round.conllu", changed)
    make("new-language", tmp_path, f"CORRECTED={files[0]} {files[1]}")
    corrected = sentences(files[0]) | sentences(files[1])
    treebank = sentences(tmp_path / "treebank.conllu")
    for words, sentence in corrected.items():
        for name in ("UPOS", "HEAD", "DEPREL"):
            assert treebank[words].columns[name] == sentence.columns[name]
    assert all(each.columns["HEAD"].count("0") == 1 for each in treebank.values())
    assert not sentences(tmp_path / "suggested.conllu").keys() & corrected.keys()
    assert las() > 80
    assert "mujer" in (tmp_path / "target.html").read_text()


def test_translation_data(tmp_path):
    make("translation", tmp_path)
    dropped = [record["made_as"] for record in json_lines(tmp_path / "dropped.jsonl")]
    assert len(dropped) == 10
    assert dropped.count("sound") <= 2
    assert "copied" in dropped
    assert "baker\tboulanger" in (tmp_path / "word-list.tsv").read_text()
    tagged = (tmp_path / "tagged.txt").read_text()
    assert 'Tom a un <a href="/boats">bateau</a> <i>blanc</i>.' in tagged
    sides = [(tmp_path / f"{s}.pieces").read_text().splitlines() for s in ("source", "target")]
    (links,) = LinkReader(tmp_path / "pieces.links").batches()
    assert links.counts.all()
    links.check_within(*(np.array([len(line.split()) for line in s]) for s in sides), "links")
    rows = [line.split() for line in (tmp_path / "lex.s2t").read_text().splitlines()]
    assert next(target for target, source, _ in rows if source == "▁The") == "▁Le"
    make("translation", tmp_path, "DROP_PERCENT=50")
    assert len((tmp_path / "pieces.links").read_text().splitlines()) == 54


def test_a_language_with_no_annotation(tmp_path):
    make("no-annotation", tmp_path)
    heads, trees = (
        list(SentenceReader(str(tmp_path / name)))
        for name in ("dependencies.conllu", "constituents.mrg")
    )
    assert len(trees) > 200
    assert [list(each.words) for each in heads] == [list(each.words) for each in trees]
    assert all(each.columns["HEAD"].count("0") == 1 and each.has("XPOS") for each in heads)
    for name in ("tags", "dependencies", "constituents"):
        assert "village" in (tmp_path / f"{name}.html").read_text()


def test_a_treebank(tmp_path):
    make("treebank", tmp_path)
    scores = [
        float(line.split()[-1]) for line in (tmp_path / "scores.txt").read_text().splitlines()
    ]
    assert len(scores) == 3
    assert min(scores) > 50
    assert "2 cycles" in run("show", tmp_path / "cycles-2.npz").stdout


def test_a_treebank_or_its_cycles_may_change(tmp_path):
    (folder := tmp_path / "trees").mkdir()
    trees = write(folder, "a.mrg", "(S (NN a))\n" * 10)
    make("treebank", tmp_path, f"TREEBANK={folder}", "CYCLES=0")
    trees.write_text("(S (NN b))\n" * 10)
    make("treebank", tmp_path, f"TREEBANK={folder}", "CYCLES=0 1")
    for cycles in (0, 1):
        assert (tmp_path / f"cycles-{cycles}.parsed.mrg").read_text() == "(ROOT (S (NN b)))\n"
