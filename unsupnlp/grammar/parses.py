"""A sentence's parse, and how a long sentence is cut into pieces and joined again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unsupnlp.formats.sentence import Bracket
from unsupnlp.grammar.layout import Numbers


@dataclass(frozen=True)
class Parse:
    """A tag for each word, and each phrase as (label, start, end), after those inside it."""

    tags: list[str]
    brackets: list[Bracket]
    log_probability: float
    """That of the words, over all parses that pruning left, or Viterbi's one derivation."""
    failed: bool = False
    """Whether the grammar allows no parse, so that the tree is flat."""


def even_pieces(tokens: Numbers, longest: int) -> list[Numbers]:
    """A sentence in as few even pieces as `longest` allows. An empty one has none."""
    count = (len(tokens) + longest - 1) // longest
    return np.array_split(tokens, count) if count > 1 else [tokens] * count


def joined(pieces: Sequence[Parse], log_scale: float) -> Parse:
    """One parse from those of a sentence's pieces. `log_scale` is added to its log-probability."""
    tags: list[str] = []
    brackets: list[Bracket] = []
    for piece in pieces:
        shifted = ((label, len(tags) + i, len(tags) + j) for label, i, j in piece.brackets)
        brackets += shifted if tags else piece.brackets
        tags += piece.tags
    total = sum(piece.log_probability for piece in pieces) + log_scale
    return Parse(tags, brackets, float(total), any(piece.failed for piece in pieces))
