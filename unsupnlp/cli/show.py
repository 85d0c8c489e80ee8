"""`unsupnlp show`"""

from collections.abc import Iterator

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats.printable import printable


@click.command()
@click.argument("model", type=shared.FILE)
@click.option("--word", help="Of an aligner: this word's translations.")
@click.option(
    "--pair", metavar="'A ||| B'", help="Of an aligner: draw this pair's links as a grid."
)
@shared.output_option
@shared.quiet_option
def show(model: str, word: str | None, pair: str | None, output: str | None) -> None:
    """Print what a saved model has learned."""
    from unsupnlp.formats.model_file import kind_of
    from unsupnlp.formats.output import check_outputs, text_output

    check_outputs({"-o": output}, {"MODEL": model})
    kind = kind_of(model)
    if kind == "aligner":
        lines = _describe_aligner(model, word, pair)
    else:
        shared.refuse_with(f"a {kind}", ["word", "pair"])
        lines = _describe(model, kind)
    with text_output(output) as stream:
        stream.write_lines(map(printable, lines))


def _describe_aligner(model: str, word: str | None, pair: str | None) -> Iterator[str]:
    from unsupnlp.alignment import lexicon, saved
    from unsupnlp.formats.bitext import split_pair

    aligner = saved.load(model)
    if word is not None:
        yield from lexicon.describe_word(aligner, word)
    if pair is not None:
        try:
            sides = split_pair(pair)
        except ValueError as error:
            raise OptionError(f"--pair: {error}") from error
        yield from lexicon.draw_grid(aligner, sides)
    if word is None and pair is None:
        yield from lexicon.describe(aligner)


def _describe(model: str, kind: str) -> Iterator[str]:
    if kind == "tagger":
        from unsupnlp.tagging.summary import describe
        from unsupnlp.tagging.tagger import Tagger

        return describe(Tagger.load(model))
    if kind == "grammar":
        from unsupnlp.grammar import saved, summary

        return summary.describe(saved.load(model))
    if kind == "dependency parser":
        from unsupnlp.dependency.parser import DependencyParser

        return DependencyParser.load(model).describe()
    if kind == "clustering":
        from unsupnlp.tagging.clusters import Clustering

        return Clustering.load(model).describe()
    raise InputError(f"{model}: this is a {kind}, and not a model that can be shown")
