"""How each variable is updated, and how its counts are kept."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import Enum

from unsupnlp.compiler.language.expressions import (
    Ref,
    has_index,
    is_linear,
    mentions,
    power_of,
    refs,
)
from unsupnlp.compiler.language.network import (
    DIRICHLETS,
    FINITE,
    SIMPLICES,
    Factor,
    Family,
    Network,
    Variable,
)


class Method(Enum):
    COLLAPSED = "integrated out"
    CONJUGATE = "conjugate update"
    ENUMERATED = "Gibbs update over its values"
    SLICE = "slice sampling"
    PAIRS = "slice sampling, two components at a time"


@dataclass(frozen=True)
class Table:
    """The counts of what is drawn from a Dirichlet or Beta variable: a row for each site."""

    draws: tuple[Factor, ...]
    is_collapsed: bool
    by_column: bool
    """Whether a column is contiguous, since what is sampled chooses the row."""
    is_pooled: bool
    """Whether all its cells have one prior, so that only how often each count occurs matters."""
    is_sparse: bool


@dataclass(frozen=True)
class Plan:
    network: Network
    methods: dict[str, Method]
    """Of each latent variable, parents first."""
    tables: dict[str, Table]
    partial: frozenset[str]
    """The latent variables of which some values are observed."""
    obstacles: dict[str, str]
    """Why a Dirichlet or Beta variable is not integrated out."""

    def collapsed_source(self, factor: Factor) -> Ref | None:
        """The row of a variable that is integrated out, if the factor is a draw from one."""
        source = factor.arguments[0]
        is_collapsed = isinstance(source, Ref) and self.is_collapsed(source.name)
        return source if is_collapsed and isinstance(source, Ref) else None

    def is_collapsed(self, name: str) -> bool:
        return self.methods.get(name) is Method.COLLAPSED

    def is_constant(self, variable: Variable) -> bool:
        """Whether nothing that is sampled bears on its density."""
        used = refs(*(each for factor in variable.factors for each in factor.arguments))
        return self.methods.keys().isdisjoint([variable.name, *(each.name for each in used)])

    def choices(self) -> Iterator[tuple[str, str]]:
        """Each latent variable's name, and what is done with it."""
        for name, method in self.methods.items():
            notes = [method.value]
            if name in self.partial:
                notes.append("where it is missing")
            if name in self.tables and self.tables[name].is_sparse:
                notes.append("with sparse counts")
            if name in self.obstacles:
                notes.append(f"not integrated out since {self.obstacles[name]}")
            yield name, ", ".join(notes)


def plan_for(
    network: Network,
    latent: Collection[str],
    partial: Collection[str],
    collapses: bool,
    is_mostly_empty: Callable[[str, Collection[Factor]], bool],
) -> Plan:
    """`is_mostly_empty` says whether a variable's table has far more cells than draws."""
    plan = Plan(network, {}, {}, frozenset(partial), {})
    for variable in (each for each in network if each.name in latent):
        name = variable.name
        _check_uses(network, variable)
        if variable.family not in SIMPLICES:
            plan.methods[name] = _method(network, variable)
            continue
        draws = tuple(each for each in network.children(name) if _is_draw(each, variable))
        obstacle = _not_conjugate(network, variable, partial)
        if obstacle is not None:
            plan.methods[name] = Method.PAIRS if variable.family in DIRICHLETS else Method.SLICE
        else:
            obstacle = _not_collapsible(variable, draws, latent)
            plan.methods[name] = (
                Method.COLLAPSED if collapses and not obstacle else Method.CONJUGATE
            )
        if obstacle is not None and collapses:
            plan.obstacles[name] = obstacle
        if plan.methods[name] is not Method.SLICE:
            is_collapsed = plan.is_collapsed(name)
            is_symmetric = variable.family is Family.SYMMETRIC_DIRICHLET
            is_pooled = (
                is_collapsed and is_symmetric and not has_index(*variable.factors[0].arguments)
            )
            by_column = variable.family in DIRICHLETS and _is_chosen_by_row(draws, latent)
            is_sparse = is_pooled and is_mostly_empty(name, draws)
            plan.tables[name] = Table(draws, is_collapsed, by_column, is_pooled, is_sparse)
    return plan


def _check_uses(network: Network, variable: Variable) -> None:
    name = variable.name
    for factor in network.children(name):
        for ref in refs(*factor.arguments):
            if not any(mentions(index, name) for index in ref.indices):
                continue
            if variable.family is Family.POISSON:
                raise ref.place.error(f"{name} has no greatest value, and so cannot be an index")
            if ref.name == name:
                raise ref.place.error(f"{name} is sampled, and so cannot be its own index")
        if (vector := factor.vector) is not None and vector.name == name:
            if variable.family not in (*SIMPLICES, Family.GAMMA):
                cause = "a vector that is sampled must be a Dirichlet, Beta or Gamma variable"
                raise vector.place.error(cause)
            if len(factor.uses(name)) > 1:
                raise vector.place.error(f"{name} cannot be both a vector and its scale")


def _is_draw(factor: Factor, source: Variable) -> bool:
    first = factor.arguments[0]
    family = Family.BERNOULLI if source.family is Family.BETA else Family.CATEGORICAL
    is_whole = isinstance(first, Ref) and first.name == source.name and not first.padded
    return factor.family is family and is_whole


def _not_conjugate(network: Network, variable: Variable, partial: Collection[str]) -> str | None:
    if variable.name in partial:
        return "some of it is observed"
    if len(variable.factors) > 1:
        return "it has several statements"
    for factor in network.children(variable.name):
        if not _is_draw(factor, variable):
            return f"line {factor.place.line} does more than draw from it"
    return None


def _not_collapsible(
    variable: Variable, draws: Collection[Factor], latent: Collection[str]
) -> str | None:
    """An update can change a table's prior or its counts, but not both."""
    for ref in refs(*variable.factors[0].arguments):
        if ref.name in latent and any(ref.name == d.name or d.uses(ref.name) for d in draws):
            return f"{ref.name} bears on both its prior and its counts"
    return None


def _is_chosen_by_row(draws: Collection[Factor], latent: Collection[str]) -> bool:
    rows = [ref for draw in draws for ref in refs(*draw.arguments)[1:]]
    has_latent_columns = any(draw.name in latent for draw in draws)
    return any(ref.name in latent for ref in rows) and not has_latent_columns


def _method(network: Network, variable: Variable) -> Method:
    if variable.family in FINITE:
        return Method.ENUMERATED
    name, children = variable.name, network.children(variable.name)
    if variable.family is Family.GAMMA and all(_keeps_gamma(each, name) for each in children):
        return Method.CONJUGATE
    if variable.family is Family.NORMAL and all(_keeps_normal(each, name) for each in children):
        return Method.CONJUGATE
    return Method.SLICE


def _keeps_gamma(child: Factor, name: str) -> bool:
    """It is a multiple of a Poisson's or a Gamma's rate, or of a Normal's precision."""
    powers = [power_of(argument, name) for argument in child.arguments]
    conjugate = (Family.POISSON, [1]), (Family.GAMMA, [0, 1]), (Family.NORMAL, [0, -1])
    return len(child.uses(name)) == 1 and (child.family, powers) in conjugate


def _keeps_normal(child: Factor, name: str) -> bool:
    if child.family is not Family.NORMAL:
        return False
    mean, variance = child.arguments
    return is_linear(mean, name) and not mentions(variance, name)
