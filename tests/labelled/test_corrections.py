"""A person's labels come back, and nothing else passes for a person's."""

import pytest

import unsupnlp
from unsupnlp import DependencyParser, Tagger


def conllu(*sentences):
    """From each word's `FORM UPOS HEAD DEPREL`, with any MISC, and from ranges as `2-3 FORM`."""
    lines = []
    for sentence in sentences:
        number = 0
        for fields in map(str.split, sentence.split(", ")):
            if len(fields) == 2:
                lines.append("\t".join(fields + ["_"] * 8))
                continue
            number += 1
            form, upos, head, relation, misc = [*fields, "_"][:5]
            lines.append(f"{number}\t{form}\t_\t{upos}\t_\t_\t{head}\t{relation}\t_\t{misc}")
        lines.append("")
    return "\n".join(lines) + "\n"


def labels(sentences):
    return [
        [each.columns[name] for name in ("FORM", "UPOS", "HEAD", "DEPREL")] for each in sentences
    ]


@pytest.fixture
def train(tmp_path):
    def written(model, text, labelled, **options):
        (tmp_path / "input").write_text(text)
        (tmp_path / "labelled.conllu").write_text(labelled)
        files = {"labelled": tmp_path / "labelled.conllu", "output": tmp_path / "output.conllu"}
        model.train(tmp_path / "input", iterations=1, **files, **options)
        return unsupnlp.read(files["output"])

    return written


RANGE = "Sal VERB 0 root, 2-3 del, de ADP 4 case, el DET 4 det, río NOUN 1 obl, . PUNCT 1 punct"
JOINED = "Ven VERB 0 root, ! PUNCT 1 punct, Corre VERB 1 parataxis, . PUNCT 1 punct"
PARTED = "Llueve VERB 0 root, ; PUNCT 1 punct", "ve VERB 0 root, te PRON 1 obj, . PUNCT 1 punct"
CORRECTED = conllu(RANGE, JOINED, *PARTED)
PROSE = "Sal del río.\nVen! Corre.\nLlueve; vete.\nOtra cosa.\n"


def test_prose_is_split_as_a_person_has_it(train, tmp_path):
    found = train(DependencyParser, PROSE, CORRECTED, tokenize=True, suggest=(9, tmp_path / "next"))
    assert labels(found[:4]) == labels(unsupnlp.read(CORRECTED.splitlines()))
    assert [[line for line, _ in each.other_lines] for each in found[:4]] == [
        ["# sent_id = 1", "# text = Sal del río.", "2-3\tdel" + "\t_" * 8],
        ["# sent_id = 2", "# text = Ven! Corre."],
        ["# sent_id = 3", "# text = Llueve;"],
        ["# sent_id = 3.2", "# text = vete."],
    ]
    assert found[3].columns["MISC"] == ["SpaceAfter=No", "SpaceAfter=No", "_"]
    assert [each.words for each in unsupnlp.read(tmp_path / "next")] == [["Otra", "cosa", "."]]


def test_lines_and_tokens_that_are_the_user_s_stay(train):
    found = train(Tagger, PROSE, CORRECTED, tokenize=True, keep_lines=True)
    assert [len(each.words) for each in found] == [5, 4, 4, 3]
    found = train(Tagger, "Sal del río .\nvete .\n", CORRECTED, tokenize=False)
    assert [each.words for each in found] == [["Sal", "de", "el", "río", "."], ["vete", "."]]


def test_a_dictionary_cannot_bring_other_tags_into_upos(train):
    with pytest.raises(unsupnlp.InputError, match=r"<dictionary>:1: .*noun"):
        train(Tagger, PROSE, CORRECTED, dictionary={"cosa": "noun"})


def test_new_tags_lose_their_weights_and_projected_arcs_keep_theirs(train, tmp_path):
    projected = conllu(
        "a X 2 det Projected=0.5, b X 0 root Projected=0.5|ProjectedHead=0.2, c X _ _ Projected=1"
    )
    written = train(Tagger, projected, CORRECTED, suggest=(1, tmp_path / "next"))
    for (sentence,) in written, unsupnlp.read(tmp_path / "next"):
        assert sentence.columns["MISC"] == ["ProjectedHead=0.5", "ProjectedHead=0.2", "_"]


def test_another_column_of_a_projected_file_is_a_person_s(train):
    projected = conllu("a X 2 det Projected=0.5, b X 0 root Projected=0.5")
    labelled = projected.replace("X\t_", "X\tmine", 1) + CORRECTED.replace("VERB\t_", "VERB\tv") * 9
    (sentence,) = train(Tagger, projected, labelled, column="XPOS", confidence=True)
    assert sentence.columns["XPOS"][0] == "mine"
    assert sentence.columns["MISC"][0] == "Projected=0.5|Confidence=1.000"


def test_trees_that_were_induced_with_no_labels_are_not_kept(train):
    own = conllu("c X 0 root, d X 1 flat")
    found = train(DependencyParser, conllu("a _ 2 dep, b _ 0 root") + own, CORRECTED)
    assert "dep" not in found[0].columns["DEPREL"]
    assert labels(found[1:]) == labels(unsupnlp.read(own.splitlines()))


def test_a_later_file_corrects_an_earlier_one_that_input_still_shows(tmp_path):
    first, second = (
        unsupnlp.read(conllu(each).splitlines())
        for each in ("a X 0 root, b X 1 obj", "a SYM 2 obj, b X 0 root")
    )
    DependencyParser.train(first, labelled=[first, second], iterations=1, output=tmp_path / "o")
    assert labels(unsupnlp.read(tmp_path / "o")) == labels(second)


def test_a_word_with_a_space_is_found_in_text_that_looks_tokenised(train):
    labelled = conllu("anh PRON 2 nsubj, trả_lời VERB 0 root, . PUNCT 2 punct")
    found = train(Tagger, "anh trả lời .\n" * 30, labelled.replace("trả_lời", "trả lời"))
    assert found[0].words == ["anh", "trả lời", "."]


def test_a_mark_that_no_label_has_is_not_a_noun_or_a_verb():
    labelled = unsupnlp.read(CORRECTED.splitlines())
    (tags,) = Tagger.train(labelled=labelled).tag([["«", "de", "el", "»", "."]])
    assert tags[0] == tags[3] == "PUNCT"
    listed = Tagger.train(labelled=labelled, dictionary={"?": "NOUN"})
    assert listed.tag([["«", "?"]]) == [["PUNCT", "NOUN"]]


@pytest.mark.parametrize("model", [Tagger, DependencyParser])
def test_labels_in_input_are_kept_with_a_dictionary_alone(model, tmp_path):
    partly = unsupnlp.read((CORRECTED + conllu("río _ _ _")).splitlines())
    model.train(partly, dictionary={"el": "DET", "río": "NOUN"}, output=tmp_path / "o")
    assert labels(unsupnlp.read(tmp_path / "o"))[:4] == labels(partly)[:4]


def test_with_no_labelled_file_a_partly_parsed_input_is_pointed_out(tmp_path, caplog):
    partly = unsupnlp.read((CORRECTED + conllu("río _ _ _")).splitlines())
    DependencyParser.train(partly, iterations=1, output=tmp_path / "o")
    assert "heads are replaced: 4; name it with `labelled` too" in caplog.text
