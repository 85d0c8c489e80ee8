"""The heuristics that join two directions, for links from any aligner."""

from collections.abc import Iterable, Sequence

from unsupnlp._ext.alignment.links import symmetrize
from unsupnlp.alignment.options import HEURISTICS
from unsupnlp.errors import OptionError
from unsupnlp.formats.links import Link, Links


def joined_links(
    forward: Sequence[Iterable[Link]], reverse: Sequence[Iterable[Link]], method: str
) -> Links:
    """Each argument has each pair's links, with the source word first."""
    OptionError.check_choice("method", method, HEURISTICS)
    return Links(*symmetrize(Links.of(forward), Links.of(reverse), method))
