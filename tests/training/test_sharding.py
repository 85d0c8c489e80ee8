"""Sums in a tree, and work whose result follows from the pairs and not from their blocks."""

import weakref

import pytest
from support import BITEXT, run

from unsupnlp import Aligner
from unsupnlp.spool import Shelf
from unsupnlp.training import Workers
from unsupnlp.training.sharding import FAN_IN, tree_of


def leaves_of(node):
    return [leaf for child in node for leaf in leaves_of(child)] if type(node) is tuple else [node]


@pytest.mark.parametrize("count", [0, 1, FAN_IN, FAN_IN + 1, 100, 1000])
def test_a_tree_has_every_leaf_in_order(count):
    assert leaves_of(tree_of(range(count), tuple)) == list(range(count))


def test_large_sums_are_joined_in_twos():
    widths = {}

    def join(sizes):
        widths[sum(sizes)] = len(sizes)
        return sum(sizes)

    tree_of([1] * 1000, join)
    assert [widths[size] for size in (8, 64, 128, 256)] == [8, 8, 2, 2]


@pytest.mark.parametrize("threads", [1, 2])
def test_few_results_wait_to_be_summed(threads):
    class Result:
        pass

    alive, counts = weakref.WeakSet(), []

    def made(_):
        alive.add(result := Result())
        counts.append(len(alive))
        return result

    with Workers(threads) as workers:
        workers.summed(lambda shard: [made(shard)], [made], Shelf(range(FAN_IN**3)))
    assert max(counts) < 6 * FAN_IN


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_sum_in_that_tree(threads):
    with Workers(threads) as workers:
        sums = workers.summed(lambda number: (number, -number), [tuple, sum], Shelf(range(100)))
    assert sums == [tree_of(range(100), tuple), -4950]


def test_blocks_change_no_byte(tmp_path, monkeypatch):
    lines = BITEXT.read_text().splitlines()
    lines[40:40] = ["nothing |||"] * 30  # a block with no pair to learn from
    monkeypatch.setattr("unsupnlp.alignment.bitext._SHARD_CELLS", (300, 300))
    files, results = {"save": tmp_path / "model", "output": tmp_path / "links"}, set()
    for size in (100, 700, 1 << 20):
        monkeypatch.setattr("unsupnlp.formats.lines._BLOCK_BYTES", size)
        Aligner.train(lines, iterations=1, max_length=9, to="naacl", **files)
        results.add(tuple(path.read_bytes() for path in files.values()))
    assert len(results) == 1


def test_the_first_fault_is_named_though_reading_is_ahead(tmp_path, monkeypatch):
    for name in ("_BLOCK_BYTES", "_PIECE_BYTES"):
        monkeypatch.setattr(f"unsupnlp.formats.lines.{name}", 100)
    (tmp_path / "pairs").write_bytes(b"a ||| b\n" * 500 + b"a\n" + b"a ||| b\n" * 20 + b"\xff\n")
    assert "pairs:501: a pair" in run("align", tmp_path / "pairs", "--threads", 3, status=1).stderr
