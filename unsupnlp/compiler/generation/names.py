"""The names in the generated C, and the arrays that it is given.

A model's own name stays as it is, unless it has an underscore or C has a use for it. Then it ends
in an underscore. Every other name has one inside it or is reserved, so no two can meet.
"""

from dataclasses import dataclass
from enum import Enum

_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do
double else enum extern false float for goto if inline int long nullptr register restrict return
short signed sizeof static struct switch true typedef typeof union unsigned void volatile while"""
_RUNTIME = "exp floor lgamma log log1p logistic pow sqrt Density Model Site"
_LOCALS = """at column first joint last length m mean other precision product rate rng row shape
site slope total u user value weight"""


class Part(Enum):
    """What is kept of a variable: its name's ending, its C type, and what it is."""

    VALUE = "", "", ""
    LOG = "log", "double", "the logs of {}"
    KNOWN = "known", "int", "whether each site of {} is observed"
    SUM = "sum", "double", "the sum of each vector of {}"
    START = "start", "long", "where each row of {} starts"
    ROWS = "rows", "long", "how many sites {} has"
    COUNT = "count", "int", "how often each value is drawn from each row of {}"
    TOTAL = "total", "int", "the sum of each row of {}'s counts"
    INVERSE = "inverse", "double", "1 / (a row's total + its prior's), for {}"
    KEYS = "keys", "long", "the cell that each slot of {}'s counts is of"
    SLOTS = "slots", "long", "how many counts of {} there are"
    TALLY = "tally", "double", "how often each count of {} occurs"
    TOTALS = "totals", "double", "how often each total of {} occurs"
    HEADS = "heads", "long", "where the users of each site of {} start"
    USERS = "users", "int", "the indices at which a statement uses {}"

    def __init__(self, ending: str, c_type: str, meaning: str) -> None:
        self.ending, self.c_type, self.meaning = ending, c_type, meaning


_RESERVED = {*f"{_KEYWORDS} {_RUNTIME} {_LOCALS}".split(), *(part.ending for part in Part)}

SHARED = {"rng": "unsigned long", "weight": "double", "joint": "double"}
"""The first members of `struct Model`: random state, room for a draw's weights, and a sum."""


def c_name(name: str) -> str:
    if not name.isidentifier():  # "the length of alpha"
        return f"{c_name(name.split()[-1])}_length"
    return f"{name}_" if "_" in name or name in _RESERVED else name


@dataclass(frozen=True)
class Member:
    """A member of `struct Model`, which points to an array."""

    variable: str
    part: Part
    c_type: str
    is_scalar: bool
    number: int = 0
    """Of `START`, the axis. Of `HEADS` and `USERS`, which of the variable's children it is for."""
