"""The translation table that the first stage starts from: uniform, random, or Moore's (2004)."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.counting import ShardCounts, Total, add_up
from unsupnlp.alignment.models import Vector
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.translation import Table, Translation, empty_table
from unsupnlp.training import State, Step

MOORE_SMOOTHING = 5e-4
_MOORE_NULL_WORDS = 3.0
_MOORE_EXPONENT = 1.3


def first_states(
    start: str, bitext: Bitext, translations: list[Translation], step: Step
) -> list[State]:
    if start == "uniform":
        return [_uniform(translation) for translation in translations]

    def meetings(sides: list[Side]) -> ShardCounts:
        counts = []
        for translation, (given, made) in zip(translations, (sides, sides[::-1]), strict=True):
            grid = Grid(given, made)
            grid.mark_first_meetings()
            table, sentences = translation.count(grid, given, made)
            pairs = ..., np.array([grid.pairs])
            counts.append((table, {"nulls": (made.numbers, sentences), "pairs": pairs}))
        return counts

    totals = [Total(translation, {"pairs": np.zeros(1)}) for translation in translations]
    add_up(totals, step.spread(meetings, bitext), step)
    if start == "random":
        return [_random(total, step.random(number)) for number, total in enumerate(totals)]
    return [_moore(totals[d], totals[1 - d].others["nulls"]) for d in (0, 1)]


def _uniform(translation: Translation) -> State:
    given, made = len(translation.given.words), len(translation.made.words)
    state = translation.parameters(empty_table(made), np.zeros(given), np.zeros(made))
    return state | {"null words": np.array([float(translation.textbook)])}


def _as_counts(
    translation: Translation, table: Table, probabilities: Vector, nulls: Vector
) -> State:
    """Probabilities, as the counts that the given words' frequencies would lead one to expect."""
    frequencies = translation.given.frequencies.astype(np.float64)
    counts = (probabilities * frequencies[table[1]]).astype(np.float32)
    state = translation.parameters((table[0], table[1], counts), frequencies, nulls)
    return _uniform(translation) | state


def _random(total: Total, random: np.random.Generator) -> State:
    table, _ = total.merge()
    weights = 1 - random.random(len(table[1]))
    weights /= np.bincount(table[1], weights)[table[1]]
    nulls = 1 - random.random(len(total.translation.made.words))
    return _as_counts(total.translation, table, weights, nulls)


def _moore(total: Total, given_sentences: Vector) -> State:
    """Log-likelihood ratios, all divided by one sum, so that a rare word cannot claim much."""
    table, _ = total.merge()
    translation, made = total.translation, np.repeat(total.others["nulls"], np.diff(table[0]))
    given, pairs = given_sentences[table[1]], float(total.others["pairs"][0])
    weights = log_likelihood_ratios(table[2], given, made, pairs) ** _MOORE_EXPONENT
    weights /= max(np.bincount(table[1], weights).max(), 1e-9)
    state = _as_counts(translation, table, weights, translation.made.frequencies.astype(np.float64))
    return state | {"null words": np.array([_MOORE_NULL_WORDS])}


def log_likelihood_ratios(
    both: NDArray[np.float32], one: Vector, other: Vector, pairs: float
) -> Vector:
    """Of words in `one` and `other` of the pairs; 0 unless they meet more often than by chance."""

    def entropy_term(counts: Vector | NDArray[np.float32] | float) -> Vector:
        return np.asarray(counts * np.log(np.maximum(counts, 1), dtype=np.float64))

    ratios = entropy_term(both) + entropy_term(pairs)
    for cell in (one - both, other - both, pairs - one - other + both):
        ratios += entropy_term(cell)
    for margin in (one, other, pairs - one, pairs - other):
        ratios -= entropy_term(margin)
    return np.where(both * pairs > one * other, ratios.clip(0), 0)
