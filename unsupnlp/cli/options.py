"""The options that commands share, each declared once."""

import logging
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from unsupnlp.errors import OptionError
from unsupnlp.formats import INPUT_FORMATS, check_encoding

Command = TypeVar("Command", bound=Callable[..., Any])

READ = click.Path(readable=False)
WRITTEN = click.Path(readable=False)


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def input_or_stdin(context: click.Context, _: object, path: str | None) -> str:
    if path is None and not context.resilient_parsing and at_terminal():
        raise click.UsageError("give an INPUT file, or pipe text in", context)
    return "-" if path is None else path


def _known_encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        check_encoding(name)
    except OptionError as error:
        raise click.BadParameter(str(error).partition(": ")[2]) from error
    return name


def _hush(_: click.Context, __: click.Parameter, quiet: bool) -> None:
    if quiet:
        logging.getLogger("unsupnlp").setLevel(logging.ERROR)


input_argument = click.argument(
    "data", metavar="[INPUT]", type=READ, required=False, callback=input_or_stdin
)
input_beside_labels = click.argument("data", metavar="[INPUT]", type=READ, required=False)
labelled_options = together(
    click.option(
        "--labelled",
        type=READ,
        multiple=True,
        callback=lambda _, __, paths: paths or None,
        help="Learn from CoNLL-U in which any label may be _. May be repeated.",
    ),
    click.option(
        "--dictionary", type=READ, help="Learn from lines of word, tab and that word's tags."
    ),
    click.option("--unlabelled", type=READ, help="More text to learn from, not to be written."),
    click.option(
        "--suggest",
        type=(int, WRITTEN),
        metavar="N FILE",
        help="Write the N sentences that are most worth correcting next.",
    ),
)
output_option = click.option(
    "-o",
    "--output",
    type=WRITTEN,
    default="-",
    help="Write here, whole or not at all.  [default: stdout]",
)
encoding_option = click.option(
    "--encoding",
    default="utf-8",
    metavar="NAME",
    callback=_known_encoding,
    help="The input's encoding. Output is always UTF-8.  [default: utf-8]",
)
quiet_option = click.option(
    "-q", "--quiet", is_flag=True, expose_value=False, callback=_hush, help="Report only errors."
)
from_option = click.option(
    "--from",
    "from_",
    type=click.Choice(INPUT_FORMATS),
    help="The input's format.  [default: by its extension, or else its first record]",
)
tokenize_option = click.option(
    "--tokenize/--no-tokenize",
    default=None,
    help="Split prose into sentences and words, or take tokens as they stand.  "
    "[default: by the whole text, or as the model's was]",
)
function_tags_option = click.option(
    "--keep-function-tags",
    is_flag=True,
    help="Read a Penn label such as NP-SBJ whole, and not as NP.",
)
field_option = click.option(
    "--field", metavar="NAME", help="Of TSV, CSV or JSON Lines: the text's, or its number from 1."
)
fields_option = click.option(
    "--field",
    metavar="NAME",
    multiple=True,
    help="The source's and then the target's: a name or a number from 1 in TSV, CSV or JSON Lines, "
    "or a language in TMX.",
)
keep_lines_option = click.option(
    "--keep-lines", is_flag=True, default=None, help="Split words, but keep a line one sentence."
)
word_characters_option = click.option(
    "--word-characters", metavar="CHARS", help="These count as letters when words are split."
)
line_options = together(from_option, field_option, tokenize_option, word_characters_option)
reading_options = together(line_options, keep_lines_option, encoding_option)
threads_option = click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="The result is the same for any number.  [default: all usable cores]",
)
schedule_option = click.option(
    "--schedule", metavar="STAGE:N,...", help="The whole ladder, spelled out."
)
seed_option = click.option("--seed", type=int, metavar="N", help="[default: 0]")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Of a dask cluster to share the work with."
)
save_option = click.option("--save", type=WRITTEN, metavar="MODEL", help="Keep the model.")
trace_option = click.option("--trace", type=WRITTEN, help="Write one JSON line per iteration.")
checkpoint_option = click.option(
    "--checkpoint", type=WRITTEN, help="Save state here, and go on from it if it exists."
)
training_options = together(
    click.option("--iterations", type=int, metavar="N", help="Exactly so many of the last stage."),
    schedule_option,
    seed_option,
    click.option(
        "--chains", type=int, metavar="N", help="Train so many times; keep the likeliest."
    ),
    threads_option,
    scheduler_option,
    save_option,
    trace_option,
    click.option(
        "--gold", type=READ, help="Score each iteration in the trace. Never learned from."
    ),
    checkpoint_option,
)
gold_column_option = click.option(
    "--gold-column", metavar="NAME", help="Of --gold.  [default: UPOS, or else XPOS]"
)
encoder_option = click.option(
    "--encoder",
    metavar="NAME",
    help="A pretrained encoder to learn from too: its name on the Hugging Face Hub, or its folder.",
)
load_option = click.option(
    "--load", type=READ, metavar="MODEL", help="Apply a kept model, with no training."
)


def max_length_option(records: str, done: str, default: int) -> Callable[[Command], Command]:
    meaning = f"Longer {records} are left out of training, and {done} in pieces."
    return click.option(
        "--max-length", type=int, metavar="N", help=f"{meaning}  [default: {default}]"
    )
