"""Where text stood in its file, once a table's rows or a folder's files have been made one text."""

from collections.abc import Iterable, Iterator

import numpy as np

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.lines import Block


class Places:
    """Numbers one file's rows or lines from `first` on, and finds their lines again."""

    def __init__(self, first: int = 1) -> None:
        self._first, self._lines = first, np.zeros(0, np.int64)

    @property
    def next_number(self) -> int:
        return self._first + len(self._lines)

    def numbered(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            first = self.next_number
            lines = block.row_lines or block.first_line + np.arange(block.data.count(b"\n"))
            self._lines = np.concatenate([self._lines, lines])
            yield Block(block.data, first)

    def line_of(self, number: int) -> int:
        return int(self._lines[number - self._first])

    def placed(self, batch: Batch) -> Batch:
        """The next batch of those blocks, with the file's lines. Earlier ones are forgotten."""
        own = batch.lines - self._first
        batch = batch.replaced(lines=self._lines[own], numbers=batch.lines)
        self._first, self._lines = self._first + int(own[-1]), self._lines[own[-1] :]
        return batch
