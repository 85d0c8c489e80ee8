"""`nltk:NAME`: a corpus that nltk has installed, such as `nltk:brown`."""

import importlib
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.nltk_objects import tree_line
from unsupnlp.formats.penn import read_penn
from unsupnlp.formats.sentence import BLANK, Sentence
from unsupnlp.formats.sources import Items

PREFIX = "nltk:"


def format_of(name: str) -> str:
    """`penn` for a corpus of trees, and else `nltk`."""
    with _opened(name) as corpus:
        return "penn" if _has_trees(corpus) else "nltk"


def read_nltk(name: str, keep_functions: bool = False) -> Iterator[Batch]:
    """The corpus's sentences, with its tags as XPOS, and its phrases or heads if it has any."""
    with _opened(name) as corpus:
        if not _has_trees(corpus):
            sentences = (
                Sentence(columns, "nltk", file=file)
                for file in corpus.fileids()
                for columns in _columns(corpus, file)
            )
            yield from Items(sentences, name).batches()
            return
        for file in corpus.fileids():
            trees = map(tree_line, corpus.parsed_sents(file))
            for batch in read_penn(Lines.of(trees, name=f"{name}/{file}"), keep_functions):
                yield batch.replaced(file=file)


@contextmanager
def _opened(name: str) -> Iterator[Any]:
    corpora = importlib.import_module("nltk.corpus")  # takes over a second
    corpus: Any = vars(corpora).get(name.removeprefix(PREFIX))
    if not issubclass(type(corpus), (corpora.LazyCorpusLoader, corpora.CorpusReader)):
        raise InputError(f"{name}: nltk has no corpus of that name")
    try:
        if not hasattr(corpus, "sents"):  # which also loads it
            raise InputError(f"{name}: this corpus is not divided into sentences")
        yield corpus
    except LookupError as error:
        # The missing package may be another than the corpus, such as its sentence splitter.
        missing = re.search(r"nltk\.download\('([^']+)'\)", str(error))
        if not missing:
            raise
        raise InputError(
            f"{name}: nltk's data is not installed; run: python -m nltk.downloader {missing[1]}"
        ) from error
    except ValueError as error:
        raise InputError(f"{name}: nltk cannot read it: {error}") from error


def _readers() -> Any:
    return importlib.import_module("nltk.corpus.reader")


def _has_trees(corpus: Any) -> bool:
    """Alpino's are left out: their leaves are not in the order of the sentence."""
    readers = _readers()
    kinds = readers.BracketParseCorpusReader, readers.SinicaTreebankCorpusReader
    return isinstance(corpus, kinds) and not isinstance(corpus, readers.AlpinoCorpusReader)


def _columns(corpus: Any, file: str) -> Iterator[dict[str, Sequence[str]]]:
    if isinstance(corpus, _readers().DependencyCorpusReader):
        with warnings.catch_warnings(action="ignore"):  # of a root that is not labelled ROOT
            graphs = corpus.parsed_sents(file)
        yield from map(_dependency_columns, graphs)
    elif hasattr(corpus, "tagged_sents"):
        for pairs in corpus.tagged_sents(file):
            words, tags = ([pair[n] or BLANK for pair in pairs] for n in (0, 1))
            yield {"FORM": words, "XPOS": tags}
    else:
        for words in corpus.sents(file):
            yield {"FORM": [word or BLANK for word in words]}


def _dependency_columns(graph: Any) -> dict[str, Sequence[str]]:
    nodes = [node for _, node in sorted(graph.nodes.items()) if node["word"] is not None]
    keys = {"FORM": "word", "XPOS": "tag", "HEAD": "head", "DEPREL": "rel"}
    return {name: [str(node[key]) or BLANK for node in nodes] for name, key in keys.items()}
