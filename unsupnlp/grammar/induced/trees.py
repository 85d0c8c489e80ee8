"""The first trees, by each `--init`.

Punctuation cuts each sentence into segments. Function words are commoner at one end of segments
than at the other, and phrases branch away from that end; say it is the start. With "branching", the
run from any word to the end of its segment is a phrase. With "chunks", so are the chunks, and runs
start only where those do. With "spans", `spans.py` chooses among all the runs of chunks.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.formats.sentence import Bracket, Sentence
from unsupnlp.grammar.induced.chunks import NO_WORD, Chunk, ChunkedSentence, chunk_links
from unsupnlp.grammar.induced.spans import Edges
from unsupnlp.grammar.induced.text import OrientedText, branches_right
from unsupnlp.spool import Flat


def induced_trees(corpus: Corpus, classes: Flat, init: str = "spans") -> Iterator[Sentence]:
    """A tree for each sentence, given each token's class.

    A label is N within a chunk or else P, and then its head's class. A large corpus is taken a
    piece at a time, and all pieces branch the same way.
    """
    rightward = branches_right(corpus.sample())
    start = 0
    for piece in corpus.pieces():
        end = start + piece.size
        yield from _trees(piece, classes[start:end], rightward, init)
        start = end


def _trees(
    corpus: Corpus, classes: NDArray[np.uint16], rightward: bool, init: str
) -> Iterator[Sentence]:
    text = OrientedText.of(corpus, classes, rightward)
    links = (chunk_links(text) & (init != "branching")).tolist()
    edges = Edges.of(text) if init == "spans" else None
    numbers = np.full(corpus.size, NO_WORD)
    numbers[text.stripped.positions] = np.arange(len(links))
    tokens = corpus.tokens
    for line, (start, end) in enumerate(itertools.pairwise(corpus.offsets.tolist()), 1):
        words = [corpus.words[token] for token in tokens[start:end].tolist()]
        tags = list(map(str, classes[start:end].tolist()))
        sentence = ChunkedSentence(words, numbers[start:end].tolist(), links)
        brackets = _brackets(sentence, tags, edges, rightward)
        yield Sentence({"FORM": words, "XPOS": tags}, "penn", line=line, brackets=brackets)


def _brackets(
    sentence: ChunkedSentence, tags: Sequence[str], edges: Edges | None, rightward: bool
) -> list[Bracket]:
    """A sentence's phrases, each after those inside it."""

    def head_tag(start: int, end: int) -> str:
        return tags[end - 1 if rightward else start]

    labels = {span: "N" + head_tag(*span) for span in sentence.inner}
    for row in sentence.rows:
        for first, last in _runs(row, edges, rightward):
            span = min(first.start, last.start), max(first.end, last.end)
            labels[span] = "P" + head_tag(first.start, first.end)
        labels |= {(each.start, each.end): "N" + head_tag(each.start, each.end) for each in row}
    brackets = [(label, start, end) for (start, end), label in labels.items() if end - start > 1]
    return sorted(brackets, key=lambda bracket: (bracket[2], -bracket[1]))


def _runs(row: list[Chunk], edges: Edges | None, rightward: bool) -> list[tuple[Chunk, Chunk]]:
    """The first and last chunk of each phrase, in the order in which phrases branch."""
    chunks = row if rightward else row[::-1]
    gaps = [chunk.follows_punctuation for chunk in row[1:]]
    is_apart = [*(gaps if rightward else gaps[::-1]), True]
    if edges is None:
        pairs = [(start, is_apart.index(True, start)) for start in range(len(chunks))]
    else:
        firsts, lasts = [chunk.first for chunk in chunks], [chunk.last for chunk in chunks]
        pairs = edges.phrases(*((firsts, lasts) if rightward else (lasts, firsts)), is_apart)
    return [(chunks[first], chunks[last]) for first, last in pairs]
