"""From statements to a network: constants, types, numbers of indices, and sizes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from unsupnlp.compiler.language.chains import in_order, with_chain_starts
from unsupnlp.compiler.language.declarations import MAX_AXES, declared
from unsupnlp.compiler.language.expressions import (
    Call,
    Expression,
    Number,
    Ref,
    has_index,
    refs,
    walk,
)
from unsupnlp.compiler.language.network import DIRICHLETS, Axis, Network, Variable
from unsupnlp.compiler.language.parsing import Statement


def checked(statements: Sequence[Statement], given: Collection[str]) -> Network:
    """`given` are the names that have values."""
    by_name = defaultdict(list)
    for statement in statements:
        by_name[statement.target.name].append(statement)
    variables = {name: declared(own, by_name) for name, own in by_name.items()}
    variables = {name: variables[name] for name in in_order(variables)}
    network = Network(_constants(Network(variables), statements) | variables)
    _check_indices(network)
    for variable in list(network):
        network.variables[variable.name] = replace(variable, size=_size(network, variable))
    for expression in _whole_expressions(network):
        _require_whole(network, expression)
    return with_chain_starts(network, given)


def _vectors(network: Network) -> set[int]:
    """By identity, since the same words elsewhere in the model would be a mistake."""
    return {id(factor.vector) for factor in network.factors}


def _constants(network: Network, statements: Sequence[Statement]) -> dict[str, Variable]:
    """The names that no statement draws. The length of one that is a vector is another."""
    indices = {each.name for statement in statements for each in statement.ranges}
    constants: dict[str, Variable] = {}
    vectors = _vectors(network)
    for ref in network.refs:
        if ref.name in network.variables or ref.name in constants:
            continue
        if ref.name in indices:
            raise ref.place.error(f"{ref.name} is an index, and has no range in this statement")
        if len(ref.indices) > MAX_AXES:
            raise ref.place.error(f"a constant has at most {MAX_AXES} indices")
        rank = len(ref.indices) + (id(ref) in vectors)
        axes = [Axis("", 1, None)] * rank
        if rank and network.is_vector(ref.name):
            length = Ref(f"the length of {ref.name}", place=ref.place)
            constants[length.name] = Variable(length.name, (), ref.place)
            axes[-1] = Axis("", 1, length)
        constants[ref.name] = Variable(ref.name, tuple(axes), ref.place)
    return constants


def _check_indices(network: Network) -> None:
    vectors = _vectors(network)
    for ref in network.refs:
        axes, is_vector = network[ref.name].all_axes, id(ref) in vectors
        if is_vector and len(ref.indices) == len(axes):
            raise ref.place.error(f"{ref} is one number, and a vector is needed here")
        if not is_vector and len(ref.indices) == len(axes) - 1:
            raise ref.place.error(f"{ref} is a vector, and one number is needed here")
        if len(ref.indices) + is_vector != len(axes):
            needed = max(0, len(axes) - is_vector)
            count = f"{needed} {'index' if needed == 1 else 'indices'}"
            raise ref.place.error(f"{ref.name} needs {count} here, and has {len(ref.indices)}")


def _size(network: Network, variable: Variable) -> Expression | None:
    """That of its main statement. Whether the others agree can depend on the data."""
    for vector in (factor.vector for factor in variable.factors if factor.vector):
        source = network[vector.name]
        if source.family in DIRICHLETS and source.size is None:
            raise vector.place.error(f"the size of {vector.name} depends on itself")
        if source.all_axes[-1].is_ragged or source.all_axes[-1].lower != 1:
            need = "a last range that is always the same, and starts at 1"
            raise vector.place.error(f"as a vector, {vector.name} needs {need}")
    size = network.size_of(variable.factors[-1]) if variable.factors else None
    if size and variable.family in DIRICHLETS and has_index(size):
        raise variable.place.error(f"all the vectors of {variable.name} must have one size")
    return size


def _whole_expressions(network: Network) -> list[Expression]:
    return [*network.sizes, *(index for ref in network.refs for index in ref.indices)]


def _require_whole(network: Network, expression: Expression) -> None:
    """A constant that is used so becomes a whole number."""
    for part in walk(expression):
        is_fraction = isinstance(part, Number) and not isinstance(part.value, int)
        if is_fraction or (isinstance(part, Call) and part.operator not in ("+", "-", "*")):
            raise part.place.error(f"an index or a size must be a whole number, and {part} is not")
    for ref in refs(expression):
        variable = network[ref.name]
        if variable.family is None:
            network.variables[ref.name] = replace(variable, is_whole=True)
        elif not variable.is_whole:
            cause = f"{ref.name} is drawn from {variable.family.title}"
            raise ref.place.error(f"an index or a size must be a whole number, and {cause}")
