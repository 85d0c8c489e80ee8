"""`unsupnlp convert`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.formats import OUTPUT_FORMATS

_BATCH_TOKENS = 1 << 14
_ONE_TAG_FORMATS = ("tagged", "conll", "penn")


@click.command()
@shared.input_argument
@click.option("--to", "output_format", type=click.Choice(OUTPUT_FORMATS), required=True)
@shared.output_option
@click.option(
    "--column",
    metavar="NAME",
    help="The tags to write, in a format that holds one a word.  [default: XPOS, or else UPOS]",
)
@shared.function_tags_option
@shared.reading_options
@shared.quiet_option
def convert(output_format: str, column: str | None, **values: Any) -> None:
    """Write sentences in another format."""
    from unsupnlp.formats.output import text_output
    from unsupnlp.formats.writer import SentenceWriter, converted

    if output_format not in _ONE_TAG_FORMATS:
        shared.refuse_with(f"--to {output_format}", ["column"])
    job, is_chosen = shared.bundle(shared.Job, values), column is not None
    job.check_files()
    reader = job.reader()
    with text_output(job.output) as output:
        writer = SentenceWriter(output)
        for batch in reader.batches(_BATCH_TOKENS):
            for sentence in batch:
                if sentence.words and column is not None:
                    sentence.column(column, reader.name, "--column")
                elif sentence.has("XPOS") or sentence.has("UPOS"):
                    column = "XPOS" if sentence.has("XPOS") else "UPOS"
            writer.write(
                converted(sentence, output_format, column or "XPOS", anew=is_chosen)
                for sentence in batch
            )
    writer.report()
