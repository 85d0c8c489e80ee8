"""`nltk:NAME`: a corpus that nltk has installed, such as `nltk:brown`."""

import importlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.sentence import BLANK, Sentence
from unsupnlp.formats.sources import Items

PREFIX = "nltk:"


def read_nltk(name: str) -> Iterator[Batch]:
    """The corpus's sentences, numbered from 1, with its tags as XPOS if it has any."""
    corpora = importlib.import_module("nltk.corpus")  # takes over a second
    corpus: Any = vars(corpora).get(name.removeprefix(PREFIX))
    if not issubclass(type(corpus), (corpora.LazyCorpusLoader, corpora.CorpusReader)):
        raise InputError(f"{name}: nltk has no corpus of that name")
    try:
        if not hasattr(corpus, "sents"):
            raise InputError(f"{name}: this corpus is not divided into sentences")
        sentences = (Sentence(columns, "nltk", file=file) for file, columns in _columns(corpus))
        yield from Items(sentences, name).batches()
    except LookupError as error:
        # The missing package may be another than the corpus, such as its sentence splitter.
        missing = re.search(r"nltk\.download\('([^']+)'\)", str(error))
        if not missing:
            raise
        raise InputError(
            f"{name}: nltk's data is not installed; run: python -m nltk.downloader {missing[1]}"
        ) from error


def _columns(corpus: Any) -> Iterator[tuple[str, dict[str, Sequence[str]]]]:
    for file in corpus.fileids():
        if hasattr(corpus, "tagged_sents"):
            for pairs in corpus.tagged_sents(file):
                words, tags = ([pair[n] or BLANK for pair in pairs] for n in (0, 1))
                yield file, {"FORM": words, "XPOS": tags}
        else:
            for words in corpus.sents(file):
                yield file, {"FORM": [word or BLANK for word in words]}
