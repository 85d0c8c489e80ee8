"""What a report says of a parser that learned from labels."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from unsupnlp.dependency.labelled.parser import LabelledParser
from unsupnlp.dependency.labelled.summary import by_relation
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.report import trees
from unsupnlp.report.page import bar, section, table, words
from unsupnlp.report.sample import first_sentences
from unsupnlp.tagging.labelled.labels import Labels
from unsupnlp.tagging.report import tagger_sections


def sections(parser: LabelledParser, reader: SentenceReader | None) -> Iterator[Element]:
    if sample := reader and first_sentences(reader):
        sentences = Lists.of(sentence.words for sentence in sample)
        labels, _ = parser.completed(Labels.none(sentences))
        columns = labels.tags.strings(), labels.heads.tolist(), labels.relations.strings()
        yield section(
            "Trees", "", map(trees.dependencies, sentences, *map(sentences.split, columns))
        )
    relations = by_relation(parser)
    largest = max((share for _, share, _ in relations), default=1)
    rows = ([name, bar(share, largest), words(usual)] for name, share, usual in relations)
    note = "In a sample of the training text. An arrow points from a head to its dependent."
    yield section("Relations", note, table(["Relation", "Words", "Commonest arcs"], rows))
    yield from tagger_sections(parser.tagger, None)
