"""Links A against sure and possible gold links S and P (Och and Ney 2003).

precision = |A & P| / |A|      recall = |A & S| / |S|
AER = 1 - (|A & S| + |A & P|) / (|A| + |S|)
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from unsupnlp.errors import InputError, option
from unsupnlp.formats.bitext import Pair
from unsupnlp.formats.links import Link, LinkReader, PairLinks
from unsupnlp.scoring.link_fit import LinkFit


def gold_pairs(gold: LinkReader, one_based: bool = False) -> Iterator[PairLinks]:
    """Up to the last pair that has a link, with words counted from 0."""
    blank = 0
    for links in gold:
        if not links.possible and not gold.is_naacl:
            blank += 1
            continue
        yield from (PairLinks({}, set()) for _ in range(blank))
        blank = 0
        yield _from_zero(links, gold.name) if one_based and not gold.is_naacl else links


def _from_zero(links: PairLinks, name: str) -> PairLinks:
    for link, line in links.possible.items():
        if 0 in link:
            cause = (
                f"a link has word 0, and {option('one_based', True)} says that they count from 1"
            )
            raise InputError.at(name, line, cause)
    possible = {(i - 1, j - 1): line for (i, j), line in links.possible.items()}
    return PairLinks(possible, {(i - 1, j - 1) for i, j in links.sure})


@dataclass
class LinkCounts:
    pairs: int = 0
    predicted: int = 0
    sure: int = 0
    found_sure: int = 0
    found_possible: int = 0

    def add(self, gold: PairLinks, predicted: Collection[Link]) -> None:
        self.pairs += 1
        self.predicted += len(predicted)
        self.sure += len(gold.sure)
        self.found_sure += len(gold.sure.intersection(predicted))
        self.found_possible += sum(link in gold.possible for link in predicted)

    @classmethod
    def read(
        cls,
        gold: LinkReader,
        predicted: LinkReader,
        bitext: Iterable[Pair] | None = None,
        one_based: bool | None = None,
    ) -> "LinkCounts":
        """The gold may cover only the first pairs. Links are checked against `bitext`, if given.

        With `one_based` None, the gold counts from 0, and it is an error if it seems not to.
        """
        counts, guesses, pairs = cls(), iter(predicted), iter(bitext or ())
        fit = LinkFit(gold, predicted, one_based)
        for links in gold_pairs(gold, bool(one_based)):
            guess = next(guesses, None)
            if guess is None and not predicted.is_naacl:  # which has no line for an unlinked pair
                raise InputError(
                    f"{predicted.name} ends after {counts.pairs} lines, and {gold.name} has more"
                )
            guess = guess or PairLinks({}, set())
            fit.add(links.possible, guess.possible)
            if bitext is not None:
                if (pair := next(pairs, None)) is None:
                    raise InputError(f"the bitext has {counts.pairs} pairs, and {gold.name} more")
                links.check_within(*pair, gold.name, fit.hint())
                guess.check_within(*pair, predicted.name)
            counts.add(links, guess.possible)
        for guess, pair in zip(guesses, pairs, strict=False) if bitext is not None else ():
            guess.check_within(*pair, predicted.name)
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
