"""`unsupnlp symmetrize`"""

import click

from unsupnlp.alignment.options import HEURISTICS
from unsupnlp.cli import options as shared

_BATCH_LINKS = 1 << 16


@click.command()
@click.argument("forward", type=shared.FILE)
@click.argument("reverse", type=shared.FILE)
@click.option("--method", type=click.Choice(HEURISTICS), default=HEURISTICS[-1], show_default=True)
@shared.output_option
@shared.encoding_option
@shared.quiet_option
def symmetrize(forward: str, reverse: str, method: str, output: str | None, encoding: str) -> None:
    """Join any aligner's two directions.

    Both files have a line of i-j links for each pair, with the source word first.
    """
    from unsupnlp.alignment.symmetrize import joined_links
    from unsupnlp.formats.bitext import in_step
    from unsupnlp.formats.lines import batches
    from unsupnlp.formats.links import LinkReader
    from unsupnlp.formats.output import check_outputs, text_output

    check_outputs({"-o": output}, {"FORWARD": forward, "REVERSE": reverse})
    first, second = (LinkReader(path, encoding, naacl=False) for path in (forward, reverse))
    pairs = in_step(first, second, (first.name, second.name))

    def would_wait() -> bool:
        return first.lines.would_wait() or second.lines.would_wait()

    with text_output(output) as stream:
        for batch in batches(
            pairs, would_wait, lambda pair: 1 + len(pair[0].possible), _BATCH_LINKS
        ):
            one, other = ([pair[d].possible for pair in batch] for d in (0, 1))
            stream.write([joined_links(one, other, method).text()])
