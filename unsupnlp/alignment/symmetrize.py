"""The heuristics that join two directions, for links from any aligner."""

from unsupnlp._ext.alignment.links import symmetrize
from unsupnlp.alignment.options import HEURISTICS
from unsupnlp.errors import OptionError
from unsupnlp.formats.links import Links


def joined_links(forward: Links, reverse: Links, method: str) -> Links:
    """Both have the source word first."""
    OptionError.check_choice("method", method, HEURISTICS)
    return Links(*symmetrize(forward, reverse, method))
