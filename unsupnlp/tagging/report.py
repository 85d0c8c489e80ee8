"""What a report says of a tagger, and of a clustering."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from unsupnlp.formats.reader import SentenceReader
from unsupnlp.report.grids import MOST_IN_A_GRID, ROOT_SHADE, grid
from unsupnlp.report.page import bar, section, table, words
from unsupnlp.report.sample import first_sentences, labelled
from unsupnlp.tagging.clustering import Clustering
from unsupnlp.tagging.tagger import Tagger


def tagger_sections(tagger: Tagger, reader: SentenceReader | None) -> Iterator[Element]:
    tags, usage = tagger.summary(), tagger.usage()
    largest = max(tag["share"] for tag in tags)
    rows = (
        [
            tag["tag"],
            bar(tag["share"], largest),
            f"{tag['types']:,}",
            words(tag["words"]),
            words(f"-{suffix}" for suffix in tag["suffixes"]),
        ]
        for tag in tags
    )
    source = "" if tagger.encoder is None else f"With the encoder {tagger.encoder}."
    yield section(
        "Classes", source, table(["Tag", "Tokens", "Words", "Commonest", "Suffixes"], rows)
    )
    names = usage.tags[:MOST_IN_A_GRID]
    states = [*range(len(names)), -1]
    steps = usage.transitions[np.ix_(states, states)]
    note = f"From the row's tag to the column's. {ROOT_SHADE}"
    if len(names) < len(tags):
        note += f" These are the {len(names)} commonest tags."
    yield section("Transitions", note, grid([*names, "start"], [*names, "end"], steps, power=0.5))
    sample = _sample(reader)
    yield from labelled(sample, tagger.tag(sample))


def clustering_sections(clustering: Clustering, reader: SentenceReader | None) -> Iterator[Element]:
    rows = (
        [row["class"], f"{row['types']:,}", words(row["words"])] for row in clustering.summary()
    )
    yield section("Classes", "", table(["Class", "Words", "Commonest"], rows))
    sample = _sample(reader)
    yield from labelled(sample, list(map(clustering.look_up, sample)))


def _sample(reader: SentenceReader | None) -> list[list[str]]:
    return [] if reader is None else [sentence.words for sentence in first_sentences(reader)]
