"""`unsupnlp symmetrize`"""

from typing import Any

import click

import unsupnlp
from unsupnlp.alignment.options import HEURISTICS
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import given


@click.command()
@click.argument("forward", type=shared.READ)
@click.argument("reverse", type=shared.READ)
@click.option("--method", type=click.Choice(HEURISTICS), default=HEURISTICS[-1], show_default=True)
@shared.output_option
@shared.encoding_option
@shared.quiet_option
def symmetrize(**values: Any) -> None:
    """Join any aligner's two directions.

    Both files have a line of i-j links for each pair, with the source word first.
    """
    unsupnlp.symmetrize(**given(values))
