"""Every feature's time, from the command line and from Python, on a small and a large input.

The inputs are news text and its translation, on which no speed was tuned, and parts of treebanks.
Each time is wall time with default options. A command's includes starting Python. A call gets its
data in memory and returns its result there, and modules are imported before it is timed.
"""

import argparse
import contextlib
import itertools
import logging
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

from harness import main, print_table
from harness import unsupnlp as command

import unsupnlp
from unsupnlp import (
    Aligner,
    Clustering,
    DependencyParser,
    LanguageModel,
    Parser,
    Tagger,
    TopicModel,
)

SMALL, LARGE = 50, 5000
LDA = Path(__file__).resolve().parent.parent / "examples" / "models" / "lda.hier"

# Each command, and the call that does the same. A job may use a file that an earlier one wrote.
JOBS: dict[str, dict[str, Callable[[SimpleNamespace], object]]] = {
    "text": {
        "convert text.txt --to conllu": lambda x: unsupnlp.tokenize(x.text),
        "convert gold.conllu --to conllx": lambda x: unsupnlp.write(x.gold, "out.conllx"),
    },
    "tags": {
        "tag text.txt --save tagger.npz": lambda x: Tagger.train(x.text).annotate(x.text),
        "tag gold.conllu --load tagger.npz -o tags.conllu": lambda x: x.model.annotate(x.gold),
        "score tags gold.conllu tags.conllu": lambda x: unsupnlp.score_tags(x.gold, x.gold),
        "show tagger.npz --html tagger.html": lambda x: x.model.report(),
        "tag --labelled gold.conllu --save named.npz": lambda x: Tagger.train(labelled=x.gold),
        "tag text.txt --load named.npz": lambda x: x.model.tag(x.text),
        "cluster text.txt": lambda x: Clustering.train(x.text),
    },
    "dependencies": {
        "depparse text.txt --save valence.npz": lambda x: DependencyParser.train(x.text).parse(
            x.text
        ),
        "depparse gold.conllu --load valence.npz -o heads.conllu": lambda x: x.model.parse(x.gold),
        "score heads gold.conllu heads.conllu": lambda x: unsupnlp.score_heads(x.gold, x.gold),
        "depparse --labelled gold.conllu --save heads.npz": lambda x: DependencyParser.train(
            labelled=x.gold
        ),
        "depparse text.txt --load heads.npz": lambda x: x.model.annotate(x.text),
        "project pairs.tsv --source heads.npz": lambda x: unsupnlp.project(x.pairs, source=x.model),
    },
    "links": {
        "align pairs.tsv --save aligner.npz": lambda x: Aligner.train(x.pairs).align(x.pairs),
        "align pairs.tsv --load aligner.npz -o links": lambda x: x.model.align(x.pairs),
        "align pairs.tsv --load aligner.npz --update --save new.npz": lambda x: x.model.update(
            x.pairs
        ),
        "symmetrize links links": lambda x: unsupnlp.symmetrize("links", "links"),
        "score links links links": lambda x: unsupnlp.score_links("links", "links"),
    },
    "grammars": {
        "grammar trees.mrg --save grammar.npz": lambda x: Parser.train(x.trees),
        "parse trees.mrg --load grammar.npz -o parsed.mrg": lambda x: x.model.annotate(x.trees),
        "score trees trees.mrg parsed.mrg": lambda x: unsupnlp.score_trees(x.trees, x.trees),
        "grammar trees.mrg --model tsg --save tsg.npz": lambda x: Parser.train(
            x.trees, model="tsg"
        ),
        "parse text.txt": lambda x: Parser.train(x.text).parse(x.text),
    },
    "topics": {
        "topics text.txt --save topics.npz": lambda x: TopicModel.train(x.text).proportions(x.text),
        "topics text.txt --load topics.npz": lambda x: x.model.proportions(x.text),
        "score topics topics.npz text.txt": lambda x: unsupnlp.score_topics(x.model, x.text),
        "lm text.txt --save lm.npz": lambda x: LanguageModel.train(x.text).score(x.text),
        "lm text.txt --load lm.npz": lambda x: x.model.score(x.text),
        "sample lda.hier --data w=text.txt --set K=20 --iterations 100": lambda x: (
            unsupnlp.Posterior.train(LDA, {"w": x.text}, set={"K": 20}, iterations=100)
        ),
    },
}


def inputs(data: Path, size: int) -> SimpleNamespace:
    """So many sentences of each kind, which are also written to files in the current folder."""
    with (data / "news" / "en-de.tsv").open() as file:
        lines = [line.rstrip("\n") for line in itertools.islice(file, size)]
    pairs = [tuple(line.split("\t")) for line in lines]
    text = [english for english, _ in pairs]
    gold = unsupnlp.read(data / "ud" / "en.conllu")[:size]
    trees = unsupnlp.read(data / "trees" / "craft" / "train.mrg")[:size]
    Path("pairs.tsv").write_text("".join(f"{line}\n" for line in lines))
    Path("text.txt").write_text("".join(f"{line}\n" for line in text))
    Path("lda.hier").write_text(LDA.read_text())
    unsupnlp.write(gold, "gold.conllu")
    unsupnlp.write(trees, "trees.mrg")
    return SimpleNamespace(pairs=pairs, text=text, gold=gold, trees=trees, model=None)


def seconds(job: str, call: Callable, given: SimpleNamespace, is_first: bool) -> list[float]:
    """Of the command and of the call. Later calls get the model that the command saves."""
    arguments = shlex.split(job)
    by_command = command(*arguments).wall
    if is_first:
        call(given)
    began = time.perf_counter()
    call(given)
    by_call = time.perf_counter() - began
    if "--save" in arguments:
        given.model = unsupnlp.load(arguments[arguments.index("--save") + 1])
    return [by_command, by_call]


def part_for(name: str) -> Callable[[argparse.Namespace, Path], None]:
    def part(arguments: argparse.Namespace, scratch: Path) -> None:
        data, times = arguments.data.resolve(), {job: [] for job in JOBS[name]}
        with contextlib.chdir(scratch):
            for size in SMALL, LARGE:
                given = inputs(data, size)
                for job, call in JOBS[name].items():
                    times[job] += seconds(job, call, given, is_first=size == SMALL)
        header = ["Seconds", f"{SMALL} sentences", "In Python", f"{LARGE:,}", "In Python"]
        rows = ([f"`{job}`", *(f"{each:.2f}" for each in own)] for job, own in times.items())
        print_table(header, rows)

    part.__name__ = name
    return part


if __name__ == "__main__":
    logging.getLogger("unsupnlp").setLevel(logging.ERROR)
    main(__doc__, [part_for(name) for name in JOBS])
