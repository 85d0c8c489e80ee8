"""Any input as sentences: picks the reader, and says what it took plain text to be."""

import itertools
import logging
import os
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from unsupnlp.errors import InputError, option
from unsupnlp.formats import folders, nltk_corpus
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.input_file import DECIDING_LINES, InputFile
from unsupnlp.formats.json_records import with_records_as_json
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.places import Places
from unsupnlp.formats.reading import Field, Reading, as_field
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Items, is_path, path_of
from unsupnlp.formats.splitting import Splitter, Splitting, survey
from unsupnlp.formats.splitting.wrapping import margin_of

log = logging.getLogger(__name__)


class SentenceReader:
    """The sentences of a file, a folder, stdin (`-`), `nltk:NAME` or an iterable, when needed.

    The keywords up to `keep_function_tags` are those of `Reading`. Plain text is split as by a
    model's `splitter`. With none, all of it is read first, to learn how.

    `plain_format` is taken for input that shows no other. With `replay`, a pipe too can be read
    again. With `whole_lines`, each line or text stays one sentence. Messages call an iterable by
    `name`. While `ids` is a queue, each row of a table adds its `id_field` to it.
    """

    def __init__(
        self,
        data: Data,
        from_: str | None = None,
        *,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        field: Field | Sequence[Field] | None = None,
        encoding: str = "utf-8",
        keep_function_tags: bool = False,
        splitter: Splitter | None = None,
        plain_format: str = "text",
        replay: bool = False,
        whole_lines: bool = False,
        id_field: Field | None = None,
        name: str = "<data>",
    ) -> None:
        reading = Reading(
            from_, tokenize, keep_lines, word_characters, field, encoding, keep_function_tags
        )
        self._reading, self._whole_lines, self._has_told = reading, whole_lines, False
        self._id_field = None if id_field is None else as_field(id_field, "id_field")
        self.path = path_of(data)
        self.ids: deque[str] | None = None
        self.files: list[str] | None = None
        self._file: InputFile | None = None
        self._items: Items | None = None
        source: str | Items = os.fspath(data) if is_path(data) else Items(data, name, replay)
        if isinstance(source, Items):
            source = with_records_as_json(source, reading.fields, replay)
        self.name = source.name if isinstance(source, Items) else source
        if isinstance(source, Items) and not isinstance(source.first, str):
            self._items, self.format = source, getattr(source.first, "format", "text")
        elif isinstance(source, str) and source.startswith(nltk_corpus.PREFIX):
            self.format = nltk_corpus.format_of(source)
        elif isinstance(source, str) and os.path.isdir(source):
            self.files = folders.files_in(source)
            self.format = folders.format_of(self.files, reading, plain_format)
        else:
            lines = Lines(source, encoding, replay=replay, one_line_each=whole_lines)
            self._file = InputFile(
                lines,
                reading,
                plain_format,
                self._id_field,
                patient=splitter is None and tokenize is not False,
                is_texts=whole_lines and splitter is not None and self.path is None,
            )
            self.name, self.format = lines.name, self._file.format
        is_plain = self.format == "text" and (self._file is not None or self.files is not None)
        self.splitter = (
            self._splitter(splitter) if is_plain else Splitter(reading.over(Splitting()))
        )

    def _splitter(self, trained: Splitter | None) -> Splitter:
        if trained is not None:
            splitter = trained.with_rules(self._reading.over(trained.splitting))
            self._warn_if_wrapped(splitter.splitting)
            return splitter
        chosen = self._reading.over(Splitting())
        if chosen.tokenize is False:
            return Splitter(chosen)
        if self._file is not None:
            self._file.lines.keep()
        may_be_wrapped = not (self._whole_lines or self._reading.fields)
        splitting, known = survey(self._text_blocks, chosen, may_be_wrapped)
        if chosen.tokenize is None and splitting.tokenize:
            remedy = f"{option('tokenize', False)} keeps its tokens"
            log.info("%s: reading it as prose (%s)", self.name, remedy)
        elif chosen.tokenize is None and known is not None:
            remedy = f"{option('tokenize', True)} splits prose"
            log.info("%s: reading it as tokenised text (%s)", self.name, remedy)
        if splitting.margin:
            log.info("%s: joining lines that are wrapped in mid-sentence", self.name)
        return Splitter(splitting, known)

    def _warn_if_wrapped(self, splitting: Splitting) -> None:
        is_joined = splitting.margin or splitting.keep_lines or self._whole_lines
        if not is_joined and splitting.tokenize is not False and self.looks_wrapped():
            cause = "its lines look wrapped, and the model's text was not, so each is split alone"
            log.warning("%s: %s; `convert` joins them", self.name, cause)

    def looks_wrapped(self) -> bool:
        """Whether this is a file of plain text whose first lines stop at a margin."""
        file = self._file
        if file is None or not file.lines.is_file or file.table or self.format != "text":
            return False
        return bool(margin_of(file.lines.peek(DECIDING_LINES)))

    def would_wait(self) -> bool:
        return self._file is not None and self._file.lines.would_wait()

    def __iter__(self) -> Iterator[Sentence]:
        return itertools.chain.from_iterable(self.batches())

    def batches(self, tokens: int | None = None) -> Iterator[Batch]:
        """One pass. A batch has at most about so many tokens, or what a pipe has sent so far."""
        batches = _numbered(self._read()) if self.format == "penn" else self._read()
        if tokens is None:
            return batches
        return (part for batch in batches for part in batch.cut(tokens))

    def _read(self) -> Iterator[Batch]:
        if self._items is not None:
            return self._items.batches()
        if self.files is not None:
            return self._read_folder()
        if self._file is None:
            return nltk_corpus.read_nltk(self.name, self._reading.keep_function_tags)
        if self.format == "text":
            return self._split(self._file, Places() if self._file.table else None)
        return self._file.batches()

    def _split(self, file: InputFile, places: Places | None) -> Iterator[Batch]:
        def tell(number: int) -> None:
            if not self._has_told:
                remedy = f"{option('tokenize', False)} keeps their tokens"
                what = f"splitting this line, and any other that is raw ({remedy})"
                line = number if places is None else places.line_of(number)
                log.info("%s:%d: %s", file.lines.name, line, what)
            self._has_told = True

        blocks = file.blocks(self.ids)
        if places is None:
            return self.splitter.batches(blocks, self._whole_lines, tell)
        batches = self.splitter.batches(places.numbered(blocks), self._whole_lines, tell)
        return map(places.placed, batches)

    def _opened(self) -> Iterator[InputFile]:
        if self._file is not None:
            yield self._file
        for path in self.files or ():
            yield InputFile.of_folder(path, self._reading, self.format, self._id_field)

    def _text_blocks(self) -> Iterator[Block]:
        """With a blank line after each file, so that none goes on in the next."""
        for file in self._opened():
            if file.format == "text":
                yield from file.blocks()
                yield Block(b"\n", 0)

    def _read_folder(self) -> Iterator[Batch]:
        """The lines of its text files are numbered as if they were one file's."""
        has_any, places = False, Places()
        for file in self._opened():
            if file.format == "text":
                places = Places(places.next_number)
                batches = self._split(file, places)
            else:
                batches = file.batches(needs_tree=False)
            for batch in batches:
                has_any = True
                yield batch.replaced(file=file.lines.name)
        if self.format == "penn" and not has_any:
            raise InputError(f"{self.name}: no file in this folder has a Penn tree")


def _numbered(batches: Iterator[Batch]) -> Iterator[Batch]:
    first = 1
    for batch in batches:
        yield batch.replaced(numbers=np.arange(first, first + len(batch)))
        first += len(batch)
