"""Unlabelled F1 of `unsupnlp parse` with no grammar, and of rivals for its first trees."""

import itertools
import statistics
from argparse import Namespace
from pathlib import Path

import numpy as np
from harness import main, print_table

from unsupnlp.corpus import Corpus
from unsupnlp.corpus.punctuation import StrippedText
from unsupnlp.dependency import ladder as dependency
from unsupnlp.dependency.units import Tagged
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar import ladder as grammar
from unsupnlp.grammar.induced.trees import induced_trees
from unsupnlp.grammar.options import INDUCED_CLASSES, INDUCED_CYCLES, INDUCED_STARTS, Options
from unsupnlp.scoring.trees import SpanScores
from unsupnlp.spool import Spool
from unsupnlp.tagging.text import Shard, Weights
from unsupnlp.tagging.word_classes import induce_classes
from unsupnlp.training import Run, Workers

# The chunker's states are a word's tag with the next one's: Begin, In or Out of a chunk, or Stop.
STATES = ("BI", "II", "IB", "IO", "IS", "OB", "OO", "OS")
MIRRORED_BRACKETS = dict(zip("()[]{}", ")(][}{", strict=True))


def chunk(tokens, offsets):
    """Whether each token joins the next, by the right-linear grammar of Ponvert et al. (2011)."""
    steps, words = np.zeros((16, 16), np.float32), np.zeros((tokens.max() + 1, 16), np.float32)
    for row, (own, following) in enumerate(STATES):
        steps[row, :9] = [following == state[0] for state in (*STATES, "S")]
        steps[8, row], words[:, row] = own != "I", 1
    corpus = Corpus([""] * len(words), Spool(np.int32, [tokens]), offsets, np.bincount(tokens))
    shards, scale = list(Shard.cut(corpus)), np.ones(16, np.float32)
    for _ in range(40):
        weights = Weights(8, steps / steps.sum(axis=1, keepdims=True).clip(1e-9), words, scale)
        steps, words = (
            np.zeros_like(steps),
            np.zeros_like(words) + np.float32(np.arange(16) < 8) / 10,
        )
        for shard in shards:
            _, transitions, emissions = shard.expected_counts(weights)
            steps += transitions
            words[shard.words] += emissions
        words /= words.sum(axis=0).clip(1e-9)
    joins = np.concatenate([shard.best_tags(weights) for shard in shards]) < 2
    joins[offsets[1:] - 1] = False
    return joins


def runs(joins_next):
    """The start and end of each run of tokens that are joined together."""
    ends = (place for place, joins in enumerate(joins_next, 1) if not joins)
    return itertools.pairwise([0, *ends])


def cascade(corpus, count):
    """Each level chunks the last one's chunks, with each standing as its commonest word."""
    stripped = StrippedText.of(corpus)
    tokens, ends = corpus.tokens[stripped.positions], np.arange(len(stripped.positions))
    offsets, joined = (
        np.flatnonzero(np.hstack([stripped.is_first, True])),
        np.zeros(len(tokens), bool),
    )
    levels = [~stripped.is_last]
    for _ in range(4):
        joins = chunk(tokens, offsets)
        joined[ends[joins]] = True
        levels.append(joined.copy())
        firsts = np.flatnonzero(np.hstack([True, ~joins[:-1]]))
        tokens, ends = np.minimum.reduceat(tokens, firsts), ends[~joins]
        offsets = np.searchsorted(firsts, offsets)
    bounds = np.searchsorted(stripped.positions, corpus.offsets[: count + 1])
    for first, (start, stop) in zip(corpus.offsets, itertools.pairwise(bounds), strict=False):
        places = stripped.positions[start:stop] - first
        spans = (span for level in levels for span in runs(level[start:stop]))
        yield [("X", places[i], places[j - 1] + 1) for i, j in spans]


def subtrees(heads):
    extents = [[word, word + 1] for word in range(len(heads))]
    for word, head in enumerate(heads):
        while head:
            extents[head - 1] = [
                min(extents[head - 1][0], word),
                max(extents[head - 1][1], word + 1),
            ]
            head = heads[head - 1]
    return [("X", *extent) for extent in extents]


def mirrored(tree):
    size = len(tree.words)
    brackets = [(label, size - end, size - start) for label, start, end in tree.brackets]
    columns = {name: column[::-1] for name, column in tree.columns.items()}
    columns["FORM"] = [MIRRORED_BRACKETS.get(word, word) for word in columns["FORM"]]
    return Sentence(columns, tree.format, brackets=brackets)


def f1(test, found):
    scores = SpanScores()
    for tree, brackets in zip(test, found, strict=False):
        scores.add(tree, tree.parsed(tree.columns["XPOS"], brackets))
    return scores.scores()


def scores_of(test, train):
    """By source. What `parse` does is done by its own parts, so that only `test` is parsed."""
    words = [tree.words for tree in test]
    corpus = Corpus.encode(words + [tree.words for tree in train])
    rivals = f1(test, cascade(corpus, len(test)))
    found = {
        f"{side.title()}-branching": [rivals[f"{side}_branching_f1"]] for side in ("left", "right")
    }
    found["A cascade of chunking HMMs"] = [rivals["f1"]]
    for seed in range(3):
        tagger, run = induce_classes(corpus, INDUCED_CLASSES, Run(seed))
        classes = tagger.label(corpus)[:]
        heads = dependency.train(
            Tagged(corpus, Corpus.numbered(tagger.tags, classes, corpus.offsets))
        )
        parser = grammar.train(induced_trees(corpus, classes), Options(INDUCED_CYCLES), run)
        with Workers() as workers:
            batches = (words[at : at + 50] for at in range(0, len(words), 50))
            parses = list(itertools.chain(*workers.map(parser.parse, batches)))
        for name, brackets in {
            "The subtrees of `depparse`": map(subtrees, heads.parse(words, tagger.tag(words))),
            **{
                f"`{init}`": [tree.brackets for tree in induced_trees(corpus, classes, init)]
                for init in reversed(INDUCED_STARTS)
            },
            "`spans`, split-merge, reparsed (the default)": (parse.brackets for parse in parses),
        }.items():
            found.setdefault(name, []).append(f1(test, brackets)["f1"])
    return {name: f"{statistics.mean(values):.1f}" for name, values in found.items()}


def sources(arguments: Namespace, scratch: Path) -> None:
    def read(name):
        folder = arguments.data / "trees" / name
        return [list(SentenceReader(str(folder / f"{part}.mrg"))) for part in ("test", "train")]

    columns = [
        scores_of(*read("gum")),
        scores_of(*(list(map(mirrored, part)) for part in read("gum"))),
        scores_of(*read("craft")),
    ]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(["Trees", "gum", "gum, mirrored", "craft"], rows)


if __name__ == "__main__":
    main(__doc__, [sources])
