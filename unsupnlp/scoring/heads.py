"""Dependency heads and relations against gold ones, beside the two chains that need no model."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import numbering
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Mask
from unsupnlp.formats.heads import heads_in, universal_relation
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.scoring.gold import paired

_SCORES = "uas", "las", "undirected", "next_word_uas", "previous_word_uas"


class HeadCounts:
    """Gold PUNCT counts only with `punctuation`. The chains pass over what does not count."""

    def __init__(self, punctuation: bool = False) -> None:
        self._punctuation = punctuation
        self.words = 0
        self._right: Counter[str] = Counter()

    @classmethod
    def read(
        cls, gold: SentenceReader, predicted: SentenceReader, punctuation: bool
    ) -> "HeadCounts":
        counts, names = cls(punctuation), (gold.name, predicted.name)
        for right, guess in batches_in_step(gold.batches(), predicted.batches(), names):
            heads = heads_in(right, gold.name), heads_in(guess, predicted.name)
            counts.add(right, *heads, guess.column_or_blanks("DEPREL"))
        return counts

    def add(
        self, gold: Batch, right: NDArray[np.int64], found: NDArray[np.int64], relations: Column
    ) -> None:
        """Count the heads that were `found` for the gold's words, and their `relations`."""
        counted = ~gold.column_or_blanks("UPOS").equals("PUNCT") | self._punctuation
        starts = gold.offsets[:-1].repeat(gold.lengths)
        numbers = np.arange(gold.size) - starts + 1
        is_attached = found == right
        is_turned = (found > 0) & (right[starts + found - 1] == numbers)
        is_named = _same_relations(gold.column_or_blanks("DEPREL"), relations)

        chain, chain_heads = numbers[counted], right[counted]
        goes_on = np.diff(starts[counted]) == 0
        after, before = np.zeros_like(chain), np.zeros_like(chain)
        after[:-1], before[1:] = chain[1:] * goes_on, chain[:-1] * goes_on

        hits = {
            "uas": is_attached & counted,
            "las": is_attached & is_named & counted,
            "undirected": (is_attached | is_turned) & counted,
            "next_word_uas": after == chain_heads,
            "previous_word_uas": before == chain_heads,
        }
        self.words += len(chain)
        self._right.update({name: int(np.count_nonzero(own)) for name, own in hits.items()})

    def scores(self) -> dict[str, float]:
        return {name: 100 * self._right[name] / max(1, self.words) for name in _SCORES}


def _same_relations(gold: Column, predicted: Column) -> Mask:
    numbers = numbering()

    def numbered(column: Column) -> NDArray[np.int32]:
        names, places = column.distinct()
        return np.array([numbers[universal_relation(n)] for n in names], np.int32).take(places)

    return np.asarray(numbered(gold) == numbered(predicted))


def with_words(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Only the sentences that have words, and only the batches that have any of those."""
    for batch in batches:
        if batch.size:
            yield batch if batch.lengths.all() else batch[batch.lengths > 0]


def batches_in_step(
    gold: Iterable[Batch], predicted: Iterable[Batch], names: tuple[str, str]
) -> Iterator[tuple[Batch, Batch]]:
    """Runs of gold sentences beside their predictions, which must have the same words."""
    rights, guesses = with_words(gold), with_words(predicted)
    right, guess, done = next(rights, None), next(guesses, None), 0
    while right and guess:
        count = min(len(right), len(guess))
        pair = right[:count], guess[:count]
        _check_words(*pair, names)
        yield pair
        right, guess = right[count:] or next(rights, None), guess[count:] or next(guesses, None)
        done += count
    if extra := right or guess:
        longer, shorter = names if right else names[::-1]
        cause = f"{shorter} has ended after {done} sentences, and this file goes on"
        raise extra.error_at(0, longer, cause)
    if not done:
        raise InputError(f"{names[0]}: there are no sentences to score")


def _check_words(gold: Batch, predicted: Batch, names: tuple[str, str]) -> None:
    """Only sentences whose bytes differ are compared word by word."""
    differs = np.ones(len(gold), bool)
    if np.array_equal(gold.offsets, predicted.offsets):
        same = gold.columns["FORM"].equals(predicted.columns["FORM"])
        if same.all():
            return
        differs = gold.words.counts(~same) > 0
    list(paired(gold[differs], predicted[differs], names))
