"""The arrays that a generated sampler is given: how large each is, and what it starts as."""

import os
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.generation.names import Member, Part
from unsupnlp.compiler.inputs.binding import MAX_ELEMENTS, Binding
from unsupnlp.compiler.language.expressions import Ref, split_offset
from unsupnlp.compiler.language.network import CATEGORIES, DIRICHLETS, Factor, Family
from unsupnlp.compiler.plan import Method, Plan
from unsupnlp.errors import InputError

Arrays = dict[str, NDArray[Any]]

DTYPES = {"int": np.int32, "long": np.int64, "double": np.float64}
_SMALL_COUNTS = 1024  # as in runtime.h
_ALWAYS_DENSE = 1 << 24
_CELLS_PER_DRAW = 8  # where a hash table takes as much memory as a dense one
_COUNTS = (Part.COUNT, Part.TOTAL, Part.KEYS)
_VALUES = (Part.VALUE, Part.LOG, Part.SUM)


def is_mostly_empty(binding: Binding, name: str, draws: Collection[Factor]) -> bool:
    """A table whose rows are a sampled variable's values stays dense while it may, for speed."""
    cells, latent = binding.shapes[name].size, binding.latent
    rows = (split_offset(i)[0] for draw in draws if draw.vector for i in draw.vector.indices)
    if any(isinstance(row, Ref) and row.name in latent for row in rows):
        return cells > MAX_ELEMENTS
    most = _CELLS_PER_DRAW * sum(binding.sites(draw.name) for draw in draws)
    return cells > min(MAX_ELEMENTS, max(_ALWAYS_DENSE, most))


def check_fit(size: float, what: str, remedy: str) -> None:
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if size > installed:
        sizes = f"{size / 1e9:,.1f} GB, and this machine has {installed / 1e9:,.1f} GB"
        raise InputError(f"{what} would take {sizes}; {remedy}")


class Memory:
    """A member is `fixed` for the whole run, or `lasting` from sweep to sweep, or `scratch`.

    The values of a collapsed variable are none of these, and are made only if it is kept.
    """

    def __init__(self, binding: Binding, plan: Plan, members: dict[str, Member]) -> None:
        self._binding, self._plan, self.members = binding, plan, members
        self.fixed: Arrays = {}
        self.lasting: dict[str, int] = {}
        self.scratch: dict[str, int] = {}
        for name, member in members.items():
            variable, part = member.variable, member.part
            is_collapsed = plan.is_collapsed(variable)
            if part in (Part.START, Part.ROWS, Part.SLOTS, Part.KNOWN):
                self.fixed[name] = np.array(self._layout(member), DTYPES[member.c_type], ndmin=1)
            elif part in _VALUES and variable not in plan.methods:
                self.fixed[name] = self._of_values(member, binding.values[variable])
            elif part in (_COUNTS if is_collapsed else _VALUES):
                self.lasting[name] = self._checked_length(member)
            elif part not in _VALUES:
                self.scratch[name] = self._checked_length(member)
        drawn = [name for name, method in plan.methods.items() if method is not Method.PAIRS]
        self.widest = max(
            [2, *(int(binding.sizes.get(n, np.zeros(1)).max(initial=0)) for n in drawn)]
        )

    @property
    def bytes_per_chain(self) -> int:
        """What lasts is there twice, before a sweep and after it."""
        lengths = [*self.lasting.items(), *self.lasting.items(), *self.scratch.items()]
        return sum(n * np.dtype(DTYPES[self.members[name].c_type]).itemsize for name, n in lengths)

    def zeros(self, name: str, length: int) -> NDArray[Any]:
        return np.zeros(length, DTYPES[self.members[name].c_type])

    def _layout(self, member: Member) -> Any:
        binding, name = self._binding, member.variable
        match member.part:
            case Part.START:
                return binding.shapes[name].starts[member.number]
            case Part.KNOWN:
                return ~np.isnan(binding.values[name])
            case Part.ROWS:
                return binding.sites(name)
        return self._slots(name)

    def _draws(self, name: str) -> int:
        return sum(self._binding.sites(draw.name) for draw in self._plan.tables[name].draws)

    def _cells(self, name: str) -> int:
        is_beta = self._binding.network[name].family is Family.BETA
        return self._binding.shapes[name].size * (1 + is_beta)

    def _slots(self, name: str) -> int:
        """A hash table is at most half full."""
        is_sparse = self._plan.tables[name].is_sparse
        return 2 << self._draws(name).bit_length() if is_sparse else self._cells(name)

    def length(self, member: Member) -> int:
        binding, name = self._binding, member.variable
        match member.part:
            case Part.VALUE:
                return binding.shapes[name].size
            case Part.LOG:
                return self._cells(name)
            case Part.SUM:
                return len(binding.shapes[name].lengths(-1))
            case Part.COUNT | Part.KEYS:
                return self._slots(name)
            case Part.TALLY | Part.TOTALS:
                return 1 + 2 * (_SMALL_COUNTS + self._draws(name) // _SMALL_COUNTS)
            case Part.HEADS:
                return binding.sites(name) + 2
            case Part.USERS:
                child = binding.network.children(name)[member.number - 1]
                rank = max(1, len(child.value.indices))
                return rank * len(child.uses(name)) * binding.sites(child.name)
        return binding.sites(name)

    def _checked_length(self, member: Member) -> int:
        name, variable = member.variable, self._binding.network[member.variable]
        is_sparse = name in self._plan.tables and self._plan.tables[name].is_sparse
        if not is_sparse and (size := self._binding.shapes[name].size) > MAX_ELEMENTS:
            cause = f"{name} would have {size:,} elements, past the limit of {MAX_ELEMENTS:,}"
            raise variable.place.error(f"{cause}; only a collapsed DirSym can be sparse")
        if member.part is Part.TOTAL and self._draws(name) > np.iinfo(np.int32).max:
            raise variable.place.error(f"{name} has too many draws to count")
        return self.length(member)

    def _of_values(self, member: Member, values: NDArray[Any]) -> NDArray[Any]:
        if member.part is Part.SUM:
            rows = self.length(member)
            vectors = values.reshape(rows, len(values) // max(1, rows))
            return np.asarray(vectors.sum(axis=1), np.float64)
        if member.part is Part.VALUE:
            return np.ascontiguousarray(values, DTYPES[member.c_type])
        if self._binding.network[member.variable].family is Family.BETA:
            return np.stack([np.log1p(-values), np.log(values)], axis=1).ravel()
        return np.asarray(np.log(values, dtype=np.float64))

    def start(self, random: np.random.Generator) -> Arrays:
        """What lasts, with all counts 0. Values are moderate, since a vague prior's are not."""
        sampled = [name for name in self._plan.methods if not self._plan.is_collapsed(name)]
        values = {name: self._first_values(name, random) for name in sampled}
        arrays = {}
        for name, length in self.lasting.items():
            member = self.members[name]
            if member.part in _COUNTS:
                arrays[name] = self.zeros(name, length)
            else:
                arrays[name] = self._of_values(member, values[member.variable])
        return arrays

    def _first_values(self, name: str, random: np.random.Generator) -> NDArray[Any]:
        binding, size = self._binding, self._binding.shapes[name].size
        family = binding.network[name].family
        values: NDArray[Any]
        if family in CATEGORIES:
            values = random.integers(0, np.maximum(1, binding.sizes[name]), size, np.int32) + 1
        elif family in DIRICHLETS:
            values = np.full(size, 1 / binding.sizes[name][0])
        elif family in (Family.BERNOULLI, Family.POISSON):
            values = random.integers(0, 2, size, np.int32)
        elif family is Family.NORMAL:
            values = random.normal(size=size)
        else:
            values = random.uniform(0.25, 0.75, size)
        if (known := binding.values.get(name)) is None:
            return values
        return np.where(np.isnan(known), values, known)
