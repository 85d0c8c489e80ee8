from collections import Counter

import invented
import numpy as np
import pytest
from support import BITEXT, SAVED, run, write

from unsupnlp import Aligner, InputError
from unsupnlp.alignment.options import MODELS
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.formats.bitext import BitextReader

PAIRS = list(BitextReader(str(BITEXT)))
NEW = [
    ("Tom has a yam .", "Tom a un tubercule ."),
    ("The yam is red .", "Le tubercule est rouge ."),
    ("He sells his yam .", "Il vend son tubercule ."),
]


def table_of(aligner):
    source, target = aligner.vocabularies
    offsets, columns, counts = aligner.directions[0].translation.levels[0].table
    rows = np.repeat(target.words, np.diff(offsets))
    return Counter({(source.words[e], f): n for e, f, n in zip(columns, rows, counts, strict=True)})


def test_the_table_gains_the_new_pairs_expected_counts():
    old = Aligner.train(PAIRS, model="model1", textbook=True)
    new = [(["the", "river"], ["la", "rivière", "la"]), (["river", "yam"], ["igname"])]
    before, frequencies = table_of(old), old.directions[0].translation
    totals = dict(zip(old.vocabularies[0].words, frequencies.levels[0].totals, strict=False))
    expected = Counter(before)
    for f in new[0][1]:
        null = frequencies.nulls[old.vocabularies[1].number_of(f)] / frequencies.null_total
        weights = {e: before[e, f] / totals[e] for e in new[0][0]}
        for e, weight in weights.items():
            expected[e, f] += weight / (null + sum(weights.values()))
    expected["yam", "igname"] = 1  # only an unseen word can give an unseen one
    found = table_of(old.update(new, iterations=1))
    assert max(abs(found[key] - expected[key]) for key in {*found, *expected}) < 1e-3


def test_an_extended_vocabulary_is_that_of_both_texts():
    old = Counter(["中国人", "a中", "Abcdef", "zz", "zz"])
    new = Counter(["ab", "abcdef", "中文", "zz", "a", "ZZ", "Ab"])

    def arguments(counts):
        return list(counts), np.array(list(counts.values()))

    found = Vocabulary.of(*arguments(old), True).extended(*arguments(new))
    expected = Vocabulary.of(*arguments(old + new), True)
    for name in ("words", "spellings", "spelling_words", "spelling_counts"):
        assert list(getattr(found, name)) == list(getattr(expected, name))


@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_new_words_are_learned_and_old_links_stay(model, textbook, tmp_path):
    old = Aligner.train(PAIRS * 2, model=model, textbook=textbook)
    before = old.align(PAIRS).links.text()
    old.update(NEW, save=tmp_path / "new")
    new = Aligner.load(tmp_path / "new")
    assert next(row for row in new.summary() if row["source"] == "yam")["target"] == "tubercule"
    after = new.align(PAIRS).links.text()
    assert np.mean(np.array(after.splitlines()) == before.splitlines()) > 0.8
    assert old.align(PAIRS).links.text() == before


def test_a_small_model_learns_a_larger_text():
    def errors(aligner):
        return sum(
            len(set(links) ^ {(i, i) for i in range(len(pair[0]))})
            for links, pair in zip(aligner.align(pairs), pairs, strict=True)
        )

    pairs = invented.pairs(600)
    old = Aligner.train(PAIRS)
    assert errors(old.update(pairs)) < 30 < 300 < errors(old)


def test_the_command_updates_a_model_of_format_1_as_python_does(tmp_path):
    path = write(tmp_path, "new", "".join(f"{source} ||| {target}\n" for source, target in NEW))
    old = SAVED / "aligner-1.npz"
    links = run("align", path, "--load", old, "--update", "--save", tmp_path / "a").stdout
    assert links == run("align", path, "--load", tmp_path / "a").stdout
    assert "3-3" in links.splitlines()[0]
    Aligner.load(old).update(iter(NEW), save=tmp_path / "b", threads=1)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_command_refuses_what_an_update_cannot_do(tmp_path):
    def error(*arguments):
        return run("align", BITEXT, "--update", *arguments, status=(1, 2)).stderr

    old = write(tmp_path, "old", (SAVED / "aligner-1.npz").read_bytes())
    assert "--update needs --load" in error()
    assert "--textbook has no meaning" in error("--load", old, "--textbook")
    assert "--save" in error("--load", old, "--save", old)


def test_swapped_pairs_are_refused_before_anything_is_saved(tmp_path):
    with pytest.raises(InputError, match="swap the sides"):
        Aligner.train(PAIRS).update([pair[::-1] for pair in PAIRS], save=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_checkpoint_belongs_to_one_old_model(tmp_path):
    Aligner.train(PAIRS).update(NEW, checkpoint=tmp_path / "state")
    with pytest.raises(InputError, match="load"):
        Aligner.train(PAIRS[1:]).update(NEW, checkpoint=tmp_path / "state")
