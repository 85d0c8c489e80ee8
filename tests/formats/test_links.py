"""Links in batches, against sets of links."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unsupnlp
from unsupnlp.formats import lines
from unsupnlp.formats.link_reader import LinkReader
from unsupnlp.formats.links import LinkBatch

WORDS = st.one_of(st.integers(0, 3), st.just(1_234))
PAIRS = st.lists(st.lists(st.tuples(WORDS, st.sampled_from("-?p"), WORDS), max_size=6), max_size=8)


def as_lines(pairs):
    return [" ".join(f"{i}{mark}{j}" for i, mark, j in links) for links in pairs]


def as_set(pairs, marks="-?p"):
    return {(n, i, j) for n, links in enumerate(pairs) for i, mark, j in links if mark in marks}


@given(PAIRS, st.booleans())
def test_links_in_any_order_are_read_once_each(pairs, is_naacl):
    text = as_lines(pairs)
    if is_naacl:
        rows = ((n, *link) for n, links in enumerate(pairs, 1) for link in links)
        text = [f"{n} {i + 1} {j + 1} {'S' if m == '-' else 'P'}" for n, i, m, j in rows][::-1]
    batch = LinkBatch.concatenated(list(LinkReader(text).batches()))
    found = np.column_stack([batch.links.owners, batch.links.sources, batch.links.targets])
    assert list(map(tuple, found.tolist())) == sorted(as_set(pairs))
    assert list(map(tuple, found[batch.is_sure].tolist())) == sorted(as_set(pairs, "-"))


@given(PAIRS, PAIRS, st.integers(1, 40))
def test_scores_and_joins_do_not_depend_on_blocks(gold, predicted, block_bytes):
    gold, predicted = zip(([(0, "-", 0)],) * 2, *zip(gold, predicted, strict=False), strict=True)
    covered = 1 + max(n for n, _, _ in as_set(gold))
    sure, possible, guessed = as_set(gold, "-"), as_set(gold), as_set(predicted[:covered])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_BLOCK_BYTES", block_bytes)
        scores = unsupnlp.score_links(as_lines(gold), as_lines(predicted))
        union = unsupnlp.symmetrize(as_lines(gold), as_lines(predicted), method="union")
    right = len(guessed & sure) + len(guessed & possible)
    assert scores["aer"] == pytest.approx(100 - 100 * right / (len(guessed) + len(sure)))
    found = [(n, *link) for n, links in enumerate(union) for link in links]
    assert found == sorted(possible | as_set(predicted))
