"""Label switching: two chains may find the same components of a mixture, and number them apart.

Where a model treats all the values of a size alike, a draw with those values permuted is as likely
as the draw itself. So each chain's draws can take the numbers that agree best with another chain's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.generation.names import c_name
from unsupnlp.compiler.inputs.arrays import Shape
from unsupnlp.compiler.inputs.binding import Binding
from unsupnlp.compiler.language.expressions import Call, Expression, Index, Ref, has_index, refs
from unsupnlp.compiler.language.network import CATEGORIES, FINITE, Family, Network, Variable
from unsupnlp.compiler.memory import Arrays
from unsupnlp.compiler.plan import Plan

MOST_COMPONENTS = 2000  # matching takes their square in memory, and up to their cube in time

Numbering = Mapping[Expression | None, NDArray[np.intp]]
"""For a size such as K, the new number of each of 0 to K. That of 0, a start, is always 0."""


def _terms(index: Expression) -> Iterator[Ref]:
    """The variables that an index is computed from, without those in their own indices."""
    if isinstance(index, Ref):
        yield index
    elif isinstance(index, Call):
        for operand in index.operands:
            yield from _terms(operand)


def tied_to_labels(plan: Plan) -> set[str]:
    """The variables whose meaning changes if a chain numbers a mixture's components otherwise."""
    network, tied = plan.network, set[str]()
    for ref in network.refs:
        for term in (term for index in ref.indices for term in _terms(index)):
            if term.name in plan.methods and not has_index(network[term.name].width):
                tied |= {ref.name, term.name}
    for variable in reversed(list(network)):
        if variable.name in tied:
            parents = refs(*(each for factor in variable.factors for each in factor.arguments))
            is_discrete = variable.family in FINITE
            tied |= {ref.name for ref in parents if is_discrete or network[ref.name].all_axes}
    return tied & plan.methods.keys()


def _takes_values_of(variable: Variable, size: Expression | None) -> bool:
    return variable.family in CATEGORIES and variable.size == size


def involves(variable: Variable, size: Expression | None) -> bool:
    """Whether its values, or one of its indices, run to this size."""
    return _takes_values_of(variable, size) or any(a.upper == size for a in variable.all_axes)


@dataclass(frozen=True)
class _Uses:
    """How one variable's statements use labels, which are what runs to `size`."""

    network: Network
    variable: Variable
    size: Expression

    def are_symmetric(self) -> bool:
        variable = self.variable
        own_axes = [axis for axis in variable.all_axes if axis.upper == self.size]
        if own_axes and (len(variable.factors) > 1 or any(axis.lower > 1 for axis in own_axes)):
            return False
        arguments = [each for factor in variable.factors for each in factor.arguments]
        uppers = [axis.upper for axis in variable.axes if axis.upper is not None]
        return all(map(self._is_invariant, [*arguments, *uppers]))

    def _is_label(self, expression: Expression) -> bool:
        match expression:
            case Index(name):
                return any(a.name == name and a.upper == self.size for a in self.variable.axes)
            case Ref(name):
                is_label = _takes_values_of(self.network[name], self.size)
                return is_label and self._has_labels_in_place(expression)
            case Call("*", (one, other)):
                orders = (one, other), (other, one)
                return any(
                    self._is_switch(first) and self._is_label(rest) for first, rest in orders
                )
        return False

    def _is_switch(self, expression: Expression) -> bool:
        is_bit = (
            isinstance(expression, Ref) and self.network[expression.name].family is Family.BERNOULLI
        )
        return is_bit and self._is_invariant(expression)

    def _has_labels_in_place(self, ref: Ref) -> bool:
        """Whether its indices are labels on just those axes that run to the size."""
        return all(
            self._is_label(index) if axis.upper == self.size else self._is_invariant(index)
            for axis, index in zip(self.network[ref.name].all_axes, ref.indices, strict=False)
        )

    def _is_invariant(self, expression: Expression) -> bool:
        """Whether it has the same value however the labels are numbered."""
        match expression:
            case Ref(name):
                is_label = _takes_values_of(self.network[name], self.size)
                return not is_label and self._has_labels_in_place(expression)
            case Call(_, operands):
                return all(map(self._is_invariant, operands))
        return not self._is_label(expression)


def exchangeable_sizes(binding: Binding) -> dict[Expression, list[str]]:
    """The sizes whose values nothing tells apart, each with the variables that take those values.

    A given label, a given row, and arithmetic on a label all tell them apart.
    """
    network, found = binding.network, dict[Expression, list[str]]()
    for variable in network:
        size = variable.size
        if variable.family not in CATEGORIES or size is None or has_index(size):
            continue
        is_given = any(involves(network[name], size) for name in binding.values)
        is_small = binding.sizes[variable.name][0] <= MOST_COMPONENTS
        if (
            is_small
            and not is_given
            and all(_Uses(network, v, size).are_symmetric() for v in network)
        ):
            found.setdefault(size, []).append(variable.name)
    return found


def numberings(binding: Binding, last_sweeps: Sequence[Arrays], best: int) -> list[Numbering]:
    """For each chain, the numbers under which most of its labels equal those of the best chain."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and one chain does without

    def matched(arrays: Arrays, names: list[str]) -> NDArray[np.intp]:
        count = int(binding.sizes[names[0]][0])
        together = np.zeros((count, count), np.int64)
        for name in map(c_name, names):
            np.add.at(together, (arrays[name] - 1, last_sweeps[best][name] - 1), 1)
        # On a tie a component keeps its number, so the best chain's empty ones stay as they are.
        scores = together * (count + 1) + np.eye(count, dtype=np.int64)
        return np.concatenate([[0], linear_sum_assignment(scores, maximize=True)[1] + 1])

    sizes = exchangeable_sizes(binding)
    return [{size: matched(own, names) for size, names in sizes.items()} for own in last_sweeps]


def renumbered(
    draws: NDArray[Any], variable: Variable, shape: Shape, numbering: Numbering
) -> NDArray[Any]:
    """One chain's draws, by sweep and flat position in `shape`, with the new numbers."""
    if variable.family in CATEGORIES and variable.size in numbering:
        draws = numbering[variable.size].astype(draws.dtype)[draws]
    if not any(axis.upper in numbering for axis in variable.all_axes):
        return draws
    positions = np.zeros(shape.size, np.int64)
    all_offsets = shape.offsets(np.arange(shape.size))
    for axis, starts, offsets in zip(variable.all_axes, shape.starts, all_offsets, strict=True):
        if axis.upper in numbering:
            first = axis.lower + axis.has_start_row
            offsets = numbering[axis.upper].argsort()[offsets + first] - first
        positions = starts[positions] + offsets
    return draws[:, positions]
