"""`unsupnlp depparse`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply, with_input
from unsupnlp.dependency.options import INDUCED_CLASSES, METHODS, STARTS, USES, Options
from unsupnlp.formats import DEPENDENCY_FORMATS
from unsupnlp.tagging.options import MAX_TAGS


@click.command()
@shared.input_beside_labels
@shared.output_option
@shared.labelled_options
@shared.encoder_option
@click.option(
    "--use", type=click.Choice(USES), help="The classes.  [default: by the tags that INPUT has]"
)
@click.option(
    "--tags",
    type=click.IntRange(1, MAX_TAGS),
    metavar="K",
    help=f"How many classes to induce from words.  [default: {INDUCED_CLASSES}]",
)
@click.option(
    "--rules", type=shared.READ, help="Preferences of heads, in place of the universal ones."
)
@click.option("--sampler", type=click.Choice(METHODS), help=f"[default: {Options.sampler}]")
@click.option("--init", type=click.Choice(STARTS), help=f"[default: {Options.init}]")
@click.option("--textbook", is_flag=True, help="The 2004 model, with none of our additions.")
@shared.max_length_option("sentences", "parsed", Options.max_length)
@shared.training_options
@click.option(
    "--confidence", is_flag=True, help="Put in MISC the probability that a word's labels are right."
)
@shared.load_option
@shared.reading_options
@click.option("--to", type=click.Choice(DEPENDENCY_FORMATS), help="[default: conllu]")
@shared.quiet_option
def depparse(**values: Any) -> None:
    """Give each sentence a dependency tree, with no treebank or from a few labels.

    INPUT is a file, nltk:NAME, or stdin. With --labelled and --save, it may be left out.
    """
    train_or_apply("dependency parser", with_input(values))
