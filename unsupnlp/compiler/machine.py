"""A compiled sampler at work on one chain's arrays."""

import ctypes
import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.building import library_of
from unsupnlp.compiler.generation.names import SHARED, Part, c_name
from unsupnlp.compiler.generation.program import Program, Routine
from unsupnlp.compiler.inputs.binding import Binding
from unsupnlp.compiler.memory import Arrays, Memory
from unsupnlp.compiler.plan import Plan

_SECONDS_PER_CALL = 0.05  # so that Ctrl-C is soon seen
_MOST_GROWTH = 16


class Sampler:
    """What all chains share. On a cluster, each worker compiles the code for itself."""

    def __init__(self, binding: Binding, plan: Plan, program: Program) -> None:
        self.binding, self.plan, self.program = binding, plan, program
        self.memory = Memory(binding, plan, program.members)
        self.places = {name: place for place, name in enumerate(program.members, len(SHARED))}
        self._rows_per_call: dict[str, int] = {}

    def __getstate__(self) -> dict[str, Any]:
        of_this_process = "library", "fixed_addresses"
        return {name: value for name, value in vars(self).items() if name not in of_this_process}

    @cached_property
    def fixed_addresses(self) -> NDArray[np.uintp]:
        """A `struct Model` in which all that a sweep changes is a null pointer."""
        model = np.zeros(len(SHARED) + len(self.places), np.uintp)
        for name, array in self.memory.fixed.items():
            model[self.places[name]] = array.ctypes.data
        return model

    @cached_property
    def library(self) -> ctypes.CDLL:
        return library_of(self.program.text)

    def call(self, routine: Routine, model: NDArray[np.uintp]) -> None:
        """In parts that follow the time they take, which changes no result."""
        function, address = (
            getattr(self.library, routine.function),
            ctypes.c_void_p(model.ctypes.data),
        )
        if routine.over is None or not (axes := self.binding.network[routine.over].axes):
            function(address, ctypes.c_long(0), ctypes.c_long(0))
            return
        first = axes[0].lower
        end = first + int(self.binding.shapes[routine.over].starts[0][1])
        while first < end:
            rows = min(self._rows_per_call.get(routine.function, 1), end - first)
            began = time.perf_counter()
            function(address, ctypes.c_long(first), ctypes.c_long(first + rows - 1))
            growth = _SECONDS_PER_CALL / max(time.perf_counter() - began, 1e-9)
            first += rows
            if first < end or growth < 1:
                self._rows_per_call[routine.function] = max(
                    1, int(rows * min(growth, _MOST_GROWTH))
                )


class Machine:
    """One sweep's arrays. It changes those that it is given."""

    def __init__(self, sampler: Sampler, lasting: Arrays, random: np.random.Generator) -> None:
        self._sampler, memory = sampler, sampler.memory
        scratch = {name: memory.zeros(name, length) for name, length in memory.scratch.items()}
        self._arrays = memory.fixed | lasting | scratch
        self._joint = np.zeros(1)
        self._shared = random.bit_generator.random_raw(4), np.empty(memory.widest), self._joint
        self._model = sampler.fixed_addresses.copy()
        self._model[: len(SHARED)] = [array.ctypes.data for array in self._shared]
        self._point_to(lasting | scratch)

    def _point_to(self, arrays: Arrays) -> None:
        for name, array in arrays.items():
            self._model[self._sampler.places[name]] = array.ctypes.data

    def run(self, routines: Iterable[Routine]) -> None:
        for routine in routines:
            self._sampler.call(routine, self._model)

    def log_joint(self) -> float:
        """The C has the densities of logs and log odds, and the Jacobian is taken out here."""
        program = self._sampler.program
        self.run(program.joint)
        names = (name for name, member in program.members.items() if member.part is Part.LOG)
        logs = (self._arrays[name].sum() for name in names if name in self._arrays)
        return float(self._joint[0]) - float(sum(logs))

    def values(self, name: str, routines: dict[str, Routine]) -> NDArray[Any]:
        """As they are laid out in C. A collapsed variable gets them from one of `routines`."""
        if name not in routines:
            return self._arrays[c_name(name)]
        memory = self._sampler.memory
        own = {
            text: np.empty(memory.length(member))
            for text, member in memory.members.items()
            if member.variable == name and member.part in (Part.VALUE, Part.LOG)
        }
        self._point_to(own)  # no other function reads them
        self.run([routines[name]])
        return own[c_name(name)]
