"""How well a topic model predicts held-out documents, and how well its topics hang together.

A document's likelihood sums over every choice of topics, so each of these is an estimate of it.
Wallach et al. (2009) compare them.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logsumexp

from unsupnlp.corpus import Part
from unsupnlp.topics.model import TOP_WORDS, Documents, TopicModel
from unsupnlp.topics.vocabulary import Bags
from unsupnlp.training import Step

Tokens = NDArray[np.int32]

SWEEPS = 200
SAMPLES = 20
REDRAWN = 50
PRIOR_SAMPLES = 1000
_WORDS_AT_A_TIME = 2000
_RIDGE = 0.1


def _log_likelihoods(
    model: TopicModel, tokens: Tokens, proportions: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Under each row of `proportions`."""
    words, counts = np.unique(tokens, return_counts=True)
    total = np.zeros(len(proportions))
    for start in range(0, len(words), _WORDS_AT_A_TIME):
        own = words[start : start + _WORDS_AT_A_TIME]
        chances = proportions @ model.table[own, : len(model.alpha)].T.astype(np.float64)
        chances += 0 if model.background is None else model.background[own]
        total += np.log(chances) @ counts[start : start + _WORDS_AT_A_TIME]
    return total


def completion(
    model: TopicModel, tokens: Tokens, random: np.random.Generator, sweeps: int = SWEEPS
) -> float:
    """The sum, over the second half's tokens, of ln P(token | the first half)."""
    proportions = model.mixtures().posterior_mean(tokens[: len(tokens) // 2], sweeps, random)
    return float(_log_likelihoods(model, tokens[len(tokens) // 2 :], proportions[None])[0])


def left_to_right(
    model: TopicModel, tokens: Tokens, random: np.random.Generator, samples: int = SAMPLES
) -> float:
    """The samples come one after another from one chain, as Buntine (2009) has it. The separate
    particles of Wallach et al. would stay biased, however many they were."""
    return float(np.log(model.mixtures().left_to_right(tokens, samples, REDRAWN, random)).sum())


def empirical(
    model: TopicModel, tokens: Tokens, random: np.random.Generator, samples: int = PRIOR_SAMPLES
) -> float:
    """By proportions drawn from the prior. Few fit a long document, so this comes out too low."""
    proportions = random.dirichlet(model.alpha, samples)
    return float(logsumexp(_log_likelihoods(model, tokens, proportions)) - np.log(samples))


ESTIMATORS = {
    "completion_perplexity": completion,
    "left_to_right_perplexity": left_to_right,
    "empirical_perplexity_biased": empirical,
}


@dataclass
class Evaluation:
    """Takes held-out documents a batch at a time. Words that the model lacks are left out."""

    model: TopicModel
    estimators: Sequence[str] = tuple(ESTIMATORS)
    documents: int = 0
    tokens: int = 0
    unknown: int = 0
    _sums: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._tops = list(self.model.top_words())
        self._meetings = np.zeros((len(self._tops), TOP_WORDS, TOP_WORDS))

    def add(self, documents: Documents, step: Step) -> None:
        part, first = self.model.encoded(documents), self.documents

        def estimates(number: int) -> dict[str, float]:
            tokens = part.tokens[part.offsets[number] : part.offsets[number + 1]]
            found = {"completed": float(len(tokens) - len(tokens) // 2)}
            for name in self.estimators:
                found[name] = ESTIMATORS[name](self.model, tokens, step.random(first + number))
            return found

        for found in step.map(estimates, np.flatnonzero(np.diff(part.offsets)).tolist()):
            self._sums.update(found)
        self.documents += len(documents)
        self.tokens += len(part.tokens)
        self.unknown += sum(map(len, documents)) - len(part.tokens)
        self._sums["with words"] += int(np.count_nonzero(np.diff(part.offsets)))
        self._meet(part)

    def _meet(self, part: Part) -> None:
        bags, shape = Bags.of(part), (len(part.offsets) - 1, len(self.model.words))
        present = sparse.csr_array(
            (np.ones(len(bags.words)), bags.words, bags.offsets), shape
        ).tocsc()
        for meetings, words in zip(self._meetings, self._tops, strict=True):
            meetings[: len(words), : len(words)] += (
                present[:, words].T @ present[:, words]
            ).toarray()

    def perplexities(self) -> dict[str, float]:
        sizes = {"completion_perplexity": self._sums["completed"]}
        return {
            name: float(np.exp(-self._sums[name] / sizes.get(name, self.tokens)))
            for name in self.estimators
        }

    def npmi(self) -> float:
        """Over each topic's pairs of top words: -1 if two never share a document, 1 if always."""
        by_topic = []
        for meetings, words in zip(
            self._meetings / self._sums["with words"], self._tops, strict=True
        ):
            pairs = itertools.combinations(range(len(words)), 2)
            if values := [_npmi(meetings[i, j], meetings[i, i], meetings[j, j]) for i, j in pairs]:
                by_topic.append(float(np.mean(values)))
        return float(np.mean(by_topic or [0]))


def _npmi(both: float, one: float, other: float) -> float:
    """Two words that are in every document say nothing of each other."""
    return float(np.log(both / (one * other)) / -np.log(both)) if 0 < both < 1 else both - 1


def accuracies(proportions: NDArray[np.float64], labels: Sequence[str]) -> dict[str, float]:
    """Of ridge regression on the proportions' square roots, with each document left out in turn,
    and of always giving the commonest label."""
    numbers = np.unique(np.array(labels, object), return_inverse=True)[1]
    targets = sparse.eye_array(numbers.max() + 1, format="csr")[numbers]
    features = np.column_stack([np.sqrt(proportions), np.ones(len(numbers))])
    solved = np.linalg.solve(
        features.T @ features + _RIDGE * np.eye(features.shape[1]), features.T
    ).T
    weights, right = targets.T @ solved, 0
    for own, leverage, number in zip(
        features, (features * solved).sum(axis=1), numbers, strict=True
    ):
        scores = weights @ own
        scores[number] -= leverage  # what its own label gave it
        right += scores.argmax() == number
    commonest = np.bincount(numbers).max()
    return {
        "accuracy": 100 * right / len(numbers),
        "majority_accuracy": 100 * commonest / len(numbers),
    }
