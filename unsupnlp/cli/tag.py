"""`unsupnlp tag`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply, with_input
from unsupnlp.formats import TAGGED_FORMATS
from unsupnlp.tagging.options import (
    AUTO,
    DEFAULT_SAMPLER,
    DEFAULT_TAGS,
    MAX_TAGS,
    SAMPLERS,
    STARTS,
    Options,
)


def _sizes(_: click.Context, __: click.Parameter, text: str | None) -> object:
    if text is None or text == AUTO:
        return text
    try:
        sizes = tuple(map(int, text.split(",")))
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not a number, a list of them, or auto") from error
    return sizes if len(sizes) > 1 else sizes[0]


@click.command()
@shared.input_beside_labels
@shared.output_option
@shared.labelled_options
@shared.encoder_option
@click.option(
    "--tags",
    metavar="K",
    callback=_sizes,
    help=f"How many, up to {MAX_TAGS}; or auto, to infer it; or several, as 10,17,30, to choose "
    f"by held-out likelihood.  [default: {DEFAULT_TAGS}]",
)
@click.option(
    "--sampler",
    type=click.Choice(SAMPLERS),
    help=f"How the last stage is fitted.  [default: {DEFAULT_SAMPLER}]",
)
@click.option(
    "--init", type=click.Choice(STARTS), help="What the last stage starts from.  [default: merge]"
)
@click.option("--alpha", type=float, help="Fix the prior of transitions.  [default: inferred]")
@click.option("--beta", type=float, help="Fix the prior of emissions.  [default: inferred]")
@click.option("--anneal", type=float, metavar="T", help="Cool the last stage from T down to 1.")
@shared.max_length_option("sentences", "tagged", Options.max_length)
@shared.training_options
@shared.gold_column_option
@click.option("--confidence", is_flag=True, help="Put each tag's posterior in MISC.")
@shared.load_option
@shared.reading_options
@click.option(
    "--to",
    type=click.Choice(TAGGED_FORMATS),
    help="[default: conllu for text, and else the input's format]",
)
@click.option(
    "--column",
    metavar="NAME",
    help="Where tags go, and what --labelled teaches, by name or number from 1.  "
    "[default: UPOS for universal tags, and else XPOS]",
)
@shared.quiet_option
def tag(**values: Any) -> None:
    """Induce part-of-speech tags from raw text, or learn them from a few labels.

    INPUT is a file, nltk:NAME, or stdin. With --labelled and --save, it may be left out.
    """
    train_or_apply("tagger", with_input(values))
