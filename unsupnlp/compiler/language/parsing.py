"""The text of a model as statements, one to a line."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from unsupnlp.compiler.language.expressions import FUNCTIONS, Call, Expression, Number, Place, Ref
from unsupnlp.errors import InputError

MAX_STATEMENTS = 200
MAX_LINE = 2000
MAX_DEPTH = 100
MAX_WHOLE = 2**31 - 1
_DEPTH_OF_AN_INDEX = 12  # so that indices nest eight deep

_GRAMMAR = r"""
start: ref "~" NAME "(" sum ("," sum)* ")" ("," range)*
range: NAME _IN "[" sum "," sum "]"
?sum: product | sum (PLUS | MINUS) product -> infix
?product: signed | product (TIMES | OVER) signed -> infix
?signed: power | MINUS signed -> negative
?power: atom | atom POWER signed -> infix
?atom: NUMBER -> number | ref | NAME "(" sum ")" -> function | "(" sum ")"
ref: NAME ("_{" sum ("," sum)* "}")?

_IN: "\\in" | "∈"
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
POWER: "^"
NAME: /[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
%ignore /\s+/
"""
_TERMINALS = {"NAME": "a name", "NUMBER": "a number", "_IN": "`\\in`", "$END": "the line's end"}
_OPERATORS = {"PLUS", "MINUS", "TIMES", "OVER", "POWER"}


@dataclass(frozen=True)
class Range:
    name: str
    lower: Expression
    upper: Expression
    place: Place


@dataclass(frozen=True)
class Statement:
    """`target ~ distribution(arguments), ranges`. Every name in it is still a `Ref`."""

    target: Ref
    distribution: str
    arguments: tuple[Expression, ...]
    ranges: tuple[Range, ...]
    place: Place
    """Of the distribution's name."""


def parse(lines: Iterable[str], file: str) -> list[Statement]:
    statements: list[Statement] = []
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].rstrip()
        if len(text) > MAX_LINE:
            cause = f"a statement passes the limit of {MAX_LINE:,} characters"
            raise Place(file, number, MAX_LINE).error(cause)
        if text and len(statements) == MAX_STATEMENTS:
            cause = f"the model passes the limit of {MAX_STATEMENTS} statements"
            raise Place(file, number, 1).error(cause)
        if text:
            statements.append(_Line(file, number).statement(text))
    if not statements:
        raise InputError(f"{file}: it has no statement, such as `p ~ Beta(1, 1)`")
    return statements


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _spelled(terminals: set[str]) -> str:
    names = {
        _TERMINALS.get(name) or f"`{_parser().get_terminal(name).pattern.value}`"
        for name in terminals - _OPERATORS
    }
    return " or ".join(sorted(names))


@dataclass(frozen=True)
class _Line:
    file: str
    number: int

    def statement(self, text: str) -> Statement:
        parts: list[Any] = self._tree(text).children
        target, name, *rest = parts
        arguments = tuple(self._expression(each) for each in rest if each.data != "range")
        ranges = tuple(self._range(*each.children) for each in rest if each.data == "range")
        ref = self._expression(target)
        assert isinstance(ref, Ref)
        return Statement(ref, str(name), arguments, ranges, self._place(name))

    def _tree(self, text: str) -> Tree[Token]:
        try:
            return _parser().parse(text)
        except UnexpectedCharacters as error:
            character = text[error.pos_in_stream or 0]
            cause = f"{character!r} has no meaning here"
            if character.isalpha():
                cause += "; the letters of a name are A to Z and a to z"
            raise Place(self.file, self.number, error.column).error(cause) from error
        except UnexpectedToken as error:
            has_ended = error.token.type == "$END"
            found = "the line ends" if has_ended else f"there is `{error.token}`"
            place = Place(self.file, self.number, len(text) + 1 if has_ended else error.column)
            raise place.error(f"{found} where {_spelled(error.accepts)} should come") from error

    def _place(self, token: Token) -> Place:
        return Place(self.file, self.number, token.column or 1)

    def _range(self, name: Token, lower: Any, upper: Any) -> Range:
        return Range(str(name), self._expression(lower), self._expression(upper), self._place(name))

    def _expression(self, tree: Any, depth: int = 0) -> Expression:
        token = next(each for each in tree.children if isinstance(each, Token))
        place = self._place(token)
        if depth > MAX_DEPTH:
            raise place.error("this is nested too deeply")
        depth += _DEPTH_OF_AN_INDEX if tree.data == "ref" else 1
        parts = tuple(self._expression(each, depth) for each in tree.children if each is not token)
        match tree.data, parts:
            case "number", _:
                return _number(token, place)
            case "ref", _:
                return Ref(str(token), parts, place)
            case "negative", (Number(value),):
                return Number(-value, place)
            case "negative", _:
                return Call("-", (Number(0), *parts), place)
            case "function", _ if token not in FUNCTIONS:
                raise place.error(f"there is no function {token}; there are {', '.join(FUNCTIONS)}")
        return Call(str(token), parts, parts[0].place if tree.data == "infix" else place)


def _number(text: str, place: Place) -> Number:
    value = float(text)
    if not math.isfinite(value):
        raise place.error("this number is too large")
    return Number(int(value) if text.isdecimal() and value <= MAX_WHOLE else value, place)
