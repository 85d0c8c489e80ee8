"""`unsupnlp score`"""

from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import check_files, given, print_lines

result_options = shared.together(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    shared.output_option,
    shared.encoding_option,
    shared.quiet_option,
)
score_options = shared.together(
    click.argument("gold", type=shared.READ),
    click.argument("predicted", type=shared.READ),
    result_options,
    click.option(
        "--predicted-encoding",
        metavar="NAME",
        help="That of PREDICTED; --encoding is that of GOLD.  [default: utf-8]",
    ),
)


@click.group()
def score() -> None:
    """Score predictions against gold annotation."""


@score.command()
@score_options
@click.option("--gold-column", metavar="NAME", help="[default: UPOS, or else XPOS]")
@click.option(
    "--column", metavar="NAME", help="Of PREDICTED.  [default: XPOS, or UPOS if only that is new]"
)
@shared.from_option
def tags(**values: Any) -> None:
    """Many-to-one, one-to-one, V-measure and VI, and accuracy for tags with names."""
    _print("score_tags", values)


@score.command()
@score_options
@click.option("--bitext", type=shared.READ, help="Check that each link is inside its pair.")
@click.option(
    "--one-based/--no-one-based",
    default=None,
    help="Whether GOLD counts words from 1.  [default: from 0, and an error if it seems not to]",
)
def links(**values: Any) -> None:
    """Alignment error rate, precision, recall and F1.

    GOLD may cover only the first pairs of PREDICTED.
    """
    _print("score_links", values)


@score.command()
@score_options
@click.option(
    "--evalb", is_flag=True, help="As EVALB with COLLINS.prm, which leaves sentences out."
)
@click.option("--unlabelled", is_flag=True, help="The mean of each sentence's F1, with no labels.")
def trees(**values: Any) -> None:
    """Labelled brackets' F1, precision and recall, exact matches, and tagging accuracy."""
    _print("score_trees", values)


@score.command()
@score_options
@click.option("--punctuation", is_flag=True, help="Count punctuation too, as udeval does.")
@shared.from_option
def heads(**values: Any) -> None:
    """UAS, LAS and undirected attachment, beside the UAS of two chains."""
    _print("score_heads", values)


@score.command()
@click.argument("model", type=shared.READ)
@click.argument("data", metavar="HELD_OUT", type=shared.READ)
@click.option("--labels", type=shared.READ, help="A line with each document's label, to predict.")
@click.option("--seed", type=int, metavar="N", help="[default: 0]")
@shared.threads_option
@shared.line_options
@result_options
def topics(**values: Any) -> None:
    """Perplexity of held-out documents by three estimators, coherence, and accuracy."""
    _print("score_topics", values)


def _print(scorer: str, values: dict[str, Any]) -> None:
    check_files()
    as_json, output = values.pop("as_json"), values.pop("output")
    scores = getattr(unsupnlp, scorer)(**given(values))
    print_lines([scores.json() if as_json else str(scores)], output)
