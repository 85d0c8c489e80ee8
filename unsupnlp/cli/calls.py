"""From a command's values to a call of the library."""

import inspect
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import click
from click.core import ParameterSource

from unsupnlp.api.kinds import class_of
from unsupnlp.cli.options import READ, WRITTEN, input_or_stdin
from unsupnlp.errors import OptionError


def given(values: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Those that have a value, of all or of the `names`. The library has the other defaults."""
    return {name: values[name] for name in names or values if values[name] is not None}


def refuse_with(option: str, names: Collection[str]) -> None:
    """Refuse any of the parameters `names` that the user gave, as `option` leaves it no meaning."""
    context = click.get_current_context()
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name in names and source is ParameterSource.COMMANDLINE:
            raise OptionError(f"{parameter.opts[0]} has no meaning with {option}")


def check_files() -> None:
    """Refuse a file of this command that cannot be written, or that the command also reads."""
    from unsupnlp.formats.output import check_outputs

    context = click.get_current_context()

    def paths(kind: click.Path) -> dict[str, str | None]:
        parameters = (each for each in context.command.params if each.type is kind)
        return {_name_of(each): context.params[each.name or ""] for each in parameters}

    check_outputs(paths(WRITTEN), paths(READ))


def _name_of(parameter: click.Parameter) -> str:
    is_option = isinstance(parameter, click.Option)
    return parameter.opts[0] if is_option else parameter.human_readable_name.strip("[]")


def with_input(values: dict[str, Any]) -> dict[str, Any]:
    """With stdin for an INPUT that is left out, unless the call only saves what labels teach."""
    if values["data"] is not None:
        return values
    context = click.get_current_context()
    writes = context.get_parameter_source("output") is ParameterSource.COMMANDLINE
    if values["labelled"] and values["save"] and not writes:
        return values | {"output": None}
    return values | {"data": input_or_stdin(context, None, None)}


def train_or_apply(
    kind: str, values: dict[str, Any], method: str = "apply", **training: Any
) -> None:
    """`train` with the command's values as keywords, or with --load, that model's `method`."""
    model_class, path = class_of(kind), values.pop("load")
    if path is None:
        model_class.train(**given(values), **training)
        return
    taken = values.keys() & inspect.signature(getattr(model_class, method)).parameters
    refuse_with("--load", values.keys() - taken - {"seed"})
    OptionError.check_range("seed", values["seed"], 0, math.inf)
    if path == "-":
        raise OptionError("--load needs a file, not -")
    check_files()
    getattr(model_class.load(path), method)(**given(values, *taken))


def print_lines(lines: Iterable[str], output: str) -> None:
    from unsupnlp.formats.output import text_output

    with text_output(output) as stream:
        stream.write_lines(lines)
