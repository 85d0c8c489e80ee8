"""`unsupnlp tag`"""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.gold_tags import read_for_training
from unsupnlp.formats import OUTPUT_FORMATS
from unsupnlp.tagging.options import (
    AUTO,
    DEFAULT_SAMPLER,
    DEFAULT_TAGS,
    MAX_TAGS,
    SAMPLERS,
    STARTS,
    Options,
)

if TYPE_CHECKING:
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.formats.writer import ColumnFiller
    from unsupnlp.tagging.tagger import Tagger

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 14


def _sizes(_: click.Context, __: click.Parameter, text: str | None) -> object:
    if text is None or text == AUTO:
        return text
    try:
        sizes = tuple(map(int, text.split(",")))
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not a number, a list of them, or auto") from error
    return sizes if len(sizes) > 1 else sizes[0]


@click.command()
@shared.input_argument
@shared.output_option
@click.option(
    "--tags",
    metavar="K",
    callback=_sizes,
    help=f"How many, up to {MAX_TAGS}; or auto, to infer it; or several, as 10,17,30, to choose "
    f"by held-out likelihood.  [default: {DEFAULT_TAGS}]",
)
@click.option(
    "--dictionary", type=shared.FILE, help="Lines of word, tab and tag. The output has these tags."
)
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
    "--column",
    metavar="NAME",
    help="Where tags go, by name or number from 1.  "
    "[default: XPOS, or UPOS for a dictionary's UPOS tags]",
)
@shared.quiet_option
def tag(
    column: str | None,
    unlabelled: str | None,
    dictionary: str | None,
    confidence: bool,
    **values: Any,
) -> None:
    """Induce part-of-speech tags from raw text.

    INPUT is a file, nltk:NAME, or stdin.
    """
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    job.refuse_training_with_load(Options, "unlabelled", "dictionary")
    rivals = options.sizes if len(options.sizes) > 1 else ()
    job.check_files(inputs={"--unlabelled": unlabelled, "--dictionary": dictionary}, parts=rivals)
    job.check_scheduler()

    from unsupnlp.formats.dictionary import UPOS, read_dictionary
    from unsupnlp.formats.lines import Lines
    from unsupnlp.formats.writer import ColumnFiller
    from unsupnlp.tagging.tagger import Tagger

    tagger = None if job.load is None else Tagger.load(job.load)
    entries = None if dictionary is None else read_dictionary(Lines(dictionary, job.encoding))
    names = set(tagger.tags) if tagger else set().union(*(entries or {}).values())
    reader = job.reader(replay=tagger is None)
    usual = ("UPOS", "XPOS") if names and names <= UPOS else ("XPOS",)
    filler = ColumnFiller(reader, job.output_format, [column] if column else usual, confidence)
    if tagger is None:
        tagger = _train(job, options, reader, filler, unlabelled, entries)
        if job.save is not None:
            tagger.save(job.save)
    _apply(job, tagger, reader, filler)


def _train(
    job: shared.Job,
    options: Options,
    reader: "SentenceReader",
    filler: "ColumnFiller",
    unlabelled: str | None,
    dictionary: dict[str, list[str]] | None,
) -> "Tagger":
    from unsupnlp.tagging.ladder import train
    from unsupnlp.tagging.plan import plan

    run = job.run()
    plan(options, named=dictionary is not None)
    more = () if unlabelled is None else _unlabelled(job, unlabelled, options.max_length)
    corpus, score = read_for_training(
        job, map(filler.checked, reader), reader.name, options.max_length, more
    )
    return train(corpus, options, run, score=score, dictionary=dictionary)


def _unlabelled(job: shared.Job, path: str, max_length: int) -> Iterator["Sentence"]:
    from unsupnlp.formats.reader import SentenceReader

    tagged, too_long = job.input_format == "tagged", 0
    reader = SentenceReader(
        path, encoding=job.encoding, tokenize=job.tokenize, may_be_tagged=tagged
    )
    for sentence in reader:
        too_long += len(sentence.words) > max_length
        yield sentence
    if too_long:
        log.warning(
            "%s: sentences of over %d words, left out: %d", reader.name, max_length, too_long
        )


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
