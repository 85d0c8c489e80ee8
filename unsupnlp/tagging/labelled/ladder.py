"""Training a tagger from labels: word classes, the labels, and then its own tags of the text.

The tags that it gives the text are averaged over each word's tokens before it learns from them. So
what a word's contexts show in one place, or its spelling shares with others, is known everywhere.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Lists, Mask
from unsupnlp.tagging.encoded.embedding import Embedding
from unsupnlp.tagging.labelled import unlisted
from unsupnlp.tagging.labelled.classes import induce_lexicon
from unsupnlp.tagging.labelled.classifier import Classifier, Table, exact_factors, numbers_in
from unsupnlp.tagging.labelled.dictionary import Dictionary, allowed
from unsupnlp.tagging.labelled.fitting import Evidence, Fitter, labelled_evidence
from unsupnlp.tagging.labelled.labels import PERSON, Labels
from unsupnlp.tagging.labelled.learning import Course, Settings
from unsupnlp.tagging.labelled.lexicon import Lexicon
from unsupnlp.tagging.labelled.material import Material
from unsupnlp.tagging.labelled.model import TEMPLATES, TagModel, encoded
from unsupnlp.tagging.options import MAX_TAGS
from unsupnlp.training import Measures, Plan, Run

log = logging.getLogger(__name__)

# These were tuned on the corpora of docs/labelled.md.
_PROJECTED = Settings(rate=0.1, dropout=0.4, first_square=1, passes=12)
_PERSON = Settings(rate=0.2, dropout=0.55, first_square=0.5, passes=30, slows=True)
_DICTIONARY = Settings(rate=0.1, dropout=0.5, first_square=0.5, passes=8)
_OWN = Settings(rate=0.1, dropout=0.6, first_square=1, passes=6)
_MOST_TOKENS_OF_LISTED_WORD = 10
_SHARPENING = 2
_BALANCE = 1.5
_MOST_LABELS_FOR_SELF_TRAINING = 30_000
_FOLDS = 4
_PASSES_OF_A_FOLD = 8
_UNKNOWN_TAG = "X"

PARTS = ("classes", "first-tags", "second-tags")
"""The ladders before the last, whose checkpoints go beside its own."""


def train_tags(
    material: Material, plan: Plan, passes: int | None, run: Run, identity: Mapping[str, Any]
) -> TagModel:
    labels = material.labels[material.labels.words.counts(material.labels.has_tag) > 0]
    names = _names(labels, material.dictionary)
    by_person = labels.has_tag & (labels.tag_weights == PERSON)
    dictionary = material.dictionary
    if dictionary.entries:
        pairs = labels.words.values[by_person].strings(), labels.tags[by_person].strings()
        dictionary = dictionary.widened(*pairs)
    embedding = material.embedding(run.threads)
    classes_run, *runs = run.in_parts(*PARTS)
    lexicon = induce_lexicon(material.corpus, plan, classes_run, identity)
    courses = [Course(each, identity, passes) for each in runs]
    teaches_itself = np.count_nonzero(by_person) <= _MOST_LABELS_FOR_SELF_TRAINING
    sample = material.sample() if teaches_itself else Lists.of([])
    trainer = _Trainer(lexicon, names, dictionary, labels, sample, material.gold, embedding)
    return TagModel(lexicon, trainer.trained(courses).pruned(), dictionary, embedding)


def held_out_tags(model: TagModel, labels: Labels, run: Run) -> NDArray[np.intp]:
    """Each word's tag by a tagger that has not seen its sentence, and so errs as on new text."""
    tokens = encoded(model.lexicon.tokens(labels.words), labels.words, model.embedding)
    count = len(model.names)
    given, found = numbers_in(model.names, labels.tags), np.zeros(len(tokens), np.intp)
    fitter = Fitter(model.names, tokens, TEMPLATES.keys(tokens), given >= 0, lambda _: {})
    folds = (np.arange(len(labels.words)) % _FOLDS).repeat(labels.words.lengths)
    course = Course(Run(run.seed, run.threads), {}, _PASSES_OF_A_FOLD)
    for fold in range(_FOLDS):
        seen = np.where(folds == fold, np.int32(-1), given)
        evidence = labelled_evidence(
            "held-out tags", seen, labels.tag_weights, count, [_PERSON] * 2
        )
        unknown = np.full(len(tokens), count, np.int32)
        posteriors = fitter.posteriors(fitter.fit(evidence, course), unknown, exact_factors(count))
        found[folds == fold] = posteriors[folds == fold].argmax(axis=1)
    return found


def balanced(posteriors: Table, counts: NDArray[np.intp]) -> Table:
    """Moved towards the tags' shares in `counts`. Else common tags grow as it teaches itself."""
    expected = counts.sum() * posteriors.mean(axis=0, dtype=np.float64)
    odds = posteriors * (((counts + 1) / (expected + 1)) ** _BALANCE).astype(np.float32)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _names(labels: Labels, dictionary: Dictionary) -> list[str]:
    names = sorted(dictionary.names.union(labels.tags[labels.has_tag].distinct()[0]))
    if len(names) > MAX_TAGS:
        raise InputError(f"there are {len(names):,} tags to learn; the limit is {MAX_TAGS}")
    if not names:
        log.warning("no labelled word has a UPOS, so each word gets %s", _UNKNOWN_TAG)
    return names or [_UNKNOWN_TAG]


@dataclass
class _Trainer:
    """Its tokens are those of the labelled sentences, and then those of the sample of text."""

    lexicon: Lexicon
    names: list[str]
    dictionary: Dictionary
    labels: Labels
    sample: Lists
    gold: Labels | None
    embedding: Embedding | None

    def __post_init__(self) -> None:
        labels = Labels.concatenated([self.labels, Labels.none(self.sample)])
        self._words, self._types = labels.words.values.distinct()
        tokens = self.lexicon.of_numbered(self._words, self._types, labels.words.offsets)
        self._tokens = encoded(tokens, labels.words, self.embedding)
        self._in_sample = np.arange(len(self._tokens)) >= len(self.labels.tags)
        self._listed = self.dictionary.listed(self._words, self.names, self.lexicon)
        self._given = numbers_in(self.names, labels.tags)
        self._projected, self._person = labelled_evidence(
            "tags", self._given, labels.tag_weights, len(self.names), (_PROJECTED, _PERSON)
        )
        keys, by_person = TEMPLATES.keys(self._tokens), self._person.strengths > 0
        self._fitter = Fitter(self.names, self._tokens, keys, by_person, self._score)

    def trained(self, courses: Sequence[Course]) -> Classifier:
        if not len(self.labels.tags) and self.dictionary.entries:
            return self._from_dictionary(courses)
        evidence = [self._projected, self._person]
        if self.dictionary.entries:
            evidence.insert(1, self._of_dictionary())
        if not len(self.sample):
            return self._fitter.fit(evidence, courses[-1])
        classifier = self._fitter.fit(evidence, courses[0])
        # Projected tags cover the text, so one round is enough for them.
        for course in courses[-1:] if self._projected.strengths.any() else courses[1:]:
            classifier = self._fitter.fit([self._of_own_tags(classifier), self._person], course)
        return classifier

    def _score(self, classifier: Classifier) -> Measures:
        if self.gold is None:
            return {}
        model = TagModel(self.lexicon, classifier, self.dictionary, self.embedding)
        _, tags, _ = model.best(self.gold.words)
        is_right = tags == numbers_in(self.names, self.gold.tags)
        return {"score": 100 * int(np.sum(is_right)) / int(self.gold.has_tag.sum() or 1)}

    def _frequencies(self) -> NDArray[np.int64]:
        """For each token, its word's tokens in the sample."""
        counts = np.bincount(self._types[self._in_sample], minlength=len(self._words))
        return np.asarray(counts[self._types].clip(1))

    def _is_listed(self) -> Mask:
        return np.asarray(self._listed.any(axis=1))[self._types]

    def _of_dictionary(self) -> Evidence:
        shares = np.minimum(1, _MOST_TOKENS_OF_LISTED_WORD / self._frequencies())
        strengths = (shares * self._is_listed() * self._in_sample).astype(np.float32)
        return Evidence("dictionary", self._types, allowed(self._listed), strengths, _DICTIONARY)

    def _word_means(self, posteriors: Table) -> tuple[NDArray[np.int32], Table]:
        """Each token's word, and the mean of each word's posteriors."""
        tokens = self._tokens
        _, words = np.unique(tokens["word"] + tokens["shape"], return_inverse=True)
        members = sparse.csr_array(
            (np.ones(len(words), np.float32), (words, np.arange(len(words))))
        )
        return words.astype(np.int32), members @ posteriors / members.sum(axis=1)[:, None]

    def _posteriors(self, classifier: Classifier) -> Table:
        """Given the dictionary and a person's tags."""
        factors = np.vstack([exact_factors(len(self.names)), allowed(self._listed)])
        by_word = np.int32(len(self.names) + 1) + self._types
        labels = np.where(self._person.strengths > 0, self._given, by_word)
        return self._fitter.posteriors(classifier, labels, factors)

    def _counts_in_whole_sentences(self) -> NDArray[np.intp]:
        """Of each tag. A person who tags only some words may well choose them by their tags."""
        whole = self.labels[self.labels.words.counts(~self.labels.has_tag) == 0]
        return np.bincount(numbers_in(self.names, whole.tags), minlength=len(self.names))

    def _of_own_tags(self, classifier: Classifier) -> Evidence:
        posteriors = self._posteriors(classifier)
        if not self._projected.strengths.any():
            posteriors = balanced(posteriors, self._counts_in_whole_sentences())
        words, means = self._word_means(posteriors)
        factors = (means / means.max(axis=1, keepdims=True)) ** _SHARPENING
        return Evidence("own tags", words, factors, self._in_sample.astype(np.float32), _OWN)

    def _from_dictionary(self, courses: Sequence[Course]) -> Classifier:
        """Unlisted words have tags that are drawn from a prior, and later from the model."""
        listed, is_listed = self._of_dictionary(), self._is_listed()
        if not is_listed.any():
            raise InputError("none of the dictionary's words is in the text")
        prior = unlisted.prior(self.names, self._tokens, self._listed)
        weights = (~is_listed / self._frequencies()).astype(np.float32)
        random = np.random.default_rng(courses[0].run.seed)
        drawn = len(listed.factors) + unlisted.drawn(np.tile(prior, (len(weights), 1)), random)
        first = replace(
            listed,
            labels=np.where(is_listed, listed.labels, drawn),
            factors=np.vstack([listed.factors, exact_factors(len(self.names))]),
            strengths=listed.strengths + np.float32(unlisted.PRIOR_STRENGTH) * weights,
        )
        classifier = self._fitter.fit([first], courses[0])
        for course in courses[1:]:
            posteriors = self._posteriors(classifier)
            words, means = self._word_means(posteriors)
            odds = np.where(is_listed[:, None], posteriors, posteriors * means[words])
            odds[~is_listed] *= unlisted.balance(odds[~is_listed], weights[~is_listed], prior)
            strengths = np.where(is_listed, listed.strengths, np.float32(unlisted.OWN_STRENGTH))
            factors = exact_factors(len(self.names))
            own = Evidence("own tags", unlisted.drawn(odds, random), factors, strengths, _OWN)
            classifier = self._fitter.fit([own], course)
        return classifier
