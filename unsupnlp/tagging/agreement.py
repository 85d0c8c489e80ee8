"""How far independent chains' tags agree."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def agreement(taggings: Sequence[NDArray[np.uint16]], tags: int) -> float:
    """The share of tokens on which two chains agree once their tags are matched, over all pairs."""
    from scipy.optimize import linear_sum_assignment

    shares = []
    for one, other in itertools.combinations(taggings, 2):
        counts = np.bincount(one.astype(np.int64) * tags + other, minlength=tags * tags)
        counts = counts.reshape(tags, tags)
        shares.append(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(one))
    return float(np.mean(shares))
