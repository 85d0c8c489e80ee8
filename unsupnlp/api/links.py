"""What is done to links after any aligner has made them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from unsupnlp.alignment.options import HEURISTICS
from unsupnlp.alignment.subwords import PiecedPair, Shortlist, projected
from unsupnlp.alignment.symmetrize import joined_links
from unsupnlp.errors import InputError, OptionError, argument, option
from unsupnlp.formats.bitext import BitextData, BitextReader
from unsupnlp.formats.links import Link, LinkData, LinkReader, Links, PairLinks
from unsupnlp.formats.output import check_outputs, text_output
from unsupnlp.formats.records import batched, in_step
from unsupnlp.formats.sources import Path, is_path, path_of

_BATCH_LINKS = 1 << 16
_BATCH_CELLS = 1 << 20
_CELLS_PER_PAIR = 100  # what a pair itself costs, so that a batch of empty ones is bounded


def symmetrize(
    forward: LinkData,
    reverse: LinkData,
    *,
    method: str = HEURISTICS[-1],
    output: Path | None = None,
    encoding: str = "utf-8",
) -> list[list[Link]]:
    """Join two directions' links, and return a list of (source, target) indices for each pair.

    Each direction is a file of `i-j` lines or an iterable of lists of links, with the source word
    first. `method` is "intersect", "union", "grow-diag", "grow-diag-final" or
    "grow-diag-final-and". With `output`, the links are written there and not returned.
    """
    OptionError.check_choice("method", method, HEURISTICS)
    inputs = {argument("forward"): path_of(forward), argument("reverse"): path_of(reverse)}
    check_outputs({option("output"): path_of(output)}, inputs)
    first = LinkReader(forward, encoding, naacl=False, name="<forward>")
    second = LinkReader(reverse, encoding, naacl=False, name="<reverse>")

    def joined(batch: list[tuple[PairLinks, PairLinks]]) -> Links:
        one, other = ([pair[direction].possible for pair in batch] for direction in (0, 1))
        return joined_links(one, other, method)

    batches = batched(
        in_step(first, second, (first.name, second.name)),
        lambda: first.would_wait() or second.would_wait(),
        lambda pair: 1 + len(pair[0].possible),
        _BATCH_LINKS,
    )
    with ExitStack() as files:
        return _written_or_listed(map(joined, batches), output, files)


def subwords(
    links: LinkData,
    *,
    words: BitextData,
    pieces: BitextData,
    output: Path | None = None,
    lexicon: Path | None = None,
    encoding: str = "utf-8",
) -> list[list[Link]]:
    """Carry links between words over to SentencePiece or BPE pieces, and return them by pair.

    `words` are the pairs that `links` are of, and `pieces` the same pairs in pieces. Each is a
    bitext, or a tuple of the paths of a source and a target file. With `output`, the links are
    written there and not returned. `lexicon` is a file for Marian's shortlist over the pieces.
    """
    sides = {"words": _sides("words", words), "pieces": _sides("pieces", pieces)}
    inputs = {argument("links"): path_of(links)}
    for name, own in sides.items():
        names = option(name), f"the second {option(name)}"
        inputs |= dict(zip(names, map(path_of, own), strict=False))
    if lexicon is not None and os.fspath(lexicon) == "-":
        raise OptionError(f"{option('lexicon')} needs a file, not -")
    check_outputs({option("output"): path_of(output), option("lexicon"): path_of(lexicon)}, inputs)
    reader, shortlist = LinkReader(links, encoding, naacl=False), Shortlist()
    texts = [BitextReader(*own, encoding=encoding) for own in sides.values()]

    def carried(batch: list[PiecedPair]) -> Links:
        found = projected(batch)
        if lexicon is not None:
            shortlist.add(batch, found)
        return found

    batches = batched(
        _pieced_pairs(reader, *texts),
        lambda: reader.would_wait() or any(text.would_wait() for text in texts),
        lambda pair: pair.cells + _CELLS_PER_PAIR,
        _BATCH_CELLS,
    )
    with ExitStack() as files:
        result = _written_or_listed(map(carried, batches), output, files)
        if lexicon is not None:
            files.enter_context(text_output(lexicon)).write(shortlist.lines())
    return result


def _sides(name: str, bitext: BitextData) -> tuple[BitextData, ...]:
    if not (isinstance(bitext, tuple) and bitext and all(map(is_path, bitext))):
        return (bitext,)
    if len(bitext) > 2:
        raise OptionError(f"{option(name)} is a bitext, or a source and then a target file")
    return bitext


def _pieced_pairs(
    links: LinkReader, words: BitextReader, pieces: BitextReader
) -> Iterator[PiecedPair]:
    texts = in_step(words, pieces, (words.name, pieces.name))
    for line, (own, (pair, cut)) in enumerate(in_step(links, texts, (links.name, words.name)), 1):
        own.check_within(*pair, links.name)
        try:
            yield PiecedPair.of(own.possible, pair, cut)
        except ValueError as error:
            raise InputError.at(pieces.name, line, str(error)) from error


def _written_or_listed(
    batches: Iterable[Links], output: Path | None, files: ExitStack
) -> list[list[Link]]:
    if output is None:
        return [links for batch in batches for links in batch.by_pair()]
    stream = files.enter_context(text_output(output))
    for batch in batches:
        stream.write([batch.text()])
    return []
