"""From a user's text, tagged or not, to a dependency parser, and from that to trees."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, CorpusBuilder
from unsupnlp.dependency.mismatch import watching
from unsupnlp.dependency.options import INDUCED_CLASSES, MAX_CLASSES, Options
from unsupnlp.dependency.output import with_heads
from unsupnlp.dependency.rules import are_universal, read_rules
from unsupnlp.dependency.units import Tagged
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import DEPENDENCY_FORMATS
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column
from unsupnlp.formats.heads import heads_in
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK
from unsupnlp.formats.sources import Data
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, LengthLimit
from unsupnlp.scoring.heads import HeadCounts, batches_in_step, with_words
from unsupnlp.tagging.options import MAX_TAGS
from unsupnlp.tagging.word_classes import CLASSES_PART, induce_classes
from unsupnlp.training import Measures

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 15


@dataclass(frozen=True)
class Evidence:
    """What training may be given beside its text and its options."""

    tags: int | None = None
    rules: str | None = None
    gold: Data | None = None

    def __post_init__(self) -> None:
        OptionError.check_range("tags", self.tags, 1, MAX_TAGS)


def train(data: Data, options: Options, evidence: Evidence, to: str, job: Job) -> ValenceParser:
    from unsupnlp.dependency import ladder

    OptionError.check_choice("to", to, DEPENDENCY_FORMATS)
    job.check({"data": data, "gold": evidence.gold, "rules": evidence.rules}, parts=[CLASSES_PART])
    ladder.plan(options)
    listed = None if evidence.rules is None else Lines(evidence.rules, job.encoding)
    rules = None if listed is None else read_rules(listed, listed.name)
    reader, limit = job.sentences(data), LengthLimit(options.max_length)
    batches = reader.batches() if job.output is None else _with_room_for_trees(reader, to)
    gold = None if evidence.gold is None else _Gold(evidence.gold, reader.name, job)
    batches = batches if gold is None else gold.watching(batches)
    words, columns = _encoded(limit.learnable(batches, reader.name))

    use = options.use or _usual_use(columns, evidence, reader.name)
    log.info("%s: using %s", reader.name, _INDUCED if use == "words" else use.upper())
    _check_use(use, columns, evidence, reader.name)
    run, tagger = job.run, None
    if use == "words":
        tagger, run = induce_classes(words, evidence.tags or INDUCED_CLASSES, run)
        columns[use] = Corpus.numbered(tagger.tags, tagger.label(words), words.offsets)
    text, options = Tagged(words, columns[use]), dataclasses.replace(options, use=use)
    score = None if gold is None else gold.scorer()
    parser = ladder.train(text, options, run, rules=rules, tagger=tagger, score=score)
    parser = job.keep(parser, reader, limit)
    if job.output is not None:
        _write(parser, reader, to, job)
    return parser


_INDUCED = "classes induced from its words"


def _with_room_for_trees(reader: SentenceReader, to: str) -> Iterator[Batch]:
    """Fails now, and not after training, if a sentence has no columns for a tree."""
    parsed = sentences = 0
    for batch in reader.batches():
        with_heads(batch[:0], to, np.zeros(0, np.int64))
        parsed += int(np.count_nonzero(batch.has("HEAD")))
        sentences += int(np.count_nonzero(batch.lengths))
        yield batch
    if 0 < parsed < sentences:
        remedy = f"name it with {option('labelled')} too, to keep them and learn from them"
        log.warning("%s: sentences whose heads are replaced: %d; %s", reader.name, parsed, remedy)


def _encoded(batches: Iterable[Batch]) -> tuple[Corpus, dict[str, Corpus]]:
    """The words, and by its name as a `use`, each column of tags that is not empty."""
    builders = {name: CorpusBuilder() for name in ("FORM", "UPOS", "XPOS")}
    for batch in batches:
        for name in builders.keys() & batch.columns:
            builders[name].add(batch.lists(name))
    columns = {name.lower(): builder.corpus() for name, builder in builders.items()}
    words = columns.pop("form")
    whole = {use: tags for use, tags in columns.items() if tags.size == words.size}
    return words, {use: tags for use, tags in whole.items() if tags.words != [BLANK]}


def _usual_use(columns: dict[str, Corpus], evidence: Evidence, name: str) -> str:
    """The tags that rules can name; or else XPOS, if the text has only that; or else the words."""
    usable = {use: tags for use, tags in columns.items() if len(tags.words) <= MAX_CLASSES}
    if evidence.rules is not None:
        return next(iter(usable), "words")
    for use, tags in usable.items():
        if are_universal(tags):
            return use
    if "upos" in columns:
        # A treebank's own coarse tags are often too few to tell function words from the others.
        log.info("%s: its tags are not UPOS; %s would use them", name, option("use", "upos"))
        return "words"
    return next(iter(usable), "words")


def _check_use(use: str, columns: dict[str, Corpus], evidence: Evidence, name: str) -> None:
    from_words = option("use", "words")
    if use == "words" and evidence.rules is not None:
        cause = "names classes, and those induced from words have no names"
        raise OptionError(f"{option('rules')} {cause}")
    if use != "words" and evidence.tags is not None:
        raise OptionError(f"{option('tags')} is for {from_words}")
    if use != "words" and use not in columns:
        raise InputError(f"{name}: it has no {use.upper()}; {from_words} needs none")


class _Gold:
    """Gold trees, and the first sentences of the training text, which must have the same words."""

    def __init__(self, data: Data, text_name: str, job: Job) -> None:
        reader = SentenceReader(data, encoding=job.encoding, name="<gold>")
        self._names = reader.name, text_name
        self._trees = list(with_words(reader.batches()))
        self._scored: list[tuple[Batch, NDArray[np.int64], Batch]] = []

    def watching(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        lacking, first = sum(map(len, self._trees)), []
        for batch in batches:
            if lacking:
                first.append(batch[np.flatnonzero(batch.lengths)[:lacking]])
                lacking -= len(first[-1])
            yield batch
        for trees, text in batches_in_step(self._trees, first, self._names):
            self._scored.append((trees, heads_in(trees, self._names[0]), text))

    def scorer(self) -> Callable[[ValenceParser], Measures]:
        def score(parser: ValenceParser) -> Measures:
            counts = HeadCounts()
            for trees, right, text in self._scored:
                found = parser.heads(text.words, classes_of(parser, text, self._names[1]))
                counts.add(trees, right, found, Column.repeated("dep", text.size))
            return {"score": counts.scores()["uas"]}

        return score


def classes_of(parser: ValenceParser, batch: Batch, name: str) -> Column:
    """Each word's class: from the parser's own tagger, or else from the column that it learned."""
    if parser.tagger is not None:
        return parser.tagger.best_tags(batch.words)[0]
    column = (parser.options["use"] or "xpos").upper()
    knows_blank = column in batch.columns and BLANK in parser.units.classes
    if not knows_blank and len(lacking := np.flatnonzero((batch.lengths > 0) & ~batch.has(column))):
        cause = f"the model uses {column}, and this sentence has none"
        raise batch.error_at(lacking[0], name, cause)
    return batch.column_or_blanks(column)


def _write(parser: ValenceParser, reader: SentenceReader, to: str, job: Job) -> None:
    with annotated(parser, reader, to, job) as batches:
        write_batches(batches, job.output)


@contextmanager
def annotated(
    parser: ValenceParser, reader: SentenceReader, to: str, job: Job
) -> Iterator[Iterator[Batch]]:
    OptionError.check_choice("to", to, DEPENDENCY_FORMATS)

    def work(batch: Batch) -> Batch:
        classes = classes_of(parser, batch, reader.name)
        heads = parser.heads(batch.words, classes)
        return with_heads(batch, to, heads, classes if parser.tagger else None)

    limit = LengthLimit(parser.max_length)
    with job.stream(work, reader, _BATCH_TOKENS) as batches:
        yield limit.counting(watching(parser, batches, reader.name))
    job.report_pieces(limit, "parsed")
