"""What a report says of an aligner."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.decoding import align_batch
from unsupnlp.alignment.drawing import mean_posteriors
from unsupnlp.alignment.options import Decoding
from unsupnlp.alignment.reading import SplitReader
from unsupnlp.alignment.sides import batch_of
from unsupnlp.alignment.summary import commonest
from unsupnlp.formats.bitext import sides_of
from unsupnlp.report.grids import grid
from unsupnlp.report.page import section, table, tag, words
from unsupnlp.report.sample import SAMPLE_LENGTH, first_records

_SHOWN_WORDS = 40


def sections(aligner: Aligner, reader: SplitReader | None) -> Iterator[Element]:
    longest = min(SAMPLE_LENGTH, aligner.max_length)
    if sample := reader and first_records(reader, lambda pair: pair, longest):
        found = align_batch(aligner, batch_of(sides_of(sample)), Decoding())
        grids = (
            grid(*pair, mean_posteriors(aligner, pair), links)
            for pair, links in zip(sample, found, strict=True)
        )
        note = "The shade is the mean posterior of the two directions. Links have a frame."
        yield section("Links", note, tag("div", grids, kind="cards"))
    if aligner.evidence is not None:
        yield section("Encoder", f"{aligner.encoder}; {aligner.evidence.describe_trust()}.")
    rows = ([word, words(found)] for word, found in commonest(aligner, _SHOWN_WORDS))
    yield section("Translations", "Of the commonest words.", table(["Source", "Target"], rows))
