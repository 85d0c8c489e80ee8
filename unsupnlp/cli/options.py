"""The options that commands share, each declared once."""

import dataclasses
import io
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats import INPUT_FORMATS

if TYPE_CHECKING:
    from unsupnlp.formats.documents import DocumentReader
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.training import Run

Command = TypeVar("Command", bound=Callable[..., Any])
Bundle = TypeVar("Bundle")

FILE = click.Path(readable=False)


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def bundle(kind: type[Bundle], values: dict[str, Any]) -> Bundle:
    """The dataclass `kind`, from those of a command's values that it has fields for."""
    names = (field.name for field in dataclasses.fields(kind))  # type: ignore[arg-type]
    return kind(**{name: values[name] for name in names if values.get(name) is not None})


def refuse_with(option: str, names: Sequence[str]) -> None:
    """Refuse any of the parameters `names` that the user gave, as `option` leaves it no meaning."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if (
            parameter.name in names
            and context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE
        ):
            raise OptionError(f"{parameter.opts[0]} has no meaning with {option}")


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def input_or_stdin(context: click.Context, _: click.Parameter, path: str | None) -> str:
    if path is None and not context.resilient_parsing and at_terminal():
        raise click.UsageError("give an INPUT file, or pipe text in", context)
    return "-" if path is None else path


def _known_encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError) as error:
        raise click.BadParameter(f"Python knows no text encoding {name!r}") from error
    return name


def _hush(_: click.Context, __: click.Parameter, quiet: bool) -> None:
    if quiet:
        logging.getLogger("unsupnlp").setLevel(logging.ERROR)


input_argument = click.argument(
    "path", metavar="[INPUT]", type=FILE, required=False, callback=input_or_stdin
)
output_option = click.option(
    "-o", "--output", type=FILE, help="Write here, whole or not at all.  [default: stdout]"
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
    "input_format",
    type=click.Choice(INPUT_FORMATS),
    help="The input's format.  [default: by its extension, or else its first record]",
)
tokenize_option = click.option(
    "--tokenize/--no-tokenize",
    default=None,
    help="Split prose into sentences and words, or take tokens as they stand.  "
    "[default: by the first 100 lines]",
)
function_tags_option = click.option(
    "--keep-function-tags",
    is_flag=True,
    help="Read a Penn label such as NP-SBJ whole, and not as NP.",
)
reading_options = together(from_option, tokenize_option, encoding_option)
threads_option = click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="The result is the same for any number.  [default: all usable cores]",
)
training_options = together(
    click.option("--iterations", type=int, metavar="N", help="Exactly so many of the last stage."),
    click.option("--schedule", metavar="STAGE:N,...", help="The whole ladder, spelled out."),
    click.option("--seed", type=int, default=0, metavar="N", help="[default: 0]"),
    click.option(
        "--chains", type=int, metavar="N", help="Train so many times; keep the likeliest."
    ),
    threads_option,
    click.option(
        "--scheduler", metavar="ADDRESS", help="Of a dask cluster to share the work with."
    ),
    click.option("--save", type=FILE, metavar="MODEL", help="Keep the model."),
    click.option("--trace", type=FILE, help="Write one JSON line per iteration."),
    click.option(
        "--gold", type=FILE, help="Score each iteration in the trace. Never learned from."
    ),
    click.option(
        "--checkpoint", type=FILE, help="Save state here, and go on from it if it exists."
    ),
)
gold_column_option = click.option(
    "--gold-column", metavar="NAME", help="Of --gold.  [default: UPOS, or else XPOS]"
)
load_option = click.option(
    "--load", type=FILE, metavar="MODEL", help="Apply a kept model, with no training."
)
_TRAINING_ONLY = ("iterations", "schedule", "init", "chains", "save", "trace", "gold", "checkpoint")


def max_length_option(records: str, done: str, default: int) -> Callable[[Command], Command]:
    meaning = f"Longer {records} are left out of training, and {done} in pieces."
    return click.option(
        "--max-length", type=int, metavar="N", help=f"{meaning}  [default: {default}]"
    )


def trained(sentences: Iterable["Sentence"], max_length: int, name: str) -> Iterator["Sentence"]:
    """The sentences that have from one to `max_length` words. To have none is an error."""
    kept = too_long = False
    for sentence in sentences:
        too_long = too_long or len(sentence.words) > max_length
        if 0 < len(sentence.words) <= max_length:
            kept = True
            yield sentence
    if not kept:
        cause = f"no sentence is within --max-length, {max_length:,} words"
        raise InputError(f"{name}: {cause if too_long else 'it has no words'}")


@dataclass(frozen=True)
class Job:
    """The shared options' values."""

    path: str = "-"
    output: str | None = None
    input_format: str | None = None
    output_format: str | None = None
    tokenize: bool | None = None
    encoding: str = "utf-8"
    keep_function_tags: bool = False
    seed: int = 0
    chains: int = 1
    threads: int | None = None
    save: str | None = None
    load: str | None = None
    trace: str | None = None
    gold: str | None = None
    gold_column: str | None = None
    checkpoint: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.gold_column is not None and self.gold is None:
            raise OptionError("--gold-column needs --gold")

    def refuse_training_with_load(self, model_options: type, *others: str) -> None:
        if self.load is not None:
            names = [field.name for field in dataclasses.fields(model_options)]
            refuse_with("--load", [*_TRAINING_ONLY, *names, *others])

    def report_long(self, records: str, done: str, longest: int, count: int) -> None:
        if count:
            fate = f"{'' if self.load else 'left out of training, and '}{done} in pieces"
            logging.getLogger(__name__).warning(
                "%s of over %d words, %s: %d", records, longest, fate, count
            )

    def check_files(
        self,
        outputs: dict[str, str | None] | None = None,
        inputs: dict[str, str | None] | None = None,
        parts: Iterable[object] = (),
    ) -> None:
        """Fail now, and not after training, if a file cannot be written or would be lost.

        `parts` are the names of other ladders, whose checkpoints go beside `--checkpoint`.
        """
        from unsupnlp.formats.output import check_outputs

        kept = {"--save": self.save, "--trace": self.trace, "--checkpoint": self.checkpoint}
        kept |= outputs or {}
        if self.checkpoint is not None:
            if os.path.exists(self.checkpoint) and not os.path.isfile(self.checkpoint):
                raise InputError(f"{self.checkpoint}: a checkpoint must be an ordinary file")
            ends = [f".{part}" for part in parts]
            ends += [f"{end}.consensus" for end in ("", *ends) if self.chains > 1]
            kept |= {f"--checkpoint's {end}": self.checkpoint + end for end in ends}
        read = {"INPUT": self.path, "--load": self.load, "--gold": self.gold, **(inputs or {})}
        for option, path in {**kept, "--load": self.load}.items():
            if path == "-":
                raise OptionError(f"{option} needs a file, not -")
        check_outputs({"-o": self.output, **kept}, read)

    def check_scheduler(self, *, spreads_shards: bool = False) -> None:
        """Fail now, and not after reading the corpus, if the cluster cannot do the job."""
        if self.scheduler is None:
            return
        if self.load is not None and not spreads_shards:
            raise OptionError("--scheduler has no meaning with --load for this command")
        if self.chains == 1 and not spreads_shards:
            raise OptionError(
                "this command gives a cluster whole chains; --scheduler needs --chains"
            )
        with self.run().workers() as workers:
            assert workers.dask is not None
            workers.dask.check_builds()

    def run(self) -> "Run":
        from unsupnlp.training import Run

        return Run(
            self.seed, self.threads, self.trace, self.checkpoint, self.chains, self.scheduler
        )

    def as_trained(self, model_options: Mapping[str, Any]) -> "Job":
        """Splitting text as the model's own was split, unless the user says otherwise."""
        if self.tokenize is not None or model_options.get("tokenize") is None:
            return self
        tokenize = bool(model_options["tokenize"])
        reading = "prose" if tokenize else "tokenised text"
        logging.getLogger(__name__).info("any text is read as %s, as the model's was", reading)
        return dataclasses.replace(self, tokenize=tokenize)

    def reader(self, *, replay: bool = False, whole_lines: bool = False) -> "SentenceReader":
        from unsupnlp.formats.reader import SentenceReader

        return SentenceReader(
            self.path,
            self.input_format,
            encoding=self.encoding,
            tokenize=self.tokenize,
            replay=replay,
            keep_function_tags=self.keep_function_tags,
            whole_lines=whole_lines,
        )

    def documents(self, *, replay: bool = False) -> "DocumentReader":
        from unsupnlp.formats.documents import DocumentReader

        return DocumentReader(
            self.path,
            self.input_format,
            encoding=self.encoding,
            tokenize=self.tokenize,
            replay=replay,
        )
