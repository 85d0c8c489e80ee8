"""The tagger's mathematics, by listing every tagging."""

import itertools
from collections import Counter
from math import exp, log

import numpy as np


def sentences_of(corpus):
    return [corpus.tokens[a:b].tolist() for a, b in itertools.pairwise(corpus.offsets)]


def steps_of(corpus, labels, tags):
    for a, b in itertools.pairwise(corpus.offsets):
        yield from itertools.pairwise([tags, *labels[a:b], tags])


def log_joint(corpus, labels, tags, alpha, beta, base):
    """ln P(words, labels) with the parameters integrated out, as a sequence of urn draws."""
    seen, total = Counter(), 0.0
    for source, target in steps_of(corpus, labels, tags):
        total += log((seen[source, target] + alpha) / (seen[source] + (tags + 1) * alpha))
        seen.update([source, (source, target)])
    seen = Counter()
    for word, tag in zip(corpus.tokens.tolist(), labels, strict=True):
        prior = beta[tag] * base[:, tag].astype(float)
        total += log((seen[word, tag] + prior[word]) / (seen[tag] + prior.sum()))
        seen.update([tag, (word, tag)])
    return total


def taggings(corpus, tags):
    return list(itertools.product(range(tags), repeat=len(corpus.tokens)))


def posterior(corpus, tags, alpha, beta, base, power=1.0):
    weights = {
        labels: exp(power * log_joint(corpus, labels, tags, alpha, beta, base))
        for labels in taggings(corpus, tags)
    }
    total = sum(weights.values())
    return {labels: weight / total for labels, weight in weights.items()}


def distance(samples, exact):
    """Total variation between the samples' frequencies and a distribution."""
    counts = Counter(samples)
    return sum(abs(counts[key] / len(samples) - share) for key, share in exact.items()) / 2


def sentence_posterior(words, weights):
    """The sum of all taggings' weights, and each tagging's share."""
    tags, found = weights.tags, {}
    for labels in itertools.product(range(tags), repeat=len(words)):
        factors = [weights.transitions[step] for step in itertools.pairwise([tags, *labels, tags])]
        factors += [
            weights.emissions[word, tag] * weights.scale[tag]
            for word, tag in zip(words, labels, strict=True)
        ]
        found[labels] = np.prod(factors, dtype=float)
    total = sum(found.values())
    return total, {labels: weight / total for labels, weight in found.items()}
