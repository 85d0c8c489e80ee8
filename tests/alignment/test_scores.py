from collections import Counter

import invented
import numpy as np
import pytest
from support import BITEXT, SAVED

from unsupnlp import Aligner
from unsupnlp._ext.alignment.grid import agree
from unsupnlp.alignment import seen
from unsupnlp.alignment.decoding import posterior_grids
from unsupnlp.alignment.leaving_out import evidence_for, grid_without
from unsupnlp.alignment.sides import batch_of
from unsupnlp.formats.bitext import BitextReader, sides_of
from unsupnlp.language_model.weighted import WeightedSpellings, each_alone

PAIRS = list(BitextReader(str(BITEXT)))
FAULTS = {
    "shifted": lambda meaning, other: invented.said(other, "target"),
    "truncated": lambda meaning, other: invented.said(meaning, "target")[: len(meaning) // 2],
    "copied": lambda meaning, other: invented.said(meaning, "source"),
    "untranslated": lambda meaning, other: invented.said(other, "source"),
    "neighbour": lambda meaning, other: invented.said(meaning, "neighbour"),
    "other script": lambda meaning, other: invented.said(meaning, "other script"),
}


def noisy(count, seed):
    kinds = np.resize([*FAULTS, *["sound"] * 27], count)
    meanings, pairs = invented.meanings(count + 1, seed), []
    for kind, meaning, other in zip(kinds, meanings, meanings[1:], strict=False):
        target = (
            FAULTS[kind](meaning, other) if kind in FAULTS else invented.said(meaning, "target")
        )
        pairs.append((invented.said(meaning, "source"), target))
    return pairs, kinds


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("training", ["these", "other noisy", "clean"])
def test_each_fault_scores_below_sound_pairs(training, side):
    pairs, kinds = noisy(1000, seed=1)
    text = {"these": pairs, "other noisy": noisy(1000, 2)[0], "clean": invented.pairs(1000)}
    aligner = Aligner.train([pair[::side] for pair in text[training]])
    sums = aligner.align([pair[::side] for pair in pairs]).scores.sum(axis=1)
    areas = {kind: (sums[kinds == "sound", None] > sums[kinds == kind]).mean() for kind in FAULTS}
    assert min(areas.values()) > 0.99, areas


@pytest.mark.parametrize("copies", [1, 5])
def test_a_pair_does_not_vouch_for_itself(copies):
    pair = ["quagmire", "zephyr", "jinx"], ["kuusi", "vyö", "höyry"]
    aligner = Aligner.train([*invented.pairs(1500), *[pair] * copies])
    assert aligner.align([pair])[0] == [(0, 0), (1, 1), (2, 2)]
    others = [pair, (pair[0][:2], pair[1][:2])]
    itself, another = evidence_for(aligner, batch_of(sides_of(others)))
    assert itself.max() < 0.3 < 2 < another.min()


def test_leaving_out_equals_the_table_of_counts_less_the_pairs_links():
    aligner = Aligner.train(PAIRS)
    pair = (
        ["the", "mill", ",", "the", "miller", "and", "the", "mills"],
        ["le", "moulin", ",", "le", "meunier", "moulins"],
    )
    sides, links, _ = posterior_grids(aligner, batch_of(sides_of([pair])))
    agree(*links)
    forward, counts = aligner.translations[0], aligner.directions[0].translation
    sources, targets = (side.words["ids"][side.tokens] for side in sides)

    def slow(copies):
        ratios, own = np.ones((len(targets), len(sources))), copies * links[0].matrix(0)[:, 1:]
        for level in (2, 1, 0):
            offsets, columns, values = counts.levels[level].table
            rows = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
            table = Counter(dict(zip(zip(rows, columns, strict=True), values, strict=True)))
            for j, i in np.ndindex(ratios.shape):
                f, e, strength = targets[j, level], sources[i, level], forward.strengths[level]
                of_e = own[:, sources[:, level] == e]
                count = max(table[f, e] - of_e[targets[:, level] == f].sum(), 0)
                total = max(counts.levels[level].totals[e] - of_e.sum(), 0)
                ratios[j, i] *= strength
                ratios[j, i] += count / forward.target.background[level][f]
                ratios[j, i] /= total + strength
        return ratios

    likeness = forward.grid(counts, *sides).matrix(0)[:, 1:] - slow(0)
    for copies in (0, 1, 3):
        found = grid_without(links[0], np.full(1, copies, np.float32), forward, counts, *sides)
        np.testing.assert_allclose(found.matrix(0)[:, 1:], slow(copies) + likeness, 1e-3, 1e-4)
    assert np.abs(slow(1) - slow(0)).max() > 1


def test_weighted_spellings_are_absolute_discounting():
    words, weights = ["ab", "abb", "ba", "é"], np.array([2.5, 1, 0.5, 0])
    counts = Counter()
    for word, weight in zip(words, weights, strict=True):
        text = f"^{word}$"
        for end in range(1, len(text)):
            for start in range(max(end - 2, 0), end + 1):
                counts[text[start:end], text[end]] += weight

    def probability(context, letter):
        lower = probability(context[1:], letter) if context else 1 / len("abé$?")
        own = {after: count for (before, after), count in counts.items() if before == context}
        kept = {after: max(count - 0.75, 0) for after, count in own.items()}
        total = sum(own.values()) or 1
        return kept.get(letter, 0) / total + (1 - sum(kept.values()) / total) * lower

    def slow(word):
        text = f"^{word}$"
        places = range(1, len(text))
        return sum(np.log(probability(text[max(n - 2, 0) : n], text[n])) for n in places)

    spellings, more = WeightedSpellings(words, 3), [*words, "bab", "a?"]
    np.testing.assert_allclose(spellings.log_probabilities(weights), list(map(slow, words)))
    found, _ = spellings.model(weights).score_words(each_alone(more))
    np.testing.assert_allclose(found * np.log(10), list(map(slow, more)), 1e-5)


def test_the_sample_is_the_same_however_the_pairs_came(monkeypatch):
    def sample(aligner):
        sides = zip(aligner.seen.sample, aligner.vocabularies, strict=True)
        return [([side.words[n] for n in bags.words], list(bags.offsets)) for bags, side in sides]

    monkeypatch.setattr(seen, "SAMPLE_PAIRS", 20)
    whole = sample(Aligner.train(PAIRS))
    assert len(whole[0][1]) == 21
    assert sample(Aligner.train(PAIRS[::-1] * 2)) == whole
    assert sample(Aligner.train(PAIRS[:40]).update(PAIRS[40:])) == whole


def test_scores_are_found_only_when_asked_for():
    aligner = Aligner.train(PAIRS, output="/dev/null")
    found = aligner.align([*PAIRS[:2], ([], ["a"])])
    assert "_scorer" not in vars(aligner)
    assert found.scores.shape == (3, 2)
    assert found.scores[2].tolist() == [-100, -100]
    assert aligner.align([]).scores.shape == (0, 2)


def test_a_model_of_format_1_scores_without_a_sample():
    source, target = PAIRS[0]
    pairs = [(source, target), (source, source), (source, target[:3]), (source, PAIRS[7][1])]
    sound, *faulty = Aligner.load(SAVED / "aligner-1.npz").align(pairs).scores.sum(axis=1)
    assert sound > max(faulty)


@pytest.mark.parametrize("text", [[("1 2", "3")], [("a", "a")] * 40, [("a" * 99, ". .")], PAIRS])
def test_scores_are_finite_for_any_text(text):
    odd = [(["", "a b"], [" "]), ("?", "!"), ("a" * 5000, "é"), ("a", ""), ("a " * 600, "b")]
    assert np.isfinite(Aligner.train(text).align(odd).scores).all()
