"""The C that is being written: its expressions, its loops, and its functions."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from unsupnlp.compiler.generation.names import SHARED, Member, Part, c_name
from unsupnlp.compiler.language.expressions import (
    Call,
    Code,
    Expression,
    Index,
    Number,
    Ref,
    plus,
    split_offset,
)
from unsupnlp.compiler.language.network import DIRICHLETS, Factor, Network, Variable
from unsupnlp.compiler.plan import Plan

Lines = list[str]
Indices = tuple[Expression, ...]

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_WIDTH = 100
_INDENT = "    "


def nested(headers: Sequence[str], body: Iterable[str]) -> Lines:
    """The body inside each of some loops and conditions, outermost first."""
    lines = list(body)
    for header in reversed(headers) if lines else ():
        lines = [f"{header} {{".lstrip(), *(_INDENT + line for line in lines), "}"]
    return lines


def when(conditions: Sequence[str]) -> Lines:
    return [f"if ({' && '.join(conditions)})"] if conditions else []


def add(left: Expression, right: Expression) -> Expression:
    if (offset := split_offset(right))[0] is None:
        return plus(left, offset[1])
    return right if left == Number(0) else Call("+", (left, right))


def times(left: Expression, right: Expression) -> Expression:
    if Number(0) in (left, right):
        return Number(0)
    return right if left == Number(1) else left if right == Number(1) else Call("*", (left, right))


@dataclass(frozen=True, eq=False)
class Source:
    """Members of `struct Model` come into being as the code names them."""

    plan: Plan
    members: dict[str, Member] = field(default_factory=dict)
    functions: list[str] = field(default_factory=list)
    here: Variable | None = None
    """The variable whose position is `site`, in the code that this writes."""

    @property
    def network(self) -> Network:
        return self.plan.network

    def at_site(self, variable: Variable | None) -> "Source":
        return replace(self, here=variable)

    def member(self, name: str, part: Part = Part.VALUE, number: int = 0) -> str:
        variable = self.network[name]
        c_type = part.c_type or ("int" if variable.is_whole else "double")
        is_scalar = part in (Part.ROWS, Part.SLOTS)
        if part is Part.VALUE and not variable.all_axes:  # a discrete update tries values in place
            is_scalar = not (variable.is_whole and name in self.plan.methods)
        text = "_".join(filter(None, [c_name(name), part.ending, str(number or "")]))
        self.members[text] = Member(name, part, c_type, is_scalar, number)
        return text

    def c(self, expression: Expression, outer: int = 0) -> str:
        """In brackets, if it binds less tightly than the `outer` operator."""
        match expression:
            case Number(value):
                return f"({value!r})" if value < 0 and outer else repr(value)
            case Index(name):
                return c_name(name)
            case Code(text):
                return text
            case Ref():
                return self._value(expression)
            case Call(operator, (left, right)) if operator in _PRECEDENCE:
                own = _PRECEDENCE[operator]
                text = f"{self.c(left, own)} {operator} {self.c(right, own + 1)}"
                return f"({text})" if own < outer else text
        function = "pow" if expression.operator == "^" else expression.operator
        return f"{function}({', '.join(map(self.real, expression.operands))})"

    def real(self, expression: Expression, outer: int = 0) -> str:
        """As a double, with its arithmetic in doubles, even where that is of whole numbers."""
        return self.c(self._double(self._in_doubles(expression)), outer)

    def _double(self, operand: Expression) -> Expression:
        if isinstance(operand, Number):
            return Number(float(operand.value))
        return Code(f"(double){self.c(operand)}") if self._is_whole(operand) else operand

    def _in_doubles(self, expression: Expression) -> Expression:
        if not isinstance(expression, Call) or expression.operator not in _PRECEDENCE:
            return expression
        left, right = map(self._in_doubles, expression.operands)
        if self._is_whole(left) and self._is_whole(right):
            left = self._double(left)
        return Call(expression.operator, (left, right))

    def _is_whole(self, operand: Expression) -> bool:
        if isinstance(operand, Number):
            return isinstance(operand.value, int)
        if isinstance(operand, Ref):
            return self.network[operand.name].is_whole
        return not isinstance(operand, Call)

    def _value(self, ref: Ref) -> str:
        variable, array = self.network[ref.name], self.member(ref.name)
        if self.members[array].is_scalar:
            return array
        if variable.family in DIRICHLETS:
            row = self.position(ref.name, ref.indices[:-1])
            return f"{array}[{self.c(self.cell(ref.name, row, plus(ref.indices[-1], -1)))}]"
        value = f"{array}[{self.c(self.position(ref.name, ref.indices))}]"
        return f"({' && '.join(self.presence(ref))} ? {value} : 0)" if ref.padded else value

    def presence(self, ref: Ref) -> list[str]:
        """The conditions under which it is not before its chain's start."""
        axes = self.network[ref.name].axes
        return [f"{self.c(ref.indices[number])} >= {axes[number].lower}" for number in ref.padded]

    def position(self, name: str, indices: Indices) -> Expression:
        """From 0, among the items that have so many indices."""
        if indices and self.here and self.network[name].axes[: len(indices)] == self.here.axes:
            base, offset = split_offset(indices[-1])
            if (*indices[:-1], base) == self.here.site.indices:
                return plus(Code("site"), offset)
        position: Expression = Number(0)
        for number, (axis, index) in enumerate(zip(self.network[name].axes, indices, strict=False)):
            if number and axis.is_ragged:
                position = Code(f"{self.member(name, Part.START, number)}[{self.c(position)}]")
            elif number and axis.upper is not None:
                position = times(position, plus(axis.upper, 1 - axis.lower))
            position = add(position, plus(index, -axis.lower))
        return position

    def cell(self, name: str, row: Expression, column: Expression) -> Expression:
        """Where a row and a column, both from 0, are among a vector variable's values or counts."""
        if self.is_by_column(name):
            return add(times(column, self.step(name)), row)
        return add(times(row, self.network[name].width), column)

    def is_by_column(self, name: str) -> bool:
        return name in self.plan.tables and self.plan.tables[name].by_column

    def step(self, name: str) -> Expression:
        """How far apart the cells of a row are."""
        return Code(self.member(name, Part.ROWS)) if self.is_by_column(name) else Number(1)

    def loop(self, counter: Expression, lower: int, upper: Expression) -> str:
        name = self.c(counter)
        return f"for (long {name} = {lower}; {name} <= {self.c(upper)}; {name}++)"

    def over_sites(self, variable: Variable, *, in_part: bool = False) -> Lines:
        """The loops over a variable. `in_part`, the first runs from `first` to `last`."""
        loops = [self.loop(Index(a.name), a.lower, a.upper) for a in variable.axes if a.upper]
        if in_part and loops:
            name = c_name(variable.axes[0].name)
            loops[0] = f"for (long {name} = first; {name} <= last; {name}++)"
        return loops

    def site_of(self, variable: Variable) -> str:
        position = self.at_site(None).position(variable.name, variable.site.indices)
        return f"const long site = {self.c(position)};"

    def over_unknown_sites(self, variable: Variable, body: Lines) -> Lines:
        """The loops of an update, in which `site` is the position."""
        lines = [self.site_of(variable)]
        if variable.name in self.plan.partial:
            body = nested([f"if (!{self.member(variable.name, Part.KNOWN)}[site])"], body)
        return nested(self.over_sites(variable, in_part=True), [*lines, *body])

    def part_of(self, factor: Factor) -> list[str]:
        """The conditions under which an instance is this statement's, and not another's."""
        if factor.first is None:
            return []
        relation = ">=" if factor.last is None else "=="
        return [f"{self.c(factor.value.indices[-1])} {relation} {factor.first}"]

    def export(
        self, verb: str, name: str, comment: str, body: Lines, *, vectorises: bool = False
    ) -> str:
        """Write a function that Python calls, and return its name."""
        function = f"{verb}_{c_name(name)}"
        start = f"ALSO_AVX2({function})" if vectorises else f"void {function}"
        self.function(comment, f"{start}(Model *m, long first, long last)", body)
        return function

    def function(self, comment: str, header: str, body: Lines, opening: Sequence[str] = ()) -> None:
        """After its `opening`, it takes each member that it uses into a local of the same name."""
        used = set(re.findall(r"(?<![>\w])\w+", "\n".join(x.partition("//")[0] for x in body)))
        locals_ = [f"{SHARED[name]} *{name} = m->{name};" for name in SHARED if name in used]
        for name, member in self.members.items():
            if name in used and member.is_scalar:
                c_type = "long" if member.c_type == "int" else member.c_type
                locals_.append(f"const {c_type} {name} = *m->{name};")
            elif name in used:
                locals_.append(f"{member.c_type} *{name} = m->{name};")
        lines = [f"// {comment}", *nested([header], [*opening, *locals_, *body])]
        self.functions.append("\n".join(map(wrapped, lines)))


def wrapped(line: str) -> str:
    margin = line[: len(line) - len(line.lstrip())]
    later = margin + ("// " if line.lstrip().startswith("//") else 2 * _INDENT)
    return textwrap.fill(
        line, _WIDTH, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    )
