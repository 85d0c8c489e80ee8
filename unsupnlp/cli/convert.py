"""`unsupnlp convert`"""

from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import given
from unsupnlp.formats import OUTPUT_FORMATS


@click.command()
@shared.input_argument
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), required=True)
@shared.output_option
@click.option(
    "--column",
    metavar="NAME",
    help="The tags to write, in a format that holds one a word.  [default: XPOS, or else UPOS]",
)
@shared.function_tags_option
@shared.reading_options
@shared.quiet_option
def convert(**values: Any) -> None:
    """Write sentences in another format."""
    unsupnlp.convert(**given(values))
