"""Numbers as data: a table in a file, a list on the command line, or lists and arrays in Python."""

import csv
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
    for number, line in enumerate(lines, 1):
        if separator is None and line.strip():
            separator = next((each for each in _SEPARATORS if each in line), "")
        if not line.strip():
            yield []
        elif not separator and '"' not in line:
            yield line.split()
        else:
            try:
                cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
            except csv.Error as error:
                raise NoNumber.at(lines.name, number, str(error)) from error
            yield [cell.strip() for cell in cells]


def read_table(lines: Lines, name: str, rank: int, field: Field | None, is_ragged: bool) -> Array:
    """A variable with two indices has a row on each line. One with one has a column, or a row.

    A blank line is a row only if rows may differ in length. A `field` is a column, under a header.
    """
    values, lengths = array("d"), array("q")
    column = field - 1 if isinstance(field, int) else None
    is_first = True
    for number, cells in enumerate(_rows(lines), 1):
        if not cells:
            lengths.extend([0] * is_ragged)
            continue
        was_first, is_first = is_first, False
        if was_first and isinstance(field, str):
            if field not in cells:
                cause = f"there is no column {field!r}; there are {', '.join(cells):.200}"
                raise NoNumber.at(lines.name, number, cause)
            column = cells.index(field)
            continue
        if column is not None and column >= len(cells):
            raise NoNumber.at(lines.name, number, f"this row has no column {field}")
        cells = cells if column is None else [cells[column]]
        if was_first and not is_ragged and not any(map(_NUMBER.fullmatch, cells)):
            if not all(map(_is_number, cells)):
                continue  # a header
        if (word := next(itertools.filterfalse(_is_number, cells), None)) is not None:
            cause = f"{name} needs numbers, and {word!r:.80} is none"
            raise NoNumber.at(lines.name, number, cause)
        values.extend(np.nan if cell in _MISSING else float(cell) for cell in cells)
        lengths.append(len(cells))
    if not values:
        raise NoNumber(f"{lines.name}: it has no numbers")
    return Array(np.array(values), _table_shape(lines.name, name, rank, lengths), lines.name)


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
