"""Text as numbers: a vocabulary, and sentences as int32 tokens with offsets."""

from unsupnlp.corpus.corpus import (
    MAX_TOKENS,
    PART_TOKENS,
    Corpus,
    CorpusBuilder,
    Part,
    numbering,
)
from unsupnlp.corpus.ranges import even_ranges, row_blocks
from unsupnlp.corpus.spelling import lower_case, normal_form

__all__ = [
    "MAX_TOKENS",
    "PART_TOKENS",
    "Corpus",
    "CorpusBuilder",
    "Part",
    "even_ranges",
    "lower_case",
    "normal_form",
    "numbering",
    "row_blocks",
]
