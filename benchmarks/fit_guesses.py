"""Fit the weights with which `depparse` guesses universal tags, and print them as guesses.tsv.

Give it a CoNLL-U file of about 30,000 words for each language. Each file weighs the same.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import unsupnlp
from unsupnlp.corpus import Corpus
from unsupnlp.dependency.guesses import TAGS, first_traits, second_traits
from unsupnlp.dependency.traits import UnitText
from unsupnlp.dependency.units import Tagged, Units
from unsupnlp.tagging.word_classes import induce_classes
from unsupnlp.training import Run

# The share of a file's sentences, and the number of classes that are induced from them.
VIEWS = (1, 30), (1, 30), (1, 17), (1, 45), (0.15, 30)
L2 = 4e-3


def examples(path: Path):
    """For each view of a treebank, its units, and the share of its tokens by unit and true tag."""
    sentences = list(unsupnlp.read(path))
    for seed, (share, count) in enumerate(VIEWS):
        own = sentences[: int(share * len(sentences))]
        words = Corpus.encode(sentence.words for sentence in own)
        tagger, _ = induce_classes(words, count, Run(seed=seed))
        text = Tagged(words, Corpus.numbered(tagger.tags, tagger.label(words), words.offsets))
        stripped = text.stripped("words")
        units = Units.of(text, stripped, lexical=True)
        tokens = units.encode(text, stripped)
        gold = np.concatenate([sentence.columns["UPOS"] for sentence in own])[stripped.positions]
        counts = [np.bincount(tokens[gold == tag], minlength=len(units)) for tag in TAGS]
        yield UnitText(words, stripped, units, tokens), np.transpose(counts) / len(tokens)


def fit(traits: list[dict], shares: np.ndarray) -> dict[str, np.ndarray]:
    """A softmax regression from the units' traits to their tokens' tags."""
    inputs = np.concatenate([np.transpose(list(own.values())) for own in traits])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(inputs @ weights.reshape(-1, len(TAGS)), axis=1)
        gradient = inputs.T @ (np.exp(logs) * shares.sum(axis=1, keepdims=True) - shares)
        return L2 / 2 * weights @ weights - np.sum(shares * logs), gradient.ravel() + L2 * weights

    best = minimize(loss, np.zeros(inputs.shape[1] * len(TAGS)), jac=True, method="L-BFGS-B")
    return dict(zip(traits[0], best.x.reshape(-1, len(TAGS)).round(2) + 0.0, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="+", type=Path)
    paths = parser.parse_args().treebanks
    texts, shares = zip(*(example for path in paths for example in examples(path)), strict=True)
    shares = np.concatenate(shares) / len(texts)
    traits = list(map(first_traits, texts))
    first = fit(traits, shares)
    second = fit([second_traits(*own, first) for own in zip(texts, traits, strict=True)], shares)
    print("guess", "trait", *TAGS, sep="\t")
    for guess, weights in ("first", first), ("second", second):
        for trait, row in weights.items():
            print(guess, trait, *(f"{weight:.2f}" for weight in row), sep="\t")


if __name__ == "__main__":
    main()
