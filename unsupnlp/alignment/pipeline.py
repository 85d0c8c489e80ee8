"""From a user's pairs to an aligner, and from an aligner to links in any of their formats."""

import itertools
import logging
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.alignment import Alignment, Scores
from unsupnlp.alignment.decoding import align_batch, batch_cells
from unsupnlp.alignment.glossary import NO_GLOSSARY
from unsupnlp.alignment.leaving_out import score_batch
from unsupnlp.alignment.lexicon import Lexicon
from unsupnlp.alignment.mismatch import check_glossary, watching
from unsupnlp.alignment.options import Decoding, Options
from unsupnlp.alignment.pairs import SplitPairs, SplitReader
from unsupnlp.alignment.sides import batch_of
from unsupnlp.encoder import Encoder
from unsupnlp.encoder.spooling import progress
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import LINK_FORMATS
from unsupnlp.formats import alignment_writers as writers
from unsupnlp.formats.bitext import BitextData, BitextReader, Pairs, sides_of
from unsupnlp.formats.glossary import GlossaryData, read_glossary
from unsupnlp.formats.link_reader import LinkData, LinkReader
from unsupnlp.formats.links import LinkBatch
from unsupnlp.formats.originals import PairSource
from unsupnlp.formats.output import text_output
from unsupnlp.formats.reading import Reading
from unsupnlp.formats.requests import PairRequests
from unsupnlp.formats.sources import Data, Path, is_path
from unsupnlp.model import Job, LengthLimit
from unsupnlp.scoring.links import LinkCounts, gold_batches
from unsupnlp.training import Measures

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    """The format of the links, and the other files that are written with them."""

    to: str = LINK_FORMATS[0]
    scores: str | None = None
    lexicon: str | None = None
    direction: str | None = None
    """As the user gave it, since its default depends on the format."""
    words: str | None = None

    def __post_init__(self) -> None:
        OptionError.check_choice("to", self.to, LINK_FORMATS)

    def fitted(self, decoding: Decoding) -> Decoding:
        """A3 has at most one link for each word of one side, so it holds one direction."""
        if self.to != "giza" or decoding.direction != "both":
            return decoding
        if self.direction is not None or decoding.symmetrize is not None:
            joining = option("symmetrize") if decoding.symmetrize else option("direction", "both")
            raise OptionError(f"{option('to', 'giza')} holds one direction; leave out {joining}")
        return replace(decoding, direction="forward")

    @property
    def files(self) -> dict[str, str | None]:
        return {"scores": self.scores, "lexicon": self.lexicon, "words": self.words}


def split_reader(pairs: PairSource, aligner: Aligner | None, job: Job) -> SplitReader:
    reading = Reading(tokenize=job.tokenize, word_characters=job.word_characters)
    return SplitReader(pairs, reading, aligner)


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
    replay = any(each is not None for each in (gold, outputs.scores, outputs.words))
    reader = split_reader(job.pairs(data, target, replay=replay), old, job)
    score = None if gold is None else _error_rate_on(gold, reader, decoding, job)
    limit = LengthLimit(options.max_length, "pairs")
    ladder.plan(options)  # refuse a wrong schedule before a long read
    encoder = _encoder_for(encoder_name, options, old)
    batches = limit.counting_pairs(reader.words())
    if old is None:
        aligner = ladder.train_on(batches, reader.name, options, job.run, score, terms, encoder)
    else:
        old = replace(old, glossary=terms)
        aligner = update.update(old, batches, reader.name, options, job.run, score, encoder)
    if glossary is not None:
        check_glossary(terms, aligner.vocabularies)
    aligner = reader.kept_in(aligner)
    job.keep(aligner, None, limit)
    if encoder is not None:  # what it has said of these pairs is here, and not on the cluster
        job = job.replaced(scheduler=None)
    _write(aligner, reader, decoding, outputs, job)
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
    _write(aligner, split_reader(pairs, aligner, job), decoding, outputs, job, faults)


def aligned(aligner: Aligner, pairs: PairSource, decoding: Decoding, job: Job) -> Alignment:
    reader = split_reader(pairs, aligner, job)
    reader.keeps_originals = reader.tokenize
    with ExitStack() as stack:
        batches = list(results(aligner, reader, decoding, job, stack))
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
    data: LinkData, reader: SplitReader, decoding: Decoding, job: Job
) -> Callable[[Aligner], Measures]:
    """A function that scores an aligner on the reader's first pairs, which the gold covers."""
    source = LinkReader(data, job.encoding, name="<gold>")
    gold = LinkBatch.concatenated(list(gold_batches(source)))
    if not gold.is_sure.any():
        raise InputError(f"{source.name}: there are no sure links to score against")
    coming = (pair for batch in reader.batches() for pair in zip(*batch.tokens, strict=True))
    pairs = list(itertools.islice(coming, len(gold)))
    if len(pairs) < len(gold):
        raise InputError(f"{source.name} has {len(gold)} pairs, and the bitext {len(pairs)}")
    sides = sides_of(pairs)
    gold.check_within(sides[0].lengths, sides[1].lengths, source.name)
    split = SplitPairs.of(sides) if reader.tokenize else reader.split(sides)
    batch = batch_of(split.words)

    def score(aligner: Aligner) -> Measures:
        counts = LinkCounts()
        found = align_batch(aligner, batch, decoding)
        counts.add(gold, split.between_tokens(found, decoding.direction).links)
        return {"score": counts.scores()["aer"]}

    return score


def results(
    aligner: Aligner,
    reader: SplitReader,
    decoding: Decoding,
    job: Job,
    stack: ExitStack,
    faults: Container[int] = (),
    scored: bool = False,
) -> Iterator[tuple[SplitPairs, Alignment]]:
    """Each batch with its links. After the last, it says which pairs were not aligned whole."""

    def work(batch: SplitPairs) -> tuple[SplitPairs, Alignment]:
        numbered = batch_of(batch.words)
        found = align_batch(aligner, numbered, decoding)
        if scored:
            found = replace(found, scoring=score_batch(aligner, numbered))
        return batch, batch.between_tokens(found, decoding.direction)

    empty, first_line, limit = 0, 1, LengthLimit(aligner.max_length, "pairs")
    advance = None
    if aligner.encoder is not None and not job.trains:
        aligner.encoder.load()
        advance = stack.enter_context(progress(None))
    stream = job.stream(work, reader, batch_cells(aligner), spreads=True)
    for batch, found in watching(stack.enter_context(stream), aligner.vocabularies, reader.name):
        pairs = batch.words
        lines = first_line + np.flatnonzero((pairs[0].lengths == 0) | (pairs[1].lengths == 0))
        empty += sum(line not in faults for line in lines.tolist())
        first_line += len(found)
        limit.add_pairs(pairs)
        if advance is not None:
            advance(len(pairs[0].values) + len(pairs[1].values))
        yield batch, found
    if empty:
        log.warning("pairs with an empty side, which have no links: %d", empty)
    job.report_pieces(limit, "aligned")


def _write(
    aligner: Aligner,
    reader: SplitReader,
    decoding: Decoding,
    outputs: Outputs,
    job: Job,
    faults: dict[int, str] | None = None,
) -> None:
    """No file appears unless all of them have been written. `faults` become error records."""
    with ExitStack() as stack:
        if outputs.lexicon is not None:
            table = stack.enter_context(text_output(outputs.lexicon))
            for entries in Lexicon(aligner).shortlist():
                table.write([entries])
        if job.output is None and outputs.scores is None and outputs.words is None:
            return
        links, scores, words = (
            None if path is None else stack.enter_context(text_output(path))
            for path in (job.output, outputs.scores, outputs.words)
        )
        done, faults = 0, {} if faults is None else faults
        scored = scores is not None or outputs.to == "jsonl"
        reader.keeps_originals = outputs.to == "jsonl"
        for pairs, found in results(aligner, reader, decoding, job, stack, faults, scored):
            if words is not None:
                words.write_bytes(writers.bitext_lines(pairs.tokens))
            if scores is not None:
                scores.write(f"{one:.4f}\t{other:.4f}\n" for one, other in found.scores.tolist())
            if links is not None and outputs.to == "pharaoh":
                links.write([found.links.text()])
            elif links is not None and outputs.to == "jsonl":
                lines = _json_lines(pairs, found, reader.tokenize)
                links.write_lines(_with_errors(lines, done + 1, faults))
            elif links is not None:
                links.write_lines(_detailed(outputs.to, decoding, done + 1, pairs, found))
            done += len(found)


def _with_errors(records: Iterable[str], first_line: int, faults: dict[int, str]) -> Iterator[str]:
    for line, record in enumerate(records, first_line):
        yield writers.json_error(line, faults.pop(line)) if line in faults else record


def _json_lines(pairs: SplitPairs, found: Alignment, has_offsets: bool) -> Iterator[str]:
    offsets = list(zip(pairs.offsets(0), pairs.offsets(1), strict=True)) if has_offsets else None
    for index, (source, target, links) in enumerate(zip(*pairs.tokens, found, strict=True)):
        posteriors = found.posteriors[found.links.offsets[index] :][: len(links)].tolist()
        scores, spans = found.scores[index].tolist(), offsets[index] if offsets else None
        original = pairs.originals[index]
        yield writers.json_line((source, target), links, posteriors, scores, original, spans)


def _detailed(
    format: str, decoding: Decoding, first_number: int, pairs: SplitPairs, found: Alignment
) -> Iterable[str]:
    for index, (source, target, links) in enumerate(zip(*pairs.tokens, found, strict=True)):
        number, (forward, reverse) = first_number + index, found.log_probabilities[index]
        posteriors = found.posteriors[found.links.offsets[index] :][: len(links)].tolist()
        if format == "naacl":
            yield from writers.naacl(number, links, posteriors)
        elif decoding.direction == "reverse":
            yield from writers.giza(number, (target, source), [(j, i) for i, j in links], reverse)
        else:
            yield from writers.giza(number, (source, target), links, forward)
