"""Gives each target word the source word that it stands for, and that word's tag.

Single links are often wrong, so each is weighed against what all the links of the same target word
say, as in Yarowsky and Ngai (2001).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.corpus import lower_case, normal_form
from unsupnlp.corpus.punctuation import is_punctuation
from unsupnlp.formats.columns import Column, Mask
from unsupnlp.formats.links import Indices
from unsupnlp.projection.divergences import adapted_labels
from unsupnlp.projection.links import Weights, WordLinks, best_in_groups
from unsupnlp.projection.passages import Passages, each_word
from unsupnlp.projection.source import TAGS, UNKNOWN, Source, has_tag

# These were tuned on Wolof, Manx, German, Finnish and Turkish, with the corpora of docs/project.md.
_LEAST_WEIGHT = 0.5
_LEAST_LEFTOVER = 0.1
_COVERED_LOSS = 0.7
_AGREEMENT_POWER = 0.5
_PARTICLE_LEAST_FREQUENCY = 0.002
_PARTICLE_LEAST_COUNT = 50
_PARTICLE_MOST_SHARE = 0.2
_PARTICLE_BEFORE_VERBS = 0.35
_PARTICLE_WEIGHT = 0.2

_CONTENT_TAGS = "ADJ", "ADV", "NOUN", "NUM", "PROPN", "VERB"


@dataclass(frozen=True, eq=False)
class Candidates:
    """The links that may carry labels to a batch's target words, and the labels that they would."""

    links: WordLinks
    votes: Weights
    """A link's weight, less if a word that is higher in the source has the same target."""
    tags: Indices
    relations: Indices

    @classmethod
    def of(cls, source: Source, target: Passages, links: WordLinks) -> "Candidates":
        words = target.words
        is_mark = each_word(is_punctuation, source.words.values) | has_tag(source.tags, "PUNCT")
        is_target_mark = each_word(is_punctuation, words.values)
        links = links[is_mark[links.sources] == is_target_mark[links.targets]]
        return cls(links, _votes(source, links), *adapted_labels(source, words, links))


def _votes(source: Source, links: WordLinks) -> Weights:
    """One word for `in the house` or `prime minister` is a noun, whichever link is likeliest."""
    to_head = links.weights_between(source.heads[links.sources], links.targets)
    return links.weights * (1 - _COVERED_LOSS * to_head)


def _are_leftovers(candidates: Candidates) -> Mask:
    """For each link, whether it is the best that a content word has, however unlikely."""
    links = candidates.links
    is_best = np.zeros(len(links.weights), bool)
    is_best[best_in_groups(links.sources, links.weights)] = True
    is_content = has_tag(candidates.tags, *_CONTENT_TAGS)
    return is_best & is_content & (links.weights > _LEAST_LEFTOVER)


@dataclass(frozen=True, eq=False)
class Choice:
    """For each target word of a batch: its source word and what that carries, or UNKNOWN."""

    sources: Indices
    tags: Indices
    relations: Indices
    weights: Weights
    is_particle: Mask


class Lexicon:
    """What the links of the whole bitext say of each target word, in any case."""

    def __init__(self) -> None:
        self._numbering, self._tokens = Numbering(), 0
        # By word. The last column of `_votes` is for source words that have no tag.
        self._votes: NDArray[np.float64] = np.zeros((0, len(TAGS) + 1))
        self._counts, self._before_verbs = np.zeros(0), np.zeros(0)

    def _numbers(self, words: Column) -> NDArray[np.int32]:
        return self._numbering.number(words.mapped(lambda word: lower_case(normal_form(word))))

    def add(self, target: Passages, candidates: Candidates) -> None:
        """Sums go link by link, so they do not depend on where batches end."""
        sentences, targets = target.sentences.words, candidates.links.targets
        words = self._numbers(sentences.values)
        if len(self._numbering) > len(self._counts):
            more = len(self._numbering)
            self._votes = np.pad(self._votes, ((0, more), (0, 0)))
            self._counts = np.pad(self._counts, (0, more))
            self._before_verbs = np.pad(self._before_verbs, (0, more))
        linked = target.in_passages_with(targets)
        self._tokens += int(np.count_nonzero(linked))
        np.add.at(self._counts, words[linked], 1)
        np.add.at(self._votes, (words[targets], candidates.tags), candidates.votes)
        is_verb = has_tag(candidates.tags, "VERB") & (sentences.places[targets] > 0)
        np.add.at(self._before_verbs, words[targets[is_verb] - 1], candidates.votes[is_verb])

    def choose(self, target: Passages, candidates: Candidates) -> Choice:
        """For a batch that has been added."""
        links, spellings = candidates.links, target.sentences.columns["FORM"]
        words = self._numbers(spellings)
        most = self._votes[words].max(axis=1)
        agreement = self._votes[words[links.targets], candidates.tags] / most[links.targets]
        agreement **= _AGREEMENT_POWER
        best = best_in_groups(links.targets, candidates.votes * agreement)

        is_mark = each_word(is_punctuation, spellings)
        is_tagged = target.in_passages_with(links.targets[candidates.tags != UNKNOWN])
        is_particle = is_tagged & ~is_mark & self._are_particles(words, most)
        is_taken = (links.weights[best] > _LEAST_WEIGHT) | _are_leftovers(candidates)[best]
        best = best[is_taken & ~is_particle[links.targets[best]]]
        sources, tags, relations = np.full((3, len(words)), UNKNOWN)
        weights, chosen = np.zeros(len(words)), links.targets[best]
        sources[chosen], weights[chosen] = links.sources[best], (links.weights * agreement)[best]
        tags[chosen], relations[chosen] = candidates.tags[best], candidates.relations[best]

        is_bare_mark = is_tagged & is_mark & (sources == UNKNOWN)
        tags[is_bare_mark], weights[is_bare_mark] = TAGS.index("PUNCT"), 1
        tags[is_particle], weights[is_particle] = TAGS.index("AUX"), _PARTICLE_WEIGHT
        return Choice(sources, tags, relations, weights, is_particle)

    def _are_particles(self, words: NDArray[np.int32], most_votes: Weights) -> Mask:
        """A common word that translates nothing, and stands before verbs, marks tense or aspect."""
        counts = self._counts[words]
        is_common = counts >= max(_PARTICLE_LEAST_COUNT, _PARTICLE_LEAST_FREQUENCY * self._tokens)
        is_untranslated = most_votes < _PARTICLE_MOST_SHARE * counts
        is_before_verbs = self._before_verbs[words] > _PARTICLE_BEFORE_VERBS * counts
        return np.asarray(is_common & is_untranslated & is_before_verbs)
