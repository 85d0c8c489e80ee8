"""What a stage has learned, as a typed record, and as the plain arrays that a checkpoint holds."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from unsupnlp.spool import Flat, Spool


@dataclass(frozen=True, eq=False)
class State:
    """The base of each stage's state, which is a frozen dataclass.

    A field may be an array, a `Spool`, a number, a string, None, another state, or a tuple, list or
    dict of those. A checkpoint gives each back as it was, except that a spool becomes an array.
    """

    _by_name: ClassVar[dict[str, type["State"]]] = {}

    def __init_subclass__(cls) -> None:
        State._by_name[_name_of(cls)] = cls


def _name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def flattened(value: Any, arrays: list[Flat]) -> Any:
    """The outline of a state, as JSON. Its arrays are added to `arrays`, and stand as places."""
    if isinstance(value, np.ndarray | Spool):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.generic):
        return {"scalar": flattened(np.array([value]), arrays)}
    if isinstance(value, State):
        return {"state": _name_of(type(value)), "fields": flattened(_fields(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": {name: flattened(item, arrays) for name, item in value.items()}}
    if type(value) in (tuple, list):
        return {type(value).__name__: [flattened(item, arrays) for item in value]}
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(f"a state cannot hold a {type(value).__name__}; make that a State too")


def rebuilt(outline: Any, arrays: list[Flat]) -> Any:
    """The state that `flattened` gave this outline and these arrays for."""
    match outline:
        case {"array": place}:
            return arrays[place]
        case {"scalar": inner}:
            return rebuilt(inner, arrays)[0]
        case {"state": name, "fields": fields}:
            return State._by_name[name](**rebuilt(fields, arrays))
        case {"dict": items}:
            return {name: rebuilt(item, arrays) for name, item in items.items()}
        case {"tuple": items}:
            return tuple(rebuilt(item, arrays) for item in items)
        case {"list": items}:
            return [rebuilt(item, arrays) for item in items]
    return outline


def size_in_bytes(state: Any) -> int:
    arrays: list[Flat] = []
    flattened(state, arrays)
    return sum(array.nbytes for array in arrays)


def _fields(state: State) -> dict[str, Any]:
    return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
