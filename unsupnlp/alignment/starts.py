"""The translation table that the first stage starts from: uniform, random, or Moore's (2004)."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.counting import ShardCounts, Total, totals_of
from unsupnlp.alignment.numbering import Numbered
from unsupnlp.alignment.parameters import Parameters, Table, TranslationCounts, Vector
from unsupnlp.alignment.translation import Translation, empty_table
from unsupnlp.training import Step

MOORE_SMOOTHING = 5e-4
_MOORE_NULL_WORDS = 3.0
_MOORE_EXPONENT = 1.3


def first_parameters(
    start: str, bitext: Bitext, translations: list[Translation], step: Step
) -> tuple[Parameters, ...]:
    """Each direction's parameters before any training. `start` is one of `options.STARTS`."""
    null_words = 1.0 if bitext.options.textbook else 0.0
    if start == "uniform":
        counts = [_uniform(translation) for translation in translations]
    elif start == "random":
        totals = _cooccurrences(bitext, translations, step)
        counts = [_random(total, step.random(d)) for d, total in enumerate(totals)]
    else:
        forward, reverse = _cooccurrences(bitext, translations, step)
        counts = [_moore(forward, reverse.nulls), _moore(reverse, forward.nulls)]
        null_words = _MOORE_NULL_WORDS
    return tuple(Parameters(each, null_words) for each in counts)


def _cooccurrences(bitext: Bitext, translations: list[Translation], step: Step) -> list[Total]:
    """In how many pairs each two words meet. A word's null count is the pairs that it is in."""

    def count(shard: Numbered) -> list[ShardCounts]:
        sides, counts = shard.sides([translation.source for translation in translations]), []
        for d, translation in enumerate(translations):
            source, target = sides[d], sides[1 - d]
            grid = Grid(source, target)
            grid.mark_first_meetings()
            table, sentences = translation.count(grid, source, target)
            pairs = np.array([grid.pairs])
            counts.append(ShardCounts(table, (target.numbers, sentences), {"pairs": (..., pairs)}))
        return counts

    return totals_of(count, translations, bitext.shards, step)


def _uniform(translation: Translation) -> TranslationCounts:
    sources, targets = len(translation.source.words), len(translation.target.words)
    return translation.by_level(empty_table(targets), np.zeros(sources), np.zeros(targets))


def _as_counts(
    translation: Translation, table: Table, probabilities: Vector, nulls: Vector
) -> TranslationCounts:
    """Probabilities, as the counts that the source words' frequencies would lead one to expect."""
    offsets, sources, _ = table
    frequencies = translation.source.frequencies.astype(np.float64)
    counts = (probabilities * frequencies[sources]).astype(np.float32)
    return translation.by_level((offsets, sources, counts), frequencies, nulls)


def _random(total: Total, random: np.random.Generator) -> TranslationCounts:
    table = total.counts.table
    _, sources, _ = table
    weights = 1 - random.random(len(sources))
    weights /= np.bincount(sources, weights)[sources]
    nulls = 1 - random.random(len(total.translation.target.words))
    return _as_counts(total.translation, table, weights, nulls)


def _moore(total: Total, source_sentences: Vector) -> TranslationCounts:
    """Log-likelihood ratios, all divided by one sum, so that a rare word cannot claim much."""
    table = total.counts.table
    offsets, sources, with_both = table
    with_source = source_sentences[sources]
    with_target = np.repeat(total.nulls, np.diff(offsets))
    pairs = float(total.model_counts({"pairs": np.zeros(1)})["pairs"][0])
    weights = log_likelihood_ratios(with_both, with_source, with_target, pairs) ** _MOORE_EXPONENT
    weights /= max(np.bincount(sources, weights).max(), 1e-9)
    nulls = total.translation.target.frequencies.astype(np.float64)
    return _as_counts(total.translation, table, weights, nulls)


def log_likelihood_ratios(
    both: NDArray[np.float32], one: Vector, other: Vector, pairs: float
) -> Vector:
    """How strongly two words attract, from the numbers of pairs that have both, one and the other.

    It is 0 unless they meet more often than by chance.
    """

    def entropy_term(counts: Vector | NDArray[np.float32] | float) -> Vector:
        return np.asarray(counts * np.log(np.maximum(counts, 1), dtype=np.float64))

    ratios = entropy_term(both) + entropy_term(pairs)
    for cell in (one - both, other - both, pairs - one - other + both):
        ratios += entropy_term(cell)
    for margin in (one, other, pairs - one, pairs - other):
        ratios -= entropy_term(margin)
    return np.where(both * pairs > one * other, ratios.clip(0), 0)
