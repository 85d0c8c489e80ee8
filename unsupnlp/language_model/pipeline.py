"""From a user's text to a language model, and from that to a score for each line."""

import dataclasses
import logging
from array import array
from collections.abc import Callable, Iterable, Iterator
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
from unsupnlp.language_model.counting import CountedText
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
    reader = _reader(data, options.unit, job.replaced(output=None))  # it is read only once
    score = (
        None
        if gold is None
        else _perplexity_of(_reader(gold, options.unit, job.replaced(applied=reader), "<gold>"))
    )
    blanks = _Blanks()
    batches = LengthLimit(MAX_TOKENS).learnable(blanks.noting(reader.batches()), reader.name)
    corpus = ladder.encoded((batch.words for batch in batches), options.unit)
    if arpa is not None:
        check_for_arpa(corpus.words)
    model, text = ladder.model_and_text(corpus, options, job.run, score)
    model = dataclasses.replace(model, options={**model.options, "tokenize": job.tokenize})
    model = job.keep(model, reader if options.unit == "words" or job.tokenize else None)
    _export(model, arpa)
    if job.output is not None:
        whole = Totals()
        _write(blanks.scores(model, text, whole), whole, options.unit, job.output)
    return model


class _Blanks:
    """The blank lines of a training text, which training leaves out, and which get a score."""

    def __init__(self) -> None:
        self._sentences_before = array("q")

    def noting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        sentences = 0
        for batch in batches:
            lengths = _scored(batch).lengths
            blanks = np.flatnonzero(lengths == 0)
            self._sentences_before.extend((sentences + blanks - np.arange(len(blanks))).tolist())
            sentences += len(lengths) - len(blanks)
            yield batch

    def scores(
        self, model: LanguageModel, text: CountedText, whole: Totals
    ) -> Iterator[NDArray[np.float64]]:
        """Each part's scores, with the blank lines' among them. Totals are added to `whole`."""
        places = np.asarray(self._sentences_before)
        for found, totals in model.score_counted(text):
            whole.add(totals)
            if count := int(np.searchsorted(places, len(found), "right")):
                blanks = Lists(Column.of([]), np.zeros(count + 1, np.int64))
                of_blanks, totals = model.score_words(blanks)
                whole.add(totals)
                yield np.insert(found, places[:count], of_blanks)
            else:
                yield found
            places = places[count:] - len(found)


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
    reader = reader_for(model, data, job)
    _export(model, arpa)
    if job.output is not None:
        whole = Totals()
        with scores(model, reader, whole, job) as batches:
            _write(batches, whole, model.options["unit"], job.output)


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


def _export(model: LanguageModel, arpa: str | None) -> None:
    if arpa is not None:
        with text_output(arpa) as output:
            for part in arpa_parts(model):
                output.write_bytes(part)


def _write(batches: Iterable[NDArray[np.float64]], whole: Totals, unit: str, path: str) -> None:
    """`whole` has the totals once the batches have ended."""
    with text_output(path) as output:
        for batch in batches:
            output.write_bytes(b"%.6f\n" * len(batch) % tuple(batch.tolist()))
    if whole.tokens:
        words = whole.tokens - whole.sentences
        known = f"{whole.known_perplexity:.2f} without unknown {unit}"
        unknown = f"unknown {unit} {100 * whole.unknown_rate:.2f}% ({whole.unknown} of {words})"
        log.info("perplexity %.2f, or %s; %s", whole.perplexity, known, unknown)
