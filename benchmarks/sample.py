"""`unsupnlp sample` on the models of examples/models/, with LDA beside tomotopy and JAGS."""

import os
import statistics
import time
from argparse import Namespace
from pathlib import Path

from harness import Cost, in_turn, main, measure, print_table, required, unsupnlp

ROOT = Path(__file__).parent.parent
MODELS = ROOT / "examples" / "models"
TOPICS = 20
BURN_IN, SWEEPS = 10, 40

JAGS_MODEL = """model {
  a ~ dgamma(0.1, 1)
  b ~ dgamma(0.1, 1)
  for (k in 1:K) { alpha[k] <- a }
  for (v in 1:V) { beta[v] <- b }
  for (k in 1:K) { phi[k, 1:V] ~ ddirch(beta) }
  for (d in 1:D) { theta[d, 1:K] ~ ddirch(alpha) }
  for (n in 1:N) {
    z[n] ~ dcat(theta[document[n], ])
    w[n] ~ dcat(phi[z[n], ])
  }
}
"""


def lda(text: Path, *options: object) -> list[object]:
    return [MODELS / "lda.hier", f"--data=w={text}", f"--set=K={TOPICS}", "--no-tokenize", *options]


def our_sweep(*arguments: object, sweeps: int = SWEEPS) -> float:
    """In CPU seconds, of the stage that also averages: two runs differ by so many sweeps."""

    def cost(count: int) -> float:
        return unsupnlp("sample", *arguments, "--threads", 1, "--iterations", count).cpu

    return (cost(1 + sweeps) - cost(1)) / sweeps


def tomotopy_sweep(text: Path) -> float:
    import tomotopy

    peer = tomotopy.LDAModel(k=TOPICS, seed=1)
    for line in text.read_text().splitlines():
        peer.add_doc(line.split())
    peer.train(BURN_IN, workers=1)
    began = time.process_time()
    peer.train(SWEEPS, workers=1)
    return (time.process_time() - began) / SWEEPS


def speed(arguments: Namespace, scratch: Path) -> None:
    """In one process each, after the same burn-in."""
    from unsupnlp import Posterior

    text = arguments.data / "brown" / "documents.txt"

    def cost(sweeps: int) -> float:
        began = time.process_time()
        options = {"burn_in": BURN_IN, "iterations": sweeps, "tokenize": False}
        Posterior.train(MODELS / "lda.hier", {"w": text}, set={"K": TOPICS}, **options)
        return time.process_time() - began

    def our_own() -> float:
        short = cost(1)
        return (cost(1 + SWEEPS) - short) / SWEEPS

    ours, theirs = in_turn(our_own, lambda: tomotopy_sweep(text))
    row = f"{ours * 1000:.1f} ms", f"{theirs * 1000:.1f} ms", f"{ours / theirs:.2f}"
    print_table(["Sweep", "tomotopy's", "Ratio"], [row])


def memory(arguments: Namespace, scratch: Path) -> None:
    """Copies of the corpus have the same words, so only the tokens grow."""
    whole = (arguments.data / "brown" / "documents.txt").read_text()

    def row(copies: int) -> list[str]:
        (text := scratch / "text.txt").write_text(whole * copies)
        cost = unsupnlp("sample", *lda(text, "--iterations", 2, "--keep", "theta"))
        return [f"{copies * len(whole.split()):,}", f"{cost.megabytes:.0f} MB"]

    print_table(["Tokens", "Memory"], map(row, (1, 2, 4)))


def jags_costs(program: Path, documents: list[list[str]], scratch: Path, sweeps: int) -> list[Cost]:
    """Of one sweep, and of so many more. a and b are fixed, which spares it their updates."""
    numbers: dict[str, int] = {}
    words = [numbers.setdefault(word, len(numbers) + 1) for own in documents for word in own]
    owners = [number for number, own in enumerate(documents, 1) for _ in own]
    data = {"w": words, "document": owners, "N": [len(words)], "V": [len(numbers)]}
    data |= {"D": [len(documents)], "K": [TOPICS], "a": [0.1], "b": [0.1]}
    lines = (f'"{name}" <- c({", ".join(map(str, values))})\n' for name, values in data.items())
    (scratch / "data.R").write_text("".join(lines))
    (scratch / "lda.bug").write_text(JAGS_MODEL)
    costs = []
    for count in (1, 1 + sweeps):
        steps = (
            f'model in "{scratch}/lda.bug"',
            f'data in "{scratch}/data.R"',
            "compile",
            "initialize",
        )
        (scratch / "script").write_text("\n".join([*steps, f"update {count}", "exit", ""]))
        costs.append(measure(program, scratch / "script", stdout=scratch / "log"))
        if "error" in (said := (scratch / "log").read_text()).lower() or "Updating" not in said:
            raise SystemExit(f"JAGS failed:\n{said}")
    return costs


def jags(arguments: Namespace, scratch: Path) -> None:
    program = required(arguments.jags, "--jags")
    lines = (arguments.data / "brown" / "documents.txt").read_text().splitlines()

    def row(count: int, sweeps: int) -> list[str]:
        (text := scratch / "text.txt").write_text("\n".join(lines[:count]))
        documents = [line.split() for line in lines[:count]]
        short, long = jags_costs(program, documents, scratch, sweeps)
        theirs = (long.cpu - short.cpu) / sweeps
        unsupnlp("sample", *lda(text, "--iterations", 1))  # which fills the cache
        ours = our_sweep(*lda(text, "--burn-in", 0), sweeps=1000)
        times = f"{ours * 1000:.2f} ms", f"{theirs * 1000:,.0f} ms", f"{theirs / ours:,.0f}"
        return [f"{sum(map(len, documents)):,}", *times, f"{long.megabytes:,.0f} MB"]

    header = ["Tokens", "Sweep", "JAGS's", "Ratio", "JAGS's memory"]
    print_table(header, [row(1, 20)])  # JAGS is slow to start on more documents


def start(arguments: Namespace, scratch: Path) -> None:
    """A whole command of one sweep, with an empty cache and then again."""
    brown, corpora = arguments.data / "brown" / "documents.txt", ROOT / "corpora"
    (numbers := scratch / "numbers.txt").write_text("".join(f"{n % 7}\n" for n in range(1000)))
    commands = {
        "LDA, the bundled prose": lda(corpora / "prose.txt"),
        "LDA, Brown": lda(brown, "--keep", "a"),
        "HMM": [MODELS / "hmm.hier", f"--data=w={corpora}/sample.txt", "--set=K=10"],
        "Gaussians": [MODELS / "gaussians.hier", f"--data=x={numbers}", "--set=K=3"],
    }

    def row(number: int, name: str) -> list[str]:
        rounds = []
        for round_ in range(3):
            os.environ["XDG_CACHE_HOME"] = str(scratch / f"cache-{number}-{round_}")
            once = ["sample", *commands[name], "--schedule", "sample:1"]
            rounds.append([unsupnlp(*once).cpu, unsupnlp(*once).cpu])
        return [name, *(f"{statistics.median(each):.2f} s" for each in zip(*rounds, strict=True))]

    rows = (row(*each) for each in enumerate(commands))
    print_table(["Model", "New", "From the cache"], rows)
    del os.environ["XDG_CACHE_HOME"]


if __name__ == "__main__":
    main(__doc__, [speed, memory, jags, start], jags="the program of JAGS 4")
