"""From a graph's edges to the words of a text that are near each other.

Paths may lead through words that the text lacks. Two limits keep the result sparse:

- A hub, which has over `MOST_NEIGHBOURS`, loses its edges. Dead ends are not counted.
- A word reaches its neighbours, and goes on by whole steps while it has reached at most
  `MOST_REACHED` others. Two words are near if each reaches the other.
"""

import logging

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp._ext.topics.sources import Search
from unsupnlp.corpus import numbering
from unsupnlp.errors import InputError
from unsupnlp.formats.columns import offsets_of
from unsupnlp.formats.edges import Edges
from unsupnlp.topics.graph import WordGraph
from unsupnlp.topics.options import MAX_STEPS
from unsupnlp.topics.vocabulary import word_of

log = logging.getLogger(__name__)

# This leaves room for a graph of each word's 100 nearest vectors.
MOST_NEIGHBOURS = 256
# With WordNet, on 50 documents of the Brown Corpus, 200 does no better.
MOST_REACHED = 64

_WORDS_AT_A_TIME = 4096


def word_graph(edges: Edges, words: list[str]) -> WordGraph:
    """The graph among a text's `words`. Raise `InputError` if it links none of them."""
    numbers = numbering(len(words))
    numbers.update(zip(words, range(len(words)), strict=True))
    nodes = np.array([numbers[word_of(spelling)] for spelling in edges.spellings], np.int32)
    if nodes.min() >= len(words):
        raise InputError(f"{edges.name}: the graph has none of the text's words")
    adjacency = _without_dead_ends(_adjacency(nodes[edges.ends], len(numbers)), len(words))
    is_hub = np.diff(adjacency.indptr) > MOST_NEIGHBOURS
    graph = _searched(_among(adjacency, ~is_hub), len(words))
    if not graph.linked_words:
        cause = f"the graph has no two of the text's words within {MAX_STEPS} steps of each other"
        if is_hub.any():
            cause += f", but for hubs, which have over {MOST_NEIGHBOURS} neighbours"
        raise InputError(f"{edges.name}: {cause}")
    log.info("words that the graph links to others: %d of %d", graph.linked_words, len(words))
    if is_hub.any():
        note = "words of the graph with over %d neighbours, left out of it: %d, such as %.40r"
        log.warning(note, MOST_NEIGHBOURS, is_hub.sum(), list(numbers)[is_hub.argmax()])
    return graph


def _adjacency(ends: NDArray[np.int32], nodes: int) -> sparse.csr_array:
    """Each edge once in each direction, with no loops."""
    one, other = ends[ends[:, 0] != ends[:, 1]].T
    directed = sparse.csr_array((np.ones(len(one), bool), (one, other)), (nodes, nodes))
    return directed + directed.T


def _among(adjacency: sparse.csr_array, is_kept: NDArray[np.bool_]) -> sparse.csr_array:
    """The edges whose ends are both kept."""
    kept = adjacency.copy()
    kept.data &= is_kept[kept.indices] & is_kept.repeat(np.diff(kept.indptr))
    kept.eliminate_zeros()
    return kept


def _without_dead_ends(adjacency: sparse.csr_array, words: int) -> sparse.csr_array:
    """Inside a path of three steps, each node is next to a word of the text, and to one more."""
    is_word = np.arange(adjacency.shape[0]) < words
    adjacency = _among(adjacency, is_word | (adjacency @ is_word))
    return _among(adjacency, is_word | (np.diff(adjacency.indptr) > 1))


def _searched(adjacency: sparse.csr_array, words: int) -> WordGraph:
    starts, adjacent = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)
    search = Search(starts, adjacent, words, MAX_STEPS, MOST_REACHED)
    firsts = range(0, words, _WORDS_AT_A_TIME)
    found = (search.around(first, min(first + _WORDS_AT_A_TIME, words)) for first in firsts)
    radii, sizes, near, distances = map(np.concatenate, zip(*found, strict=True))

    is_mutual = distances <= radii[near]
    starts = offsets_of(np.add.reduceat(is_mutual, offsets_of(sizes)[:-1]))
    rows = sparse.csr_array((distances[is_mutual], near[is_mutual], starts), (words, words))
    rows.sort_indices()  # so that the order of the graph's lines changes nothing
    return WordGraph(starts, rows.indices.astype(np.int32), rows.data)
