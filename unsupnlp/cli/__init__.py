"""The command line. Commands import their models when they run, so that `--help` is instant."""

import click

from unsupnlp import __version__
from unsupnlp.cli.align import align
from unsupnlp.cli.cluster import cluster
from unsupnlp.cli.convert import convert
from unsupnlp.cli.depparse import depparse
from unsupnlp.cli.grammar import grammar
from unsupnlp.cli.lm import lm
from unsupnlp.cli.parse import parse
from unsupnlp.cli.process import Program
from unsupnlp.cli.project import project
from unsupnlp.cli.sample import sample
from unsupnlp.cli.score import score
from unsupnlp.cli.show import show
from unsupnlp.cli.subwords import subwords
from unsupnlp.cli.symmetrize import symmetrize
from unsupnlp.cli.tag import tag
from unsupnlp.cli.topics import topics


@click.group(
    cls=Program,
    commands=[
        tag,
        cluster,
        align,
        symmetrize,
        subwords,
        grammar,
        parse,
        depparse,
        project,
        topics,
        lm,
        sample,
        score,
        convert,
        show,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="unsupnlp")
def main() -> None:
    """Learn tags, word alignments, grammars, topics and language models from text."""
