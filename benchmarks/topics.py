"""`unsupnlp topics` beside tomotopy, on the Brown Corpus with every tenth document held out."""

import statistics
import time
from argparse import Namespace
from collections import Counter
from pathlib import Path

import numpy as np
from harness import main, print_table, read_trace, required, score, split_lines, unsupnlp

from unsupnlp.formats.columns import Lists
from unsupnlp.topics.evaluation import Evaluation
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.summary import topic_rows
from unsupnlp.topics.vocabulary import has_letters
from unsupnlp.training import Run

SWEEPS = 500
SAMPLE_EVERY = 10
ROUNDS = 3


def prepared(arguments: Namespace, scratch: Path, filtered: bool) -> tuple[Path, Path]:
    """In lower case with no marks. If `filtered`, the 100 commonest words go, and any under 5."""
    paths = split_lines(arguments.data / "brown" / "documents.txt", scratch)
    counts = Counter(filter(has_letters, paths[0].read_text().lower().split()))
    kept = {word for word, count in counts.most_common()[100 * filtered :] if count > 4 * filtered}
    for path in paths:
        documents = map(str.split, path.read_text().lower().splitlines())
        path.write_text("".join(" ".join(filter(kept.__contains__, d)) + "\n" for d in documents))
    return paths


def tomotopy_sweep(text: Path, topics: int, seed: int, model: Path) -> float:
    """Average its samples as we do, and save them as a model that our estimator can score."""
    import tomotopy

    peer = tomotopy.LDAModel(k=topics, seed=seed)
    for line in text.read_text().splitlines():
        peer.add_doc(line.split())
    peer.train(0, workers=1)
    seconds, samples = 0.0, []
    for done in range(SAMPLE_EVERY, SWEEPS + 1, SAMPLE_EVERY):
        began = time.perf_counter()
        peer.train(SAMPLE_EVERY, workers=1)
        seconds += time.perf_counter() - began
        if done > SWEEPS // 2:
            smoothed = [peer.get_topic_word_dist(k, normalize=False) for k in range(topics)]
            samples.append(np.rint(np.transpose(smoothed) - peer.eta))
    counts, none = np.mean(samples, axis=0, dtype=np.float32), np.zeros((2, 2), np.float32)
    words, alpha = list(peer.used_vocabs), peer.alpha.astype(float)
    TopicModel(words, np.ascontiguousarray(counts), alpha, peer.eta, counts[:, :0], none, {}).save(
        model
    )
    return seconds / SWEEPS


def speed(arguments: Namespace, scratch: Path) -> None:
    def row(filtered: bool, topics: int) -> list[str]:
        (text, held_out), results = prepared(arguments, scratch, filtered), []
        models, trace = (scratch / "ours.npz", scratch / "theirs.npz"), scratch / "trace"
        for seed in range(ROUNDS):
            options = "--topics", topics, "--threads", 1, "--seed", seed, "--iterations", SWEEPS - 5
            unsupnlp("topics", text, *options, "--save", models[0], "--trace", trace)
            ours = sum(record["seconds"] for record in read_trace(trace)) / SWEEPS
            theirs = tomotopy_sweep(text, topics, seed + 1, models[1])
            fits = (score("topics", model, held_out)["completion_perplexity"] for model in models)
            results.append([ours, theirs, theirs / ours, *fits])
        ours, theirs, ratio, *fits = map(statistics.median, zip(*results, strict=True))
        times = f"{ours * 1000:.1f} ms", f"{theirs * 1000:.1f} ms", f"{ratio:.2f}"
        return [
            "filtered" if filtered else "all",
            str(topics),
            *times,
            *(f"{x:,.0f}" for x in fits),
        ]

    header = ["Words", "Topics", "Sweep", "tomotopy's", "Ratio", "Perplexity", "tomotopy's"]
    print_table(header, (row(filtered, k) for filtered in (False, True) for k in (20, 200)))


def models(arguments: Namespace, scratch: Path) -> None:
    text, held_out = prepared(arguments, scratch, filtered=True)
    model, whole = scratch / "model.npz", arguments.data / "brown"

    def row(options: str) -> list[str]:
        cost = unsupnlp("topics", text, *options.split(), "--threads", 1, "--save", model)
        found = score("topics", model, held_out)
        fits = (f"{value:,.0f}" for name, value in found.items() if "perplexity" in name)
        genres = score("topics", model, whole / "documents.txt", "--labels", whole / "genres.txt")
        sizes = str(len(TopicModel.load(model).alpha)), f"{cost.cpu:.0f} s"
        return [f"`{options}`", *sizes, *fits, f"{genres['npmi']:.1f}", f"{genres['accuracy']:.1f}"]

    ladders = [f"--topics {count}" for count in (10, 20, 50, 100, 200)]
    ladders += ["--model hdp", "--init random", "--sampler uncollapsed", "--sampler vb"]
    header = [
        "Options",
        "Topics",
        "CPU",
        "Completion",
        "Left to right",
        "Empirical",
        "NPMI",
        "Genre",
    ]
    print_table(header, map(row, ladders))


def syntax(arguments: Namespace, scratch: Path) -> None:
    text = split_lines(arguments.data / "brown" / "documents.txt", scratch)[0]
    commonest = {word for word, _ in Counter(text.read_text().lower().split()).most_common(30)}

    def row(name: str, seed: int) -> list[object]:
        cost = unsupnlp("topics", text, "--model", name, "--seed", seed, "--save", scratch / "m")
        topics = topic_rows(TopicModel.load(scratch / "m"))
        tops = [commonest.intersection(topic["words"]) for topic in topics]
        return [f"`{name}`", seed, f"{cost.cpu:.0f} s", sum(map(len, tops))]

    runs = [(name, seed) for name in ("lda", "syntax") for seed in range(ROUNDS)]
    print_table(
        ["Model", "Seed", "CPU", "Top words among the 30 commonest"], (row(*r) for r in runs)
    )


def completion_perplexity(model: TopicModel, documents: list[str]) -> float:
    """The first figure of `score topics`, without the slower ones."""
    evaluation = Evaluation(model, ["completion_perplexity"])
    with Run(threads=1).step() as step:
        evaluation.add(Lists.of([document.split() for document in documents]), step)
    return evaluation.perplexities()["completion_perplexity"]


def graph(arguments: Namespace, scratch: Path) -> None:
    """Every tenth document is trained on, and the fifth after each is held out."""
    edges = required(arguments.graph, "--graph")
    documents = (arguments.data / "brown" / "documents.txt").read_text().splitlines()
    text, stop_words, saved = scratch / "text.txt", scratch / "stop.txt", scratch / "model.npz"

    def row(first: int, filtered: bool) -> list[str]:
        text.write_text("".join(f"{document}\n" for document in documents[first::10]))
        counts = Counter(filter(has_letters, text.read_text().lower().split()))
        stop_words.write_text("".join(f"{w}\n" for w, _ in counts.most_common(100 * filtered)))
        results = []
        for seed in range(ROUNDS):
            options = "--stop-words", stop_words, "--seed", seed, "--threads", 1, "--save", saved
            plain_cost = unsupnlp("topics", text, *options)
            plain = TopicModel.load(saved)
            cost = unsupnlp("topics", text, *options, "--graph", edges)
            model = TopicModel.load(saved)
            assert model.words == plain.words
            fits = [completion_perplexity(m, documents[first + 5 :: 10]) for m in (plain, model)]
            results.append([*fits, model.spread.damping, plain_cost.cpu, cost.cpu])
        plain_fit, fit, damping, plain_cpu, cpu = np.mean(results, axis=0)
        return [
            f"{first + 1}, {first + 11}, …",
            "all but 100" if filtered else "all",
            f"{plain_fit:,.0f}",
            f"{fit:,.0f}",
            f"{fit / plain_fit - 1:+.1%}",
            f"{damping:.2f}",
            f"{cpu:.1f} s",
            f"{cpu / plain_cpu:.2f}",
        ]

    header = ["Documents", "Words", "LDA", "Graph", "Change", "Damping", "CPU", "Over LDA's"]
    print_table(header, (row(first, filtered) for first in (0, 2) for filtered in (False, True)))


if __name__ == "__main__":
    main(
        __doc__,
        [speed, models, syntax, graph],
        graph="what examples/wordnet_graph.py writes for brown/documents.txt",
    )
