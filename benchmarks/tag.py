"""Accuracy, speed and memory of `unsupnlp tag`."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import (
    brown_text,
    in_turn,
    main,
    measure,
    print_table,
    read_trace,
    required,
    score,
    unsupnlp,
)

from unsupnlp import read, write
from unsupnlp.corpus import Corpus
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.tagging.options import TOKEN_STAGES
from unsupnlp.tagging.plan import WORD_SCHEDULE
from unsupnlp.tagging.tagger import Tagger

LANGUAGES = ("en", "de", "fi", "tr", "zh")
SEEDS = (0, 1, 2)
MORE_TEXT = {"de": "news", "fi": "news", "tr": "news", "wo": "testament", "gv": "testament"}


def accuracy(corpus: Path, scratch: Path, *options: object, column: str = "UPOS") -> np.ndarray:
    """Many-to-one and V-measure, as the mean over the seeds."""
    scores = []
    for seed in SEEDS:
        unsupnlp("tag", corpus, "-o", scratch / "tags.conllu", "--seed", seed, *options)
        found = score("tags", corpus, scratch / "tags.conllu", "--gold-column", column)
        scores.append([found["many_to_one"], found["v_measure"]])
    return np.mean(scores, axis=0)


def shown(scores: np.ndarray) -> str:
    return f"{scores[0]:.1f} / {scores[1]:.1f}"


def languages(arguments: Namespace, scratch: Path) -> None:
    def row(name: str, *options: object) -> list[str]:
        corpora = (arguments.data / "ud" / f"{language}.conllu" for language in LANGUAGES)
        scores = [accuracy(corpus, scratch, *options) for corpus in corpora]
        return [name, *map(shown, scores), shown(np.mean(scores, axis=0))]

    ladders = [
        ("classes", "--schedule", "classes:6"),
        ("+ lexicon", "--schedule", "classes:6,lexicon:60"),
        ("+ merge", "--schedule", WORD_SCHEDULE),
        ("+ tokens (the default)",),
        ("`--init type`", "--init", "type"),
        ("`--chains 4`", "--chains", 4),
    ]
    print_table(["Stages", *LANGUAGES, "Mean"], (row(*ladder) for ladder in ladders))


def mkcls(arguments: Namespace, scratch: Path) -> None:
    """With as many classes as we have tags, on words as they stand or in lower case if better."""
    program = required(arguments.mkcls, "--mkcls")

    def scored(corpus: Path, spelling: Callable[[str], str]) -> tuple[float, float, float]:
        gold, text, classes = read(corpus), scratch / "text", scratch / "classes"
        lines = [[spelling(word).replace(" ", "_") for word in each.words] for each in gold]
        text.write_text("".join(" ".join(words) + "\n" for words in lines))
        cost = measure(program, "-c17", "-n2", f"-p{text}", f"-V{classes}", "opt")
        class_of = dict(line.split("\t") for line in classes.read_text().splitlines())
        for sentence, words in zip(gold, lines, strict=True):
            sentence.columns["XPOS"] = [class_of[word] for word in words]
        write(gold, scratch / "tags.conllu")
        found = score("tags", corpus, scratch / "tags.conllu")
        return found["many_to_one"], found["v_measure"], cost.cpu

    def column(language: str) -> list[str]:
        corpus = arguments.data / "ud" / f"{language}.conllu"
        best = max(scored(corpus, spelling) for spelling in (str, str.lower))
        ours = unsupnlp("tag", corpus, "--threads", 1).cpu
        return [shown(np.array(best)), f"{best[2]:.1f} s", f"{ours:.1f} s"]

    names = "mkcls", "Its CPU", "Our CPU"
    print_table(["", *LANGUAGES], zip(names, *map(column, LANGUAGES), strict=True))


def unlabelled(arguments: Namespace, scratch: Path) -> None:
    def alone_and_with_more(corpus: Path, language: str) -> list[np.ndarray]:
        pairs = arguments.data / MORE_TEXT[language] / f"en-{language}.tsv"
        lines, more = pairs.read_text().split("\n")[:-1], scratch / "more.txt"
        more.write_text("".join(line.split("\t")[1] + "\n" for line in lines))
        return [accuracy(corpus, scratch), accuracy(corpus, scratch, "--unlabelled", more)]

    def table(corpora: dict[str, Path]) -> None:
        scores = [alone_and_with_more(corpus, language) for language, corpus in corpora.items()]
        alone, more = np.swapaxes([*scores, np.mean(scores, axis=0)], 0, 1)
        gains = (f"{gain[0]:+.1f} / {gain[1]:+.1f}" for gain in more - alone)
        rows = ["Alone", *map(shown, alone)], ["`--unlabelled`", *map(shown, more)]
        print_table(["", *corpora, "Mean"], [*rows, ["Gain", *gains]])

    folders = {"news": arguments.data / "ud", "testament": arguments.data / "testament"}
    table({name: folders[kind] / f"{name}.conllu" for name, kind in MORE_TEXT.items()})
    table({name: arguments.data / "pud" / f"{name}.conllu" for name in ("de", "fi", "tr")})


def other_corpora(arguments: Namespace, scratch: Path) -> None:
    names = "ud/vi", *(f"pud/{language}" for language in LANGUAGES)

    def row(name: str, *options: object) -> list[str]:
        scores = [accuracy(arguments.data / f"{each}.conllu", scratch, *options) for each in names]
        return [name, *map(shown, scores), shown(np.mean(scores, axis=0))]

    ladders = ("`--init lexicon`", "--init", "lexicon"), ("The default",)
    print_table(["", *names, "Mean"], (row(*ladder) for ladder in ladders))


def samplers(arguments: Namespace, scratch: Path) -> None:
    corpus = arguments.data / "ud" / "en.conllu"

    def row(sampler: str) -> list[str]:
        trace = scratch / "trace.jsonl"
        scores = accuracy(corpus, scratch, "--sampler", sampler, "--trace", trace)
        changed = read_trace(trace)[-1].get("changed")
        return [sampler, shown(scores), "" if changed is None else f"{changed:.1%}"]

    print_table(["Sampler", "en", "Tokens changed by the last sweep"], map(row, TOKEN_STAGES))


def sizes(arguments: Namespace, scratch: Path) -> None:
    corpora = [arguments.data / "ud" / f"{language}.conllu" for language in LANGUAGES]
    for start in ("merge", "lexicon"):
        fine = accuracy(corpora[0], scratch, "--tags", 45, "--init", start, column="XPOS")
        print(f"\n45 tags on en from {start}, against XPOS: {shown(fine)}")

    def cell(corpus: Path, tags: str) -> str:
        model, output = scratch / "model.npz", scratch / "tags.conllu"
        unsupnlp("tag", corpus, "--tags", tags, "--save", model, "-o", output)
        found = score("tags", corpus, output)
        return (
            f"{len(Tagger.load(model).tags)}: {shown([found['many_to_one'], found['v_measure']])}"
        )

    rows = ([f"`{tags}`", *(cell(c, tags) for c in corpora)] for tags in ("auto", "10,17,30,45"))
    print_table(["`--tags`", *LANGUAGES], rows)


def hmmlearn_iteration(path: Path, tags: int) -> float:
    """CPU seconds for one EM iteration."""
    from hmmlearn.hmm import CategoricalHMM

    corpus = Corpus.encode(sentence.words for sentence in SentenceReader(str(path)))
    model = CategoricalHMM(tags, n_iter=3, tol=-np.inf, implementation="scaling", random_state=0)
    began = time.process_time()
    model.fit(corpus.tokens[:, None], np.diff(corpus.offsets))
    return (time.process_time() - began) / model.monitor_.iter


def iteration_seconds(corpus: Path, scratch: Path, *options: object) -> float:
    trace = scratch / "trace.jsonl"
    unsupnlp("tag", corpus, "--iterations", 100, "--trace", trace, *options)
    return statistics.median(record["seconds"] for record in read_trace(trace)[-100:])


def speed(arguments: Namespace, scratch: Path) -> None:
    corpus = arguments.data / "ud" / "en.conllu"
    peer_times = {}

    def row(tags: int) -> list[str]:
        options = "--sampler", "em", "--threads", 1, "--tags", tags
        peer, ours = in_turn(
            lambda: hmmlearn_iteration(corpus, tags),
            lambda: iteration_seconds(corpus, scratch, *options),
        )
        peer_times[tags] = peer
        return [str(tags), f"{peer * 1000:.0f} ms", f"{ours * 1000:.1f} ms", f"{peer / ours:.0f}"]

    print_table(
        ["Tags", "hmmlearn iteration", "`em` iteration", "Times as fast"], map(row, (17, 45))
    )
    cpu = unsupnlp("tag", corpus, "--threads", 1).cpu
    print(f"\nA default run: {cpu:.1f} CPU s, or {cpu / peer_times[17]:.1f} hmmlearn iterations")


def threads(arguments: Namespace, scratch: Path) -> None:
    corpus = arguments.data / "ud" / "en.conllu"

    def row(sampler: str) -> list[str]:
        options = "--sampler", sampler, "--threads"
        one, two = in_turn(
            lambda: iteration_seconds(corpus, scratch, *options, 1),
            lambda: iteration_seconds(corpus, scratch, *options, 2),
        )
        return [sampler, f"{one * 1000:.1f} ms", f"{two * 1000:.1f} ms", f"{one / two:.2f}"]

    parallel = "blocked", "uncollapsed", "em", "vb"
    print_table(["Iteration", "One thread", "Two threads", "Ratio"], map(row, parallel))


def scale(arguments: Namespace, scratch: Path) -> None:
    text = brown_text(arguments, scratch)
    once = text.read_text()

    def row(copies: int) -> list[str]:
        with text.open("w") as file:
            file.writelines([once] * copies)
        cost = unsupnlp("tag", text, "--threads", 1)
        tokens = copies * sum(line.count(" ") + 1 for line in once.splitlines())
        per_token = f"{cost.cpu / tokens * 1e6:.1f}"
        return [f"{tokens:,}", f"{cost.cpu:.0f} s", per_token, f"{cost.megabytes:.0f} MB"]

    print_table(["Tokens", "CPU", "Microseconds a token", "Memory"], map(row, (1, 3, 10)))


if __name__ == "__main__":
    main(
        __doc__,
        [languages, mkcls, unlabelled, other_corpora, samplers, sizes, speed, threads, scale],
        mkcls="the program of moses-smt/giza-pp",
    )
