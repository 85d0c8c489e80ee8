"""The hierarchical Pitman-Yor trigram HMM of Blunsom and Cohn (2011), with one tag for each word.

a tag given two tags  backs off to one tag, to none, and to a uniform choice
a word given its tag  backs off to the tag's letter bigrams, to its letters, and to uniform
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.pitman_yor.restaurant import Franchise
from unsupnlp._ext.tagging.trigrams import TypeSampler
from unsupnlp.corpus import Corpus, even_ranges
from unsupnlp.errors import InputError, option
from unsupnlp.pitman_yor import FranchiseLayout, log_arrangements
from unsupnlp.tagging.states import (
    Labels,
    Seating,
    TypeState,
    WordClasses,
)
from unsupnlp.tagging.text import TextStage
from unsupnlp.training import Measures, Step

MAX_LETTER_CELLS = 20_000_000

_LEVELS = 3, 1, 2  # of the franchises of transitions, emissions and spellings
_FIRST_SETTINGS = 0.5, 10.0
_CELLS_PER_CALL = 1 << 21


@dataclass(frozen=True)
class SpelledText:
    """A corpus and its words' letters, laid out as `_ext/tagging/trigrams.pyx` describes."""

    tokens: NDArray[np.int32]
    places: NDArray[np.int64]
    place_offsets: NDArray[np.int64]
    letters: NDArray[np.int32]
    letter_offsets: NDArray[np.int64]
    alphabet: int
    """The number of letters, with the boundary that starts and ends a word."""
    spellings: FranchiseLayout

    @classmethod
    def of(cls, corpus: Corpus, tags: int) -> "SpelledText":
        tokens = np.insert(corpus.tokens, corpus.offsets.repeat(2)[:-1], len(corpus.words))
        places = np.argsort(tokens, kind="stable")[: corpus.size]
        ends = np.cumsum([0, *map(len, corpus.words)])
        codes = np.fromiter(map(ord, "".join(corpus.words)), np.int64)
        alphabet, spelled = np.unique(np.insert(codes, ends, -1), return_inverse=True)
        pairs, letters = np.unique(spelled[:-1] * len(alphabet) + spelled[1:], return_inverse=True)
        if len(pairs) * tags > MAX_LETTER_CELLS:
            raise InputError(
                f"{len(pairs):,} distinct pairs of letters times {tags} tags pass the type "
                f"sampler's limit of {MAX_LETTER_CELLS:,}; ask for fewer {option('tags')}"
            )
        before, after = (np.add.outer(n * tags, range(tags)) for n in divmod(pairs, len(alphabet)))
        singles = np.tile(np.arange(tags), len(alphabet))
        return cls(
            tokens,
            places,
            np.hstack([0, corpus.frequencies.cumsum()]),
            ((len(alphabet) + letters) * tags).astype(np.int32),
            ends + np.arange(len(ends)),
            len(alphabet),
            FranchiseLayout.of([(singles, None), (before.ravel(), after.ravel())]),
        )


class TypeStage(TextStage[WordClasses, TypeState]):
    name = "type"

    @cached_property
    def _spelled(self) -> SpelledText:
        return SpelledText.of(self.text.corpus, self.text.tags)

    @cached_property
    def _transitions(self) -> FranchiseLayout:
        """A dish for every unigram, bigram and trigram of tags, numbered in base `states`."""
        states = self.text.tags + 1
        levels = []
        for level in range(3):
            grams = np.arange(states ** (level + 1))
            suffixes = grams % states**level if level else None
            levels.append((grams // states, suffixes))
        return FranchiseLayout.of(levels)

    def _layouts(self, classes: Labels) -> list[FranchiseLayout]:
        """The layouts of the three franchises, in the order of `TypeState.seatings`."""
        emissions = FranchiseLayout.of([(classes, None)])
        return [self._transitions, emissions, self._spelled.spellings]

    def sampler(self, state: TypeState, step: Step) -> tuple[Labels, list[Franchise], TypeSampler]:
        """A copy of the classes and the seating, and a sampler that moves them."""
        classes = np.hstack([state.classes, np.uint16(self.text.tags)])
        franchises = [
            layout.franchise(seating.settings, seating.histogram)
            for layout, seating in zip(self._layouts(state.classes), state.seatings, strict=True)
        ]
        sampler = TypeSampler(self.text.tags, classes, self._spelled, franchises, step.random(0))
        return classes[:-1], franchises, sampler

    def _parts(self) -> list[slice]:
        return even_ranges(self._spelled.place_offsets, _CELLS_PER_CALL // self.text.tags)

    def start(self, below: WordClasses | None, step: Step) -> TypeState:
        if below is None:
            words = len(self.text.corpus.words)
            below = WordClasses(step.random().integers(self.text.tags, size=words, dtype=np.uint16))
        no_tables = np.zeros((0, 3), np.int32)
        empty = [Seating(no_tables, np.tile(_FIRST_SETTINGS, (levels, 1))) for levels in _LEVELS]
        state = TypeState(below.classes, tuple(empty))
        classes, franchises, sampler = self.sampler(state, step)
        for part in self._parts():
            sampler.seat(part.start, part.stop)
        return self._resampled(state, classes, franchises, step)[0]

    def iterate(self, state: TypeState, step: Step) -> tuple[TypeState, Measures]:
        classes, franchises, sampler = self.sampler(state, step)
        for part in self._parts():
            sampler.sweep(part.start, part.stop, 1 / self._temperature(step))
        frequencies = self.text.corpus.frequencies
        changed = float(frequencies[classes != state.classes].sum() / frequencies.sum())
        state, likelihood = self._resampled(state, classes, franchises, step)
        return state, {"log_likelihood": likelihood, "changed": changed}

    def _resampled(
        self, old: TypeState, classes: Labels, franchises: list[Franchise], step: Step
    ) -> tuple[TypeState, float]:
        """The state with new settings, and ln P(words, tags, histograms)."""
        base_sizes = self.text.tags + 1, 1, self._spelled.alphabet
        random = step.random(1)
        seatings = []
        total = 0.0
        for layout, franchise, before, base_size in zip(
            self._layouts(classes), franchises, old.seatings, base_sizes, strict=True
        ):
            histogram = franchise.histogram()
            settings, log_seating = layout.resampled(before.settings, histogram, random)
            seatings.append(Seating(histogram, settings))
            total += log_seating + log_arrangements(histogram)
            total -= layout.base_draws(histogram) * math.log(base_size)
        return TypeState(classes, tuple(seatings)), total
