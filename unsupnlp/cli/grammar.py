"""`unsupnlp grammar`"""

from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import check_files, given
from unsupnlp.errors import OptionError
from unsupnlp.grammar.options import DEFAULT_CYCLES, GUIDED_GRAMMARS, MODELS


@click.command()
@shared.input_argument
@click.option("-o", "--output", type=shared.WRITTEN, help="The same as --save.")
@click.option(
    "--model",
    type=click.Choice(MODELS),
    help=f"With a classifier of spans, without, or of fragments.  [default: {MODELS[0]}]",
)
@click.option(
    "--cycles",
    type=int,
    metavar="N",
    help=f"Of split and merge.  [default: {DEFAULT_CYCLES}, or fewer for few trees; 0 for tsg]",
)
@click.option(
    "--merge", type=float, metavar="SHARE", help="Of each cycle's splits, to undo.  [default: 0.5]"
)
@click.option(
    "--grammars",
    type=int,
    metavar="N",
    help=f"Train so many; parse uses their product.  [default: {GUIDED_GRAMMARS} if guided, or 1]",
)
@click.option("--unlabelled", type=shared.READ, help="Text from which to learn more words.")
@click.option(
    "--dev", type=shared.READ, help="Held-out trees, to stop iterating and choose the cycle."
)
@shared.function_tags_option
@click.option(
    "--init", type=click.Choice(["treebank"]), help="Splits start from the treebank's grammar."
)
@shared.training_options
@click.option(
    "--from", type=click.Choice(["penn"]), expose_value=False, help="INPUT is always trees."
)
@shared.encoding_option
@shared.quiet_option
def grammar(**values: Any) -> None:
    """Learn a latent-variable grammar from a treebank.

    INPUT is a file or a folder of Penn trees.
    """
    output, save = values.pop("output"), values.pop("save")
    if (save and output) or "-" in (save, output) or not (save or output or values["trace"]):
        raise OptionError("name one file for the grammar, with --save or -o")
    check_files()
    unsupnlp.Parser.train(**given(values), save=save or output, induce=False)
