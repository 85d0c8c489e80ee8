"""From a user's text to a tagger, and from a tagger to tagged sentences."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from unsupnlp.corpus import Corpus
from unsupnlp.encoder import Encoder
from unsupnlp.errors import OptionError, argument, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.conversion import TagPlace
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, LengthLimit
from unsupnlp.model.mismatch import WordCheck
from unsupnlp.tagging.encoded.applying import labelling
from unsupnlp.tagging.options import ENCODER_PART, Options
from unsupnlp.tagging.tagger import Tagger

_BATCH_TOKENS = 1 << 16


@dataclass(frozen=True)
class Placing:
    """The options that say where tags are written."""

    to: str | None = None
    column: int | str | None = None
    confidence: bool = False

    def place(self, usual: Sequence[str], name: str) -> TagPlace:
        columns = [str(self.column)] if self.column else usual
        return TagPlace(name, self.to, columns, self.confidence)


def train(keywords: Keywords) -> Tagger:
    from unsupnlp.tagging import ladder
    from unsupnlp.tagging.gold import GoldOptions, TrainingGold
    from unsupnlp.tagging.plan import plan

    if keywords["data"] is None:
        raise OptionError(f"give {argument('data')}, or {option('labelled')}")
    keywords.refuse(["suggest"], f"needs {option('labelled')}")
    keywords.refuse_without_output("to", "column", "confidence")
    options, gold_options = keywords.pick(Options), keywords.pick(GoldOptions)
    job = keywords.pick(Job, trains=True)
    inputs = {name: keywords[name] for name in ("data", "gold", "unlabelled")}
    name = keywords["encoder"]
    parts: list[object] = [*options.sizes] if len(options.sizes) > 1 else []
    job.check(inputs, parts=parts if name is None else [*parts, ENCODER_PART])
    plan(options)
    encoder = None if name is None else Encoder.open(name)

    reader, limit = job.sentences(keywords["data"]), LengthLimit(options.max_length)
    place = keywords.pick(Placing).place(["XPOS"], reader.name)
    gold = TrainingGold(gold_options, job.encoding)
    batches = reader.batches() if job.output is None else _checked(reader.batches(), place)
    batches = gold.watching(limit.counting(batches), reader.name, options.max_length)
    own_counts: list[int] = []
    batches = _counting_learnable(batches, options.max_length, own_counts)
    if keywords["unlabelled"] is not None:
        batches = itertools.chain(batches, _more_text(keywords["unlabelled"], options, job))
    learnable = LengthLimit(options.max_length).learnable(batches, reader.name)
    corpus = Corpus.of_batches(batch.words for batch in learnable)
    score = gold.scorer(reader.name)
    tagger = ladder.train(corpus, options, job.run, score=score, input_sentences=sum(own_counts))
    if encoder is not None:
        from unsupnlp.tagging.encoded import ladder as encoded

        scored = None if score is None else encoded.Gold(score, gold.size)
        tagger = encoded.train(tagger, encoder, corpus, sum(own_counts), options, job.run, scored)
    tagger = job.keep(tagger, reader, limit)
    if job.output is not None:
        with annotated(tagger, reader, place, job) as tagged:
            write_batches(tagged, job.output)
    return tagger


def _checked(batches: Iterable[Batch], place: TagPlace) -> Iterator[Batch]:
    for batch in batches:
        if batch.size:
            first = batch.sentence_of(0)
            place.check(batch[first : first + 1])
        yield batch


def _counting_learnable(
    batches: Iterable[Batch], longest: int, counts: list[int]
) -> Iterator[Batch]:
    for batch in batches:
        counts.append(int(((batch.lengths > 0) & (batch.lengths <= longest)).sum()))
        yield batch


def _more_text(data: Data, options: Options, job: Job) -> Iterator[Batch]:
    reader = SentenceReader(
        data,
        encoding=job.encoding,
        tokenize=job.tokenize,
        keep_lines=job.keep_lines,
        word_characters=job.word_characters,
        name="<unlabelled>",
    )
    yield from LengthLimit.more_text(reader.batches(), options.max_length, reader.name)


@contextmanager
def annotated(
    tagger: Tagger, reader: SentenceReader, place: TagPlace, job: Job
) -> Iterator[Iterator[Batch]]:
    def work(batch: Batch) -> Batch:
        return place.filled(batch, *tagger.best_tags(batch.words))

    limit = LengthLimit(tagger.max_length)
    with labelling(work, reader, _BATCH_TOKENS, job, tagger.encoder) as batches:
        known = WordCheck(tagger.knows)
        yield limit.counting(known.watching(batches, lambda batch: batch.words.values, reader.name))
    job.report_pieces(limit, "tagged")
