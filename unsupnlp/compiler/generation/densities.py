"""The log density of one instance of a statement, as C that adds it to `total`."""

from collections.abc import Sequence

from unsupnlp.compiler.generation.names import Part
from unsupnlp.compiler.generation.source import Lines, Source, nested
from unsupnlp.compiler.generation.tables import COLUMN, Row, vector_sum
from unsupnlp.compiler.language.expressions import Expression, Number, Ref
from unsupnlp.compiler.language.network import DIRICHLETS, FINITE, SIMPLICES, Factor, Family


def probability(source: Source, instance: Factor, value: Expression) -> str:
    """That of a value of a categorical or Bernoulli instance, whose argument is not collapsed."""
    if instance.family is Family.UNIFORM:
        return f"(1.0 / {source.c(instance.arguments[0], 3)})"
    if (vector := instance.vector) is None:
        chance = source.real(instance.arguments[0], 2)
        return f"({source.c(value)} ? {chance} : 1 - {chance})"
    weight = source.c(Ref(vector.name, (*vector.indices, value)))
    if source.network[vector.name].family in DIRICHLETS:
        return weight
    return f"({weight} / {vector_sum(source, vector)})"


def log_density(source: Source, instance: Factor, columns: Sequence[Expression] = ()) -> Lines:
    """Of a Dirichlet, the terms of `columns` are enough if the others' priors cannot change."""
    family, value = instance.family, instance.value
    if family in SIMPLICES:
        return _of_row(Row.of(source, instance), columns)
    if family in FINITE:
        return [f"total += log({probability(source, instance, value)});"]
    drawn = source.c(value)
    if family is Family.GAMMA:
        site = source.c(source.position(value.name, value.indices))
        drawn = f"{source.member(value.name, Part.LOG)}[{site}]"
    arguments = ", ".join(map(source.real, instance.arguments))
    return [f"total += log_{family.name.lower()}({drawn}, {arguments});"]


def _of_row(row: Row, columns: Sequence[Expression]) -> Lines:
    """If it is integrated out, this is the density of all that is drawn from it."""
    source, family = row.source, row.instance.family
    is_collapsed = source.plan.is_collapsed(row.name)

    def term(column: Expression) -> str:
        prior = row.prior(column)
        if is_collapsed:
            return f"total += log_rising({prior}, {row.count(column)});"
        return f"total += {prior} * {row.log(column)} - lgamma({prior});"

    if is_collapsed:
        lines = [f"total -= log_rising({row.mass}, {row.total});"]
    else:
        lines = [f"total += lgamma({row.mass});"]
    if family is Family.SYMMETRIC_DIRICHLET and not is_collapsed:
        prior, width = row.prior(COLUMN), source.c(row.width, 2)
        logs = f"add_up(&{row.log(Number(0))}, {source.c(source.step(row.name))}, {width})"
        return [*lines, f"total += {prior} * {logs} - {width} * lgamma({prior});"]
    columns = [Number(0), Number(1)] if family is Family.BETA else columns
    return lines + ([*map(term, columns)] or nested([row.over_columns()], [term(COLUMN)]))
