"""What the classifier knows of a word: its spelling, and the classes that text has taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.tagging.features import Index
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.tagging.labelled.features import Keys, Templates
from unsupnlp.tagging.labelled.lexicon import CLASSES, Lexicon

# Saved grammars hold the keys of these, so a change needs a new version of their format.
_TEMPLATES = Templates(
    "spans",
    [
        *("word", "shape", "prefix1", "prefix3", "suffix1 shape", "suffix2", "suffix3", "suffix4"),
        *(*CLASSES, "case shape", "stem_class ending"),
    ],
)
_LEAST_COUNT = 2  # of a feature's tokens in the treebank, for it to have an embedding


class Described(NamedTuple):
    """Some words, a row for each."""

    features: Numbers
    """Rows of the embeddings, or -1."""
    contexts: Values
    """Which classes stand beside the word in the text."""

    def of(self, words: Numbers) -> "Described":
        return Described(self.features[words], self.contexts[words])


@dataclass(frozen=True, eq=False)
class WordFeatures:
    classes: Lexicon
    keys: Keys
    """The hash of each feature that has an embedding."""

    @classmethod
    def seen_in(
        cls, words: Sequence[str], frequencies: NDArray[np.intp], classes: Lexicon
    ) -> "WordFeatures":
        keys, _ = _keys_and_contexts(words, classes)
        distinct, places = np.unique(keys.ravel(), return_inverse=True)
        counts = np.bincount(places, frequencies.repeat(keys.shape[1]))
        return cls(classes, distinct[counts >= min(_LEAST_COUNT, counts.max())])

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return WordFeatures, (self.classes, self.keys)

    @property
    def context_width(self) -> int:
        return padded_width(self.classes.contexts.shape[1])

    def described(self, words: Sequence[str]) -> Described:
        keys, contexts = _keys_and_contexts(words, self.classes)
        padded = np.zeros((len(words), self.context_width), np.float32)
        padded[:, : contexts.shape[1]] = contexts
        return Described(self._index.places(keys), padded)


def _keys_and_contexts(words: Sequence[str], classes: Lexicon) -> tuple[Keys, Values]:
    places = np.arange(len(words) + 1)
    tokens = classes.of_numbered(words, places[:-1].astype(np.int32), places)
    return _TEMPLATES.keys(tokens), tokens.vectors
