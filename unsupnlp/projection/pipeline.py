"""From a user's pairs and a source of labels to the target side, partly labelled.

The pairs wait on shelves between the passes, so memory grows only with the vocabularies.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from unsupnlp.alignment import ladder
from unsupnlp.alignment.evidence import Evidence
from unsupnlp.alignment.options import Options
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.bitext import BitextReader
from unsupnlp.formats.columns import Lists, Mask
from unsupnlp.formats.link_reader import LinkFeed, LinkReader
from unsupnlp.formats.links import Indices
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.model import Job, LengthLimit
from unsupnlp.projection import links as linking
from unsupnlp.projection.arcs import projected_arcs
from unsupnlp.projection.links import Splits, WordLinks
from unsupnlp.projection.order import new_order, turning_kinds
from unsupnlp.projection.passages import Passages, SideSplitter, widths_of
from unsupnlp.projection.source import UNKNOWN, Labeller, ModelLabels, Source
from unsupnlp.projection.tags import Candidates, Lexicon
from unsupnlp.projection.treebank import Treebank
from unsupnlp.projection.writing import labelled
from unsupnlp.spool import Shelf
from unsupnlp.training import Workers

log = logging.getLogger(__name__)

_BATCH_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Shard:
    """A batch of pairs."""

    tokens: Pairs
    """As the bitext has them between spaces."""
    first_line: int
    source: Source
    target: Passages


def projected(
    reader: BitextReader,
    origin: Labeller | SentenceReader,
    links: LinkReader | None,
    name: str,
    job: Job,
    encoder: Encoder | None = None,
) -> Iterator[Batch]:
    """`name` is that of the `origin` of the labels."""
    pairs = Shelf(reader.batches(_BATCH_CELLS))
    source, target = (SideSplitter(pairs, side, reader, job) for side in (0, 1))
    if isinstance(origin, SentenceReader):
        shards = Shelf(_shards(pairs, treebank := Treebank(origin, reader), target))
        treebank.finish()
    else:
        shards = Shelf(_shards(pairs, ModelLabels(origin, source, name, job.threads), target))
    has_pairs = _check_sides(shards, reader.name, name)
    found: Iterable[WordLinks]
    if links is not None:
        found = _given_links(shards, links, source if job.tokenize else None, reader.name)
    elif has_pairs:
        found = _own_links(shards, reader.name, job, encoder)
    else:
        found = (WordLinks.none() for _ in shards)
    candidates = Shelf(
        Candidates.of(shard.source, shard.target, own)
        for shard, own in zip(shards, found, strict=True)
    )
    return _labelled(shards, candidates)


def _shards(
    pairs: Iterable[Pairs], labeller: ModelLabels | Treebank, splitter: SideSplitter
) -> Iterator[Shard]:
    line = 1
    for source, target in pairs:
        sides = labeller.take(source, line), splitter.split(target, line)
        yield Shard((source, target), line, *sides)
        line += len(source)


def _check_sides(shards: Shelf[Shard], bitext_name: str, source_name: str) -> bool:
    """Count the pairs that lack a side, and return whether any has both."""
    pairs, has_labels = Counter[tuple[bool, bool]](), False
    for shard in shards:
        sides = shard.source.words, shard.target.words
        pairs.update(zip(*((side.lengths > 0).tolist() for side in sides), strict=True))
        has_labels |= shard.source.has_labels
    if pairs[True, True] and not has_labels:
        raise InputError(f"{source_name}: it gives the source side neither UPOS tags nor heads")
    if count := pairs[False, True]:
        log.warning("%s: pairs with no source, whose target gets no labels: %d", bitext_name, count)
    if count := pairs[True, False] + pairs[False, False]:
        log.warning("%s: pairs with no target, which give no sentence: %d", bitext_name, count)
    return pairs[True, True] > 0


def _own_links(
    shards: Shelf[Shard], name: str, job: Job, encoder: Encoder | None
) -> Iterable[WordLinks]:
    """Aligns the pairs; and if some dependents change sides, again with those moved."""
    limit = LengthLimit(Options.max_length, "pairs")
    for shard in shards:
        limit.add_pairs((shard.source.words, shard.target.words))
    limit.report("aligned in pieces")
    first, evidence = _aligned(_in_order(shards, None), name, job, encoder)
    turning = turning_kinds(zip((shard.source for shard in shards), first, strict=True))
    if not turning.any():
        return first
    ordered = _in_order(shards, turning)
    if evidence is not None:  # the encoder has read the source as it was written
        pairs = ((shard.source.words, shard.target.words) for shard in shards)
        evidence = evidence.reordered(
            zip(pairs, (order for order, _ in ordered), strict=True), Options.max_length
        )
    return _aligned(ordered, name, job, evidence)[0]


def _in_order(shards: Shelf[Shard], turning: Mask | None) -> Shelf[tuple[Indices, Pairs]]:
    """For each shard, an order of its source words, and its pairs with the words in that order."""

    def in_order(shard: Shard) -> tuple[Indices, Pairs]:
        words = shard.source.words
        order = np.arange(len(words.values))
        if turning is not None:
            order = new_order(shard.source, turning)
        return order, (Lists(words.values[order], words.offsets), shard.target.words)

    return Shelf(map(in_order, shards))


def _aligned(
    ordered: Shelf[tuple[Indices, Pairs]], name: str, job: Job, encoder: Encoder | Evidence | None
) -> tuple[Shelf[WordLinks], Evidence | None]:
    batches = (pairs for _, pairs in ordered)
    aligner = ladder.train_on(batches, name, Options(), job.run, encoder=encoder)

    def links(index: int) -> WordLinks:
        order, pairs = ordered[index]
        found = linking.aligned(aligner, *pairs)
        return WordLinks(order[found.sources], found.targets, found.weights)

    with Workers(job.run.threads) as workers:
        return Shelf(workers.map(links, range(len(ordered)))), aligner.evidence


def _given_links(
    shards: Shelf[Shard], reader: LinkReader, splitter: SideSplitter | None, name: str
) -> Iterator[WordLinks]:
    """They count the bitext's own tokens, or with a `splitter` for the source, words."""
    feed = LinkFeed(reader, name)
    for shard in shards:
        tokens, target = list(shard.tokens), shard.target.words
        if splitter is not None:
            tokens = [splitter.split(tokens[0], shard.first_line).words, target]
        batch = feed.take(len(target))
        batch.check_within(tokens[0].lengths, tokens[1].lengths, reader.name)
        source = Splits(tokens[0], shard.source.words, shard.source.widths)
        splits = source, Splits(tokens[1], target, widths_of(target.values))
        yield linking.given(batch.links, *splits)
    feed.check_ended()


def _labelled(shards: Shelf[Shard], candidates: Shelf[Candidates]) -> Iterator[Batch]:
    lexicon = Lexicon()
    for shard, own in zip(shards, candidates, strict=True):
        lexicon.add(shard.target, own)
    words = tags = heads = 0
    for shard, own in zip(shards, candidates, strict=True):
        choice = lexicon.choose(shard.target, own)
        arcs = projected_arcs(shard.source, shard.target.sentences.words, choice)
        words += len(choice.tags)
        tags += int(np.count_nonzero(choice.tags != UNKNOWN))
        heads += int(np.count_nonzero(arcs.heads != UNKNOWN))
        yield labelled(shard.source, shard.target, choice, arcs)
    log.info("of %s words, %s have a tag and %s a head", *(f"{n:,}" for n in (words, tags, heads)))
