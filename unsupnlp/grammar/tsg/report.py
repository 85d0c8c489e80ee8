"""What a report says of a tree-substitution grammar."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from unsupnlp.grammar.tsg.parser import FragmentParser
from unsupnlp.grammar.tsg.summary import Counted, counted, lists
from unsupnlp.report.page import section, table, tag

_OPEN_LISTS = 2


def sections(parser: FragmentParser) -> Iterator[Element]:
    folds = [
        tag("details", tag("summary", tag("b", heading)), _table(listed))
        for heading, listed in lists(counted(parser))
    ]
    for fold in folds[:_OPEN_LISTS]:
        fold.set("open", "")
    note = (
        "How often the treebank uses each, on average over the samples. A bare label is a site "
        "for another fragment, and ... stands for more children of the same phrase."
    )
    yield section("Fragments", note, folds)


def _table(listed: Counted) -> Element:
    rows = ((f"{count:,.1f}", tag("code", each.text)) for each, count in listed)
    return table(["Count", "Fragment"], rows)
