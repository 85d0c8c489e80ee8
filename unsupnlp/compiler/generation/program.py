"""The whole sampler as one file of C, and the order in which its functions are called."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources

from unsupnlp.compiler.generation import conjugate
from unsupnlp.compiler.generation.densities import log_density
from unsupnlp.compiler.generation.dependents import Blanket, own_instances
from unsupnlp.compiler.generation.discrete import DiscreteUpdate
from unsupnlp.compiler.generation.names import SHARED, Member
from unsupnlp.compiler.generation.slicing import slicing
from unsupnlp.compiler.generation.source import Lines, Source, nested, wrapped
from unsupnlp.compiler.generation.tables import counting_all, pooled_density, tallying
from unsupnlp.compiler.language.network import SIMPLICES, Family, Variable
from unsupnlp.compiler.plan import Method, Plan

_PREFACE = """A Gibbs sampler that unsupnlp has generated. Each function that is not static takes
the model's arrays; an update or a term of the joint does the part of its variable whose first index
runs from `first` to `last`. Values and collapsed counts last from one sweep to the next, and the
other arrays start each sweep as zeros."""


@dataclass(frozen=True)
class Routine:
    """A function that Python calls: once, or for each part of a variable's first axis."""

    function: str
    over: str | None = None


@dataclass(frozen=True)
class Program:
    text: str
    members: dict[str, Member]
    """Those of `struct Model` after the shared ones, in order."""
    start: list[Routine]
    sweep: list[Routine]
    joint: list[Routine]
    means: dict[str, Routine]
    draws: dict[str, Routine]
    """These two give a collapsed variable values: its mean given its counts, or a draw."""


def generate(plan: Plan) -> Program:
    source, network = Source(plan), plan.network
    start, means, draws = [], {}, {}
    for name in filter(plan.is_collapsed, plan.methods):
        comment = f"Count what is drawn from {name}."
        start.append(Routine(source.export("count", name, comment, counting_all(source, name))))
        body = conjugate.expectation(source, network[name])
        comment = f"The mean of {name} given its counts, if it is kept."
        means[name] = Routine(source.export("expect", name, comment, body))
        body = conjugate.from_counts(source, network[name])
        comment = f"A draw of {name} given its counts, if it is kept."
        draws[name] = Routine(source.export("update", name, comment, body), name)
    sweep = [each for name in _sweep_order(plan) for each in _update(source, network[name])]
    joint = [each for variable in network for each in _joint(source, variable)]
    for name in plan.methods:
        source.member(name)
    members = dict(sorted(source.members.items()))
    runtime = (resources.files(__package__) / "runtime.h").read_text("utf-8")
    parts = ["\n".join(_preface(plan)), runtime, "\n".join(_structure(members)), *source.functions]
    return Program("\n\n".join(parts) + "\n", members, start, sweep, joint, means, draws)


def _sweep_order(plan: Plan) -> list[str]:
    """A chain starts from random discrete values, which the others follow, children first."""
    sampled = [name for name in plan.methods if not plan.is_collapsed(name)]
    discrete = [name for name in sampled if plan.methods[name] is Method.ENUMERATED]
    return [name for name in reversed(sampled) if name not in discrete] + discrete


def _update(source: Source, variable: Variable) -> Iterator[Routine]:
    name, method = variable.name, source.plan.methods[variable.name]
    source = source.at_site(variable)
    blanket = Blanket(source, variable)
    if name in source.plan.tables:
        blanket.preparation += counting_all(source, name)
    if method is Method.ENUMERATED:
        update = DiscreteUpdate(source, variable)
        blanket.preparation, body = update.preparation, update.body()
    elif method is not Method.CONJUGATE:
        body = slicing(source, variable, blanket)
    elif variable.family in SIMPLICES:
        body = conjugate.from_counts(source, variable)
    elif variable.family is Family.GAMMA:
        body = conjugate.gamma(source, variable, blanket)
    else:
        body = conjugate.normal(source, variable, blanket)
    if blanket.preparation:
        comment = f"What the update of {name} needs first."
        yield Routine(source.export("prepare", name, comment, blanket.preparation))
    comment, vectorises = f"{name}: {method.value}.", method is Method.ENUMERATED
    yield Routine(source.export("update", name, comment, body, vectorises=vectorises), name)


def _joint(source: Source, variable: Variable) -> Iterator[Routine]:
    """A collapsed variable's term stands for those of the draws from it."""
    name, plan = variable.name, source.plan
    if not variable.factors or plan.is_constant(variable):
        return
    is_pooled = name in plan.tables and plan.tables[name].is_pooled
    if is_pooled:
        lines = [*tallying(source, name), *pooled_density(source, name)]
    else:
        owns = (x for x in own_instances(source, variable) if not plan.collapsed_source(x.instance))
        terms = [line for own in owns for line in own.around(log_density(source, own.instance))]
        lines = nested(source.over_sites(variable, in_part=True), terms)
    if lines:
        body = ["double total = *joint;", *lines, "*joint = total;"]
        comment = f"Add the terms of {name} to the log joint density."
        yield Routine(source.export("joint", name, comment, body), None if is_pooled else name)


def _preface(plan: Plan) -> Lines:
    lines = [f"// {' '.join(_PREFACE.split())}", "//"]
    choices = dict(plan.choices())
    for factor in plan.network.factors:
        arguments = list(map(str, factor.arguments))
        if factor.family is Family.DIRICHLET:
            arguments = [f"({arguments[1]}) * {arguments[0]}".removeprefix("(1) * ")]
        statement = f"{factor.value} ~ {factor.family.title}({', '.join(arguments)})"
        lines.append(f"//   {statement}: {choices.get(factor.name, 'given')}")
    return list(map(wrapped, lines))


def _structure(members: dict[str, Member]) -> Lines:
    lines = [f"{c_type} *{name};" for name, c_type in SHARED.items()]
    for name, member in members.items():
        meaning = member.part.meaning.format(member.variable)
        lines.append(f"{member.c_type} *{name};" + (f"  // {meaning}" if meaning else ""))
    return ["// ---- This model", "", *nested(["struct Model"], lines)[:-1], "};"]
