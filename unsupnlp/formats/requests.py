"""Pairs that another program sends, one bad line of which must not end the conversation."""

from collections.abc import Iterator

from unsupnlp.formats.bitext import SEPARATOR, separator_fault
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.text import split_tokens

_UNDECODABLE = "\uffff"  # a noncharacter, which Unicode keeps for a program's own use


class PairRequests(Lines):
    """The lines of a bitext, with a blank in place of each one that is no pair.

    `faults` has the cause by the line's number, from when it is read until the caller takes it.
    """

    def __init__(self, path: str, encoding: str) -> None:
        super().__init__(path, encoding)
        self.faults: dict[int, str] = {}
        self._by_tab: bool | None = None

    def blocks(self) -> Iterator[Block]:
        for block in super().blocks():
            numbered = enumerate(block.lines(), block.first_line)
            text = "".join(f"{self._pair_or_blank(*each)}\n" for each in numbered)
            yield Block(text.encode(), block.first_line)

    def _pieces(self) -> Iterator[str]:
        return (piece.replace("\0", _UNDECODABLE) for piece in super()._pieces())

    def _pair_or_blank(self, number: int, line: str) -> str:
        if not (tokens := split_tokens(line)):
            return ""
        by_tab = self._by_tab
        if by_tab is None:
            by_tab = "\t" in line and SEPARATOR not in tokens
        found = line.count("\t") if by_tab else tokens.count(SEPARATOR)
        if _UNDECODABLE in line:
            self.faults[number] = f"this is not {self._encoding} text"
        elif found != 1:
            self.faults[number] = separator_fault(by_tab, found)
        else:
            self._by_tab = by_tab
            return line
        return ""
