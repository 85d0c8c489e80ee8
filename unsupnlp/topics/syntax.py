"""HMM-LDA, started from word classes. `_ext/topics/syntax.pyx` has the model.

The *common* words are those that make up half the text, but for any that come in bursts. A class is
*closed* if most of its tokens are of common words. A word starts among the topics if it is neither
common nor in a closed class. One that is both never has a topic, and nor does punctuation: in
"of it", nothing else tells "it" from a noun.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.shared.labels import recount
from unsupnlp._ext.topics.lda import TopicSampler
from unsupnlp._ext.topics.syntax import SyntaxSampler
from unsupnlp.corpus import Corpus
from unsupnlp.spool import Spool, chunks
from unsupnlp.tagging.word_stages import word_classes
from unsupnlp.topics.options import DEFAULT_CLASSES, Options, suited_to
from unsupnlp.topics.priors import Multinomials, Priors
from unsupnlp.topics.stage import GibbsStage
from unsupnlp.topics.state import GibbsState, TopicState
from unsupnlp.topics.vocabulary import Bags, has_letters
from unsupnlp.training import Measures, Step

# The pseudo-counts of a transition between states, and of a word in a class.
TRANSITION_PRIOR = 0.1
EMISSION_PRIOR = 0.001
# A word comes in bursts if it is in at most this share of the documents that chance would give it.
_BURSTY_DISPERSION = 0.5
# In a few lines, half the text is words that are seen twice. They are no function words.
_LEAST_COMMON_COUNT = 5


@dataclass(frozen=True, eq=False)
class SyntaxState(GibbsState):
    classes: int
    transitions: NDArray[np.int32]
    """Counts from state to state: the classes, the topics' state, a document's edge, padding."""
    emissions: NDArray[np.int32]
    """Counts by word and class."""
    topical: NDArray[np.bool_]
    """For each word, whether it may have a topic."""


class SyntaxStage(GibbsStage[SyntaxState]):
    """Draws a class or a topic for each token, with all parameters integrated out."""

    name = "syntax"

    def __init__(self, corpus: Corpus, options: Options, topics: int) -> None:
        super().__init__(corpus, options, topics)
        self._classes = options.classes or suited_to(corpus.size, DEFAULT_CLASSES)

    def start(self, below: TopicState | None, step: Step) -> SyntaxState:
        corpus = self.corpus
        classes = word_classes(corpus, self._classes)
        is_common = _common_words(corpus)
        is_closed = _closed_classes(corpus, classes, is_common)[classes]
        is_word = np.array([has_letters(word) for word in corpus.words])
        topical = is_word & ~(is_closed & is_common)
        starts_topical = is_word & ~is_closed & ~is_common

        topic_labels = self._first_labels(below, step)
        labels = Spool(np.uint16)
        for tokens, topics in zip(chunks(corpus.spool), chunks(topic_labels), strict=True):
            labels.append(np.where(starts_topical[tokens], topics, self._topics + classes[tokens]))
        return self.state_of(self._first_priors(below), labels, topical)

    def state_of(self, priors: Priors, labels: Spool, topical: NDArray[np.bool_]) -> SyntaxState:
        """The state that has these labels, and all the counts that follow from them."""
        topic_state, edge = self._classes, self._classes + 1
        width = padded_width(self._classes + 2)
        transitions = np.zeros((width, width), np.int32)
        emissions = np.zeros((len(self.corpus.words), width), np.int32)
        for span, tokens, offsets in self.corpus.parts():
            part = labels[span]
            states = np.where(part < self._topics, topic_state, part - self._topics)
            recount(edge, tokens, offsets, None, states.astype(np.uint16), transitions, emissions)
        emissions[:, topic_state] = 0
        counts = self._counted(labels)
        return SyntaxState(priors, labels, counts, self._classes, transitions, emissions, topical)

    def iterate(self, state: SyntaxState, step: Step) -> tuple[SyntaxState, Measures]:
        state, measures = self._after_sweep(self._swept(state, step), step)
        measures["log_likelihood"] += _hmm_log_evidence(state)
        measures["topical"] = float(state.counts.totals.sum() / self.corpus.size)
        return state, measures

    def _swept(self, state: SyntaxState, step: Step) -> SyntaxState:
        alpha, beta = state.priors.alpha, state.priors.beta
        counts = state.counts.copied()
        transitions = state.transitions.copy()
        emissions = state.emissions.copy()
        sampler = SyntaxSampler(
            TopicSampler(counts, alpha, beta, step.random(0)),
            state.classes,
            transitions,
            emissions,
            state.topical,
            transition_prior=TRANSITION_PRIOR,
            emission_prior=EMISSION_PRIOR,
            alpha_sum=alpha.sum(),
        )
        labels = self._drawn_by(sampler, state.labels, self.corpus)
        return replace(
            state, labels=labels, counts=counts, transitions=transitions, emissions=emissions
        )


def _hmm_log_evidence(state: SyntaxState) -> float:
    """The log probability of the sequence of states, and of the words that classes emit."""
    sizes = state.transitions.sum(axis=1)
    words = len(state.emissions)
    transitions = Multinomials.symmetric([state.transitions], sizes, state.classes + 2)
    emissions = Multinomials.symmetric([state.emissions], sizes[: state.classes], words)
    return transitions.log_evidence(TRANSITION_PRIOR) + emissions.log_evidence(EMISSION_PRIOR)


def _common_words(corpus: Corpus) -> NDArray[np.bool_]:
    """For each word, whether it is common."""
    tokens_of_commoner_words = corpus.frequencies.cumsum() - corpus.frequencies
    is_frequent = tokens_of_commoner_words < corpus.size / 2
    is_frequent &= corpus.frequencies >= _LEAST_COMMON_COUNT
    return np.asarray(is_frequent & (_dispersion(corpus) > _BURSTY_DISPERSION))


def _closed_classes(
    corpus: Corpus, classes: NDArray[np.uint16], is_common: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """For each class, whether it is closed."""
    tokens = np.bincount(classes, corpus.frequencies)
    common_tokens = np.bincount(classes, np.where(is_common, corpus.frequencies, 0))
    return 2 * common_tokens > tokens


def _dispersion(corpus: Corpus) -> NDArray[np.float64]:
    """For each word, the documents that have it, over those that would by chance alone."""
    sample = corpus.sample()
    documents, words = len(sample), len(corpus.words)
    bags = Bags.of(sample.part(slice(0, documents)))
    frequencies = np.bincount(bags.words, bags.counts, words)
    expected = -documents * np.expm1(-frequencies / documents)
    observed = np.bincount(bags.words, minlength=words)
    return np.asarray((observed + 1) / (expected + 1))
