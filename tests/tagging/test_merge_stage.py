"""The merge by likeness and the split by paradigm, against doing each the slow way."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from unsupnlp import Tagger
from unsupnlp.corpus import Corpus
from unsupnlp.tagging import held_out, merge_stage, paradigms
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.text import Text


def random_words(draw, count, longest):
    words = ("".join(draw.choices("ab", k=draw.randint(1, longest))) for _ in range(count))
    return list(dict.fromkeys(words))


@pytest.mark.parametrize("seed", range(3))
def test_each_merge_is_the_cheapest_by_scoring_from_scratch(seed):
    draw = np.random.default_rng(seed)
    sizes, weights = draw.uniform(1, 100, 9), [0.5, 2.0]
    views = [draw.gamma(0.5, size=(9, width)) for width in (3, 5)]

    def cost(pair):
        m, n = (sizes[group].sum() for group in pair)
        distance = 0
        for weight, view in zip(weights, views, strict=True):
            p, q = (view[group].sum(axis=0) / view[group].sum() for group in pair)
            distance += weight * (1 - np.sqrt(p * q).sum())
        return (m * n / (m + n)) ** merge_stage._SIZE_POWER * distance

    groups = [[number] for number in range(9)]
    while len(groups) > 1:
        kept, gone = min(itertools.combinations(groups, 2), key=cost)
        kept += gone
        groups.remove(gone)
        firsts = {member: group[0] for group in groups for member in group}
        found = merge_stage.agglomerate(sizes, views, weights, len(groups))
        assert dict(enumerate(found)) == firsts


def test_contexts_by_class_are_the_damped_counts_of_other_words():
    draw = random.Random(0)
    corpus = Corpus.encode(draw.choices("abcdef", k=draw.randint(1, 6)) for _ in range(40))
    classes, boundary = np.array([0, 1, 2, 0, 1, 0, 3]), 6
    tokens = np.insert(corpus.tokens, corpus.offsets, boundary)
    expected = np.zeros((7, 2, 4))
    for (first, second), count in Counter(itertools.pairwise(tokens)).items():
        if first != second:
            expected[second, 0, classes[first]] += round(8 * count**0.7) / 8
            expected[first, 1, classes[second]] += round(8 * count**0.7) / 8
    found = Bigrams.count(corpus).damped(0.7).by_class(classes[:-1], 3)
    assert found.toarray().tolist() == expected[:-1].reshape(6, 8).tolist()


@pytest.mark.parametrize("count", [0, 1, 2, 5, 150])
def test_siblings_are_near_in_the_alphabet_and_share_a_long_stem(count):
    words = random_words(random.Random(count), count, 9)
    place = {word: number for number, word in enumerate(sorted(words))}

    def are_siblings(one, other):
        stem = max(one[:size] for size in range(len(one) + 1) if other.startswith(one[:size]))
        is_long = len(stem) >= 4 or (len(stem) == 3 and stem in (one, other))
        is_near = 0 < abs(place[one] - place[other]) <= 6
        return is_near and is_long and len(stem) >= 0.55 * max(len(one), len(other))

    expected = [[are_siblings(one, other) for other in words] for one in words]
    assert paradigms.siblings_of(words).toarray().tolist() == expected


@pytest.mark.parametrize("is_held_out", [False, True])
def test_each_endings_mean_is_smoothed_towards_the_shorter_endings(is_held_out):
    words = random_words(random.Random(0), 60, 7)
    values = np.random.default_rng(0).random(len(words))
    found = paradigms.Endings.of(words).means(values[:, None], 3, held_out=is_held_out)
    for word, (mean,) in zip(words, found, strict=True):
        expected = values.mean()
        for length in range(1, 6):
            alike = [
                value
                for other, value in zip(words, values, strict=True)
                if other[-length:] == word[-length:] and not (is_held_out and other == word)
            ]
            expected = (math.fsum(alike) + 3 * expected) / (len(alike) + 3)
        assert mean == pytest.approx(expected)


def test_paradigms_part_verbs_from_nouns_though_each_case_has_neighbours_of_its_own():
    draw, endings = random.Random(0), ["ssa", "lle", "ksi", "vat", "mme"]
    stems = ["".join(draw.choices("aeiklmnoprstu", k=6)) for _ in range(160)]
    forms = [(stem, case) for stem in stems[:120] for case in (0, 1, 2)]
    forms += [(stem, person) for stem in stems[120:] for person in (3, 4)]
    contexts = sparse.csr_array(2 * np.eye(5)[[ending for _, ending in forms]])
    words = [stem + endings[ending] for stem, ending in forms]
    is_verb = paradigms.paradigm_sides(words, np.ones(len(words), int), contexts)
    assert is_verb.tolist() == [ending > 2 for _, ending in forms]


@pytest.mark.parametrize("tags", [1, 2, 17])
@pytest.mark.parametrize(
    "lines",
    [
        ["a"],
        ["a a a", "a"],
        ["1 2 3", "4 . 5"],
        [f"walk{first}{second}" for first in "abcdefgh" for second in "abcdefgh"],
    ],
)
def test_a_text_with_nothing_to_split_or_merge_is_tagged(lines, tags):
    sentences = [line.split() for line in lines]
    for more in (None, [["b", "7"]]):
        tagger = Tagger.train(sentences, unlabelled=more, tags=tags, schedule="lexicon:2,merge:2")
        assert list(map(len, tagger.tag(sentences))) == list(map(len, sentences))


def test_the_tags_go_to_what_the_input_has_and_not_to_what_other_text_has():
    draw = random.Random(0)
    kinds = ["the", "a"], ["dog", "cat", "fox"], ["sleeps", "wanders"]
    own = [[draw.choice(kind) for kind in kinds] for _ in range(300)]
    verses = [[draw.choice("123"), ":", draw.choice(["Ruth", "Job"])] for _ in range(5000)]

    def tags_used(data, **more):
        tagger = Tagger.train(data, tags=3, schedule="classes:6,merge:1", **more)
        return len({tag for tags in tagger.tag(own) for tag in tags})

    assert tags_used(own, unlabelled=verses) == 3
    assert tags_used(own + verses) < 3


def test_a_fine_tag_set_has_no_spare_classes_and_a_coarse_one_has_all():
    corpus = Corpus.encode([["a", "b"]] * 10_000)
    sizes = {tags: merge_stage.finer_size(Text(corpus, tags)) for tags in range(1, 60)}
    assert [sizes[tags] - tags for tags in (17, 30, 45, 59)] == [14, 14, 0, 0]
    assert sorted(sizes.values()) == list(sizes.values())


@pytest.mark.parametrize(("first", "count"), [(1, 2), (3, 3), (9, 25), (10, 25), (21, 25)])
def test_the_input_is_still_the_head_of_the_text_when_some_is_held_out(first, count):
    corpus = Corpus.encode([["own"]] * first + [["more"]] * (count - first))
    kept, _ = held_out.split(corpus)
    head = kept.head(held_out.kept_among_first(first, corpus))
    own = kept.words.index("own")
    assert head.size == head.frequencies[own] == kept.frequencies[own]
