"""From a user's documents to a topic model, and from that to proportions and held-out scores."""

import dataclasses
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.documents import DocumentReader
from unsupnlp.formats.edges import GraphData, read_edges
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.output import text_output
from unsupnlp.formats.rows import cell
from unsupnlp.formats.sources import Data, Path, is_path
from unsupnlp.formats.splitting import KnownWords, Splitter
from unsupnlp.formats.splitting.vocabulary import folded
from unsupnlp.formats.text import split_tokens
from unsupnlp.model import Job
from unsupnlp.model.mismatch import WordCheck
from unsupnlp.scoring.scores import Scores
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.options import Options
from unsupnlp.training import Measures, Run

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 15
_SCORED_TOKENS = 1 << 16
# Lower than for other models, since stop words and rare words may have been left out.
_LEAST_KNOWN_SHARE = 0.15


@dataclass(frozen=True)
class Rows:
    """What a row of the output is of, and how it is named."""

    chunk: int | None = None
    ids: bool = False
    id_field: str | int | None = None

    def reader(self, data: Data, job: Job) -> DocumentReader:
        return job.documents(data, chunk=self.chunk, id_field=self.id_field)

    @property
    def has_names(self) -> bool:
        return self.ids or self.id_field is not None


def train(
    data: Data,
    options: Options,
    stop_words: Path | Iterable[str] | None,
    graph: GraphData | None,
    gold: Data | None,
    rows: Rows,
    job: Job,
) -> TopicModel:
    from unsupnlp.topics import ladder

    job.check({"data": data, "gold": gold, "stop_words": stop_words, "graph": graph})
    ladder.plan(options, has_graph=graph is not None)
    reader = rows.reader(data, job)
    listed = [] if stop_words is None else list(Lines.of(stop_words, job.encoding, "<stop_words>"))
    edges = None if graph is None else read_edges(graph, job.encoding)
    score = None
    if gold is not None:
        held_out = job.documents(gold, model=reader, chunk=rows.chunk, name="<gold>")
        score = _perplexity_of(held_out, job.seed)
    corpus = Corpus.of_batches(reader.batches())
    if not len(corpus):
        raise InputError(f"{reader.name}: it has no words")
    stopped = _stop_words(listed, reader, corpus)
    model = ladder.train(corpus, options, job.run, stop_words=stopped, edges=edges, score=score)
    model = dataclasses.replace(model, options={**model.options, "tokenize": job.tokenize})
    model = job.keep(model, reader)
    if job.output is not None:
        _write(model, reader, rows, job)
    return model


def _stop_words(lines: list[str], reader: DocumentReader, corpus: Corpus) -> set[str]:
    """A list's words, split as the text is, and spelled with any apostrophe or case that it has."""
    splitter = reader.splitter
    if not splitter.splitting.tokenize:
        splitter = Splitter(splitter.splitting, KnownWords(lambda: corpus.words))
    listed = {word for line in lines for word in split_tokens(line)}
    spellings = defaultdict(list)
    for word in corpus.words if listed else ():
        spellings[folded(word)].append(word)
    for word in [word for word in listed if folded(word) not in spellings and not word.isalnum()]:
        listed |= set(splitter.words(word))
    return {own for word in listed for own in spellings.get(folded(word), [word])}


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


def apply(model: TopicModel, data: Data, rows: Rows, job: Job) -> None:
    job.check({"data": data})
    _write(model, rows.reader(data, job), rows, job)


def _write(model: TopicModel, reader: DocumentReader, rows: Rows, job: Job) -> None:
    line, columns = "\t".join(["%.6f"] * len(model.alpha)), ["id", "piece"][: 1 + bool(rows.chunk)]
    names = reader.names = deque[tuple[str, int]]() if rows.has_names else None
    with proportions(model, reader, job) as batches, text_output(job.output) as output:
        if names is not None:
            header = [*columns, *(f"topic_{number}" for number in range(len(model.alpha)))]
            output.write_lines(["\t".join(header)])
        for batch in batches:
            lines = [line % tuple(row) for row in batch.tolist()]
            if names is not None:
                cells = (map(cell, names.popleft()[: len(columns)]) for _ in lines)
                lines = ["\t".join([*own, rest]) for own, rest in zip(cells, lines, strict=True)]
            output.write_lines(lines)


@contextmanager
def proportions(
    model: TopicModel, reader: DocumentReader, job: Job
) -> Iterator[Iterator[NDArray[np.float64]]]:
    """Each batch's rows. Afterwards, it says what the model had no words for."""
    tokens = unknown = wordless = 0

    def work(documents: Lists) -> tuple[NDArray[np.float64], Column, NDArray[np.int64]]:
        part = model.encoded(documents)
        return model.proportions_of(part), documents.values, np.diff(part.offsets)

    def counted(
        rows: NDArray[np.float64], words: Column, known: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        nonlocal tokens, unknown, wordless
        tokens += len(words)
        unknown += len(words) - int(known.sum())
        wordless += int(np.count_nonzero(known == 0))
        return rows

    with job.stream(work, reader, _BATCH_TOKENS) as results:
        if not job.trains:
            vocabulary = WordCheck(model.knows, _LEAST_KNOWN_SHARE)
            results = vocabulary.watching(results, lambda result: result[1], reader.name)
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
    reader, found, rows = job.documents(data, model=model), Evaluation(model), []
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
