"""Divides open-class words in two by their paradigms, which mostly parts verbs from nominals.

Neighbours tell a noun's cases apart as sharply as they tell nouns from verbs. But the forms of one
stem differ in case and agree in part of speech. So the direction in the space of contexts along
which such siblings agree most (their first canonical correlate) measures part of speech. A few
rounds of co-training (Blum and Mitchell 1998) between endings and siblings then sharpen it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.special import expit, logit

from unsupnlp.corpus import lower_case, numbering

Table = NDArray[np.float64]

# These were tuned on the Finnish and Turkish treebanks of docs/tag.md.
_SHORTEST_STEM = 4  # or one less, if the stem is itself a word
_LEAST_STEM_SHARE = 0.55  # of the longer sibling
_WINDOW = 6  # siblings are at most so far apart in alphabetical order
_LONGEST_ENDING = 5
_CONTEXT_PSEUDO_WORDS = 10
_SIDE_PSEUDO_WORDS = 2
_RIDGE = 0.5
_FIRST_THRESHOLD = 0.4  # in standard deviations
_FIRST_SHARPNESS = 3
_ROUNDS = 3
_SHARPNESS = 0.8
_OWN_WEIGHT = 2  # in siblings
_CONTEXT_WEIGHT = 1.4

_LONGEST_STEM = 20
_LEAST_SIBLING_PAIRS = 20
_LEAST_SHARE = 1e-3
# The direction is found from so many of the commonest words and contexts, which bounds memory.
_SAMPLE_WORDS = 30_000
_SAMPLE_CONTEXTS = 128
_BLOCK_COLUMNS = 8


def siblings_of(words: Sequence[str]) -> sparse.csr_array:
    """A symmetric matrix with a one for each two words that seem to have one stem."""
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int32)
    lengths = np.array(list(map(len, words)), np.int32)[order]
    letters = np.array(words, f"U{_LONGEST_STEM}")[order, None].view(np.uint32)
    same = np.logical_and.accumulate(letters[:-1] == letters[1:], axis=1)
    next_stems = np.minimum(same.sum(axis=1), lengths[1:])
    stems, firsts, seconds = next_stems, [], []
    for distance in range(1, _WINDOW + 1):
        shorter = np.minimum(lengths[:-distance], lengths[distance:])
        longer = np.maximum(lengths[:-distance], lengths[distance:])
        least = shorter.clip(_SHORTEST_STEM - 1, _SHORTEST_STEM)
        alike = (stems >= least) & (stems >= _LEAST_STEM_SHARE * longer)
        firsts.append(order[:-distance][alike])
        seconds.append(order[distance:][alike])
        stems = np.minimum(stems[:-1], next_stems[distance:])
    cells = np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)
    return sparse.csr_array((np.ones(len(cells[0])), cells), (len(words), len(words)))


@dataclass(frozen=True)
class Endings:
    numbers: NDArray[np.int32]
    """By length and word, a number for the word's ending of that length."""

    @classmethod
    def of(cls, words: Sequence[str]) -> "Endings":
        rows = []
        for length in range(1, _LONGEST_ENDING + 1):
            numbers = numbering()
            rows.append([numbers[word[-length:]] for word in words])
        return cls(np.array(rows, np.int32))

    def means(self, values: Table, pseudo_words: float, *, held_out: bool = False) -> Table:
        """For each word, the mean row of the words that end like it, and perhaps not itself.

        The mean for each ending is smoothed towards that for the ending one letter shorter.
        """
        means = np.broadcast_to(values.mean(axis=0), values.shape)
        for endings in self.numbers:
            sums = (members_of(endings) @ values)[endings]
            sizes = np.bincount(endings)[endings, None]
            if held_out:
                sums, sizes = sums - values, sizes - 1
            means = (sums + pseudo_words * means) / (sizes + pseudo_words)
        return means


def members_of(groups: NDArray[Any]) -> sparse.csr_array:
    """By group and item, one if the item is in the group."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def paradigm_sides(
    words: Sequence[str], frequencies: NDArray[np.int64], contexts: sparse.csr_array
) -> NDArray[np.bool_]:
    """For each of some words, commonest first, whether it is on the side that has fewer.

    `contexts` counts the classes beside each. If too few words share stems, all are on one side.
    """
    words = list(map(lower_case, words))
    siblings, endings = siblings_of(words), Endings.of(words)
    shares = sparse.diags_array(1 / contexts.sum(axis=1).clip(1)) @ contexts
    scores = _first_correlate(shares, siblings, endings)
    if scores is None:
        return np.zeros(len(words), bool)
    degrees = siblings.sum(axis=1)
    pooled = (scores + siblings @ scores) / (1 + degrees)
    odds = _FIRST_SHARPNESS * (pooled - _FIRST_THRESHOLD)
    for _ in range(_ROUNDS):
        beliefs = expit(odds)
        prior = _log_odds(beliefs.mean())
        by_ending = endings.means(beliefs[:, None], _SIDE_PSEUDO_WORDS, held_out=True)[:, 0]
        by_context = np.sqrt(frequencies) * _context_log_odds(shares, beliefs)
        own = _log_odds(by_ending) - prior + _CONTEXT_WEIGHT * by_context
        pooled = (_OWN_WEIGHT * own + siblings @ own) / np.sqrt(_OWN_WEIGHT + degrees)
        odds = prior + _SHARPNESS * pooled
    return np.asarray(odds > 0)


def _first_correlate(
    shares: sparse.csr_array, siblings: sparse.csr_array, endings: Endings
) -> Table | None:
    """Each word's place along the direction, with a variance of one and the longer tail above 0.

    A word's own few contexts are too noisy, so it has those of the words that end like it.
    """
    sample = slice(_SAMPLE_WORDS)
    links = siblings[sample, sample]
    if links.nnz < 2 * _LEAST_SIBLING_PAIRS:
        return None
    shares = shares[:, np.argsort(-shares.sum(axis=0), kind="stable")[:_SAMPLE_CONTEXTS]]
    sample_endings = Endings(endings.numbers[:, sample])
    vectors = shares[sample].toarray()
    for block in _column_blocks(vectors):
        block[:] = sample_endings.means(block, _CONTEXT_PSEUDO_WORDS)
    vectors -= vectors.mean(axis=0)
    within = vectors.T @ vectors
    if np.allclose(within, 0):
        return None
    within += _RIDGE * within.diagonal().mean() * np.eye(len(within))
    vectors /= np.sqrt(links.sum(axis=1).clip(1))[:, None]
    between = np.hstack([vectors.T @ (links @ block) for block in _column_blocks(vectors)])
    direction = linalg.eigh(between, within)[1][:, -1:]
    scores = endings.means(shares @ direction, _CONTEXT_PSEUDO_WORDS)[:, 0]
    scores -= scores.mean()
    if np.allclose(scores, 0):
        return None
    return np.asarray(scores / np.copysign(scores.std(), (scores**3).mean()))


def _column_blocks(table: Table) -> list[Table]:
    """Views of a few columns each, so that work on one needs little more memory."""
    starts = range(0, table.shape[1], _BLOCK_COLUMNS)
    return [table[:, start : start + _BLOCK_COLUMNS] for start in starts]


def _context_log_odds(shares: sparse.csr_array, beliefs: Table) -> Table:
    """By word, the mean of what each of its neighbours says for the side."""
    inside, outside = beliefs @ shares + 0.5, (1 - beliefs) @ shares + 0.5
    return np.asarray(shares @ (np.log(inside / inside.sum()) - np.log(outside / outside.sum())))


def _log_odds(shares: Table) -> Table:
    return np.asarray(logit(np.clip(shares, _LEAST_SHARE, 1 - _LEAST_SHARE)))
