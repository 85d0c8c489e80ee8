"""The first records of some data, as a report shows them."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar
from xml.etree.ElementTree import Element

from unsupnlp.errors import argument
from unsupnlp.formats.sentence import Sentence
from unsupnlp.report.page import section, tag

log = logging.getLogger(__name__)

Record = TypeVar("Record")

SAMPLE_RECORDS = 20
SAMPLE_LENGTH = 80


def first_records(
    records: Iterable[Record],
    sides: Callable[[Record], Iterable[Sequence[str]]],
    longest: int = SAMPLE_LENGTH,
) -> list[Record]:
    """The first records that are short enough to draw on each of their `sides`."""
    too_long = 0

    def fits(record: Record) -> bool:
        nonlocal too_long
        lengths = list(map(len, sides(record)))
        too_long += max(lengths) > longest
        return min(lengths) > 0 and max(lengths) <= longest

    sample = list(itertools.islice(filter(fits, records), SAMPLE_RECORDS))
    if not sample:
        log.warning("%s has nothing to draw", argument("data"))
    if too_long:
        log.warning("sentences of over %d words, left out of the sample: %d", longest, too_long)
    return sample


def first_sentences(sentences: Iterable[Sentence]) -> list[Sentence]:
    return first_records(sentences, lambda sentence: [sentence.words])


def labelled(
    sentences: Sequence[Sequence[str]], labels: Sequence[Sequence[str]]
) -> Iterator[Element]:
    """A section with a label over each word, if there are any sentences."""

    def line(sentence: Sequence[str], own: Sequence[str]) -> Element:
        pairs = zip(sentence, own, strict=True)
        rubies = ((tag("ruby", word, tag("rt", label)), " ") for word, label in pairs)
        return tag("p", rubies, kind="tagged", dir="auto")

    if sentences:
        yield section("Sample", "", map(line, sentences, labels))
