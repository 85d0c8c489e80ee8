"""`unsupnlp show`"""

import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats.printable import printable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from unsupnlp.formats.sentence import Sentence

log = logging.getLogger(__name__)

Record = TypeVar("Record")

SAMPLE_RECORDS = 20
SAMPLE_LENGTH = 80


@click.command()
@click.argument("model", type=shared.FILE)
@click.argument("inputs", metavar="[INPUT [TARGET]]", type=shared.FILE, nargs=-1)
@click.option("--html", type=shared.FILE, help="Write a report: one page that needs nothing else.")
@click.option("--trace", "curve", type=shared.FILE, help="Draw this trace in the report.")
@click.option("--word", help="Of an aligner: this word's translations.")
@click.option(
    "--pair", metavar="'A ||| B'", help="Of an aligner: draw this pair's links as a grid."
)
@shared.output_option
@shared.reading_options
@shared.quiet_option
def show(
    model: str,
    inputs: tuple[str, ...],
    html: str | None,
    curve: str | None,
    word: str | None,
    pair: str | None,
    **values: Any,
) -> None:
    """Print what a saved model has learned, or write a report of it.

    The report applies the model to the first sentences or pairs of INPUT.
    """
    from unsupnlp.formats.model_file import kind_of
    from unsupnlp.formats.output import check_outputs, text_output

    job = shared.bundle(shared.Job, values)
    if html is not None:
        shared.refuse_with("--html", ["output", "word", "pair"])
    elif inputs or curve is not None:
        raise OptionError("INPUT and --trace are for the report; name its file with --html")
    read = {
        "MODEL": model,
        "--trace": curve,
        **dict(zip(("INPUT", "TARGET"), inputs, strict=False)),
    }
    check_outputs({"-o": job.output, "--html": html}, read)
    kind = kind_of(model)
    if len(inputs) > 1 + (kind == "aligner"):
        raise OptionError("give one INPUT, or for an aligner a source and a target file")
    if kind != "aligner":
        shared.refuse_with(f"a {kind}", ["word", "pair"])
    loaded, lines = _opened(model, kind)
    if word is not None or pair is not None:
        lines = _looked_up(loaded, word, pair)
    if html is None:
        with text_output(job.output) as stream:
            return stream.write_lines(map(printable, lines))

    from unsupnlp.report.curve import training
    from unsupnlp.report.page import page
    from unsupnlp.training.trace import read_trace

    sections = [] if curve is None else [training(read_trace(curve))]
    sections += _sections(job, kind, loaded, inputs)
    with text_output(html) as stream:
        stream.write([page(os.path.basename(model), next(lines), sections)])


def _opened(path: str, kind: str) -> tuple[Any, Iterator[str]]:
    """The model, and the lines that describe it, of which the first sums it up."""
    model: Any
    if kind == "tagger":
        from unsupnlp.tagging.summary import describe
        from unsupnlp.tagging.tagger import Tagger

        return (model := Tagger.load(path)), describe(model)
    if kind == "clustering":
        from unsupnlp.tagging.clusters import Clustering

        return (model := Clustering.load(path)), model.describe()
    if kind == "aligner":
        from unsupnlp.alignment.aligner import Aligner

        return (model := Aligner.load(path)), model.describe()
    if kind == "grammar":
        from unsupnlp.grammar import saved, summary

        return (model := saved.load(path)), summary.describe(model)
    if kind == "dependency parser":
        from unsupnlp.dependency.parser import DependencyParser

        return (model := DependencyParser.load(path)), model.describe()
    if kind == "topic model":
        from unsupnlp.topics.model import TopicModel

        return (model := TopicModel.load(path)), model.describe()
    if kind == "language model":
        from unsupnlp.language_model.model import LanguageModel

        return (model := LanguageModel.load(path)), model.describe()
    raise InputError(f"{path}: this is a {kind}, and not a model that can be shown")


def _looked_up(aligner: Any, word: str | None, pair: str | None) -> Iterator[str]:
    from unsupnlp.alignment.drawing import draw_grid
    from unsupnlp.alignment.summary import describe_word
    from unsupnlp.formats.bitext import split_pair

    if word is not None:
        yield from describe_word(aligner, word)
    if pair is not None:
        try:
            sides = split_pair(pair)
        except ValueError as error:
            raise OptionError(f"--pair: {error}") from error
        yield from draw_grid(aligner, sides)


def _sections(job: shared.Job, kind: str, model: Any, inputs: Sequence[str]) -> Iterable["Element"]:
    from dataclasses import replace

    from unsupnlp.cli.depparse import classes_of
    from unsupnlp.cli.lm import reader_of
    from unsupnlp.formats.bitext import BitextReader
    from unsupnlp.report import sections

    if kind == "aligner":
        pairs = BitextReader(*inputs, encoding=job.encoding) if inputs else ()
        longest = min(SAMPLE_LENGTH, model.max_length)
        return sections.of_aligner(model, _sample(pairs, lambda pair: pair, longest))
    job = replace(job, path=inputs[0]) if inputs else job
    if inputs and kind in ("topic model", "language model"):
        job = job.as_trained(model.options)
    if kind == "topic model":
        documents = filter(None, job.documents() if inputs else ())
        return sections.of_topic_model(model, list(itertools.islice(documents, SAMPLE_RECORDS)))
    reader = None
    if inputs:
        reader = reader_of(job, model.options["unit"]) if kind == "language model" else job.reader()
    sample: list[Sentence] = _sample(reader or (), lambda each: [each.words], SAMPLE_LENGTH)
    words = [sentence.words for sentence in sample]
    if kind == "dependency parser":
        tagger = model.tagger
        classes = classes_of(model, tagger, sample, reader.name) if reader else []
        return sections.of_dependency_parser(model, words, classes, tagger)
    by_kind: dict[str, Callable[..., Iterable[Element]]] = {
        "tagger": sections.of_tagger,
        "clustering": sections.of_clustering,
        "grammar": sections.of_grammar,
        "language model": sections.of_language_model,
    }
    return by_kind[kind](model, words)


def _sample(
    records: Iterable[Record], sides: Callable[[Record], Iterable[Sequence[str]]], longest: int
) -> list[Record]:
    """The first records that are short enough to draw."""
    too_long = 0

    def fits(record: Record) -> bool:
        nonlocal too_long
        lengths = list(map(len, sides(record)))
        too_long += max(lengths) > longest
        return min(lengths) > 0 and max(lengths) <= longest

    sample = list(itertools.islice(filter(fits, records), SAMPLE_RECORDS))
    if records and not sample:
        log.warning("INPUT has nothing to draw")
    if too_long:
        log.warning("sentences of over %d words, left out of the sample: %d", longest, too_long)
    return sample
