"""`unsupnlp parse`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply
from unsupnlp.errors import OptionError
from unsupnlp.formats import TAGGED_FORMATS
from unsupnlp.grammar.options import (
    DECODERS,
    INDUCED_CLASSES,
    INDUCED_CYCLES,
    INDUCED_STARTS,
    MAX_INDUCED_CLASSES,
    Decoding,
)


@click.command()
@shared.input_argument
@shared.output_option
@shared.load_option
@click.option(
    "--decode", type=click.Choice(DECODERS), help="[default: max-brackets if guided, or max-rule]"
)
@click.option("--gold-tags", is_flag=True, help="Keep the input's tags: XPOS, or else UPOS.")
@shared.max_length_option("sentences", "parsed", Decoding.max_length)
@click.option("--scores", type=shared.WRITTEN, help="Write each sentence's log-probability.")
@click.option("--draw", is_flag=True, help="Draw each tree as text.")
@click.option(
    "--tags",
    type=click.IntRange(1, MAX_INDUCED_CLASSES),
    metavar="K",
    help=f"Word classes to induce.  [default: {INDUCED_CLASSES}]",
)
@click.option(
    "--cycles", type=int, metavar="N", help=f"Of split and merge.  [default: {INDUCED_CYCLES}]"
)
@click.option(
    "--init", type=click.Choice(INDUCED_STARTS), help="The first trees.  [default: spans]"
)
@shared.training_options
@shared.reading_options
@click.option(
    "--to",
    type=click.Choice(TAGGED_FORMATS),
    help="All but penn give only the tags.  [default: penn]",
)
@shared.quiet_option
def parse(**values: Any) -> None:
    """Give each sentence a constituency tree, on one line.

    With no --load, a grammar is first induced from the words of INPUT.
    """
    if values["load"] is None and values.pop("gold_tags"):
        raise OptionError("--gold-tags needs --load: an induced grammar has tags of its own")
    train_or_apply("grammar", values, induce=True)
