"""The models in tests/saved/: which commit wrote each, and by what command.

Beside NAME.npz is NAME.out, which is what that commit printed when it applied the model. To write
both for a row, with PROGRAM as the `unsupnlp` of the row's commit:

    python tests/saved_models.py PROGRAM NAME...

The files of a release are never written again. If what such a model gives must change, say so in
the changelog. Then add the option that keeps the output to `apply`, or list `changed_columns`.
"""

import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from support import BITEXT, SAMPLE, SAVED, TREES, write
from tiny_encoder import write_encoder
from toy_treebank import treebank

import unsupnlp


@dataclass(frozen=True)
class Saved:
    commit: str | None
    """None for a version that the next release is the first to write."""
    train: str
    """A command on the files of `write_training_files`, to which `--save` is added."""
    apply: str
    """A command on the files of `write_inputs`, in which MODEL is the saved file."""
    changed_columns: tuple[int, ...] = ()
    """The columns, from 0, that the changelog says have changed."""


TAG = "tag --load MODEL text.txt --confidence"
TAG_TOY = "tag --load MODEL toy.txt --confidence"
ALIGN = "align --load MODEL pairs.txt --to jsonl"
PARSE = "parse --load MODEL text.txt --scores scores"
DEPPARSE_TOY = "depparse --load MODEL toy.txt --confidence"
TOPICS = "topics --load MODEL text.txt"
DEPREL = 7

MODELS = {
    "tagger-1": Saved("afd6feb", "tag story-120.txt --tags 6", TAG),
    "tagger-2": Saved("f3d52cb", "tag story-20.txt --dictionary story.tsv", TAG),
    "tagger-3": Saved("03d37c2", "tag --labelled toy.conllu --dictionary toy.tsv", TAG_TOY),
    "tagger-4": Saved("33aabe1", "tag toy-150.txt --tags 6 --encoder encoder", TAG_TOY),
    "tagger-4-labelled": Saved(
        "33aabe1", "tag toy-150.txt --labelled toy.conllu --encoder encoder", TAG_TOY
    ),
    "clustering-1": Saved(
        "afd6feb",
        "cluster story-40.txt --classes 6 --method brown",
        "cluster --load MODEL text.txt",
    ),
    # Its scores are on another scale today, and this format has all else that JSON Lines has.
    "aligner-1": Saved(
        "afd6feb", "align bitext-40.txt --init model3", "align --load MODEL pairs.txt --to naacl"
    ),
    "aligner-2": Saved("03d37c2", "align bitext.txt --glossary terms.tsv", ALIGN),
    "aligner-3": Saved("33aabe1", "align bitext-40.txt --encoder encoder", ALIGN),
    "grammar-1": Saved("afd6feb", "grammar trees.mrg --cycles 2 --grammars 2", PARSE),
    "grammar-2": Saved(
        "33aabe1", "grammar trees.mrg --cycles 1 --grammars 1 --iterations 200", PARSE
    ),
    "grammar-2-tsg": Saved("33aabe1", "grammar trees.mrg --model tsg", PARSE),
    "dependency-parser-1": Saved(
        "afd6feb",
        "depparse story-100.txt --tags 6",
        "depparse --load MODEL text.txt",
        changed_columns=(DEPREL,),
    ),
    "dependency-parser-2": Saved("03d37c2", "depparse --labelled toy.conllu", DEPPARSE_TOY),
    "dependency-parser-3": Saved(
        "33aabe1", "depparse story-100.txt --tags 6", "depparse --load MODEL text.txt"
    ),
    "dependency-parser-3-labelled": Saved(
        "33aabe1", "depparse toy-150.txt --labelled toy.conllu --encoder encoder", DEPPARSE_TOY
    ),
    "topic-model-1": Saved(
        "f3d52cb",
        "topics story.txt --model syntax --topics 3 --classes 4 --alpha 0.5 --iterations 40",
        TOPICS,
    ),
    "topic-model-2": Saved(
        "33aabe1",
        "topics story.txt --topics 3 --graph graph.tsv --damping 0.25 --iterations 40",
        TOPICS,
    ),
    "language-model-1": Saved("f3d52cb", "lm story-60.txt", "lm --load MODEL text.txt"),
    "posterior-1": Saved(
        "33aabe1",
        "sample letters.hier --data w=letters.txt --iterations 4 --chains 2 --draws draws.npz",
        "show MODEL --to json",
    ),
}

INPUTS = {
    "text.txt": [
        "She blorked the door .",
        "In the evening , Anna carried twenty fish to the old mill .",
        "The river was cold , and the farmers stopped their work .",
    ],
    "toy.txt": ["e pipan lasun de tumux .", "o zuzuy naka lusan go nupin zozot ."],
    "pairs.txt": [
        "Tom has a red boat . ||| Tom a un bateau rouge .",
        "The village stands on a hill . ||| Le village se trouve sur une colline .",
        "Anna sells a potato near the river . ||| "
        "Anna vend une pomme de terre près de la rivière .",
    ],
}
TOY = treebank(150, 1)


def write_lines(folder, name, lines):
    write(folder, name, "".join(f"{line}\n" for line in lines))


def write_inputs(folder):
    """The files to apply models to, and an encoder to which toy words of one tag are alike."""
    for name, lines in INPUTS.items():
        write_lines(folder, name, lines)
    words = defaultdict(dict)
    for row in (row for sentence in TOY for row in sentence.rows()):
        words[row["UPOS"]][row["FORM"]] = None
    pairs = [("river", "rivière"), ("boat", "bateau"), ("red", "rouge"), ("hill", "colline")]
    write_encoder(folder / "encoder", alike=[*map(list, words.values()), *pairs])


def write_training_files(folder):
    story, bitext = SAMPLE.read_text().splitlines(), BITEXT.read_text().splitlines()
    files = {f"story-{count}.txt": story[:count] for count in (20, 40, 60, 100, 120)} | {
        "story.txt": story,
        "story.tsv": ["the\tDET", "door\tNOUN", "zebra\tNOUN", ".\tPUNCT"],
        "graph.tsv": ["river\twater", "water\tfish", "fish\tboat", "bread\tflour", "flour\tmill"],
        "bitext.txt": bitext,
        "bitext-40.txt": bitext[:40],
        "terms.tsv": ["potato\tpomme de terre"],
        "trees.mrg": TREES.read_text().splitlines(),
        "toy-150.txt": [" ".join(sentence.words) for sentence in TOY],
        "toy.tsv": ["go\tADP"],
        "letters.hier": ["p ~ DirSym(1, V)", r"w_{n} ~ Mult(p), n \in [1,N]"],
        "letters.txt": ["a b b"],
    }
    for name, lines in files.items():
        write_lines(folder, name, lines)
    unsupnlp.write(TOY[:25], folder / "toy.conllu")


def arguments(command, model):
    return [str(model) if word == "MODEL" else word for word in command.split()]


def with_scores(output, folder):
    """What a command has printed, and then any file of scores that it has written."""
    scores = folder / "scores"
    if scores.exists():
        output += scores.read_text()
        scores.unlink()
    return output


def record(program, name, folder):
    saved, model = MODELS[name], SAVED.resolve() / f"{name}.npz"
    call = {"cwd": folder, "check": True, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    subprocess.run([*program, *arguments(f"{saved.train} --save MODEL -q", model)], **call)
    output = subprocess.run([*program, *arguments(saved.apply, model)], **call).stdout
    model.with_suffix(".out").write_text(with_scores(output.decode(), folder))


def main(program, *names):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        write_training_files(folder)
        for name in names:
            record(shlex.split(program), name, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
