"""The expressions of a model, and the algebra that the compiler does on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from unsupnlp.errors import InputError

FUNCTIONS = ("exp", "log", "sqrt", "logistic")


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    column: int

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.file}:{self.line}:{self.column}: {cause}")


NOWHERE = Place("<model>", 0, 0)


@dataclass(frozen=True)
class Number:
    value: int | float
    place: Place = field(default=NOWHERE, compare=False)

    def __str__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Index:
    """What a range binds, such as the n of `n \\in [1,N]`."""

    name: str
    place: Place = field(default=NOWHERE, compare=False)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Ref:
    """A variable or a constant, with its indices. A vector lacks its last one."""

    name: str
    indices: tuple["Expression", ...] = ()
    place: Place = field(default=NOWHERE, compare=False)
    padded: tuple[int, ...] = field(default=(), compare=False)
    """The indices that may fall before their axis starts, as in a chain. The value is then 0."""

    def __str__(self) -> str:
        return self.name + (f"_{{{','.join(map(str, self.indices))}}}" if self.indices else "")


@dataclass(frozen=True)
class Call:
    """One of + - * / ^ on two operands, or one of `FUNCTIONS` on one."""

    operator: str
    operands: tuple["Expression", ...]
    place: Place = field(default=NOWHERE, compare=False)

    def __str__(self) -> str:
        if self.operator in FUNCTIONS:
            return f"{self.operator}({self.operands[0]})"
        parts = (f"({each})" if is_infix(each) else str(each) for each in self.operands)
        return self.operator.join(parts)


@dataclass(frozen=True)
class Code:
    """A whole number in the generated C, such as a loop's counter."""

    text: str
    place: Place = field(default=NOWHERE, compare=False)


Expression = Number | Index | Ref | Call | Code


def is_infix(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.operator not in FUNCTIONS


def children(expression: Expression) -> tuple[Expression, ...]:
    if isinstance(expression, Ref):
        return expression.indices
    return expression.operands if isinstance(expression, Call) else ()


def walk(*expressions: Expression) -> Iterator[Expression]:
    for expression in expressions:
        yield expression
        yield from walk(*children(expression))


def refs(*expressions: Expression) -> list[Ref]:
    """All that these refer to, inside indices too."""
    return [each for each in walk(*expressions) if isinstance(each, Ref)]


def mentions(expression: Expression, name: str) -> bool:
    return any(ref.name == name for ref in refs(expression))


def has_index(*expressions: Expression) -> bool:
    return any(isinstance(each, Index) for each in walk(*expressions))


def split_offset(expression: Expression) -> tuple[Expression | None, int]:
    """`n - 1` as (n, -1), and `3` as (None, 3)."""
    match expression:
        case Number(int(value)):
            return None, value
        case Call("+" | "-" as sign, (left, Number(int(value)))):
            base, offset = split_offset(left)
            return base, offset + (value if sign == "+" else -value)
        case Call("+", (Number(int(value)), right)):
            base, offset = split_offset(right)
            return base, offset + value
    return expression, 0


def plus(expression: Expression, amount: int) -> Expression:
    base, offset = split_offset(expression)
    offset += amount
    if base is None:
        return Number(offset, expression.place)
    sign = "+" if offset > 0 else "-"
    return Call(sign, (base, Number(abs(offset))), expression.place) if offset else base


def substituted(expression: Expression, changes: Mapping[Expression, Expression]) -> Expression:
    if expression in changes:
        return changes[expression]
    parts = tuple(substituted(each, changes) for each in children(expression))
    if isinstance(expression, Ref):
        return replace(expression, indices=tuple(plus(each, 0) for each in parts))
    return replace(expression, operands=parts) if isinstance(expression, Call) else expression


def is_linear(expression: Expression, name: str) -> bool:
    """Whether it is a constant plus multiples of this variable's elements."""
    if not mentions(expression, name):
        return True
    match expression:
        case Ref(own, indices):
            return own == name and not any(mentions(each, name) for each in indices)
        case Call("+" | "-", (left, right)):
            return is_linear(left, name) and is_linear(right, name)
        case Call("*" | "/", (left, right)) if not mentions(right, name):
            return is_linear(left, name)
        case Call("*", (left, right)) if not mentions(left, name):
            return is_linear(right, name)
    return False


def power_of(expression: Expression, name: str) -> int | None:
    """The p for which it is a constant times this variable to the p, if there is one."""
    match expression:
        case Ref(own) if own == name:
            return 1
        case Call("*" | "/" as operator, (left, right)):
            one, other = power_of(left, name), power_of(right, name)
            if one is None or other is None:
                return None
            return one + other if operator == "*" else one - other
    return None if mentions(expression, name) else 0
