"""From a user's pairs to an aligner, and from an aligner to links in any of their formats."""

import itertools
import logging
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.alignment import Alignment
from unsupnlp.alignment.lexicon import Lexicon
from unsupnlp.alignment.mismatch import watching
from unsupnlp.alignment.options import Decoding, Options
from unsupnlp.alignment.sides import batch_of
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import LINK_FORMATS
from unsupnlp.formats import alignment_writers as writers
from unsupnlp.formats.bitext import BitextData, BitextReader, Pairs, sides_of
from unsupnlp.formats.link_reader import LinkData, LinkReader
from unsupnlp.formats.links import LinkBatch
from unsupnlp.formats.output import text_output
from unsupnlp.formats.requests import PairRequests
from unsupnlp.formats.sources import Data, is_path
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
        return {"scores": self.scores, "lexicon": self.lexicon}


def train(
    data: BitextData,
    target: Data | None,
    gold: LinkData | None,
    options: Options,
    decoding: Decoding,
    outputs: Outputs,
    job: Job,
) -> Aligner:
    from unsupnlp.alignment import ladder

    decoding = outputs.fitted(decoding)
    job.check({"data": data, "target": target, "gold": gold}, outputs.files, spreads_shards=True)
    reader = job.pairs(data, target, replay=gold is not None or outputs.scores is not None)
    score = None if gold is None else _error_rate_on(gold, reader, decoding, job)
    limit = LengthLimit(options.max_length, "pairs")
    aligner = ladder.train(reader, options, job.run, score=score, left_out=limit)
    job.keep(aligner, None, limit)
    _write(aligner, reader, decoding, outputs, job)
    return aligner


def apply(
    aligner: Aligner,
    data: BitextData,
    target: Data | None,
    decoding: Decoding,
    outputs: Outputs,
    job: Job,
) -> None:
    decoding = outputs.fitted(decoding)
    job.check({"data": data, "target": target}, outputs.files, spreads_shards=True)
    is_pipe = is_path(data) and not os.path.isfile(data) and not os.path.isdir(data)
    has_pairs = target is None and not job.field
    if is_pipe and has_pairs and outputs.to == "jsonl" and job.output == "-":
        requests = PairRequests(str(data), job.encoding)
        _write(aligner, BitextReader(requests), decoding, outputs, job, requests.faults)
    else:
        _write(aligner, job.pairs(data, target), decoding, outputs, job)


def aligned(aligner: Aligner, reader: BitextReader, decoding: Decoding, job: Job) -> Alignment:
    with ExitStack() as stack:
        results = _results(aligner, reader, decoding, job, stack)
        return Alignment.concatenated([found for _, found in results])


def _error_rate_on(
    data: LinkData, reader: BitextReader, decoding: Decoding, job: Job
) -> Callable[[Aligner], Measures]:
    """A function that scores an aligner on the reader's first pairs, which the gold covers."""
    source = LinkReader(data, job.encoding, name="<gold>")
    gold = LinkBatch.concatenated(list(gold_batches(source)))
    if not gold.is_sure.any():
        raise InputError(f"{source.name}: there are no sure links to score against")
    pairs = list(itertools.islice(reader, len(gold)))
    if len(pairs) < len(gold):
        raise InputError(f"{source.name} has {len(gold)} pairs, and the bitext {len(pairs)}")
    sides = sides_of(pairs)
    gold.check_within(sides[0].lengths, sides[1].lengths, source.name)
    batch = batch_of(sides)

    def score(aligner: Aligner) -> Measures:
        counts = LinkCounts()
        counts.add(gold, aligner.align_batch(batch, decoding).links)
        return {"score": counts.scores()["aer"]}

    return score


def _results(
    aligner: Aligner,
    reader: BitextReader,
    decoding: Decoding,
    job: Job,
    stack: ExitStack,
    faults: Container[int] = (),
) -> Iterator[tuple[Pairs, Alignment]]:
    """Each batch with its links. After the last, it says which pairs were not aligned whole."""

    def work(pairs: Pairs) -> tuple[Pairs, Alignment]:
        return pairs, aligner.align_batch(batch_of(pairs), decoding)

    empty, first_line, limit = 0, 1, LengthLimit(aligner.max_length, "pairs")
    stream = job.stream(work, reader, aligner.batch_cells, spreads=True)
    for pairs, found in watching(stack.enter_context(stream), aligner.vocabularies, reader.name):
        lines = first_line + np.flatnonzero((pairs[0].lengths == 0) | (pairs[1].lengths == 0))
        empty += sum(line not in faults for line in lines.tolist())
        first_line += len(found)
        limit.add_pairs(pairs)
        yield pairs, found
    if empty:
        log.warning("pairs with an empty side, which have no links: %d", empty)
    job.report_pieces(limit, "aligned")


def _write(
    aligner: Aligner,
    reader: BitextReader,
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
        if job.output is None and outputs.scores is None:
            return
        links, scores = (
            None if path is None else stack.enter_context(text_output(path))
            for path in (job.output, outputs.scores)
        )
        done, faults = 0, {} if faults is None else faults
        for pairs, found in _results(aligner, reader, decoding, job, stack, faults):
            if scores is not None:
                scores.write(f"{one:.4f}\t{other:.4f}\n" for one, other in found.scores.tolist())
            if links is not None and outputs.to == "pharaoh":
                links.write([found.links.text()])
            elif links is not None:
                lines = _detailed(outputs.to, decoding, done + 1, pairs, found)
                links.write_lines(_with_errors(lines, done + 1, faults) if faults else lines)
            done += len(found)


def _with_errors(records: Iterable[str], first_line: int, faults: dict[int, str]) -> Iterator[str]:
    for line, record in enumerate(records, first_line):
        yield writers.json_error(line, faults.pop(line)) if line in faults else record


def _detailed(
    format: str, decoding: Decoding, first_number: int, pairs: Pairs, found: Alignment
) -> Iterable[str]:
    for index, (source, target, links) in enumerate(zip(*pairs, found, strict=True)):
        number, (forward, reverse) = first_number + index, found.log_probabilities[index]
        posteriors = found.posteriors[found.links.offsets[index] :][: len(links)].tolist()
        if format == "jsonl":
            yield writers.json_line(
                (source, target), links, posteriors, found.scores[index].tolist()
            )
        elif format == "naacl":
            yield from writers.naacl(number, links, posteriors)
        elif decoding.direction == "reverse":
            yield from writers.giza(number, (target, source), [(j, i) for i, j in links], reverse)
        else:
            yield from writers.giza(number, (source, target), links, forward)
