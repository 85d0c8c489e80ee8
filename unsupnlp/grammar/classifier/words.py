"""What the classifier knows of a word: its spelling, and any classes that text has taught."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.tagging.features import Index
from unsupnlp.grammar.layout import Numbers
from unsupnlp.tagging.labelled.features import Keys, Templates
from unsupnlp.tagging.labelled.lexicon import CLASSES, Lexicon, spelled

# Saved grammars hold the keys of these, so a change needs a new version of their format.
_SPELLING = ["word", "shape", "prefix1", "prefix3", "suffix1 shape", "suffix2", "suffix3", "suffix4"]
_BY_SPELLING = Templates("spans", _SPELLING)
_WITH_CLASSES = Templates("spans", [*_SPELLING, *CLASSES, "case shape", "stem_class ending"])


def word_keys(words: Sequence[str], classes: Lexicon | None) -> Keys:
    """By word, the hash of each of its features."""
    if classes is None:
        return _BY_SPELLING.keys(spelled(words))
    places = np.arange(len(words) + 1)
    return _WITH_CLASSES.keys(classes.of_numbered(words, places[:-1].astype(np.int32), places))
