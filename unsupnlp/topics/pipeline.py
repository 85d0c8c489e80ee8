"""From a user's documents to a topic model, and from that to proportions and held-out scores."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.documents import DocumentReader
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.output import text_output
from unsupnlp.formats.sources import Data, Path, is_path
from unsupnlp.formats.text import split_tokens
from unsupnlp.model import Job
from unsupnlp.scoring.scores import Scores
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.options import Options
from unsupnlp.training import Measures, Run

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 15
_SCORED_TOKENS = 1 << 16


def train(
    data: Data,
    options: Options,
    stop_words: Path | Iterable[str] | None,
    gold: Data | None,
    job: Job,
) -> TopicModel:
    from unsupnlp.topics import ladder

    job.check({"data": data, "gold": gold, "stop_words": stop_words})
    ladder.plan(options)
    reader = job.documents(data)
    job = job.replaced(tokenize=reader.splits_prose or job.tokenize)
    stopped = set() if stop_words is None else _stop_words(stop_words, job.encoding)
    score = None if gold is None else _perplexity_of(job.documents(gold, name="<gold>"), job.seed)
    corpus = Corpus.of_batches(reader.batches())
    if not len(corpus):
        raise InputError(f"{reader.name}: it has no words")
    model = ladder.train(corpus, options, job.run, stop_words=stopped, score=score)
    model = dataclasses.replace(model, options={**model.options, "tokenize": job.tokenize})
    job.keep(model)
    if job.output is not None:
        _write(model, reader, job)
    return model


def _stop_words(source: Path | Iterable[str], encoding: str) -> set[str]:
    lines = Lines.of(source, encoding, "<stop_words>")
    return {word for line in lines for word in split_tokens(line)}


def _perplexity_of(reader: DocumentReader, seed: int) -> Callable[[TopicModel], Measures]:
    from unsupnlp.topics.evaluation import Evaluation

    batches, name = list(reader.batches()), reader.name

    def score(model: TopicModel) -> Measures:
        evaluation = Evaluation(model, ["completion_perplexity"])
        with Run(seed, 1).step() as step:
            for documents in batches:
                evaluation.add(documents, step)
        if not evaluation.tokens:
            raise InputError(f"{name}: it has none of the model's words")
        return {"score": evaluation.perplexities()["completion_perplexity"]}

    return score


def apply(model: TopicModel, data: Data, job: Job) -> None:
    job.check({"data": data})
    _write(model, job.as_trained(model.options).documents(data), job)


def _write(model: TopicModel, reader: DocumentReader, job: Job) -> None:
    line = "\t".join(["%.6f"] * len(model.alpha))
    with proportions(model, reader, job) as batches, text_output(job.output) as output:
        for rows in batches:
            output.write_lines(line % tuple(row) for row in rows.tolist())


@contextmanager
def proportions(
    model: TopicModel, reader: DocumentReader, job: Job
) -> Iterator[Iterator[NDArray[np.float64]]]:
    """Each batch's rows. Afterwards, it says what the model had no words for."""
    tokens = unknown = wordless = 0

    def work(documents: Lists) -> tuple[NDArray[np.float64], int, NDArray[np.int64]]:
        part = model.encoded(documents)
        return model.proportions_of(part), len(documents.values), np.diff(part.offsets)

    def counted(
        rows: NDArray[np.float64], size: int, known: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        nonlocal tokens, unknown, wordless
        tokens += size
        unknown += size - int(known.sum())
        wordless += int(np.count_nonzero(known == 0))
        return rows

    with job.stream(work, reader, _BATCH_TOKENS) as results:
        yield (counted(*result) for result in results)
    if unknown:
        log.info("tokens that are not the model's words, left out: %d of %d", unknown, tokens)
    if wordless:
        log.warning(
            "documents with none of the model's words, given the prior's mean: %d", wordless
        )


def scores_of(
    model: TopicModel | Path, data: Data, labels: Path | Iterable[object] | None, job: Job
) -> Scores:
    from unsupnlp.topics.estimators import LEFT_TO_RIGHT_SAMPLES
    from unsupnlp.topics.evaluation import Evaluation, accuracies
    from unsupnlp.topics.summary import TOP_WORDS

    model = model if isinstance(model, TopicModel) else TopicModel.load(model)
    lines = None if labels is None else _label_lines(labels, job.encoding)
    names = [line.strip(" \t") for line in lines or ()]
    reader, found, rows = job.as_trained(model.options).documents(data), Evaluation(model), []
    with job.run.step() as step:
        for documents in reader.batches(_SCORED_TOKENS):
            found.add(documents, step)
            if lines is not None:
                rows.append(model.proportions_of(model.encoded(documents)))
    if not found.tokens:
        raise InputError(f"{reader.name}: it has none of the model's words")
    scores = found.perplexities() | {"npmi": 100 * found.npmi()}
    if lines is not None:
        while len(names) > found.documents and not names[-1]:
            names.pop()
        if len(names) != found.documents:
            cause = f"{len(names)} labels, and {reader.name} has {found.documents} documents"
            raise InputError(f"{lines.name} has {cause}")
        scores |= accuracies(np.concatenate(rows), names)
    method = {"documents": found.documents, "tokens": found.tokens, "left-out": found.unknown}
    method |= {"samples": LEFT_TO_RIGHT_SAMPLES, "top-words": TOP_WORDS, "seed": job.seed}
    return Scores(scores, method)


def _label_lines(labels: Any, encoding: str) -> Lines:
    return Lines.of(labels if is_path(labels) else map(str, labels), encoding, "<labels>")
