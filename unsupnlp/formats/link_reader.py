"""Reads links: `i-j` lines (Pharaoh), and NAACL's `sentence i j S`."""

import functools
import itertools
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from unsupnlp.errors import InputError
from unsupnlp.formats import check_encoding
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.links import MAX_INDEX, Link, LinkBatch
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.records import Feed
from unsupnlp.formats.sources import Items, Path, is_path
from unsupnlp.formats.text import split_tokens, tokens_of

LinkData = Path | Iterable[str] | Iterable[Iterable[Link]]

MAX_NAACL_SENTENCE = 9_999_999

_LINK = pattern(r"([0-9]{1,7})([-?p])([0-9]{1,7})")
_NAACL_START = pattern(rb"\s*[0-9]+[ \t]+[0-9]+[ \t]+[0-9]")
_NAACL_ROW = pattern(r"0*([0-9]{1,7}) ([0-9]{1,7}) ([0-9]{1,7})(?: ([SP]))?(?: [-+.0-9eE]+)?")


@functools.lru_cache(maxsize=1 << 16)
def _code_of(token: str) -> int:
    """Twice the link's key, and one more if it is sure. It is -1 for what is no link."""
    match = _LINK.fullmatch(token)
    return 2 * (int(match[1]) << 32 | int(match[3])) + (match[2] == "-") if match else -1


def _as_line(links: Iterable[Link]) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


class LinkReader:
    """The links of a file, of its lines, or of lists of links, which are all sure.

    NAACL, which is told by its first line, is read whole.
    """

    def __init__(
        self, data: LinkData, encoding: str = "utf-8", *, naacl: bool = True, name: str = "<links>"
    ) -> None:
        check_encoding(encoding)
        source = data if is_path(data) else Items(data, name)
        if isinstance(source, Items) and not isinstance(source.first, str):
            source = Items(map(_as_line, source), name)
        self._lines = Lines(source, encoding)
        self.name = self._lines.name
        self.is_naacl, self._reads_naacl = False, naacl

    def batches(self) -> Iterator[LinkBatch]:
        """One pass: about a megabyte of lines at a time, or what a pipe has sent so far."""
        blocks, blank = self._lines.blocks(), 0
        for block in blocks if self._reads_naacl else ():
            if not block.data.strip():
                blank += block.data.count(b"\n")
                continue
            blocks = itertools.chain([block], blocks)
            self.is_naacl = bool(_NAACL_START.match(block.data))
            break
        if self.is_naacl:
            yield self._naacl(blocks)
            return
        if blank:
            yield LinkBatch.of_no_links(blank)
        yield from map(self._pharaoh, blocks)

    def _pharaoh(self, block: Block) -> LinkBatch:
        tokens = tokens_of(block)
        owners = tokens.owners
        spellings, numbers = tokens.values.distinct()
        codes = np.fromiter(map(_code_of, spellings), np.int64)[numbers]
        lines = block.first_line + owners
        if (is_bad := codes < 0).any():
            token = tokens.values.at(first := int(is_bad.argmax()))
            cause = f"{token[:80]!r} is not a link such as 0-1 or 0?1, up to {MAX_INDEX:,}"
            raise InputError.at(self.name, int(lines[first]), cause)
        return LinkBatch.of(len(tokens), owners, codes >> 1, codes & 1 == 1, lines)

    def _naacl(self, blocks: Iterable[Block]) -> LinkBatch:
        rows = array("q")
        for block in blocks:
            for number, line in enumerate(block.lines(), block.first_line):
                if not (row := " ".join(split_tokens(line))):
                    continue
                if not (match := _NAACL_ROW.fullmatch(row)) or int(match[1]) == 0:
                    cause = f"this is not `sentence i j S`, each from 1 to {MAX_NAACL_SENTENCE:,}"
                    raise InputError.at(self.name, number, cause)
                rows.extend([*map(int, match.groups()[:3]), match[4] != "P", number])
        table = np.array(rows, np.int64).reshape(-1, 5)
        is_linked = table[:, 1:3].all(axis=1)  # word 0 is null
        pairs, sources, targets, is_sure, lines = table[is_linked].T
        keys = (sources - 1) << 32 | (targets - 1)
        return LinkBatch.of(int(table[:, 0].max()), pairs - 1, keys, is_sure > 0, lines)


class LinkFeed:
    """Hands out a reader's links for so many of a `partner` file's pairs at a time."""

    def __init__(self, reader: LinkReader, partner: str) -> None:
        self._reader, self._partner, self._pairs = reader, partner, 0
        self._feed = Feed(reader.batches(), LinkBatch.concatenated)

    def take(self, pairs: int) -> LinkBatch:
        batch = self._feed.take(pairs)
        self._pairs += len(batch)
        if len(batch) == pairs:
            return batch
        if not self._reader.is_naacl:  # which has no line for a pair with no links
            cause = f"ends after {self._pairs} lines, and {self._partner} has more"
            raise InputError(f"{self._reader.name} {cause}")
        return LinkBatch.concatenated([batch, LinkBatch.of_no_links(pairs - len(batch))])

    def rest(self) -> Iterator[LinkBatch]:
        return self._feed.rest()

    def check_ended(self) -> None:
        if left := sum(map(len, self.rest())):
            counts = f"{self._pairs + left} pairs, and {self._partner} has {self._pairs}"
            raise InputError(f"{self._reader.name} has links for {counts}")
