"""`unsupnlp depparse`"""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.classes import PART, induce_classes
from unsupnlp.dependency.options import INDUCED_CLASSES, METHODS, STARTS, USES, Options
from unsupnlp.errors import InputError, OptionError
from unsupnlp.tagging.options import MAX_TAGS

if TYPE_CHECKING:
    from unsupnlp.dependency.parser import DependencyParser
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.tagging.tagger import Tagger

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 13


@click.command()
@shared.input_argument
@shared.output_option
@click.option(
    "--use", type=click.Choice(USES), help="The classes.  [default: the first that INPUT has]"
)
@click.option(
    "--tags",
    type=click.IntRange(1, MAX_TAGS - 1),
    metavar="K",
    help=f"How many classes to induce from words.  [default: {INDUCED_CLASSES}]",
)
@click.option(
    "--rules", type=shared.FILE, help="Preferences of heads, in place of the universal ones."
)
@click.option("--sampler", type=click.Choice(METHODS), help=f"[default: {Options.sampler}]")
@click.option("--init", type=click.Choice(STARTS), help=f"[default: {Options.init}]")
@click.option("--textbook", is_flag=True, help="The 2004 model, with none of our additions.")
@shared.max_length_option("sentences", "parsed", Options.max_length)
@shared.training_options
@shared.load_option
@shared.reading_options
@click.option(
    "--to", "output_format", type=click.Choice(("conllu", "conllx")), help="[default: conllu]"
)
@shared.quiet_option
def depparse(tags: int | None, rules: str | None, **values: Any) -> None:
    """Induce a dependency tree for each sentence, with no treebank."""
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    job.refuse_training_with_load(Options, "tags", "rules")
    job.check_files(inputs={"--rules": rules}, parts=[PART])
    job.check_scheduler()

    from unsupnlp.dependency.parser import DependencyParser

    parser = None if job.load is None else DependencyParser.load(job.load)
    reader = job.reader(replay=parser is None)
    if parser is None:
        parser = _train(job, options, reader, tags, rules)
        if job.save is not None:
            parser.save(job.save)
    _apply(job, parser, reader)


def _train(
    job: shared.Job,
    options: Options,
    reader: "SentenceReader",
    count: int | None,
    rules: str | None,
) -> "DependencyParser":
    from unsupnlp.corpus import Corpus, Encoder
    from unsupnlp.dependency.ladder import plan, train
    from unsupnlp.dependency.rules import read_rules
    from unsupnlp.dependency.units import Tagged
    from unsupnlp.formats.lines import Lines
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.writer import with_heads
    from unsupnlp.scoring.gold import paired
    from unsupnlp.scoring.heads import HeadCounts, heads_of

    run, tagger = job.run(), None
    plan(options)
    preferences = None if rules is None else read_rules(Lines(rules), rules)
    gold = (
        []
        if job.gold is None
        else [s for s in SentenceReader(job.gold, encoding=job.encoding) if s.words]
    )
    gold_heads = [heads_of(sentence, str(job.gold)) for sentence in gold]
    sentences = (sentence for sentence in reader if sentence.words)
    scored = list(itertools.islice(sentences, len(gold)))
    if job.gold is not None:
        list(paired(gold, scored, (job.gold, reader.name)))
    first = list(itertools.islice(sentences, 0 if scored else 1))
    for sentence in (scored + first)[:1]:  # if it has no place for a tree, fail before training
        with_heads(sentence, job.output_format or "conllu", [], None)
    columns = {column: Encoder() for column in ("FORM", "UPOS", "XPOS")}
    for sentence in shared.trained(
        itertools.chain(scored, first, sentences), options.max_length, reader.name
    ):
        for column, encoder in columns.items():
            encoder.add(sentence.columns.get(column, ()))
    words, upos, xpos = (encoder.corpus() for encoder in columns.values())
    present = {use: c for use, c in (("upos", upos), ("xpos", xpos)) if set(c.words) - {"_"}}
    use = options.use or next(iter(present), "words")
    log.info(
        "%s: using %s",
        reader.name,
        "classes induced from its words" if use == "words" else use.upper(),
    )
    if use == "words":
        if rules is not None:
            raise OptionError("--rules names classes, and those induced from words have no names")
        tagger, run = induce_classes(words, count or INDUCED_CLASSES, run)
        present[use] = Corpus.numbered(tagger.tags, tagger.label(words), words.offsets)
    elif count is not None:
        raise OptionError("--tags is for --use words")
    elif use not in present:
        raise InputError(f"{reader.name}: it has no {use.upper()}; --use words needs none")

    name = reader.name  # what goes to a cluster must not hold an open file

    def score(parser: "DependencyParser") -> dict[str, float]:
        counts, classes = HeadCounts(), classes_of(parser, tagger, scored, name)
        heads = parser.parse([sentence.words for sentence in scored], classes)
        for each in zip(gold, gold_heads, heads, strict=True):
            counts.add(*each)
        return {"score": counts.scores()["uas"]}

    options = dataclasses.replace(options, use=use)
    text = Tagged(words, present[use])
    return train(
        text, options, run, rules=preferences, tagger=tagger, score=score if gold else None
    )


def classes_of(
    parser: "DependencyParser", tagger: "Tagger | None", batch: list["Sentence"], name: str
) -> Sequence[Sequence[str]]:
    if tagger is not None:
        return tagger.tag([sentence.words for sentence in batch])
    column = (parser.options["use"] or "xpos").upper()
    for sentence in filter(lambda sentence: sentence.words, batch):
        if column not in sentence.columns or not (
            sentence.has(column) or "_" in parser.units.classes
        ):
            cause = f"the model uses {column}, and this sentence has none"
            raise InputError.at(name, sentence.line, cause)
    return [sentence.columns.get(column, ()) for sentence in batch]


def _apply(job: shared.Job, parser: "DependencyParser", reader: "SentenceReader") -> None:
    from unsupnlp.formats.output import text_output
    from unsupnlp.formats.writer import SentenceWriter, with_heads
    from unsupnlp.training import Workers

    tagger = parser.tagger

    def work(batch: list["Sentence"]) -> list["Sentence"]:
        classes = classes_of(parser, tagger, batch, reader.name)
        heads = parser.parse([sentence.words for sentence in batch], classes)
        formats = itertools.repeat(job.output_format or "conllu")
        return list(
            map(with_heads, batch, formats, heads, classes if tagger else itertools.repeat(None))
        )

    too_long = 0
    with text_output(job.output) as output, Workers(job.threads) as workers:
        writer = SentenceWriter(output)
        for batch in workers.stream(work, reader.batches(_BATCH_TOKENS), reader.would_wait):
            writer.write(batch)
            too_long += sum(len(sentence.words) > parser.max_length for sentence in batch)
    job.report_long("sentences", "parsed", parser.max_length, too_long)
