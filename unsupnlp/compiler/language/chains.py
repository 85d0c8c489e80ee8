"""Variables that depend on their own past: which cycles are sound, and what comes before 1."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from unsupnlp.compiler.language.expressions import (
    Call,
    Expression,
    Index,
    Ref,
    refs,
    split_offset,
)
from unsupnlp.compiler.language.network import DIRICHLETS, Factor, Family, Network, Variable


def in_order(variables: Mapping[str, Variable]) -> list[str]:
    """Parents first. A cycle must step back along indices that all its variables share."""
    links = [
        (name, ref, _step(factor, ref, variables[ref.name]))
        for name, variable in variables.items()
        for factor in variable.factors
        for ref in refs(*factor.arguments)
        if ref.name in variables
    ]
    parents: dict[str, dict[str, None]] = {name: {} for name in variables}
    present: dict[str, dict[str, None]] = {name: {} for name in variables}
    for name, ref, step in links:
        parents[name][ref.name] = None
        if step is None or step >= 0:
            present[name][ref.name] = None
    for name, ref, step in links:
        if step is not None and step < 0:
            continue
        if name in _ancestors(ref.name, present if step == 0 else parents, {}):
            remedy = "a chain can use only earlier elements, such as n-1"
            raise ref.place.error(f"{name} would depend on itself through {ref}; {remedy}")
    return list({each: None for name in variables for each in _ancestors(name, present, {})})


def _ancestors(
    name: str, parents: Mapping[str, Collection[str]], seen: dict[str, None]
) -> list[str]:
    """Each after its own parents, and last the variable itself."""
    if name in seen:
        return []
    seen[name] = None
    return [*(each for own in parents[name] for each in _ancestors(own, parents, seen)), name]


def _step(factor: Factor, ref: Ref, source: Variable) -> int | None:
    """How far `ref` is from the factor's own site, on the first axis where they differ."""
    if len(source.axes) != len(factor.value.indices) or len(ref.indices) < len(source.axes):
        return None
    for number, (own, index) in enumerate(zip(factor.value.indices, ref.indices, strict=False), 1):
        base, offset = split_offset(index)
        if base is None and factor.first is not None and number == len(source.axes):
            is_sure = offset < factor.first or factor.first == factor.last
            return offset - factor.first if is_sure else None
        if base != own:
            return None
        if offset:
            return offset
    return 0


def with_chain_starts(network: Network, given: Collection[str]) -> Network:
    """Mark what may be read before its start, and add a row 0 to what is indexed by that."""
    network = Network({each.name: _padded_variable(network, each) for each in network})
    chains = {ref.name for ref in network.refs if ref.padded}
    for ref in network.refs:
        for number, index in enumerate(ref.indices[: len(network[ref.name].axes)]):
            variable = network[ref.name]
            axes = list(variable.axes)
            is_free = len(variable.factors) == 1 and ref.name not in (*given, *chains)
            is_vector = number == len(variable.all_axes) - 1 and network.is_vector(ref.name)
            if is_free and not is_vector and axes[number].lower == 1 and _starts(network, index):
                axes[number] = replace(axes[number], lower=0, has_start_row=True)
                network.variables[ref.name] = replace(variable, axes=tuple(axes))
    return network


def _starts(network: Network, index: Expression) -> bool:
    """Whether it counts from 1, but is 0 before a chain's first element."""
    if not isinstance(index, Ref) or not index.padded:
        return False
    return network[index.name].family not in (Family.BERNOULLI, Family.POISSON)


def _padded_variable(network: Network, variable: Variable) -> Variable:
    factors = []
    for factor in variable.factors:
        least = {axis.name: axis.lower for axis in variable.axes}
        if factor.first is not None:
            least[variable.axes[-1].name] = factor.first
        arguments = tuple(_padded(network, each, least) for each in factor.arguments)
        factors.append(
            factor if factor.family is Family.UNIFORM else replace(factor, arguments=arguments)
        )
    return replace(variable, factors=tuple(factors))


def _padded(network: Network, expression: Expression, least: Mapping[str, int]) -> Expression:
    if isinstance(expression, Call):
        operands = tuple(_padded(network, each, least) for each in expression.operands)
        return replace(expression, operands=operands)
    if not isinstance(expression, Ref):
        return expression
    source = network[expression.name]

    def falls_short(index: Expression, lower: int) -> bool:
        base, offset = split_offset(index)
        if isinstance(base, Index):
            return offset < 0 and least[base.name] + offset < lower
        return isinstance(base, Ref) and source.is_whole and offset < 0 and 1 + offset < lower

    indices = tuple(_padded(network, each, least) for each in expression.indices)
    if source.family in DIRICHLETS or len(indices) < len(source.axes):
        return replace(expression, indices=indices)
    pairs = enumerate(zip(indices, source.axes, strict=True))
    padded = tuple(number for number, (index, axis) in pairs if falls_short(index, axis.lower))
    return replace(expression, indices=indices, padded=padded)
