"""The ladder above a tagger that has learned from text alone, and the tagger that it ends in."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import Lists
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.encoded.affine import Affine
from unsupnlp.tagging.encoded.embedding import Embedding
from unsupnlp.tagging.encoded.stages import (
    PSEUDO_TRANSITIONS,
    FineStates,
    Gaussians,
    Moments,
    Sample,
    StateStage,
    VectorStage,
    scatter_of,
)
from unsupnlp.tagging.encoded.tagger import EncodedTagger
from unsupnlp.tagging.encoded.trust import trusted_embedding
from unsupnlp.tagging.fitted import commonest_first, fitted_tagger
from unsupnlp.tagging.induced import InducedTagger
from unsupnlp.tagging.options import ENCODER_PART, Options
from unsupnlp.tagging.sample import spread_sample
from unsupnlp.tagging.spelling import fold_case
from unsupnlp.tagging.states import Score
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.token_start import as_base, spelling_beliefs
from unsupnlp.training import Measures, Run, Rung, Step, climb, identity_of

_MOST_WORDS = 100_000
_WORDS_WITHOUT_MORE_TEXT = 20_000  # a shorter INPUT is filled up from the unlabelled text
# These were tuned on the corpora of docs/tag.md.
_STATE_ITERATIONS = 10
_VECTOR_ITERATIONS = 15
_VECTOR_POWER = 0.4  # a vector knows its word and its neighbours, which the HMM counts too
_PSEUDO_EMISSIONS = 0.01
_MOST_PSEUDO_EMISSIONS = 0.25  # or `show` would list words that a tag never had


@dataclass(frozen=True)
class Gold:
    score: Score
    words: int
    """How many of the corpus's first words it covers."""


def train(
    below: InducedTagger,
    encoder: Encoder,
    corpus: Corpus,
    own_sentences: int,
    options: Options,
    run: Run,
    gold: Gold | None = None,
) -> InducedTagger:
    """A tagger with as many tags as `below`, or that one if the encoder cannot read the text.

    The first `own_sentences` of the corpus are those of INPUT.
    """
    sentences = _sample_of(corpus, own_sentences)
    embedding = trusted_embedding(encoder, sentences, run.threads)
    if embedding is None:
        return below
    embedding.remember(sentences, run.threads)
    text = Text(fold_case(Corpus.of_batches([sentences])), len(below.tags))
    sample = Sample(text, embedding.vectors(sentences), below.best_numbers(sentences)[0])
    scored = _start_of(corpus, 0 if gold is None else gold.words)
    embedding.remember(scored, run.threads)

    def evaluate(state: FineStates | Moments, step: Step) -> Measures:
        if gold is None or isinstance(state, FineStates):
            return {}
        tagger = _fitted(sample, state, embedding, below.options, step)
        return gold.score(tagger.best_numbers(scored)[0])

    ladder = [
        Rung(StateStage(sample), _STATE_ITERATIONS),
        Rung(VectorStage(sample), _VECTOR_ITERATIONS),
    ]
    identity = identity_of(
        options, text=corpus.digest(), sample=text.corpus.digest(), encoder=encoder.revision
    )
    own_run = dataclasses.replace(run.sequel(ENCODER_PART), chains=run.chains)
    state = climb(ladder, own_run, identity, None if gold is None else evaluate)
    with run.step() as step:
        return _fitted(sample, state, embedding, below.options, step)


def _sample_of(corpus: Corpus, own_sentences: int) -> Lists:
    own = spread_sample(corpus, _MOST_WORDS, range(own_sentences))
    room = _WORDS_WITHOUT_MORE_TEXT - len(own.values)
    return Lists.concatenated([own, spread_sample(corpus, room, range(own_sentences, len(corpus)))])


def _start_of(corpus: Corpus, words: int) -> Lists:
    """The sentences that have the corpus's first words."""
    return spread_sample(corpus, corpus.size, range(np.searchsorted(corpus.offsets, words)))


def _fitted(
    sample: Sample, state: Moments, embedding: Embedding, options: Mapping[str, Any], step: Step
) -> EncodedTagger:
    """A word's counts stand in for its mean vector, so a token needs only its own."""
    text, emissions = sample.text, state.emissions.astype(np.float32)
    base = as_base(spelling_beliefs(text, emissions, with_own_tags=False))
    base = base.clip(max=_MOST_PSEUDO_EMISSIONS / _PSEUDO_EMISSIONS)
    betas = np.full(text.tags, _PSEUDO_EMISSIONS)
    counts = Counts(text, state.transitions, emissions, base, PSEUDO_TRANSITIONS, betas)
    hmm = fitted_tagger(counts, counts.smoothed(step)[0], options)
    sums, sizes = state.sums[:, commonest_first(counts)], hmm.sizes.astype(np.float64)
    gaussians = Gaussians.fit(scatter_of(sample.vectors), sums, sizes)
    scores = Affine.of(_VECTOR_POWER * gaussians.weights, _VECTOR_POWER * gaussians.biases)
    return EncodedTagger.of(hmm, embedding, scores)
