"""`unsupnlp show`"""

import os
from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import check_files, given, print_lines, refuse_with
from unsupnlp.errors import OptionError
from unsupnlp.formats.printable import printable
from unsupnlp.formats.rows import row_lines


@click.command()
@click.argument("model", type=shared.READ)
@click.argument("data", metavar="[INPUT]", type=shared.READ, required=False)
@click.argument("target", type=shared.READ, required=False)
@click.option(
    "--html", type=shared.WRITTEN, help="Write a report: one page that needs nothing else."
)
@click.option("--trace", type=shared.READ, help="Draw this trace in the report.")
@click.option("--word", help="Of an aligner: this word's translations.")
@click.option(
    "--pair", metavar="'A ||| B'", help="Of an aligner: draw this pair's links as a grid."
)
@click.option("--to", type=click.Choice(("tsv", "json")), help="Write the summary as rows of data.")
@shared.output_option
@shared.from_option
@shared.fields_option
@shared.tokenize_option
@shared.word_characters_option
@shared.keep_lines_option
@shared.encoding_option
@shared.quiet_option
def show(**values: Any) -> None:
    """Print what a saved model has learned, or write a report of it.

    The report applies the model to the first sentences or pairs of INPUT.
    """
    if values["html"] is not None:
        refuse_with("--html", ["output", "word", "pair", "to"])
    elif values["data"] is not None or values["trace"] is not None:
        raise OptionError("INPUT and --trace are for the report; name its file with --html")
    if values["to"] is not None:
        refuse_with("--to", ["word", "pair"])
    check_files()
    model = unsupnlp.load(values["model"])
    if not hasattr(model, "describe_pair"):
        if values["target"] is not None:
            raise OptionError("give one INPUT, or for an aligner a source and a target file")
        refuse_with(f"a {model.kind}", ["word", "pair"])

    if values["html"] is not None:
        keywords = given(values, *values.keys() - {"model", "html", "output"})
        page = model.report(**keywords, title=os.path.basename(values["model"]))
        print_lines([page.removesuffix("\n")], values["html"])
    elif values["to"] is not None:
        print_lines(row_lines(model.summary(), values["to"]), values["output"])
    else:
        lines = [] if values["word"] is None else model.describe_word(values["word"])
        lines += [] if values["pair"] is None else model.describe_pair(values["pair"])
        print_lines(map(printable, lines or model.describe()), values["output"])
