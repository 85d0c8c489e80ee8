"""The hierarchical Pitman-Yor trigram HMM of Blunsom and Cohn (2011), with one tag for each word.

    a tag given two tags  backs off to one tag, to none, and to a uniform choice
    a word given its tag  backs off to the tag's letter bigrams, to its letters, and to uniform

The state is `classes`, and each of the three franchises' histogram and settings.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.pitman_yor.restaurant import Franchise
from unsupnlp._ext.tagging.trigrams import TypeSampler
from unsupnlp.corpus import Corpus, even_ranges
from unsupnlp.errors import InputError
from unsupnlp.pitman_yor import Menu, log_arrangements
from unsupnlp.tagging.text import TextStage
from unsupnlp.training import Measures, State, Step

MAX_LETTER_CELLS = 20_000_000

_LEVELS = {"steps": 3, "emissions": 1, "spellings": 2}
_FIRST_SETTINGS = 0.5, 10.0
_CELLS_PER_CALL = 1 << 21


@dataclass(frozen=True)
class SpelledText:
    """Laid out as `_ext/tagging/trigrams.pyx` describes."""

    tokens: NDArray[np.int32]
    places: NDArray[np.int64]
    place_offsets: NDArray[np.int64]
    letters: NDArray[np.int32]
    letter_offsets: NDArray[np.int64]
    alphabet: int
    """Its size, with the mark that starts and ends a word."""
    spellings: Menu

    @classmethod
    def of(cls, corpus: Corpus, tags: int) -> "SpelledText":
        tokens = np.insert(corpus.tokens, corpus.offsets.repeat(2)[:-1], len(corpus.words))
        places = np.argsort(tokens, kind="stable")[: corpus.size]
        ends = np.cumsum([0, *map(len, corpus.words)])
        codes = np.fromiter(map(ord, "".join(corpus.words)), np.int64)
        alphabet, marked = np.unique(np.insert(codes, ends, -1), return_inverse=True)
        pairs, letters = np.unique(marked[:-1] * len(alphabet) + marked[1:], return_inverse=True)
        if len(pairs) * tags > MAX_LETTER_CELLS:
            raise InputError(
                f"{len(pairs):,} distinct pairs of letters times {tags} tags pass the type "
                f"sampler's limit of {MAX_LETTER_CELLS:,}; ask for fewer --tags"
            )
        before, after = (np.add.outer(n * tags, range(tags)) for n in divmod(pairs, len(alphabet)))
        singles = np.tile(np.arange(tags), len(alphabet))
        return cls(
            tokens,
            places,
            np.append(0, corpus.frequencies.cumsum()),
            ((len(alphabet) + letters) * tags).astype(np.int32),
            ends + np.arange(len(ends)),
            len(alphabet),
            Menu.of([(singles, None), (before.ravel(), after.ravel())]),
        )


class TypeStage(TextStage):
    name = "type"

    @cached_property
    def _spelled(self) -> SpelledText:
        return SpelledText.of(self.text.corpus, self.text.tags)

    @cached_property
    def _steps(self) -> Menu:
        states = self.text.tags + 1
        grams = [np.arange(states**order) for order in (1, 2, 3)]
        return Menu.of([(n // states, n % states**i if i else None) for i, n in enumerate(grams)])

    def _menus(self, classes: NDArray[np.uint16]) -> dict[str, Menu]:
        emissions = Menu.of([(classes, None)])
        return {"steps": self._steps, "emissions": emissions, "spellings": self._spelled.spellings}

    def sampler(
        self, state: State, step: Step
    ) -> tuple[NDArray[np.uint16], list[Franchise], TypeSampler]:
        """A copy of the classes and the seating, and a sampler that moves them."""
        classes = np.append(state["classes"], np.uint16(self.text.tags))
        franchises = [
            menu.open(state[f"{name} settings"], state[name])
            for name, menu in self._menus(state["classes"]).items()
        ]
        sampler = TypeSampler(self.text.tags, classes, self._spelled, franchises, step.random(0))
        return classes[:-1], franchises, sampler

    def _parts(self) -> list[slice]:
        return even_ranges(self._spelled.place_offsets, _CELLS_PER_CALL // self.text.tags)

    def start(self, below: State | None, step: Step) -> State:
        words, tags = len(self.text.corpus.words), self.text.tags
        at_random = step.random().integers(tags, size=words, dtype=np.uint16)
        state: State = {"classes": at_random if below is None else below["classes"]}
        for name, levels in _LEVELS.items():
            state[name] = np.zeros((0, 3), np.int32)
            state[f"{name} settings"] = np.tile(_FIRST_SETTINGS, (levels, 1))
        classes, franchises, sampler = self.sampler(state, step)
        for part in self._parts():
            sampler.seat(part.start, part.stop)
        return self._resampled(state, classes, franchises, step)[0]

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        classes, franchises, sampler = self.sampler(state, step)
        for part in self._parts():
            sampler.sweep(part.start, part.stop, 1 / self._temperature(step))
        frequencies = self.text.corpus.frequencies
        changed = float(frequencies[classes != state["classes"]].sum() / frequencies.sum())
        state, likelihood = self._resampled(state, classes, franchises, step)
        return state, {"log_likelihood": likelihood, "changed": changed}

    def _resampled(
        self, old: State, classes: NDArray[np.uint16], franchises: list[Franchise], step: Step
    ) -> tuple[State, float]:
        """The state with new settings, and ln P(words, tags, histograms)."""
        state: State = {"classes": classes}
        choices = {"steps": self.text.tags + 1, "emissions": 1, "spellings": self._spelled.alphabet}
        total, random = 0.0, step.random(1)
        for (name, menu), franchise in zip(self._menus(classes).items(), franchises, strict=True):
            state[name], settings = franchise.histogram(), f"{name} settings"
            state[settings], seating = menu.resampled(old[settings], state[name], random)
            total += seating + log_arrangements(state[name])
            total -= menu.base_draws(state[name]) * math.log(choices[name])
        return state, total
