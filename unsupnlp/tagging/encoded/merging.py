"""Merges many fine states into a few tags.

An encoder sorts words by topic as well as by part of speech, so its vectors alone would keep two
kinds of noun apart and join adjectives with adverbs. A state is therefore also described by the
tags that the text alone gave its tokens, and by those of their neighbours.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import Offsets
from unsupnlp.tagging.encoded.affine import Rows, unit
from unsupnlp.tagging.encoded.counting import neighbours, one_hot, sums_by

# These were tuned on the corpora of docs/tag.md.
_OWN_TAGS = 0.35
_NEIGHBOURS = 0.4
_SIZE_POWER = 0.4  # Ward's method has 1, and would give all tags about the same size


def merged(
    states: NDArray[Any], points: Rows, tags: NDArray[Any], offsets: Offsets, count: int
) -> NDArray[np.intp]:
    """For each token, one of at most `count` groups of its `states`."""
    _, states, sizes = np.unique(states, return_inverse=True, return_counts=True)

    def profile(features: Any) -> Rows:
        roots = np.sqrt(sums_by(states, features) / sizes[:, None])
        return unit(roots - np.average(roots, axis=0, weights=sizes))

    views = [
        unit(sums_by(states, points)),
        _OWN_TAGS * profile(one_hot(tags)),
        _NEIGHBOURS * profile(neighbours(tags, offsets)),
    ]
    return agglomerated(np.hstack(views), sizes, count)[states]


def agglomerated(means: NDArray[Any], sizes: NDArray[Any], count: int) -> NDArray[np.intp]:
    """A group for each row. The two groups that cost least are joined until `count` are left.

    A pair costs the cosine distance of its means, times a power of its sizes' harmonic mean.
    """
    sums, sizes = means * sizes[:, None].astype(np.float64), sizes.astype(np.float64)
    directions, groups = unit(sums), np.arange(len(sums))

    def costs_of(row: int) -> NDArray[np.float64]:
        weights = (sizes * sizes[row] / (sizes + sizes[row])) ** _SIZE_POWER
        is_other = (groups == np.arange(len(groups))) & (groups != row)
        return np.where(is_other, (1 - directions @ directions[row]) * weights, np.inf)

    costs = np.array(list(map(costs_of, range(len(sums)))))
    for _ in range(len(sums) - count):
        kept, gone = divmod(int(costs.argmin()), len(costs))
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        directions[kept] = unit(sums[kept, None])[0]
        groups[groups == gone] = kept
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
    return np.unique(groups, return_inverse=True)[1]
