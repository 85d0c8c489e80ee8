import functools
import gc
import os
import pickle
import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BITEXT, SAMPLE, TREES, run, write

from unsupnlp.alignment import bitext, decoding
from unsupnlp.corpus import corpus
from unsupnlp.corpus.histogram import Histogram, places_in
from unsupnlp.spool import Shelf, Spool, shelf, spool

PARTS = st.lists(st.lists(st.integers(0, 50), max_size=30), max_size=8)


def one_after_another(leaves, join):
    return join([functools.reduce(lambda *both: join(list(both)), leaves)])


def shrink(patch):
    """So that a small corpus goes the way of a large one."""
    patch.setattr(spool, "_BYTES_IN_MEMORY", 64)
    patch.setattr(shelf, "_BYTES_IN_MEMORY", 256)
    patch.setattr(spool, "_CHUNK_ITEMS", 700)


@given(PARTS, st.slices(200))
def test_a_spool_gives_back_any_slice(parts, span):
    span = slice(span.start, span.stop)
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        whole, kept = Spool(np.int32, parts), Shelf(parts)
        expected = [value for part in parts for value in part][span]
        assert whole[span].tolist() == pickle.loads(pickle.dumps(whole))[span].tolist() == expected
        assert list(kept) == list(pickle.loads(pickle.dumps(kept))) == parts


@given(PARTS)
def test_a_histogram_counts_as_a_counter_does(parts):
    keys, counts = Histogram(np.array(part, np.int64) for part in parts).counted()
    expected = Counter(value for part in parts for value in part)
    assert list(zip(keys.tolist(), counts.tolist(), strict=True)) == sorted(expected.items())
    found = places_in(keys, np.arange(52)).tolist()
    assert found == [sorted(expected).index(n) if n in expected else -1 for n in range(52)]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="looks at open files")
def test_files_are_in_tmpdir_with_no_name_and_go_with_their_spool(tmp_path, monkeypatch):
    def open_there():
        links = (entry.path for entry in os.scandir("/proc/self/fd"))
        return sum(os.path.realpath(link).startswith(str(tmp_path)) for link in links)

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    large = Spool(np.int32, [np.zeros(1 << 21)])
    assert (open_there(), os.listdir(tmp_path)) == (1, [])
    del large
    assert open_there() == 0


@pytest.mark.parametrize(
    "code",
    [
        "Spool(np.uint8, [np.zeros(1000)] * 6000)",
        "list(Lines('-', replay=True))",
    ],
)
@pytest.mark.parametrize(("name", "cause"), [("", "File too large"), ("missing", "No such file")])
def test_a_folder_that_is_full_or_missing_is_named(code, name, cause, tmp_path):
    script = (
        "import resource, numpy as np\n"
        "from unsupnlp.errors import InputError\n"
        "from unsupnlp.formats.lines import Lines\n"
        "from unsupnlp.spool import Spool\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_500, 5_000_500))\n"
        f"try: {code}\n"
        "except InputError as error: print(error)\n"
    )
    result = subprocess.run(
        [sys.executable, "-P", "-c", script],
        input=("x" * 999 + "\n") * 6000,
        env=os.environ | {"TMPDIR": str(tmp_path / name)},
        capture_output=True,
        text=True,
    )
    assert f"temporary file in {tmp_path / name}: {cause}" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize(
    "command",
    [
        ["tag", SAMPLE, "--schedule", "classes:2,lexicon:3,vb:1,uncollapsed:2", "--chains", 2],
        ["tag", SAMPLE, "--tags", "3,5", "--iterations", 2],
        ["cluster", SAMPLE],
        ["align", BITEXT, "--model", "model4"],
        ["grammar", TREES, "--cycles", 1, "--dev", TREES],
    ],
)
def test_a_corpus_on_disk_gives_the_same_model(command, tmp_path, monkeypatch):
    run(*command, "--save", tmp_path / "in memory")
    shrink(monkeypatch)
    monkeypatch.setattr(corpus, "PART_TOKENS", 640)
    for name in ("on disk", "from its checkpoint"):
        run(*command, "--save", tmp_path / name, "--checkpoint", tmp_path / "checkpoint")
        assert (tmp_path / name).read_bytes() == (tmp_path / "in memory").read_bytes()


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        (["tag", "--schedule", "classes:1,lexicon:1,collapsed:2"], SAMPLE),
        (["cluster", "--classes", 5], SAMPLE),
        (["depparse", "--schedule", "short:1,all:1", "--tags", 3], SAMPLE),
        (
            ["topics", "--schedule", "documents:1,collapsed:2", "--topics", 2],
            SAMPLE.with_name("prose.txt"),
        ),
        (["lm", "--iterations", 1], SAMPLE),
        (["align", "--schedule", "model1:1"], BITEXT),
        (["grammar", "--schedule", "split:1,spans:1"], TREES),
    ],
)
def test_memory_does_not_follow_the_corpus(command, sample, tmp_path, monkeypatch):
    shrink(monkeypatch)
    for name in (
        "corpus.corpus.PART_TOKENS",
        "formats.lines._BLOCK_BYTES",
        "formats.lines._PIECE_BYTES",
        "formats.splitting.surveying._MOST_WAITING_STOPS",
        "alignment.reading._SAMPLE_SIZE",
        "tagging.text._SHARD_TOKENS",
        "grammar.treebank._SHARD_NODES",
        "topics.priors.PART_TOKENS",
        "topics.stage.SHARD_TOKENS",
        "language_model.sampler._CUSTOMERS_PER_CALL",
    ):
        monkeypatch.setattr(f"unsupnlp.{name}", 1000)
    for module in ("tagging", "dependency", "topics", "language_model"):
        monkeypatch.setattr(f"unsupnlp.{module}.pipeline._BATCH_TOKENS", 500)
    monkeypatch.setattr(decoding, "_BATCH_CELLS", (1 << 13, 1 << 13))
    monkeypatch.setattr(bitext, "_SHARD_CELLS", (1 << 13, 1 << 13))
    monkeypatch.setattr("unsupnlp.alignment.seen.SAMPLE_PAIRS", 50)
    monkeypatch.setattr("unsupnlp.grammar.guided.stage._MOST_BATCH_TOKENS", 40)
    # The sums that wait in a tree grow with the logarithm of the text, which shows at this size.
    monkeypatch.setattr("unsupnlp.training.workers.tree_of", one_after_another)

    def peak(copies):
        path = write(tmp_path, sample.name, sample.read_text() * copies)
        gc.collect()
        tracemalloc.start()
        try:
            run(command[0], path, *command[1:], "-o", tmp_path / "out", "--threads", 1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # imports
    tokens = len(sample.read_text().split())
    assert (peak(16) - peak(6)) / (10 * tokens) < 4  # the bytes that a token itself would take
