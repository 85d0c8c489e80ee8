"""The weights of a batch's words under the tags, as the parser takes them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import normal_form
from unsupnlp.grammar.grammar import Grammar
from unsupnlp.grammar.layout import Values
from unsupnlp.grammar.lexicon import Lexicon, subcategory_weights
from unsupnlp.grammar.rules import FIRST_TAG, Rules
from unsupnlp.grammar.spelling import Token

_OTHER_THAN_GOLD = 1e-12  # the weight of any other tag beside one that is given

Key = tuple[str, bool, str | None]
"""A token: its word, whether it starts its sentence, and any given tag."""


@dataclass(frozen=True)
class Words:
    """A batch's distinct tokens, weighed under the tags and each grammar."""

    log_scales: NDArray[np.float64]
    by_tag: Values
    by_grammar: list[Values]


def weigh_words(
    keys: Sequence[Key], rules: Rules, lexicon: Lexicon, grammars: Sequence[Grammar]
) -> Words:
    """A token that has a given tag gets next to no weight under the others."""
    tokens: list[Token] = [
        (normal_form(word), first and word[:1].isupper()) for word, first, _ in keys
    ]
    weights, rows = lexicon.look_up(tokens)
    tag_numbers = dict(zip(rules.tags, itertools.count()))
    for row, (_, _, tag) in zip(weights, keys, strict=True):
        if tag in tag_numbers:
            own = max(row[tag_numbers[tag]], 1e-30)
            row[:] = own * _OTHER_THAN_GOLD
            row[tag_numbers[tag]] = own
    largest = weights.max(axis=1, keepdims=True)
    by_tag = np.maximum(weights / largest, 1e-15).astype(np.float32)
    fine = [subcategory_weights(each.layout, each.ratios, by_tag, rows) for each in grammars]
    return Words(np.log(largest[:, 0]), np.pad(by_tag, [(0, 0), (FIRST_TAG, 0)]), fine)
