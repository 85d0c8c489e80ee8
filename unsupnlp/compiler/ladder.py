"""The two stages of a chain: sweeps that are thrown away, and sweeps that are averaged."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.keeping import Kept
from unsupnlp.compiler.machine import Machine, Sampler
from unsupnlp.compiler.memory import Arrays
from unsupnlp.compiler.options import DEFAULT_ITERATIONS, LONGEST_BURN_IN, Options
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.training import Measures, Plan, Rung, Stage, State, Step, plan_of


@dataclass(frozen=True, eq=False)
class Chain(State):
    arrays: Arrays
    sums: Arrays = field(default_factory=dict)
    """Of each kept variable, over the sweeps that are kept."""
    draws: dict[str, tuple[NDArray[Any], ...]] = field(default_factory=dict)
    """In blocks of sweeps, which a later state shares."""


class BurnIn(Stage[Chain, Chain]):
    name = "burn-in"

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler

    def start(self, below: Chain | None, step: Step) -> Chain:
        if below is not None:
            return Chain(below.arrays)
        arrays = self.sampler.memory.start(step.random(0))
        Machine(self.sampler, arrays, step.random(1)).run(self.sampler.program.start)
        return Chain(arrays)

    def iterate(self, state: Chain, step: Step) -> tuple[Chain, Measures]:
        arrays = {name: array.copy() for name, array in state.arrays.items()}
        machine = Machine(self.sampler, arrays, step.random())
        machine.run(self.sampler.program.sweep)
        log_joint = machine.log_joint()
        return self.after(state, arrays, machine, step, log_joint), {"log_likelihood": log_joint}

    def after(
        self, state: Chain, arrays: Arrays, machine: Machine, step: Step, log_joint: float
    ) -> Chain:
        return Chain(arrays)


class Sampling(BurnIn):
    name = "sample"

    def __init__(self, sampler: Sampler, kept: list[Kept], thin: int) -> None:
        super().__init__(sampler)
        self.kept, self.thin = kept, thin

    def after(
        self, state: Chain, arrays: Arrays, machine: Machine, step: Step, log_joint: float
    ) -> Chain:
        if not math.isfinite(log_joint):
            file = self.sampler.plan.network.file
            cause = "the data may be impossible under the model, or the chain may need more"
            raise InputError(f"{file}: the log density is {log_joint}; {cause} {option('burn_in')}")
        if step.iteration % self.thin:
            return Chain(arrays, state.sums, state.draws)
        program, sums, draws = self.sampler.program, {}, {}
        for each in self.kept:
            name = each.name
            sums[name] = each.added(state.sums.get(name), machine.values(name, program.means))
        # Last, since these use random numbers: the means are the same with draws and without.
        for each in (each for each in self.kept if each.has_draws):
            draw = each.in_order(machine.values(each.name, program.draws))
            draws[each.name] = _appended(state.draws.get(each.name, ()), draw[None])
        return Chain(arrays, sums, draws)


def _appended(blocks: tuple[NDArray[Any], ...], last: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Blocks of one length merge, as a binary counter's digits carry, so few are ever copied."""
    if blocks and len(blocks[-1]) == len(last):
        return _appended(blocks[:-1], np.concatenate([blocks[-1], last]))
    return (*blocks, last)


def stages_of(options: Options) -> Plan:
    iterations = options.iterations or DEFAULT_ITERATIONS
    burn_in = min(iterations, LONGEST_BURN_IN) if options.burn_in is None else options.burn_in
    usual = [(BurnIn.name, burn_in), (Sampling.name, iterations)]
    stages = plan_of(options, usual if burn_in else usual[1:], dict(usual))
    if stages[-1][0] != Sampling.name:
        raise OptionError(f"{option('schedule')} must end in the stage {Sampling.name}")
    if stages[-1][1] < options.thin:
        raise OptionError(
            f"no sweep would be kept of {stages[-1][1]}, with {option('thin', options.thin)}"
        )
    return stages


def ladder_of(stages: Plan, sampler: Sampler, kept: list[Kept], thin: int) -> list[Rung]:
    by_name = {each.name: each for each in (BurnIn(sampler), Sampling(sampler, kept, thin))}
    return [Rung(by_name[name], count, exact=True) for name, count, _ in stages]
