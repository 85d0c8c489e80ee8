"""From a user's trees or text to a parser, and from a parser to trees in any of their formats."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import TAGGED_FORMATS
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column, Lists
from unsupnlp.formats.conversion import TagPlace
from unsupnlp.formats.nltk_trees import drawing
from unsupnlp.formats.output import text_output
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data
from unsupnlp.formats.writer import SentenceWriter
from unsupnlp.grammar.options import (
    GUIDED,
    INDUCED_CYCLES,
    MAX_LENGTH,
    SPANS,
    SPLIT_MERGE,
    Decoding,
    Induction,
    Options,
)
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.parses import Parse
from unsupnlp.model import Job, Keywords, LengthLimit
from unsupnlp.model.mismatch import WordCheck, check_tags, sampled
from unsupnlp.scoring.trees import BracketCounts, SpanScores, check_trees
from unsupnlp.tagging.word_classes import CLASSES_PART, induce_classes
from unsupnlp.training import Workers

if TYPE_CHECKING:
    from unsupnlp.grammar.ladder import Judge

log = logging.getLogger(__name__)

_BATCH_TREES = 50
_FOR_TEXT = "output", "tags", "decode", "max_length", "scores", "draw", "to"


@dataclass(frozen=True)
class Outputs:
    """How trees are written, and whether they keep the input's tags."""

    to: str | None = None
    draw: bool = False
    scores: str | None = None
    gold_tags: bool = False

    def __post_init__(self) -> None:
        OptionError.check_choice("to", self.to, TAGGED_FORMATS)
        if self.draw and self.to is not None:
            raise OptionError(f"{option('to')} has no meaning with {option('draw', True)}")


def train(keywords: Keywords) -> Parser:
    """From trees if the data has them, and else from its words, unless `induce` says which."""
    data, induce = keywords["data"], keywords["induce"]
    options, outputs = keywords.pick(Options), keywords.pick(Outputs)
    job = keywords.pick(Job, trains=True)
    inputs = {name: keywords[name] for name in ("data", "gold", "dev", "unlabelled")}
    parts = [] if induce is False else [CLASSES_PART]
    job.check(inputs, {"scores": outputs.scores}, parts=parts, spreads_shards=True)
    reader = job.replaced(from_="penn" if induce is False else job.from_).sentences(data)
    if induce is None and (induce := reader.format != "penn"):
        log.warning("%s: it has no Penn trees, so a grammar is induced from its words", reader.name)
    if induce:
        keywords.refuse(
            ["model", "dev", "unlabelled"], "is for a treebank; these trees are induced"
        )
        options = replace(options, model=SPLIT_MERGE)
        keywords.refuse_without_output("decode", "scores", "draw", "to")
        return _induced(reader, keywords, options, outputs, job)
    keywords.refuse(_FOR_TEXT, f"is for {option('induce', True)}, and not for a treebank")
    OptionError.check_choice("init", keywords["init"], ["treebank"])
    if options.model != GUIDED:
        keywords.refuse(["unlabelled"], f"has no meaning with {option('model', options.model)}")
    return _from_trees(reader, keywords, options, job)


def _from_trees(reader: SentenceReader, keywords: Keywords, options: Options, job: Job) -> Parser:
    from unsupnlp.grammar import ladder

    _, last_iterations, _ = ladder.plan(options)[-1]
    if not last_iterations:
        keywords.refuse(["unlabelled"], f"has no meaning with no iteration of {SPANS}")
    check_trees(reader)
    held_out = _trees(keywords["dev"], "<dev>", job)
    parser = ladder.train(
        reader,
        options,
        job.run,
        name=reader.name,
        held_out=held_out,
        unlabelled=_more_text(keywords["unlabelled"], job),
        judge=_f1_on(held_out),
        score=_f1_on(_trees(keywords["gold"], "<gold>", job)),
    )
    return job.keep(parser, None)


def _more_text(data: Data | None, job: Job) -> Iterator[Lists]:
    if data is None:
        return
    reader = job.replaced(from_=None, field=None).sentences(data, name="<unlabelled>")
    limit = LengthLimit(MAX_LENGTH, f"{reader.name}: sentences")
    for batch in limit.counting(reader.batches()):
        yield batch.words[batch.lengths <= limit.longest]
    limit.report("left out")


def _induced(
    reader: SentenceReader, keywords: Keywords, options: Options, outputs: Outputs, job: Job
) -> Parser:
    from unsupnlp.grammar import ladder
    from unsupnlp.grammar.induced.trees import induced_trees

    induction, decoding = keywords.pick(Induction), keywords.pick(Decoding)
    if options.cycles is None and options.schedule is None:
        options = replace(options, cycles=INDUCED_CYCLES)
    ladder.plan(options)
    score = _f1_on(_trees(keywords["gold"], "<gold>", job), labelled=False)
    limit = LengthLimit(decoding.max_length)
    corpus = Corpus.of_batches(
        each.words for each in limit.learnable(reader.batches(), reader.name)
    )
    tagger, run = induce_classes(corpus, induction.tags, job.run)
    trees = induced_trees(corpus, tagger.label(corpus), induction.init)
    parser = ladder.train(trees, options, run, name=reader.name, score=score)
    parser = job.keep(parser, reader, limit)
    if job.output is not None:
        _write(parser, reader, decoding, outputs, job)
    return parser


def _trees(data: Data | None, name: str, job: Job) -> list[Sentence]:
    if data is None:
        return []
    reader = SentenceReader(
        data, "penn", encoding=job.encoding, keep_function_tags=job.keep_function_tags, name=name
    )
    check_trees(reader)
    if not (trees := [tree for tree in reader if tree.words]):
        raise InputError(f"{reader.name}: there are no trees to score against")
    return trees


def _f1_on(trees: list[Sentence], labelled: bool = True) -> "Judge | None":
    def f1(parser: Parser, workers: Workers) -> float:
        words = [tree.words for tree in trees]
        batches = [words[at : at + _BATCH_TREES] for at in range(0, len(trees), _BATCH_TREES)]
        parses = (parse for part in workers.map(parser.parse_words, batches) for parse in part)
        counts = BracketCounts() if labelled else SpanScores()
        for tree, parse in zip(trees, parses, strict=True):
            counts.add(tree, tree.parsed(parse.tags, parse.brackets))
        return counts.scores()["f1"]

    return f1 if trees else None


def apply(parser: Parser, data: Data, decoding: Decoding, outputs: Outputs, job: Job) -> None:
    job.check({"data": data}, {"scores": outputs.scores}, spreads_shards=True)
    _write(parser, job.sentences(data), decoding, outputs, job)


def parsed(
    parser: Parser, reader: SentenceReader, decoding: Decoding, gold_tags: bool, job: Job
) -> Iterator[tuple[Batch, list[Parse]]]:
    with ExitStack() as stack:
        yield from _results(parser, reader, decoding, gold_tags, job, stack)


def as_trees(batch: Batch, parses: Sequence[Parse]) -> Batch:
    tags = Column.of(tag for parse in parses for tag in parse.tags)
    brackets = Anchored.of([parse.brackets for parse in parses], 2)
    return batch.with_columns({"XPOS": tags}).replaced(format="penn", brackets=brackets)


def _results(
    parser: Parser,
    reader: SentenceReader,
    decoding: Decoding,
    gold_tags: bool,
    job: Job,
    stack: ExitStack,
) -> Iterator[tuple[Batch, list[Parse]]]:
    """Each batch with its parses. After the last, it says which were not parsed whole."""
    name, asking = reader.name, option("gold_tags", True)  # for a worker, which has no reader

    def work(batch: Batch) -> tuple[Batch, list[Parse]]:
        tags = _own_tags(batch, parser.rules.tags, name, asking) if gold_tags else None
        return batch, parser.parse_words(list(batch.words), decoding, tags)

    limit, failed = LengthLimit(parser.longest(decoding)), 0
    results = stack.enter_context(job.stream(work, reader, parser.batch_tokens, spreads=True))
    for batch, parses in _watching(results, parser, gold_tags, name):
        limit.add(batch.lengths)
        failed += sum(parse.failed for parse in parses)
        yield batch, parses
    job.report_pieces(limit, "parsed")
    if failed:
        log.warning("sentences that the grammar cannot parse, which have flat trees: %d", failed)


def _watching(
    results: Iterator[tuple[Batch, list[Parse]]], parser: Parser, gold_tags: bool, name: str
) -> Iterator[tuple[Batch, list[Parse]]]:
    """The same results, with a check that the grammar knows their tags, or else their words."""
    if not gold_tags:
        known = WordCheck(parser.lexicon.knows)
        return known.watching(results, lambda result: result[0].words.values, name)

    def first_tags(result: tuple[Batch, list[Parse]], count: int) -> list[str]:
        return [tag for parse in result[1] for tag in parse.tags][:count]

    remedy = f"leave out {option('gold_tags', True)}"
    return sampled(
        results, first_tags, lambda tags: check_tags(tags, parser.rules.tags, name, remedy)
    )


def _own_tags(batch: Batch, known: Sequence[str], name: str, asking: str) -> list[list[str]]:
    """Each sentence's XPOS, or its UPOS if it has no XPOS or more of those are `known`."""
    has_xpos = batch.has("XPOS")
    if len(lacking := np.flatnonzero((batch.lengths > 0) & ~has_xpos & ~batch.has("UPOS"))):
        cause = f"{asking} needs tags, and this sentence has none"
        raise batch.error_at(lacking[0], name, cause)
    is_known = set(known).__contains__
    both = zip(has_xpos, batch.lists("XPOS"), batch.lists("UPOS"), strict=True)
    return [
        xpos if has_own and sum(map(is_known, xpos)) >= sum(map(is_known, upos)) else upos
        for has_own, xpos, upos in both
    ]


def _write(
    parser: Parser, reader: SentenceReader, decoding: Decoding, outputs: Outputs, job: Job
) -> None:
    writer, place = SentenceWriter(), TagPlace(reader.name, outputs.to, ["XPOS"])
    with ExitStack() as stack:
        output = stack.enter_context(text_output(job.output))
        scores = outputs.scores and stack.enter_context(text_output(outputs.scores))
        for batch, parses in _results(parser, reader, decoding, outputs.gold_tags, job, stack):
            if scores:
                scores.write_lines(f"{parse.log_probability:.4f}" for parse in parses)
            trees = as_trees(batch, parses)
            if outputs.draw:
                output.write(map(drawing, trees))
            elif outputs.to in (None, "penn"):
                output.write_bytes(writer.formatted(trees))
            else:
                output.write_bytes(writer.formatted(place.filled(batch, trees.columns["XPOS"])))
    writer.report()
