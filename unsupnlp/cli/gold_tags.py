"""Reads a text for `tag` or `cluster` to learn from, with its `--gold` in step."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError

if TYPE_CHECKING:
    from unsupnlp.corpus import Corpus
    from unsupnlp.formats.sentence import Sentence


def read_for_training(
    job: shared.Job,
    sentences: Iterable["Sentence"],
    name: str,
    max_length: int,
    more: Iterable["Sentence"] = (),
) -> tuple["Corpus", Callable[[Any], dict[str, float]] | None]:
    """The corpus, and if there is gold, a function that scores a class for each of its tokens.

    The corpus ends with the sentences of `more`, which the gold does not cover.
    """
    import numpy as np

    from unsupnlp.corpus import Corpus
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.scoring.gold import GoldTags
    from unsupnlp.scoring.tags import Confusion

    def encoded(first: Iterable["Sentence"]) -> Corpus:
        kept = shared.trained(itertools.chain(first, more), max_length, name)
        return Corpus.encode(sentence.words for sentence in kept)

    if job.gold is None:
        return encoded(sentences), None
    reader = SentenceReader(job.gold, encoding=job.encoding, plain_format="tagged")
    gold = GoldTags(reader, job.gold_column)
    tags: list[str] = []

    def in_step() -> Iterator["Sentence"]:
        for sentence in sentences:
            own = gold.take(sentence, name)
            tags.extend(own if len(sentence.words) <= max_length else ())
            yield sentence

    corpus = encoded(in_step())
    gold.finish(name)
    if not tags:
        raise InputError(f"{gold.name}: all its sentences are left out of training")
    numbers = np.unique(tags, return_inverse=True)[1]

    def score(labels: Any) -> dict[str, float]:
        confusion = Confusion.of(numbers, labels[: len(numbers)])
        return {"score": confusion.many_to_one(), "v_measure": confusion.v_measure()}

    return corpus, score
