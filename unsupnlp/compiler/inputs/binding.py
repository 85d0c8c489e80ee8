"""A network with its data: the shape of every variable, and the values of those that are known."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.inputs.arrays import Array, Shape
from unsupnlp.compiler.inputs.bounds import Bounds, indices_of
from unsupnlp.compiler.inputs.sizes import vocabularies, with_implied_sizes
from unsupnlp.compiler.language.expressions import Expression, has_index, refs
from unsupnlp.compiler.language.network import CATEGORIES, DIRICHLETS, Family, Network, Variable
from unsupnlp.compiler.language.parsing import MAX_WHOLE
from unsupnlp.errors import InputError, option

MAX_ELEMENTS = 200_000_000
MAX_ROWS = 20_000_000
MAX_VALUES = 1_000_000
_LARGEST = 1e100
_ROUNDING = 1e-3  # how far from 1 the probabilities in a file may sum


@dataclass(frozen=True, eq=False)
class Binding:
    network: Network
    shapes: dict[str, Shape]
    values: dict[str, NDArray[Any]]
    """Of the constants and the observed variables. NaN is a missing value, which is sampled."""
    sizes: dict[str, NDArray[np.int64]]
    """How many values each categorical variable has: one number, or one for each site."""
    words: dict[Expression, Sequence[str]]

    @property
    def partial(self) -> set[str]:
        return {name for name, values in self.values.items() if np.isnan(values).any()}

    @property
    def latent(self) -> set[str]:
        return self.network.variables.keys() - self.values.keys() | self.partial

    def sites(self, name: str) -> int:
        return self.shapes[name].leading(len(self.network[name].axes)).size

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name in self.network.variables:
            for part in (*self.shapes[name].starts, self.values.get(name, np.zeros(0))):
                digest.update(f"{name} {len(part)}".encode())
                digest.update(part.data)
        return digest.hexdigest()


def bind(network: Network, given: Mapping[str, Array]) -> Binding:
    arrays = with_implied_sizes(network, given)
    _check_presence(network, arrays)
    whole = {n: a for n, a in arrays.items() if a.shape.rank == len(network[n].all_axes)}
    shapes = {name: array.shape for name, array in whole.items()}
    values = {name: _typed(network[name], array) for name, array in whole.items()}
    binding = Binding(network, shapes, values, {}, vocabularies(network, arrays))
    bounds = Bounds(network, shapes, values, binding.sizes)
    for variable in (each for each in network if each.factors):
        shape = shapes[variable.name] = _shape(variable, bounds, whole.get(variable.name))
        if variable.size is not None:
            sizes = _lengths(variable, variable.size, shape.leading(len(variable.axes)), bounds)
            binding.sizes[variable.name] = sizes
            for factor in variable.factors[:-1]:
                own = network.size_of(factor)
                if own is None or (_lengths(variable, own, shape, bounds) != sizes).any():
                    cause = f"this has {own} values, which is not {variable.size}"
                    raise factor.place.error(f"{cause}, as at line {variable.place.line}")
        if variable.name in arrays and variable.name not in whole:
            _check_count(variable, shape.size)
            array = arrays[variable.name]
            arrays[variable.name] = replace(
                array, values=array.values.repeat(shape.size), shape=shape
            )
            values[variable.name] = _typed(variable, arrays[variable.name])
    latent = binding.latent
    for name in values:
        _check_values(binding, network[name], arrays[name], latent)
    for variable in network:
        if variable.name in latent and variable.family in CATEGORIES:
            most = binding.sizes[variable.name].max(initial=0)
            _check_count(variable, most, "values to choose among", MAX_VALUES)
    for factor in network.factors:
        if factor.vector and not shapes[factor.vector.name].lengths(-1).all():
            raise factor.vector.place.error(f"{factor.vector} is an empty vector")
        bounds.check(factor)
    return binding


def _check_presence(network: Network, arrays: Mapping[str, Array]) -> None:
    remedy = f"give it with {option('set')} or {option('data')}"
    missing = [each for each in network if not each.factors and each.name not in arrays]
    if missing := [each for each in missing if each.name.isidentifier()]:
        others = ", ".join(each.name for each in missing[1:])
        also = f" (nor {'has' if len(missing) == 2 else 'have'} {others})" if others else ""
        raise missing[0].place.error(f"{missing[0].name} has no value{also}; {remedy}")
    sizes = {ref.name: ref for ref in refs(*network.sizes)}
    for name, array in arrays.items():
        needs_all = not network[name].factors or name in sizes
        if needs_all and array.shape.rank != len(network[name].all_axes):
            raise network[name].place.error(f"{name} needs a list here, and has one number")
        if (needs_all or network[name].family in DIRICHLETS) and np.isnan(array.values).any():
            where = array.where(int(np.isnan(array.values).argmax()))
            raise InputError(f"{where}: {name} can have no missing value")
    for name, ref in sizes.items():
        if name not in arrays:
            raise ref.place.error(f"{name} is a size, and so cannot be sampled; {remedy}")


def _require(array: Array, holds: Any, name: str, need: str) -> None:
    if np.all(holds):
        return
    if len(wrong := np.flatnonzero(~(holds | np.isnan(array.values)))):
        value = f"{array.values[wrong[0]]:g}"
        if array.words is not None:
            value = f"{array.words[int(array.values[wrong[0]]) - 1]!r:.80}, word number {value}"
        raise InputError(f"{array.where(wrong[0])}: {name} is {value}, and must be {need}")


def _typed(variable: Variable, array: Array) -> NDArray[Any]:
    values, name = array.values, variable.name
    _check_count(variable, len(values))
    if values.dtype == np.int32:
        return values
    largest = MAX_WHOLE if variable.is_whole else _LARGEST
    _require(array, np.abs(values) <= largest, name, f"at most {largest:,} in size")
    if variable.is_whole:
        _require(array, values == np.floor(values), name, "a whole number")
    is_whole = variable.is_whole and not np.isnan(values).any()
    return values.astype(np.int32 if is_whole else np.float64)


def _check_count(
    variable: Variable, count: float, noun: str = "elements", limit: int = MAX_ELEMENTS
) -> None:
    if count > limit:
        cause = f"{count:,.0f} {noun}, past the limit of {limit:,}"
        raise variable.place.error(f"{variable.name} would have {cause}")


def _lengths(variable: Variable, upper: Expression, rows: Shape, bounds: Bounds) -> Any:
    """A size's value: one number, or one for each row."""
    blocks = rows.blocks() if has_index(upper) else [np.zeros(0, np.int64)]
    parts = [bounds.whole_span(upper, indices_of(variable, rows, block))[0] for block in blocks]
    return np.concatenate([np.atleast_1d(part) for part in parts]).astype(np.int64)


def _shape(variable: Variable, bounds: Bounds, array: Array | None) -> Shape:
    shape = Shape()
    for number, axis in enumerate(variable.all_axes):
        assert axis.upper is not None
        ends = _lengths(variable, axis.upper, shape, bounds)
        if (ends < min(0, axis.lower - 1)).any():
            raise axis.upper.place.error(f"{axis.upper} is {ends.min()}, and cannot be negative")
        lengths = np.broadcast_to(np.maximum(0, ends - axis.lower + 1), shape.size)
        if number < len(variable.axes):
            _check_count(variable, lengths.sum(dtype=float))
        else:
            _check_count(variable, ends.max())
        if number < len(variable.all_axes) - 1:
            _check_count(variable, lengths.sum(dtype=float), "rows", MAX_ROWS)
        if array and (differs := array.shape.lengths(number) != lengths).any():
            row = int(differs.argmax())
            where = f"row {row + 1} of {variable.name}" if number else variable.name
            counts = f"{array.shape.lengths(number)[row]} items, and needs {lengths[row]}"
            raise InputError(f"{array.source}: {where} has {counts}, as it runs to {axis.upper}")
        shape = shape.with_axis(lengths)
    return shape


def _check_values(binding: Binding, variable: Variable, array: Array, latent: set[str]) -> None:
    name, values, family = variable.name, array.values, variable.family
    arguments = (each for factor in variable.factors for each in factor.arguments)
    has_density = name in latent or any(ref.name in latent for ref in refs(*arguments))
    if family in CATEGORIES:
        sizes = binding.sizes[name]
        last = variable.size if has_index(variable.width) else sizes[0]
        _require(array, values >= 1, name, "at least 1, since categories count from 1")
        _require(array, values <= sizes, name, f"from 1 to {last}")
    elif family is Family.BERNOULLI:
        _require(array, (values == 0) | (values == 1), name, "0 or 1")
    elif family is Family.GAMMA or (has_density and family in (*DIRICHLETS, Family.BETA)):
        _require(array, values > 0, name, "above 0")
    elif family not in (None, Family.NORMAL):
        _require(array, values >= 0, name, "at least 0")
    if family is Family.BETA:
        _require(array, values < 1 if has_density else values <= 1, name, "below 1")
    if (family in DIRICHLETS or binding.network.is_vector(name)) and len(values):
        rows = binding.values[name].reshape(-1, array.shape.lengths(-1)[0])
        sums = rows.sum(axis=1)
        wrong = np.abs(sums - 1) > _ROUNDING if family in DIRICHLETS else sums <= 0
        if wrong.any():
            cause = f"vector {wrong.argmax() + 1} of {name} sums to {sums[wrong.argmax()]:g}"
            raise InputError(f"{array.source}: {cause}, and so is no distribution")
        if family in DIRICHLETS:
            binding.values[name] = (rows / sums[:, None]).ravel()
