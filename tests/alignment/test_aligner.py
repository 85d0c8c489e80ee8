import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from support import BITEXT, SAVED

from unsupnlp import symmetrize
from unsupnlp.alignment import direction, saved
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.decoding import posterior_grids
from unsupnlp.alignment.ladder import plan, train
from unsupnlp.alignment.options import HEURISTICS, MODELS, STARTS, Decoding, Options
from unsupnlp.alignment.sides import Side, batch_of
from unsupnlp.alignment.summary import least_share
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats.bitext import BitextReader, sides_of, split_pair
from unsupnlp.formats.model_file import ModelFile, write_model_file

PAIRS = list(BitextReader(str(BITEXT)))


@pytest.fixture(scope="module")
def aligner():
    return train(PAIRS)


def links(aligner, line, *decoding):
    return aligner.align([split_pair(line)], **vars(Decoding(*decoding))).links.text().strip()


def test_an_adjective_changes_places():
    aligner = train(PAIRS * 20)
    line = "She has a black horse . ||| Elle a un cheval noir ."
    assert links(aligner, line) == "0-0 1-1 2-2 3-4 4-3 5-5"


def test_unseen_words_follow_their_spelling_in_any_script():
    aligner = train(PAIRS, Options(model="model1"))
    assert links(aligner, "Volgograd Kaliningrad ||| Калининград Волгоград") == "0-1 1-0"
    assert links(aligner, "HORSEMEN windowsill ||| fenêtrage chevalier") == "0-1 1-0"


def test_ladders():
    def names(**options):
        return [name for name, *_ in plan(Options(**options))]

    assert names() == names(init="moore") == names(init="model2") == ["model1", "model2", "hmm"]
    assert names(init="model3") == names(model="model4") == list(MODELS)
    assert names(init="model1", model="model3") == ["model1", "model3"]


@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_a_pair_is_aligned_alike_alone_and_after_saving(model, textbook, tmp_path):
    aligner = train(PAIRS, Options(model=model, textbook=textbook))
    saved.save(aligner, tmp_path / "m")
    loaded = saved.load(tmp_path / "m")
    pairs = [*PAIRS[:30], ([], ["a"]), (["new"], ["mot"] * 40), (["a", "b"] * 300, ["un"] * 280)]
    whole, apart = aligner.align(pairs), [loaded.align([pair]) for pair in pairs]
    assert whole.links.text() == "".join(part.links.text() for part in apart)
    assert whole.scores.tolist() == [part.scores[0].tolist() for part in apart]
    assert np.isfinite(whole.scores).all()
    assert len(whole.links.keys) > 150


@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("schedule", ["model1:0", "model1:1,hmm:1,hmm:1", "model3:1", "model4:2"])
def test_any_start_on_one_pair(schedule, start, textbook, tmp_path):
    options = Options(schedule=schedule, init=start, textbook=textbook)
    saved.save(train([(["a"], ["b"])], options), tmp_path / "m")
    assert np.isfinite(saved.load(tmp_path / "m").align([(["a", "c"], ["d", "b"])]).scores).all()


@pytest.mark.parametrize(
    ("schedule", "textbook", "names"),
    [
        ("model1:1", False, ""),
        ("model2:1,model2:1,hmm:1", False, "tension,fits tension,jumps"),
        ("model2:1,model3:1", True, "shapes,positions,fertilities,spurious,distortions"),
        ("hmm:1,model3:1", True, "jumps,fertilities,spurious,shapes,distortions"),
        (
            "model3:1,model4:1",
            False,
            "fertilities,spurious,distortions,heads,tails,given classes,made classes",
        ),
    ],
)
def test_arrays_keep_their_order_and_bytes_when_saved_again(schedule, textbook, names, tmp_path):
    train(PAIRS, Options(schedule=schedule, textbook=textbook)).save(tmp_path / "first")
    found = list(ModelFile.read(tmp_path / "first", "aligner", 2).part("forward ").arrays)
    assert ",".join(found[found.index("null words") + 1 :]) == names
    Aligner.load(tmp_path / "first").save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_the_summary_is_plain_rows_of_the_lexicon(aligner):
    rows = aligner.summary()
    assert json.loads(json.dumps(rows)) == rows
    river = [row for row in rows if row["source"] == "river"]
    assert river[0]["target"] == "rivière"
    assert river[0]["source_count"] == sum(source.count("river") for source, _ in PAIRS)
    assert river[0]["target_count"] == sum(target.count("rivière") for _, target in PAIRS)
    assert 1 < river[0]["count"] <= river[0]["target_count"]
    assert min(row["count"] for row in rows) >= 0.5
    confidences = [row["confidence"] for row in rows]
    assert confidences == sorted(confidences, reverse=True)
    assert {row["confidence"] for row in rows if row["source_count"] == 1} == {0}
    assert confidences[0] > 0.8


@pytest.mark.parametrize(("hits", "trials"), [(1, 1), (0, 5), (3, 10), (900, 1000)])
def test_confidence_is_wilsons_lower_bound(hits, trials):
    expected = binomtest(hits, trials).proportion_ci(method="wilson").low
    assert least_share(np.array([hits]), np.array([trials])) == pytest.approx(expected, abs=1e-6)


def test_errors_name_keywords_and_the_readers_file(tmp_path):
    with pytest.raises(OptionError, match="`model='hmm'` must come after `init='model3'`"):
        Options(model="hmm", init="model3")
    (tmp_path / "empty").write_text("a |||\n")
    with pytest.raises(InputError, match="empty: there is nothing to learn from"):
        train(BitextReader(str(tmp_path / "empty")))


def test_a_long_run_of_empty_pairs_teaches_nothing(aligner):
    padded = train(iter([([], [])] * 70_000 + PAIRS))
    assert padded.align(PAIRS).links.text() == aligner.align(PAIRS).links.text()


def test_the_table_is_a_distribution_but_for_likeness(aligner, monkeypatch):
    from unsupnlp.alignment import translation

    monkeypatch.setattr(translation, "LIKENESS", 0)
    forward = direction.translations(aligner.vocabularies, False)[0]
    batch = batch_of(sides_of([(["the", "horses", "horseman", "zzz"], forward.target.words)]))
    source, target = map(Side.of, batch, aligner.vocabularies)
    ratios = forward.grid(aligner.directions[0].translation, source, target).matrix(0)
    np.testing.assert_allclose(forward.target.background[0][:-1] @ ratios, 1, atol=0.01)


def test_merging_shards_early_changes_nothing_that_matters(monkeypatch):
    options = Options(textbook=True)
    late = train(PAIRS * 30, options).align(PAIRS)
    monkeypatch.setattr("unsupnlp.training.sharding.FAN_IN", 2)
    np.testing.assert_allclose(
        train(PAIRS * 30, options).align(PAIRS).scores, late.scores, atol=1e-3
    )


def test_a_long_pair_is_aligned_in_pieces():
    aligner = train(PAIRS, Options(max_length=6))
    line = "Tom has a boat . The door is closed . ||| Tom a un bateau . La porte est fermée ."
    assert links(aligner, line) == " ".join(f"{i}-{i}" for i in range(10))


def test_decodings(aligner):
    def found(*decoding):
        return aligner.align(PAIRS, **vars(Decoding(*decoding))).links

    forward, reverse = found("forward").by_pair(), found("reverse").by_pair()
    assert all(len({j for _, j in pair}) == len(pair) for pair in forward)
    assert all(len({i for i, _ in pair}) == len(pair) for pair in reverse)
    for method in HEURISTICS:
        assert found("both", method).by_pair() == symmetrize(forward, reverse, method=method)
    assert (
        set(found("both", None, 0.999).keys)
        < set(found().keys)
        < set(found("both", None, 1e-6).keys)
    )


def slow_symmetrize(forward, reverse, method):
    kept = forward | reverse if method == "union" else forward & reverse

    def free_ends(i, j):
        return all(i != a for a, _ in kept) + all(j != b for _, b in kept)

    size = None
    while method.startswith("grow") and size != len(kept):
        size = len(kept)
        for i, j in sorted(forward | reverse):
            if free_ends(i, j) and any(abs(i - a) < 2 and abs(j - b) < 2 for a, b in kept):
                kept.add((i, j))
    for link in [*sorted(forward), *sorted(reverse)] if "final" in method else []:
        if free_ends(*link) > method.endswith("and"):
            kept.add(link)
    return sorted(kept)


LINKS = st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=9)


@given(st.lists(st.tuples(LINKS, LINKS), min_size=1, max_size=3))
def test_heuristics_equal_their_definitions(pairs):
    for method in HEURISTICS:
        expected = [slow_symmetrize(*pair, method) for pair in pairs]
        assert symmetrize(*zip(*pairs, strict=True), method=method) == expected


def test_wide_characters_make_shorter_prefixes():
    words = Vocabulary.of(["中国人", "中国话", "中文", "Abcdef", "abcdeg"], np.ones(5, int), True)
    assert words.sizes == [5, 3, 2]


def test_format_2_keeps_its_glossary_and_knows_its_pairs():
    aligner = saved.load(SAVED / "aligner-2.npz")
    assert links(aligner, "a potato ||| une pomme de terre") == "0-0 1-1 1-2 1-3"
    sides, _, _ = posterior_grids(aligner, batch_of(sides_of([PAIRS[0], PAIRS[0][::-1]])))
    assert aligner.seen.copies_of(sides).tolist() == [1, 0]


@pytest.mark.parametrize(
    "change", [lambda a: a[:-1], lambda a: a + 10**9, lambda a: a.astype(bool)]
)
def test_a_changed_array_is_refused_or_harmless(change, tmp_path):
    file, refused = ModelFile.read(SAVED / "aligner-2.npz", "aligner", 2), 0
    for name, array in file.arrays.items():
        write_model_file(
            tmp_path / "m",
            "aligner",
            2,
            file.header,
            file.arrays | {name: change(array)},
            compress=False,
        )
        try:
            assert np.isfinite(saved.load(tmp_path / "m").align(PAIRS[:5]).scores).all()
        except InputError:
            refused += 1
    assert refused > len(file.arrays) / 2
