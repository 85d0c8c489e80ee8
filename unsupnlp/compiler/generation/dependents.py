"""The instances of statements that use one site of a variable: its Markov blanket.

Where a statement's indices give the site's by a shift, as `t_{s,n-1}` does, they are solved for.
Any others, as in `mu_{z_{n}}`, are found by sorting the instances before the variable is updated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unsupnlp.compiler.generation.names import Part, c_name
from unsupnlp.compiler.generation.source import Indices, Lines, Source, nested, when
from unsupnlp.compiler.language.expressions import Code, Expression, Index, Ref, plus, split_offset
from unsupnlp.compiler.language.network import Axis, Factor, Variable


@dataclass(frozen=True)
class Dependent:
    """An instance, inside the loops and conditions that reach each of its kind once."""

    instance: Factor
    headers: Lines
    conditions: list[str] | None = None
    """If there is at most one, and only `use` can be the site in it: when there is one."""
    use: Ref | None = None
    """None in the site's own instance."""

    def around(self, body: Lines) -> Lines:
        return nested(self.headers, body)


def own_instances(source: Source, variable: Variable) -> list[Dependent]:
    pairs = ((factor, source.part_of(factor)) for factor in variable.factors)
    return [Dependent(factor, when(conditions), conditions) for factor, conditions in pairs]


class Blanket:
    """`preparation` gathers what must run before the variable's update."""

    def __init__(self, source: Source, variable: Variable) -> None:
        self._source, self._variable = source, variable
        self.preparation: Lines = []

    def dependents(self, child: Factor) -> list[Dependent]:
        variable, uses = self._variable, self._uses(child)
        if not all(map(_is_solvable, uses)):
            return [self._listed(child, uses)]
        return (
            [self._solved(child, use, uses) for use in uses]
            if variable.axes
            else [self._solved(child, Ref(variable.name), [])]
        )

    def _uses(self, child: Factor) -> list[Ref]:
        """Each with the indices of a site: a Dirichlet's element stands for its vector."""
        name, rank = self._variable.name, len(self._variable.axes)
        sites = (Ref(name, use.indices[:rank], padded=use.padded) for use in child.uses(name))
        return list(dict.fromkeys(sites))

    def _solved(self, child: Factor, use: Ref, uses: Sequence[Ref]) -> Dependent:
        source, user = self._source, self._source.network[child.name]
        solved: dict[Expression, Expression] = {}
        conditions: list[str] = []
        for own, used in zip(self._variable.site.indices, use.indices, strict=False):
            base, offset = split_offset(used)
            if isinstance(base, Index):
                solved[base] = plus(own, -offset)
            else:
                conditions.append(f"{source.c(own)} == {source.c(used)}")
        headers: Lines = []
        indices: Indices = ()
        for axis in user.axes:
            assert axis.upper is not None
            upper = user.on(axis.upper, indices)
            index = solved.get(Index(axis.name))
            if index is None:
                index = self._counter(axis)
                headers += [*when(conditions), source.loop(index, axis.lower, upper)]
                conditions = []
            else:
                conditions += self._within(index, axis.lower, upper)
            indices += (index,)
        instance = child.at(indices)
        conditions += source.part_of(instance)
        others = [each for each in uses if each != use and not _are_apart(each, use)]
        for earlier in (each for each in others if uses.index(each) < uses.index(use)):
            there = tuple(user.on(index, indices) for index in earlier.indices)
            conditions.append(f"!{source.c(is_at(source, there, self._variable))}")
        is_single = not headers and not others
        moved = user.on(use, indices)
        assert isinstance(moved, Ref)
        return Dependent(
            instance, headers + when(conditions), conditions if is_single else None, moved
        )

    def _counter(self, axis: Axis) -> Expression:
        is_taken = any(own.name == axis.name for own in self._variable.axes)
        return Code(f"{c_name(axis.name)}_other") if is_taken else Index(axis.name)

    def _within(self, index: Expression, lower: int, upper: Expression) -> Iterator[str]:
        """The bounds of a solved index, except those that the site's own range ensures."""
        base, offset = split_offset(index)
        own = next(axis for axis in self._variable.axes if Index(axis.name) == base)
        if own.lower + offset < lower:
            yield f"{self._source.c(index)} >= {lower}"
        if own.upper != upper or offset > 0:
            yield f"{self._source.c(index)} <= {self._source.c(upper)}"

    def _listed(self, child: Factor, uses: Sequence[Ref]) -> Dependent:
        """A counting sort of the child's instances, by the sites that they use."""
        source, name = self._source.at_site(None), self._variable.name
        user, rank = source.network[child.name], max(1, len(child.value.indices))
        number = source.network.children(name).index(child) + 1
        heads, users = (source.member(name, part, number) for part in (Part.HEADS, Part.USERS))

        def for_each_use(body: Lines) -> Lines:
            lines = []
            for count, use in enumerate(uses, 1):
                position = source.c(source.position(name, use.indices))
                if use.padded:
                    position = f"{' && '.join(source.presence(use))} ? {position} : -1"
                conditions = [f"site_{count} >= 0"] * bool(use.padded)
                conditions += [f"site_{count} != site_{other}" for other in range(1, count)]
                lines.append(f"const long site_{count} = {position};")
                lines += nested(
                    when(conditions) or [""], [f"const long site = site_{count};", *body]
                )
            return nested([*source.over_sites(user), *when(source.part_of(child))] or [""], lines)

        stores = [f"user[{n}] = {source.c(index)};" for n, index in enumerate(child.value.indices)]
        sites = source.member(name, Part.ROWS)
        self.preparation += [
            f"// Sort the sites of {child.name} by the site of {name} that they use.",
            *for_each_use([f"{heads}[site + 2]++;"]),
            f"for (long site = 0; site < {sites}; site++) {heads}[site + 2] += {heads}[site + 1];",
            *for_each_use([f"int *user = {users} + {rank} * {heads}[site + 1]++;", *stores]),
        ]
        key = source.position(name, self._variable.site.indices[: len(uses[0].indices)])
        first, end = (f"{users} + {rank} * {heads}[{source.c(plus(key, n))}]" for n in (0, 1))
        loop = f"for (const int *user = {first}; user < {end}; user += {rank})"
        return Dependent(child.at(tuple(Code(f"user[{n}]") for n in range(len(user.axes)))), [loop])


def is_at(source: Source, indices: Indices, variable: Variable) -> Code:
    """1 if these are the indices of the site that is being updated, and else 0."""
    pairs = zip(indices, variable.site.indices, strict=False)
    tests = [f"{source.c(one)} == {source.c(other)}" for one, other in pairs if one != other]
    return Code(f"({' && '.join(tests) or 1})")


def _is_solvable(use: Ref) -> bool:
    """Each index is a different counter with a shift, or is the same at every instance."""
    bases = [split_offset(index)[0] for index in use.indices]
    counters = [base for base in bases if isinstance(base, Index)]
    fixed = [base for base in bases if base is None or (isinstance(base, Ref) and not base.indices)]
    return len(set(counters)) + len(fixed) == len(bases)


def _are_apart(one: Ref, other: Ref) -> bool:
    pairs = zip(map(split_offset, one.indices), map(split_offset, other.indices), strict=True)
    return any(left[0] == right[0] and left[1] != right[1] for left, right in pairs)
