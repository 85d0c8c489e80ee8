"""What text alone says of each word: its induced classes, and the classes that stand beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.tagging.features import SPELLING, Index, spell
from unsupnlp.corpus import lower_case, normal_form
from unsupnlp.formats.columns import Lists, Offsets
from unsupnlp.tagging.labelled.features import Keys, Templates, Tokens

CLASSES = ("class1", "class2", "class3", "class4", "class5", "class6")
# Whether the text has it in lower case; the longest other word that it starts with, what follows
# that, and its class; the class of the longest that it ends with; and an ending that it takes.
TRAITS = (*CLASSES, "case", "stem", "ending", "stem_class", "tail_class", "takes")
_CONTEXT_SCALE = np.float32(2 / 255)  # tuned on the corpora of docs/labelled.md

# A word has the entry of the first of these that is known. The last three stand for unseen words.
LOOK_UPS = Templates("lexicon", ["word shape", "word", "suffix3 shape", "suffix1 shape", ""])
OWN_LOOK_UPS = 2


def spelled(words: Sequence[str]) -> Tokens:
    """Each of these words as a token that has only its spelling."""
    forms = [word if word.isascii() and "B-" not in word else normal_form(word) for word in words]
    lowered = [form.lower() if form.isascii() else lower_case(form) for form in forms]
    rows, offsets = np.arange(len(words), dtype=np.int32), np.arange(len(words) + 1)
    vectors = np.zeros((len(words), 0), np.float32)
    return Tokens(SPELLING, spell(forms, lowered), offsets, rows, vectors)


@dataclass(frozen=True, eq=False)
class Lexicon:
    keys: Keys
    entries: NDArray[np.int32]
    """For each key, its row of the two tables."""
    traits: NDArray[np.uint32]
    """By entry, a number for each of `TRAITS`."""
    contexts: NDArray[np.uint8]
    """By entry, the root of each class's share of its neighbours on each side, in 255ths."""

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    def tokens(self, sentences: Lists) -> Tokens:
        return self.of_numbered(*sentences.values.distinct(), sentences.offsets)

    def of_numbered(
        self, words: Sequence[str], numbers: NDArray[np.int32], offsets: Offsets
    ) -> Tokens:
        """For tokens that are places in `words`."""
        types = spelled(words)
        entries = self._entries(types)
        attributes = np.hstack([types.attributes, self.traits[entries]]).take(numbers, axis=0)
        vectors = self.contexts[entries] * _CONTEXT_SCALE
        return Tokens([*SPELLING, *TRAITS], attributes, offsets, numbers, vectors)

    def is_same_word(self, words: Sequence[str], others: Sequence[str]) -> NDArray[np.bool_]:
        """For pairs of spellings, whether the first is no word of its own beside the second."""
        is_known = self._index.places(LOOK_UPS.keys(types := spelled(words)))[:, 0] >= 0
        return np.asarray(~is_known | (self._entries(types) == self._entries(spelled(others))))

    def _entries(self, types: Tokens) -> NDArray[np.int32]:
        places = self._index.places(LOOK_UPS.keys(types))
        firsts = places[np.arange(len(types)), (places >= 0).argmax(axis=1)]
        return np.asarray(self.entries[firsts])
