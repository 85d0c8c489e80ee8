"""`unsupnlp sample`"""

import inspect
from typing import Any

import click

import unsupnlp
from unsupnlp.cli import options as shared
from unsupnlp.cli.calls import given, refuse_with
from unsupnlp.compiler.options import DEFAULT_ITERATIONS, LONGEST_BURN_IN, SAMPLERS


def _by_name(
    _: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        name, _sign, value = pair.partition("=")
        if not name or not value:
            raise click.BadParameter(f"{pair!r} is not {parameter.metavar}")
        if name in values:
            raise click.BadParameter(f"{name} is given twice")
        values[name] = value
    return values


def _numbers(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> Any:
    values = {}
    for name, text in _by_name(context, parameter, pairs).items():
        try:
            values[name] = [float(each) for each in text.split(",")] if "," in text else float(text)
        except ValueError as error:
            raise click.BadParameter(f"{text!r} is not a number, or numbers with commas") from error
    return values


@click.command()
@click.argument("model", type=shared.READ)
@click.option(
    "--data",
    metavar="NAME=FILE",
    multiple=True,
    callback=_by_name,
    help="Observe a variable, from a text or a table of numbers. Two names, as e,f, take a bitext.",
)
@click.option(
    "--set",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_numbers,
    help="Give a size or a constant, or fix a variable. A vector's numbers have commas.",
)
@click.option(
    "--keep",
    metavar="NAME",
    multiple=True,
    callback=lambda _, __, names: names or None,
    help="Print this variable's mean.  [default: the continuous ones]",
)
@shared.output_option
@click.option("--draws", type=shared.WRITTEN, help="Write each kept sweep to this .npz, for ArviZ.")
@click.option("--emit", type=click.Choice(["c"]), help="Print the sampler's code, and run nothing.")
@click.option("--sampler", type=click.Choice(SAMPLERS), help="[default: collapsed]")
@click.option(
    "--iterations",
    type=int,
    metavar="N",
    help=f"Sweeps to average.  [default: {DEFAULT_ITERATIONS}]",
)
@click.option(
    "--burn-in",
    type=int,
    metavar="N",
    help=f"Sweeps before those.  [default: as many, up to {LONGEST_BURN_IN:,}]",
)
@click.option("--thin", type=int, metavar="N", help="Keep one sweep in so many.  [default: 1]")
@shared.schedule_option
@shared.seed_option
@click.option("--chains", type=int, metavar="N", help="Run so many, and report R-hat.")
@shared.threads_option
@shared.scheduler_option
@shared.save_option
@shared.trace_option
@shared.checkpoint_option
@click.option(
    "--field",
    metavar="NAME=COLUMN",
    multiple=True,
    callback=_by_name,
    help="The column of a table or of CoNLL-U that has this name's data.",
)
@click.option("--sentences", is_flag=True, help="A text's rows are sentences, and not documents.")
@shared.from_option
@shared.tokenize_option
@shared.word_characters_option
@shared.keep_lines_option
@shared.encoding_option
@shared.quiet_option
def sample(emit: str | None, **values: Any) -> None:
    """Compile a Bayesian model to a Gibbs sampler, run it, and print posterior means as JSON.

    MODEL has a statement on each line, such as: z_{n} ~ Mult(theta), n \\in [1,N]
    """
    if emit is None:
        unsupnlp.Posterior.train(**given(values))
        return
    taken = values.keys() & inspect.signature(unsupnlp.Posterior.emit).parameters
    refuse_with("--emit", values.keys() & {"draws", "save", "trace", "checkpoint"})
    unsupnlp.Posterior.emit(**given(values, *taken))
