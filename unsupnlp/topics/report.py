"""What a report says of a topic model."""

import itertools
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from unsupnlp.formats.columns import Lists
from unsupnlp.formats.documents import DocumentReader
from unsupnlp.model import Row
from unsupnlp.report.grids import MOST_IN_A_GRID, ROOT_SHADE, grid
from unsupnlp.report.page import Content, bar, section, table, words
from unsupnlp.report.sample import SAMPLE_RECORDS
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.summary import class_rows, graph_line, topic_rows


def sections(model: TopicModel, reader: DocumentReader | None) -> Iterator[Element]:
    rows = _cells(topic_rows(model), "words", "likeliest_words")
    note = "Top words are those that most set a topic apart from the whole text."
    yield section("Topics", note, table(["Topic", "Tokens", "Top words", "Likeliest"], rows))
    if (spread := model.spread) is not None:
        rows = ([str(steps), bar(share, 1)] for steps, share in enumerate(spread.shares.tolist()))
        yield section("Graph", graph_line(spread), table(["Steps from the source", "Mass"], rows))
    if classes := model.class_counts.shape[1]:
        rows = _cells(class_rows(model), "words")
        yield section("Classes", "", table(["Class", "Tokens", "Likeliest"], rows))
        names = [*map(str, range(classes)), "topics"]
        shares = model.transitions / model.transitions.sum(axis=1, keepdims=True).clip(1)
        drawn = grid([*names, "start"], [*names, "end"], shares, power=0.5)
        yield section("Transitions", f"From the row's class to the column's. {ROOT_SHADE}", drawn)
    if sample := list(itertools.islice(filter(None, reader or ()), SAMPLE_RECORDS)):
        starts = [" ".join(document[:8])[:40] for document in sample]
        shares = model.proportions_of(model.encoded(Lists.of(sample)))[:, :MOST_IN_A_GRID]
        topics = list(map(str, range(shares.shape[1])))
        note = f"Each document's proportions of the topics. {ROOT_SHADE}"
        yield section("Sample", note, grid(starts, topics, shares, power=0.5))


def _cells(rows: list[Row], *keys: str) -> Iterator[list[Content]]:
    largest = max(row["share"] for row in rows)
    for row in rows:
        yield [str(row["number"]), bar(row["share"], largest), *(words(row[key]) for key in keys)]
