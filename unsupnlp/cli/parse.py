"""`unsupnlp parse`"""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.classes import PART, induce_classes
from unsupnlp.cli.grammar import f1_on, read_trees
from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats import OUTPUT_FORMATS
from unsupnlp.grammar.options import (
    DECODERS,
    INDUCED_CLASSES,
    INDUCED_CYCLES,
    MAX_INDUCED_CLASSES,
    Decoding,
    Options,
)

if TYPE_CHECKING:
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.grammar.parser import Parse, Parser

log = logging.getLogger(__name__)

_BATCH_TOKENS = 600


@click.command()
@shared.input_argument
@shared.output_option
@shared.load_option
@click.option("--decode", type=click.Choice(DECODERS), help=f"[default: {Decoding.decode}]")
@click.option("--gold-tags", is_flag=True, help="Keep the input's tags: XPOS, or else UPOS.")
@shared.max_length_option("sentences", "parsed", Decoding.max_length)
@click.option("--scores", type=shared.FILE, help="Write each sentence's log-probability.")
@click.option("--draw", is_flag=True, help="Draw each tree as text.")
@click.option(
    "--tags",
    type=click.IntRange(1, MAX_INDUCED_CLASSES),
    metavar="K",
    help=f"Word classes to induce.  [default: {INDUCED_CLASSES}]",
)
@click.option(
    "--cycles", type=int, metavar="N", help=f"Of split and merge.  [default: {INDUCED_CYCLES}]"
)
@click.option(
    "--init", type=click.Choice(("chunks", "branching")), help="The first trees.  [default: chunks]"
)
@shared.training_options
@shared.reading_options
@click.option(
    "--to",
    "output_format",
    type=click.Choice([name for name in OUTPUT_FORMATS if name != "text"]),
    help="All but penn give only the tags.  [default: penn]",
)
@shared.quiet_option
def parse(gold_tags: bool, scores: str | None, draw: bool, **values: Any) -> None:
    """Give each sentence a constituency tree, on one line.

    With no --load, a grammar is first induced from the words of INPUT.
    """
    job, decoding = shared.bundle(shared.Job, values), shared.bundle(Decoding, values)
    if draw:
        shared.refuse_with("--draw", ["output_format"])
    if gold_tags and job.load is None:
        raise OptionError("--gold-tags needs --load: an induced grammar has tags of its own")
    job.refuse_training_with_load(Options, "tags")
    job.check_files({"--scores": scores}, parts=[PART])
    job.check_scheduler(spreads_shards=True)
    if values["cycles"] is None and values["schedule"] is None:
        values["cycles"] = INDUCED_CYCLES
    options = shared.bundle(Options, values)

    from unsupnlp.grammar import saved

    parser = None if job.load is None else saved.load(job.load)
    reader = job.reader(replay=parser is None)
    if parser is None:
        chunks = values["init"] != "branching"
        parser = _induce(
            job, options, reader, decoding.max_length, values["tags"] or INDUCED_CLASSES, chunks
        )
        if job.save is not None:
            saved.save(parser, job.save)
    _apply(job, parser, decoding, reader, gold_tags, scores, draw)


def _induce(
    job: shared.Job,
    options: Options,
    reader: "SentenceReader",
    longest: int,
    classes: int,
    chunks: bool,
) -> "Parser":
    from unsupnlp.corpus import Corpus
    from unsupnlp.grammar.brackets import induced_trees
    from unsupnlp.grammar.ladder import plan, train

    run, gold = job.run(), read_trees(job, job.gold)
    plan(options)
    corpus = Corpus.encode(each.words for each in shared.trained(reader, longest, reader.name))
    tagger, run = induce_classes(corpus, classes, run)
    trees = induced_trees(corpus, tagger.label(corpus), chunks)
    return train(trees, options, run, name=reader.name, score=f1_on(gold, labelled=False))


def _tags_of(sentence: "Sentence", name: str) -> Sequence[str]:
    for column in ("XPOS", "UPOS"):
        if sentence.has(column):
            return sentence.columns[column]
    if sentence.words:
        raise InputError.at(
            name, sentence.line, "--gold-tags needs tags, and this sentence has none"
        )
    return ()


def _apply(
    job: shared.Job,
    parser: "Parser",
    decoding: Decoding,
    reader: "SentenceReader",
    gold_tags: bool,
    scores: str | None,
    draw: bool,
) -> None:
    from unsupnlp.formats.nltk_trees import drawing
    from unsupnlp.formats.output import text_output
    from unsupnlp.formats.writer import ColumnFiller, SentenceWriter

    name = reader.name  # what goes to a cluster must not hold an open file

    def work(batch: list["Sentence"]) -> tuple[list["Sentence"], list["Parse"]]:
        tags = [_tags_of(sentence, name) for sentence in batch] if gold_tags else None
        return batch, parser.parse([sentence.words for sentence in batch], decoding, tags)

    filler = ColumnFiller(reader, job.output_format, ["XPOS"])
    longest, too_long, failed = parser.longest(decoding), 0, 0
    with ExitStack() as stack:
        output = stack.enter_context(text_output(job.output))
        score_file = None if scores is None else stack.enter_context(text_output(scores))
        workers, writer = stack.enter_context(job.run().workers()), SentenceWriter(output)
        for batch, parses in workers.stream(work, reader.batches(_BATCH_TOKENS), reader.would_wait):
            if score_file is not None:
                score_file.write_lines(f"{each.log_probability:.4f}" for each in parses)
            trees = (s.parsed(p.tags, p.brackets) for s, p in zip(batch, parses, strict=True))
            if draw:
                output.write(map(drawing, trees))
            elif job.output_format in (None, "penn"):
                writer.write(trees)
            else:
                writer.write(map(filler.filled, batch, (parse.tags for parse in parses)))
            too_long += sum(len(sentence.words) > longest for sentence in batch)
            failed += sum(parse.failed for parse in parses)
    writer.report()
    job.report_long("sentences", "parsed", longest, too_long)
    if failed:
        log.warning("sentences that the grammar cannot parse, which have flat trees: %d", failed)
