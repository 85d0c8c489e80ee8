"""From the state that a ladder ends in to a `Tagger`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.spool import Spool
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.induced import InducedTagger
from unsupnlp.tagging.infinite import without_transient_tags
from unsupnlp.tagging.states import (
    BeamState,
    SamplerState,
    TaggerState,
    WordClasses,
)
from unsupnlp.tagging.text import Text, Weights
from unsupnlp.tagging.token_start import count_labels, flat_counts, labels_from
from unsupnlp.training import Step

_UNUSED_LOG_ODDS = -100


def final_counts(text: Text, state: TaggerState, step: Step) -> Counts:
    """The counts that the model would be made of, if training ended in this state."""
    if isinstance(state, WordClasses):
        counts = flat_counts(text, *count_labels(text, labels_from(text, state, step)))
        return replace(counts, beta=np.zeros(text.tags))
    counts = Counts.from_tables(text, state.counts)
    if isinstance(state, BeamState):
        return without_transient_tags(counts, step)
    if isinstance(state, SamplerState) and state.means is not None:
        return replace(counts, transitions=state.means.transitions, emissions=state.means.emissions)
    return counts


def decoded(text: Text, state: TaggerState, step: Step) -> Spool:
    """Each training token's likeliest tag, if training ended in this state."""
    weights, _ = final_counts(text, state, step).smoothed(step)
    return text.best_tags(weights, step)


def commonest_first(counts: Counts) -> NDArray[np.intp]:
    """The tags in the order in which the tagger numbers them."""
    sizes = counts.emissions[:, : counts.text.tags].sum(axis=0, dtype=np.float64)
    return np.argsort(-sizes, kind="stable")


def fitted_tagger(counts: Counts, weights: Weights, options: Mapping[str, Any]) -> InducedTagger:
    """The tagger with these weights. Tags are numbered from 0, the commonest."""
    text = counts.text
    sizes = counts.emissions[:, : text.tags].sum(axis=0, dtype=np.float64)
    order = commonest_first(counts)
    states = np.hstack([order, text.tags])
    shares = counts.emissions[:, order] / text.corpus.frequencies[:, None]
    new_word, by_spelling = text.spelling.log_odds(shares.astype(np.float32))
    # By Bayes's rule, P(word | tag) goes as P(tag | word) / P(tag). An unused tag stays so.
    is_used = sizes[order] >= 0.5
    new_word = np.where(is_used, new_word - np.log1p(sizes[order]), _UNUSED_LOG_ODDS)
    return InducedTagger(
        list(map(str, range(text.tags))),
        text.corpus.words,
        weights.transitions[np.ix_(states, states)],
        np.ascontiguousarray(weights.emissions[:, order] * weights.scale[order]),
        sizes[order].astype(np.float32),
        text.spelling.endings,
        text.spelling.values,
        by_spelling.max(axis=1, keepdims=True) - by_spelling,
        (new_word.max() - new_word).astype(np.float32),
        options["max_length"],
        options,
        {},
    )
