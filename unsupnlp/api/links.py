"""What is done to links after any aligner has made them."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from unsupnlp._ext.alignment.links import symmetrize as join
from unsupnlp.alignment.options import HEURISTICS
from unsupnlp.alignment.subwords import Shortlist, projected
from unsupnlp.errors import OptionError, argument, option
from unsupnlp.formats.bitext import BitextData, BitextReader
from unsupnlp.formats.link_reader import LinkData, LinkReader
from unsupnlp.formats.links import Link, Links
from unsupnlp.formats.output import check_outputs, text_output
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.pieces import Mismatch, Ruler
from unsupnlp.formats.records import Abreast, in_step
from unsupnlp.formats.sources import Path, is_path, path_of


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

    batches = in_step(first.batches(), second.batches(), (first.name, second.name))
    joined = (Links(*join(one.links, other.links, method)) for one, other in batches)
    with ExitStack() as files:
        return _written_or_listed(joined, output, files)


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

    def carried() -> Iterator[Links]:
        for own, found in _over_pieces(reader, *texts):
            if lexicon is not None:
                shortlist.add(own, found)
            yield found

    with ExitStack() as files:
        result = _written_or_listed(carried(), output, files)
        if lexicon is not None:
            files.enter_context(text_output(lexicon)).write(shortlist.lines())
    return result


def _sides(name: str, bitext: BitextData) -> tuple[BitextData, ...]:
    if not (isinstance(bitext, tuple) and bitext and all(map(is_path, bitext))):
        return (bitext,)
    if len(bitext) > 2:
        raise OptionError(f"{option(name)} is a bitext, or a source and then a target file")
    return bitext


def _over_pieces(
    links: LinkReader, words: BitextReader, pieces: BitextReader
) -> Iterator[tuple[Pairs, Links]]:
    sides = (itertools.starmap(Abreast, text.batches()) for text in (words, pieces))
    texts = itertools.starmap(Abreast, in_step(next(sides), next(sides), (words.name, pieces.name)))
    first_pair, ruler = 1, Ruler()
    for batch, both in in_step(links.batches(), texts, (links.name, words.name)):
        whole, cut = ((pairs.first, pairs.second) for pairs in (both.first, both.second))
        batch.check_within(whole[0].lengths, whole[1].lengths, links.name)
        try:
            yield from projected(batch.links, whole, cut, ruler)
        except Mismatch as error:
            raise pieces.error_at(first_pair + error.index, str(error)) from error
        first_pair += len(batch)


def _written_or_listed(
    batches: Iterable[Links], output: Path | None, files: ExitStack
) -> list[list[Link]]:
    if output is None:
        return [links for batch in batches for links in batch.by_pair()]
    stream = files.enter_context(text_output(output))
    for batch in batches:
        stream.write([batch.text()])
    return []
