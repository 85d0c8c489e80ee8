"""Chinese restaurants by listing every seating. A seating is a set of (dish, its tables' sizes)."""

from collections import Counter


def seated(seating, dish, describe):
    """Each way to seat one more customer, with the probability that it orders this and sits so.

    `describe(dish)` gives its restaurant, discount, strength, and a factor and dishes for the base.
    """
    tables = dict(seating)
    restaurant, discount, strength, factor, parents = describe(dish)
    here = [size for other in tables if describe(other)[0] == restaurant for size in tables[other]]
    own = tables.get(dish, ())

    def with_sizes(*sizes):
        return frozenset({**tables, dish: tuple(sorted(sizes))}.items())

    for index, size in enumerate(own):
        after = with_sizes(*own[:index], size + 1, *own[index + 1 :])
        yield after, (size - discount) / (strength + sum(here))
    opening = factor * (strength + discount * len(here)) / (strength + sum(here))
    for after, weight in all_seatings(parents, describe, with_sizes(*own, 1)).items():
        yield after, opening * weight


def all_seatings(dishes, describe, start=frozenset()):
    """The joint probability of these orders and each seating."""
    weights = {start: 1.0}
    for dish in dishes:
        following = Counter()
        for seating, weight in weights.items():
            for after, step in seated(seating, dish, describe):
                following[after] += weight * step
        weights = following
    return weights


def seating_of(histogram, name=lambda dish: dish):
    tables = {}
    for dish, size, count in histogram.tolist():
        tables.setdefault(name(dish), []).extend([size] * count)
    return frozenset((dish, tuple(sorted(sizes))) for dish, sizes in tables.items())


def normalized(weights):
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}
