"""Rules' probabilities from their counts, with each subcategory drawn towards its relatives."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.grammar.layout import Layout, Values

# The share of a rule's probability that a subcategory takes from its relatives.
_RULE_SMOOTHING = 0.02
# A relative's weight falls by this factor for each cycle since the two parted.
_KINSHIP = 0.7


def _relatives(layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.bool_]]:
    """Three tables, with a row for each subcategory and a column for each of its symbol's.

    They give that relative's number, whether it exists, and whether it is the row's own.
    """
    columns = np.arange(layout.largest)
    exists = columns < layout.sizes[layout.symbols, None]
    numbers = np.where(exists, layout.firsts[layout.symbols, None] + columns, 0)
    return numbers, exists, exists & (numbers == np.arange(len(numbers))[:, None])


def mixtures(layout: Layout, share: float) -> NDArray[np.float64]:
    """How much each subcategory takes from each of its symbol's. The others give it `share`."""
    numbers, exists, is_own = _relatives(layout)
    cycles_apart = np.frexp(layout.paths[:, None] ^ layout.paths[numbers])[1]
    weights = np.where(exists & ~is_own, _KINSHIP**cycles_apart, 0.0)
    weights *= share / weights.sum(axis=1, keepdims=True).clip(1e-30)
    return np.where(is_own, 1 - weights.sum(axis=1, keepdims=True), weights)


def rule_weights(layout: Layout, counts: Values, smooth: bool) -> Values:
    """P(children | parent) for each rule and subcategory, from their expected counts."""
    table = layout.table(counts)
    totals = table.parent_totals().clip(1e-20)
    if not smooth:
        return scaled_by_parent(layout, counts, 1 / totals)
    numbers, _, _ = _relatives(layout)
    mixing = mixtures(layout, _RULE_SMOOTHING) / totals[numbers]
    return table.mixed(mixing.astype(np.float32))


def scaled_by_parent(layout: Layout, values: Values, factors: NDArray[np.float64]) -> Values:
    """Multiply each value by the factor of its parent's subcategory."""
    _, _, is_own = _relatives(layout)
    diagonal = np.where(is_own, factors[:, None], 0.0)
    return layout.table(values).mixed(diagonal.astype(np.float32))
