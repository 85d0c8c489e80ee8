"""Every sampler of `unsupnlp tag` on English, from a random start and from the ladder."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from harness import main, print_table, read_trace

from unsupnlp.corpus import Corpus
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.scoring.tags import Confusion
from unsupnlp.tagging.ladder import train
from unsupnlp.tagging.options import DEFAULT_START, DEFAULT_TAGS, SAMPLERS, Options
from unsupnlp.training import Run

STARTS = {"random": "From a random start", DEFAULT_START: "From the ladder"}
COMMONEST = 100
Trace = list[dict[str, Any]]


def conditional_log_likelihood(given: np.ndarray, drawn: np.ndarray) -> float:
    """Under relative frequencies."""
    pairs = np.bincount(given.astype(np.int64) * (drawn.max() + 1) + drawn)
    pairs, totals = pairs[pairs > 0], np.bincount(given)
    return float((pairs * np.log(pairs)).sum() - (totals * np.log(totals.clip(1))).sum())


def traced(corpus: Corpus, gold: np.ndarray, options: Options, scratch: Path) -> Trace:
    common = corpus.tokens < COMMONEST
    usual = [np.zeros(COMMONEST)]

    def measures(labels: np.ndarray) -> dict[str, float]:
        cells = corpus.tokens[common] * DEFAULT_TAGS + labels[common]
        counts = np.bincount(cells, minlength=COMMONEST * DEFAULT_TAGS)
        usual.append(counts.reshape(COMMONEST, -1).argmax(axis=1))
        path = np.insert(labels, corpus.offsets, DEFAULT_TAGS)
        fit = conditional_log_likelihood(path[:-1], path[1:])
        fit += conditional_log_likelihood(labels, corpus.tokens)
        return {
            "fit": fit / len(labels),
            "accuracy": Confusion.of(gold, labels).many_to_one(),
            "moved": int((usual[-1] != usual[-2]).sum()),
        }

    train(corpus, options, Run(threads=1, trace=scratch / "trace"), score=measures)
    return read_trace(scratch / "trace")


def row(sampler: str, start: str, trace: Trace) -> list[str]:
    own = [record for record in trace if record["stage"] == sampler]
    moves = np.mean([record["moved"] for record in own[len(own) // 10 + 1 :]])
    seconds, last = sum(record["seconds"] for record in trace), trace[-1]
    figures = f"{seconds:.0f} s", f"{last['fit']:.3f}", f"{last['accuracy']:.1f}", f"{moves:.2f}"
    return [start.replace(DEFAULT_START, "ladder"), f"`{sampler}`", f"{len(own):,}", *figures]


def draw(traces: dict[tuple[str, str], Trace], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6.5), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True, sharey="row")
    for (sampler, start), trace in traces.items():
        seconds = np.cumsum([record["seconds"] for record in trace])
        for plot, name in zip(axes[:, list(STARTS).index(start)], ("fit", "accuracy"), strict=True):
            plot.plot(seconds, [record[name] for record in trace], label=sampler, linewidth=1.2)
            plot.set_xscale("log")
            plot.grid(alpha=0.3)
    for column, title in enumerate(STARTS.values()):
        axes[0, column].set_title(title)
        axes[1, column].set_xlabel("CPU seconds")
    axes[0, 0].set(xlim=(0.05, None), ylabel="Log-likelihood a token", ylim=(-7.2, None))
    axes[1, 0].set_ylabel("Many-to-one accuracy")
    axes[1, 1].legend(loc="lower right")
    figure.savefig(path, dpi=90)


def compare(arguments: Namespace, scratch: Path) -> None:
    sentences = list(SentenceReader(str(arguments.data / "ud" / "en.conllu")))
    corpus = Corpus.encode(sentence.words for sentence in sentences)
    gold = np.unique([tag for s in sentences for tag in s.columns["UPOS"]], return_inverse=True)[1]
    traces = {
        (sampler, start): traced(corpus, gold, Options(sampler=sampler, init=start), scratch)
        for start in STARTS
        for sampler in SAMPLERS
    }
    header = ["Start", "Sampler", "Iterations", "CPU", "Log-likelihood", "Many-to-one", "Moves"]
    print_table(header, (row(*key, trace) for key, trace in traces.items()))
    if arguments.plot:
        draw(traces, arguments.plot)


if __name__ == "__main__":
    main(__doc__, [compare], plot="where to draw the curves, as a PNG file")
