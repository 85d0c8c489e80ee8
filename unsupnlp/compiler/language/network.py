"""A checked model: its variables and constants, their axes, and their distributions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

from unsupnlp.compiler.language.expressions import (
    Expression,
    Index,
    Number,
    Place,
    Ref,
    has_index,
    plus,
    refs,
    substituted,
)


class Family(Enum):
    """Each distribution's name, and what its arguments are."""

    SYMMETRIC_DIRICHLET = "DirSym", "concentration", "size"
    DIRICHLET = "Dir", "concentrations"
    CATEGORICAL = "Mult", "probabilities"
    UNIFORM = "MultSym", "size"
    BETA = "Beta", "first shape", "second shape"
    BERNOULLI = "Bern", "probability"
    GAMMA = "Gam", "shape", "rate"
    POISSON = "Poi", "rate"
    NORMAL = "Nor", "mean", "variance"

    def __init__(self, title: str, *parameters: str) -> None:
        self.title, self.parameters = title, parameters


FAMILIES = {family.title: family for family in Family} | {
    "Dirichlet": Family.DIRICHLET,
    "Cat": Family.CATEGORICAL,
    "Categorical": Family.CATEGORICAL,
    "Bernoulli": Family.BERNOULLI,
    "Gamma": Family.GAMMA,
    "Poisson": Family.POISSON,
    "Normal": Family.NORMAL,
}
DIRICHLETS = (Family.SYMMETRIC_DIRICHLET, Family.DIRICHLET)
SIMPLICES = (*DIRICHLETS, Family.BETA)
CATEGORIES = (Family.CATEGORICAL, Family.UNIFORM)
FINITE = (*CATEGORIES, Family.BERNOULLI)
DISCRETE = (*FINITE, Family.POISSON)


@dataclass(frozen=True)
class Axis:
    name: str
    lower: int
    upper: Expression | None
    """None for a constant, whose data says how long each row is."""
    has_start_row: bool = False
    """Whether `lower` was 1, and became 0 for the state before a chain's first element."""

    @property
    def is_ragged(self) -> bool:
        return self.upper is None or has_index(self.upper)


@dataclass(frozen=True)
class Factor:
    """A statement, or one of its instances. `Dir`'s arguments are a vector and its scale."""

    value: Ref
    family: Family
    arguments: tuple[Expression, ...]
    place: Place
    first: int | None = None
    last: int | None = None
    """Where a variable has several statements, this one's part of the last axis."""

    @property
    def name(self) -> str:
        return self.value.name

    @property
    def vector(self) -> Ref | None:
        first = self.arguments[0]
        takes_one = self.family in (Family.CATEGORICAL, Family.DIRICHLET)
        return first if takes_one and isinstance(first, Ref) else None

    def uses(self, name: str) -> list[Ref]:
        """Its arguments' distinct references to a variable."""
        return list(dict.fromkeys(ref for ref in refs(*self.arguments) if ref.name == name))

    def changed(self, changes: Mapping[Expression, Expression]) -> "Factor":
        indices = tuple(substituted(each, changes) for each in self.value.indices)
        arguments = tuple(substituted(each, changes) for each in self.arguments)
        value = Ref(self.name, indices, self.value.place)
        return Factor(value, self.family, arguments, self.place, self.first, self.last)

    def at(self, indices: tuple[Expression, ...]) -> "Factor":
        """The instance of a statement that has these indices."""
        return self.changed(dict(zip(self.value.indices, indices, strict=False)))


@dataclass(frozen=True)
class Variable:
    """A variable, or a constant, which has no factors. A site is one value of all its axes."""

    name: str
    axes: tuple[Axis, ...]
    place: Place
    factors: tuple[Factor, ...] = ()
    size: Expression | None = None
    """How long a Dirichlet's vector is, or how many values a categorical has."""
    is_whole: bool = False

    @property
    def family(self) -> Family | None:
        return self.factors[0].family if self.factors else None

    @property
    def all_axes(self) -> tuple[Axis, ...]:
        """With that of a Dirichlet's vector."""
        return (*self.axes, Axis("", 1, self.size)) if self.family in DIRICHLETS else self.axes

    @property
    def site(self) -> Ref:
        return Ref(self.name, tuple(Index(axis.name) for axis in self.axes), self.place)

    @property
    def width(self) -> Expression:
        """How many values there are to choose among: a Beta is a Dirichlet over 0 and 1."""
        return self.size or Number(2)

    def on(self, expression: Expression, indices: tuple[Expression, ...]) -> Expression:
        """An expression of its own indices, at these."""
        return substituted(expression, dict(zip(self.site.indices, indices, strict=False)))


@dataclass(frozen=True)
class Network:
    variables: dict[str, Variable]
    """Constants, and then variables, each after those that it is drawn from."""

    def __getitem__(self, name: str) -> Variable:
        return self.variables[name]

    def __iter__(self) -> Iterator[Variable]:
        return iter(self.variables.values())

    @property
    def file(self) -> str:
        return next(iter(self)).place.file

    @property
    def factors(self) -> list[Factor]:
        return [factor for variable in self for factor in variable.factors]

    @property
    def sizes(self) -> list[Expression]:
        uppers = (axis.upper for variable in self for axis in variable.axes)
        return [each for each in (*uppers, *map(self.size_of, self.factors)) if each]

    def size_of(self, factor: Factor) -> Expression | None:
        """How many values or components a statement gives. It is None for an unchecked vector."""
        if factor.family in (Family.SYMMETRIC_DIRICHLET, Family.UNIFORM):
            return plus(factor.arguments[-1], 0)
        source = factor.vector and self.variables.get(factor.vector.name)
        return source.all_axes[-1].upper if source and source.all_axes else None

    @property
    def refs(self) -> list[Ref]:
        return refs(*(each for factor in self.factors for each in factor.arguments), *self.sizes)

    def children(self, name: str) -> list[Factor]:
        return [factor for factor in self.factors if factor.uses(name)]

    def is_vector(self, name: str) -> bool:
        """Whether a distribution takes a whole row of it."""
        return any(factor.vector and factor.vector.name == name for factor in self.factors)
