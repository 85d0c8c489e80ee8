"""Numbers as data: a table in a file, a list on the command line, or lists and arrays in Python."""

import itertools
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from unsupnlp.compiler.inputs.arrays import Array, Shape
from unsupnlp.errors import InputError, option
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.reading import Field
from unsupnlp.formats.tables import Table

_MISSING = ("NA", "NaN", "nan", "")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_SEPARATORS = "\t;,"


class NoNumber(InputError):
    """Some data has a word, and so may be a text."""


def _is_number(cell: str) -> bool:
    return cell in _MISSING or _NUMBER.fullmatch(cell) is not None


def _rows(lines: Lines) -> Iterator[list[str]]:
    """Each line's cells. The first line that has any decides what parts them."""
    separator = None
    for line in lines:
        if separator is None and line.strip():
            separator = next((each for each in _SEPARATORS if each in line), "")
        cells = [cell.strip(' "') for cell in line.split(separator or None)]
        yield cells if any(cells) or line == '""' else []  # which is how CSV has one empty cell


def _rows_of_field(lines: Lines, field: Field, rank: int) -> Iterator[list[str]]:
    for block in Table(lines, None, [field]).blocks():
        yield from (cell.split() if rank == 2 else [cell.strip()] for cell in block.lines())


def read_table(lines: Lines, name: str, rank: int, field: Field | None, is_ragged: bool) -> Array:
    """A variable with two indices has a row on each line. One with one has a column, or a row.

    A blank line is a row only if rows may differ in length. If they may not, there can be a header.
    """
    values, lengths = array("d"), array("q")
    may_be_header = field is None and not is_ragged
    rows = _rows(lines) if field is None else _rows_of_field(lines, field, rank)
    for number, cells in enumerate(rows, 1):
        word = next(itertools.filterfalse(_is_number, cells), None)
        if word is None and (cells or is_ragged):
            values.extend(np.nan if cell in _MISSING else float(cell) for cell in cells)
            lengths.append(len(cells))
        elif word is not None and not (may_be_header and all(map(_is_name, cells))):
            where = f":{number}" if field is None else f", row {number} of {field}"
            raise NoNumber(f"{lines.name}{where}: {name} needs numbers, and {word!r:.80} is none")
        may_be_header &= not cells
    if not values:
        raise NoNumber(f"{lines.name}: it has no numbers")
    return Array(np.array(values), _table_shape(lines.name, name, rank, lengths), lines.name)


def _is_name(cell: str) -> bool:
    """A mistyped number in the first row must not pass for a header."""
    return not cell or (cell[0].isalpha() and cell.lower() not in ("inf", "infinity"))


def _table_shape(file: str, name: str, rank: int, lengths: "array[int]") -> Shape:
    size = sum(lengths)
    if rank == 2:
        return Shape.of(len(lengths), np.array(lengths))
    if rank == 1 and size in (len(lengths), lengths[0]):
        return Shape.of(size)
    if rank == 0 and size == 1:
        return Shape()
    if rank == 1:
        remedy = f"{option('field')} can name its column"
        raise InputError(f"{file}: {name} has one index, and this has several columns; {remedy}")
    raise InputError(
        f"{file}: {name} has {rank} indices, and this table has {size} numbers in rows"
    )


def of_python(data: Any, source: str, name: str, rank: int) -> Array:
    """From a number, or from lists or arrays that are nested `rank` deep. None is missing."""
    try:
        if np.isscalar(data) or getattr(data, "ndim", 0) == rank:
            values = _floats(data)
            return Array(values.ravel(), Shape.of(*values.shape), source)
        shape, rows = Shape(), [data]
        for _ in range(rank - 1):
            lists = [list(row) for row in rows]
            shape = shape.with_axis([len(each) for each in lists])
            rows = list(itertools.chain.from_iterable(lists))
        arrays = [_floats(row if hasattr(row, "ndim") else list(row)) for row in rows]
        if not rank or any(each.ndim != 1 for each in arrays):
            raise TypeError
        shape = shape.with_axis([len(each) for each in arrays])
        return Array(np.concatenate([np.zeros(0), *arrays]), shape, source)
    except (TypeError, ValueError, OverflowError) as error:
        needed = f"lists of numbers that are nested {rank} deep" if rank else "one number"
        raise NoNumber(
            f"{source}: {name} needs {'a list of numbers' if rank == 1 else needed}"
        ) from error


def _floats(data: Any) -> Any:
    values = np.asarray(data)
    if values.dtype.kind not in "biufO" or (
        values.dtype.kind == "O" and any(isinstance(each, str) for each in values.flat)
    ):
        raise TypeError
    return values.astype(np.float64)
