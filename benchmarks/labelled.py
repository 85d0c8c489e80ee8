"""Accuracy and speed of learning from labels: `--labelled`, `--dictionary` and `--suggest`."""

import itertools
import random
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Cost, main, measure, print_table, required, score, unsupnlp

from unsupnlp import read, write

LANGUAGES = ("en", "de", "fi", "tr", "zh", "vi")
MORE_WORDS = 500
DRAWS = 3

UDPIPE_TRAINING = """
import sys
from ufal.udpipe import InputFormat, Sentence, Sentences, Trainer
sentences, reader = Sentences(), InputFormat.newConlluInputFormat()
reader.setText(open(sys.argv[1]).read())
while reader.nextSentence(sentence := Sentence()):
    sentences.push_back(sentence)
model = Trainer.train("morphodita_parsito", sentences, Sentences(), "none", "", "")
is_text = isinstance(model, str)
open(sys.argv[2], "wb").write(model.encode(errors="surrogateescape") if is_text else model)
"""
UDPIPE_LABELLING = """
import sys
from ufal.udpipe import Model, Pipeline
model = Model.load(sys.argv[2])
pipeline = Pipeline(model, "horizontal", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")
print(pipeline.process(open(sys.argv[1]).read()), end="")
"""


def bare(treebank: Path, scratch: Path) -> Path:
    """With no labels."""
    sentences = read(treebank)
    for sentence, name in itertools.product(sentences, ("UPOS", "XPOS", "HEAD", "DEPREL")):
        sentence.columns[name] = ["_"] * len(sentence.words)
    write(sentences, path := scratch / f"bare-{treebank.name}")
    return path


def tag_accuracy(gold: Path, found: Path) -> float:
    tags = [[tag for each in read(path) for tag in each.columns["UPOS"]] for path in (gold, found)]
    return 100 * np.mean(np.equal(*tags))


def scores(gold: Path, found: Path) -> np.ndarray:
    heads = score("heads", gold, found)
    return np.array([tag_accuracy(gold, found), heads["uas"], heads["las"]])


def row(name: str, cells: list) -> list[str]:
    cells = [*cells, np.mean(cells, axis=0)]
    return [name, *(" / ".join(f"{x:.1f}" for x in np.atleast_1d(cell)) for cell in cells)]


def part(arguments: Namespace, language: str, name: object) -> Path:
    return arguments.data / "few" / f"{language}-{name}.conllu"


def learned(
    arguments: Namespace, scratch: Path, language: str, *labelled: Path, seed: int = 0
) -> np.ndarray:
    test, rest = (part(arguments, language, name) for name in ("test", "rest"))
    sources = [each for path in labelled for each in ("--labelled", path)]
    sources += ["--unlabelled", rest]
    unsupnlp("depparse", bare(test, scratch), *sources, "--seed", seed, "-o", scratch / "o")
    return scores(test, scratch / "o")


def few(arguments: Namespace, scratch: Path) -> None:
    def cells(size: int) -> list[np.ndarray]:
        return [learned(arguments, scratch, x, part(arguments, x, size)) for x in LANGUAGES]

    print_table(["Words", *LANGUAGES, "Mean"], (row(f"{n:,}", cells(n)) for n in (500, 2000)))


def seeds(arguments: Namespace, scratch: Path) -> None:
    """How far the mean for 500 words moves with the seed."""

    def mean(seed: int) -> list[str]:
        cells = [
            learned(arguments, scratch, x, part(arguments, x, 500), seed=seed) for x in LANGUAGES
        ]
        return [str(seed), row("", cells)[-1]]

    print_table(["Seed", "Mean"], map(mean, range(DRAWS)))


def whole(arguments: Namespace, scratch: Path) -> None:
    treebank, test = arguments.data / "ud" / "en.conllu", arguments.data / "pud" / "en.conllu"
    cost = unsupnlp("depparse", "--labelled", treebank, "--save", scratch / "m", "--threads", 1)
    unsupnlp("depparse", bare(test, scratch), "--load", scratch / "m", "-o", scratch / "o")
    print(
        f"\n{row('', [scores(test, scratch / 'o')])[1]}, {cost.cpu:.0f} s, {cost.megabytes:.0f} MB"
    )


def dictionary(arguments: Namespace, scratch: Path) -> None:
    def cell(language: str, examples: int) -> float:
        corpus = arguments.data / "ud" / f"{language}.conllu"
        corpus = part(arguments, "en", "test") if language == "en" else corpus
        tokens = [(own["FORM"], own["UPOS"]) for each in read(corpus) for own in each.rows()]
        usual = {word: tag for (word, tag), _ in reversed(Counter(tokens).most_common())}
        by_tag = defaultdict(list)
        for word, _ in Counter(word for word, _ in tokens).most_common():
            by_tag[usual[word]].append(f"{word}\t{usual[word]}\n")
        (scratch / "d").write_text("".join("".join(own[:examples]) for own in by_tag.values()))
        unsupnlp("tag", bare(corpus, scratch), "--dictionary", scratch / "d", "-o", scratch / "o")
        return tag_accuracy(corpus, scratch / "o")

    rows = (row(str(count), [cell(each, count) for each in LANGUAGES[:5]]) for count in (5, 20))
    print_table(["Words a tag", *LANGUAGES[:5], "Mean"], rows)


def suggest(arguments: Namespace, scratch: Path) -> None:
    def cell(language: str, draw: int | None) -> float:
        first, rest = (part(arguments, language, name) for name in (500, "rest"))
        if draw is not None:
            done = [each.words for each in read(first)]
            chosen = [each for each in read(rest) if each.words not in done]
            random.Random(draw).shuffle(chosen)
        else:
            text = "--unlabelled", bare(part(arguments, language, "test"), scratch)
            unsupnlp("depparse", rest, *text, "--labelled", first, "--suggest", 200, scratch / "s")
            chosen = read(scratch / "s")
        gold = {tuple(x.words): x for x in read(arguments.data / "ud" / f"{language}.conllu")}
        totals = np.cumsum([len(each.words) for each in chosen])
        chosen = chosen[: np.abs(totals - MORE_WORDS).argmin() + 1]
        write([gold[tuple(each.words)] for each in chosen], scratch / "more.conllu")
        return learned(arguments, scratch, language, first, scratch / "more.conllu")[2]

    ways = {**{f"At random, draw {draw + 1}": draw for draw in range(DRAWS)}, "`--suggest`": None}
    rows = (row(name, [cell(each, way) for each in LANGUAGES]) for name, way in ways.items())
    print_table(["LAS", *LANGUAGES, "Mean"], rows)


def udpipe(arguments: Namespace, scratch: Path) -> None:
    """Each learns from 2,000 English words. It labels the test part, and then all of English."""
    python = required(arguments.udpipe_python, "--udpipe-python")
    labels, rest, test = (part(arguments, "en", name) for name in (2000, "rest", "test"))
    model, found, words, text = (scratch / name for name in ("model", "found", "words", "text"))
    unsupnlp("convert", test, "--to", "text", "-o", words)
    unsupnlp("convert", arguments.data / "ud" / "en.conllu", "--to", "text", "-o", text)

    def cells(name: str, training: Cost, labelling: Cost) -> list[str]:
        return [
            *row(name, [scores(test, found)])[:2],
            f"{training.cpu:.1f} s",
            f"{labelling.cpu:.1f} s",
        ]

    def rows() -> Iterator[list[str]]:
        sources = bare(test, scratch), "--labelled", labels, "--unlabelled", rest
        training = unsupnlp("depparse", *sources, "--save", model, "--threads", 1, "-o", found)
        labelling = unsupnlp("depparse", text, "--no-tokenize", "--load", model, "--threads", 1)
        yield cells("unsupnlp", training, labelling)
        training = measure(python, "-c", UDPIPE_TRAINING, labels, model)
        measure(python, "-c", UDPIPE_LABELLING, words, model, stdout=found)
        yield cells("UDPipe", training, measure(python, "-c", UDPIPE_LABELLING, text, model))

    print_table(["", "UPOS / UAS / LAS", "Training", "Labelling 254,818 words"], rows())


if __name__ == "__main__":
    parts = [few, seeds, whole, dictionary, suggest, udpipe]
    main(__doc__, parts, udpipe_python="a Python that has ufal.udpipe")
