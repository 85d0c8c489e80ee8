"""`unsupnlp lm`"""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError
from unsupnlp.language_model.options import MODELS, STARTS, UNITS, Options

if TYPE_CHECKING:
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.language_model.model import LanguageModel

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 15


def _input(context: click.Context, parameter: click.Parameter, path: str | None) -> str:
    """To export a kept model takes no text."""
    exports = all(isinstance(context.params.get(name), str) for name in ("load", "arpa"))
    if path is None and exports and shared.at_terminal():
        return os.devnull
    return shared.input_or_stdin(context, parameter, path)


@click.command()
@click.argument("path", metavar="[INPUT]", type=shared.FILE, required=False, callback=_input)
@shared.output_option
@click.option(
    "--order", type=int, metavar="N", help=f"The longest n-gram.  [default: {Options.order}]"
)
@click.option("--unit", type=click.Choice(UNITS), help=f"[default: {Options.unit}]")
@click.option(
    "--model", type=click.Choice(MODELS), help=f"The last stage.  [default: {MODELS[-1]}]"
)
@click.option("--init", type=click.Choice(STARTS), help=f"[default: {STARTS[0]}]")
@shared.training_options
@shared.load_option
@click.option("--arpa", type=shared.FILE, help="Write the model as an ARPA file.")
@shared.reading_options
@shared.quiet_option
def lm(arpa: str | None, **values: Any) -> None:
    """Learn an n-gram language model, and write each line's log10 probability."""
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    job.refuse_training_with_load(Options)
    job.check_files({"--arpa": arpa})
    job.check_scheduler()

    from unsupnlp.formats.output import text_output
    from unsupnlp.language_model.model import LanguageModel

    if job.load is not None:
        model = LanguageModel.load(job.load)
        reader = reader_of(job.as_trained(model.options), model.options["unit"])
    else:
        reader = reader_of(job, options.unit, replay=True)
        job = replace(job, tokenize=reader.splits_prose or job.tokenize)
        model = _train(job, options, reader, arpa)
        model = replace(model, options={**model.options, "tokenize": job.tokenize})
        if job.save is not None:
            model.save(job.save)
    if arpa is not None:
        with text_output(arpa) as output:
            for lines in model.arpa():
                output.write_lines(lines)
    _apply(job, model, reader)


def reader_of(job: shared.Job, unit: str, replay: bool = False) -> "SentenceReader":
    """A model of characters takes prose as it stands, unless it is told to split it."""
    tokenize = job.tokenize if unit == "words" else bool(job.tokenize)
    return replace(job, tokenize=tokenize).reader(replay=replay, whole_lines=True)


def _train(
    job: shared.Job, options: Options, reader: "SentenceReader", arpa: str | None
) -> "LanguageModel":
    from unsupnlp.corpus import MAX_TOKENS
    from unsupnlp.language_model.arpa import check_for_arpa
    from unsupnlp.language_model.ladder import encoded, plan, train

    run, gold = job.run(), []
    plan(options)
    if job.gold is not None:
        held_out = reader_of(replace(job, path=job.gold), options.unit)
        gold = _scored(list(held_out))
        if not any(gold):
            raise InputError(f"{job.gold}: it has no words")
    sentences = shared.trained(reader, MAX_TOKENS, reader.name)
    corpus = encoded((sentence.words for sentence in sentences), options.unit)
    if arpa is not None:
        check_for_arpa(corpus.words)

    def score(model: "LanguageModel") -> dict[str, float]:
        return {"score": model.score(gold)[1].perplexity}

    return train(corpus, options, run, score=score if gold else None)


def _scored(sentences: list["Sentence"]) -> list[Sequence[str]]:
    """A blank line is a sentence, and a CoNLL record with no words is not."""
    return [each.words for each in sentences if each.words or not each.format.startswith("conll")]


def _apply(job: shared.Job, model: "LanguageModel", reader: "SentenceReader") -> None:
    from unsupnlp.formats.output import text_output
    from unsupnlp.language_model.model import Totals
    from unsupnlp.training import Workers

    def work(batch: list["Sentence"]) -> tuple[Any, Totals]:
        return model.score(_scored(batch))

    whole = Totals()
    with text_output(job.output) as output, Workers(job.threads) as workers:
        for scores, totals in workers.stream(
            work, reader.batches(_BATCH_TOKENS), reader.would_wait
        ):
            output.write_lines(f"{score:.6f}" for score in scores.tolist())
            whole.add(totals)
    if whole.tokens:
        unit = model.options["unit"]
        log.info(
            "perplexity %.2f, or %.2f without unknown %s; unknown %s %.2f%% (%d of %d)",
            *(whole.perplexity, whole.known_perplexity, unit, unit),
            *(100 * whole.unknown_rate, whole.unknown, whole.tokens - whole.sentences),
        )
