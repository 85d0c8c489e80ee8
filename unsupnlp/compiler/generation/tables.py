"""One row of a Dirichlet or Beta variable in C: its prior, and the counts of what it has given.

With the row integrated out, a draw is v with probability (count_v + prior_v) / (total + mass),
where mass is the sum of the prior. A Beta is a Dirichlet over the values 0 and 1.
"""

from dataclasses import dataclass

from unsupnlp.compiler.generation.names import Part
from unsupnlp.compiler.generation.source import Lines, Source, nested, times, when
from unsupnlp.compiler.language.expressions import Call, Code, Expression, Number, Ref, plus
from unsupnlp.compiler.language.network import DIRICHLETS, Factor, Family

COLUMN = Code("column")


@dataclass(frozen=True)
class Row:
    source: Source
    instance: Factor
    """Of the statement that draws the row."""
    position: Expression

    @classmethod
    def of(cls, source: Source, instance: Factor) -> "Row":
        return cls(source, instance, source.position(instance.name, instance.value.indices))

    @classmethod
    def behind(cls, source: Source, draw: Factor) -> "Row":
        """The row that a categorical or a Bernoulli instance is drawn from."""
        ref = draw.arguments[0]
        assert isinstance(ref, Ref)
        return cls.of(source, source.network[ref.name].factors[0].at(ref.indices))

    @property
    def name(self) -> str:
        return self.instance.name

    @property
    def width(self) -> Expression:
        return self.source.network[self.name].width

    def column_of(self, value: Expression) -> Expression:
        return value if self.instance.family is Family.BETA else plus(value, -1)

    def over_columns(self) -> str:
        return f"for (long column = 0; column < {self.source.c(self.width)}; column++)"

    def prior(self, column: Expression) -> str:
        source, (first, second) = self.source, self.instance.arguments
        if self.instance.family is Family.BETA:
            if isinstance(column, Number):
                return source.real(first if column.value else second, 2)
            return f"({source.c(column)} ? {source.real(first)} : {source.real(second)})"
        if (base := self.instance.vector) is None:
            return source.real(first, 2)
        return source.real(times(second, Ref(base.name, (*base.indices, plus(column, 1)))), 2)

    @property
    def mass(self) -> str:
        source, (first, second) = self.source, self.instance.arguments
        if self.instance.family is Family.BETA:
            return source.real(Call("+", (first, second)), 2)
        if (base := self.instance.vector) is None:
            return source.real(Call("*", (first, second)), 2)
        if source.network[base.name].family in DIRICHLETS:
            return source.real(second, 2)
        return f"{source.real(second, 2)} * {vector_sum(source, base)}".removeprefix("1.0 * ")

    def cell(self, column: Expression) -> str:
        return self.source.c(self.source.cell(self.name, self.position, column))

    def log(self, column: Expression) -> str:
        return f"{self.source.member(self.name, Part.LOG)}[{self.cell(column)}]"

    def count(self, column: Expression) -> str:
        if self.source.plan.tables[self.name].is_sparse:
            return f"sparse_get({self._hashed(column)})"
        return f"{self.source.member(self.name, Part.COUNT)}[{self.cell(column)}]"

    def _hashed(self, column: Expression) -> str:
        parts = (self.source.member(self.name, p) for p in (Part.COUNT, Part.KEYS, Part.SLOTS))
        return f"{', '.join(parts)}, {self.cell(column)}"

    @property
    def total(self) -> str:
        return f"{self.source.member(self.name, Part.TOTAL)}[{self.source.c(self.position)}]"

    @property
    def inverse(self) -> str:
        return f"{self.source.member(self.name, Part.INVERSE)}[{self.source.c(self.position)}]"

    def predictive(self, column: Expression) -> str:
        count = f"{self.count(column)} + {self.prior(column)}"
        return f"({count}) / ({self.total} + {self.mass})"

    def refreshed(self) -> str:
        return f"{self.inverse} = 1.0 / ({self.total} + {self.mass});"

    def counting(self, value: Expression, change: int) -> Lines:
        """Add one draw of this value to the counts, or take one away."""
        column, step = self.column_of(value), "++" if change > 0 else "--"
        if self.source.plan.tables[self.name].is_sparse:
            return [f"sparse_add({self._hashed(column)}, {change});", f"{self.total}{step};"]
        return [f"{self.count(column)}{step};", f"{self.total}{step};"]


def vector_sum(source: Source, vector: Ref) -> str:
    """Of a vector that is no Dirichlet's, and so need not sum to 1."""
    row = source.c(source.position(vector.name, vector.indices))
    return f"{source.member(vector.name, Part.SUM)}[{row}]"


def counting_all(source: Source, name: str) -> Lines:
    """Fill a table whose counts are all 0."""
    lines = []
    for draw in source.plan.tables[name].draws:
        drawn = source.network[draw.name]
        counting = Row.behind(source.at_site(drawn), draw).counting(draw.value, 1)
        body = [source.site_of(drawn), *nested(when(source.part_of(draw)), counting)]
        lines += nested(source.over_sites(drawn) or [""], body)
    return lines


def tallying(source: Source, name: str) -> Lines:
    """What `pooled_density` needs, once the counts have changed."""
    pairs = (Part.COUNT, Part.SLOTS, Part.TALLY), (Part.TOTAL, Part.ROWS, Part.TOTALS)
    return [f"take_tally_of({', '.join(source.member(name, p) for p in own)});" for own in pairs]


def pooled_density(source: Source, name: str) -> Lines:
    """Of all the draws from a variable whose cells have one prior, with it integrated out."""
    row = Row.of(source, source.network[name].factors[0])
    return [
        f"total += log_rising_over({row.prior(COLUMN)}, {source.member(name, Part.TALLY)});",
        f"total -= log_rising_over({row.mass}, {source.member(name, Part.TOTALS)});",
    ]
