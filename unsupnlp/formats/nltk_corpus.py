"""`nltk:NAME`: a corpus that nltk has installed, such as `nltk:brown`."""

import importlib
import re
from collections.abc import Iterator
from typing import Any

from unsupnlp.errors import InputError
from unsupnlp.formats.sentence import BLANK, Sentence

PREFIX = "nltk:"


def read_nltk(name: str) -> Iterator[Sentence]:
    """The corpus's sentences, numbered from 1, with its tags as XPOS if it has any."""
    corpora = importlib.import_module("nltk.corpus")  # takes over a second
    corpus: Any = vars(corpora).get(name.removeprefix(PREFIX))
    if not issubclass(type(corpus), (corpora.LazyCorpusLoader, corpora.CorpusReader)):
        raise InputError(f"{name}: nltk has no corpus of that name")
    try:
        if hasattr(corpus, "tagged_sents"):
            for number, pairs in enumerate(corpus.tagged_sents(), 1):
                words = [word or BLANK for word, _ in pairs]
                tags = [tag or BLANK for _, tag in pairs]
                yield Sentence(number, {"FORM": words, "XPOS": tags}, "nltk")
        elif hasattr(corpus, "sents"):
            for number, words in enumerate(corpus.sents(), 1):
                yield Sentence(number, {"FORM": [word or BLANK for word in words]}, "nltk")
        else:
            raise InputError(f"{name}: this corpus is not divided into sentences")
    except LookupError as error:
        # The missing package may be another than the corpus, such as its sentence splitter.
        missing = re.search(r"nltk\.download\('([^']+)'\)", str(error))
        if not missing:
            raise
        raise InputError(
            f"{name}: nltk's data is not installed; run: python -m nltk.downloader {missing[1]}"
        ) from error
