"""Where a token stage starts: from word classes, from another token stage, or at random."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.labels import recount
from unsupnlp.spool import Flat, Spool, chunks
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.states import (
    ExpectationState,
    TaggerState,
    WordClasses,
)
from unsupnlp.tagging.text import Text
from unsupnlp.training import Step

_COLD_ALPHA = 1.0
_COLD_BETA = 0.01
# The log-odds that a word's own class gains in its prior. With less, more tokens move, and on
# small corpora more of them go wrong than right.
_OWN_CLASS_BONUS = 6.0
_LEAST_BELIEF = 1e-12


def count_labels(text: Text, labels: Flat) -> tuple[NDArray[Any], NDArray[Any]]:
    """The transitions and emissions of one tagging."""
    transitions = np.zeros((text.width, text.width), np.int32)
    emissions = np.zeros((len(text.corpus.words), text.width), np.int32)
    for span, tokens, offsets in text.parts():
        recount(text.tags, tokens, offsets, None, labels[span], transitions, emissions)
    return transitions, emissions


def flat_counts(text: Text, transitions: NDArray[Any], emissions: NDArray[Any]) -> Counts:
    """Counts under the textbook's prior, which treats all words alike."""
    base = np.ones(emissions.shape, np.float32)
    return Counts(text, transitions, emissions, base, _COLD_ALPHA, np.full(text.tags, _COLD_BETA))


def random_expectations(text: Text, step: Step) -> Counts:
    """Counts that are nearly even. From a random tagging, EM could never move a rare word."""
    random, tags, corpus = step.random(), text.tags, text.corpus
    emissions = np.zeros((len(corpus.words), text.width), np.float32)
    shares = 1 + random.random((len(corpus.words), tags), np.float32)
    emissions[:, :tags] = shares * (corpus.frequencies / shares.sum(axis=1))[:, None]
    sizes = np.hstack([emissions[:, :tags].sum(axis=0, dtype=np.float64), len(corpus)])
    steps = 1 + random.random((tags + 1, tags + 1))
    transitions = np.zeros((text.width, text.width))
    transitions[: tags + 1, : tags + 1] = steps * (sizes / steps.sum(axis=1))[:, None]
    return flat_counts(text, transitions, emissions)


def labels_from(text: Text, below: TaggerState | None, step: Step) -> Flat:
    """A tag for each token: the one that the stage below gives it, or else a random one."""
    if below is None:
        random = step.random()
        parts = (
            random.integers(text.tags, size=len(tokens), dtype=np.uint16)
            for tokens in chunks(text.corpus.spool)
        )
        return Spool(np.uint16, parts)
    if isinstance(below, WordClasses):
        return Spool(np.uint16, map(below.classes.__getitem__, chunks(text.corpus.spool)))
    if isinstance(below, ExpectationState):
        weights, _ = Counts.from_tables(text, below.counts).smoothed(step)
        return text.best_tags(weights, step)
    return below.labels


def counts_from(text: Text, below: TaggerState | None, labels: Flat) -> Counts:
    """The counts of `labels`, under the prior that the stage below hands on."""
    transitions, emissions = count_labels(text, labels)
    if below is None:
        return flat_counts(text, transitions, emissions)
    if isinstance(below, WordClasses):
        base = as_base(lexicon_beliefs(text, below.classes))
        return replace(flat_counts(text, transitions, emissions), base=base)
    counts = Counts.from_tables(text, below.counts)
    return replace(counts, transitions=transitions, emissions=emissions)


def as_base(beliefs: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale each column to a mean of one, as the base of the emissions' prior needs."""
    means = np.maximum(beliefs.mean(axis=0, dtype=np.float64), _LEAST_BELIEF)
    return np.asarray(beliefs / means, np.float32)


def lexicon_beliefs(text: Text, classes: NDArray[np.uint16]) -> NDArray[np.float32]:
    """P(tag | word), from its class and from the classes of the words that are spelled like it."""
    shares = np.zeros((len(classes), text.tags), np.float32)
    shares[np.arange(len(classes)), classes] = 1
    size, spelling = text.spelling.held_out_log_odds(shares)
    odds = size + text.emphasis[:, None] * spelling + _OWN_CLASS_BONUS * shares
    return _beliefs(text, odds)


def spelling_beliefs(
    text: Text, emissions: NDArray[Any], with_own_tags: bool
) -> NDArray[np.float32]:
    """P(tag | word), from the tags of the words that are spelled like it, and perhaps its own."""
    shares = (emissions[:, : text.tags] / text.corpus.frequencies[:, None]).astype(np.float32)
    size, spelling = text.spelling.held_out_log_odds(shares)
    odds = size + spelling
    if with_own_tags:
        odds = odds + _OWN_CLASS_BONUS * shares
    return _beliefs(text, odds)


def _beliefs(text: Text, log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    beliefs = np.zeros((len(odds), text.width), np.float32)
    beliefs[:, : text.tags] = odds / odds.sum(axis=1, keepdims=True) + _LEAST_BELIEF
    return beliefs
