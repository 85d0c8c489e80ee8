"""Tags with names, from a dictionary that may have only a few examples of each.

The word stages learn more classes than there are names, with no help. The `names` stage gives each
class the name of the listed words that are in it or behave like it, as Haghighi and Klein (2006)
spread prototypes. From there on, a listed word has only the tags that it is listed with.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.corpus import normal_form
from unsupnlp.errors import InputError
from unsupnlp.tagging.options import MAX_TAGS
from unsupnlp.tagging.states import (
    WordClasses,
)
from unsupnlp.tagging.text import Text, TextStage
from unsupnlp.training import Measures, Step

# The log-odds that a listed word speaks for a class: for like neighbours, and for being in it.
_LIKENESS = 33.0
_MEMBERSHIP = 3.0
# Most words are rare, and a rare example is more like them than a common one.
_FREQUENCY_POWER = -0.25
# A tag that many words are listed with says less of each.
_OPENNESS_POWER = 0.75
_ROUNDS = 3
_CELLS_AT_A_TIME = 1 << 22


@dataclass(frozen=True)
class Dictionary:
    entries: dict[str, list[str]]
    """Each word in its normal form, with its tags in order."""

    @classmethod
    def of(cls, entries: Mapping[str, Collection[str]]) -> "Dictionary":
        merged: dict[str, set[str]] = {}
        for word, tags in entries.items():
            if isinstance(tags, str) or not tags:
                raise TypeError("a word's tags are a list of one or more strings")
            merged.setdefault(normal_form(word), set()).update(tags)
        dictionary = cls({word: sorted(merged[word]) for word in sorted(merged)})
        if not 0 < len(dictionary.names) <= MAX_TAGS:
            count = len(dictionary.names)
            raise InputError(f"the dictionary has {count:,} tags; the limit is 1 to {MAX_TAGS}")
        return dictionary

    @cached_property
    def names(self) -> list[str]:
        return sorted({tag for tags in self.entries.values() for tag in tags})

    def listed(self, words: list[str]) -> NDArray[np.bool_]:
        """Whether each word is listed with each name. An unlisted word has a row of False."""
        numbers = {name: number for number, name in enumerate(self.names)}
        listed = np.zeros((len(words), len(numbers)), bool)
        for row, word in zip(listed, words, strict=True):
            if tags := self.entries.get(word):
                row[[numbers[tag] for tag in tags]] = True
        if not listed.any():
            raise InputError("none of the dictionary's words is in the text")
        return listed


class NamesStage(TextStage[WordClasses, WordClasses]):
    """Its start does all the work, and its one iteration is for the trace."""

    name = "names"

    def start(self, below: WordClasses | None, step: Step) -> WordClasses:
        assert below is not None
        assert self.text.listed is not None
        listed, classes = self.text.listed, below.classes
        votes = _shares(_votes(self.text, listed, classes))
        # Among its own tags, a word takes the one that the listed words of its class most share.
        shares = _shares(listed.astype(np.float64))
        for _ in range(_ROUNDS):
            support = (_by_class(classes).T @ shares + 1e-3 * votes)[classes] + 1e-30
            shares = _shares(listed * support / (shares.sum(axis=0) + 1) ** _OPENNESS_POWER)
        odds = np.where(listed.any(axis=1, keepdims=True), shares, votes[classes])
        return WordClasses(odds.argmax(axis=1).astype(np.uint16))

    def iterate(self, state: WordClasses, step: Step) -> tuple[WordClasses, Measures]:
        classes = state.classes
        pairs = _by_class(classes).T @ _neighbours(self.text, classes)
        before, after = np.hsplit(pairs.toarray(), 2)
        counts = np.vstack([after, np.append(before[:, -1], 0)])
        return state, self.text.bigrams.measures(counts, classes, classes)


def _by_class(classes: NDArray[np.uint16]) -> sparse.csr_array:
    """A row for each word, with a one at its class."""
    return sparse.eye_array(int(classes.max()) + 1, format="csr")[classes]


def _neighbours(text: Text, classes: NDArray[np.uint16]) -> sparse.csr_array:
    """By word, the counts of each class and the boundary before it, and then of those after it."""
    bigrams, states = text.bigrams, int(classes.max()) + 2
    lists = np.arange(2 * len(classes)).repeat(np.diff(bigrams.offsets))
    others = np.append(classes, states - 1)[bigrams.neighbours]
    repeats = np.flatnonzero(bigrams.repeats).repeat(2)
    rows = np.concatenate([lists // 2, repeats])
    sides = np.concatenate([lists, np.arange(len(repeats))]) % 2
    columns = sides * states + np.concatenate([others, classes[repeats]])
    counts = np.concatenate([bigrams.counts, bigrams.repeats[repeats]], dtype=np.float64)
    return sparse.csr_array((counts, (rows, columns)), (len(classes), 2 * states))


def _shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300))


def _votes(
    text: Text, listed: NDArray[np.bool_], classes: NDArray[np.uint16]
) -> NDArray[np.float64]:
    """By class and name, how strongly the listed words speak for it."""
    frequencies, shapes = text.corpus.frequencies, text.spelling.features[:, 0]
    is_listed, neighbours = listed.any(axis=1), _neighbours(text, classes)
    # A class is described by the words that need a name, if it has any.
    members = _by_class(classes).T * np.where(is_listed, 1e-6, 1)
    contexts = np.sqrt(_shares((members @ neighbours).toarray()))
    by_shape = sparse.eye_array(shapes.max() + 1, format="csr")[shapes] * frequencies[:, None]
    shape_odds = np.log(_shares((members @ by_shape).toarray()) + 0.01)
    votes = np.zeros((len(contexts), listed.shape[1]))
    examples = np.flatnonzero(is_listed)
    batches = 1 + len(examples) * contexts.shape[1] // _CELLS_AT_A_TIME
    for words in np.array_split(examples, batches):
        likeness = np.einsum("cn,wn->cw", contexts, np.sqrt(_shares(neighbours[words].toarray())))
        odds = _LIKENESS * likeness + shape_odds[:, shapes[words]]
        odds += _FREQUENCY_POWER * np.log(frequencies[words])
        odds[classes[words], np.arange(len(words))] += _MEMBERSHIP
        votes += np.einsum("cw,wt->ct", np.exp(odds), _shares(listed[words].astype(np.float64)))
    return votes
