"""`unsupnlp topics`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply
from unsupnlp.topics.options import DEFAULT_CLASSES, DEFAULT_TOPICS, MODELS, SAMPLERS, STARTS


@click.command()
@shared.input_argument
@shared.output_option
@click.option(
    "--topics",
    type=int,
    metavar="K",
    help=f"For hdp, how many to start from.  [default: {DEFAULT_TOPICS}, or by the text's size]",
)
@click.option("--model", type=click.Choice(MODELS), help="[default: lda]")
@click.option("--sampler", type=click.Choice(SAMPLERS), help="Of lda.  [default: collapsed]")
@click.option("--init", type=click.Choice(STARTS), help="[default: documents]")
@click.option(
    "--alpha", type=float, help="Fix each topic's prior in a document.  [default: learned]"
)
@click.option("--beta", type=float, help="Fix each word's prior in a topic.  [default: learned]")
@click.option(
    "--classes",
    type=int,
    metavar="K",
    help=f"Of the syntax model.  [default: {DEFAULT_CLASSES}, or by the text's size]",
)
@click.option("--min-count", type=int, metavar="N", help="Leave out rarer words.  [default: 1]")
@click.option("--stop-words", type=shared.READ, help="Leave out the words of this file.")
@click.option("--graph", type=shared.READ, help="Lines of word<TAB>word. Near words share mass.")
@click.option(
    "--damping", type=float, metavar="X", help="Of a step in the graph, 0 to 1.  [default: learned]"
)
@click.option("--chunk", type=int, metavar="N", help="Cut documents into pieces of so many words.")
@click.option("--ids", is_flag=True, help="Write a header, and each row's file name or number.")
@click.option("--id-field", metavar="NAME", help="As --ids, with this field of a table.")
@shared.training_options
@shared.load_option
@shared.line_options
@shared.encoding_option
@shared.quiet_option
def topics(**values: Any) -> None:
    """Learn topics, and write each document's proportions of them.

    INPUT has a document on each line, or is a folder with one in each file.
    """
    train_or_apply("topic model", values)
