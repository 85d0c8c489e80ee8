"""What a topic model has learned, as plain rows and as the lines of `unsupnlp show`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.topics.counts import Table
from unsupnlp.topics.model import Spread, TopicModel
from unsupnlp.topics.telling import telling_words

TOP_WORDS = 10


def summary(model: TopicModel) -> list[dict[str, Any]]:
    """A row for each topic, and then for each class. `TopicModel.summary` names the keys."""
    return topic_rows(model) + class_rows(model)


def describe(model: TopicModel) -> Iterator[str]:
    """The lines that `unsupnlp show` prints."""
    topics, classes = topic_rows(model), class_rows(model)
    class_count = f"{len(classes)} classes, " if classes else ""
    yield f"A topic model: {len(topics)} topics, {class_count}{len(model.words):,} words"
    if model.spread is not None:
        yield graph_line(model.spread)
    for row in topics:
        yield ""
        yield f"Topic {row['number']}: {row['share']:.1%} of tokens"
        yield f"  {'  '.join(row['words'])}".rstrip()
    if classes:
        yield ""
    for row in classes:
        yield f"Class {row['number']}: {row['share']:.1%}  {'  '.join(row['words'])}"


def graph_line(spread: Spread) -> str:
    """What the model's graph did, in a sentence."""
    moved = spread.shares[1:].sum()
    return (
        f"A graph links {spread.linked_words:,} of the words. With a damping of "
        f"{spread.damping:.3g}, {moved:.1%} of the topics' mass spreads to other words."
    )


def topic_rows(model: TopicModel) -> list[dict[str, Any]]:
    """The rows of `summary` that are topics."""
    rows = _rows(model, "topic", model.counts)
    for row, words in zip(rows, telling_words(model), strict=True):
        row["words"] = [model.words[word] for word in words[:TOP_WORDS]]
    return rows


def class_rows(model: TopicModel) -> list[dict[str, Any]]:
    """The rows of `summary` that are classes. Only HMM-LDA has any."""
    return _rows(model, "class", model.class_counts)


def likeliest_words(counts: Table) -> Iterator[NDArray[np.intp]]:
    """For each column of the counts, the numbers of its likeliest words."""
    for column in counts.T:
        used = np.flatnonzero(column)
        yield used[np.argsort(-column[used], kind="stable")[:TOP_WORDS]]


def _rows(model: TopicModel, kind: str, counts: Table) -> list[dict[str, Any]]:
    class_sizes = model.class_counts.sum(axis=0, dtype=np.float64)
    all_tokens = max(1, float(model.sizes.sum() + class_sizes.sum()))
    sizes = counts.sum(axis=0, dtype=np.float64).tolist()
    return [
        {
            "kind": kind,
            "number": number,
            "tokens": sizes[number],
            "share": sizes[number] / all_tokens,
            "words": [model.words[word] for word in words],
            "likeliest_words": [model.words[word] for word in words],
        }
        for number, words in enumerate(likeliest_words(counts))
    ]
