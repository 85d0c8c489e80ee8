"""`unsupnlp cluster`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply
from unsupnlp.tagging.cluster_options import (
    DEFAULT_CLASSES,
    MAX_CLASSES,
    METHODS,
    STARTS,
    ClusterOptions,
)


@click.command()
@shared.input_argument
@shared.output_option
@click.option(
    "--classes",
    type=int,
    metavar="K",
    help=f"Up to {MAX_CLASSES}.  [default: {DEFAULT_CLASSES}, or fewer in a small text]",
)
@click.option("--method", type=click.Choice(METHODS), help=f"[default: {ClusterOptions.method}]")
@click.option(
    "--init", type=click.Choice(STARTS), help="[default: frequency, or for brown its own]"
)
@shared.training_options
@shared.gold_column_option
@shared.load_option
@shared.reading_options
@shared.quiet_option
def cluster(**values: Any) -> None:
    """Give each distinct word a class, from its neighbours.

    The exchange method writes lines of word and class, as mkcls does. The brown method writes
    lines of path, word and count, as brown-cluster does.
    """
    train_or_apply("clustering", values)
