import numpy as np
import pytest
from support import SAMPLE, SAVED, TREES, conllu, run, write

from unsupnlp import Tagger, read

KINDS = {
    "DET": ["the", "a", "this"],
    "NOUN": ["kindness", "darkness", "softness", "sadness", "goodness", "illness", "fitness"],
    "VERB": ["walked", "jumped", "kicked", "pushed", "pulled", "lifted", "marked"],
    "PUNCT": [".", "!"],
}
PATTERN = ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]
RANDOM = np.random.default_rng(0)
SENTENCES = [[str(RANDOM.choice(KINDS[kind])) for kind in PATTERN] for _ in range(200)]
EXAMPLES = {words[0]: [kind] for kind, words in KINDS.items()}
LINES = "".join(f"{word}\t{kind}\n" for word, (kind,) in EXAMPLES.items())
TEXT = "".join(" ".join(words) + "\n" for words in SENTENCES)


def test_one_example_of_each_tag_names_all_words():
    tagger = Tagger.train(SENTENCES, dictionary=EXAMPLES)
    assert tagger.tag(SENTENCES) == [PATTERN] * len(SENTENCES)
    assert tagger.tag([["a", "newness", "blorked", "the", "illness", "."]]) == [PATTERN]


def test_a_listed_word_has_only_its_tags():
    trees, entries = read(TREES), {}
    for tree in trees:
        for word, tag in zip(tree.words, tree.columns["XPOS"], strict=True):
            entries.setdefault(word, set()).add(tag)
    sentences = [tree.words for tree in trees]
    tagger = Tagger.train(sentences, dictionary=entries)
    shuffled = [words[::-1] for words in sentences]
    for words, tags in zip(shuffled, tagger.tag(shuffled), strict=True):
        assert all(tag in entries[word] for word, tag in zip(words, tags, strict=True))


def test_context_chooses_among_a_word_s_tags():
    both = [
        ["the", "run", "kicked", "a", "illness", "."],
        ["a", "sadness", "run", "the", "run", "."],
    ]
    entries = {word: kind for kind, words in KINDS.items() for word in words}
    tagger = Tagger.train(SENTENCES + both, dictionary=entries | {"run": ["NOUN", "VERB"]})
    assert tagger.tag(both) == [PATTERN] * 2


def test_the_model_keeps_entries_that_the_text_lacks_or_has_in_another_case(tmp_path):
    entries = EXAMPLES | {"zebra": ["PUNCT"], "The": ["VERB"], "oh": ["INTJ"]}
    Tagger.train([*SENTENCES, ["The", "."]], dictionary=entries).save(tmp_path / "m")
    words = ["the", "Zebra", "The", "oh"]
    assert Tagger.load(tmp_path / "m").tag([words]) == [["DET", "PUNCT", "VERB", "INTJ"]]


def test_upos_names_go_in_upos_and_others_in_xpos(tmp_path):
    def first_row(*arguments):
        return run("tag", *arguments, input=TEXT).stdout.splitlines()[2].split("\t")[3:5]

    upos = "--dictionary", write(tmp_path, "upos", LINES)
    assert first_row(*upos, "--save", tmp_path / "m") == ["DET", "_"]
    assert first_row("--load", tmp_path / "m") == ["DET", "_"]
    assert first_row(*upos, "--column", "XPOS", "--chains", 2) == ["_", "DET"]
    assert first_row("--dictionary", write(tmp_path, "own", LINES.replace("DET", "D"))) == [
        "_",
        "D",
    ]
    assert run("tag", *upos, "--to", "tagged", input=TEXT).stdout.split()[0].endswith("/DET")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("the\tDET\nthe DET\n", "d:2: this is not a word, a tab and a tag"),
        ("the\tDET 12\n", "d:1: '12' looks like a count"),
        ("the\tDET\tchecked\n", "d:1: this has a third column"),
        ("the\t_\n", "d:1: '_' cannot be a tag"),
        ("\n", "has no words"),
        ("xyzzy\tNOUN\n", "none of the dictionary's words is in the text"),
    ],
)
def test_a_bad_dictionary_is_refused(tmp_path, content, message):
    assert (
        message
        in run("tag", SAMPLE, "--dictionary", write(tmp_path, "d", content), status=1).stderr
    )


def test_a_person_s_tag_is_added_to_those_that_are_listed(tmp_path):
    tagged = write(tmp_path, "a.conllu", conllu(*["this/PRON walked/VERB ./PUNCT"] * 3))
    tagger = Tagger.train(SENTENCES, labelled=tagged, dictionary=EXAMPLES | {"this": "DET"})
    assert tagger.tag([["this", "walked", "."], ["the", *SENTENCES[0][1:]]]) == [
        ["PRON", "VERB", "PUNCT"],
        PATTERN,
    ]


def test_a_parser_learns_from_a_dictionary_alone(tmp_path):
    rows = run("depparse", "--dictionary", write(tmp_path, "d", LINES), input=TEXT).stdout
    first = [row.split("\t") for row in rows.splitlines()[2:8]]
    assert [row[3] for row in first] == PATTERN
    assert [row[6] for row in first] == ["2", "3", "0", "5", "3", "3"]
    assert [row[7] for row in first] == ["det", "dep", "root", "det", "dep", "punct"]
    own = write(tmp_path, "own", "the\tDET\na\tDT\n")
    assert "own:2: 'DT' is none of" in run("depparse", SAMPLE, "--dictionary", own, status=1).stderr


def test_a_model_of_format_2_opens():
    assert Tagger.load(SAVED / "tagger-2.npz").tag([["Zebra", "the"]]) == [["NOUN", "DET"]]
