"""`unsupnlp lm`"""

import os
from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply
from unsupnlp.language_model.options import MODELS, STARTS, UNITS, Options


def _input(context: click.Context, parameter: click.Parameter, path: str | None) -> str:
    """To export a kept model takes no text."""
    exports = all(isinstance(context.params.get(name), str) for name in ("load", "arpa"))
    if path is None and exports and shared.at_terminal():
        return os.devnull
    return shared.input_or_stdin(context, parameter, path)


@click.command()
@click.argument("data", metavar="[INPUT]", type=shared.READ, required=False, callback=_input)
@shared.output_option
@click.option(
    "--order", type=int, metavar="N", help=f"The longest n-gram.  [default: {Options.order}]"
)
@click.option("--unit", type=click.Choice(UNITS), help=f"[default: {Options.unit}]")
@click.option(
    "--model", type=click.Choice(MODELS), help=f"The last stage.  [default: {MODELS[-1]}]"
)
@click.option("--init", type=click.Choice(STARTS), help=f"[default: {STARTS[0]}]")
@shared.training_options
@shared.load_option
@click.option("--arpa", type=shared.WRITTEN, help="Write the model as an ARPA file.")
@shared.line_options
@shared.encoding_option
@shared.quiet_option
def lm(**values: Any) -> None:
    """Learn an n-gram language model, and write each line's log10 probability."""
    train_or_apply("language model", values)
