import itertools

import numpy as np
import pytest
from support import SAMPLE

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.tagging import bigrams
from unsupnlp.tagging.ladder import train
from unsupnlp.tagging.options import SAMPLERS, Options
from unsupnlp.tagging.spelling import Speller, fold_case
from unsupnlp.tagging.tagger import Tagger
from unsupnlp.training import Run

SENTENCES = [line.split() for line in SAMPLE.read_text().splitlines()]


@pytest.fixture(scope="module")
def tagger():
    return train(Corpus.encode(SENTENCES), Options(tags=10), Run(seed=1))


def tags_of(tagger, sentence):
    return tagger.tag([sentence.split()])[0]


def test_the_sample_gives_sensible_classes(tagger):
    first = tags_of(tagger, "He carried the basket to the mill .")
    assert tags_of(tagger, "They pushed a boat into his field .") == first
    assert len(set(first)) == 6


def test_unseen_words_are_tagged_from_spelling_and_context(tagger):
    known = tags_of(tagger, "He carried the basket to the mill .")
    assert tags_of(tagger, "He blorked the zandle to the quib .") == known
    assert tags_of(tagger, "He CARRIED the basket to the mill .") == known


def test_a_sentences_tags_do_not_depend_on_the_others(tagger):
    assert tagger.tag([[], *SENTENCES]) == [[], *(tagger.tag([one])[0] for one in SENTENCES)]


def test_a_word_takes_different_tags_in_different_places():
    random = np.random.default_rng(0)
    kinds = [["the", "a"], ["dog", "cat", "bird", "fish"], ["will", "may"], ["eat", "run", "fish"]]
    sentences = [[str(random.choice(words)) for words in kinds] for _ in range(300)]
    tagger = train(Corpus.encode(sentences), Options(tags=4, beta=0.1, init="random", anneal=2))
    assert tags_of(tagger, "the fish will fish") == tags_of(tagger, "a dog may eat")
    assert len(set(tags_of(tagger, "the fish will fish"))) == 4


@pytest.mark.parametrize("init", ["random", "classes", "lexicon"])
@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("sentence", ["a", "a b a c"])
def test_fewer_words_than_tags(sentence, sampler, init, tmp_path):
    options = Options(sampler=sampler, init=init, iterations=8, anneal=2)
    train(Corpus.encode([sentence.split()]), options).save(tmp_path / "m")
    tagger = Tagger.load(tmp_path / "m")
    assert set(tags_of(tagger, "c new a")) <= set(map(str, range(17)))
    assert tagger.sizes.sum() == pytest.approx(len(sentence.split()))


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"words": ["a"]}, {}, "emissions has shape"),
        ({"tags": ["a b"]}, {}, "not one word"),
        ({"max_length": 0}, {}, "max_length"),
        ({"dictionary": {"a": ["NOUN"]}}, {}, "dictionary has other tags"),
        ({"endings": {"s": "x"}}, {}, "endings"),
        ({}, {"sizes": np.full(10, np.nan, np.float32)}, "sizes is out of range"),
        ({}, {"transitions": np.full((11, 11), 9, np.float32)}, "transitions is out of range"),
    ],
)
def test_a_changed_model_is_refused(tagger, tmp_path, header, arrays, message):
    tagger.save(tmp_path / "m")
    file = ModelFile.read(tmp_path / "m", "tagger", 2)
    write_model_file(tmp_path / "m", "tagger", 2, file.header | header, file.arrays | arrays)
    with pytest.raises(InputError, match=message):
        Tagger.load(tmp_path / "m")


def test_only_a_capital_inside_a_sentence_keeps_a_word_apart():
    sentences = ["The bush", "The Bush", "So , The Bush", "saw the Bush İs", "is is"]
    assert set(fold_case(Corpus.encode(map(str.split, sentences))).words) == {
        *("the", "bush", "Bush", "So", ",", "saw", "is")
    }


def test_endings_are_learned_from_the_vocabulary():
    stems = [f"st{letter}m" for letter in "abcdefghijklmnopqrstuv"]
    speller = Speller([*stems, *(stem + "ux" for stem in stems), "walk"])
    assert speller.features("Walkux") == ("capital", "x", "ux", "kux", "wal", "6", "ux", "")
    assert speller.features("stam")[-2:] == ("", "ux")


def test_bigrams_are_the_same_when_counted_in_pieces(monkeypatch):
    corpus = Corpus.encode(SENTENCES)
    whole = bigrams.Bigrams.count(corpus)
    monkeypatch.setattr("unsupnlp.corpus.corpus.PART_TOKENS", 100)
    np.testing.assert_equal(vars(bigrams.Bigrams.count(corpus)), vars(whole))


def test_held_out_likelihood_sums_to_one_over_sentences():
    """With one unseen word standing for all. Long sentences hold almost none of the mass."""
    tagger = train(Corpus.encode([["a"], ["b"], ["a", "c"], ["a"]] + [["b"]] * 30), Options(2))
    sentences = (s for n in range(1, 5) for s in itertools.product("abc?", repeat=n))
    total = sum(np.exp(tagger.log_likelihood(Corpus.encode([words]))) for words in sentences)
    assert total + tagger.transitions[-1, -1] == pytest.approx(1, abs=0.01)
