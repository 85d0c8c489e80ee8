"""Rules' probabilities from their counts, with each subcategory drawn towards its relatives."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.grammar.layout import Layout, Values

_RULE_SMOOTHING = 0.02
# A relative's weight falls by this factor for each cycle since the two parted.
_KINSHIP = 0.7


def _relatives(layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.bool_]]:
    """By subcategory and column: its symbol's one there, whether any is, whether it is itself."""
    columns = np.arange(layout.largest)
    exists = columns < layout.sizes[layout.symbols, None]
    numbers = np.where(exists, layout.firsts[layout.symbols, None] + columns, 0)
    return numbers, exists, exists & (numbers == np.arange(len(numbers))[:, None])


def mixtures(layout: Layout, share: float) -> NDArray[np.float64]:
    """By subcategory, how much it takes from each of its symbol's: `share` from all but itself."""
    numbers, exists, is_own = _relatives(layout)
    cycles_apart = np.frexp(layout.paths[:, None] ^ layout.paths[numbers])[1]
    weights = (exists & ~is_own) * _KINSHIP**cycles_apart
    weights *= share / weights.sum(axis=1, keepdims=True).clip(1e-30)
    return np.asarray(weights + is_own * (1 - weights.sum(axis=1, keepdims=True)))


def rule_weights(layout: Layout, counts: Values, smooth: bool) -> Values:
    table = layout.table(counts)
    totals = table.parent_totals().clip(1e-20)
    if not smooth:
        return scaled_by_parent(layout, counts, 1 / totals)
    mixing = mixtures(layout, _RULE_SMOOTHING) / totals[_relatives(layout)[0]]
    return table.mixed(mixing.astype(np.float32))


def scaled_by_parent(layout: Layout, values: Values, factors: NDArray[np.float64]) -> Values:
    return layout.table(values).mixed((_relatives(layout)[2] * factors[:, None]).astype(np.float32))
