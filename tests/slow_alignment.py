"""The alignment models' probabilities, written straight from their definitions.

An alignment gives each target word a column: 0 for null, and from 1 for the source words.
"""

import itertools
from math import ceil, comb, log

import numpy as np

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment.sides import Side

WINDOW = 7
REACH = 24


def grid_of(*matrices):
    """A grid with these cells, in which every token is a word of its own."""

    def side(lengths):
        return Side(
            np.zeros(sum(lengths)), np.arange(sum(lengths), dtype="i"), np.cumsum([0, *lengths])
        )

    grid = Grid(side([m.shape[1] - 1 for m in matrices]), side([len(m) for m in matrices]))
    grid.cells[:] = 0
    for index, matrix in enumerate(matrices):
        grid.matrix(index)[:] = matrix
    return grid


def random_cells(random, source, target):
    return random.lognormal(size=(target, source + 1)).astype(np.float32)


def posteriors(cells, weight):
    """The total weight, each cell's posterior, and each alignment's, from a list of them all."""
    target, columns = cells.shape
    weights = {
        links: weight(links) * np.prod(cells[range(target), links], dtype=float)
        for links in itertools.product(range(columns), repeat=target)
    }
    total, marginals = sum(weights.values()), np.zeros(cells.shape)
    for links, value in weights.items():
        marginals[range(target), links] += value / total
    return total, marginals, {links: value / total for links, value in weights.items()}


def jumps_of(links, source, ends):
    return list(itertools.pairwise([0, *filter(None, links), *[source + 1] * ends]))


def tap(start, end):
    return end - start + WINDOW if abs(end - start) <= WINDOW else 2 * WINDOW + 1


def hmm_weight(links, source, weights, null_share, ends):
    result = null_share ** links.count(0)
    for start, end in jumps_of(links, source, ends):
        total = sum(weights[start, tap(start, other)] for other in range(1, source + 1 + ends))
        result *= (1 - null_share) * weights[start, tap(start, end)] / total
    return result


def model4_events(links, source_classes, target_classes):
    """The indices into d1 and d2 that an alignment uses."""
    heads, tails, centre, previous = [], [], 0, 0
    for word in sorted(set(links) - {0}):
        places = [j + 1 for j, link in enumerate(links) if link == word]
        steps = REACH + np.diff([centre, *places]).clip(-REACH, REACH)
        kinds = [target_classes[place - 1] for place in places]
        heads.append((previous, kinds[0], steps[0]))
        tails += zip(kinds[1:], steps[1:], strict=True)
        centre, previous = ceil(sum(places) / len(places)), source_classes[word - 1]
    return heads, tails


def fertility_score(links, cells, fertilities, spurious):
    """What Models 3 and 4 share, in logs, with the kernel's costs for what they cannot make."""
    target, nulls = len(links), min(links.count(0), len(links) // 2)
    score = log(
        comb(target - nulls, nulls) * spurious**nulls * (1 - spurious) ** (target - 2 * nulls)
    )
    score -= 30 * (links.count(0) - nulls)
    for word, row in enumerate(fertilities, 1):
        score += row[min(links.count(word), 9)] - 5 * max(0, links.count(word) - 9)
    return score + np.log(cells[range(target), links].astype(float)).sum()


def neighbours(links, source):
    """Each alignment that a move or a swap makes, by (target word, new column, swapped word)."""
    found = {}
    for j, old in enumerate(links):
        for column in set(range(source + 1)) - {old}:
            found[j, column, -1] = (*links[:j], column, *links[j + 1 :])
        for k in range(j + 1, len(links)):
            if links[k] != old:
                found[j, links[k], k] = (
                    *links[:j],
                    links[k],
                    *links[j + 1 : k],
                    old,
                    *links[k + 1 :],
                )
    return found
