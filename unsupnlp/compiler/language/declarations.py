"""Each variable's axes and factors, from its statements alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from unsupnlp.compiler.language.expressions import (
    Call,
    Expression,
    Index,
    Number,
    Ref,
    plus,
    refs,
    substituted,
)
from unsupnlp.compiler.language.network import (
    DIRICHLETS,
    DISCRETE,
    FAMILIES,
    Axis,
    Factor,
    Family,
    Variable,
)
from unsupnlp.compiler.language.parsing import Statement

MAX_AXES = 8


def declared(statements: Sequence[Statement], names: Collection[str]) -> Variable:
    """A variable from its statements. `names` are those of all the model's variables."""
    for statement in statements:
        _check_ranges(statement, names)
    *starts, main = sorted(statements, key=_start_of)
    axes = _axes(main)
    factor = _factor(main, [Index(axis.name) for axis in axes])
    factors = [factor]
    if starts:
        _check_starts(starts, main, axes)
        factors = [
            replace(_factor(each, factor.value.indices), first=first, last=first)
            for first, each in enumerate(starts, axes[-1].lower - len(starts))
        ]
        factors.append(replace(factor, first=axes[-1].lower))
        axes[-1] = replace(axes[-1], lower=axes[-1].lower - len(starts))
    for each in factors:
        if each.family is not factor.family:
            raise each.place.error(f"{factor.name} is drawn from {factor.family.title} elsewhere")
    is_whole = factor.family in DISCRETE
    return Variable(factor.name, tuple(axes), main.target.place, tuple(factors), None, is_whole)


def _start_of(statement: Statement) -> float:
    match statement.target.indices:
        case (*_, Number(int(value))):
            return value
    return float("inf")


def _check_ranges(statement: Statement, names: Collection[str]) -> None:
    bound: list[str] = []
    for each in statement.ranges:
        if each.name in names or each.name in bound:
            raise each.place.error(f"{each.name} is taken; give this index another name")
        if Ref(each.name) not in statement.target.indices:
            cause = f"{each.name} is not an index of {statement.target}"
            if statement.target.name.endswith(f"_{each.name}"):
                cause += f"; an index needs braces, as in `_{{{each.name}}}`"
            raise each.place.error(cause)
        bound.append(each.name)
    uppers = (each.upper for each in statement.ranges)
    for ref in refs(*statement.arguments, *uppers):
        if ref.name in bound and ref.indices:
            raise ref.place.error(f"{ref.name} is an index, and can have none of its own")
    if len(statement.target.indices) > MAX_AXES:
        raise statement.target.place.error(f"a variable has at most {MAX_AXES} indices")


def _axes(statement: Statement, count: int | None = None) -> list[Axis]:
    ranges = {each.name: each for each in statement.ranges}
    axes: list[Axis] = []
    for index in statement.target.indices[:count]:
        if not isinstance(index, Ref) or index.indices:
            raise index.place.error(f"{index} cannot stand left of `~`; write an index, such as n")
        if index.name not in ranges:
            is_twice = any(axis.name == index.name for axis in axes)
            remedy = f"has no range; add `, {index} \\in [1,{index.name.upper()}]`"
            raise index.place.error(f"{index} {'comes twice' if is_twice else remedy}")
        own = ranges[index.name]
        if not isinstance(own.lower, Number) or not isinstance(own.lower.value, int):
            raise own.lower.place.error("a range must start at a whole number, such as 1")
        for ref in refs(own.upper):
            if ref.name in ranges:
                raise ref.place.error(f"the range of {index} can use only the indices before it")
        earlier: dict[Expression, Expression] = {Ref(a.name): Index(a.name) for a in axes}
        axes.append(Axis(own.name, own.lower.value, plus(substituted(own.upper, earlier), 0)))
        del ranges[index.name]
    return axes


def _check_starts(starts: Sequence[Statement], main: Statement, axes: Sequence[Axis]) -> None:
    """Statements such as `t_{s,1} ~ ...` must lead up to where the main one's last range starts."""
    for before, start in enumerate(reversed(starts), 1):
        target, indices = start.target, start.target.indices
        if len(indices) != len(axes) or not axes or not isinstance(indices[-1], Number):
            first, second = sorted((target.place, main.target.place), key=lambda at: at.line)
            raise second.error(f"{target.name} is drawn at line {first.line} already")
        if FAMILIES.get(main.distribution) in DIRICHLETS:
            raise target.place.error("a Dirichlet variable can have only one statement")
        if _axes(start, -1) != axes[:-1]:
            cause = f"its other indices and ranges must be those of line {main.place.line}"
            raise target.place.error(cause)
        if indices[-1].value != axes[-1].lower - before:
            cause = f"line {main.place.line} starts at {axes[-1].lower}"
            raise indices[-1].place.error(f"{cause}, so this must be {axes[-1].lower - before}")


def _factor(statement: Statement, indices: Sequence[Expression]) -> Factor:
    place, title = statement.place, statement.distribution
    if (family := FAMILIES.get(title)) is None:
        known = ", ".join(each.title for each in Family)
        raise place.error(f"there is no distribution {title}; there are {known}")
    if len(statement.arguments) != len(family.parameters):
        raise place.error(f"write it as {title}({', '.join(family.parameters)})")
    bound: dict[Expression, Expression] = {Ref(r.name): Index(r.name) for r in statement.ranges}
    arguments = tuple(substituted(each, bound) for each in statement.arguments)
    if family is Family.DIRICHLET:
        match arguments[0]:
            case Call("*", (scale, vector)):
                arguments = vector, scale
            case vector:
                arguments = vector, Number(1)
    value = Ref(statement.target.name, tuple(indices), statement.target.place)
    factor = Factor(value, family, arguments, place)
    if family in (Family.DIRICHLET, Family.CATEGORICAL) and factor.vector is None:
        forms = "theta or theta_{d}" if family is Family.CATEGORICAL else "alpha or c * base"
        raise statement.arguments[0].place.error(f"{title} takes a vector, such as {forms}")
    return factor
