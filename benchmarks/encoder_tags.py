"""What `--encoder` adds to `tag`, and to the learners of `--labelled`."""

import random
from argparse import Namespace
from pathlib import Path

import numpy as np
from encoder import SMALL
from harness import main, print_table, score, unsupnlp
from labelled import LANGUAGES, bare, part, row, scores
from tag import accuracy

from unsupnlp import Tagger, read, write

BERT = "google-bert/bert-base-multilingual-cased"
ENCODERS = {"None": [], "MiniLM": ["--encoder", SMALL], "BERT": ["--encoder", BERT]}
TUNED_ON = ("de", "fi", "tr", "zh")


def induced(arguments: Namespace, scratch: Path) -> None:
    def table(corpora: dict[str, Path]) -> None:
        rows = (
            row(name, [accuracy(corpus, scratch, *options) for corpus in corpora.values()])
            for name, options in ENCODERS.items()
        )
        print_table(["Encoder", *corpora, "Mean"], rows)

    data = arguments.data
    table({language: data / "ud" / f"{language}.conllu" for language in TUNED_ON})
    table({"en, PUD": data / "pud" / "en.conllu", "vi": data / "ud" / "vi.conllu"})


def enciphered(treebank: Path, scratch: Path) -> Path:
    """Each letter of ASCII stands for another, so the words stay as distinct."""
    plain = "abcdefghijklmnopqrstuvwxyz"
    secret = "".join(random.Random(0).sample(plain, len(plain)))
    key = str.maketrans(plain + plain.upper(), secret + secret.upper())
    sentences = read(treebank)
    for sentence in sentences:
        sentence.columns["FORM"] = [word.translate(key) for word in sentence.words]
    write(sentences, path := scratch / f"secret-{treebank.name}")
    return path


def unknown(arguments: Namespace, scratch: Path) -> None:
    """Text that the encoders have not learned to read."""
    corpora = {name: arguments.data / "testament" / f"{name}.conllu" for name in ("wo", "gv")}
    for language in ("de", "tr"):
        treebank = arguments.data / "ud" / f"{language}.conllu"
        corpora[f"{language} in cipher"] = enciphered(treebank, scratch)

    def cell(corpus: Path, options: list[str]) -> str:
        unsupnlp("tag", corpus, *options, "--save", scratch / "m", "-o", scratch / "o")
        found = score("tags", corpus, scratch / "o")
        note = ", left out" if options and Tagger.load(scratch / "m").encoder is None else ""
        return f"{found['many_to_one']:.1f} / {found['v_measure']:.1f}{note}"

    rows = ([name, *(cell(x, way) for x in corpora.values())] for name, way in ENCODERS.items())
    print_table(["Encoder", *corpora], rows)


def few(arguments: Namespace, scratch: Path) -> None:
    def cell(language: str, size: int, options: list[str]) -> np.ndarray:
        test, rest, labels = (part(arguments, language, name) for name in ("test", "rest", size))
        sources = "--labelled", labels, "--unlabelled", rest
        unsupnlp("depparse", bare(test, scratch), *sources, *options, "-o", scratch / "o")
        return scores(test, scratch / "o")

    rows = (
        row(f"{size:,}, {name}", [cell(language, size, options) for language in LANGUAGES])
        for size in (500, 2000)
        for name, options in ENCODERS.items()
    )
    print_table(["Words, encoder", *LANGUAGES, "Mean"], rows)


def speed(arguments: Namespace, scratch: Path) -> None:
    corpus, model = arguments.data / "ud" / "de.conllu", scratch / "model.npz"

    def cells(name: str) -> list[str]:
        training = unsupnlp("tag", corpus, *ENCODERS[name], "--save", model, "--threads", 1)
        tagging = unsupnlp("tag", corpus, "--load", model, "--threads", 1)
        return [name, *(f"{x.cpu:.1f} s, {x.megabytes:,.0f} MB" for x in (training, tagging))]

    print_table(["Encoder", "Training and tagging", "`--load`"], map(cells, ENCODERS))


if __name__ == "__main__":
    main(__doc__, [induced, unknown, few, speed])
