"""`unsupnlp cluster`"""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.cli.gold_tags import read_for_training
from unsupnlp.tagging.cluster_options import MAX_CLASSES, METHODS, STARTS, ClusterOptions

if TYPE_CHECKING:
    from unsupnlp.formats.sentence import Sentence


@click.command()
@shared.input_argument
@shared.output_option
@click.option(
    "--classes",
    type=int,
    metavar="K",
    help=f"Up to {MAX_CLASSES}.  [default: {ClusterOptions.classes}]",
)
@click.option("--method", type=click.Choice(METHODS), help=f"[default: {ClusterOptions.method}]")
@click.option(
    "--init", type=click.Choice(STARTS), help="[default: frequency, or for brown its own]"
)
@shared.training_options
@shared.gold_column_option
@shared.load_option
@shared.reading_options
@shared.quiet_option
def cluster(**values: Any) -> None:
    """Give each distinct word a class, from its neighbours.

    The exchange method writes lines of word and class, as mkcls does. The brown method writes
    lines of path, word and count, as brown-cluster does.
    """
    job, options = shared.bundle(shared.Job, values), shared.bundle(ClusterOptions, values)
    job.refuse_training_with_load(ClusterOptions)
    job.check_files()
    job.check_scheduler()

    from unsupnlp.corpus import MAX_TOKENS
    from unsupnlp.formats.output import text_output
    from unsupnlp.tagging.clusters import Clustering, plan, train

    plan(options)
    clustering = None if job.load is None else Clustering.load(job.load)
    run, reader = job.run(), job.reader()
    counts: Counter[str] = Counter()

    def counted() -> Iterator["Sentence"]:
        for sentence in reader:
            counts.update(sentence.words)
            yield sentence

    if clustering is None:
        corpus, score = read_for_training(job, counted(), reader.name, MAX_TOKENS)
        clustering = train(corpus, options, run, score=score)
        if job.save is not None:
            clustering.save(job.save)
    else:
        counts.update(word for sentence in reader for word in sentence.words)
    names = dict(zip(counts, clustering.look_up(list(counts)), strict=True))
    with text_output(job.output) as output:
        if clustering.options["method"] == "brown":
            words = sorted(counts, key=lambda word: (names[word], -counts[word]))
            output.write_lines(f"{names[word]}\t{word}\t{counts[word]}" for word in words)
        else:
            output.write_lines(f"{word}\t{names[word]}" for word in sorted(counts))
