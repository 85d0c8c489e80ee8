"""Merges many fine states into a few tags.

An encoder sorts words by topic as well as by part of speech, so its vectors alone would keep two
kinds of noun apart and join adjectives with adverbs. A state is therefore also described by the
tags that the text alone gave its tokens, and by those of their neighbours.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import Offsets
from unsupnlp.tagging.agglomeration import join_cheapest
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
    directions = unit(sums)

    def costs_of(row: int) -> NDArray[np.float64]:
        weights = (sizes * sizes[row] / (sizes + sizes[row])) ** _SIZE_POWER
        return np.asarray((1 - directions @ directions[row]) * weights)

    def join(kept: int, gone: int) -> None:
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        directions[kept] = unit(sums[kept, None])[0]

    return np.unique(join_cheapest(len(sums), count, costs_of, join), return_inverse=True)[1]
