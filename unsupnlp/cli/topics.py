"""`unsupnlp topics`"""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError
from unsupnlp.topics.options import (
    DEFAULT_CLASSES,
    DEFAULT_TOPICS,
    MODELS,
    SAMPLERS,
    STARTS,
    Options,
)

if TYPE_CHECKING:
    from unsupnlp.formats.documents import DocumentReader
    from unsupnlp.topics.model import TopicModel

log = logging.getLogger(__name__)

_BATCH_TOKENS = 1 << 15


@click.command()
@shared.input_argument
@shared.output_option
@click.option(
    "--topics",
    type=int,
    metavar="K",
    help=f"For hdp, how many to start from.  [default: {DEFAULT_TOPICS}, or by the text's size]",
)
@click.option("--model", type=click.Choice(MODELS), help="[default: lda]")
@click.option("--sampler", type=click.Choice(SAMPLERS), help="Of lda.  [default: collapsed]")
@click.option("--init", type=click.Choice(STARTS), help="[default: documents]")
@click.option(
    "--alpha", type=float, help="Fix each topic's prior in a document.  [default: learned]"
)
@click.option("--beta", type=float, help="Fix each word's prior in a topic.  [default: learned]")
@click.option(
    "--classes", type=int, metavar="K", help=f"Of the syntax model.  [default: {DEFAULT_CLASSES}]"
)
@click.option("--min-count", type=int, metavar="N", help="Leave out rarer words.  [default: 1]")
@click.option("--stop-words", type=shared.FILE, help="Leave out the words of this file.")
@shared.training_options
@shared.load_option
@shared.reading_options
@shared.quiet_option
def topics(stop_words: str | None, **values: Any) -> None:
    """Learn topics, and write each document's proportions of them.

    INPUT has a document on each line, or is a folder with one in each file.
    """
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    job.refuse_training_with_load(Options, "stop_words")
    job.check_files(inputs={"--stop-words": stop_words})
    job.check_scheduler()

    from unsupnlp.topics.model import TopicModel

    if job.load is not None:
        model = TopicModel.load(job.load)
        reader = job.as_trained(model.options).documents()
    else:
        reader = job.documents(replay=True)
        job = replace(job, tokenize=reader.splits_prose or job.tokenize)
        model = _train(job, options, reader, stop_words)
        model = replace(model, options={**model.options, "tokenize": job.tokenize})
        if job.save is not None:
            model.save(job.save)
    _apply(job, model, reader)


def _apply(job: shared.Job, model: "TopicModel", reader: "DocumentReader") -> None:
    import numpy as np

    from unsupnlp.formats.output import text_output
    from unsupnlp.training import Workers

    def work(batch: list[list[str]]) -> tuple[Any, list[int]]:
        part = model.encoded(batch)
        bare = int((np.diff(part.offsets) == 0).sum())
        return model.proportions_of(part), [len(part.tokens), sum(map(len, batch)), bare]

    line, totals = "\t".join(["%.6f"] * len(model.alpha)), np.zeros(3, np.int64)
    with text_output(job.output) as output, Workers(job.threads) as workers:
        for rows, counts in workers.stream(work, reader.batches(_BATCH_TOKENS), reader.would_wait):
            output.write_lines(line % tuple(row.tolist()) for row in rows)
            totals += counts
    known, tokens, bare = totals.tolist()
    if known < tokens:
        log.info(
            "tokens that are not the model's words, left out: %d of %d", tokens - known, tokens
        )
    if bare:
        log.warning("documents with none of the model's words, given the prior's mean: %d", bare)


def _train(
    job: shared.Job, options: Options, reader: "DocumentReader", stop_words: str | None
) -> "TopicModel":
    from unsupnlp.corpus import Corpus
    from unsupnlp.formats.lines import Lines
    from unsupnlp.formats.text import split_tokens
    from unsupnlp.topics.evaluation import Evaluation
    from unsupnlp.topics.ladder import plan, train
    from unsupnlp.training import Run

    run = job.run()
    plan(options)
    lines = () if stop_words is None else Lines(stop_words, job.encoding)
    stopped = {word for line in lines for word in split_tokens(line)}
    gold = None if job.gold is None else list(replace(job, path=job.gold).documents())

    def score(model: "TopicModel") -> dict[str, float]:
        evaluation = Evaluation(model, ["completion_perplexity"])
        with Run(job.seed, 1).step() as step:
            evaluation.add(gold or [], step)
        if not evaluation.tokens:
            raise InputError(f"{job.gold}: it has none of the model's words")
        return {"score": evaluation.perplexities()["completion_perplexity"]}

    corpus = Corpus.encode(reader)
    if not len(corpus):
        raise InputError(f"{reader.name}: it has no words")
    return train(corpus, options, run, stop_words=stopped, score=None if gold is None else score)
