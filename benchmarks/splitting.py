"""Where sentences and words are found to end, against treebanks and in a novel."""

import argparse
import itertools
import re
import statistics
from pathlib import Path

from harness import main, print_table, required, unsupnlp
from nltk.tokenize.treebank import TreebankWordDetokenizer

import unsupnlp as library

LANGUAGES = ("en", "de", "fi", "tr", "zh")
PARAGRAPH = 5


def ends(texts: list[str]) -> set[int]:
    """Where each text ends, in characters other than spaces."""
    return set(itertools.accumulate(len("".join(text.split())) for text in texts))


def sentence_f1(treebank: Path, scratch: Path) -> float:
    texts = re.findall("^# text = (.*)", treebank.read_text(), re.MULTILINE)
    gap = "" if sum(text.count(" ") for text in texts) < 3 * len(texts) else " "
    paragraphs = (gap.join(texts[at : at + PARAGRAPH]) for at in range(0, len(texts), PARAGRAPH))
    (scratch / "prose.txt").write_text("\n".join(paragraphs) + "\n")
    found = ends(["".join(sentence.words) for sentence in library.read(scratch / "prose.txt")])
    return 200 * len(found & ends(texts)) / (len(found) + len(ends(texts)))


def sentences(arguments: argparse.Namespace, scratch: Path) -> None:
    """F1 of the sentence ends, in a treebank's texts joined into paragraphs."""
    scores = [sentence_f1(arguments.data / "pud" / f"{name}.conllu", scratch) for name in LANGUAGES]
    print_table([*LANGUAGES, "Mean"], [[f"{x:.1f}" for x in [*scores, statistics.mean(scores)]]])


def novel(arguments: argparse.Namespace, scratch: Path) -> None:
    """How many titles end a sentence."""
    found = library.read(required(arguments.novel, "--novel"))
    texts = [
        "".join(word + " " for word in sentence.words).replace(" .", ".") for sentence in found
    ]
    titles = sum(len(re.findall(r"\b(?:Mr|Mrs|Dr)\. ", text)) for text in texts)
    final = sum(bool(re.search(r"\b(?:Mr|Mrs|Dr)\. $", text)) for text in texts)
    print_table(["Mr., Mrs. and Dr.", "That end a sentence"], [[titles, final]])


def detokenised(words: list[str]) -> str:
    """By nltk's rules, and then for the marks that those leave apart."""
    text = TreebankWordDetokenizer().detokenize(words)
    text = re.sub(r" (?=[”’]|n’t|\.(?: |$))|(?<=[“‘]) ", "", text)
    return re.sub(r"(?<=\w) ([-/]) (?=\w)", r"\1", text)


def words(arguments: argparse.Namespace, scratch: Path) -> None:
    """The share of raw sentences in which a grammar finds its treebank's words."""
    folder, grammar = arguments.data / "trees" / "gum", scratch / "grammar.npz"
    unsupnlp("grammar", folder / "train.mrg", "--cycles", 0, "--save", grammar)

    def row(part: str) -> list[str]:
        gold = [tree.words for tree in library.read(folder / f"{part}.mrg")]
        (scratch / "raw.txt").write_text("".join(detokenised(each) + "\n" for each in gold))
        trees = library.load(grammar).annotate(scratch / "raw.txt", keep_lines=True)
        same = sum(tree.words == each for tree, each in zip(trees, gold, strict=True))
        return [part, f"{100 * same / len(gold):.1f}"]

    print_table(["GUM", "Sentences with the gold words"], map(row, ["dev", "test"]))


if __name__ == "__main__":
    main(__doc__, [sentences, novel, words], novel="an English novel as plain text")
