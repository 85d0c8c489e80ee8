"""With default options, each model gives a sensible result from a few sentences."""

import numpy as np
import pytest
from support import BITEXT, SAMPLE, SAVED, TREES

import unsupnlp
from unsupnlp.corpus import Corpus
from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.corpus.rates import inverse_frequencies
from unsupnlp.formats.pieces import widths
from unsupnlp.grammar.entries import signatures
from unsupnlp.tagging.spelling import Speller

SENTENCES = [
    "the fox saw a hen .",
    "a hen saw the crow .",
    "the crow ate a worm .",
    "a fox ate the egg .",
    "the hen chased a fox .",
]
WORDS = [sentence.split() for sentence in SENTENCES]
PAIRS = [
    ("my green hat", "mi sombrero verde"),
    ("my green shirt", "mi camisa verde"),
    ("your old hat", "tu sombrero viejo"),
    ("your shirt", "tu camisa"),
    ("my old dog", "mi perro viejo"),
    ("your dog sings", "tu perro canta"),
]
DOCUMENTS = [
    "oven bread flour baker warm",
    "baker kneads dough flour",
    "dough rises warm oven",
    "bread crust dough butter",
    "train leaves station platform noon",
    "driver stops train signal",
    "platform ticket station queue",
    "signal track driver ticket",
]


def test_six_pairs_are_aligned_even_against_the_diagonal(tmp_path):
    unsupnlp.Aligner.train(PAIRS, save=tmp_path / "m")
    crossed, straight = [(0, 0), (1, 2), (2, 1)], [(0, 0), (1, 1), (2, 2)]
    expected = [crossed, crossed, crossed, straight[:2], crossed, straight]
    assert list(unsupnlp.load(tmp_path / "m").align(PAIRS)) == expected


def test_saved_aligners_keep_the_back_off_that_they_were_trained_with():
    assert unsupnlp.load(SAVED / "aligner-1.npz").back_off == 1
    aligner = unsupnlp.load(SAVED / "aligner-2.npz")
    assert aligner.back_off < 0.1
    assert aligner.align([("the river", "la rivière")])[0] == [(0, 0), (1, 1)]
    assert all(aligner.align(BITEXT))


@pytest.mark.parametrize("options", [{}, {"seed": 1}, {"sampler": "vb"}, {"model": "syntax"}])
def test_eight_lines_fall_into_their_two_topics(options):
    model = unsupnlp.TopicModel.train(DOCUMENTS, **options)
    topics = model.proportions(DOCUMENTS).argmax(axis=1).tolist()
    assert topics == [topics[0]] * 4 + [1 - topics[0]] * 4
    assert model.summary()[topics[0]]["words"][0] == "dough"


def test_hdp_gives_eight_lines_only_a_few_topics():
    assert 2 <= len(unsupnlp.TopicModel.train(DOCUMENTS, model="hdp").alpha) <= 4


def unfiltered(count, length):
    """Documents on two subjects in turn, of which half the words are shared function words."""
    random = np.random.default_rng(0)
    zipf = 1 / np.arange(1, 301)

    def word(subject):
        if random.random() < 0.5:
            return f"f{random.integers(8)}"
        return f"{subject}{random.choice(300, p=zipf / zipf.sum())}"

    return [[word("ab"[number % 2]) for _ in range(length)] for number in range(count)]


def test_short_unfiltered_texts_are_told_apart_and_show_no_function_word():
    documents = unfiltered(200, 10)
    model = unsupnlp.TopicModel.train(documents, topics=2, iterations=100)
    agrees = model.proportions(documents).argmax(axis=1) == np.arange(200) % 2
    assert abs(agrees.mean() - 0.5) > 0.45
    rows = model.summary()
    assert all(any(word[0] == "f" for word in row["likeliest_words"]) for row in rows)
    assert sorted("".join({word[0] for word in row["words"]}) for row in rows) == ["a", "b"]
    assert f"  {'  '.join(rows[0]['words'])}" in model.describe()


def test_a_topic_that_gathers_function_words_shows_its_other_words():
    words, none = ["ja", "on", "aika", "laiva", "juna"], np.zeros((5, 0), np.float32)
    counts = np.float32([[500, 5, 5], [400, 5, 5], [1, 0, 0], [0, 200, 0], [0, 0, 200]])
    alpha = np.array([3, 0.1, 0.1])
    model = unsupnlp.TopicModel(words, counts, alpha, 0.1, none, np.zeros((2, 2)), {})
    assert [row["words"] for row in model.summary()] == [["aika"], ["laiva"], ["juna"]]


def test_five_sentences_get_their_parts_of_speech():
    tags = unsupnlp.Tagger.train(WORDS).tag(WORDS)
    assert tags == [tags[0]] * 5
    assert len(set(tags[0])) == 4


def test_words_of_one_shape_do_not_all_get_one_tag():
    words = [sentence.words for sentence in unsupnlp.read(SAMPLE)[:10]]
    tagged = zip(words, unsupnlp.Tagger.train(words).tag(words), strict=True)
    tags = [tag for pair in tagged for word, tag in zip(*pair, strict=True) if word.islower()]
    assert max(map(tags.count, set(tags))) < 0.5 * len(tags)


@pytest.mark.parametrize("method", ["exchange", "brown"])
def test_a_few_words_share_classes(method):
    clustering = unsupnlp.Clustering.train(WORDS, method=method)
    the, a, saw, ate = clustering.look_up(["the", "a", "saw", "ate"])
    assert the == a != saw == ate


def test_five_sentences_get_their_dependencies_and_phrases():
    assert unsupnlp.DependencyParser.train(WORDS).parse(WORDS) == [[2, 3, 0, 5, 3, 3]] * 5
    for parse in unsupnlp.Parser.train(WORDS, induce=True).parse(WORDS):
        assert {(0, 2), (3, 5), (2, 5)} <= {bracket[1:] for bracket in parse.brackets}


def test_five_trees_get_one_cycle_and_are_parsed_back():
    trees = unsupnlp.read(TREES)[:5]
    parser = unsupnlp.Parser.train(trees)
    assert parser.options["cycles"] == 1
    assert unsupnlp.score_trees(trees, parser.annotate([t.words for t in trees]))["f1"] > 90


def test_five_sentences_teach_the_order_of_words():
    model = unsupnlp.LanguageModel.train(WORDS)
    new = ["a", "crow", "saw", "the", "worm", "."]
    right, backwards = model.score([new, new[::-1]])[0]
    assert right > backwards + 2


def test_dotted_capital_i_is_folded_alike_everywhere():
    assert Speller([]).features("İyi")[1:] == Speller([]).features("iyi")[1:]
    assert signatures("ALİ")[2].endswith(" li")
    corpus = Corpus.encode([["İyi", "iyi"]])
    assert inverse_frequencies(corpus, StrippedText.of(corpus)).tolist() == [0.5, 0.5]
    assert widths(["İyi"], ["▁iy", "i"]) == ([3], [2, 1])
