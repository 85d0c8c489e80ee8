"""Slice sampling of one site at a time, on a scale u where it has no bounds.

u is a Normal itself, the log of a Gamma, or the log odds of a Beta. A Poisson is the whole part of
u. A Dirichlet vector moves two components at a time: u is the log of their ratio, and their
sum stays.
"""

from unsupnlp.compiler.generation.densities import log_density
from unsupnlp.compiler.generation.dependents import Blanket, own_instances
from unsupnlp.compiler.generation.names import Part, c_name
from unsupnlp.compiler.generation.source import Lines, Source, nested
from unsupnlp.compiler.generation.tables import Row, pooled_density, tallying, vector_sum
from unsupnlp.compiler.language.expressions import Code, Expression, Ref, plus
from unsupnlp.compiler.language.network import DIRICHLETS, Family, Variable
from unsupnlp.compiler.language.parsing import MAX_WHOLE

_PAIR = Code("at->one"), Code("at->other")


def slicing(source: Source, variable: Variable, blanket: Blanket) -> Lines:
    """Write the site's setter and its density, and return the update."""
    name = c_name(variable.name)
    parameters = "(Model *m, const Site *at, double u)"
    indices = [
        f"const long {c_name(a.name)} = at->index[{n}];" for n, a in enumerate(variable.axes)
    ]
    indices.append("const long site = at->site;")
    setting = [*indices, *_setting(source, variable)]
    source.function(
        f"Give a site of {variable.name} its value.", f"static void set_{name}{parameters}", setting
    )
    opening = [f"set_{name}(m, at, u);"]
    if variable.family is Family.POISSON:
        opening.insert(0, f"if (!(u >= 0 && u < {MAX_WHOLE})) return LOG_ZERO;")
    body = [*indices, "double total = 0;", *_density(source, variable, blanket), "return total;"]
    comment = f"The terms of the log density that a site of {variable.name} is in."
    source.function(comment, f"static double density_{name}{parameters}", body, opening)

    own = ", ".join(c_name(axis.name) for axis in variable.axes) or "0"
    lines = [f"Site *at = &(Site){{.site = site, .index = {{{own}}}}};"]
    return source.over_unknown_sites(variable, lines + _moves(source, variable))


def _own_vector(source: Source, variable: Variable) -> Ref | None:
    """The vector that the site is an element of, if a distribution takes that whole."""
    is_element = variable.family not in DIRICHLETS and source.network.is_vector(variable.name)
    return Ref(variable.name, variable.site.indices[:-1]) if is_element else None


def _setting(source: Source, variable: Variable) -> Lines:
    values = f"m->{source.member(variable.name)}"
    if variable.family in (Family.NORMAL, Family.POISSON):
        return [f"{values}[site] = u;"]
    arrays = f"{values}, m->{source.member(variable.name, Part.LOG)}"
    if variable.family in DIRICHLETS:
        one, other = map(Row(source, variable.factors[0], Code("site")).cell, _PAIR)
        return [
            f"store_positive({arrays}, {one}, at->rest + log_logistic(u));",
            f"store_positive({arrays}, {other}, at->rest + log_logistic(-u));",
        ]
    lines = [
        f"store_{'beta' if variable.family is Family.BETA else 'positive'}({arrays}, site, u);"
    ]
    if (vector := _own_vector(source, variable)) is not None:
        lines.append(f"{vector_sum(source, vector)} = at->rest + {values}[site];")
    return lines


def _density(source: Source, variable: Variable, blanket: Blanket) -> Lines:
    name, lines = variable.name, []
    columns: list[Expression] = [plus(index, -1) for index in variable.site.indices[-1:]]
    if variable.family in DIRICHLETS:
        row, columns = Row.of(source, variable.factors[0]), list(_PAIR)
        lines += [f"total += ({row.count(c)} + {row.prior(c)}) * {row.log(c)};" for c in columns]
    else:
        for own in own_instances(source, variable):
            lines += own.around(log_density(source, own.instance))
    tables = source.plan.tables
    for child in source.network.children(name):
        if child.name in tables and tables[child.name].is_pooled:
            blanket.preparation += tallying(source, child.name)
            lines += pooled_density(source, child.name)
        elif name not in tables or child not in tables[name].draws:
            is_base = child.vector is not None and child.vector.name == name
            for each in blanket.dependents(child):
                lines += each.around(log_density(source, each.instance, columns if is_base else ()))
    return lines


def _moves(source: Source, variable: Variable) -> Lines:
    name, family = c_name(variable.name), variable.family
    values = f"m->{source.member(variable.name)}"

    def move(start: str) -> Lines:
        return [
            f"const double u = {start};",
            f"set_{name}(m, at, slice_from(m, at, density_{name}, rng, u));",
        ]

    if family is Family.NORMAL:
        return move(f"{values}[site]")
    if family is Family.POISSON:
        return move(f"{values}[site] + draw_uniform(rng)")
    row = Row(source, variable.factors[0], Code("site"))
    if family in DIRICHLETS:
        width, (one, other) = source.c(row.width, 3), map(row.log, _PAIR)
        choice = f"(at->one + 1 + (long)(draw_uniform(rng) * ({width} - 1))) % {width}"
        lines = [f"at->other = {choice};", f"at->rest = log_plus({one}, {other});"]
        loop = f"for (at->one = 0; at->one < {width} && {width} > 1; at->one++)"
        return nested([loop], lines + move(f"{one} - {other}"))
    logs, lines = source.member(variable.name, Part.LOG), []
    if (vector := _own_vector(source, variable)) is not None:
        total, last = vector_sum(source, vector), variable.axes[-1]
        assert last.upper is not None
        index = c_name(last.name)
        afresh = f"add_up({values} + site - ({index} - 1), 1, {source.c(last.upper)})"
        lines = [
            "// A running sum, taken afresh if a difference would lose its digits.",
            f"at->rest = {total} - {values}[site];",
            *nested(
                [f"if ({index} == 1 || at->rest < 1e-3 * {total})"],
                [f"{values}[site] = 0;", f"at->rest = {afresh};"],
            ),
        ]
    is_beta = family is Family.BETA
    return lines + move(f"{logs}[2 * site + 1] - {logs}[2 * site]" if is_beta else f"{logs}[site]")
