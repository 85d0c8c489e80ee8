"""What gives tokens their tags: a lexicon, a classifier over it, and any dictionary."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus.punctuation import is_punctuation
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.tagging.encoded.embedding import Embedding
from unsupnlp.tagging.labelled.classifier import Classifier, Table, exact_factors, numbers_in
from unsupnlp.tagging.labelled.dictionary import Dictionary, allowed
from unsupnlp.tagging.labelled.features import Templates, Tokens
from unsupnlp.tagging.labelled.lexicon import CLASSES, Lexicon

TEMPLATES = Templates(
    "tags",
    [
        *("", "word", "shape", "length", "word shape", "shape shape@-1", "shape shape@1"),
        *("suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
        *("prefix1", "prefix2", "prefix3", "prefix4", "prefix5"),
        *CLASSES,
        *("class2 suffix1", "class2 suffix2", "class2 shape", "class1 class3"),
        *("case shape", "ending", "takes", "stem", "stem_class", "tail_class"),
        *(
            "prefix1 length",
            "suffix1 length",
            "suffix3 shape",
            "stem_class ending",
            "ending class1",
        ),
        *("suffix1 suffix1@-1", "suffix1 suffix1@1", "suffix1@-1", "prefix1@1"),
        *("word@-1", "word@1", "word@-2", "word@2", "word word@-1", "word word@1"),
        *("suffix2@-1", "suffix2@1", "class2@-1", "class2@1", "class5@-1", "class5@1"),
        *("class3@-2", "class3@2", "class3 class3@-1", "class3 class3@1"),
        *("word class4@-1", "word class4@1", "class2@-1 class2@1"),
    ],
)
_TAGS_OF_MARKS = "PUNCT", "SYM", "PART", "X"
_READ_AS_WORDS = frozenset("%‰٪％&＆#@§*/_-‐–")


def _is_mark(word: str) -> bool:
    """Such as a quote, which is no noun or verb even if the labels have none of its kind."""
    return not word.isalnum() and is_punctuation(word) and _READ_AS_WORDS.isdisjoint(word)


def encoded(tokens: Tokens, sentences: Lists, embedding: Embedding | None) -> Tokens:
    """The tokens of these sentences, with their vectors if there is an encoder."""
    return tokens if embedding is None else replace(tokens, encoded=embedding.vectors(sentences))


@dataclass(frozen=True, eq=False)
class TagModel:
    lexicon: Lexicon
    classifier: Classifier
    dictionary: Dictionary
    embedding: Embedding | None = None

    @property
    def names(self) -> list[str]:
        return self.classifier.names

    def best(
        self, sentences: Lists, known: Column | None = None
    ) -> tuple[Tokens, NDArray[np.intp], Table]:
        """The tokens, each one's likeliest tag, and its posterior, given any `known` tags."""
        words, numbers = sentences.values.distinct()
        tokens = self.lexicon.of_numbered(words, numbers, sentences.offsets)
        tokens = encoded(tokens, sentences, self.embedding)
        count = len(self.names)
        labels, factors = np.full(len(tokens), count, np.int32), exact_factors(count)
        if "PUNCT" in self.names:
            labels[np.array(list(map(_is_mark, words)), bool)[numbers]] = len(factors)
            factors = np.vstack([factors, np.isin(self.names, _TAGS_OF_MARKS)])
        if self.dictionary.entries:
            listed = self.dictionary.listed(words, self.names, self.lexicon)
            is_listed = np.asarray(listed.any(axis=1))[numbers]
            labels = np.where(is_listed, np.int32(len(factors)) + numbers, labels)
            factors = np.vstack([factors, allowed(listed)])
        if known is not None:
            given = numbers_in(self.names, known)
            labels = np.where(given >= 0, given, labels)
        return tokens, *self.classifier.best(tokens, TEMPLATES.keys(tokens), labels, factors)
