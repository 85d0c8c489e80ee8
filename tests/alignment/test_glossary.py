import itertools
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BITEXT, run, write

from unsupnlp import Aligner, InputError
from unsupnlp.alignment.direction import filled_grids
from unsupnlp.alignment.glossary import NO_GLOSSARY
from unsupnlp.alignment.sides import Side, batch_of
from unsupnlp.formats.bitext import BitextReader, sides_of

PAIRS = list(BitextReader(str(BITEXT)))
# The sample keeps its words in order, and alone would teach that no word ever moves.
PAIRS += [(source, target[3:] + target[:3]) for source, target in PAIRS[::3]]
ALIGNER = Aligner.train(PAIRS)
PAIR = "Tom has a yam , a guinea pig . ||| Tom a un cobaye , un tubercule de Chine ."
GLOSSARY = "Guinea Pig\tcobaye\n\nyam\ttubercule de chine\r\n"
TERMS = {"3-6", "3-7", "3-8", "6-3", "7-3"}


def encoded(pairs):
    return list(map(Side.of, batch_of(sides_of(pairs)), ALIGNER.vocabularies))


WORDS = st.lists(st.sampled_from(["a", "b", "ab", "B"]), min_size=1, max_size=5)
TERM = WORDS.map(lambda words: " ".join(words[:3]))


@pytest.mark.parametrize("few", [1, 20])
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1), st.lists(st.tuples(TERM, TERM), min_size=1))
def test_matches_are_all_runs_that_spell_an_entry(few, pairs, entries):
    def runs(words):
        spans = itertools.combinations(range(len(words) + 1), 2)
        return [(start, stop - start, "".join(words[start:stop]).lower()) for start, stop in spans]

    wanted = {tuple(term.replace(" ", "").lower() for term in entry) for entry in entries}
    expected = [
        (number, *one[:2], *other[:2])
        for number, pair in enumerate(pairs)
        for one, other in itertools.product(*map(runs, pair))
        if (one[2], other[2]) in wanted
    ]
    sides = encoded(pairs)
    with patch("unsupnlp.alignment.glossary._FEW_TRANSLATIONS", few):
        found = NO_GLOSSARY.with_entries(entries, fold=True).matches(sides)
    columns = [found[0].pairs]
    for own, side in zip(found, sides, strict=True):
        columns += [own.starts - side.offsets[own.pairs], own.lengths]
    assert sorted(zip(*columns, strict=True)) == sorted(expected)


def test_an_entry_adds_probability_to_its_block_alone(monkeypatch):
    monkeypatch.setattr("unsupnlp.alignment.glossary._PHRASE_WEIGHT", 1)
    sides = encoded([(["the", "old", "river", "runs"], ["voici", "un", "cours", "d'eau"])])
    entries = [("old river", "cours d'eau"), ("old river", "fleuve")]
    plain, favoured = (
        filled_grids(ALIGNER.translations, ALIGNER.directions, sides, glossary)[0].matrix(0)
        for glossary in (NO_GLOSSARY, NO_GLOSSARY.with_entries(entries, fold=True))
    )
    target = ALIGNER.vocabularies[1]
    added = (favoured - plain) * target.background[0][sides[1].numbers[sides[1].tokens], None]
    assert np.argwhere(added).tolist() == [[2, 2], [2, 3], [3, 2], [3, 3]]
    rarest = min(sum(words.count(word) for words, _ in PAIRS) for word in ("old", "river"))
    assert added[2:].sum(axis=1).prod() == pytest.approx(15 / (rarest + 15) / 2, rel=1e-4)


def test_terms_are_linked_in_training_and_with_load_and_the_model_keeps_them(tmp_path):
    def links(*arguments, text=PAIR):
        return set(run("align", *arguments, input=text).stdout.splitlines()[-1].split())

    glossary = "--glossary", write(tmp_path, "terms.tsv", GLOSSARY)
    text = "".join(f"{' '.join(one)} ||| {' '.join(other)}\n" for one, other in PAIRS) + PAIR
    assert not links("--save", tmp_path / "plain", text=text) & TERMS
    assert links(*glossary, "--save", tmp_path / "kept", text=text) >= TERMS
    assert links("--load", tmp_path / "kept") == links(*glossary, text=text)
    ALIGNER.save(tmp_path / "without")
    assert links("--load", tmp_path / "without", *glossary) >= TERMS
    assert links("--load", tmp_path / "without", "--update", *glossary) >= TERMS


def test_python_takes_a_file_a_mapping_or_pairs(tmp_path):
    entries = {"guinea pig": "cobaye", "yam": "tubercule de Chine"}
    for glossary in (write(tmp_path, "terms", GLOSSARY), entries, iter(entries.items())):
        (links,) = ALIGNER.align([PAIR], glossary=glossary)
        assert {f"{i}-{j}" for i, j in links} >= TERMS
    assert not ALIGNER.glossary.entries
    with pytest.raises(TypeError, match="item 1 is 'ab', and not two strings"):
        ALIGNER.align([PAIR], glossary=["ab"])
    with pytest.raises(InputError, match="item 1: an entry needs a term on each side"):
        ALIGNER.align([PAIR], glossary={"a": " "})


def test_much_text_outweighs_a_wrong_entry():
    aligner = Aligner.train(PAIRS * 40, glossary={"the": "rivière"})
    assert aligner.align([("The river is cold .", "La rivière est froide .")])[0][:2] == [
        (0, 0),
        (1, 1),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\nc d\n", "terms:2: an entry needs one tab between its terms, and this has 0"),
        ("a\tb\t0.5\n", "terms:1: an entry needs one tab between its terms, and this has 2"),
        ("a\t \n", "terms:1: an entry needs a term on each side"),
        ("\n", "the glossary has no entries"),
    ],
)
def test_a_bad_glossary_is_refused(content, message, tmp_path):
    path = write(tmp_path, "terms", content)
    assert message in run("align", BITEXT, "--glossary", path, status=(1, 2)).stderr


def test_the_glossary_is_not_written_over(tmp_path):
    path = write(tmp_path, "terms", GLOSSARY)
    run("align", BITEXT, "--glossary", path, "-o", path, status=(1, 2))
    assert path.read_bytes() == GLOSSARY.encode()


def test_a_spreadsheets_quotation_marks_are_no_part_of_a_term(tmp_path):
    path = write(tmp_path, "terms.tsv", '"yes, sir"\t"oui"\n"12"" disc"\tdisque\u200b 12"\n')
    entries = [('12"disc', 'disque12"'), ("yes,sir", "oui")]
    assert ALIGNER.with_glossary(path).glossary.entries == entries


def test_swapped_columns_get_a_warning(caplog):
    ALIGNER.with_glossary({"river": "rivière", "yam": "igname"})
    assert not caplog.text
    ALIGNER.with_glossary({"rivière": "river"})
    Aligner.train(PAIRS, glossary={"rivière": "river"}, iterations=1)
    assert caplog.text.count("swap its columns") == 2
