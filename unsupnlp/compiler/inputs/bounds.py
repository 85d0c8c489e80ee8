"""The proof that the generated C stays inside its arrays, and each argument inside its range.

It is interval arithmetic, at every site of every statement. What is known has its own value
there, and what is sampled has all that its distribution allows.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.inputs.arrays import Shape
from unsupnlp.compiler.language.expressions import (
    Call,
    Expression,
    Index,
    Number,
    Ref,
    is_linear,
    refs,
)
from unsupnlp.compiler.language.network import CATEGORIES, Factor, Family, Network, Variable
from unsupnlp.compiler.language.parsing import MAX_WHOLE

Span = tuple[Any, Any]
"""The least and the greatest value, at each site. They are one object where it is known."""
Scope = Mapping[Expression, Span]

_SMALL, _LARGE = 1e-15, 1e15  # they stand for the open ends of a continuous variable's range
_RANGES = {
    Family.BERNOULLI: (0, 1),
    Family.POISSON: (0, MAX_WHOLE),
    Family.GAMMA: (_SMALL, _LARGE),
    Family.NORMAL: (-_LARGE, _LARGE),
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "exp": lambda x: np.exp(np.clip(x, -200, 200)),
    "log": np.log,
    "sqrt": np.sqrt,
    "logistic": lambda x: 1 / (1 + np.exp(-np.clip(x, -30, 30))),
}
_MOST_CORNERS = 4
_ABOVE_ZERO = np.nextafter(0, 1), np.finfo(float).max, "above 0"
_NOT_NEGATIVE = 0, np.finfo(float).max, "at least 0"
_NEEDS = {
    "mean": (np.finfo(float).min, np.finfo(float).max, "a finite number"),
    "probability": (0, 1, "from 0 to 1"),
    "probabilities": _NOT_NEGATIVE,
}


def indices_of(variable: Variable, shape: Shape, positions: NDArray[np.int64]) -> Scope:
    pairs = zip(variable.axes, shape.offsets(positions), strict=False)
    return {Index(axis.name): _exactly(offsets + float(axis.lower)) for axis, offsets in pairs}


def _exactly(value: Any) -> Span:
    return value, value


def _hull(values: list[Any]) -> Span:
    return reduce(np.minimum, values), reduce(np.maximum, values)


def _taken(values: NDArray[Any], positions: Any) -> Any:
    """Those before a chain's start are out of range, and what they get does not matter."""
    return values.take(positions, mode="clip") if len(values) else np.zeros_like(positions)


def _at_first(wrong: Any, scope: Scope, *values: Any) -> tuple[str, list[float]]:
    """For a message: the first site that is wrong, and some values there."""
    site = int(np.argmax(wrong))

    def there(value: Any) -> float:
        return float(value[site] if np.ndim(value) else value)

    named = [
        f"{k} = {there(v[0]):.0f}"
        for k, v in scope.items()
        if isinstance(k, Index) and np.ndim(wrong)
    ]
    return f" where {', '.join(named)}" if named else "", list(map(there, values))


@dataclass(frozen=True, eq=False)
class Bounds:
    network: Network
    shapes: Mapping[str, Shape]
    values: Mapping[str, NDArray[Any]]
    sizes: Mapping[str, NDArray[np.int64]]
    _ranges: dict[str, Span | None] = field(default_factory=dict)

    def check(self, factor: Factor) -> None:
        variable = self.network[factor.name]
        shape = self.shapes[factor.name].leading(len(variable.axes))
        parameters = [*factor.family.parameters, "scale"]
        for block in shape.blocks():
            scope = indices_of(variable, shape, block)
            if factor.first is not None:
                along = scope[factor.value.indices[-1]][0]
                is_own = along >= factor.first if factor.last is None else along == factor.last
                scope = {index: _exactly(span[0][is_own]) for index, span in scope.items()}
            for parameter, argument in zip(parameters, factor.arguments, strict=False):
                self._check_argument(factor, parameter, argument, scope)

    def _check_argument(
        self, factor: Factor, parameter: str, argument: Expression, scope: Scope
    ) -> None:
        usual = _NOT_NEGATIVE if factor.family is Family.POISSON else _ABOVE_ZERO
        least, most, need = _NEEDS.get(parameter, usual)
        names = Counter(refs(argument))
        repeated = [ref for ref in names if names[ref] > 1 and is_linear(argument, ref.name)]
        low, high = self._at_corners(argument, scope, repeated[:_MOST_CORNERS])
        if np.any(wrong := ~np.logical_and(low >= least, high <= most)):
            where, (one, other) = _at_first(wrong, scope, low, high)
            found = f"is {one:g}{where}" if one == other else f"may not be{where}"
            cause = f"the {parameter} of {factor.family.title} must be {need}, and {argument}"
            place = argument.place if argument.place.line else factor.place
            raise place.error(f"{cause} {found}")

    def _at_corners(self, expression: Expression, scope: Scope, repeated: list[Ref]) -> Span:
        """What is linear in z, as `z*p + (1-z)*q` is, has its extremes at those of z."""
        if not repeated:
            return self.span(expression, scope)
        ref, *rest = repeated
        ends = self.span(ref, scope)
        spans = [self._at_corners(expression, {**scope, ref: (end, end)}, rest) for end in ends]
        return _hull([*spans[0], *spans[1]])

    def span(self, expression: Expression, scope: Scope) -> Span:
        if expression in scope:
            return scope[expression]
        if isinstance(expression, Number):
            return _exactly(np.float64(expression.value))
        if isinstance(expression, Ref):
            return self._of_ref(expression, scope)
        assert isinstance(expression, Call)
        with np.errstate(all="ignore"):
            return self._of_call(expression, [self.span(x, scope) for x in expression.operands])

    def whole_span(self, expression: Expression, scope: Scope) -> Span:
        """Of an index or a size, no part of which may overflow in C."""
        for operand in expression.operands if isinstance(expression, Call) else ():
            self.whole_span(operand, scope)
        low, high = self.span(expression, scope)
        if isinstance(expression, Call) and np.any(np.maximum(-low, high) > MAX_WHOLE):
            raise expression.place.error(f"{expression} may pass the limit of {MAX_WHOLE:,}")
        return low, high

    def _of_call(self, call: Call, spans: list[Span]) -> Span:
        operation = _OPERATIONS[call.operator]
        if all(low is high for low, high in spans):
            return _exactly(operation(*(low for low, _ in spans)))
        if len(spans) == 1:
            return _hull([operation(end) for end in spans[0]])
        left, right = spans
        values = [operation(one, other) for one in left for other in right]
        if call.operator == "/":
            values.append(np.where((right[0] <= 0) & (right[1] >= 0), np.nan, values[0]))
        if call.operator == "^":  # of a base that may be negative, or next to 0
            values.append(operation(np.clip(_SMALL, *left), right[0]))
            values.append(np.where((left[0] < 0) & (right[0] != right[1]), np.nan, values[0]))
        return _hull(values)

    def _of_ref(self, ref: Ref, scope: Scope) -> Span:
        variable, shape = self.network[ref.name], self.shapes[ref.name]
        position: Any = np.int64(0)
        is_absent: Any = np.False_
        may_be_absent: Any = np.False_
        for number, index in enumerate(ref.indices):
            lower, starts = variable.all_axes[number].lower, shape.starts[number]
            low, high = self.whole_span(index, scope)
            if position is None:
                length = shape.lengths(number).min(initial=MAX_WHOLE)
            else:
                length = _taken(starts, position + 1) - _taken(starts, position)
            wrong = high >= lower + length
            if number in ref.padded:
                is_absent, may_be_absent = is_absent | (high < lower), may_be_absent | (low < lower)
            else:
                wrong = wrong | (low < lower)
            if np.any(wrong := wrong & ~is_absent):
                where, (one, other, count) = _at_first(wrong, scope, low, high, length)
                value = f"{'is' if one == other else 'may be'} {one if one < lower else other:.0f}"
                extent = f"runs from {lower} to {lower + count - 1:.0f}"
                raise ref.place.error(
                    f"{index} {value}{where}, but that index of {ref.name} {extent}"
                )
            is_exact = position is not None and low is high
            position = _taken(starts, position) + low.astype(np.int64) - lower if is_exact else None
        low, high = self._values_at(variable, position if len(ref.indices) == shape.rank else None)
        if not ref.padded:
            return low, high
        if low is high:
            return _exactly(np.where(is_absent, 0.0, low))
        low = np.where(may_be_absent, np.minimum(low, 0), low)
        return low, np.where(may_be_absent, np.maximum(high, 0), high)

    def _values_at(self, variable: Variable, position: Any) -> Span:
        """With no position, at any."""
        if (known := self._range_if_known(variable.name)) is not None:
            if position is None:
                return known
            return _exactly(_taken(self.values[variable.name], position).astype(float))
        if variable.family in CATEGORIES:
            sizes = self.sizes[variable.name]
            most = sizes.max(initial=1) if position is None else _taken(sizes, position)
            return np.float64(1), most.astype(float)
        assert variable.family is not None
        low, high = _RANGES.get(variable.family, (_SMALL, 1 - _SMALL))
        return np.float64(low), np.float64(high)

    def _range_if_known(self, name: str) -> Span | None:
        if name not in self._ranges:
            values = self.values.get(name, np.array([np.nan]))
            ends = (values.min(), values.max()) if len(values) else (1, 1)
            self._ranges[name] = (
                None if np.isnan(ends[0]) else (np.float64(ends[0]), np.float64(ends[1]))
            )
        return self._ranges[name]
