"""Induced tags against gold ones, from the table of how often each pair falls on one token.

many-to-one   accuracy, with each induced tag read as its commonest gold tag
one-to-one    the same under the best mapping that uses no gold tag twice
V-measure     2 I(gold; induced) / (H(gold) + H(induced))   (Rosenberg and Hirschberg 2007)
VI            H(gold | induced) + H(induced | gold), in bits   (Meila 2003)
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.corpus.histogram import Histogram
from unsupnlp.errors import InputError, option
from unsupnlp.formats.columns import Column
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK
from unsupnlp.scoring.gold import GoldTags, Match
from unsupnlp.scoring.scores import Scores

MAX_TAG_PAIRS = 25_000_000


@dataclass(frozen=True)
class Confusion:
    """`counts[gold, induced]` tokens."""

    counts: NDArray[np.int64]

    @classmethod
    def of(cls, gold: NDArray[np.intp], induced: NDArray[np.uint16]) -> "Confusion":
        shape = int(gold.max()) + 1, int(induced.max()) + 1
        cells = np.bincount(gold * shape[1] + induced, minlength=shape[0] * shape[1])
        return cls(cells.reshape(shape))

    def many_to_one(self) -> float:
        return float(100 * self.counts.max(axis=0).sum() / self.counts.sum())

    def one_to_one(self) -> float:
        if len(set(self.counts.argmax(axis=1).tolist())) == len(self.counts):
            matched = self.counts.max(axis=1)  # no two gold tags compete, as with named tags
        else:
            from scipy.optimize import linear_sum_assignment  # slow to import

            matched = self.counts[linear_sum_assignment(self.counts, maximize=True)]
        return float(100 * matched.sum() / self.counts.sum())

    def v_measure(self) -> float:
        apart, together = self._entropies()
        return min(100.0, max(0.0, 200 * (1 - together / apart))) if apart else 100.0

    def variation_of_information(self) -> float:
        apart, together = self._entropies()
        return max(0.0, 2 * together - apart)

    def scores(self) -> dict[str, float]:
        return {
            "many_to_one": self.many_to_one(),
            "one_to_one": self.one_to_one(),
            "v_measure": self.v_measure(),
            "vi": self.variation_of_information(),
        }

    def _entropies(self) -> tuple[float, float]:
        """H(gold) + H(induced), and H(gold, induced)."""
        apart = _entropy(self.counts.sum(axis=0)) + _entropy(self.counts.sum(axis=1))
        return apart, _entropy(self.counts)


class _PairCounter:
    """Counts the pairs of a gold and a predicted tag, a batch at a time."""

    def __init__(self) -> None:
        self._gold, self._predicted, self._pairs = Numbering(), Numbering(), Histogram()
        self.is_unchanged = True
        """Whether every tag so far was blank, or the one in the gold file's own column."""

    def add(self, match: Match, tags: Column, name: str) -> None:
        gold = self._gold.number(match.tags).astype(np.int64)
        self._pairs.add(gold << 32 | self._predicted.number(tags))
        if self.is_unchanged:
            is_old = tags.equals(match.gold_column(name))
            self.is_unchanged = bool(is_old.all() or tags[~is_old].equals(BLANK).all())

    def counted(self) -> Counter[tuple[str, str]]:
        gold, predicted = self._gold.strings(), self._predicted.strings()
        keys, counts = (each.tolist() for each in self._pairs.counted())
        pairs = ((gold[key >> 32], predicted[key & 0xFFFFFFFF]) for key in keys)
        return Counter(dict(zip(pairs, counts, strict=True)))


@dataclass(frozen=True)
class TagPairs:
    """How many tokens have each tag of `gold_column` with each tag of the predicted `column`."""

    gold_column: str | None
    column: str
    counts: Counter[tuple[str, str]]

    @classmethod
    def read(cls, gold: GoldTags, predicted: SentenceReader, column: str | None) -> "TagPairs":
        """With no `column`, XPOS; or UPOS, if only that has tags which the gold file lacks."""
        name, chosen, upos = column or "XPOS", _PairCounter(), _PairCounter()
        for batch in predicted.batches():
            covered = 0
            for match in gold.take(batch, predicted.name):
                tags = batch.column(name, predicted.name, option("column"))
                chosen.add(match, tags[match.own], name)
                if column is None and chosen.is_unchanged and "UPOS" in batch.columns:
                    upos.add(match, batch.columns["UPOS"][match.own], "UPOS")
                covered = match.own.stop
            if covered < batch.size:
                word = batch.columns["FORM"].at(covered)[:80]
                cause = f"{gold.name} has ended, and this file goes on with {word!r}"
                raise batch.error_at_word(covered, predicted.name, cause)
        gold.finish(predicted.name)
        pairs = cls(gold.column, name, chosen.counted())
        only_upos_is_new = chosen.is_unchanged and not upos.is_unchanged
        if only_upos_is_new and (gold.column == "UPOS" or pairs.is_blank()):
            pairs = cls(gold.column, "UPOS", upos.counted())
        if pairs.is_blank():
            remedy = f"{option('column')} names another"
            raise InputError(f"{predicted.name}: {pairs.column} is empty; {remedy}")
        return pairs

    def scores(self) -> Scores:
        confusion = self.confusion()
        gold_tags, induced_tags = confusion.counts.shape
        method = {
            "gold": f"{self.gold_column}({gold_tags})",
            "predicted": f"{self.column}({induced_tags})",
            "tokens": int(confusion.counts.sum()),
            "one-to-one": "optimal",
        }
        return Scores(confusion.scores() | self.accuracy(), method)

    def is_blank(self) -> bool:
        return all(tag == BLANK for _, tag in self.counts)

    def confusion(self) -> Confusion:
        rows, columns = (
            {tag: number for number, tag in enumerate(sorted(set(side)))}
            for side in zip(*self.counts, strict=True)
        )
        if len(rows) * len(columns) > MAX_TAG_PAIRS:
            raise InputError(
                f"{len(rows):,} gold tags times {len(columns):,} predicted ones "
                f"pass the limit of {MAX_TAG_PAIRS:,}; are these the columns of tags?"
            )
        counts = np.zeros((len(rows), len(columns)), np.int64)
        for (gold_tag, induced_tag), count in self.counts.items():
            counts[rows[gold_tag], columns[induced_tag]] = count
        return Confusion(counts)

    def accuracy(self) -> dict[str, float]:
        """Only if most predicted tags have gold tags' names, as numbered classes do not."""
        gold, predicted = map(set, zip(*self.counts, strict=True))
        if 2 * sum(tag in gold and not tag.isdecimal() for tag in predicted) <= len(predicted):
            return {}
        right = sum(count for (tag, other), count in self.counts.items() if tag == other)
        return {"accuracy": 100 * right / self.counts.total()}


def _entropy(counts: NDArray[np.int64]) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())
