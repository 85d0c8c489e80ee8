"""Labels that seldom outlast translation, and what takes their place.

In most treebanks a possessive pronoun is a determiner, and a word such as `when` is a conjunction.
A compound that is translated as two words is a noun and its modifier. A name that has lost its
capital is a noun. A word that is spelled the same on both sides keeps its labels.
"""

import numpy as np

from unsupnlp.formats.columns import Lists, Mask
from unsupnlp.formats.links import Indices
from unsupnlp.projection.links import WordLinks
from unsupnlp.projection.passages import each_word
from unsupnlp.projection.source import RELATIONS, TAGS, Source, has_tag


def adapted_labels(source: Source, words: Lists, links: WordLinks) -> tuple[Indices, Indices]:
    """The tag and the relation that each link carries to the target's `words`."""
    sources, spellings = links.sources, source.words.values
    tags, relations = source.tags[sources], source.relations[sources]
    is_changed = ~spellings[sources].equals(words.values[links.targets])

    is_possessive = is_changed & has_tag(tags, "PRON") & source.is_possessive[sources]
    tags[is_possessive], relations[is_possessive] = TAGS.index("DET"), RELATIONS.index("det")

    is_conjunction = is_changed & _opens_a_clause(source)[sources]
    tags[is_conjunction], relations[is_conjunction] = TAGS.index("SCONJ"), RELATIONS.index("mark")

    is_noun = has_tag(tags, "NOUN", "PROPN")
    is_compound = is_changed & is_noun & (relations == RELATIONS.index("compound"))
    relations[is_compound] = RELATIONS.index("nmod")

    has_capitals = words.counts(each_word(str.istitle, words.values)).repeat(words.lengths) > 0
    is_lower = each_word(str.islower, words.values) & has_capitals
    has_lost_capital = is_lower[links.targets] & ~each_word(str.islower, spellings)[sources]
    tags[has_tag(tags, "PROPN") & has_lost_capital] = TAGS.index("NOUN")
    return tags, relations


def _opens_a_clause(source: Source) -> Mask:
    """Whether a word is an adverb before the subject of an adverbial clause that has no marker."""

    def attached_as(relation: str) -> Mask:
        return np.asarray((source.relations == RELATIONS.index(relation)) & (source.heads >= 0))

    words, subjects = np.arange(len(source.heads)), np.flatnonzero(attached_as("nsubj"))
    subject_places = np.full(len(words), -1)
    np.maximum.at(subject_places, source.heads[subjects], subjects)
    is_bare_clause = attached_as("advcl")
    is_bare_clause[source.heads[attached_as("mark")]] = False
    heads, is_adverb = source.heads.clip(0), has_tag(source.tags, "ADV") & attached_as("advmod")
    return np.asarray(is_adverb & is_bare_clause[heads] & (words < subject_places[heads]))
