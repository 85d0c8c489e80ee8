"""Links between words: `i-j` lines (Pharaoh), and NAACL's `sentence i j S`."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats import check_encoding
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.sources import Items, Path, is_path
from unsupnlp.formats.text import split_tokens

Link = tuple[int, int]
LinkData = Path | Iterable[str] | Iterable[Iterable[Link]]

MAX_INDEX = 9_999_999
MAX_NAACL_SENTENCE = 9_999_999

_LINK = re.compile(r"([0-9]{1,7})([-?p])([0-9]{1,7})")
_NAACL_START = re.compile(r"[ \t]*[0-9]+[ \t]+[0-9]+[ \t]+[0-9]")
_NAACL_ROW = re.compile(r"0*([0-9]{1,7}) ([0-9]{1,7}) ([0-9]{1,7})(?: ([SP]))?(?: [-+.0-9eE]+)?")


class Links(NamedTuple):
    """A batch of pairs' links, as `_ext/alignment/links.pyx` takes them."""

    offsets: NDArray[np.int64]
    keys: NDArray[np.int64]

    @classmethod
    def of(cls, pairs: Sequence[Iterable[Link]]) -> "Links":
        keys = [sorted({source << 32 | target for source, target in links}) for links in pairs]
        flat = np.fromiter(itertools.chain(*keys), np.int64)
        if (flat < 0).any() or max(
            (flat >> 32).max(initial=0), (flat & 0xFFFFFFFF).max(initial=0)
        ) > MAX_INDEX:
            raise ValueError(f"a link's words must be numbered from 0 to {MAX_INDEX:,}")
        return cls(np.cumsum([0, *map(len, keys)]), flat)

    def by_pair(self) -> list[list[Link]]:
        links = list(
            zip((self.keys >> 32).tolist(), (self.keys & 0xFFFFFFFF).tolist(), strict=True)
        )
        return [links[start:stop] for start, stop in itertools.pairwise(self.offsets.tolist())]

    def text(self) -> str:
        """A line of `i-j` for each pair."""
        distinct, places = np.unique(self.keys, return_inverse=True)
        names = [f"{key >> 32}-{key & 0xFFFFFFFF}" for key in distinct.tolist()]
        links = np.array(names, object)[places].tolist()
        spans = itertools.pairwise(self.offsets.tolist())
        return "".join([" ".join(links[start:stop]) + "\n" for start, stop in spans])


@dataclass(slots=True)
class PairLinks:
    """One pair's links, each with the line of the file that has it."""

    possible: dict[Link, int]
    """All of them, the sure ones too."""
    sure: set[Link]

    def check_within(
        self, source: Sequence[str], target: Sequence[str], name: str, hint: str = ""
    ) -> None:
        for (i, j), line in self.possible.items():
            if i >= len(source) or j >= len(target):
                cause = (
                    f"the link from word {i} to word {j}, counted from 0, is outside its pair, "
                    f"which has {len(source)} and {len(target)} words"
                )
                raise InputError.at(name, line, cause + hint)


@functools.lru_cache(maxsize=1 << 16)
def _link(token: str) -> tuple[Link, bool] | None:
    match = _LINK.fullmatch(token)
    return ((int(match[1]), int(match[3])), match[2] == "-") if match else None


def _as_line(links: Iterable[Link]) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


class LinkReader:
    """Each pair's links in turn, from a file, its lines, or lists of links, which are all sure.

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

    def would_wait(self) -> bool:
        return self._lines.would_wait()

    def __iter__(self) -> Iterator[PairLinks]:
        numbered = enumerate(self._lines, 1)
        blank = 0
        for number, line in numbered:
            if not line.strip(" \t"):
                blank += 1
                continue
            rest = itertools.chain([(number, line)], numbered)
            self.is_naacl = self._reads_naacl and bool(_NAACL_START.match(line))
            if self.is_naacl:
                yield from self._naacl(rest)
                return
            yield from (PairLinks({}, set()) for _ in range(blank))
            yield from itertools.starmap(self._pharaoh, rest)
            return
        yield from (PairLinks({}, set()) for _ in range(blank))

    def _pharaoh(self, number: int, line: str) -> PairLinks:
        links = PairLinks({}, set())
        for token in split_tokens(line):
            if (parsed := _link(token)) is None:
                cause = f"{token[:80]!r} is not a link such as 0-1 or 0?1, up to {MAX_INDEX:,}"
                raise InputError.at(self.name, number, cause)
            link, is_sure = parsed
            links.possible[link] = number
            if is_sure:
                links.sure.add(link)
        return links

    def _naacl(self, lines: Iterable[tuple[int, str]]) -> Iterator[PairLinks]:
        pairs: defaultdict[int, PairLinks] = defaultdict(lambda: PairLinks({}, set()))
        for number, line in lines:
            if not (row := " ".join(split_tokens(line))):
                continue
            if not (match := _NAACL_ROW.fullmatch(row)) or int(match[1]) == 0:
                cause = f"this is not `sentence i j S`, each from 1 to {MAX_NAACL_SENTENCE:,}"
                raise InputError.at(self.name, number, cause)
            links, link = pairs[int(match[1])], (int(match[2]) - 1, int(match[3]) - 1)
            if min(link) >= 0:  # word 0 is null
                links.possible[link] = number
                if match[4] != "P":
                    links.sure.add(link)
        for sentence in range(1, max(pairs) + 1):
            yield pairs.get(sentence) or PairLinks({}, set())
