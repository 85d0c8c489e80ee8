"""LDA by listing every choice of topics, and documents that are drawn from it."""

import itertools
import math
from collections import Counter

import numpy as np


def rising(start, count):
    return math.prod(start + n for n in range(count))


def dirichlet_multinomial(outcomes, priors):
    counts = Counter(outcomes)
    cells = math.prod(rising(priors[outcome], count) for outcome, count in counts.items())
    return cells / rising(sum(priors), len(outcomes))


def documents_of(corpus, values):
    return [list(values[start:stop]) for start, stop in itertools.pairwise(corpus.offsets)]


def words_given(corpus, labels, kinds, beta):
    pairs, priors = (
        list(zip(corpus.tokens.tolist(), labels, strict=True)),
        [beta] * len(corpus.words),
    )
    return math.prod(dirichlet_multinomial([w for w, z in pairs if z == k], priors) for k in kinds)


def joint(corpus, labels, alpha, beta):
    """P(words, labels). A label past the topics is left out."""
    topical = ([z for z in own if z < len(alpha)] for own in documents_of(corpus, labels))
    prior = math.prod(dirichlet_multinomial(own, alpha) for own in topical)
    return prior * words_given(corpus, labels, range(len(alpha)), beta)


def likelihood(model, tokens):
    """Of one document, under a model's fixed topics and background."""
    topics, total = len(model.alpha), 0
    background = np.zeros(len(model.words)) if model.background is None else model.background
    table = np.column_stack([model.table[:, :topics], background]).astype(float)
    for labels in itertools.product(range(topics + 1), repeat=len(tokens)):
        prior = dirichlet_multinomial([z for z in labels if z < topics], model.alpha)
        total += prior * table[list(tokens), list(labels)].prod()
    return total


def drawn_documents(topics, count=120, length=60, seed=0):
    """Topic k has the words `tk_0` to `tk_11`. Return the documents and their proportions."""
    random = np.random.default_rng(seed)
    proportions = random.dirichlet(np.full(topics, 0.15), count)
    return [
        [f"t{k}_{random.integers(12)}" for k in random.choice(topics, length, p=own)]
        for own in proportions
    ], proportions
