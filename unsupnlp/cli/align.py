"""`unsupnlp align`"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.alignment.options import (
    DEFAULT_MODEL,
    DIRECTIONS,
    HEURISTICS,
    MODELS,
    STARTS,
    Decoding,
    Options,
)
from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError

if TYPE_CHECKING:
    from unsupnlp.alignment.aligner import Aligner, Alignment
    from unsupnlp.alignment.sides import Batch
    from unsupnlp.formats.bitext import BitextReader, Pair

log = logging.getLogger(__name__)


@click.command()
@shared.input_argument
@click.argument("target", type=shared.FILE, required=False)
@shared.output_option
@click.option(
    "--model", type=click.Choice(MODELS), help=f"The last stage.  [default: {DEFAULT_MODEL}]"
)
@click.option(
    "--init",
    type=click.Choice(STARTS + MODELS[:-1]),
    help="A model to train up to, before the next one; or how the first stage starts.",
)
@click.option("--textbook", is_flag=True, help="The published models, with none of our additions.")
@shared.max_length_option("pairs", "aligned", Options.max_length)
@shared.training_options
@shared.load_option
@click.option("--direction", type=click.Choice(("both", *DIRECTIONS)), help="[default: both]")
@click.option(
    "--symmetrize",
    type=click.Choice(("posterior", *HEURISTICS)),
    help="How the two directions are joined.  [default: posterior]",
)
@click.option(
    "--threshold",
    type=float,
    metavar="P",
    help="The posterior that a link must pass.  [default: 0.5 for posterior, and else 0]",
)
@click.option(
    "--to",
    "output_format",
    type=click.Choice(("pharaoh", "giza", "naacl", "jsonl")),
    help="[default: pharaoh, which is i-j]",
)
@click.option("--scores", type=shared.FILE, help="Write each pair's forward and reverse score.")
@click.option(
    "--lexicon", type=shared.FILE, help="Write the table, as Marian's shortlist reads it."
)
@shared.encoding_option
@shared.quiet_option
def align(target: str | None, scores: str | None, lexicon: str | None, **values: Any) -> None:
    """Link the words of sentence pairs.

    Each line of INPUT is `source ||| target`, or two columns with a tab between. With TARGET, INPUT
    holds the source sentences alone. The output is a line of i-j links for each pair.
    """
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    decoding = shared.bundle(Decoding, values)
    job.refuse_training_with_load(Options)
    job.check_files({"--scores": scores, "--lexicon": lexicon}, {"TARGET": target})
    job.check_scheduler(spreads_shards=True)

    from unsupnlp.alignment import saved
    from unsupnlp.alignment.lexicon import Lexicon
    from unsupnlp.alignment.sides import batch_of
    from unsupnlp.formats.bitext import BitextReader
    from unsupnlp.formats.output import text_output

    def work(batch: "Batch") -> tuple["Batch", "Alignment"]:
        return batch, aligner.align_batch(batch, decoding)

    paths = [job.path] if target is None else [job.path, target]
    reader = BitextReader(*paths, encoding=job.encoding, replay=job.load is None)
    with ExitStack() as stack:
        aligner = (
            _train(job, options, decoding, reader) if job.load is None else saved.load(job.load)
        )
        batches = map(batch_of, reader.batches(aligner.batch_cells))
        results = stack.enter_context(job.run().workers()).stream(work, batches, reader.would_wait)
        if job.save is not None:
            saved.save(aligner, job.save)
        if lexicon is not None:
            table = stack.enter_context(text_output(lexicon))
            for entries in Lexicon(aligner).shortlist():
                table.write([entries])
        _write(job, results, decoding, scores, aligner.max_length)


def _train(
    job: shared.Job, options: Options, decoding: Decoding, reader: "BitextReader"
) -> "Aligner":
    from unsupnlp.alignment.ladder import plan, train
    from unsupnlp.formats.links import LinkReader
    from unsupnlp.scoring.links import LinkCounts

    run = job.run()
    plan(options)
    gold = [] if job.gold is None else list(LinkReader(job.gold, job.encoding))
    if job.gold is not None and not any(links.sure for links in gold):
        raise InputError(f"{job.gold}: there are no sure links to score against")
    gold_pairs = reader.peek(len(gold))
    if len(gold_pairs) < len(gold):
        raise InputError(f"{job.gold} has {len(gold)} pairs, and the bitext {len(gold_pairs)}")
    for links, pair in zip(gold, gold_pairs, strict=True):
        links.check_within(*pair, str(job.gold))

    def score(aligner: "Aligner") -> dict[str, float]:
        counts = LinkCounts()
        predicted = aligner.align(gold_pairs, decoding).links.by_pair()
        for links, guess in zip(gold, predicted, strict=True):
            counts.add(links, guess)
        return {"score": counts.scores()["aer"]}

    return train(reader, options, run, score=score if gold else None)


def _write(
    job: shared.Job,
    results: Iterator[tuple["Batch", "Alignment"]],
    decoding: Decoding,
    scores: str | None,
    max_length: int,
) -> None:
    from unsupnlp.formats.output import text_output

    done = empty = too_long = 0
    with ExitStack() as stack:
        output = stack.enter_context(text_output(job.output))
        score_file = None if scores is None else stack.enter_context(text_output(scores))
        for (source, target), found in results:
            if score_file is not None:
                score_file.write(f"{a:.4f}\t{b:.4f}\n" for a, b in found.scores.tolist())
            if job.output_format in (None, "pharaoh"):
                output.write([found.links.text()])
            else:
                pairs = list(zip(source.sentences(), target.sentences(), strict=True))
                output.write_lines(_detailed(job.output_format, decoding, done, pairs, found))
            done += len(source.lengths)
            unlinked = (source.lengths == 0) | (target.lengths == 0)
            long = (source.lengths > max_length) | (target.lengths > max_length)
            empty, too_long = empty + unlinked.sum(), too_long + (long & ~unlinked).sum()
    if empty:
        log.warning("pairs with an empty side, which have no links: %d", empty)
    job.report_long("pairs", "aligned", max_length, too_long)


def _detailed(
    format: str | None, decoding: Decoding, done: int, pairs: list["Pair"], found: "Alignment"
) -> Iterator[str]:
    from unsupnlp.formats import alignment_writers as writers

    for index, (pair, links) in enumerate(zip(pairs, found.links.by_pair(), strict=True)):
        number, logs = done + index + 1, found.log_probabilities[index]
        posteriors = found.posteriors[found.links.offsets[index] :][: len(links)].tolist()
        if format == "jsonl":
            yield writers.json_line(pair, links, posteriors, found.scores[index].tolist())
        elif format == "naacl":
            yield from writers.naacl(number, links, posteriors)
        elif decoding.direction == "reverse":
            yield from writers.giza(number, (pair[1], pair[0]), [(j, i) for i, j in links], logs[1])
        else:
            yield from writers.giza(number, pair, links, logs[0])
