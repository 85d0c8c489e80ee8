"""From a model's file and its data to a sampler, and from that to a posterior."""

import json
import logging
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.estimates import Estimate
from unsupnlp.compiler.generation.program import generate
from unsupnlp.compiler.inputs.binding import Binding, bind
from unsupnlp.compiler.inputs.reading import Given, read
from unsupnlp.compiler.keeping import Kept, kept_of
from unsupnlp.compiler.ladder import ladder_of, stages_of
from unsupnlp.compiler.language.checking import checked
from unsupnlp.compiler.language.expressions import refs
from unsupnlp.compiler.language.network import CATEGORIES, DIRICHLETS, Network
from unsupnlp.compiler.language.parsing import parse
from unsupnlp.compiler.machine import Sampler
from unsupnlp.compiler.memory import check_fit, is_mostly_empty
from unsupnlp.compiler.options import Options
from unsupnlp.compiler.plan import Plan, plan_for
from unsupnlp.compiler.posterior import Posterior
from unsupnlp.compiler.relabelling import (
    Numbering,
    involves,
    numberings,
    renumbered,
    tied_to_labels,
)
from unsupnlp.errors import InputError, option
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.model_file import write_arrays
from unsupnlp.formats.output import check_outputs, text_output
from unsupnlp.formats.sources import Path, path_of
from unsupnlp.model import Job
from unsupnlp.training import End, climb_chains, identity_of, saved_options, split_r_hat

log = logging.getLogger(__name__)

Source = Path | Iterable[str]

_MIXED_BELOW = 1.1  # R-hat, as in Gelman et al. (2013)


def _check_files(model: Source, given: Given, draws: str | None, job: Job) -> None:
    """Several names may take their columns of one file, but only one can have stdin."""
    paths = dict.fromkeys(path for path in map(path_of, given.data.values()) if path != "-")
    piped = [key for key, data in given.data.items() if path_of(data) == "-"]
    check_outputs({}, {"model": path_of(model), **dict.fromkeys(piped, "-")})
    for path in (*paths, "-" if piped else None):
        job.check({"model": model, "data": path}, {"draws": draws})


def _network(model: Source, given: Given) -> Network:
    lines = Lines.of(model, name="<model>")
    return checked(parse(lines, lines.name), given.names)


def _planned(network: Network, given: Given, options: Options, job: Job) -> tuple[Binding, Plan]:
    binding = bind(network, read(network, given, job))
    collapses = options.sampler == "collapsed"
    plan = plan_for(
        network, binding.latent, binding.partial, collapses, partial(is_mostly_empty, binding)
    )
    if not plan.methods:
        raise InputError(f"{network.file}: every variable is given, so there is nothing to sample")
    sizes = dict.fromkeys(ref.name for ref in refs(*network.sizes) if not ref.indices)
    if shown := [f"{name} = {binding.values[name][0]:,}" for name in sizes if name.isidentifier()]:
        log.info("%s", ", ".join(shown))
    return binding, plan


def _announce(plan: Plan) -> None:
    for name, choice in plan.choices():
        log.info("%s: %s", name, choice)
    for ref in dict.fromkeys(ref for ref in plan.network.refs if ref.padded):
        log.info("%s is 0 where an index falls before its range", ref)
    for variable in plan.network:
        if any(axis.has_start_row for axis in variable.axes):
            log.info("%s has a row 0 for that, which is left out of the results", variable.name)


def emit(model: Source, given: Given, options: Options, job: Job) -> str:
    """With nothing given, only the variables that are sizes count as observed."""
    _check_files(model, given, None, job)
    network = _network(model, given)
    if given.names:
        plan = _planned(network, given, options, job)[1]
    else:
        log.info("with no %s, this code samples from the prior", option("data"))
        sizes = {ref.name for ref in refs(*network.sizes)}
        latent = {each.name for each in network if each.factors} - sizes
        plan = plan_for(network, latent, (), options.sampler == "collapsed", lambda *_: False)
    _announce(plan)
    text = generate(plan).text
    if job.output is not None:
        with text_output(job.output) as output:
            output.write([text])
    return text


def train(
    model: Source,
    given: Given,
    keep: Sequence[str] | None,
    draws: str | None,
    options: Options,
    job: Job,
) -> Posterior:
    _check_files(model, given, draws, job)
    stages = stages_of(options)
    sweeps = stages[-1][1] // options.thin
    binding, plan = _planned(_network(model, given), given, options, job)
    sampler = Sampler(binding, plan, generate(plan))
    _announce(plan)
    kept = kept_of(binding, plan, keep, sweeps * job.chains, draws is not None)
    _check_memory(sampler, kept, sweeps, job.chains)
    assert sampler.library, "it is built once, before the chains start"
    described = [(each.name, each.has_draws) for each in kept]
    data = binding.digest() if job.checkpoint else None
    identity = identity_of(options, model=sampler.program.text, data=data, keep=described)
    ladder = ladder_of(stages, sampler, kept, options.thin)
    ends = climb_chains(ladder, job.chains, job.run, identity)
    posterior = job.keep(
        _posterior(sampler, kept, ends, sweeps, saved_options(options, job.seed)), None
    )
    if draws is not None:
        write_arrays(draws, posterior.draws, compress=False)
    if job.output is not None:
        means = {name: own.as_json(posterior.words) for name, own in posterior.estimates.items()}
        with text_output(job.output) as output:
            output.write_lines([json.dumps(means, ensure_ascii=False)])
    return posterior


def _check_memory(sampler: Sampler, kept: list[Kept], sweeps: int, chains: int) -> None:
    """Sums and draws are each there about twice at the peak."""
    size = sampler.memory.bytes_per_chain + 16 * sum(each.mean_shape.size for each in kept)
    check_fit(chains * size, "this sampler", f"lower its sizes or {option('chains')}")
    drawn = 16 * sweeps * sum(each.shape.size for each in kept if each.has_draws)
    remedy = f"raise {option('thin')}, or name less with {option('keep')}"
    check_fit(chains * (size + drawn), "the draws", remedy)


def _posterior(
    sampler: Sampler, kept: list[Kept], ends: list[End], sweeps: int, options: dict[str, Any]
) -> Posterior:
    joints = np.array([[record["log_likelihood"] for record in end.last_stage] for end in ends])
    best, tied = int(joints.mean(axis=1).argmax()), tied_to_labels(sampler.plan)
    drawn = [each.variable for each in kept if each.has_draws and each.name in tied]
    numbers: list[Numbering] = [{}] * len(ends)
    if len(ends) > 1 and drawn:
        numbers = numberings(sampler.binding, [end.state.arrays for end in ends], best)
    estimates = {
        each.name: _estimate(each, ends, best if each.name in tied else None, sweeps, numbers)
        for each in kept
    }
    r_hat = split_r_hat(joints) if len(ends) > 1 else None
    if len(ends) > 1 and (names := [name for name in estimates if name in tied]):
        cause = "chains may number the components differently"
        remedy = f"the means are those of chain {best + 1}, the likeliest, and R-hat ignores order"
        log.info("%s, so for %s %s", cause, ", ".join(names), remedy)
    if moved := [v.name for v in drawn if any(involves(v, size) for size in numbers[best])]:
        log.info("all chains' draws of %s are numbered as that chain's", ", ".join(moved))
    found = {"the log density": r_hat} | {name: own.r_hat for name, own in estimates.items()}
    if shown := {name: value for name, value in found.items() if value is not None}:
        log.info("R-hat: %s", ", ".join(f"{name} {value:.2f}" for name, value in shown.items()))
        if max(shown.values()) > _MIXED_BELOW:
            log.warning("the chains disagree: R-hat is %.2f", max(shown.values()))
    words = {str(size): list(own) for size, own in sampler.binding.words.items()}
    return Posterior(
        estimates, dict(sampler.plan.choices()), words, len(ends), sweeps, r_hat, options
    )


def _estimate(
    kept: Kept, ends: list[End], only: int | None, sweeps: int, numbers: list[Numbering]
) -> Estimate:
    """With `only`, the mean is that chain's, and R-hat is of each sweep's sorted values."""
    name, variable = kept.name, kept.variable
    averaged = ends if only is None else [ends[only]]
    sums = reduce(np.add, (end.state.sums[name] / len(averaged) for end in averaged))
    mean = kept.mean(sums, sweeps)
    is_categorical = variable.family in CATEGORIES
    draws: NDArray[Any] | None = None
    deviation = r_hat = None
    if kept.has_draws:
        block = ends[0].state.draws[name][0]
        draws = np.empty((len(ends), sweeps, block.shape[1]), block.dtype)
        own_shape = kept.declared(kept.shape)[0]
        for chain, end in enumerate(ends):
            np.concatenate(end.state.draws.pop(name), out=draws[chain])
            draws[chain] = renumbered(draws[chain], variable, own_shape, numbers[chain])
        if not is_categorical:
            deviation = (draws if only is None else draws[only : only + 1]).std(axis=(0, 1))
        if len(ends) > 1 and not is_categorical and (only is None or draws.shape[2] > 1):
            r_hat = split_r_hat(draws if only is None else np.sort(draws))
        dimensions = own_shape.dimensions
        draws = draws if dimensions is None else draws.reshape(len(ends), sweeps, *dimensions)
    lowers = [axis.lower + axis.has_start_row for axis in variable.all_axes] + [1] * is_categorical
    sizes = [str(axis.upper) for axis in variable.all_axes] + [str(variable.size)] * is_categorical
    is_distribution = is_categorical or variable.family in DIRICHLETS
    shape = kept.declared(kept.mean_shape)[0]
    return Estimate(mean, shape, lowers, sizes, is_distribution, deviation, draws, r_hat)
