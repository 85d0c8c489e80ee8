"""From a user's pairs to an aligner, and from an aligner and more pairs to their links."""

import itertools
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.alignment import Alignment, Scores
from unsupnlp.alignment.decoding import align_batch
from unsupnlp.alignment.glossary import NO_GLOSSARY
from unsupnlp.alignment.leaving_out import score_batch
from unsupnlp.alignment.mismatch import check_glossary
from unsupnlp.alignment.options import Decoding, Options
from unsupnlp.alignment.pairs import SplitPairs
from unsupnlp.alignment.reading import SplitReader
from unsupnlp.alignment.sides import batch_of
from unsupnlp.alignment.writing import Outputs, results, write
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.bitext import BitextData, BitextReader, sides_of
from unsupnlp.formats.glossary import GlossaryData, read_glossary
from unsupnlp.formats.link_reader import LinkData, LinkReader
from unsupnlp.formats.links import LinkBatch
from unsupnlp.formats.originals import PairSource
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.reading import Reading
from unsupnlp.formats.requests import PairRequests
from unsupnlp.formats.sources import Data, Path, is_path
from unsupnlp.model import Job, LengthLimit
from unsupnlp.scoring.links import LinkCounts, gold_batches
from unsupnlp.training import Measures, Workers


def split_reader(
    pairs: PairSource, aligner: Aligner | None, job: Job, faults: dict[int, str] | None = None
) -> SplitReader:
    reading = Reading(tokenize=job.tokenize, word_characters=job.word_characters)
    return SplitReader(pairs, reading, aligner, faults)


def train(
    data: BitextData,
    target: Data | None,
    gold: LinkData | None,
    glossary: GlossaryData | None,
    encoder_name: Path | None,
    options: Options,
    decoding: Decoding,
    outputs: Outputs,
    job: Job,
    old: Aligner | None = None,
) -> Aligner:
    """Train a new aligner, or update an `old` one."""
    from unsupnlp.alignment import ladder, update
    from unsupnlp.alignment.encoding import CHECKPOINT_PART

    decoding = outputs.fitted(decoding)
    inputs = {"data": data, "target": target, "gold": gold, "glossary": glossary}
    has_encoder = encoder_name is not None or (old is not None and old.encoder is not None)
    job.check(inputs, outputs.files, parts=[CHECKPOINT_PART] * has_encoder, spreads_shards=True)
    terms = NO_GLOSSARY if old is None else old.glossary
    if glossary is not None:
        terms = terms.with_entries(read_glossary(glossary, job.encoding), not options.textbook)
    # The reader keeps the pairs, but not the other fields that JSON Lines pass through.
    pairs = job.replaced(output=None).pairs(data, target, replay=outputs.to == "jsonl")
    reader = split_reader(pairs, old, job)
    ladder.plan(options)  # refuse a wrong schedule before a long read
    encoder = _encoder_for(encoder_name, options, old)
    with job.run.workers() as workers:
        score = None if gold is None else _error_rate_on(gold, reader, decoding, job, workers)
        bitext = reader.bitext(options, workers)
        limit = LengthLimit(options.max_length, "pairs", bitext.sizes.too_long)
        if old is None:
            aligner = ladder.learn(bitext, job.run, score, terms, encoder)
        else:
            aligner = update.update(replace(old, glossary=terms), bitext, job.run, score, encoder)
        del bitext
        if glossary is not None:
            check_glossary(terms, aligner.vocabularies)
        aligner = reader.kept_in(aligner)
        job.keep(aligner, None, limit)
        # What an encoder has said of these pairs is here, and not on the cluster.
        with Workers(job.threads) if encoder else nullcontext(workers) as writers:
            write(aligner, reader, decoding, outputs, job, writers)
    return aligner


def _encoder_for(name: Path | None, options: Options, old: Aligner | None) -> Encoder | None:
    """Loaded, so that any fault shows before the pairs are read."""
    if old is not None and old.encoder is not None:
        encoder = old.encoder.moved_to(name)
        encoder.load()
        return encoder
    if name is not None and options.textbook:
        raise OptionError(f"{option('encoder')} is no part of the models of {option('textbook')}")
    return None if name is None else Encoder.open(name)


def apply(
    aligner: Aligner,
    data: BitextData,
    target: Data | None,
    glossary: GlossaryData | None,
    decoding: Decoding,
    outputs: Outputs,
    job: Job,
) -> None:
    decoding = outputs.fitted(decoding)
    inputs = {"data": data, "target": target, "glossary": glossary}
    job.check(inputs, outputs.files, spreads_shards=True)
    aligner = aligner.with_glossary(glossary, job.encoding)
    is_pipe = is_path(data) and not os.path.isfile(data) and not os.path.isdir(data)
    if is_pipe and target is None and outputs.to == "jsonl" and job.output == "-":
        requests = PairRequests(str(data), job.encoding, Reading(field=job.field).fields)
        pairs, faults = BitextReader(requests, field=job.field), requests.faults
    else:
        pairs, faults = job.pairs(data, target), None
    with job.run.workers() as workers:
        write(aligner, split_reader(pairs, aligner, job, faults), decoding, outputs, job, workers)


def aligned(aligner: Aligner, pairs: PairSource, decoding: Decoding, job: Job) -> Alignment:
    reader = split_reader(pairs, aligner, job)
    reader.keeps_originals = reader.tokenize
    batches = list(results(aligner, reader, decoding, job))
    scoring = partial(_scores_of, aligner, [batch.words for batch, _ in batches])
    whole = replace(Alignment.concatenated([found for _, found in batches]), scoring=scoring)
    if not reader.tokenize:
        return whole
    return replace(
        whole,
        words=[pair for batch, _ in batches for pair in zip(*batch.tokens, strict=True)],
        source_offsets=[spans for batch, _ in batches for spans in batch.offsets(0)],
        target_offsets=[spans for batch, _ in batches for spans in batch.offsets(1)],
    )


def _scores_of(aligner: Aligner, batches: Iterable[Pairs]) -> Scores:
    return np.vstack(
        [np.zeros((0, 2)), *map(partial(score_batch, aligner), map(batch_of, batches))]
    )


def _error_rate_on(
    data: LinkData, reader: SplitReader, decoding: Decoding, job: Job, workers: Workers
) -> Callable[[Aligner], Measures]:
    """A function that scores an aligner on the reader's first pairs, which the gold covers."""
    source = LinkReader(data, job.encoding, name="<gold>")
    gold = LinkBatch.concatenated(list(gold_batches(source)))
    if not gold.is_sure.any():
        raise InputError(f"{source.name}: there are no sure links to score against")
    reader.shelve(workers)
    coming = (pair for batch in reader.batches() for pair in zip(*batch.tokens, strict=True))
    pairs = list(itertools.islice(coming, len(gold)))
    if len(pairs) < len(gold):
        raise InputError(f"{source.name} has {len(gold)} pairs, and the bitext {len(pairs)}")
    sides = sides_of(pairs)
    gold.check_within(sides[0].lengths, sides[1].lengths, source.name)
    split = SplitPairs.of(sides) if reader.tokenize else SplitPairs.by(reader.splitters, sides)
    batch = batch_of(split.words)

    def score(aligner: Aligner) -> Measures:
        counts = LinkCounts()
        found = align_batch(aligner, batch, decoding)
        counts.add(gold, split.between_tokens(found, decoding.direction).links)
        return {"score": counts.scores()["aer"]}

    return score
