"""Draws from a posterior that is of the prior's own family."""

from unsupnlp.compiler.generation.dependents import Blanket, is_at, own_instances
from unsupnlp.compiler.generation.names import Part
from unsupnlp.compiler.generation.source import Lines, Source, add, nested, times
from unsupnlp.compiler.generation.tables import COLUMN, Row
from unsupnlp.compiler.language.expressions import Call, Code, Expression, Number, Ref, mentions
from unsupnlp.compiler.language.network import Factor, Family, Variable


def _arrays(source: Source, name: str) -> str:
    return f"m->{source.member(name)}, m->{source.member(name, Part.LOG)}"


def from_counts(source: Source, variable: Variable) -> Lines:
    """A Dirichlet or Beta variable, given its table."""
    name, row = variable.name, Row(source, variable.factors[0], Code("site"))
    shape = f"{row.count(COLUMN)} + {row.prior(COLUMN)}"
    lines = nested([row.over_columns()], [f"weight[column] = draw_log_gamma(rng, {shape});"])
    if variable.family is Family.BETA:
        lines.append(f"store_beta({_arrays(source, name)}, site, weight[1] - weight[0]);")
    else:
        arrays = f"&{source.member(name)}[{row.cell(Number(0))}], &{row.log(Number(0))}"
        sizes = f"{source.c(source.step(name))}, weight, {source.c(row.width)}"
        lines.append(f"store_dirichlet({arrays}, {sizes});")
    return source.over_unknown_sites(variable, lines)


def expectation(source: Source, variable: Variable) -> Lines:
    """The mean of a collapsed variable given its table, written in the order of its cells."""
    name, row = variable.name, Row.of(source, variable.factors[0])
    sites, values = source.over_sites(variable), f"m->{source.member(name)}"
    if variable.family is Family.BETA:
        return nested(sites, [f"{values}[{source.c(row.position)}] = {row.predictive(Number(1))};"])
    loops = (
        [row.over_columns(), *sites] if source.is_by_column(name) else [*sites, row.over_columns()]
    )
    return nested(loops, [f"{values}[{row.cell(COLUMN)}] = {row.predictive(COLUMN)};"])


def gamma(source: Source, variable: Variable, blanket: Blanket) -> Lines:
    lines = ["double shape = 0, rate = 0;"]
    for own in own_instances(source, variable):
        shape, rate = map(source.real, own.instance.arguments)
        lines += own.around([f"shape += {shape};", f"rate += {rate};"])
    for child in source.network.children(variable.name):
        for each in blanket.dependents(child):
            shape, rate = map(source.real, _gamma_evidence(each.instance, variable.name))
            lines += each.around([f"shape += {shape};", f"rate += {rate};"])
    drawn = "draw_log_gamma(rng, shape) - log(rate)"
    lines.append(f"store_positive({_arrays(source, variable.name)}, site, {drawn});")
    return source.over_unknown_sites(variable, lines)


def _gamma_evidence(instance: Factor, name: str) -> tuple[Expression, Expression]:
    """What a child adds to the shape and to the rate."""
    value, arguments = (
        instance.value,
        instance.changed({instance.uses(name)[0]: Number(1)}).arguments,
    )
    if instance.family is Family.POISSON:
        return value, arguments[0]
    if instance.family is Family.GAMMA:
        return arguments[0], times(arguments[1], value)
    error = Call("-", (value, arguments[0]))
    return Number(0.5), Call("/", (times(times(Number(0.5), error), error), arguments[1]))


def normal(source: Source, variable: Variable, blanket: Blanket) -> Lines:
    """`mean` is the sum of each estimate of the site times its precision."""
    lines = ["double precision = 0, mean = 0;"]
    for own in own_instances(source, variable):
        mean, variance = (source.real(each, 3) for each in own.instance.arguments)
        lines += own.around([f"precision += 1.0 / {variance};", f"mean += {mean} / {variance};"])
    for child in source.network.children(variable.name):
        for each in blanket.dependents(child):
            instance = each.instance
            slope = _slope(source, instance.arguments[0], variable, len(child.uses(variable.name)))
            error = source.real(Call("-", (instance.value, instance.arguments[0])))
            variance = source.real(instance.arguments[1], 3)
            evidence = [
                f"const double slope = {source.real(slope)};",
                f"precision += slope * slope / {variance};",
                f"mean += slope * ({error} + slope * {source.c(variable.site)}) / {variance};",
            ]
            lines += nested(each.headers or [""], evidence)
    drawn = "mean / precision + draw_normal(rng) / sqrt(precision)"
    lines.append(f"m->{source.member(variable.name)}[site] = {drawn};")
    return source.over_unknown_sites(variable, lines)


def _slope(source: Source, mean: Expression, variable: Variable, uses: int) -> Expression:
    """The derivative by the site of what is linear in it. The only use of it must be the site."""
    if not mentions(mean, variable.name):
        return Number(0)
    if isinstance(mean, Ref):
        return Number(1) if uses == 1 else is_at(source, mean.indices, variable)
    assert isinstance(mean, Call)
    left, right = mean.operands
    of_left, of_right = (_slope(source, each, variable, uses) for each in mean.operands)
    if mean.operator == "*":
        return add(times(of_left, right), times(left, of_right))
    if mean.operator == "+":
        return add(of_left, of_right)
    return Call(mean.operator, (of_left, right if mean.operator == "/" else of_right))
