"""Records of JSON Lines, or dicts in memory, and the texts in their fields."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from unsupnlp.errors import InputError, option
from unsupnlp.formats.reading import Field
from unsupnlp.formats.sources import Items
from unsupnlp.formats.surrogates import surrogate_fault


def with_records_as_json(items: Items, fields: Sequence[Field], replay: bool) -> Items:
    """Records in memory, such as dicts, are read as JSON Lines."""
    if not isinstance(items.first, Mapping):
        return items
    if not fields:
        raise InputError(f"{items.name}: these are records; {option('field')} names their text")
    lines = (json.dumps(dict(record), default=str) for record in items)
    return Items(lines, items.name, replay)


def read_record(line: str, fields: Sequence[Field]) -> tuple[Any, list[str]]:
    """A line of JSON, and the texts of these fields. A ValueError says why it has none."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"this is not a line of JSON ({error.msg}); each record needs its own line"
        raise ValueError(cause) from error
    except RecursionError as error:
        raise ValueError(str(error)) from error
    cells = [text_in(record, field) for field in fields]
    if any("\0" in cell for cell in cells):
        raise ValueError("a field has a NUL, which no text has")
    if fault := surrogate_fault(" ".join(cells)):
        raise ValueError(fault)
    return record, cells


def text_in(record: Any, field: Field) -> str:
    """A field of a JSON record: by its key, a path such as `translation.en`, or its number."""
    keys = [field] if isinstance(field, int) or _has(record, field) else field.split(".")
    value = record
    for key in keys:
        if _has(value, str(key)):
            value = value[str(key)]
        elif isinstance(key, int) and isinstance(value, Mapping | list) and key <= len(value):
            value = list(value.values() if isinstance(value, Mapping) else value)[key - 1]
        else:
            known = ", ".join(map(repr, list(value)[:12])) if isinstance(value, Mapping) else "none"
            raise ValueError(f"this record has no field {field!r}; it has {known}")
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return " ".join(value)
    if isinstance(value, Mapping | list):
        raise ValueError(f"the field {field!r} is no text; one inside it is named as in a.b")
    return "" if value is None or value != value else str(value)  # pandas has NaN


def _has(record: Any, key: str) -> bool:
    return isinstance(record, Mapping) and key in record
