"""`unsupnlp subwords`"""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError, OptionError

if TYPE_CHECKING:
    from unsupnlp.alignment.subwords import PiecedPair
    from unsupnlp.formats.bitext import BitextReader
    from unsupnlp.formats.links import LinkReader

_BATCH_CELLS = 1 << 20


@click.command()
@click.argument("path", metavar="LINKS", type=shared.FILE)
@click.option(
    "--words",
    type=shared.FILE,
    multiple=True,
    required=True,
    help="The bitext that LINKS is of. Give it twice for a source and a target file.",
)
@click.option(
    "--pieces",
    type=shared.FILE,
    multiple=True,
    required=True,
    help="The same pairs in pieces, as one file or two.",
)
@shared.output_option
@click.option("--lexicon", type=shared.FILE, help="Write Marian's shortlist, counted over pieces.")
@shared.encoding_option
@shared.quiet_option
def subwords(
    words: tuple[str, ...], pieces: tuple[str, ...], lexicon: str | None, **values: Any
) -> None:
    """Carry links over to SentencePiece or BPE pieces.

    The output is a line of i-j links between pieces for each pair, as Marian's guided alignment
    reads it.
    """
    job = shared.bundle(shared.Job, values)
    inputs: dict[str, str | None] = {}
    for option, paths in (("--words", words), ("--pieces", pieces)):
        if len(paths) > 2:
            raise OptionError(f"{option} is a bitext, or a source and then a target file")
        inputs |= dict(zip((option, f"the second {option}"), paths, strict=False))
    job.check_files({"--lexicon": lexicon}, inputs)

    from unsupnlp.alignment.subwords import Shortlist, projected
    from unsupnlp.formats.bitext import BitextReader
    from unsupnlp.formats.lines import batches
    from unsupnlp.formats.links import LinkReader
    from unsupnlp.formats.output import text_output

    links, shortlist = LinkReader(job.path, job.encoding, naacl=False), Shortlist()
    texts = [BitextReader(*paths, encoding=job.encoding) for paths in (words, pieces)]

    def would_wait() -> bool:
        return links.lines.would_wait() or any(text.would_wait() for text in texts)

    with ExitStack() as stack:
        output = stack.enter_context(text_output(job.output))
        for batch in batches(
            _read(links, *texts), would_wait, lambda p: p.cells + 100, _BATCH_CELLS
        ):
            found = projected(batch)
            output.write([found.text()])
            if lexicon is not None:
                shortlist.add(batch, found)
        if lexicon is not None:
            stack.enter_context(text_output(lexicon)).write(shortlist.lines())


def _read(
    links: "LinkReader", words: "BitextReader", pieces: "BitextReader"
) -> Iterator["PiecedPair"]:
    from unsupnlp.alignment.subwords import PiecedPair
    from unsupnlp.formats.bitext import in_step

    texts = in_step(words, pieces, (words.name, pieces.name))
    for line, (own, (pair, cut)) in enumerate(in_step(links, texts, (links.name, words.name)), 1):
        own.check_within(*pair, links.name)
        try:
            yield PiecedPair.of(own.possible, pair, cut)
        except ValueError as error:
            raise InputError.at(pieces.name, line, str(error)) from error
