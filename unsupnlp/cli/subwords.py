"""`unsupnlp subwords`"""

from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import given


@click.command()
@click.argument("links", type=shared.READ)
@click.option(
    "--words",
    type=shared.READ,
    multiple=True,
    required=True,
    help="The bitext that LINKS is of. Give it twice for a source and a target file.",
)
@click.option(
    "--pieces",
    type=shared.READ,
    multiple=True,
    required=True,
    help="The same pairs in pieces, as one file or two.",
)
@shared.output_option
@click.option(
    "--lexicon", type=shared.WRITTEN, help="Write Marian's shortlist, counted over pieces."
)
@shared.encoding_option
@shared.quiet_option
def subwords(**values: Any) -> None:
    """Carry links over to SentencePiece or BPE pieces.

    The output is a line of i-j links between pieces for each pair, as Marian's guided alignment
    reads it.
    """
    unsupnlp.subwords(**given(values))
