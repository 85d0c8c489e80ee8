"""Annotated corpora, in the layouts in which they are shipped."""

import os
import subprocess

import pytest
from support import PROGRAM, conllu, run, write

import unsupnlp
from unsupnlp.dependency.rules import read_rules
from unsupnlp.formats.dictionary import read_dictionary
from unsupnlp.formats.lines import Lines


def rows(text):
    return text.replace(" ", "\t")


CONLL2009 = rows(
    "1 Owls owl owl NNS NNS _ _ 2 2 SBJ SBJ _ _ A0 A0\n"
    "2 like like like VBP VBP _ _ 0 0 ROOT ROOT Y like.01 _ _\n"
    "3 hunting hunt hunt VBG VBG _ _ 2 2 OBJ OBJ Y hunt.01 A1 _\n\n"
    "1 Hush hush hush UH UH _ _ 0 0 ROOT ROOT _ _\n\n"
)
TWELVE = "\n".join("\t".join(row.split("\t")[:12]) for row in CONLL2009.split("\n"))
EIGHT = rows(
    "1 Owls owl N NNS _ 2 SBJ\n2 like like V VBP _ 0 ROOT\n3 hunting hunt V VBG _ 2 OBJ\n\n"
    "1 Hush hush I UH _ 0 ROOT\n\n"
)
TREE = "(ROOT (S (NP (NNS Owls)) (VP (VBP hunt))))\n"


@pytest.mark.parametrize("name", ["a.txt", "a.conll", "a.conllx"])
@pytest.mark.parametrize(
    ("text", "format"), [(CONLL2009, "conll2009"), (TWELVE, "conll2009"), (EIGHT, "conllx")]
)
def test_conll_of_other_widths_is_read_and_written_back(tmp_path, name, text, format):
    path = write(tmp_path, name, text)
    assert run("convert", path, "--to", format).stdout == text
    tagged = "Owls/NNS like/VBP hunting/VBG\nHush/UH\n"
    assert run("convert", path, "--to", "tagged").stdout == tagged
    sentences = unsupnlp.read(path)
    assert [each.columns["HEAD"] for each in sentences] == [["2", "0", "2"], ["0"]]
    unsupnlp.write(sentences, tmp_path / "out")
    assert (tmp_path / "out").read_text() == text


def test_tagging_conll2009_changes_only_its_pos(tmp_path):
    def without_pos(text):
        return [row.split("\t")[:4] + row.split("\t")[5:] for row in text.split("\n")]

    tagged = run("tag", write(tmp_path, "a.txt", CONLL2009), "--tags", 2, "--threads", 1).stdout
    assert tagged != CONLL2009
    assert without_pos(tagged) == without_pos(CONLL2009)


@pytest.mark.parametrize(("text", "width"), [(EIGHT, 8), (CONLL2009, 14)])
def test_a_short_row_is_still_an_error(text, width):
    text = text.replace("Hush\thush\t", "Hush\t")
    message = f":5: this row has {width - 1} columns, and {width} are"
    assert message in run("convert", "--to", "text", input=text, status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "Owls NNS B-NP\nhunt VBP B-VP\n\nHush UH O\n",
        "Owls NNS I-NP S-ANIMAL\nhunt VBP I-VP O\n\nHush UH O O\n",
        "Owls\tB-animal\nhunt\tO\n\nHush\tO\n",
        "Owls NNS\nhunt VBP\n\nHush UH\n",
    ],
)
def test_words_and_tags_in_columns_are_recognised_under_any_name(tmp_path, text):
    path = write(tmp_path, "train.txt", text)
    assert run("convert", path, "--to", "text").stdout == "Owls hunt\nHush\n"


@pytest.mark.parametrize(
    "text",
    ["Part I\nPart II\nPart III\n", "Go .\nStop !\n\nWait .\n", "GO HOME\nSIT UP\n\nOH NO\n"],
)
def test_short_lines_of_text_stay_text(text):
    assert run("convert", "--no-tokenize", "--to", "text", input=text).stdout == text


def test_convert_takes_the_fuller_column_of_tags_and_loses_none():
    text = conllu("a/DET/DT", "b/NOUN", "c/VERB")
    assert run("convert", "--to", "tagged", input=text).stdout == "a/DET\nb/NOUN\nc/VERB\n"
    refusal = run("convert", "--to", "tagged", input=conllu("a/_/DT", "b/NOUN"), status=1).stderr
    assert ":3: " in refusal
    assert "--column" in refusal


@pytest.mark.parametrize(
    "text",
    [
        f"<DOC>\n<DATE>May (late)</DATE>\n<S ID=4>\n{TREE}</S>\n<S ID=5>\n{TREE}</S>\n</DOC>\n",
        f"<S ID=4> {TREE.strip()} </S>\n<P><S ID=5>{TREE.strip()}</S></P>\n",
        f"(Copyright 2001)\n{TREE}{TREE}",
        TREE.replace("ROOT", "S1") + TREE.replace("ROOT", "VROOT"),
    ],
)
def test_what_is_around_trees_is_dropped(tmp_path, text):
    assert run("convert", write(tmp_path, "a.fid", text), "--to", "penn").stdout == TREE * 2


@pytest.mark.parametrize("leaf", ["(UH Hush)", "(noun Hush)"])
def test_a_first_tree_of_one_word_is_no_header(tmp_path, leaf):
    path = write(tmp_path, "a.mrg", f"{leaf}\n(S (noun Owls) (verb hunt))\n")
    assert run("convert", path, "--to", "text").stdout == "Hush\nOwls hunt\n"


@pytest.mark.parametrize("name", ["a.mrg", "a.txt"])
def test_a_word_in_brackets_of_its_own_is_an_error(tmp_path, name):
    path = write(tmp_path, name, "(S (NP (NN (Owls))) (VP (VB (give up))))\n")
    assert ":1: 'Owls' is alone" in run("convert", path, "--to", "text", status=1).stderr


def test_corpus_search_zeros_and_lemmas_are_no_words(tmp_path):
    text = (
        "( (IP (NP (NUM 0) (NS well-wishers)) (CP (WNP-1 0) (C 0) (VB came))) (ID A,1))\n"
        "( (IP (NS by-ways-by-way) (VBD ended-end) (. .-.)) (ID A,2))\n( (IP (C 0) (VB go)))\n"
    )
    words = "0 well-wishers came\nby-ways ended .\n0 go\n"
    assert run("convert", write(tmp_path, "a.psd", text), "--to", "text").stdout == words


def test_a_folders_readme_is_not_read(tmp_path):
    write(tmp_path, "README.txt", "A tree looks like this:\n(S (NP (NN example)))\n")
    write(tmp_path, "a.mrg", TREE)
    assert run("convert", tmp_path, "--to", "penn").stdout == TREE


def test_nltk_corpora_keep_their_trees_and_heads(tmp_path):
    trees, heads = tmp_path / "corpora/treebank/combined", tmp_path / "corpora/dependency_treebank"
    trees.mkdir(parents=True)
    heads.mkdir()
    write(trees, "wsj_1.mrg", "( (S (NP-SBJ (NNS Owls)) (VP (VBP hunt) (NP (-NONE- *)))) )\n")
    write(heads, "a.dp", "Owls\tNNS\t2\nhunt\tVBP\t0\n")
    script = (
        "import unsupnlp; unsupnlp.convert('nltk:treebank', '-');"
        "print(unsupnlp.read('nltk:dependency_treebank')[0].columns['HEAD'])"
    )
    environment = os.environ | {"NLTK_DATA": str(tmp_path)}
    found = subprocess.check_output([*PROGRAM[:2], "-c", script], env=environment, text=True)
    assert found == TREE + "['2', '0']\n"


def test_zstd_is_written_and_read_and_damage_is_named(tmp_path):
    path = tmp_path / "a.mrg.zst"
    run("convert", "--to", "penn", "-o", path, input=TREE * 50)
    data = path.read_bytes()
    assert data.startswith(b"\x28\xb5\x2f\xfd")
    assert run("convert", path, "--to", "penn").stdout == TREE * 50
    for damaged in (data[:-5], data[:4] + b"\xff" * 40, TREE.encode()):
        path.write_bytes(damaged)
        assert "damaged compressed data" in run("convert", path, "--to", "text", status=1).stderr


@pytest.mark.parametrize("header", ["", "word\ttag", "FORM\tUPOS", "Word\tPOS", "Wort\tWortart"])
def test_a_dictionarys_header_is_no_entry(header):
    lines = Lines.of([header, "owl\tNOUN", '""""\tPUNCT'])
    assert read_dictionary(lines) == {"owl": ["NOUN"], '"': ["PUNCT"]}


@pytest.mark.parametrize("lines", [["'s\tPOS", "owl\tNN"], ["word\tn", "hunt\tv"]])
def test_a_first_entry_is_no_header(lines):
    assert len(read_dictionary(Lines.of(lines))) == 2


def test_a_dictionary_with_its_tags_first_is_refused():
    with pytest.raises(unsupnlp.InputError, match="first column has tags"):
        read_dictionary(Lines.of(["NOUN\towl", "VERB\thunt"]))


def test_a_spreadsheets_quotation_marks_are_dropped_and_no_others():
    rest = "\t_" * 8
    saved = f'"# text = "", a"\t\t\n1\t""""{rest}\n2\t","{rest}\n\t\t\t\n1\ta{rest}\n'
    assert run("convert", "--to", "text", input=saved).stdout == '" ,\na\n'
    assert run("convert", "--to", "text", input=conllu('"a,"', "b")).stdout == '"a,"\nb\n'
    assert read_rules(['NOUN\t"ADJ,DET"\t2'], "rules")[0].dependents == ("ADJ", "DET")


@pytest.mark.parametrize("comma", ",;")
def test_a_dictionary_may_be_csv(comma, tmp_path):
    rows = ["word|tag", "owl|NOUN VERB", '","|PUNCT', '""""|PUNCT', "|"]
    path = tmp_path / "words.csv"
    path.write_text("\r\n".join(rows).replace("|", comma))
    expected = {"owl": ["NOUN", "VERB"], ",": ["PUNCT"], '"': ["PUNCT"]}
    assert read_dictionary(Lines.of(path)) == expected
