"""`unsupnlp align`"""

from typing import Any

import click

from unsupnlp.alignment.options import (
    DEFAULT_MODEL,
    DIRECTIONS,
    HEURISTICS,
    MODELS,
    STARTS,
    Options,
)
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import train_or_apply
from unsupnlp.errors import OptionError
from unsupnlp.formats import LINK_FORMATS


@click.command()
@shared.input_argument
@click.argument("target", type=shared.READ, required=False)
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
@click.option("--update", is_flag=True, help="With --load: go on learning from these pairs.")
@click.option(
    "--glossary",
    type=shared.READ,
    help="Lines of `source<TAB>target`: terms that should be linked.",
)
@shared.encoder_option
@click.option(
    "--direction",
    type=click.Choice(("both", *DIRECTIONS)),
    help="[default: both, or forward with --to giza]",
)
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
    type=click.Choice(LINK_FORMATS),
    help="[default: pharaoh, which is i-j]",
)
@click.option("--scores", type=shared.WRITTEN, help="Write each pair's forward and reverse score.")
@click.option(
    "--lexicon", type=shared.WRITTEN, help="Write the table, as Marian's shortlist reads it."
)
@click.option(
    "--words", type=shared.WRITTEN, help="Write the tokens that links count, as a bitext."
)
@shared.fields_option
@click.option(
    "--tokenize/--no-tokenize",
    default=None,
    help="Links count our own words, with offsets in --to jsonl; or no token is looked into.  "
    "[default: links count tokens, and the model reads the words in them; or as the model's did]",
)
@shared.word_characters_option
@shared.encoding_option
@shared.quiet_option
def align(**values: Any) -> None:
    """Link the words of sentence pairs.

    Each line of INPUT is `source ||| target`, or two columns with a tab between. With --field, it
    is a table or TMX. With TARGET, INPUT holds the source sentences alone. The output is a line of
    i-j links for each pair.
    """
    is_update = values.pop("update")
    if is_update and values["load"] is None:
        raise OptionError("--update needs --load, which names the model to go on from")
    train_or_apply("aligner", values, "update" if is_update else "apply")
