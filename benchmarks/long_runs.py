"""Kills, interrupts, memory on large corpora, and a dask cluster on this machine."""

import hashlib
import itertools
import lzma
import random
import signal
import subprocess
import time
from argparse import Namespace
from pathlib import Path

from harness import UNSUPNLP, brown_text, in_turn, main, print_table, read_trace, unsupnlp

KILLS = 20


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
    long.write_text((" ".join(brown.read_text().split()[:400]) + "\n") * 20)
    kept = "--checkpoint", scratch / "checkpoint"
    jobs = {
        "`tag --chains 2`, Brown": (8, "tag", brown, "--chains", 2, *kept),
        "`align`, 1.13M pairs": (40, "align", hansards(arguments, scratch / "pairs"), *kept),
        "`grammar`, craft": (12, "grammar", craft / "train.mrg", "-o", scratch / "m", *kept),
        "`parse`, lines of 400 words": (8, "parse", "--load", scratch / "grammar.npz", long),
        "`lm`, Brown": (10, "lm", brown, *kept),
    }

    def row(name: str) -> list[str]:
        (longest, *line), waits = jobs[name], []
        for share, stop in zip(
            (0.4, 0.6, 0.8, 1), [signal.SIGINT, signal.SIGTERM] * 2, strict=True
        ):
            kept[1].unlink(missing_ok=True)
            with start(*line) as process:
                time.sleep(share * longest)
                if process.poll() is None:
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


def memory(arguments: Namespace, scratch: Path) -> None:
    brown = brown_text(arguments, scratch)
    jobs = {
        "tag --schedule classes:2,lexicon:5,collapsed:4": brown,
        "cluster": brown,
        "depparse --schedule short:1": brown,
        "topics --iterations 4": arguments.data / "brown" / "documents.txt",
        "lm --iterations 2": brown,
        "grammar --model split-merge --schedule split:2,merge:2": arguments.data
        / "trees"
        / "craft"
        / "train.mrg",
    }

    def row(job: str) -> list[str]:
        paths = (repeated(jobs[job], copies, scratch) for copies in (3, 9))
        costs = [unsupnlp(*job.split(), path, "-o", scratch / "out") for path in paths]
        return [f"`{job}`", *(f"{cost.megabytes:.0f} MB" for cost in costs)]

    print_table(["Training", "Three copies", "Nine copies"], map(row, jobs))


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


def cluster(arguments: Namespace, scratch: Path) -> None:
    from distributed import LocalCluster

    pairs = hansards(arguments, scratch / "pairs", 100_000)
    here, there, trace = (scratch / name for name in ("here", "there", "trace"))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        remote = "--scheduler", dask.scheduler_address, "--trace", trace, "-o", there
        local, spread = in_turn(
            lambda: unsupnlp("align", pairs, "--threads", 2, "-o", here).wall,
            lambda: unsupnlp("align", pairs, *remote).wall,
            rounds=5,
        )
        same = "the same" if digest(here) == digest(there) else "OTHER"
        print(f"\n100,000 pairs: two threads take {local:.1f} s, and two workers {spread:.1f} s")
        print(f"That is {spread / local:.2f} times as long, with {same} bytes")
        cost = unsupnlp("align", hansards(arguments, pairs), *remote)
    header, records = ["1.13M pairs", "Seconds", "Sent", "Received"], read_trace(trace)
    rows = (
        [
            f"`{r['stage']}` {r['iteration']}",
            f"{r['seconds']:.0f}",
            *(f"{r[way] / 1e6:,.0f} MB" for way in ("sent", "received")),
        ]
        for r in records
    )
    print_table(header, rows)
    print(f"\nThe command itself took {cost.cpu:.0f} s of CPU, and {cost.wall:.0f} s in all")


if __name__ == "__main__":
    main(__doc__, [kills, interrupts, training, memory, loading, cluster])
