"""What a user may give as data: a path, or an iterable of texts, token lists or sentences."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeGuard

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch, batches_of
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.nltk_objects import is_tagged, is_tree, tagged_sentence, tree_line
from unsupnlp.formats.sentence import Sentence

Path = str | os.PathLike[str]
Data = Path | Iterable[str] | Iterable[Sequence[str]] | Iterable[Sentence]

_TOKENS_AT_A_TIME = 1 << 16
_SENTENCES_AT_A_TIME = 4000


def is_path(data: object) -> TypeGuard[Path]:
    return isinstance(data, str | os.PathLike)


def path_of(data: object) -> str | None:
    """The file or folder that some data is read from, if there is one."""
    if is_path(data):
        return os.fspath(data)
    name = getattr(data, "path", None) or (
        hasattr(data, "readline") and getattr(data, "name", None)
    )
    return name if isinstance(name, str) else None


def read_again_error(name: str) -> InputError:
    return InputError(f"{name}: it has been read already, and can be read only once")


class Items:
    """A user's iterable, whose `first` item can be seen before it is read.

    With `replay`, the items are kept in memory, unless they can be indexed: any other iterable may
    give them only once, as a progress bar around a generator does. nltk's trees become Penn lines.
    """

    def __init__(self, data: Any, name: str, replay: bool = False) -> None:
        data = [data] if isinstance(data, Sentence) or is_tree(data) else data
        is_table = hasattr(data, "columns")
        if is_table or isinstance(data, Mapping | bytes) or not hasattr(data, "__iter__"):
            raise TypeError(
                f"{name} is a {type(data).__name__}; give a path, or an iterable of texts, "
                "lists of words or sentences" + ", such as one of its columns" * is_table
            )
        data = list(data) if replay and not hasattr(data, "__getitem__") else data
        self.name = name
        self._data: Iterable[Any] = data
        self._rest: Iterator[Any] | None = self._pass()
        self._head = list(itertools.islice(self._rest, 1))

    @property
    def first(self) -> Any:
        """None if there is no item."""
        return next(iter(self._head), None)

    @property
    def is_once(self) -> bool:
        return isinstance(self._data, Iterator)

    def __iter__(self) -> Iterator[Any]:
        rest, self._rest = self._rest, None
        if rest is not None:
            return itertools.chain(self._head, rest)
        if self.is_once:
            raise read_again_error(self.name)
        return self._pass()

    def _pass(self) -> Iterator[Any]:
        return (tree_line(item) if is_tree(item) else item for item in self._data)

    def all_of(self, kind: type | tuple[type, ...], what: str) -> Iterator[Any]:
        """The items, each of which must be of this kind."""
        for number, item in enumerate(self, 1):
            if not isinstance(item, kind):
                raise TypeError(f"{self.name}: item {number} is {item!r:.80}, and not {what}")
            yield item

    def batches(self) -> Iterator[Batch]:
        """For items that are not texts."""
        if isinstance(self.first, Sentence):
            return self._of_sentences(self.all_of(Sentence, "a Sentence, as the first is"))
        if is_tagged(self.first):
            return self._of_sentences(map(tagged_sentence, self.all_of(Iterable, "a sentence")))
        return self._of_token_lists()

    def _of_sentences(self, sentences: Iterator[Sentence]) -> Iterator[Batch]:
        line = 1
        while some := list(itertools.islice(sentences, _SENTENCES_AT_A_TIME)):
            yield from batches_of(some, line)
            line += len(some)

    def _of_token_lists(self) -> Iterator[Batch]:
        line = 1
        for words in in_batches(self.all_of(Iterable, "a text, a list of words or a Sentence")):
            yield Batch.of_words(words, line).replaced(is_from_python=True)
            line += len(words)


def in_batches(lists: Iterable[Iterable[str]]) -> Iterator[Lists]:
    """Lists of strings as columns, some at a time."""
    waiting: list[Sequence[str]] = []
    size = 0
    for own in lists:
        waiting.append(own if isinstance(own, str | tuple) else list(own))
        size += 1 + len(waiting[-1])
        if size >= _TOKENS_AT_A_TIME:
            yield Lists.of(waiting)
            waiting, size = [], 0
    if waiting:
        yield Lists.of(waiting)
