"""The sizes that data implies: D and N from the rows of w, and V from its words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from unsupnlp.compiler.inputs.arrays import Array, Shape
from unsupnlp.compiler.inputs.reading import in_one_vocabulary
from unsupnlp.compiler.language.expressions import (
    Expression,
    Index,
    Ref,
    has_index,
    plus,
    refs,
    split_offset,
)
from unsupnlp.compiler.language.network import CATEGORIES, Network, Variable
from unsupnlp.errors import InputError


def with_implied_sizes(network: Network, given: Mapping[str, Array]) -> dict[str, Array]:
    """What is given stays as it is. Whether it agrees with the rest is checked afterwards."""
    arrays = dict(given)
    for size, names in _by_vocabulary(network, given).items():
        texts = {name: given[name] for name in names if given[name].words is not None}
        if texts and (not refs(size) or has_index(size)):
            cause = f"{names[0]} is given words, so the number of its values needs a plain name"
            raise network[names[0]].place.error(f"{cause}, such as V, in place of {size}")
        if texts and len(texts) < len(names):
            other = next(name for name in names if name not in texts)
            cause = f"{other} has the same values as {next(iter(texts))}, which are words"
            raise InputError(f"{given[other].source}: {cause}, and these are numbers")
        arrays |= in_one_vocabulary(texts)
    for name in sorted(given, key=lambda name: network[name].family is None):
        if given[name].shape.rank:
            for axis, (upper, earlier) in enumerate(extents(network, network[name])):
                _imply_lengths(arrays, network[name], axis, upper, earlier)
    for size, names in _by_vocabulary(network, given).items():
        base, offset = split_offset(size)
        if isinstance(base, Ref) and not base.indices and base.name not in arrays:
            largest = max(np.nanmax(arrays[name].values, initial=1) for name in names)
            source = arrays[names[0]].source
            arrays[base.name] = Array(np.array([np.floor(largest) - offset]), Shape(), source)
    return arrays


def vocabularies(network: Network, arrays: Mapping[str, Array]) -> dict[Expression, Sequence[str]]:
    """For each size that counts words, the words."""
    return {
        size: words
        for name, array in arrays.items()
        if (words := array.words) is not None
        for size in _counted_by(network, network[name])
        if refs(size)
    }


def _counted_by(network: Network, variable: Variable) -> Iterator[Expression]:
    """The sizes that a variable's values run up to: its own, and those of what it indexes."""
    if variable.family in CATEGORIES and variable.size is not None:
        yield variable.size
    if variable.family in (*CATEGORIES, None):
        for ref in network.refs:
            for index, axis in zip(ref.indices, network[ref.name].all_axes, strict=False):
                if isinstance(index, Ref) and index.name == variable.name and axis.upper:
                    yield axis.upper


def _by_vocabulary(network: Network, given: Mapping[str, Array]) -> dict[Expression, list[str]]:
    groups: dict[Expression, list[str]] = defaultdict(list)
    for name, array in given.items():
        size = next(_counted_by(network, network[name]), None)
        if size is not None and array.shape.rank:
            groups[size].append(name)
    return groups


Extent = tuple[Expression | None, tuple[Expression, ...]]
"""Where an axis ends, as an expression of the indices before it, and those indices."""


def extents(network: Network, variable: Variable) -> list[Extent]:
    """A constant's axis ends where its index does, if that is so wherever the model uses it."""
    if variable.factors:
        indices = variable.site.indices
        return [(axis.upper, indices[:number]) for number, axis in enumerate(variable.all_axes)]
    found: list[list[Extent]] = [[] for _ in variable.axes]
    for user in network:
        uppers = [axis.upper for axis in user.axes if axis.upper]
        for ref in refs(*uppers, *(each for own in user.factors for each in own.arguments)):
            for number, index in enumerate(ref.indices if ref.name == variable.name else ()):
                found[number].append((_last_value(network, user, index), ref.indices[:number]))
    agreed = [own[0] if len({upper for upper, _ in own}) == 1 else (None, ()) for own in found]
    return [(a.upper, ()) if a.upper else own for a, own in zip(variable.axes, agreed, strict=True)]


def _last_value(network: Network, user: Variable, index: Expression) -> Expression | None:
    base, offset = split_offset(index)
    upper = None
    if isinstance(base, Index) and not offset:
        upper = next(axis.upper for axis in user.axes if axis.name == base.name)
    elif isinstance(base, Ref) and (source := network[base.name]).family in CATEGORIES:
        upper = source.on(source.width, base.indices)
    return upper and plus(upper, offset)


def _imply_lengths(
    arrays: dict[str, Array],
    variable: Variable,
    axis: int,
    upper: Expression | None,
    earlier: tuple[Expression, ...],
) -> None:
    array = arrays[variable.name]
    base, offset = split_offset(upper) if upper else (None, 0)
    if not isinstance(base, Ref) or base.indices not in ((), earlier):
        return
    ends = array.shape.lengths(axis) + variable.all_axes[axis].lower - 1 - offset
    if base.indices:
        implied = Array(ends, array.shape.leading(axis), array.source)
    elif len(other := np.flatnonzero(ends != ends[:1])):
        lengths = array.shape.lengths(axis)
        cause = f"row {other[0] + 1} has {lengths[other[0]]} items and row 1 has {lengths[0]}"
        raise InputError(f"{array.source}: {cause}, but each row of {variable.name} needs {upper}")
    else:
        implied = Array(np.array([ends.max(initial=0)]), Shape(), array.source)
    known = arrays.setdefault(base.name, implied)
    if known.shape.rank == implied.shape.rank and not np.array_equal(known.values, implied.values):
        raise InputError(_disagreement(base.name, known, implied, variable.name))


def _disagreement(size: str, known: Array, implied: Array, name: str) -> str:
    if len(known.values) != len(implied.values):
        counts = f"{len(implied.values)} rows, and {known.source} gives {len(known.values)}"
        return f"{implied.source}: {name} has {counts}"
    row = int(np.flatnonzero(known.values != implied.values)[0])
    where = f" in row {row + 1}" if known.shape.rank else ""
    values = f"{implied.values[row]:.0f}{where}, and {known.source} makes it {known.values[row]:g}"
    return f"{implied.source}: {name} makes {size} {values}"
