"""From the projective trees of a sentence's pieces to one tree that has every known head."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dependency.arcs import NOT_ROOT, UNKNOWN
from unsupnlp.dependency.labelled.heads import HeadModel
from unsupnlp.formats.columns import Lists
from unsupnlp.tagging.labelled.classifier import Table
from unsupnlp.tagging.labelled.features import Tokens


def best_trees(
    model: HeadModel, pieces: Tokens, sentences: Lists, known: NDArray[np.int32]
) -> tuple[NDArray[np.int32], Table]:
    """Each word's head in its sentence, and its posterior. `known` heads make no cycle."""
    shifts = (pieces.starts - sentences.offsets[:-1].repeat(sentences.lengths)).astype(np.int32)
    local = np.where(known > 0, known - shifts, known)
    is_outside = (known > 0) & ((local < 1) | (local > pieces.lengths.repeat(pieces.lengths)))
    heads, posteriors = model.best(pieces, np.where(is_outside, np.int32(UNKNOWN), local))
    heads = np.where(heads > 0, heads + shifts, heads)
    is_wrong = np.where(known >= 0, heads != known, (known == NOT_ROOT) & (heads == 0))
    for sentence in np.flatnonzero(sentences.counts(is_wrong | (shifts > 0))).tolist():
        own = slice(*sentences.offsets[sentence : sentence + 2].tolist())
        mended = mend(heads[own].tolist(), known[own].tolist(), posteriors[own])
        posteriors[own] *= heads[own] == mended
        heads[own] = mended
    posteriors[known >= 0] = 1
    return heads, posteriors


def mend(guesses: list[int], known: list[int], posteriors: Table) -> list[int]:
    """A tree with the known heads, and with each guess that still fits, the surest first.

    The words that are left depend on the root, which is the first that may be.
    """
    heads = [max(head, 0) for head in known]
    tops = list(range(len(heads)))  # towards the top of each word's tree so far

    def top(word: int) -> int:
        while tops[word] != word:
            tops[word] = tops[tops[word]]
            word = tops[word]
        return word

    for word, head in enumerate(heads):
        if head:
            tops[word] = head - 1
    free = [word for word, head in enumerate(known) if head < 0]
    roots = [word for word, head in enumerate(known) if head == 0]
    candidates = [word for word in free if known[word] == UNKNOWN] or free
    root = roots[0] if roots else min(candidates, key=lambda word: guesses[word] != 0)
    for word in sorted(free, key=lambda word: -posteriors[word]):
        if word != root and guesses[word] and top(guesses[word] - 1) != word:
            heads[word], tops[word] = guesses[word], guesses[word] - 1
    return [head or (0 if word == root else root + 1) for word, head in enumerate(heads)]
