"""Which variables are kept, and how a sweep's values become their sums and their draws."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.inputs.arrays import Shape
from unsupnlp.compiler.inputs.binding import Binding
from unsupnlp.compiler.language.network import CATEGORIES, DISCRETE, Variable
from unsupnlp.compiler.plan import Plan
from unsupnlp.errors import OptionError, option

log = logging.getLogger(__name__)

MAX_KEPT = 50_000_000
MOST_KEPT_UNASKED = 10_000_000
MOST_DRAWN_UNASKED = 1_000_000  # numbers, over all sweeps and chains
LARGEST_DRAWN_UNASKED = 1000  # elements


@dataclass(frozen=True, eq=False)
class Kept:
    variable: Variable
    shape: Shape
    """Of its values."""
    mean_shape: Shape
    """A categorical's mean is the probability of each value, so it has one more axis."""
    by_column: bool
    has_draws: bool

    @property
    def name(self) -> str:
        return self.variable.name

    def added(self, sums: NDArray[Any] | None, values: NDArray[Any]) -> NDArray[Any]:
        if self.variable.family not in CATEGORIES:
            return values.astype(np.float64) if sums is None else sums + values
        sums = np.zeros(self.mean_shape.size, np.int32) if sums is None else sums.copy()
        sums[self.mean_shape.starts[-1][:-1] + values - 1] += 1
        return sums

    def in_order(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values from C, in the order of their indices, with only the declared rows."""
        if self.by_column and len(values):
            values = values.reshape(-1, len(self.shape.lengths(-1))).T.ravel()
        return np.asarray(values[self._declared[1]])

    def mean(self, sums: NDArray[Any], sweeps: int) -> NDArray[np.float64]:
        is_categorical = self.variable.family in CATEGORIES
        own = sums[self.declared(self.mean_shape)[1]] if is_categorical else self.in_order(sums)
        return np.asarray(own / sweeps, np.float64)

    @cached_property
    def _declared(self) -> tuple[Shape, Any]:
        return self.declared(self.shape)

    def declared(self, shape: Shape) -> tuple[Shape, Any]:
        """A shape without the rows that were added for chains' starts, and what picks the rest."""
        added = [n for n, axis in enumerate(self.variable.axes) if axis.has_start_row]
        if not added:
            return shape, slice(None)
        rest, stays = Shape(), np.ones(1, bool)
        for axis in range(shape.rank):
            lengths = shape.lengths(axis)
            rest = rest.with_axis(lengths[stays] - (axis in added))
            stays = stays.repeat(lengths)
            if axis in added:
                stays[shape.starts[axis][:-1]] = False
        return rest, stays


def kept_of(
    binding: Binding, plan: Plan, names: Sequence[str] | None, draws: int, wants_draws: bool
) -> list[Kept]:
    """`draws` is how many sweeps are kept, in all chains."""
    for name in names or ():
        if name not in plan.methods:
            cause = "is given, and not sampled" if name in binding.values else "is not in the model"
            raise OptionError(
                f"{option('keep')}: {name} {cause}; {', '.join(plan.methods)} can be kept"
            )
        if (size := _size(binding, name)) > MAX_KEPT:
            cause = f"{name} has {size:,} numbers, past the limit of {MAX_KEPT:,}"
            raise OptionError(f"{option('keep')}: {cause}")
    kept = []
    for name in dict.fromkeys(names or _usual(binding, plan)):
        variable, shape = binding.network[name], binding.shapes[name]
        is_small = shape.size <= min(LARGEST_DRAWN_UNASKED, MOST_DRAWN_UNASKED / draws)
        by_column = name in plan.tables and plan.tables[name].by_column
        mean_shape = (
            shape.with_axis(binding.sizes[name]) if variable.family in CATEGORIES else shape
        )
        kept.append(Kept(variable, shape, mean_shape, by_column, wants_draws or is_small))
    return kept


def _size(binding: Binding, name: str) -> int:
    size = binding.shapes[name].size
    if binding.network[name].family in CATEGORIES:
        return int(np.broadcast_to(binding.sizes[name], size).sum())
    return size


def _usual(binding: Binding, plan: Plan) -> list[str]:
    """The continuous variables and those with missing values, or if there are none, the others."""
    small = [name for name in plan.methods if _size(binding, name) <= MOST_KEPT_UNASKED]
    usual = [
        name
        for name in plan.methods
        if name in plan.partial or binding.network[name].family not in DISCRETE
    ]
    for name in (name for name in usual if name not in small):
        log.info("%s has %s numbers, and is not kept", name, f"{_size(binding, name):,}")
    if not small:
        raise OptionError(f"every variable is large; name one with {option('keep')}")
    return [name for name in usual if name in small] or small
