"""The Gibbs update of a variable that has finitely many values.

Every draw that the site bears on leaves the counts. Each value's weight is then the probability of
putting those draws back one after another, so a later draw sees the earlier ones' counts. Where
there are few of them, as in LDA or an HMM, that is a loop over the values which vectorises, with
the earlier draws as corrections. Otherwise each value is tried in turn, on the counts themselves.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

from unsupnlp.compiler.generation.densities import log_density, probability
from unsupnlp.compiler.generation.dependents import Blanket, Dependent, own_instances
from unsupnlp.compiler.generation.names import Part
from unsupnlp.compiler.generation.source import Lines, Source, nested, when
from unsupnlp.compiler.generation.tables import Row, pooled_density, tallying
from unsupnlp.compiler.language.expressions import Code, Expression, Number, plus, walk
from unsupnlp.compiler.language.network import FINITE, Factor, Family, Variable

_VALUE = Code("value")
_SITES_AHEAD = 4  # tuned on LDA with 20 topics, on the Brown Corpus


@dataclass(frozen=True)
class _Draw:
    """A draw from a collapsed table, if the site had `value`."""

    row: Row
    column: Expression
    condition: list[str]


def _varies(expression: Expression) -> bool:
    return _VALUE in walk(expression)


class DiscreteUpdate:
    def __init__(self, source: Source, variable: Variable) -> None:
        self._source, self._variable = source, variable
        self._least = 0 if variable.family is Family.BERNOULLI else 1
        self._weight = f"weight[{source.c(plus(_VALUE, -self._least))}]"
        self._over_values = source.loop(_VALUE, self._least, plus(variable.width, self._least - 1))
        self._fetches: Lines = []
        self._locals: Lines = []
        self._terms: dict[tuple[str, ...], list[str]] = {(): []}
        """What the weights are multiplied by, under each condition."""
        self._trial: Lines = []
        self._undoing: Lines = []
        self._cached: dict[str, None] = {}
        """The tables whose denominators this update keeps."""

        blanket = Blanket(source, variable)
        self.preparation = blanket.preparation
        dependents = [] if variable.family is Family.UNIFORM else own_instances(source, variable)
        for child in source.network.children(variable.name):
            if (table := source.plan.tables.get(child.name)) and table.is_pooled:
                self.preparation += tallying(source, child.name)
                self._trial += pooled_density(source, child.name)
            else:
                dependents += blanket.dependents(child)
        self._draws: dict[str, list[Dependent]] = defaultdict(list)
        for dependent in dependents:
            if (ref := source.plan.collapsed_source(dependent.instance)) is not None:
                self._draws[ref.name].append(dependent)
            else:
                self._weigh(dependent)
        for draws in self._draws.values():
            is_few = all(each.conditions is not None for each in draws)
            (self._weigh_with_corrections if is_few else self._weigh_by_counting)(draws)
        for name in self._cached:
            refreshed = Row.of(source.at_site(None), source.network[name].factors[0]).refreshed()
            self.preparation += nested(source.over_sites(source.network[name]), [refreshed])

    def _supposed(self, dependent: Dependent) -> tuple[Factor, Expression]:
        """A single instance and what it draws, with `value` in place of the site."""
        if dependent.use is None:
            return dependent.instance, _VALUE
        return dependent.instance.changed({dependent.use: _VALUE}), dependent.instance.value

    def _local(self, kind: str, text: str) -> str:
        name = f"{kind}_{1 + sum(f' {kind}_' in line[:20] for line in self._locals)}"
        self._locals.append(f"const long {name} = {text};")
        return name

    def _condition(self, dependent: Dependent) -> list[str]:
        conditions = dependent.conditions
        return [self._local("has", " && ".join(conditions))] if conditions else []

    def _weigh(self, dependent: Dependent) -> None:
        source, instance = self._source, dependent.instance
        if instance.family not in FINITE:
            self._trial += dependent.around(log_density(source, instance))
        elif dependent.conditions is None:
            chance = probability(source, instance, instance.value)
            self._trial += dependent.around([f"multiply_by(&product, &total, {chance});"])
        else:
            term = probability(source, *self._supposed(dependent))
            self._terms.setdefault(tuple(self._condition(dependent)), []).append(term)

    def _weigh_by_counting(self, draws: list[Dependent]) -> None:
        for each in draws:
            row, value = Row.behind(self._source, each.instance), each.instance.value
            weighing = f"multiply_by(&product, &total, {row.predictive(row.column_of(value))});"
            self._trial += each.around([weighing, *row.counting(value, 1)])
            self._undoing += each.around(row.counting(value, -1))

    def _weigh_with_corrections(self, draws: list[Dependent]) -> None:
        earlier: list[_Draw] = []
        do_rows_vary = False
        for dependent in draws:
            instance, value = self._supposed(dependent)
            condition, row = self._condition(dependent), Row.behind(self._source, instance)
            column = row.column_of(value)
            if not _varies(column):
                self._fetch_ahead(row, dependent)
                column = self._hoisted("column", column, condition)
            if _varies(instance.arguments[0]):
                do_rows_vary = True
            else:
                row = replace(row, position=self._hoisted("row", row.position, condition))
            draw = _Draw(row, column, condition)
            terms = self._terms.setdefault(tuple(condition), [])
            counts = [row.count(column), row.prior(column)]
            terms.append(f"({' + '.join(counts + self._matches(draw, earlier, in_cell=True))})")
            if do_rows_vary and earlier:
                totals = [row.total, row.mass, *self._matches(draw, earlier, in_cell=False)]
                terms[-1] += f" / ({' + '.join(totals)})"
            elif do_rows_vary:  # or else the denominator is the same for every value
                terms.append(row.inverse)
                self._cached[row.name] = None
            earlier.append(draw)

    def _fetch_ahead(self, row: Row, dependent: Dependent) -> None:
        """A vocabulary's counts are larger than the cache, and the words to come are known."""
        source, drawn = self._source, dependent.instance.value
        is_in_step = source.position(drawn.name, drawn.indices) == Code("site")
        if (
            is_in_step
            and source.is_by_column(row.name)
            and not source.plan.tables[row.name].is_sparse
        ):
            later = Code(f"{source.member(drawn.name)}[site + {_SITES_AHEAD}]")
            column = replace(row, position=Number(0)).count(row.column_of(later))
            there = f"site + {_SITES_AHEAD} < {source.member(drawn.name, Part.ROWS)}"
            self._fetches += [
                f"if ({there}) fetch_ahead(&{column}, {source.c(source.step(row.name))});"
            ]

    def _hoisted(self, kind: str, expression: Expression, condition: list[str]) -> Expression:
        if isinstance(expression, Number):
            return expression
        text = self._source.c(expression)
        return Code(self._local(kind, f"{condition[0]} ? {text} : 0" if condition else text))

    def _matches(self, draw: _Draw, earlier: list[_Draw], *, in_cell: bool) -> list[str]:
        """For each earlier draw, 1 if it is in the same row, or the same cell."""
        matches = []
        for other in earlier:
            pairs = [(other.row.position, draw.row.position), (other.column, draw.column)]
            tests = [" == ".join(map(self._source.c, pair)) for pair in pairs[: 1 + in_cell]]
            matches.append(f"({' && '.join(other.condition + tests)})")
        return matches

    def _counting(self, change: int) -> Lines:
        lines = []
        for name, draws in self._draws.items():
            for each in draws:
                row = Row.behind(self._source, each.instance)
                refreshed = [row.refreshed()] if name in self._cached else []
                lines += each.around([*row.counting(each.instance.value, change), *refreshed])
        return lines

    def body(self) -> Lines:
        source, variable, weight = self._source, self._variable, self._weight
        own = f"{source.member(variable.name)}[site]"
        lines = [*self._fetches, *self._counting(-1), *self._locals]
        for condition, terms in self._terms.items():
            product = " * ".join(terms) or "1"
            weighing = f"{weight} {'*=' if condition else '='} {product};"
            lines += nested([*when(condition), self._over_values], [weighing])
        if self._trial:
            opening = [f"{own} = value;", f"double product = {weight}, total = 0;"]
            closing = [*self._undoing, f"{weight} = total + log(product);"]
            lines += nested([self._over_values], [*opening, *self._trial, *closing])
        draw = "draw_log_weighted" if self._trial else "draw_weighted"
        drawn = plus(Code(f"{draw}(rng, weight, {source.c(variable.width)})"), self._least)
        lines += [f"{own} = {source.c(drawn)};", *self._counting(1)]
        return source.over_unknown_sites(variable, lines)
