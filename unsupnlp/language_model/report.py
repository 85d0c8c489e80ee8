"""What a report says of a language model."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from unsupnlp.formats.columns import Lists
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.language_model.model import LanguageModel
from unsupnlp.report.page import section, table, words
from unsupnlp.report.sample import first_sentences


def sections(model: LanguageModel, reader: SentenceReader | None) -> Iterator[Element]:
    rows = ([str(n["order"]), f"{n['count']:,}", words(n["likeliest"])] for n in model.summary())
    yield section("N-grams", "", table(["Order", "Count", "Likeliest"], rows))
    if sample := reader and [sentence.words for sentence in first_sentences(reader)]:
        scored = zip(model.score_words(Lists.of(sample))[0].tolist(), sample, strict=True)
        lines = ([f"{score:.2f}", words(sentence)] for score, sentence in scored)
        yield section("Sample", "", table(["Log10 probability", "Sentence"], lines))
