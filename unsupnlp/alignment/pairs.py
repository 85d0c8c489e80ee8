"""A user's pairs as the model's words, and the model's links as links between the user's tokens."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.alignment import Alignment
from unsupnlp.alignment.options import DIRECTIONS, SIDES
from unsupnlp.alignment.splitting import (
    Inside,
    SideRules,
    SideSplitter,
    has_clause_as_token,
    has_no_spaces,
)
from unsupnlp.errors import InputError, option
from unsupnlp.formats.bitext import Pair, Pairs, cut_by_cells, sides_of
from unsupnlp.formats.columns import Lists, offsets_of
from unsupnlp.formats.links import Links
from unsupnlp.formats.originals import Original, Originals, PairSource, Span, spans_in
from unsupnlp.formats.reading import Reading
from unsupnlp.formats.splitting import Splitting
from unsupnlp.spool import Shelf

if TYPE_CHECKING:
    from unsupnlp.alignment.aligner import Aligner

log = logging.getLogger(__name__)

# Pairs from all over the text, with about so many tokens and pairs together, teach its splitting.
_SAMPLE_SIZE = 1_000_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_AS_THEY_STAND = SideRules(Splitting(tokenize=False))


@dataclass(frozen=True, eq=False)
class SplitPairs:
    """A batch of pairs."""

    sides: tuple[Inside, Inside]
    originals: Sequence[Original] = ()

    @classmethod
    def of(cls, words: Pairs) -> "SplitPairs":
        return cls((Inside(words[0], words[0]), Inside(words[1], words[1])))

    @property
    def words(self) -> Pairs:
        """What the model reads."""
        return self.sides[0].words, self.sides[1].words

    @property
    def tokens(self) -> Pairs:
        """What links count."""
        return self.sides[0].tokens, self.sides[1].tokens

    def offsets(self, side: int) -> list[list[Span]]:
        """By pair and token, where the source's (0) or the target's (1) text has it."""
        texts = ((pair.source, pair.target)[side] for pair in self.originals)
        return list(map(spans_in, texts, self.tokens[side]))

    def between_tokens(self, found: Alignment, direction: str) -> Alignment:
        """Two tokens have the best link between their words. Marks that stick to one have none."""
        if all(side.owners is None for side in self.sides):
            return found
        pairs = np.arange(len(found)).repeat(np.diff(found.links.offsets))
        places = found.links.keys >> 32, found.links.keys & 0xFFFFFFFF
        sources, targets = (
            own if side.owners is None else side.owners[side.words.offsets[pairs] + own]
            for side, own in zip(self.sides, places, strict=True)
        )
        keys = sources << 32 | targets
        # In one direction, a token of the side that is explained has at most one link.
        rivals = dict(zip(DIRECTIONS, (targets, sources), strict=True)).get(direction)
        if rivals is None:
            rivals = sources * self.tokens[1].lengths[pairs] + targets
        lengths = np.array([side.lengths for side in self.tokens]) + 1
        firsts = offsets_of(lengths.prod(axis=0))[pairs]
        kept = np.flatnonzero(keys >= 0)
        kept = kept[_best_of_each((firsts + rivals)[kept], found.posteriors[kept])]
        if direction == "forward":
            kept = kept[np.lexsort((keys[kept], pairs[kept]))]
        links = Links(offsets_of(np.bincount(pairs[kept], minlength=len(found))), keys[kept])
        return dataclasses.replace(found, links=links, posteriors=found.posteriors[kept])


def _best_of_each(groups: NDArray[np.int64], scores: NDArray[np.float32]) -> NDArray[np.intp]:
    """The index of each group's highest score, in the order of the groups."""
    order = np.argsort(groups, kind="stable")
    is_first = np.diff(groups[order], prepend=-1) != 0
    numbers = is_first.cumsum() - 1
    highest = np.maximum.reduceat(scores[order], np.flatnonzero(is_first))
    best = np.flatnonzero(scores[order] == highest[numbers])
    return np.asarray(order[best[np.diff(numbers[best], prepend=-1) != 0]])


def rules_in(options: Mapping[str, Any]) -> list[SideRules]:
    """From an aligner's options. One that has none was trained on tokens as they stand."""
    Splitting.from_options(options)  # checks `tokenize`
    if "sides" not in options:
        return [_AS_THEY_STAND] * 2
    if not isinstance(options["sides"], list) or len(options["sides"]) != len(SIDES):
        raise InputError("it does not say how its text was split")
    return list(map(SideRules.of_saved, options["sides"]))


class SplitReader:
    """Reads pairs and finds their words, as the `aligner`'s own were found.

    With no aligner, the first pass teaches that. `tokenize` is then whether links
    count those words, and not the user's tokens.
    """

    def __init__(self, pairs: PairSource, reading: Reading, aligner: "Aligner | None") -> None:
        self._pairs, self._reading, self.name = pairs, reading, pairs.name
        self.would_wait = pairs.would_wait
        self.keeps_originals = False
        self.splitters: list[SideSplitter] = []
        self._choice = reading.tokenize
        self._is_checked = self._has_warned = False
        self._is_old = aligner is not None and "sides" not in aligner.options
        if aligner is not None:
            self._choice = aligner.options.get("tokenize") if self._choice is None else self._choice
            self.splitters = [self._splitter(aligner, side) for side in (0, 1)]

    @property
    def tokenize(self) -> bool:
        return bool(self._choice)

    def _splitter(self, aligner: "Aligner", side: int) -> SideSplitter:
        rules, vocabulary = rules_in(aligner.options)[side], aligner.vocabularies[side]
        splitting = rules.splitting.replaced(word_characters=self._reading.word_characters)
        rules = SideRules(splitting, rules.clitics)
        return SideSplitter(rules, self.tokenize, vocabulary.known_words, vocabulary.has_seen)

    def kept_in(self, aligner: "Aligner") -> "Aligner":
        """An aligner that was trained on these pairs, with how they were split.

        From now on, they are split as they will be when it is loaded.
        """
        choice = {} if self._choice is None else {"tokenize": self._choice}
        sides = [splitter.rules.saved() for splitter in self.splitters]
        options = {**aligner.options, **choice, "sides": sides}
        aligner = dataclasses.replace(aligner, options=options)
        for side, splitter in enumerate(self.splitters):
            if not splitter.rules.splitting.tokenize:  # prose is split alike, and is in the cache
                self.splitters[side] = self._splitter(aligner, side)
        return aligner

    def __iter__(self) -> Iterator[Pair]:
        """Each pair's words."""
        return (pair for words in self.words() for pair in zip(*words, strict=True))

    def words(self) -> Iterator[Pairs]:
        """One pass, to learn from."""
        return (batch.words for batch in self._batches(None, None))

    def batches(self, cells: int | None = None) -> Iterator[SplitPairs]:
        """One pass. A batch has at most about so many possible links, or what a pipe has sent."""
        return self._batches(cells, Originals() if self.keeps_originals else None)

    def split(self, tokens: Pairs) -> SplitPairs:
        return SplitPairs((self.splitters[0].split(tokens[0]), self.splitters[1].split(tokens[1])))

    def _batches(self, cells: int | None, originals: Originals | None) -> Iterator[SplitPairs]:
        coming, clauses = self._pairs.batches(None, originals), 0
        for tokens in coming if self.splitters else self._after_learning(coming):
            self._check_spaces(tokens)
            whole = self.split(tokens)
            source, target = whole.sides
            clauses += int((has_clause_as_token(source) | has_clause_as_token(target)).sum())
            for part in cut_by_cells(whole.words, cells):
                sides = source[part], target[part]
                yield SplitPairs(sides, originals.take(len(sides[0].words)) if originals else ())
        if clauses and not self._has_warned:
            self._has_warned = True
            what = "pairs in which links count a clause with no spaces as one token"
            log.warning("%s (%s splits it): %d", what, option("tokenize"), clauses)

    def _after_learning(self, coming: Iterator[Pairs]) -> Iterator[Pairs]:
        """Read all the pairs and make the splitters. Then give the pairs again."""
        sizes: list[int] = []

        def measured(pairs: Pairs) -> Pairs:
            sizes.append(len(pairs[0]) + len(pairs[0].values) + len(pairs[1].values))
            return pairs

        shelf = Shelf(map(measured, coming))
        sample = _sample_of(shelf, _SAMPLE_SIZE / max(sum(sizes), 1))
        self._check_spaces(sample)
        chosen = self._reading.over(Splitting())
        rules = [SideRules.learned(side, chosen) for side in sample]
        self.splitters = [SideSplitter(own, self.tokenize) for own in rules]
        return iter(shelf)

    def _check_spaces(self, first_pairs: Pairs) -> None:
        if self._is_checked or self._choice is not None or not len(first_pairs[0].values):
            return
        self._is_checked = True
        for side in itertools.compress(SIDES, map(has_no_spaces, first_pairs)):
            cause = f"the {side} has no spaces between its words, so links have no tokens to count"
            message = f"{self.name}: {cause}; {option('tokenize')} splits it"
            if not self._is_old:
                raise InputError(f"{message}, and {option('tokenize', False)} takes it as it is")
            log.warning("%s", message)


def _sample_of(batches: Iterable[Pairs], share: float) -> Pairs:
    """That share of the pairs, evenly spread. It follows neither the batches nor any period."""
    parts, first = [sides_of([])], 0
    for source, target in batches:
        numbers = np.arange(first, first + len(source))
        chosen = np.flatnonzero(numbers * _GOLDEN_RATIO % 1 < share)
        parts.append((_compact(source[chosen]), _compact(target[chosen])))
        first += len(source)
    source, target = map(Lists.concatenated, zip(*parts, strict=True))
    return source, target


def _compact(lists: Lists) -> Lists:
    return Lists(lists.values.compacted(), lists.offsets)
