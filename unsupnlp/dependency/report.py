"""What a report says of a dependency parser."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from unsupnlp.dependency.pipeline import classes_of
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.formats.batch import batches_of
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.report import trees
from unsupnlp.report.grids import MOST_IN_A_GRID, ROOT_SHADE, grid
from unsupnlp.report.page import section, tag
from unsupnlp.report.sample import first_sentences
from unsupnlp.tagging.report import tagger_sections


def sections(parser: ValenceParser, reader: SentenceReader | None) -> Iterator[Element]:
    if drawings := reader and list(_drawings(parser, reader)):
        yield section("Trees", "", drawings)
    classes = parser.units.classes
    shown = [number for number, name in enumerate(classes) if name not in ("", "PUNCT")]
    shown = shown[:MOST_IN_A_GRID]
    names, grids = [classes[number] for number in shown], []
    for side, title in enumerate(("To the left", "To the right")):
        shares = parser.attachments.nearest[side][np.ix_(shown, shown)]
        grids.append(tag("div", tag("b", title), grid(names, names, shares, power=0.5)))
    note = f"From a head's class in the row to its nearest dependent's in the column. {ROOT_SHADE}"
    yield section("Dependents", note, tag("div", grids, kind="cards"))
    if parser.tagger is not None:
        yield from tagger_sections(parser.tagger, None)


def _drawings(parser: ValenceParser, reader: SentenceReader) -> Iterator[Element]:
    for batch in batches_of(first_sentences(reader)):
        classes = classes_of(parser, batch, reader.name)
        heads = batch.words.split(parser.heads(batch.words, classes).tolist())
        yield from map(trees.dependencies, batch.words, batch.words.split(classes.strings()), heads)
