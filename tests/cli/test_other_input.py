"""A model that is given input of another kind than it was trained on notices, and says why."""

import pytest
from support import BITEXT, SAMPLE, SAVED, conllu, run, spawn, write

FINNISH = "Vanha vene odotti rannassa koko kylmän talven , kunnes jäät viimein lähtivät .\n"
PAIRS = BITEXT.read_text().splitlines()
SWAPPED = [" ||| ".join(pair.split(" ||| ")[::-1]) for pair in PAIRS]
ALIGN = "align", "--load", SAVED / "aligner-2.npz"
PARSE = "parse", "--load", SAVED / "grammar-1.npz", "--gold-tags"
TAGGED = [
    "the/DET/DT fox/NOUN/NN saw/VERB/VBD a/DET/DT hen/NOUN/NN ./PUNCT/.",
    "hens/NOUN/NNS ,/PUNCT/, we/PRON/PRP hear/VERB/VBP ,/PUNCT/, sleep/VERB/VBP ./PUNCT/.",
    "a/DET/DT crow/NOUN/NN sat/VERB/VBD on/ADP/IN the/DET/DT 5/NUM/CD %/SYM/NN ./PUNCT/.",
]
TREEBANK = conllu(*TAGGED)


def retagged(function):
    """The treebank with other tags in the place of UPOS, and no XPOS."""
    tokens = [[token.split("/") for token in sentence.split()] for sentence in TAGGED]
    return conllu(*(" ".join(f"{w}/{function(tag)}" for w, tag, _ in own) for own in tokens))


def column(text, number):
    return [line.split("\t")[number - 1] for line in text.splitlines() if "\t" in line]


def heads(text, *options):
    return column(run("depparse", *options, input=text).stdout, 7)


@pytest.mark.parametrize("command", ["tag", "cluster", "parse", "depparse", "topics", "lm"])
def test_another_language_is_noticed(command, tmp_path):
    own = "".join(SAMPLE.read_text().splitlines(keepends=True)[:30])
    run(command, "--iterations", 1, "--save", tmp_path / "m", input=own)
    assert "does not know" not in run(command, "--load", tmp_path / "m", input=own).stderr
    result = run(command, "--load", tmp_path / "m", input=FINNISH * 100)
    assert result.stdout
    assert result.stderr.count("another language") == 1


def test_an_aligner_names_the_side_that_is_in_another_language():
    messages = run(*ALIGN, input=f"the river is cold ||| {FINNISH}" * 5).stderr
    assert "target side: the model does not know" in messages
    assert "source side" not in messages


@pytest.mark.parametrize("count", [3, len(PAIRS)])
def test_swapped_sides_are_refused(count, tmp_path):
    text = "\n".join(SWAPPED[:count])
    assert "swap the sides" in run(*ALIGN, "-o", tmp_path / "o", input=text, status=1).stderr
    assert not (tmp_path / "o").exists()


def test_a_coprocess_answers_each_line_and_outlives_a_swapped_pair():
    with spawn(*ALIGN) as process:
        for line in [SWAPPED[0], *PAIRS[:60]]:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            answer = process.stdout.readline()
        assert answer.startswith(b"0-0")
        assert b"swap" not in process.communicate()[1]
        assert process.returncode == 0


def test_gold_tags_of_another_tag_set_are_refused():
    message = run(*PARSE, input=retagged(str), status=1).stderr
    assert "another tag set" in message
    assert "leave out --gold-tags" in message


def test_gold_tags_come_from_the_column_that_the_grammar_knows():
    assert "(DT the) (NN fox)" in run(*PARSE, input=conllu("the/DT/d fox/NN/n ran/VBD/v")).stdout


def numbered(order):
    words = zip(["the", "fox", "ran"], order, strict=True)
    return conllu(*[" ".join(f"{word}/_/{number}" for word, number in words)] * 12)


def test_a_dependency_parser_refuses_other_tags_and_another_taggers_numbers(tmp_path):
    load = "depparse", "--load", tmp_path / "m"
    run("depparse", "--save", tmp_path / "m", input=numbered("012"))
    run(*load, input=numbered("012"))
    assert "another tag set" in run(*load, input=TREEBANK, status=1).stderr
    assert "another tagger" in run(*load, input=numbered("120"), status=1).stderr


def test_a_treebanks_own_tags_are_not_taken_for_upos():
    own = retagged(lambda tag: "f" if tag == "PUNCT" else tag[0].lower())
    assert heads(own) == heads(own, "--use", "words")
    found = run("depparse", "--use", "upos", input=own).stdout
    marks = [word in ",.%" for word in column(found, 2)]
    assert [relation == "punct" for relation in column(found, 8)] == marks


def test_the_case_of_tags_and_rules_does_not_matter(tmp_path):
    rules = "ROOT DET 1000\nDET NOUN,VERB 1000\n"
    upper, lower = write(tmp_path, "u", rules), write(tmp_path, "l", rules.lower())
    assert heads(TREEBANK, "--rules", lower) == heads(TREEBANK, "--rules", upper) != heads(TREEBANK)
    assert heads(retagged(str.lower))[:6] == heads(TREEBANK)[:6] == list("230533")


def test_rules_are_in_the_inputs_encoding(tmp_path):
    rules = "ROOT DET 1000\nDET NOUN,VERB 1000\n"
    (tmp_path / "rules").write_text(rules, "utf-16")
    (tmp_path / "text").write_text(TREEBANK, "utf-16")
    command = ["depparse", tmp_path / "text", "--encoding", "utf-16", "--rules", tmp_path / "rules"]
    plain = run("depparse", "--rules", write(tmp_path, "plain", rules), input=TREEBANK)
    assert run(*command).stdout == plain.stdout


def test_rules_for_another_tag_set_are_refused(tmp_path):
    rules = write(tmp_path, "r", "VBD NN,NNS 4\n")
    message = run("depparse", "--rules", rules, input=TREEBANK, status=1).stderr
    assert "does not have: NN, NNS, VBD" in message


def test_nothing_of_an_earlier_tree_stays_and_marks_get_punct():
    text = TREEBANK.replace("\t_\t_\n", "\t1:conj\t_\n")
    text = text.replace("\n2\t", "\n1.1\tis\t_\tAUX\t_\t_\t_\t_\t1:cop\t_\n2\t", 1)
    found = run("depparse", input=text).stdout
    assert set(column(found, 9)) == {"_"}
    assert column(found, 1) == column(TREEBANK, 1)
    assert [name == "punct" for name in column(found, 8)] == [
        tag == "PUNCT" for tag in column(found, 4)
    ]


def test_the_harmonic_start_is_kept_where_no_sentence_is_short():
    long = conllu(*[" ".join(TAGGED)] * 3)
    start = "--textbook", "--schedule"
    assert heads(long, *start, "short:2,all:0") == heads(long, *start, "all:2")
    assert heads(long, "--textbook") != heads(long, "--textbook", "--init", "uniform")


def test_depparse_takes_as_many_tags_as_the_tagger():
    assert len(heads(FINNISH, "--tags", 500, "--iterations", 0)) == 13
