"""Carries the source's arcs to the target words that stand for their ends (Hwa et al. 2005).

Of the target words that stand for one source word, the surest takes its place in the tree, and any
other that is beside it depends on that one. So arcs lead up the source's tree, and make no cycle.
"""

from dataclasses import dataclass

import numpy as np

from unsupnlp.formats.columns import Lists
from unsupnlp.formats.links import Indices
from unsupnlp.projection.links import Weights, best_in_groups
from unsupnlp.projection.source import RELATIONS, ROOT, UNKNOWN, Source, has_tag
from unsupnlp.projection.tags import Choice

_PARTICLE_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Arcs:
    """For each target word of a batch."""

    heads: Indices
    """Indices of words in the batch, or ROOT or UNKNOWN."""
    relations: Indices
    weights: Weights


def projected_arcs(source: Source, sentences: Lists, choice: Choice) -> Arcs:
    count = len(choice.sources)
    arcs = Arcs(np.full(count, UNKNOWN), np.full(count, UNKNOWN), np.zeros(count))
    linked = np.flatnonzero(choice.sources != UNKNOWN)
    leaders = linked[best_in_groups(choice.sources[linked], choice.weights[linked])]
    translations = np.full(len(source.heads), UNKNOWN)
    translations[choice.sources[leaders]] = leaders

    _attach_leaders(arcs, leaders, source, translations, choice)
    in_trees = linked[source.heads[choice.sources[linked]] != UNKNOWN]
    _attach_parts(arcs, in_trees, translations[choice.sources[in_trees]], choice)
    _attach_particles(arcs, in_trees[has_tag(choice.tags[in_trees], "VERB")], choice)
    _keep_within_sentences(arcs, sentences)
    return arcs


def _attach_leaders(
    arcs: Arcs, words: Indices, source: Source, translations: Indices, choice: Choice
) -> None:
    above, weights = source.heads[choice.sources[words]], choice.weights[words]
    heads = np.where(above >= 0, translations[above.clip(0)], above)
    arcs.heads[words], arcs.relations[words] = heads, choice.relations[words]
    arcs.weights[words] = weights * np.where(heads >= 0, choice.weights[heads.clip(0)], 1)


def _attach_parts(arcs: Arcs, words: Indices, leaders: Indices, choice: Choice) -> None:
    """The source cannot say what relation there is between two words that translate one."""
    is_part = (np.abs(words - leaders) == 1) & ~has_tag(choice.tags[words], "PUNCT")
    parts = words[is_part]
    arcs.heads[parts], arcs.weights[parts] = leaders[is_part], choice.weights[parts]


def _attach_particles(arcs: Arcs, verbs: Indices, choice: Choice) -> None:
    words = verbs[(verbs > 0) & choice.is_particle[verbs - 1]] - 1
    arcs.heads[words], arcs.relations[words] = words + 1, RELATIONS.index("aux")
    arcs.weights[words] = _PARTICLE_WEIGHT


def _keep_within_sentences(arcs: Arcs, sentences: Lists) -> None:
    """Where the sides' sentences differ, drop arcs between two, and all roots but the first."""
    owners = sentences.owners
    arcs.heads[(arcs.heads >= 0) & (owners[arcs.heads.clip(0)] != owners)] = UNKNOWN
    roots = np.flatnonzero(arcs.heads == ROOT)
    arcs.heads[roots[1:][np.diff(owners[roots]) == 0]] = UNKNOWN
    arcs.relations[arcs.heads == ROOT] = RELATIONS.index("root")
    arcs.relations[arcs.heads == UNKNOWN] = UNKNOWN
