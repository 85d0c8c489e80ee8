"""Any small model's posterior by likelihood weighting, from its statements as they are written.

It shares only the parser with the compiler. Each value is an array with an item for each particle.
"""

import itertools
import operator

import numpy as np
from scipy import special, stats

from unsupnlp.compiler.language.expressions import Call, Number
from unsupnlp.compiler.language.parsing import parse

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
OPERATIONS |= {"^": operator.pow, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
OPERATIONS |= {"logistic": special.expit}
SCALARS = {
    "Beta": stats.beta,
    "Bern": stats.bernoulli,
    "Gam": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "Poi": stats.poisson,
    "Nor": lambda mean, variance: stats.norm(mean, np.sqrt(variance)),
}


class NotYetDrawn(Exception):
    pass


def cells(value, indices=()):
    if not isinstance(value, list):
        return {} if value is None else {indices: value}
    pairs = (cells(item, (*indices, number)).items() for number, item in enumerate(value, 1))
    return dict(itertools.chain(*pairs))


class Particles:
    def __init__(self, text, given, count=100_000):
        self.random, self.count = np.random.default_rng(0), count
        self.given = {name: cells(value) for name, value in given.items()}
        self.values = {name: dict(own) for name, own in self.given.items()}
        self.categories, self.log_weights = {}, np.zeros(count)
        waiting = [
            (statement, scope, tuple(self.value(i, scope) for i in statement.target.indices))
            for statement in parse(text.splitlines(), "")
            for scope in self.scopes(statement.ranges, {})
        ]
        self.pending = {(statement.target.name, site) for statement, _, site in waiting}
        while waiting:
            statement, scope, site = job = waiting.pop(0)
            try:
                self.draw(statement, scope, site)
                self.pending.remove((statement.target.name, site))
            except NotYetDrawn:
                waiting.append(job)
        self.weights = special.softmax(self.log_weights)

    def scopes(self, ranges, scope):
        if not ranges:
            return [scope]
        first, *rest = ranges
        values = range(self.value(first.lower, scope), self.value(first.upper, scope) + 1)
        return [own for value in values for own in self.scopes(rest, scope | {first.name: value})]

    def value(self, expression, scope):
        """A vector has its components on a first axis. What does not exist is 0."""
        if isinstance(expression, Number):
            return expression.value
        if isinstance(expression, Call):
            operands = (self.value(each, scope) for each in expression.operands)
            return OPERATIONS[expression.operator](*operands)
        if expression.name in scope:
            return scope[expression.name]
        indices = [self.value(each, scope) for each in expression.indices]
        if not any(map(np.ndim, indices)):
            return self.element(expression.name, tuple(indices))
        found = 0
        for site in itertools.product(*(np.unique(each).tolist() for each in indices)):
            is_there = np.all(np.broadcast_arrays(*map(np.equal, indices, site)), axis=0)
            found = np.where(is_there, self.element(expression.name, site), found)
        return found

    def element(self, name, site):
        for other, own in getattr(self, "pending", ()):
            if other == name and own[: len(site)] == site[: len(own)]:
                raise NotYetDrawn
        values = self.values.get(name, {})
        parts = [values[own] for own in sorted(values) if own and own[:-1] == site]
        if parts:
            return np.array([np.broadcast_to(part, self.count) for part in parts])
        return values.get(site, 0)

    def draw(self, statement, scope, site):
        name, family = statement.target.name, statement.distribution
        arguments = [self.value(each, scope) for each in statement.arguments]
        values, given = self.values.setdefault(name, {}), self.given.get(name, {})
        if family in ("DirSym", "MultSym"):
            scale = arguments[0] if family == "DirSym" else 1
            arguments = [scale * np.ones((arguments[-1], self.count))]
        if family.startswith("Dir"):
            self.dirichlet(arguments[0], values, given, site)
        elif family.startswith("Mult"):
            shares = arguments[0] / arguments[0].sum(axis=0)
            self.categories[name] = max(len(shares), self.categories.get(name, 0))
            if site in given:
                self.log_weights += np.log(shares[given[site] - 1] + 1e-300)
            else:
                values[site] = 1 + (shares.cumsum(axis=0) < self.random.random(self.count)).sum(0)
        elif site in given:
            law = SCALARS[family](*arguments)
            self.log_weights += (law.logpmf if family in ("Bern", "Poi") else law.logpdf)(
                given[site]
            )
        else:
            values[site] = SCALARS[family](*arguments).rvs(self.count, self.random)

    def dirichlet(self, prior, values, given, site):
        keys = [(*site, number + 1) for number in range(len(prior))]
        if given:
            logs = np.log([[given[key] + 1e-300] for key in keys])
            self.log_weights += special.gammaln(prior.sum(axis=0))
            self.log_weights += ((prior - 1) * logs - special.gammaln(prior)).sum(axis=0)
        else:
            logs = np.log(self.random.gamma(prior + 1))
            logs += np.log(self.random.random(prior.shape)) / (prior + 1e-300)
            values.update(zip(keys, special.softmax(logs, axis=0), strict=True))

    def columns(self, name):
        own = self.values[name]
        return np.array([np.broadcast_to(own[site], self.count) for site in sorted(own)]).T


def features(columns, categories):
    """1, and what is bounded and tells the values apart."""
    found = [np.ones((len(next(iter(columns.values()))), 1))]
    for name, values in columns.items():
        values = values.reshape(len(values), -1)
        if name in categories:
            found += [values == value for value in range(2, categories[name] + 1)]
        else:
            found.append(values / (1 + np.abs(values)))
    return np.hstack(found)


def worst_error(text, given, draws, count=100_000, batches=40):
    """The greatest difference in the mean of a product of two features, in standard errors."""
    particles = Particles(text, given, count)
    theirs = features({name: particles.columns(name) for name in draws}, particles.categories)
    ours = features({name: own[0] for name, own in draws.items()}, particles.categories)
    weights = particles.weights[:, None]
    expected = (weights * theirs).T @ theirs
    first, second = (weights**2 * theirs).T @ theirs, (weights**2 * theirs**2).T @ theirs**2
    variance = second - 2 * expected * first + expected**2 * (weights**2).sum()
    means = np.array([each.T @ each / len(each) for each in np.array_split(ours, batches)])
    variance += means.var(axis=0, ddof=1) / batches
    return (np.abs(means.mean(axis=0) - expected) / (np.sqrt(np.abs(variance)) + 1e-3)).max()
