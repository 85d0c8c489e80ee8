"""`--scheduler`, on a real scheduler and worker processes."""

import json
import os
import subprocess
import sys
import time

import pytest
from support import BITEXT, ROOT, SAMPLE, SAVED, TREES, json_lines, run, spawn, write

from unsupnlp import Aligner
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.errors import InputError
from unsupnlp.spool import Shelf
from unsupnlp.training import Place, Rows, Workers

QUIET = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Loopback:
    def __init__(self, folder):
        self._folder, self.workers = folder, []
        self._file = "--scheduler-file", str(folder / "scheduler.json")
        self.scheduler = self._start("scheduler", "--port", "0")
        while not os.path.exists(self._file[1]) or not os.path.getsize(self._file[1]):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def _start(self, role, *options):
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *QUIET, *self._file]
        return subprocess.Popen([*command, *options], cwd=self._folder, stderr=subprocess.DEVNULL)

    def fill(self, count=2):
        from distributed import Client

        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(self._start("worker", "--no-nanny", "--nthreads", "1"))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)

    def tasks_so_far(self):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def close(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    cluster = Loopback(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(started):
    started.fill()
    return started


def test_shards_are_sent_once_and_both_workers_work(cluster):
    shards = Shelf([bytes([n]) * 100_000 for n in range(6)])

    def look(shard, more):
        return os.getpid(), shard[0] + more

    with Workers(1, cluster.address) as workers:
        first = list(workers.spread(look, shards, 0))
        sent = workers.traffic["sent"]
        second = list(workers.spread(look, shards, 10))
        assert sent > 600_000
        assert workers.traffic["sent"] - sent < 1000
    assert [value for _, value in first + second] == [*range(6), *range(10, 16)]
    assert {pid for pid, _ in first} == {worker.pid for worker in cluster.workers}


@pytest.mark.parametrize("count", [20, 70])
def test_sums_are_made_there_in_the_tree_of_a_local_run(count, cluster):
    shelf = Shelf(range(count))

    def summed(workers):
        kept = workers.kept(lambda number: bytes([number]) * 100_000, shelf)
        rows = Rows([["first", Place(kept, n), Place(shelf, n)] for n in range(count)])
        return workers.summed(lambda row: (row[1][0], row[0] * row[2]), [tuple, "".join], rows)

    with Workers(1, cluster.address) as workers:
        assert summed(workers) == summed(Workers(1))
        assert max(workers.traffic.values()) < 20_000
        kept = workers.kept(abs, shelf)
        expected = workers.summed(lambda number: [number], [sum], kept)
        cluster.workers[0].kill()
        assert workers.summed(lambda number: [number], [sum], kept) == expected


def test_a_transfer_may_outlast_many_polls(cluster, monkeypatch):
    monkeypatch.setattr("unsupnlp.training.dask_cluster._POLLING_SECONDS", 0.002)
    with Workers(1, cluster.address) as workers:
        assert list(map(len, workers.stream(bytes, [30_000_000] * 3))) == [30_000_000] * 3


def test_an_error_on_a_worker_is_raised_as_it_was(cluster):
    def fail(_):
        raise InputError("as it was")

    with Workers(1, cluster.address) as workers, pytest.raises(InputError, match="as it was"):
        list(workers.stream(fail, [1]))


@pytest.mark.parametrize(
    "command",
    [
        ["align", BITEXT, "--model", "model4", "--init", "moore"],
        ["align", BITEXT, "--init", "random", "--chains", 2, "--model", "model1"],
        ["grammar", TREES, "--schedule", "split:3,merge:2,smooth:1"],
        ["grammar", TREES, "--cycles", 2, "--grammars", 3, "--dev", TREES],
        ["grammar", TREES, "--model", "tsg", "--chains", 2, "--iterations", 4],
        ["tag", SAMPLE, "--chains", 3, "--iterations", 5],
        ["tag", SAMPLE, "--chains", 2, "--sampler", "type", "--iterations", 1],
        ["cluster", SAMPLE, "--chains", 2, "--init", "random"],
        ["depparse", SAMPLE, "--chains", 2, "--init", "random", "--tags", 5],
        ["topics", SAMPLE, "--chains", 2, "--schedule", "vb:2,hdp:5"],
        ["lm", SAMPLE, "--chains", 2, "--iterations", 4, "--gold", SAMPLE],
    ],
)
def test_training_gives_the_bytes_of_a_local_run(command, cluster, tmp_path):
    results, tasks = [], cluster.tasks_so_far()
    for where in ([], ["--scheduler", cluster.address]):
        files = "--save", tmp_path / "model", "--trace", tmp_path / "trace"
        output = run(*command, *files, *where).stdout
        fits = sorted(record["log_likelihood"] for record in json_lines(tmp_path / "trace"))
        results.append((output, (tmp_path / "model").read_bytes(), fits))
    assert results[0] == results[1]
    assert cluster.tasks_so_far() > tasks


@pytest.fixture
def small_blocks(monkeypatch):
    for name in ("_BLOCK_BYTES", "_PIECE_BYTES"):
        monkeypatch.setattr(f"unsupnlp.formats.lines.{name}", 1000)
    monkeypatch.setattr("unsupnlp.alignment.reading._MANY_BLOCKS", 2)


@pytest.mark.usefixtures("small_blocks")
def test_raw_text_is_split_aligned_and_written_there(cluster, tmp_path):
    pairs = [line.replace(" .", ".").split(" ||| ") for line in BITEXT.read_text().splitlines()]
    sides = [write(tmp_path, f"side{n}", "".join(f"{x[n]}\n" for x in pairs)) for n in (0, 1)]
    terms = write(tmp_path, "terms", "potato\tpomme de terre\n")
    files = [tmp_path / name for name in ("model", "scores", "words", "updated")]
    model, scores, words, updated = files
    first = *sides, "--tokenize", "--glossary", terms, "--save", model, "--iterations", 1
    first += "--to", "jsonl", "--scores", scores, "--words", words
    second = BITEXT, "--load", model, "--update", "--save", updated, "--to", "naacl"

    def results(*where):
        outputs = [run("align", *line, *where).stdout for line in (first, second)]
        return outputs, [file.read_bytes() for file in files]

    assert results("--scheduler", cluster.address) == results()


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("options", [[], ["--load", SAVED / "aligner-2.npz"]])
def test_a_worker_names_the_line_that_is_no_pair(options, cluster, tmp_path):
    path = write(tmp_path, "pairs", "the door ||| la porte\n" * 150 + "a door\n")
    errors = run("align", path, *options, "--scheduler", cluster.address, status=1).stderr
    assert f"{path}:151: a pair needs one" in errors


def test_what_comes_back_does_not_grow_with_the_shards(cluster, tmp_path, monkeypatch):
    def received(shards):
        monkeypatch.setattr("unsupnlp.alignment.bitext._SHARDS", shards)
        monkeypatch.setattr("unsupnlp.alignment.bitext._SHARD_CELLS", (1, 1 << 22))
        options = {"schedule": "hmm:1", "trace": tmp_path / "trace"}
        Aligner.train(BITEXT, scheduler=cluster.address, **options)
        return json_lines(tmp_path / "trace")[-1]["received"]

    assert received(20) < 1.05 * received(1)


def test_an_encoder_reads_there(cluster, tmp_path):
    pytest.importorskip("onnxruntime")
    from tiny_encoder import write_encoder

    encoder, model = write_encoder(tmp_path / "encoder"), tmp_path / "model"
    local = run("align", BITEXT, "--encoder", encoder, "--save", model).stdout, model.read_bytes()
    there = "--scheduler", cluster.address
    output = run("align", BITEXT, "--encoder", encoder, "--save", model, *there).stdout
    assert (output, model.read_bytes()) == local
    assert run("align", BITEXT, "--load", model, *there).stdout == output


@pytest.mark.parametrize("name", ["grammar-1.npz", "grammar-2.npz", "grammar-2-tsg.npz"])
def test_a_loaded_grammar_parses_there(name, cluster):
    command = "parse", "--load", SAVED / name, SAMPLE
    tasks = cluster.tasks_so_far()
    assert run(*command, "--scheduler", cluster.address).stdout == run(*command).stdout
    assert cluster.tasks_so_far() > tasks


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    command = "align", write(tmp_path, "pairs", BITEXT.read_text() * 30), "--iterations", 12
    trace = write(tmp_path, "trace", "")
    with spawn(*command, "--scheduler", cluster.address, "--trace", trace, "-q") as process:
        while trace.read_text().count("\n") < 4 and process.poll() is None:
            time.sleep(0.01)
        cluster.workers[0].kill()
        cluster.workers[0].wait()
        done = trace.read_text().count("\n")
        output, errors = process.communicate(timeout=120)
    assert (output.decode(), errors) == (run(*command).stdout, b"")
    assert done < len(json_lines(trace))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("moment", ["reading", "numbering", "writing"])
def test_a_worker_may_die_outside_the_iterations(moment, cluster, tmp_path, monkeypatch):
    lines, victim = BITEXT.read_text().splitlines(), cluster.workers[0]
    Aligner.train(lines, iterations=1, output=tmp_path / "here")

    def kill_at(now):
        if now == moment:
            victim.kill()
            victim.wait()

    def coming():
        yield from lines[:-20]
        kill_at("reading")
        yield from lines[-20:]

    cut = Bitext._cut
    monkeypatch.setattr(Bitext, "_cut", lambda *given: kill_at("numbering") or cut(*given))
    monkeypatch.setattr(Aligner, "save", lambda *_: kill_at("writing"))
    files = {"output": tmp_path / "there", "save": tmp_path / "model"}
    Aligner.train(coming(), iterations=1, scheduler=cluster.address, **files)
    assert victim.poll() is not None
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()


def test_a_lost_scheduler_gives_one_line(tmp_path):
    own, trace = Loopback(tmp_path), write(tmp_path, "trace", "")
    command = "align", BITEXT, "--iterations", 10_000, "--trace", trace, "-q"
    try:
        own.fill(1)
        with spawn(*command, "--scheduler", own.address) as process:
            while not trace.read_text() and process.poll() is None:
                time.sleep(0.01)
            own.scheduler.kill()
            errors = process.communicate(timeout=120)[1].decode()
    finally:
        own.close()
    assert errors == f"Error: {own.address}: the connection to the scheduler was lost\n"


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:x", "foo://127.0.0.1:1", "tls://127.0.0.1:1"])
def test_an_address_that_cannot_be_used_gives_one_line(address):
    with spawn("align", BITEXT, "--scheduler", address) as process:
        errors = process.communicate(timeout=120)[1].decode()
    assert errors.startswith("Error: no dask scheduler answers")
    assert errors.count("\n") == 1


def test_workers_compile_a_sampler_for_themselves(cluster):
    model = ROOT / "examples" / "models" / "lda.hier"
    command = "sample", model, f"--data=w={SAMPLE}", "--set=K=2", "--chains=2", "--iterations=3"
    assert run(*command, "--scheduler", cluster.address).stdout == run(*command).stdout


def test_a_worker_of_another_build_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("unsupnlp.training.build.__version__", "0.0")
    errors = run("align", BITEXT, "--scheduler", cluster.address, status=1).stderr
    assert "this is unsupnlp 0.0" in errors
    with Workers(1, cluster.address) as workers, pytest.raises(InputError, match="would differ"):
        list(workers.stream(abs, [1]))


def test_what_cannot_use_a_cluster_says_so(monkeypatch):
    assert "needs --chains" in run("tag", SAMPLE, "--scheduler", "127.0.0.1:1", status=2).stderr
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "unsupnlp.training.dask_cluster", raising=False)
    monkeypatch.delattr("unsupnlp.training.dask_cluster", raising=False)
    assert "'.[cluster]'" in run("align", BITEXT, "--scheduler", "127.0.0.1:1", status=2).stderr
