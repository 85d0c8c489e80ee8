"""From the keywords of a public method to the typed records that the code below it takes."""

import dataclasses
import numbers
import os
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from unsupnlp.errors import OptionError, option

Record = TypeVar("Record")

_NOUNS: dict[object, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    tuple[int, ...]: "a list of whole numbers",
}


class Keywords:
    """A method's arguments, from `locals()` on its first line. Its signature has the defaults.

    Its `self` is there as `applied`, for a `Job`.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = {**arguments, "applied": arguments.get("self")}

    def __getitem__(self, name: str) -> Any:
        return self._arguments[name]

    def pick(self, kind: type[Record], **more: Any) -> Record:
        """The dataclass `kind`, from the arguments that it has fields for. None is the default.

        A value takes its field's type, so that 1 and 1.0 save the same model file.
        """
        values = self._arguments | more
        fields = dataclasses.fields(kind)  # type: ignore[arg-type]
        given = (field for field in fields if values.get(field.name) is not None)
        return kind(
            **{each.name: _typed(each.name, values[each.name], each.type) for each in given}
        )

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Raise an error for the first of these options that is not None or False."""
        for name in names:
            if (value := self._arguments[name]) is not None and value is not False:
                raise OptionError(f"{option(name)} {reason}")

    def refuse_without_output(self, *names: str) -> None:
        """These options of `train` say how its data is written, and are no part of the model."""
        if self._arguments["output"] is None:
            self.refuse(names, f"needs {option('output')}; it is no part of the model")


def _typed(name: str, value: Any, annotation: Any) -> Any:
    is_union = isinstance(annotation, types.UnionType)
    kinds = typing.get_args(annotation) if is_union else (annotation,)
    kinds = tuple(kind for kind in kinds if kind is not types.NoneType)
    if not all(kind in _NOUNS for kind in kinds):
        return value  # data, which its reader checks
    if isinstance(value, bool | np.bool_):
        if bool in kinds:
            return bool(value)
    elif int in kinds and isinstance(value, numbers.Integral):
        return int(value)
    elif float in kinds and isinstance(value, numbers.Real):
        return float(value)
    elif str in kinds and isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    elif tuple[int, ...] in kinds and isinstance(value, Iterable) and (items := tuple(value)):
        return tuple(_typed(name, item, int) for item in items)
    expected = " or ".join(_NOUNS[kind] for kind in kinds)
    raise OptionError(f"{option(name.rstrip('_'))} is {value!r:.80}, and must be {expected}")
