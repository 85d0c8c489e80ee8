"""`unsupnlp tag`"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.gold_tags import read_for_training
from unsupnlp.formats import OUTPUT_FORMATS
from unsupnlp.tagging.options import DEFAULT_SAMPLER, MAX_TAGS, SAMPLERS, STARTS, Options

if TYPE_CHECKING:
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.formats.writer import ColumnFiller
    from unsupnlp.tagging.tagger import Tagger

_BATCH_TOKENS = 1 << 14


@click.command()
@shared.input_argument
@shared.output_option
@click.option("--tags", type=int, metavar="K", help=f"Up to {MAX_TAGS}.  [default: {Options.tags}]")
@click.option(
    "--sampler",
    type=click.Choice(SAMPLERS),
    help=f"How the last stage is fitted.  [default: {DEFAULT_SAMPLER}]",
)
@click.option(
    "--init", type=click.Choice(STARTS), help="What the last stage starts from.  [default: lexicon]"
)
@click.option("--alpha", type=float, help="Fix the prior of transitions.  [default: inferred]")
@click.option("--beta", type=float, help="Fix the prior of emissions.  [default: inferred]")
@click.option("--anneal", type=float, metavar="T", help="Cool the last stage from T down to 1.")
@shared.max_length_option("sentences", "tagged", Options.max_length)
@shared.training_options
@shared.gold_column_option
@click.option("--unlabelled", type=shared.FILE, help="More text to learn from, not to be written.")
@click.option("--confidence", is_flag=True, help="Put each tag's posterior in MISC.")
@shared.load_option
@shared.reading_options
@click.option(
    "--to",
    "output_format",
    type=click.Choice([name for name in OUTPUT_FORMATS if name != "text"]),
    help="[default: conllu for text, and else the input's format]",
)
@click.option(
    "--column", default="XPOS", metavar="NAME", help="Where tags go, by name or number from 1."
)
@shared.quiet_option
def tag(column: str, unlabelled: str | None, confidence: bool, **values: Any) -> None:
    """Induce part-of-speech tags from raw text.

    INPUT is a file, nltk:NAME, or stdin. Tags go in XPOS unless --column says otherwise.
    """
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    job.refuse_training_with_load(Options, "unlabelled")
    job.check_files(inputs={"--unlabelled": unlabelled})

    from unsupnlp.formats.writer import ColumnFiller
    from unsupnlp.tagging.tagger import Tagger

    tagger = None if job.load is None else Tagger.load(job.load)
    reader = job.reader(replay=tagger is None)
    filler = ColumnFiller(reader, job.output_format, column, confidence)
    if tagger is None:
        tagger = _train(job, options, reader, filler, unlabelled)
        if job.save is not None:
            tagger.save(job.save)
    _apply(job, tagger, reader, filler)


def _train(
    job: shared.Job,
    options: Options,
    reader: "SentenceReader",
    filler: "ColumnFiller",
    unlabelled: str | None,
) -> "Tagger":
    from unsupnlp.tagging.ladder import plan, train

    run = job.run()
    plan(options)
    more = () if unlabelled is None else replace(job, path=unlabelled, input_format=None).reader()
    corpus, score = read_for_training(
        job, map(filler.checked, reader), reader.name, options.max_length, more
    )
    return train(corpus, options, run, score)


def _apply(
    job: shared.Job, tagger: "Tagger", reader: "SentenceReader", filler: "ColumnFiller"
) -> None:
    from unsupnlp.formats.output import text_output
    from unsupnlp.formats.writer import SentenceWriter
    from unsupnlp.training import Workers

    def work(batch: list["Sentence"]) -> list["Sentence"]:
        found = tagger.tag_with_confidence([sentence.words for sentence in batch])
        return list(map(filler.filled, batch, *found))

    too_long = 0
    with text_output(job.output) as output, Workers(job.threads) as workers:
        writer = SentenceWriter(output)
        for batch in workers.stream(work, reader.batches(_BATCH_TOKENS), reader.would_wait):
            writer.write(batch)
            too_long += sum(len(sentence.words) > tagger.max_length for sentence in batch)
    writer.report()
    job.report_long("sentences", "tagged", tagger.max_length, too_long)
