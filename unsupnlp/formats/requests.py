"""Pairs that another program sends, one bad line of which must not end the conversation."""

import json
from collections.abc import Iterator

from unsupnlp.formats.bitext import usual_fields
from unsupnlp.formats.json_records import read_record
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.pair_blocks import SEPARATOR, separator_fault
from unsupnlp.formats.reading import Field
from unsupnlp.formats.text import split_tokens

_UNDECODABLE = "\uffff"  # a noncharacter, which Unicode keeps for a program's own use


class PairRequests(Lines):
    """The lines of a bitext or of JSON Lines, with an empty pair in place of each that is no pair.

    `faults` has the cause by the line's number, from when it is read until the caller takes it.
    Other tables, and TMX, pass as they are.
    """

    def __init__(self, path: str, encoding: str, fields: list[Field]) -> None:
        super().__init__(path, encoding)
        self.faults: dict[int, str] = {}
        self._by_tab: bool | None = None
        self._fields = fields or usual_fields(self)
        self._is_json = len(self._fields) == 2 and "".join(self.peek(1)).lstrip().startswith("{")

    def blocks(self) -> Iterator[Block]:
        for block in super().blocks():
            if self._fields and not self._is_json:
                yield block
                continue
            checked = self._record_or_blank if self._is_json else self._pair_or_blank
            numbered = enumerate(block.lines(), block.first_line)
            text = "".join(f"{checked(*each)}\n" for each in numbered)
            yield Block(text.encode(), block.first_line)

    def _pieces(self) -> Iterator[str]:
        return (piece.replace("\0", _UNDECODABLE) for piece in super()._pieces())

    def _record_or_blank(self, number: int, line: str) -> str:
        try:
            if _UNDECODABLE in line:
                raise ValueError(f"this is not {self._encoding} text")
            read_record(line, self._fields)
        except ValueError as error:
            if line.strip():
                self.faults[number] = str(error)
            return json.dumps(dict.fromkeys(map(str, self._fields), ""))
        return line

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
