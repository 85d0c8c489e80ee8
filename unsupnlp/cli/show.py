"""`unsupnlp show`"""

import re
from collections.abc import Iterator

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError

# A corpus's words reach the terminal as text, never as its control codes.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@click.command()
@click.argument("model", type=shared.FILE)
@shared.output_option
@shared.quiet_option
def show(model: str, output: str | None) -> None:
    """Print what a saved model has learned."""
    from unsupnlp.formats.output import check_outputs, text_output

    check_outputs({"-o": output}, {"MODEL": model})
    lines = [_CONTROL.sub(lambda match: ascii(match[0])[1:-1], line) for line in _describe(model)]
    with text_output(output) as stream:
        stream.write("".join(f"{line}\n" for line in lines).encode())


def _describe(model: str) -> Iterator[str]:
    from unsupnlp.formats.model_file import kind_of

    kind = kind_of(model)
    if kind == "tagger":
        from unsupnlp.tagging.summary import describe
        from unsupnlp.tagging.tagger import Tagger

        return describe(Tagger.load(model))
    raise InputError(f"{model}: this is a {kind}, and not a model that can be shown")
