"""The stages of word clustering.

`_ext/tagging/partition.pyx` has the exchange algorithm, and
`_ext/tagging/merging.pyx` has Brown's.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.tagging.merging import Merger
from unsupnlp._ext.tagging.partition import Partition
from unsupnlp.corpus import even_ranges
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.states import (
    WordClasses,
)
from unsupnlp.training import Measures, Stage, Step
from unsupnlp.training.workers import usable_cores

# Proposals are made against counts from before their round, so a round must be short.
_ROUNDS = 64
_PARTS_PER_ROUND = 4
_CELLS_PER_CALL = 1 << 24
_SLOTS_PER_THREAD = 64
_WORK_PER_WORD = 8  # a merge, counted in neighbours, when words are cut into kernel calls
_CONVERGED_GAIN_PER_TOKEN = 5e-4


@dataclass(frozen=True, eq=False)
class BrownState(WordClasses):
    """A word that has not been brought in yet has a class after all the slots."""

    losses: NDArray[np.float64]
    """For each pair of slots, the terms of their merge's loss that `Merger` keeps up to date."""


def _partition(
    count: int, classes: NDArray[np.uint16], bigrams: Bigrams
) -> tuple[NDArray[np.uint16], Partition]:
    """A copy of `classes`, and a partition that moves it."""
    copy = np.hstack([classes, np.uint16(count)])
    return copy[:-1], Partition(count, copy, bigrams)


class ExchangeStage(Stage[WordClasses, WordClasses]):
    """Moves each word to the class under which the text is likeliest."""

    name = "exchange"

    def __init__(self, bigrams: Bigrams, count: int, at_random: bool) -> None:
        self._bigrams = bigrams
        self._count = count
        self._at_random = at_random
        work = bigrams.offsets[::2] + 2 * np.arange(len(bigrams.frequencies) + 1)
        size = min(work[-1] // (_ROUNDS * _PARTS_PER_ROUND), _CELLS_PER_CALL // count)
        self._parts = even_ranges(work, max(1, size))

    def start(self, below: WordClasses | None, step: Step) -> WordClasses:
        words = len(self._bigrams.frequencies)
        if below is not None:
            _, renumbered = np.unique(below.classes, return_inverse=True)
            return WordClasses(renumbered.astype(np.uint16))
        if self._at_random:
            return WordClasses(step.random().integers(self._count, size=words, dtype=np.uint16))
        return WordClasses((np.arange(words) % self._count).astype(np.uint16))

    def iterate(self, state: WordClasses, step: Step) -> tuple[WordClasses, Measures]:
        classes, partition = _partition(self._count, state.classes, self._bigrams)
        for first in range(0, len(self._parts), _PARTS_PER_ROUND):
            parts = self._parts[first : first + _PARTS_PER_ROUND]
            proposals = list(step.map(lambda part: partition.propose(part.start, part.stop), parts))
            partition.accept(parts[0].start, np.concatenate(proposals))
        measures = self._bigrams.measures(partition.pair_counts(), state.classes, classes)
        return WordClasses(classes), measures

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        likelihoods = [measures["log_likelihood"] for measures in history[-2:]]
        least = _CONVERGED_GAIN_PER_TOKEN * self._bigrams.frequencies.sum()
        return len(likelihoods) == 2 and bool(likelihoods[1] - likelihoods[0] < least)


class BrownStage(Stage[None, BrownState]):
    """Brings the words in, commonest first and an equal share in each iteration."""

    name = "brown"

    def __init__(self, bigrams: Bigrams, count: int) -> None:
        self._bigrams, self._slots = bigrams, count + 1

    def start(self, below: None, step: Step) -> BrownState:
        waiting = np.full(len(self._bigrams.frequencies), self._slots, np.uint16)
        return BrownState(waiting, np.zeros((self._slots, self._slots)))

    def iterate(self, state: BrownState, step: Step) -> tuple[BrownState, Measures]:
        threads = min(step.workers.share, usable_cores(), self._slots // _SLOTS_PER_THREAD)
        threads = 1 << (max(1, threads).bit_length() - 1)  # the power of two at or below
        # Thread t has the columns of row i whose i + j is t modulo the number of threads.
        rows = np.arange(self._slots)[:, None]
        starts = np.arange(0, self._slots, threads)
        losses = np.pad(state.losses, [(0, 0), (0, threads)])
        table = _meeting_table(threads)
        start = (step.iteration - 1) * len(state.classes) // step.iterations
        stop = step.iteration * len(state.classes) // step.iterations
        neighbours = self._bigrams.offsets[::2]
        work = (neighbours + _WORK_PER_WORD * np.arange(len(neighbours)))[start : stop + 1]
        columns = [starts + (number - rows) % threads for number in range(threads)]
        copies = [_partition(self._slots + 1, state.classes, self._bigrams) for _ in columns]
        shares = [losses[rows, own] for own in columns]
        mergers = [Merger(copies[n][1], shares[n], table, n) for n in range(threads)]

        def bring_in(merger: Merger) -> None:
            try:
                for part in even_ranges(work - work[0], _CELLS_PER_CALL // self._slots):
                    merger.bring_in(start + part.start, start + part.stop)
            except BaseException:
                merger.give_up()
                raise

        # These wait for each other, so each needs a thread for certain, which no queue promises.
        with ThreadPoolExecutor(threads) as pool:
            others = pool.map(bring_in, mergers[1:])
            bring_in(mergers[0])
            list(others)
        for own, share in zip(columns, shares, strict=True):
            losses[rows, own] = share
        classes, partition = copies[0]
        measures = self._bigrams.measures(partition.pair_counts(), state.classes, classes)
        return BrownState(classes, losses[:, : self._slots].copy()), measures


def _meeting_table(threads: int) -> NDArray[np.int64]:
    """Shared memory in which each thread offers its best merge to the others."""
    return np.zeros((threads, 2, 8), np.int64)


def hierarchy(bigrams: Bigrams, classes: NDArray[np.uint16]) -> list[str]:
    """Each class's path from the root, when they are merged down to one. None may be empty."""
    slots = int(classes.max()) + 1
    _, partition = _partition(slots + 1, classes, bigrams)
    merger = Merger(partition, np.zeros((slots, slots)), _meeting_table(1), 0)
    for other in range(slots + 2):
        merger.add_terms(other)
    paths = [""] * slots
    for kept, emptied in reversed([merger.merge() for _ in range(slots - 1)]):
        paths[kept], paths[emptied] = paths[kept] + "0", paths[kept] + "1"
    return paths if slots > 1 else ["0"]
