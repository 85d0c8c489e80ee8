"""Kills, interrupts, memory on large corpora, threads, and a dask cluster on this machine."""

import hashlib
import itertools
import lzma
import random
import signal
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from harness import UNSUPNLP, brown_text, in_turn, main, print_table, read_trace, unsupnlp

KILLS = 20
FEW = 100_000
IDLE_SECONDS = 20


def start(*arguments: object) -> subprocess.Popen:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*UNSUPNLP, *map(str, arguments)], **quiet)


def digest(*paths: Path) -> str:
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in paths if path.exists())
    ).hexdigest()


def hansards(arguments: Namespace, path: Path, pairs: int | None = None, copies: int = 1) -> Path:
    with path.open("wb") as file:
        for _ in range(copies):
            with lzma.open(arguments.data / "bitext" / "en-fr-full.txt.xz") as lines:
                file.writelines(itertools.islice(lines, pairs))
    return path


def repeated(source: Path, copies: int, scratch: Path) -> Path:
    path, text = scratch / f"{copies}-{source.name}", source.read_bytes()
    with path.open("wb") as file:
        file.writelines([text] * copies)
    return path


def inputs(arguments: Namespace) -> dict[str, Path]:
    names = "ud/en.conllu", "bitext/en-fr.txt", "trees/gum/train.mrg"
    return dict(zip(("tag", "align", "grammar"), map(arguments.data.joinpath, names), strict=True))


def kills(arguments: Namespace, scratch: Path) -> None:
    def row(command: str, path: Path) -> list[object]:
        model, output, checkpoint = files = [scratch / name for name in ("m", "out", "checkpoint")]
        line = command, path, "--save", model, *["-o", output] * (command != "grammar")
        output.unlink(missing_ok=True)
        wall, expected = unsupnlp(*line).wall, digest(model, output)
        same = resumed = 0
        for seed in range(KILLS):
            for file in files:
                file.unlink(missing_ok=True)
            with start(*line, "--checkpoint", checkpoint) as process:
                time.sleep(random.Random(seed).uniform(0, 0.95 * wall))
                process.kill()
            resumed += checkpoint.exists()
            unsupnlp(*line, "--checkpoint", checkpoint)
            same += digest(model, output) == expected and not list(scratch.glob(".*"))
        return [f"`{command}`", KILLS, resumed, same]

    header = ["Command", "Kills", "That left a checkpoint", "Identical results"]
    print_table(header, itertools.starmap(row, inputs(arguments).items()))


def interrupts(arguments: Namespace, scratch: Path) -> None:
    # In the background SIGINT is ignored, and the commands would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    brown, craft = brown_text(arguments, scratch), arguments.data / "trees" / "craft"
    unsupnlp("grammar", craft / "train.mrg", "--cycles", 2, "--save", scratch / "grammar.npz")
    long = scratch / "long.txt"
    long.write_text((" ".join(brown.read_text().split()[:400]) + "\n") * 2000)
    kept = "--checkpoint", scratch / "checkpoint"
    # Each job has the seconds after which its last signal comes, and must take longer than that.
    jobs = {
        "`tag --chains 2`, Brown": (8, "tag", brown, "--chains", 2, "--iterations", 500, *kept),
        "`align`, 1.13M pairs": (30, "align", hansards(arguments, scratch / "pairs"), *kept),
        "`grammar`, craft": (12, "grammar", craft / "train.mrg", "-o", scratch / "m", *kept),
        "`parse`, lines of 400 words": (8, "parse", "--load", scratch / "grammar.npz", long),
        "`lm`, Brown": (10, "lm", brown, "--iterations", 500, *kept),
    }

    def row(name: str) -> list[str]:
        (longest, *line), waits = jobs[name], []
        for share, stop in zip(
            (0.4, 0.6, 0.8, 1), [signal.SIGINT, signal.SIGTERM] * 2, strict=True
        ):
            kept[1].unlink(missing_ok=True)
            with start(*line) as process:
                time.sleep(share * longest)
                if process.poll() is not None:
                    sys.exit(f"{name} ended before its signal, with status {process.returncode}")
                process.send_signal(stop)
                began = time.perf_counter()
                process.wait()
                waits.append(time.perf_counter() - began)
        return [name, str(len(waits)), f"{max(waits):.2f} s"]

    print_table(["Job", "Signals", "Longest wait"], map(row, jobs))


def training(arguments: Namespace, scratch: Path) -> None:
    def align_row(copies: int) -> list[str]:
        cost = unsupnlp("align", hansards(arguments, scratch / "pairs", copies=copies))
        return [str(copies), f"{cost.cpu:.0f} s", f"{cost.megabytes:.0f} MB"]

    print_table(["Copies of 1.13M pairs", "CPU", "Memory"], map(align_row, (1, 3)))


def short_trainings(arguments: Namespace, scratch: Path) -> dict[str, Path]:
    """Each command, with so few iterations that it is quick on many copies of its corpus."""
    brown, craft = brown_text(arguments, scratch), arguments.data / "trees" / "craft"
    return {
        "tag --schedule classes:2,lexicon:5,collapsed:4": brown,
        "cluster": brown,
        "depparse --schedule short:1": brown,
        "topics --iterations 4": arguments.data / "brown" / "documents.txt",
        "lm --iterations 2": brown,
        "grammar --model split-merge --schedule split:2,merge:2": craft / "train.mrg",
    }


def memory(arguments: Namespace, scratch: Path) -> None:
    jobs = short_trainings(arguments, scratch)

    def row(job: str) -> list[str]:
        paths = (repeated(jobs[job], copies, scratch) for copies in (3, 9))
        costs = [unsupnlp(*job.split(), path, "-o", scratch / "out") for path in paths]
        return [f"`{job}`", *(f"{cost.megabytes:.0f} MB" for cost in costs)]

    print_table(["Training", "Three copies", "Nine copies"], map(row, jobs))


def unnamed_bytes(process: subprocess.Popen) -> int:
    """The size of the open files that have no name. This needs Linux's /proc."""
    try:
        files = [path.stat() for path in Path(f"/proc/{process.pid}/fd").iterdir()]
    except OSError:  # A file was closed meanwhile.
        return 0
    return sum({file.st_ino: file.st_size for file in files if file.st_nlink == 0}.values())


def disk(arguments: Namespace, scratch: Path) -> None:
    """The most that is in TMPDIR at once, on nine copies of each corpus."""
    jobs = short_trainings(arguments, scratch)
    jobs["align"] = hansards(arguments, scratch / "pairs", FEW // 2)

    def row(job: str) -> list[str]:
        text, most = jobs[job], 0
        with start(*job.split(), repeated(text, 9, scratch), "-o", scratch / "out") as process:
            while process.poll() is None:
                most = max(most, unnamed_bytes(process))
                time.sleep(0.02)
        if text.suffix == ".mrg":
            unsupnlp("convert", text, "--to", "text", "-o", text := scratch / "leaves.txt")
        tokens = 9 * sum(token != "|||" for token in text.read_text().split())
        return [f"`{job}`", f"{most / tokens:.0f}"]

    print_table(["Training", "Bytes a token in TMPDIR"], map(row, jobs))


def loading(arguments: Namespace, scratch: Path) -> None:
    text, (_, pairs, trees) = scratch / "en.txt", inputs(arguments).values()
    unsupnlp("convert", arguments.data / "ud" / "en.conllu", "--to", "text", "-o", text)
    jobs = {name: (name, text, text) for name in ("tag", "cluster", "depparse", "lm")}
    jobs["align"] = "align", pairs, repeated(pairs, 3, scratch)
    jobs["parse"] = "grammar", trees, trees.with_name("test.mrg")
    jobs["topics"] = "topics", *[arguments.data / "brown" / "documents.txt"] * 2

    def row(command: str) -> list[str]:
        trainer, corpus, path = jobs[command]
        unsupnlp(trainer, corpus, "--save", scratch / "model.npz")
        paths = (repeated(path, copies, scratch) for copies in (1, 10))
        costs = [unsupnlp(command, "--load", scratch / "model.npz", own) for own in paths]
        return [f"`{command}`", *(f"{cost.megabytes:.0f} MB" for cost in costs)]

    print_table(["`--load`", "One copy", "Ten copies"], map(row, jobs))


def threads(arguments: Namespace, scratch: Path) -> None:
    pairs = hansards(arguments, scratch / "pairs", FEW)

    def seconds(threads: int, output: str = "out") -> float:
        return unsupnlp("align", pairs, "-o", scratch / output, "--threads", threads).wall

    def side_by_side() -> float:
        """Two runs that share nothing show the most that the machine gives."""
        with ThreadPoolExecutor(2) as pool:
            return max(pool.map(seconds, (1, 1), ("out", "other")))

    one, two, both = in_turn(lambda: seconds(1), lambda: seconds(2), side_by_side, rounds=7)
    print(f"\n{FEW:,} pairs: one thread takes {one:.2f} s, and two {two:.2f} s: {one / two:.2f}")
    print(f"Two separate runs on one thread each take {both:.2f} s: {2 * one / both:.2f}")


@contextmanager
def loopback(scratch: Path) -> Iterator[tuple[str, list[psutil.Process]]]:
    """The address of a scheduler with two workers of one thread each, and the three processes."""
    from distributed import Client

    file = str(scratch / "scheduler.json")
    common = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
    worker = "worker", "--no-nanny", "--nthreads", "1"
    processes = [
        psutil.Popen(
            [sys.executable, "-m", "dask", *role, *common, "--scheduler-file", file],
            stderr=subprocess.DEVNULL,
        )
        for role in (("scheduler", "--port", "0"), worker, worker)
    ]
    try:
        with Client(scheduler_file=file, timeout=120) as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def cluster(arguments: Namespace, scratch: Path) -> None:
    few, pairs = hansards(arguments, scratch / "few", FEW), hansards(arguments, scratch / "pairs")
    here, there, trace = (scratch / name for name in ("here", "there", "trace"))
    with loopback(scratch) as (address, processes):

        def used() -> np.ndarray:
            scheduler, *workers = (sum(process.cpu_times()[:2]) for process in processes)
            return np.array([0, scheduler, sum(workers)])

        def costs(path: Path) -> tuple[np.ndarray, np.ndarray]:
            """The CPU of the command, the scheduler and the workers; and that less their idling."""
            before = used()
            own = unsupnlp("align", path, "--scheduler", address, "--trace", trace, "-o", there)
            cpu = used() - before + [own.cpu, 0, 0]
            return cpu, cpu - idling * own.wall

        start = used()
        time.sleep(IDLE_SECONDS)
        idling = (used() - start) / IDLE_SECONDS
        (_, least), (whole, most) = costs(few), costs(pairs)
    millions = (there.read_bytes().count(b"\n") - FEW) / 1e6
    names = "The command", "The scheduler", "The two workers"
    print_table(
        ["Process", "CPU", "Share", "For each further million pairs"],
        (
            [name, f"{cpu:.1f} s", f"{cpu / whole.sum():.1%}", f"{more / millions:.1f} s"]
            for name, cpu, more in zip(names, whole, most - least, strict=True)
        ),
    )
    rows = (
        [
            f"`{record['stage']}` {record['iteration']}",
            *(f"{record[way] / 1e6:,.0f} MB" for way in ("sent", "received")),
        ]
        for record in read_trace(trace)
    )
    print_table(["Iteration", "Sent", "Received"], rows)
    local = unsupnlp("align", pairs, "-o", here)
    same = "the same" if digest(here) == digest(there) else "OTHER"
    print(
        f"\nA local run takes {local.cpu:.0f} s of CPU and {local.megabytes:.0f} MB: {same} bytes"
    )


if __name__ == "__main__":
    main(__doc__, [kills, interrupts, training, memory, disk, loading, threads, cluster])
