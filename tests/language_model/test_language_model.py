import functools
import itertools
import json
import math
import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest
from slow_restaurant import all_seatings
from support import SAMPLE, json_lines, run, write

from unsupnlp._ext.language_model.arpa import lines
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.language_model import counting, sampler
from unsupnlp.language_model.counting import count_grams
from unsupnlp.language_model.dishes import Dishes
from unsupnlp.language_model.grams import END, FIRST_WORD, START, UNKNOWN
from unsupnlp.language_model.ladder import encoded, train
from unsupnlp.language_model.options import Options
from unsupnlp.pitman_yor import Level, log_arrangements

SENTENCES = list(map(str.split, SAMPLE.read_text().splitlines()))
TRAINING, HELD_OUT = SENTENCES[:200], [*SENTENCES[200:], [], ["<s>", "unheard", "of"]]


def grams_of(sentence, order):
    text = ("<s>", *sentence, "</s>")
    return [text[max(0, end - order) : end] for end in range(2, len(text) + 1)]


def kneser_ney(order):
    """As Chen and Goodman define it, with dictionaries."""
    counts = Counter(gram for sentence in TRAINING for gram in grams_of(sentence, order))
    for size in range(order, 1, -1):
        counts.update([gram[1:] for gram in counts if len(gram) == size])
    following = defaultdict(list)
    for gram, count in counts.items():
        following[gram[:-1]].append(count)

    @functools.cache
    def discount(size, count):
        n = Counter(own for gram, own in counts.items() if len(gram) == size)
        return (k := min(count, 3)) and k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]

    def probability(gram):
        lower = probability(gram[1:]) if len(gram) > 1 else 1 / (len(following[()]) + 1)
        if not (seen := following[gram[:-1]]):
            return lower
        left = sum(discount(len(gram), count) for count in seen)
        return (counts[gram] - discount(len(gram), counts[gram]) + left * lower) / sum(seen)

    return probability


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_first_stage_is_modified_kneser_ney(order, monkeypatch):
    monkeypatch.setattr("unsupnlp.corpus.corpus.PART_TOKENS", 500)
    probability, model = kneser_ney(order), train(TRAINING, Options(order, model="kneser-ney"))
    held_out = [*HELD_OUT[:-1], ["unheard", "of"]]
    expected = [sum(math.log10(probability(g)) for g in grams_of(own, order)) for own in held_out]
    np.testing.assert_allclose(model.score(held_out)[0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        Options(4, iterations=6),
        Options(6, "characters", init="random", iterations=3),
        Options(32, iterations=0),
    ],
)
def test_every_context_sums_to_one(options):
    model, random = train([*TRAINING, ["a", "<unk>"]], options), np.random.default_rng(0)
    symbols = [UNKNOWN, END, *range(FIRST_WORD, len(model.keys[0]))]
    seen = [
        model.words.index(s) + FIRST_WORD
        for s in ("The" if options.unit == "characters" else TRAINING[0])
    ]
    for context in [
        *(seen[:n] for n in range(len(seen) + 1)),
        *random.choice(symbols[2:], (5, 3)),
        [UNKNOWN],
    ]:
        text = np.array([[START, *context, symbol] for symbol in symbols], np.int32)
        costs = model.token_costs(text.ravel()).reshape(text.shape)[:, -1]
        assert (10**-costs).sum() == pytest.approx(1, abs=1e-5)


def describe(gram):
    """Of a model with four outcomes."""
    return gram[:-1], 0.5, 1.0, *((1, [gram[1:]]) if gram[1:] else (1 / 4, []))


@pytest.mark.parametrize(("init", "order"), [(None, 2), ("random", 2), (None, 3)])
def test_the_model_has_the_posterior_means_of_the_seating(init, order, monkeypatch):
    monkeypatch.setattr(Level, "resampled", lambda *_: (0.5, 1.0))
    monkeypatch.setattr(sampler, "_CUSTOMERS_PER_CALL", 3)
    sentence = ["a", "a", "a", "a", "b"]
    weights = all_seatings(grams_of(sentence, order), describe)
    kept, tables, customers = Counter(), Counter(), Counter()
    for seating, weight in weights.items():
        for gram, sizes in seating:
            share = weight / sum(weights.values())
            kept[gram] += share * (sum(sizes) - 0.5 * len(sizes))
            tables[gram[:-1]] += share * len(sizes)
            customers[gram[:-1]] += share * sum(sizes)

    def probability(gram):
        lower = probability(gram[1:]) if gram[1:] else 1 / 4
        return (kept[gram] + (1 + 0.5 * tables[gram[:-1]]) * lower) / (1 + customers[gram[:-1]])

    model = train([sentence], Options(order, init=init, iterations=1500))
    expected = sum(math.log10(probability(gram)) for gram in grams_of(["a", "a", "b", "a"], order))
    assert model.score([["a", "a", "b", "a"]])[0][0] == pytest.approx(expected, abs=0.012)


def test_each_token_is_one_customer():
    grams, _ = count_grams(encoded([Lists.of(TRAINING)], "words"), 3)
    assert [int(own.sum()) for own in grams.counts] == [0, 200, sum(map(len, TRAINING))]


def arpa_scorer(text):
    rows = [line.split("\t") for line in text.split("\n") if "\t" in line]
    entries = {tuple(row[1].split(" ")): [float(row[0]), float([*row, 0][2])] for row in rows}
    sizes = Counter(map(len, entries))
    assert all(f"ngram {n}={count}\n" in text for n, count in sizes.items())

    def score(gram):
        return (
            entries[gram][0]
            if gram in entries
            else entries.get(gram[:-1], [0, 0])[1] + score(gram[1:])
        )

    def known(words):
        return [word if (word,) in entries and word != "<s>" else "<unk>" for word in words]

    return lambda words: sum(map(score, grams_of(known(words), max(sizes))))


@pytest.mark.parametrize("order", [1, 3, 5])
def test_the_command_scores_lines_as_its_arpa_file_does(order, tmp_path):
    text, held_out = (
        write(tmp_path, n, "".join(" ".join(s) + "\n" for s in own))
        for n, own in (("a", TRAINING), ("b", HELD_OUT))
    )
    files = "--save", tmp_path / "m", "--gold", held_out, "--trace", tmp_path / "trace"
    trained = run("lm", text, "--order", order, "--iterations", 4, *files).stdout
    assert run("lm", text, "--load", tmp_path / "m", "--threads", 1).stdout == trained
    result = run("lm", held_out, "--load", tmp_path / "m", "--arpa", tmp_path / "arpa")
    expected = list(map(arpa_scorer((tmp_path / "arpa").read_text()), HELD_OUT))
    np.testing.assert_allclose(list(map(float, result.stdout.split())), expected, atol=1e-4)
    words, vocabulary = list(itertools.chain(*HELD_OUT)), set(itertools.chain(*TRAINING))
    perplexity = 10 ** (-sum(expected) / (len(words) + len(HELD_OUT)))
    assert f"perplexity {perplexity:.2f}," in result.stderr
    assert f"({sum(word not in vocabulary for word in words)} of {len(words)})" in result.stderr
    assert json_lines(tmp_path / "trace")[-1]["score"] == pytest.approx(perplexity)


def test_characters_take_prose_as_it_stands(tmp_path):
    run("lm", "--unit", "characters", "--save", tmp_path / "m", input="Né, no.\n")
    composed, decomposed, split = run(
        "lm", "--load", tmp_path / "m", input="Né, no.\nNe\u0301,  no.\nNé , no .\n"
    ).stdout.split()
    assert float(composed) == float(decomposed) > float(split)


def test_a_word_that_arpa_cannot_hold_is_refused_before_training(tmp_path):
    errors = run("lm", "--arpa", tmp_path / "arpa", input="<s> a b </s>\n", status=1).stderr
    assert "cannot hold the word '<s>'" in errors
    assert "iteration" not in errors


def test_the_summary_has_a_plain_row_for_each_order():
    rows = train([["a", "b"], ["a"]], Options(2, model="kneser-ney")).summary()
    assert json.loads(json.dumps(rows)) == rows
    assert [(row["order"], row["count"]) for row in rows] == [(1, 5), (2, 4)]
    assert rows[1]["likeliest"][0] == "<s> a"


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_the_training_text_is_scored_as_any_other_is(unit, monkeypatch, tmp_path):
    monkeypatch.setattr("unsupnlp.corpus.corpus.PART_TOKENS", 20)
    monkeypatch.setattr("unsupnlp.formats.lines._BLOCK_BYTES", 200)
    blank_runs = np.random.default_rng(0).integers(3, size=30)
    sentences = ["", "a <unk> -LRB-", *map(" ".join, TRAINING[:27]), "end\n"]
    spaced = (line + "\n" * (1 + run) for line, run in zip(sentences, blank_runs, strict=True))
    text = write(tmp_path, "text", "".join(spaced))
    options = "--unit", unit, "--order", 4, "--model", "kneser-ney"
    trained = run("lm", text, *options, "--save", tmp_path / "m")
    loaded = run("lm", text, "--load", tmp_path / "m")
    assert trained.stdout == loaded.stdout
    assert trained.stderr.splitlines()[-1] == loaded.stderr.splitlines()[-1]


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_one_sentence_has_the_score_that_it_has_among_many(unit):
    odd = ["(", "né", "New York"]
    model = train([*TRAINING, odd], Options(unit=unit, model="kneser-ney"))
    sentences = [*HELD_OUT[-8:], odd, ["-LRB-", "ne\u0301", "New_York", "<unk>"]]
    expected = model.score(sentences)[0]
    copy = pickle.loads(pickle.dumps(model))
    assert list(map(copy.score_sentence, sentences)) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(TypeError, match="not a string"):
        model.score_sentence("The river")


def test_arpa_numbers_have_eight_significant_digits():
    edges = [0, 1e-45, 0.1, 0.99999994, 1, 10, 99, 99.99999, 100, 1000]
    costs = np.float32([*edges, *10 ** np.random.default_rng(0).uniform(-12, 3, 2000)])
    names, symbols = Column.of(["é" * 20, "a"]), np.tile([[0], [1]], len(costs))
    rows = [row.split("\t") for row in lines(names, symbols, costs, costs).decode().splitlines()]
    assert [float(row[0]) for row in rows] == [float(f"{-c:.8g}") for c in costs.tolist()]
    assert all(row[1:] == ["é" * 20 + " a", row[0]] for row in rows)


def test_lumping_the_singles_leaves_a_seating_its_probability():
    sentence = list("aaabcab")
    grams, _ = count_grams(encoded([Lists.of([sentence])], "words"), 3)
    dishes, stage = Dishes.of(grams), sampler.PitmanYorStage(grams)
    assert dishes.singles.any()
    settings, seen = np.tile([0.5, 1.0], (3, 1)), {}
    for seed in range(300):
        histogram = stage._random_seating(settings, np.random.default_rng(seed))
        levels = dishes.layout.statistics(histogram, 3)
        found = sum(level.log_probability(0.5, 1.0) for level in levels)
        found += log_arrangements(histogram) - dishes.layout.base_draws(histogram) * math.log(4)
        seen[str(sorted(histogram.tolist()))] = math.exp(found)
    exact = all_seatings(grams_of(sentence, 3), describe).values()
    assert len(seen) > 5
    assert all(any(math.isclose(own, other) for other in exact) for own in seen.values())


@pytest.mark.parametrize("largest", [1000, 2**62])
def test_keys_are_sorted_whether_or_not_their_places_fit_beside_them(largest):
    keys = np.random.default_rng(0).integers(largest, size=100)
    in_order, ranking = counting._sorted(keys.copy())
    assert in_order.tolist() == sorted(keys.tolist()) == keys[ranking].tolist()
