"""From an aligner to links in any of their formats. Threads or a cluster's workers format them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.alignment import Alignment
from unsupnlp.alignment.decoding import align_batch, batch_cells
from unsupnlp.alignment.leaving_out import score_batch
from unsupnlp.alignment.lexicon import Lexicon
from unsupnlp.alignment.options import Decoding
from unsupnlp.alignment.pairs import SplitPairs
from unsupnlp.alignment.reading import Portion, SplitReader
from unsupnlp.alignment.seen import NOTHING_SEEN
from unsupnlp.alignment.sides import batch_of
from unsupnlp.encoder.spooling import progress
from unsupnlp.errors import OptionError, option
from unsupnlp.formats import LINK_FORMATS
from unsupnlp.formats import alignment_writers as writers
from unsupnlp.formats.output import text_output
from unsupnlp.formats.pair_blocks import cut_by_cells
from unsupnlp.model import Job, LengthLimit
from unsupnlp.training import Workers

log = logging.getLogger(__name__)

Result = TypeVar("Result")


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


class Aligned(NamedTuple):
    """A batch of pairs with its links. `first` and `faults` are as in a `Portion`."""

    pairs: SplitPairs
    found: Alignment
    first: int
    faults: Mapping[int, str]


def results(
    aligner: Aligner, reader: SplitReader, decoding: Decoding, job: Job
) -> Iterator[tuple[SplitPairs, Alignment]]:
    """Each batch with its links, on threads."""
    with Workers(job.run.threads) as workers:
        yield from _finished(aligner, reader, decoding, job, workers, lambda batch: batch[:2])


def write(
    aligner: Aligner,
    reader: SplitReader,
    decoding: Decoding,
    outputs: Outputs,
    job: Job,
    workers: Workers,
) -> None:
    """No file appears unless all of them have been written."""
    with ExitStack() as stack:
        if outputs.lexicon is not None:
            table = stack.enter_context(text_output(outputs.lexicon))
            for entries in Lexicon(aligner).shortlist():
                table.write([entries])
        links = partial(_link_lines, outputs.to, decoding.direction, reader.tokenize)
        kinds = (job.output, links), (outputs.scores, _score_lines), (outputs.words, _word_lines)
        files = [stack.enter_context(text_output(path)) for path, _ in kinds if path is not None]
        formatters = [formatter for path, formatter in kinds if path is not None]
        if not files:
            return
        scored = outputs.scores is not None or outputs.to == "jsonl"
        reader.keeps_originals = outputs.to == "jsonl"

        def formatted(batch: Aligned) -> list[bytes]:
            return [formatter(batch) for formatter in formatters]

        for texts in _finished(aligner, reader, decoding, job, workers, formatted, scored):
            for file, text in zip(files, texts, strict=True):
                file.write_bytes(text)


def _finished(
    aligner: Aligner,
    reader: SplitReader,
    decoding: Decoding,
    job: Job,
    workers: Workers,
    finish: Callable[[Aligned], Result],
    scored: bool = False,
) -> Iterator[Result]:
    """`finish` of each batch. After the last, it says which pairs were not aligned whole."""
    if not scored:  # this grows with the training pairs, and a cluster would get a copy
        aligner = replace(aligner, seen=NOTHING_SEEN)
    cells, totals = batch_cells(aligner), Counter[str]()
    work = partial(_aligned, aligner, decoding, cells, scored, finish)
    with ExitStack() as stack:
        advance = None
        if aligner.encoder is not None and not job.trains:
            aligner.encoder.load()
            advance = stack.enter_context(progress(None))
        for finished, counts in reader.results(work, cells, workers):
            totals.update(counts)
            if advance is not None:
                advance(counts["words"])
            yield from finished
    reader.report_clauses(totals["with clauses"])
    if totals["empty"]:
        log.warning("pairs with an empty side, which have no links: %d", totals["empty"])
    job.report_pieces(LengthLimit(aligner.max_length, "pairs", totals["too long"]), "aligned")


def _aligned(
    aligner: Aligner,
    decoding: Decoding,
    cells: int,
    scored: bool,
    finish: Callable[[Aligned], Any],
    portion: Portion,
    whole: SplitPairs,
) -> tuple[list[Any], dict[str, int]]:
    """One task: `finish` of each of a portion's batches, and what messages count."""
    finished = []
    for part in cut_by_cells(whole.words, cells):
        pairs = whole[part]
        numbered = batch_of(pairs.words)
        found = align_batch(aligner, numbered, decoding)
        if scored:
            found = replace(found, scoring=score_batch(aligner, numbered))
        found = pairs.between_tokens(found, decoding.direction)
        finished.append(finish(Aligned(pairs, found, portion.first + part.start, portion.faults)))
    source, target = whole.words
    empty = portion.first + np.flatnonzero((source.lengths == 0) | (target.lengths == 0))
    limit = LengthLimit(aligner.max_length)
    limit.add_pairs(whole.words)
    return finished, {
        "words": len(source.values) + len(target.values),
        "empty": sum(number not in portion.faults for number in empty.tolist()),
        "too long": limit.count,
        "with clauses": whole.with_clauses,
    }


def _word_lines(batch: Aligned) -> bytes:
    return writers.bitext_lines(batch.pairs.tokens)


def _score_lines(batch: Aligned) -> bytes:
    return _lines(f"{one:.4f}\t{other:.4f}" for one, other in batch.found.scores.tolist())


def _link_lines(format: str, direction: str, has_offsets: bool, batch: Aligned) -> bytes:
    if format == "pharaoh":
        return batch.found.links.text().encode()
    if format == "jsonl":
        return _lines(_json_lines(batch, has_offsets))
    return _lines(_detailed(format, direction, batch))


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _json_lines(batch: Aligned, has_offsets: bool) -> Iterator[str]:
    pairs, found, first, faults = batch
    offsets = list(zip(pairs.offsets(0), pairs.offsets(1), strict=True)) if has_offsets else None
    for index, (source, target, links) in enumerate(zip(*pairs.tokens, found, strict=True)):
        if first + index in faults:
            yield writers.json_error(first + index, faults[first + index])
            continue
        posteriors = found.posteriors[found.links.offsets[index] :][: len(links)].tolist()
        scores, spans = found.scores[index].tolist(), offsets[index] if offsets else None
        original = pairs.originals[index]
        yield writers.json_line((source, target), links, posteriors, scores, original, spans)


def _detailed(format: str, direction: str, batch: Aligned) -> Iterable[str]:
    pairs, found, first, _ = batch
    for index, (source, target, links) in enumerate(zip(*pairs.tokens, found, strict=True)):
        number, (forward, reverse) = first + index, found.log_probabilities[index]
        posteriors = found.posteriors[found.links.offsets[index] :][: len(links)].tolist()
        if format == "naacl":
            yield from writers.naacl(number, links, posteriors)
        elif direction == "reverse":
            yield from writers.giza(number, (target, source), [(j, i) for i, j in links], reverse)
        else:
            yield from writers.giza(number, (source, target), links, forward)
