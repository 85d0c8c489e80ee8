"""Links A against sure and possible gold links S and P (Och and Ney 2003).

precision = |A & P| / |A|      recall = |A & S| / |S|
AER = 1 - (|A & S| + |A & P|) / (|A| + |S|)
"""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from unsupnlp._ext.alignment.links import places_among
from unsupnlp.errors import InputError, option
from unsupnlp.formats.link_reader import LinkFeed, LinkReader
from unsupnlp.formats.links import Indices, LinkBatch, Links
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.records import Feed
from unsupnlp.scoring.link_fit import ONE_EACH, LinkFit, have_word_zero


def gold_batches(gold: LinkReader, one_based: bool = False) -> Iterator[LinkBatch]:
    """Up to the last pair that has a link, with words counted from 0."""
    blank = 0
    for batch in gold.batches():
        used = len(batch) if gold.is_naacl else len(np.trim_zeros(batch.counts, "b"))
        if used and blank:
            yield LinkBatch.of_no_links(blank)
        if used:
            own, blank = batch[:used], 0
            yield _from_zero(own, gold.name) if one_based and not gold.is_naacl else own
        blank += len(batch) - used


def _from_zero(batch: LinkBatch, name: str) -> LinkBatch:
    if (has_zero := have_word_zero(batch.links)).any():
        cause = f"a link has word 0, and {option('one_based', True)} says that they count from 1"
        raise InputError.at(name, int(batch.lines[has_zero.argmax()]), cause)
    return dataclasses.replace(batch, links=Links(batch.links.offsets, batch.links.keys - ONE_EACH))


def _joined_lengths(parts: list[Indices]) -> Indices:
    return np.concatenate([np.zeros((0, 2), np.int64), *parts])


@dataclass
class LinkCounts:
    pairs: int = 0
    predicted: int = 0
    sure: int = 0
    found_sure: int = 0
    found_possible: int = 0

    def add(self, gold: LinkBatch, predicted: Links) -> None:
        places = places_among(gold.links, predicted)
        found = places[places >= 0]
        self.pairs += len(gold)
        self.predicted += len(places)
        self.sure += int(gold.is_sure.sum())
        self.found_sure += int(gold.is_sure[found].sum())
        self.found_possible += len(found)

    @classmethod
    def read(
        cls,
        gold: LinkReader,
        predicted: LinkReader,
        bitext: Iterable[Pairs] | None = None,
        one_based: bool | None = None,
    ) -> "LinkCounts":
        """The gold may cover only the first pairs. Links are checked against `bitext`, if given.

        With `one_based` None, the gold counts from 0, and it is an error if it seems not to.
        """
        counts, guesses = cls(), LinkFeed(predicted, gold.name)
        sizes = (np.column_stack([side.lengths for side in pairs]) for pairs in bitext or ())
        lengths, fit = Feed(sizes, _joined_lengths), LinkFit(gold, predicted, one_based)
        for batch in gold_batches(gold, bool(one_based)):
            guess = guesses.take(len(batch))
            fit.add(batch.links, guess.links)
            if bitext is not None:
                sources, targets = lengths.take(len(batch)).T
                if len(sources) < len(batch):
                    pairs = counts.pairs + len(sources)
                    raise InputError(f"the bitext has {pairs} pairs, and {gold.name} more")
                batch.check_within(sources, targets, gold.name, fit.hint())
                guess.check_within(sources, targets, predicted.name)
            counts.add(batch, guess.links)
        for guess in guesses.rest() if bitext is not None else ():
            sources, targets = lengths.take(len(guess)).T
            guess[: len(sources)].check_within(sources, targets, predicted.name)
        if not counts.sure:
            raise InputError(f"{gold.name}: there are no sure links to score against")
        fit.check()
        return counts

    def scores(self) -> dict[str, float]:
        precision = 100 * self.found_possible / max(1, self.predicted)
        recall = 100 * self.found_sure / max(1, self.sure)
        found = (self.found_sure + self.found_possible) / max(1, self.predicted + self.sure)
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return {"aer": 100 * (1 - found), "precision": precision, "recall": recall, "f1": f1}
