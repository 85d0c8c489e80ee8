"""A sentence to a line: tokenised text, and word/TAG."""

import numpy as np

from unsupnlp._ext.formats.tokens import split_lines
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.lines import Block
from unsupnlp.formats.patterns import pattern

_QUOTED = pattern(r'"((?:[^"]|"")+)"')


def unquoted(cell: str) -> str:
    """A spreadsheet puts some cells in quotation marks, and doubles those inside them."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def split_tokens(line: str) -> list[str]:
    """Split at ASCII space and tab only: `str.split()` would cut at a no-break space too."""
    if line.isprintable():  # then the ASCII space is the only white space in it
        return line.split()
    return list(filter(None, line.replace("\t", " ").split(" ")))


def tokens_of(block: Block) -> Lists:
    """As `split_tokens` of each line."""
    spans, offsets = split_lines(block.data)
    return Lists(Column(block.data, spans), offsets)


def read_tagged(block: Block, name: str) -> Batch:
    batch = Batch.of_words(tokens_of(block), block.first_line, "tagged")
    tokens = batch.columns["FORM"]
    starts, ends = tokens.spans.T
    slashes = tokens.find_last("/")
    if len(wrong := np.flatnonzero((slashes <= starts) | (slashes + 1 == ends))):
        cause = f"{tokens.at(wrong[0])[:80]!r} is not word/TAG"
        raise batch.error_at_word(wrong[0], name, cause)
    words = Column(block.data, np.column_stack([starts, slashes]))
    tags = Column(block.data, np.column_stack([slashes + 1, ends]))
    return batch.with_columns({"FORM": words, "XPOS": tags})
