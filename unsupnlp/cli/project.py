"""`unsupnlp project`"""

from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import given
from unsupnlp.formats import SPAN_FORMATS


@click.command()
@shared.input_argument
@click.argument("target", type=shared.READ, required=False)
@click.option(
    "--source",
    type=shared.READ,
    help="A kept model that labels the source side, or that side as CoNLL-U.",
)
@click.option("--spans", is_flag=True, help="Carry each record's `spans`, and inline tags.")
@click.option(
    "--aligner", type=shared.READ, metavar="MODEL", help="With --spans: a kept aligner to use."
)
@click.option(
    "--to",
    type=click.Choice(SPAN_FORMATS),
    help="With --spans.  [default: jsonl for records, and else text]",
)
@click.option("--links", type=shared.READ, help="Each pair's i-j links.  [default: it aligns them]")
@shared.encoder_option
@shared.output_option
@shared.threads_option
@shared.fields_option
@shared.tokenize_option
@shared.word_characters_option
@shared.encoding_option
@shared.quiet_option
def project(**values: Any) -> None:
    """Carry tags and trees, or spans, to a translation.

    Each line of INPUT is `source ||| target`, or two columns with a tab between, raw or tokenised.
    With TARGET, INPUT holds the source side alone. The output is the target side as partly labelled
    CoNLL-U, which `tag` and `depparse` learn from with --labelled. With --spans, it is the target
    text with the source's inline tags, or each record with its `target_spans`.
    """
    unsupnlp.project(**given(values))
