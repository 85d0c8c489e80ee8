"""From a user's pairs to their targets, with the spans and the inline tags of their sources."""

import bisect
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from unsupnlp.alignment import ladder
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.options import Decoding, Options
from unsupnlp.alignment.pairs import SplitPairs
from unsupnlp.alignment.pipeline import split_reader
from unsupnlp.alignment.reading import SplitReader
from unsupnlp.alignment.writing import results
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError, option
from unsupnlp.formats import markup
from unsupnlp.formats.alignment_writers import json_of
from unsupnlp.formats.bitext import BitextReader
from unsupnlp.formats.columns import Column
from unsupnlp.formats.link_reader import LinkFeed, LinkReader
from unsupnlp.formats.markup import Element, Tagged
from unsupnlp.formats.originals import Original, Originals, Span, merged
from unsupnlp.formats.output import text_output
from unsupnlp.formats.pair_blocks import PairBlock, TwoSides
from unsupnlp.formats.splitting.clitics import Clitics
from unsupnlp.formats.tables import line_of
from unsupnlp.formats.text import split_tokens
from unsupnlp.model import Job
from unsupnlp.projection.placing import Placer, Text, Weighted, in_order

log = logging.getLogger(__name__)

Record = dict[str, Any]

MAX_SPANS = 1000
_LEAST_POSTERIOR = 0.02
_NAMED_LINES = 10


class _WithoutTags:
    """Reads pairs as their plain texts. It refuses a wrong span, so that no training is lost."""

    def __init__(self, reader: BitextReader) -> None:
        self._reader, self.name, self.would_wait = reader, reader.name, reader.would_wait

    def blocks(self, originals: Originals | None) -> Iterator[PairBlock]:
        own = Originals()
        for tokens in self._reader.batches(None, own):
            pairs = [_Marked(pair, self.name) for pair in own.take(len(tokens[0]))]
            if originals is not None:
                originals.add(pair.original for pair in pairs)
            sides = (Column.of(line_of([x.sides[side].plain]) for x in pairs) for side in (0, 1))
            yield TwoSides(*sides)


class _Marked:
    """A pair, with the tags of its sides and the spans of its source."""

    def __init__(self, original: Original, name: str) -> None:
        self.original, self.sides = original, (Tagged(original.source), Tagged(original.target))
        try:
            self.spans = markup.listed_spans(original.fields.get("spans"), original.source)
        except ValueError as error:
            raise InputError.at(name, original.line, str(error)) from error
        if max(len(self.spans), *(len(side.elements) for side in self.sides)) > MAX_SPANS:
            cause = f"this pair passes the limit of {MAX_SPANS:,} spans or pairs of tags"
            raise InputError.at(name, original.line, cause)

    def _missing(self, placer: Placer) -> list[Element]:
        """The source's elements, less the one that would go nearest to each of the target's."""
        source, target = self.sides
        if not target.elements:
            return source.elements
        nodes = placer.placed([each.span for each in source.elements], may_cross=True)
        places = {node.index: node.place for node, _ in in_order(nodes)}
        missing = dict(enumerate(source.elements))
        for present in target.elements:
            distances = {
                index: math.dist(place, present.span) if (place := places.get(index)) else math.inf
                for index, element in missing.items()
                if element.opening == present.opening
            }
            if distances:
                del missing[min(distances, key=distances.__getitem__)]
        return list(missing.values())

    def record(self, placer: Placer) -> Record:
        source, target = self.original.source, self.original.target
        record: Record = {"source_text": source, "target_text": target}
        has_spans = "spans" in self.original.fields
        if has_spans:
            record |= self._carried_spans(placer)
        if not has_spans or self.sides[0].elements or self.sides[0].strays:
            record |= self._carried_tags(placer)
        return merged(record, self.original.fields, "input_")

    def _carried_spans(self, placer: Placer) -> Record:
        nodes = placer.placed([span for span, _ in self.spans], may_cross=True)
        places = {node.index: node.place for node, _ in in_order(nodes)}
        items = [(item, places.get(index)) for index, (_, item) in enumerate(self.spans)]
        target = self.original.target
        return {
            "target_spans": [markup.moved(item, at, target) for item, at in items if at],
            "unplaced_spans": [item for item, at in items if not at],
        }

    def _carried_tags(self, placer: Placer) -> Record:
        (source, target), elements = self.sides, self._missing(placer)
        nodes = placer.placed([each.span for each in elements], False, target.would_nest)
        tags, unplaced = [], dict(enumerate(elements))
        for node, opens in in_order(nodes):
            assert node.place is not None
            element = unplaced.pop(node.index, elements[node.index])
            tags.append((node.place[not opens], element.opening if opens else element.closing))
        strays = (Counter(source.strays) - Counter(target.strays)).elements()
        return {
            "tagged_target": markup.with_tags(target.text, tags),
            "unplaced_tags": [*(each.opening for each in unplaced.values()), *strays],
        }


def _text_of(side: Tagged, words: list[str], clitics: Clitics) -> tuple[Text, list[int]]:
    """With a word's inflection, and the parts of `&amp;`, joined; and each word's place in that."""
    inside = {
        place
        for entity in markup.ENTITY.finditer(side.text)
        for place in range(entity.start() + 1, entity.end())
    }
    spans: list[Span] = []
    places = []
    for word, (start, end) in zip(words, side.spans_of(words), strict=True):
        if spans and spans[-1][1] == start and (start in inside or clitics.is_inflection(word)):
            start = spans.pop()[0]
        places.append(len(spans))
        spans.append((start, end))
    return Text(side.text, spans), places


def _records(
    batch: SplitPairs, links: Iterable[Iterable[Weighted]], reader: SplitReader
) -> Iterator[Record]:
    for original, own, *words in zip(batch.originals, links, *batch.tokens, strict=True):
        pair = _Marked(original, reader.name)
        (source, sources), (target, targets) = (
            _text_of(pair.sides[side], words[side], reader.splitters[side].clitics)
            for side in (0, 1)
        )
        yield pair.record(Placer(source, target, ((sources[i], targets[j], w) for i, j, w in own)))


def _by_own_links(
    reader: SplitReader, aligner: Aligner | None, job: Job, encoder: Encoder | None
) -> Iterator[Iterator[Record]]:
    if aligner is None:
        with job.run.workers() as workers:
            aligner = ladder.learn(reader.bitext(Options(), workers), job.run, encoder=encoder)
        aligner = reader.kept_in(aligner)
    for batch, found in results(aligner, reader, Decoding(threshold=_LEAST_POSTERIOR), job):
        weights = iter(found.posteriors.tolist())
        links = [[(i, j, next(weights)) for i, j in own] for own in found]
        yield _records(batch, links, reader)


def _by_given_links(reader: SplitReader, given: LinkReader, job: Job) -> Iterator[Iterator[Record]]:
    """They count words only with `tokenize`. A link between two tokens joins all their words."""
    feed = LinkFeed(given, reader.name)
    for batch in reader.batches():
        texts = [pair.source for pair in batch.originals], [pair.target for pair in batch.originals]
        sources, targets = (
            [_counted(text, words, bool(job.tokenize)) for text, words in zip(*side, strict=True)]
            for side in zip(texts, batch.tokens, strict=True)
        )
        own = feed.take(len(sources))
        source_lengths, target_lengths = (np.array(list(map(len, x))) for x in (sources, targets))
        own.check_within(source_lengths, target_lengths, given.name)
        links = [
            [(one, other, 1.0) for i, j in pair for one in source[i] for other in target[j]]
            for pair, source, target in zip(own.links.by_pair(), sources, targets, strict=True)
        ]
        yield _records(batch, links, reader)
    feed.check_ended()


def _counted(text: str, words: list[str], counts_words: bool) -> list[range]:
    """The words of each thing that links count: a word, or a token of the plain text."""
    if counts_words:
        return [range(place, place + 1) for place in range(len(words))]
    side = Tagged(text)
    starts = [start for start, _ in side.spans_of(words)]
    tokens = side.spans_of(split_tokens(line_of([side.plain])[:-1]))
    return [range(*(bisect.bisect_left(starts, at) for at in span)) for span in tokens]


@dataclass
class _Tally:
    """How many spans have been carried, and which pairs have one that could not be."""

    pairs: int = 0
    has_markup: bool = False
    unplaced: int = 0
    first_pairs: list[int] = field(default_factory=list)

    def add(self, record: Record) -> Record:
        self.pairs += 1
        count = len(record.get("unplaced_spans", ())) + len(record.get("unplaced_tags", ()))
        self.unplaced += count
        if count and len(self.first_pairs) <= _NAMED_LINES:
            self.first_pairs.append(self.pairs)
        self.has_markup = self.has_markup or "target_spans" in record or count > 0
        self.has_markup = self.has_markup or bool(Tagged(record["source_text"]).elements)
        return record

    def report(self, name: str) -> None:
        if self.pairs and not self.has_markup:
            log.warning("%s: no pair has `spans`, or inline tags in its source", name)
        if self.unplaced:
            named = ", ".join(map(str, self.first_pairs[:_NAMED_LINES]))
            more = " and others" * (len(self.first_pairs) > _NAMED_LINES)
            what = "spans and tags that could not be placed"
            log.warning("%s: %s, in pairs %s%s: %d", name, what, named, more, self.unplaced)


def carried(
    pairs: BitextReader,
    aligner: Aligner | None,
    links: LinkReader | None,
    job: Job,
    encoder: Encoder | None = None,
) -> Iterator[list[Record]]:
    """A record for each pair, a batch at a time. With neither `aligner` nor `links`, it trains."""
    splitting = job.replaced(tokenize=job.tokenize is not False)
    reader, tally = split_reader(_WithoutTags(pairs), aligner, splitting), _Tally()
    reader.keeps_originals = True
    if links is None:
        batches = _by_own_links(reader, aligner, job, encoder)
    else:
        batches = _by_given_links(reader, links, job)
    for records in batches:
        yield list(map(tally.add, records))
    tally.report(pairs.name)


def write(batches: Iterable[list[Record]], to: str | None, pairs: BitextReader, job: Job) -> None:
    """By default as JSON Lines if the input has records, and else as the target's lines."""
    number = 0
    with text_output(job.output) as output:
        for records in batches:
            has_records = pairs.has_records or any("spans" in record for record in records)
            to = to or ("jsonl" if has_records else "text")
            if to == "jsonl":
                output.write_lines(map(json_of, records))
                continue
            lines = [_line_of(each, n, pairs.name) for n, each in enumerate(records, number + 1)]
            output.write_lines(lines)
            number += len(lines)


def _line_of(record: Record, number: int, name: str) -> str:
    line = str(record.get("tagged_target", record["target_text"]))
    has_spans = record.get("target_spans") or record.get("unplaced_spans")
    if has_spans or "\n" in line:
        what = "has `spans`" if has_spans else "has a line break in its target"
        raise InputError(f"{name}: pair {number} {what}, and so needs {option('to', 'jsonl')}")
    return line
