"""Scores of a topic model on held-out documents: perplexity, coherence and accuracy."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Part
from unsupnlp.formats.columns import Lists
from unsupnlp.topics.estimators import (
    Proportions,
    Tokens,
    completion,
    empirical,
    left_to_right,
    prior_draws,
)
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.summary import TOP_WORDS, likeliest_words
from unsupnlp.training import Step

_GIBBS_ESTIMATORS = {"completion_perplexity": completion, "left_to_right_perplexity": left_to_right}
_EMPIRICAL = "empirical_perplexity_biased"
ESTIMATORS = (*_GIBBS_ESTIMATORS, _EMPIRICAL)
# Drawing from the prior takes longer than scoring a short document, so documents take turns at so
# many sets of draws. With only one, its luck would be that of every document.
_SETS_OF_DRAWS = 16
# On shorter documents, threads mostly wait for the interpreter's lock. Tuned on news, on two cores.
_LEAST_LENGTH_FOR_THREADS = 50
_RIDGE_PENALTY = 0.1


class Evaluation:
    """Takes held-out documents a batch at a time. Words that the model lacks are left out.

    It counts the `documents`, their `tokens` that the model has, and the `unknown` ones.
    """

    def __init__(self, model: TopicModel, estimators: Sequence[str] = ESTIMATORS) -> None:
        self.model = model
        self.documents = 0
        self.tokens = 0
        self.unknown = 0
        self._log_likelihoods = dict.fromkeys(estimators, 0.0)
        self._prior_draws: list[Proportions] = []
        self._documents_with_words = 0
        self._second_half_tokens = 0
        self._top_words = list(likeliest_words(model.counts))
        # By topic, the documents that have each pair of its top words.
        self._cooccurrences = np.zeros((len(self._top_words), TOP_WORDS, TOP_WORDS))

    def add(self, documents: Lists, step: Step) -> None:
        """Score a batch. The results do not depend on how documents are put in batches."""
        part = self.model.encoded(documents)
        lengths = np.diff(part.offsets)
        with_words = np.flatnonzero(lengths).tolist()
        first = self.documents
        if _EMPIRICAL in self._log_likelihoods:
            for turn in range(len(self._prior_draws), min(first + len(lengths), _SETS_OF_DRAWS)):
                self._prior_draws.append(prior_draws(self.model, step.random(0, turn)))

        def estimates(number: int) -> dict[str, float]:
            tokens = part.tokens[part.offsets[number] : part.offsets[number + 1]]
            return self._estimates(tokens, first + number, step)

        are_long = len(part.tokens) >= _LEAST_LENGTH_FOR_THREADS * len(with_words)
        for values in step.map(estimates, with_words) if are_long else map(estimates, with_words):
            for name, value in values.items():
                self._log_likelihoods[name] += value
        self.documents += len(documents)
        self.tokens += len(part.tokens)
        self.unknown += len(documents.values) - len(part.tokens)
        self._documents_with_words += len(with_words)
        self._second_half_tokens += int((lengths - lengths // 2).sum())
        self._count_cooccurrences(part)

    def perplexities(self) -> dict[str, float]:
        """The perplexity by each estimator, over the tokens that it predicts."""
        perplexities = {}
        for name, log_likelihood in self._log_likelihoods.items():
            tokens = self._second_half_tokens if name == "completion_perplexity" else self.tokens
            perplexities[name] = float(np.exp(-log_likelihood / tokens))
        return perplexities

    def npmi(self) -> float:
        """The topics' mean coherence: the normalised pointwise mutual information of top words.

        For two words, that is -1 if they never share a document, and 1 if they always do.
        """
        by_topic = []
        probabilities = self._cooccurrences / self._documents_with_words
        for joint, words in zip(probabilities, self._top_words, strict=True):
            pairs = itertools.combinations(range(len(words)), 2)
            values = [_npmi(joint[i, j], joint[i, i], joint[j, j]) for i, j in pairs]
            if values:
                by_topic.append(float(np.mean(values)))
        return float(np.mean(by_topic or [0]))

    def _estimates(self, tokens: Tokens, number: int, step: Step) -> dict[str, float]:
        """By estimator, the log-likelihood of the document that has this number in the text."""
        random = step.random(number)
        found = {
            name: estimator(self.model, tokens, random)
            for name, estimator in _GIBBS_ESTIMATORS.items()
            if name in self._log_likelihoods
        }
        if _EMPIRICAL in self._log_likelihoods:
            draws = self._prior_draws[number % _SETS_OF_DRAWS]
            found[_EMPIRICAL] = empirical(self.model, tokens, draws)
        return found

    def _count_cooccurrences(self, part: Part) -> None:
        lengths = np.diff(part.offsets)
        order = np.argsort(part.tokens)
        tokens, documents = part.tokens[order], np.arange(len(lengths)).repeat(lengths)[order]
        for counts, words in zip(self._cooccurrences, self._top_words, strict=True):
            has_word = np.zeros((TOP_WORDS, len(lengths)))
            bounds = np.searchsorted(tokens, np.array([words, words + 1], tokens.dtype))
            for row, start, stop in zip(has_word, *bounds, strict=False):
                row[documents[start:stop]] = 1
            counts += has_word @ has_word.T


def _npmi(both: float, one: float, other: float) -> float:
    if both == 0:
        return -1
    if both == 1:  # two words that are in every document say nothing of each other
        return 0
    return float(np.log(both / (one * other)) / -np.log(both))


def accuracies(proportions: NDArray[np.float64], labels: Sequence[str]) -> dict[str, float]:
    """How often documents' labels are predicted from their proportions, in percent.

    `accuracy` is that of ridge regression on the proportions' square roots, with each document
    left out in turn. `majority_accuracy` is that of always giving the commonest label.
    """
    from scipy import sparse  # slow to import, and the other scores do without it

    _, numbers = np.unique(np.array(labels, object), return_inverse=True)
    targets = sparse.eye_array(numbers.max() + 1, format="csr")[numbers]
    features = np.column_stack([np.sqrt(proportions), np.ones(len(numbers))])
    gram = features.T @ features + _RIDGE_PENALTY * np.eye(features.shape[1])
    solved = np.linalg.solve(gram, features.T).T
    weights = targets.T @ solved
    leverages = (features * solved).sum(axis=1)
    correct = 0
    for row, leverage, number in zip(features, leverages, numbers, strict=True):
        scores = weights @ row
        scores[number] -= leverage  # what its own label gave it
        correct += scores.argmax() == number
    commonest = np.bincount(numbers).max()
    return {
        "accuracy": 100 * correct / len(numbers),
        "majority_accuracy": 100 * commonest / len(numbers),
    }
