"""Reads a user's pairs, and has threads or a cluster's workers find their words."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.mismatch import watching
from unsupnlp.alignment.options import SIDES, Options
from unsupnlp.alignment.pairs import SplitPairs, rules_in
from unsupnlp.alignment.splitting import SideRules, SideSplitter, has_no_spaces
from unsupnlp.errors import InputError, option
from unsupnlp.formats.bitext import Pair
from unsupnlp.formats.columns import Lists, cut_by_weight
from unsupnlp.formats.originals import Original, Originals, PairSource
from unsupnlp.formats.pair_blocks import PairBlock, Pairs
from unsupnlp.formats.reading import Reading
from unsupnlp.formats.splitting import Splitting
from unsupnlp.spool import Shelf
from unsupnlp.training import Workers

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# Pairs from all over the text, with about so many tokens and pairs together, teach its splitting.
_SAMPLE_SIZE = 1_000_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2
# So many blocks keep threads busy as they are. Fewer are cut smaller.
_MANY_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class Portion:
    """The pairs of one task."""

    block: PairBlock
    first: int
    """The number of its first pair, from 1."""
    originals: Sequence[Original] = ()
    faults: Mapping[int, str] = field(default_factory=dict)
    """By number, why a request was no pair. The block has an empty one in its place."""

    def cut(self, cells: int | None) -> Iterator["Portion"]:
        """Into portions with about so many possible links."""
        if cells is None:
            yield self
            return
        for part in cut_by_weight(self.block.likely_cells(), cells):
            first = self.first + part.start
            yield Portion(self.block[part], first, self.originals[part], self.faults)


def _split(splitters: Sequence[SideSplitter], portion: Portion) -> SplitPairs:
    split = SplitPairs.by(splitters, portion.block.pairs())
    return dataclasses.replace(split, originals=portion.originals)


def _worked(
    work: Callable[[Portion, SplitPairs], Result],
    splitters: Sequence[SideSplitter],
    portion: Portion,
) -> Result:
    return work(portion, _split(splitters, portion))


class SplitReader:
    """Reads pairs and finds their words, as the `aligner`'s own were found.

    With no aligner, the first pass teaches that. `tokenize` is then whether links count those
    words, and not the user's tokens. The source adds to the `faults` as it reads.
    """

    def __init__(
        self,
        pairs: PairSource,
        reading: Reading,
        aligner: Aligner | None,
        faults: dict[int, str] | None = None,
    ) -> None:
        self._pairs, self._reading, self.name = pairs, reading, pairs.name
        self._faults = {} if faults is None else faults
        self._known = () if aligner is None else aligner.vocabularies
        self._shelf: Shelf[Portion] | None = None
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

    def _splitter(self, aligner: Aligner, side: int) -> SideSplitter:
        rules, vocabulary = rules_in(aligner.options)[side], aligner.vocabularies[side]
        splitting = rules.splitting.replaced(word_characters=self._reading.word_characters)
        rules = SideRules(splitting, rules.clitics)
        return SideSplitter(rules, self.tokenize, vocabulary.known_words, vocabulary.has_seen)

    def kept_in(self, aligner: Aligner) -> Aligner:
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

    def shelve(self, workers: Workers) -> Shelf[Portion]:
        """Read all the pairs, if that has not been done, and learn from them how to split."""
        if self._shelf is None:
            shelf: Shelf[Portion] = Shelf()
            portions = self._watched(self._read(None), expects_new_words=True)
            size = sum(workers.shelved(_size_of, portions, shelf))
            if not self.splitters:
                share = _SAMPLE_SIZE / max(size, 1)
                source, target = workers.summed(_sample_of, [_joined] * 2, shelf, share)
                self._check_spaces((source, target))
                learn = partial(SideRules.learned, chosen=self._reading.over(Splitting()))
                rules = workers.map(learn, (source, target))
                self.splitters = [SideSplitter(own, self.tokenize) for own in rules]
            self._shelf = shelf
        return self._shelf

    def bitext(self, options: Options, workers: Workers) -> Bitext:
        """The pairs to learn from. Their words are added to those of the aligner, if any."""
        shelf = self.shelve(workers)
        split = partial(_split, tuple(self.splitters))
        bitext = Bitext(shelf, split, options, self.name, workers, self._known)
        self.report_clauses(bitext.sizes.with_clauses)
        return bitext

    def results(
        self, work: Callable[[Portion, SplitPairs], Result], cells: int, workers: Workers
    ) -> Iterator[Result]:
        """`work` of portions with about so many possible links, or of what a pipe has sent."""
        task = partial(_worked, work, tuple(self.splitters))
        if self._shelf is None:
            portions = self._watched(self._portions(cells), expects_new_words=False)
            return workers.stream(task, portions, self._pairs.would_wait)
        if len(self._shelf) < _MANY_BLOCKS or self.keeps_originals:
            return workers.stream(task, self._portions(cells))
        return workers.spread(task, self._shelf)

    def __iter__(self) -> Iterator[Pair]:
        """Each pair's words."""
        return (pair for batch in self.batches() for pair in zip(*batch.words, strict=True))

    def batches(self) -> Iterator[SplitPairs]:
        """One pass, on this thread."""
        if not self.splitters:
            self.shelve(Workers(1))
        with_clauses = 0
        for portion in self._portions(None):
            batch = _split(self.splitters, portion)
            with_clauses += batch.with_clauses
            yield batch
        self.report_clauses(with_clauses)

    def report_clauses(self, count: int) -> None:
        if count and not self._has_warned:
            self._has_warned = True
            what = "pairs in which links count a clause with no spaces as one token"
            log.warning("%s (%s splits it): %d", what, option("tokenize"), count)

    def _portions(self, cells: int | None) -> Iterator[Portion]:
        whole: Iterable[Portion]
        if self._shelf is None or self.keeps_originals:
            whole = self._read(Originals() if self.keeps_originals else None)
        else:
            whole = self._shelf
        return (part for portion in whole for part in portion.cut(cells))

    def _read(self, originals: Originals | None) -> Iterator[Portion]:
        first = 1
        for block in self._pairs.blocks(originals):
            if self.splitters and not self._is_checked:
                self._check_spaces(block.pairs())
            stop = first + len(block)
            faults = {line: self._faults.pop(line) for line in list(self._faults) if line < stop}
            yield Portion(block, first, originals.take(len(block)) if originals else (), faults)
            first = stop

    def _watched(self, portions: Iterator[Portion], expects_new_words: bool) -> Iterator[Portion]:
        def first_words(portion: Portion, count: int) -> Pairs:
            return SplitPairs.by(self.splitters, portion.block[:count].pairs()).words

        if not self._known:
            return portions
        return watching(portions, first_words, self._known, self.name, expects_new_words)

    def _check_spaces(self, first_pairs: Pairs) -> None:
        self._is_checked = self._choice is not None or len(first_pairs[0].values) > 0
        if self._choice is not None or not self._is_checked:
            return
        for side in itertools.compress(SIDES, map(has_no_spaces, first_pairs)):
            cause = f"the {side} has no spaces between its words, so links have no tokens to count"
            message = f"{self.name}: {cause}; {option('tokenize')} splits it"
            if not self._is_old:
                raise InputError(f"{message}, and {option('tokenize', False)} takes it as it is")
            log.warning("%s", message)


def _size_of(portion: Portion) -> int:
    """In pairs and tokens. It is here that a line which is no pair is refused."""
    source, target = portion.block.pairs()
    return len(source) + len(source.values) + len(target.values)


def _sample_of(portion: Portion, share: float) -> list[Lists]:
    """That share of the pairs, evenly spread. It follows neither the blocks nor any period."""
    numbers = portion.first - 1 + np.arange(len(portion.block))
    sides = portion.block[np.flatnonzero(numbers * _GOLDEN_RATIO % 1 < share)].pairs()
    return [Lists(side.values.compacted(), side.offsets) for side in sides]


def _joined(parts: list[Lists]) -> Lists:
    return Lists.concatenated([Lists.of([]), *parts])
