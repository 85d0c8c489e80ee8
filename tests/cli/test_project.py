"""`unsupnlp project`: its inputs, and what it says of bad ones."""

import pytest
from support import BITEXT, ROOT, SAMPLE, SAVED, conllu, run, write

import unsupnlp

VERSES = ROOT / "corpora" / "verses"
SOURCE = """\
1-2	Zum	_	_	_	_	_	_	_	_
1	Zu	_	ADP	_	_	3	case	_	_
2	dem	_	DET	_	_	3	det	_	_
3	Café	_	NOUN	_	_	0	root	_	_
4	!	_	PUNCT	_	_	3	punct	_	_

1	Geh	_	VERB	_	_	0	root	_	_
1.1	du	_	PRON	_	_	_	_	_	_
2	.	_	PUNCT	_	_	1	punct	_	_

1	Nein	_	INTJ	_	_	0	root	_	_

"""
PAIRS = "Zum Café! Geh.\tAl bar! Ve.\n\tSolo.\nNein\t\n\n"
LINKS = "0-0 1-1 2-2\n\n\n\n"


def project(folder, *options, pairs=PAIRS, source=SOURCE, links=LINKS, status=0):
    files = "--source", write(folder, "de.conllu", source), "--links", write(folder, "links", links)
    return run("project", write(folder, "de-es", pairs), *files, *options, status=status)


def labels(output):
    rows = (line.split("\t") for line in output.splitlines() if "\t" in line)
    return " ".join(f"{row[1]}/{row[3]}/{row[6]}" for row in rows)


@pytest.mark.parametrize("cafe", ["Café", "Cafe\u0301"])
def test_verses_with_two_sentences_or_none(tmp_path, cafe):
    result = project(tmp_path, pairs=PAIRS.replace("Café", cafe))
    expected = "Al/ADP/2 bar/NOUN/0 !/PUNCT/2 Ve/VERB/0 ./PUNCT/1 Solo/_/_ ./_/_"
    assert labels(result.stdout) == expected
    names = [line[12:] for line in result.stdout.splitlines() if line.startswith("# sent_id")]
    assert names == ["1", "1-2", "2"]
    assert "\tSpaceAfter=No|Projected=" in result.stdout
    assert "no source, whose target gets no labels: 1" in result.stderr
    assert "no target, which give no sentence: 2" in result.stderr


def test_tokenised_pairs_may_have_the_words_of_a_multiword_token(tmp_path):
    pairs, links = "Zu dem Café ! Geh . Nein ||| A el bar\n", "1 1 1 S\n1 2 2 S\n1 3 3 S\n"
    result = project(tmp_path, pairs=pairs + "\n", links=links)
    assert labels(result.stdout) == "A/ADP/3 el/DET/3 bar/NOUN/0"


def test_every_form_of_bitext_gives_the_same(tmp_path):
    expected = project(tmp_path).stdout
    rows = [[*line.split("\t"), ""][:2] for line in PAIRS.splitlines()]
    numbered = "".join(f"{n}\t{target}\t{source}\n" for n, (source, target) in enumerate(rows))
    assert project(tmp_path, "--field", 3, "--field", 2, pairs=numbered).stdout == expected
    sources, targets = ("".join(f"{text}\n" for text in side) for side in zip(*rows, strict=True))
    assert project(tmp_path, write(tmp_path, "es", targets), pairs=sources).stdout == expected
    files = {"source": tmp_path / "de.conllu", "links": tmp_path / "links"}
    unsupnlp.write(unsupnlp.project(rows, **files), tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text() == expected
    options = "--source", files["source"], "--links", files["links"]
    assert run("project", *options, input=PAIRS).stdout == expected


def test_options_that_split_the_target(tmp_path):
    pairs = PAIRS.replace("Solo", "So=lo")
    assert "So=lo/" in labels(project(tmp_path, "--word-characters", "=", pairs=pairs).stdout)
    assert "So/_/_ =/" in labels(project(tmp_path, pairs=pairs).stdout)
    assert "bar!/NOUN/0" in labels(project(tmp_path, "--no-tokenize").stdout)


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("source", "Café", "Haus", "de.conllu:4: the word is 'Haus', but the source side of "),
        ("pairs", " Geh.", " Geh", "de.conllu:9: the word is '.', but"),
        ("pairs", "Nein", "", "de.conllu:11: "),
        ("pairs", "Nein", "Nein doch", "de-es:3: "),
        ("source", "NOUN", "NN", "de.conllu:4: "),
        ("source", "\t3\tdet", "\t7\tdet", "de.conllu:3: HEAD is '7'"),
        ("source", "NOUN\t_\t_\t0\troot", "NOUN\t_\t_\t1\tdep", "cycle"),
        ("links", "2-2", "2-3", "links:1: the link from word 2 to word 3"),
        ("links", "\n\n\n\n", "\n", "ends after 1 lines, and "),
        ("links", "\n\n\n\n", "\n\n\n\n\n", "links for 5 pairs, and "),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, kind, old, new, message):
    changed = {kind: {"source": SOURCE, "pairs": PAIRS, "links": LINKS}[kind].replace(old, new)}
    assert message in project(tmp_path, "-o", tmp_path / "out", **changed, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(tmp_path):
    assert "same file" in project(tmp_path, "-o", tmp_path / "de.conllu", status=2).stderr


def test_empty_input_gives_empty_output(tmp_path):
    assert project(tmp_path, pairs="", source="", links="").stdout == ""


def test_a_source_with_only_tags_or_only_heads_gives_only_those(tmp_path):
    given = {"pairs": "a b ||| c d e .\n", "links": "0-1 0-2\n"}
    tags = conllu("a/DET b/NOUN")
    assert (
        labels(project(tmp_path, source=tags, **given).stdout) == "c/_/_ d/DET/_ e/DET/_ ./PUNCT/_"
    )
    heads = conllu("a b").replace("a\t_\t_\t_\t_\t_", "a\t_\t_\t_\t_\t0")
    assert labels(project(tmp_path, source=heads, **given).stdout) == "c/_/_ d/_/0 e/_/2 ./_/_"


@pytest.mark.parametrize("name", ["tagger", "clustering", "aligner", "grammar", "topic-model"])
def test_a_model_that_gives_no_labels_is_refused(name):
    result = run("project", BITEXT, "--source", SAVED / f"{name}-1.npz", status=1)
    assert "neither UPOS tags nor heads" in result.stderr


def test_a_model_that_needs_tags_is_refused(tmp_path):
    run("depparse", VERSES / "english.conllu", "--iterations", 1, "--save", tmp_path / "model")
    result = run("project", BITEXT, "--source", tmp_path / "model", status=1)
    assert "model: it cannot label bare words" in result.stderr


def test_a_model_gives_what_its_own_output_does(tmp_path):
    model, pairs = tmp_path / "english.npz", VERSES / "en-es.tsv"
    run("depparse", SAMPLE, "--iterations", 1, "--save", model)
    labelled = run("depparse", "--load", model, pairs, "--field", 1).stdout
    expected = run("project", pairs, "--source", write(tmp_path, "en.conllu", labelled)).stdout
    assert run("project", pairs, "--source", model).stdout == expected
    assert expected.count("\troot\t") > 50
