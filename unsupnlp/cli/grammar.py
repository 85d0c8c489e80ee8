"""`unsupnlp grammar`"""

from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError, OptionError
from unsupnlp.grammar.options import DEFAULT_CYCLES, Options

if TYPE_CHECKING:
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.grammar.ladder import Judge
    from unsupnlp.grammar.parser import Parser
    from unsupnlp.training import Workers

_BATCH_TREES = 50


@click.command()
@shared.input_argument
@click.option("-o", "--output", type=shared.FILE, help="The same as --save.")
@click.option(
    "--cycles", type=int, metavar="N", help=f"Of split and merge.  [default: {DEFAULT_CYCLES}]"
)
@click.option(
    "--merge", type=float, metavar="SHARE", help="Of each cycle's splits, to undo.  [default: 0.5]"
)
@click.option("--grammars", type=int, metavar="N", help="Train so many; parse uses their product.")
@click.option(
    "--dev", type=shared.FILE, help="Held-out trees, to stop iterating and choose the cycle."
)
@shared.function_tags_option
@click.option(
    "--init", type=click.Choice(["treebank"]), help="Splits start from the treebank's grammar."
)
@shared.training_options
@click.option(
    "--from", type=click.Choice(["penn"]), expose_value=False, help="INPUT is always trees."
)
@shared.encoding_option
@shared.quiet_option
def grammar(dev: str | None, **values: Any) -> None:
    """Learn a latent-variable grammar from a treebank.

    INPUT is a file or a folder of Penn trees.
    """
    job, options = shared.bundle(shared.Job, values), shared.bundle(Options, values)
    model = job.save or job.output
    if (job.save and job.output) or model == "-" or not (model or job.trace):
        raise OptionError("name one file for the grammar, with --save or -o")
    job.check_files(inputs={"--dev": dev})
    job.check_scheduler(spreads_shards=True)

    from unsupnlp.grammar import saved
    from unsupnlp.grammar.ladder import plan, train

    run, source = job.run(), tree_reader(job, job.path)
    plan(options)
    held_out, gold = read_trees(job, dev), read_trees(job, job.gold)
    parser = train(
        source,
        options,
        run,
        name=source.name,
        held_out=held_out,
        judge=f1_on(held_out),
        score=f1_on(gold),
    )
    if model is not None:
        saved.save(parser, model)


def tree_reader(job: shared.Job, path: str) -> "SentenceReader":
    from unsupnlp.formats.reader import SentenceReader

    return SentenceReader(
        path, "penn", encoding=job.encoding, keep_function_tags=job.keep_function_tags
    )


def read_trees(job: shared.Job, path: str | None) -> list["Sentence"]:
    found = [] if path is None else [tree for tree in tree_reader(job, path) if tree.words]
    if path is not None and not found:
        raise InputError(f"{path}: there are no trees to score against")
    return found


def f1_on(trees: list["Sentence"], labelled: bool = True) -> "Judge | None":
    from unsupnlp.scoring.trees import BracketCounts, SpanScores

    def f1(parser: "Parser", workers: "Workers") -> float:
        batches = [trees[at : at + _BATCH_TREES] for at in range(0, len(trees), _BATCH_TREES)]
        results = workers.map(lambda batch: parser.parse([tree.words for tree in batch]), batches)
        counts = BracketCounts() if labelled else SpanScores()
        for tree, parse in zip(trees, (parse for part in results for parse in part), strict=True):
            counts.add(tree, tree.parsed(parse.tags, parse.brackets))
        return counts.scores()["f1"]

    return f1 if trees else None
