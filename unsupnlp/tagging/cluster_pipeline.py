"""From a user's text to word classes, and from those to a list of its words."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.corpus import MAX_TOKENS, Corpus
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.output import text_output
from unsupnlp.formats.sources import Data
from unsupnlp.model import Job, LengthLimit
from unsupnlp.tagging import clusters
from unsupnlp.tagging.cluster_options import ClusterOptions
from unsupnlp.tagging.clustering import Clustering
from unsupnlp.tagging.gold import GoldOptions, TrainingGold

log = logging.getLogger(__name__)


def train(data: Data, options: ClusterOptions, gold_options: GoldOptions, job: Job) -> Clustering:
    job.check({"data": data, "gold": gold_options.gold})
    clusters.plan(options)
    reader, gold = job.sentences(data), TrainingGold(gold_options, job.encoding)
    batches = gold.watching(reader.batches(), reader.name, MAX_TOKENS)
    learnable = LengthLimit(MAX_TOKENS).learnable(batches, reader.name)
    corpus = Corpus.of_batches(batch.words for batch in learnable)
    clustering = clusters.train(corpus, options, job.run, score=gold.scorer(reader.name))
    clustering = job.keep(clustering, reader)
    if job.output is not None:
        write(clustering, reader.batches(), job)
    return clustering


def write(clustering: Clustering, batches: Iterable[Batch], job: Job) -> None:
    lines = _lines(clustering, _word_counts(batches))
    with text_output(job.output) as output:
        output.write_lines(lines)


def _word_counts(batches: Iterable[Batch]) -> dict[str, int]:
    """Of the words as they are spelled, in the order in which they first come."""
    numbering, counts = Numbering(), np.zeros(0, np.int64)
    for batch in batches:
        numbers = numbering.number(batch.columns["FORM"])
        if len(numbering) > len(counts):
            counts = np.pad(counts, (0, len(numbering)))
        np.add.at(counts, numbers, 1)
    return dict(zip(numbering.strings(), counts.tolist(), strict=False))


def _without_spaces(
    names: dict[str, str], counts: dict[str, int]
) -> tuple[dict[str, str], dict[str, int]]:
    """With `_` for a space. Words that are then alike have the class of the commonest."""
    if spaced := sum(" " in word for word in counts):
        log.warning("%s words do not fit this format: a space became _", f"{spaced:,}")
    classes: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for word in sorted(counts, key=lambda word: -counts[word]):
        written = word.replace(" ", "_")
        classes.setdefault(written, names[word])
        totals[written] += counts[word]
    return classes, totals


def _lines(clustering: Clustering, counts: dict[str, int]) -> Iterator[str]:
    names, counts = _without_spaces(
        dict(zip(counts, clustering.look_up(counts), strict=True)), counts
    )
    if clustering.options["method"] != "brown":
        return (f"{word}\t{names[word]}" for word in sorted(counts))
    words = sorted(counts, key=lambda word: (names[word], -counts[word]))
    return (f"{names[word]}\t{word}\t{counts[word]}" for word in words)
