"""From a user's text to a language model, and from that to a score for each line."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import MAX_TOKENS
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.output import text_output
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data
from unsupnlp.language_model.arpa import arpa_parts, check_for_arpa
from unsupnlp.language_model.grams import symbols_of
from unsupnlp.language_model.model import LanguageModel, Totals
from unsupnlp.language_model.options import Options
from unsupnlp.model import Job, LengthLimit
from unsupnlp.model.mismatch import WordCheck
from unsupnlp.training import Measures

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 15


class _Scored(NamedTuple):
    sentences: Lists
    scores: NDArray[np.float64]
    totals: Totals


def train(
    data: Data, options: Options, gold: Data | None, arpa: str | None, job: Job
) -> LanguageModel:
    from unsupnlp.language_model import ladder

    job.check({"data": data, "gold": gold}, {"arpa": arpa})
    ladder.plan(options)
    reader = _reader(data, options.unit, job)
    score = (
        None
        if gold is None
        else _perplexity_of(_reader(gold, options.unit, job.replaced(applied=reader), "<gold>"))
    )
    batches = LengthLimit(MAX_TOKENS).learnable(reader.batches(), reader.name)
    corpus = ladder.encoded((batch.words for batch in batches), options.unit)
    if arpa is not None:
        check_for_arpa(corpus.words)
    model = ladder.train(corpus, options, job.run, score=score)
    model = dataclasses.replace(model, options={**model.options, "tokenize": job.tokenize})
    model = job.keep(model, reader if options.unit == "words" or job.tokenize else None)
    _write(model, reader, arpa, job)
    return model


def _reader(data: Data, unit: str, job: Job, name: str = "<data>") -> SentenceReader:
    """A model of characters takes prose as it stands, unless it is told to split it."""
    is_told = job.tokenize or job.word_characters
    is_trained_so = job.applied is not None and job.applied.splitter.splitting.tokenize
    if unit != "words" and not (is_told or is_trained_so):
        job = job.replaced(tokenize=False)
    return job.sentences(data, whole_lines=True, name=name)


def reader_for(model: LanguageModel, data: Data, job: Job) -> SentenceReader:
    return _reader(data, model.options["unit"], job)


def _scored(batch: Batch) -> Lists:
    """A blank line is a sentence, and a CoNLL record with no words is not."""
    return batch.words[batch.lengths > 0] if batch.format.startswith("conll") else batch.words


def _perplexity_of(reader: SentenceReader) -> Callable[[LanguageModel], Measures]:
    gold = Lists.of(words for batch in reader.batches() for words in _scored(batch))
    if not len(gold.values):
        raise InputError(f"{reader.name}: it has no words")
    return lambda model: {"score": model.score_words(gold)[1].perplexity}


def apply(model: LanguageModel, data: Data, arpa: str | None, job: Job) -> None:
    job.check({"data": data}, {"arpa": arpa})
    _write(model, reader_for(model, data, job), arpa, job)


@contextmanager
def scores(
    model: LanguageModel, reader: SentenceReader, whole: Totals, job: Job
) -> Iterator[Iterator[NDArray[np.float64]]]:
    """Each batch's scores, whose totals are added to `whole`."""

    def added(result: _Scored) -> NDArray[np.float64]:
        whole.add(result.totals)
        return result.scores

    def work(batch: Batch) -> _Scored:
        sentences = _scored(batch)
        return _Scored(sentences, *model.score_words(sentences))

    def symbols(result: _Scored) -> Column:
        return symbols_of(result.sentences, model.options["unit"]).values

    with job.stream(work, reader, _BATCH_TOKENS) as results:
        yield map(added, WordCheck(model.knows).watching(results, symbols, reader.name))


def _write(model: LanguageModel, reader: SentenceReader, arpa: str | None, job: Job) -> None:
    if arpa is not None:
        with text_output(arpa) as output:
            for part in arpa_parts(model):
                output.write_bytes(part)
    if job.output is None:
        return
    whole = Totals()
    with scores(model, reader, whole, job) as batches, text_output(job.output) as output:
        for batch in batches:
            output.write_bytes(b"%.6f\n" * len(batch) % tuple(batch.tolist()))
    if whole.tokens:
        unit, words = model.options["unit"], whole.tokens - whole.sentences
        known = f"{whole.known_perplexity:.2f} without unknown {unit}"
        unknown = f"unknown {unit} {100 * whole.unknown_rate:.2f}% ({whole.unknown} of {words})"
        log.info("perplexity %.2f, or %s; %s", whole.perplexity, known, unknown)
