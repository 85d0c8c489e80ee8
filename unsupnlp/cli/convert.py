"""`unsupnlp convert`"""

from typing import Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.formats import OUTPUT_FORMATS

_BATCH_TOKENS = 1 << 14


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

    job = shared.bundle(shared.Job, values)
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
            writer.write(converted(sentence, output_format, column or "XPOS") for sentence in batch)
    writer.report()
