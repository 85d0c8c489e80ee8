"""A dictionary as evidence: a listed word has one of its tags, and any other is likely a noun."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import lower_case, normal_form
from unsupnlp.formats.columns import Mask
from unsupnlp.tagging.labelled.lexicon import Lexicon


@dataclass(frozen=True)
class Dictionary:
    entries: dict[str, list[str]]
    """Each word in its normal form, with its tags in order."""

    @classmethod
    def of(cls, entries: Mapping[str, Collection[str]]) -> "Dictionary":
        merged: dict[str, set[str]] = {}
        for word, tags in entries.items():
            merged.setdefault(normal_form(word), set()).update(tags)
        return cls({word: sorted(merged[word]) for word in sorted(merged)})

    @property
    def names(self) -> set[str]:
        return {tag for tags in self.entries.values() for tag in tags}

    def widened(self, words: Sequence[str], tags: Sequence[str]) -> "Dictionary":
        """With these tags too for those of these words that it lists."""
        entries = {word: set(own) for word, own in self.entries.items()}
        for word, tag in set(zip(map(normal_form, words), tags, strict=True)):
            entries.get(word, set()).add(tag)
        return Dictionary.of(entries)

    def listed(self, words: Sequence[str], names: Sequence[str], lexicon: Lexicon) -> Mask:
        """Whether each word is listed with each name. An unlisted word has a row of False.

        A word has the tags of its lower case, unless the text has made it a word of its own.
        """
        listed = np.zeros((len(words), len(names)), bool)
        if not self.entries:
            return listed
        forms = list(map(normal_form, words))
        lowered = list(map(lower_case, forms))
        is_same = lexicon.is_same_word(forms, lowered).tolist()
        places = {name: place for place, name in enumerate(names)}
        for row, form, lower, same in zip(listed, forms, lowered, is_same, strict=True):
            if tags := self.entries.get(form) or (same and self.entries.get(lower)):
                row[[places[tag] for tag in tags]] = True
        return listed


def allowed(listed: Mask) -> NDArray[np.float32]:
    """A factor for each word and name. An unlisted word may have any."""
    return np.asarray(listed | ~listed.any(axis=1, keepdims=True), np.float32)
