import itertools

import numpy as np
import pytest

from unsupnlp._ext.dependency.dependencies import Dependencies

UNITS = 3


def is_projective_tree(heads):
    def above(word):
        chain = [word]
        while chain[-1] >= 0 and len(chain) <= len(heads):
            chain.append(heads[chain[-1]])
        return chain

    return heads.count(-1) == 1 and all(
        above(word)[-1] == -1
        and all(head in above(n) for n in range(min(word, head) + 1, max(word, head)))
        for word, head in enumerate(heads)
    )


def events(heads, units):
    """Indices into the arcs, stops and roots, with each head's children taken from the nearest."""
    yield from ((2, unit) for unit, head in zip(units, heads, strict=True) if head < 0)
    for head, unit in enumerate(units):
        for side, places in enumerate((range(head - 1, -1, -1), range(head + 1, len(units)))):
            children = [child for child in places if heads[child] == head]
            yield from (
                (0, (side, min(n, 1), unit, units[child])) for n, child in enumerate(children)
            )
            yield 1, (side, min(len(children), 1), unit)


def setting(length, random):
    tables = [random.random(shape) for shape in [(2, 2, UNITS, UNITS), (2, 2, UNITS), UNITS]]
    units = random.integers(UNITS, size=length, dtype=np.int32)
    segments = random.integers(2, size=length).cumsum(dtype=np.int32)
    # Two classes. Barrier 0 is punctuation, 1 is any word, and 2 is a word of the second class.
    class_of, bits = np.array([0, 1, 1], np.int32), np.array([0b010, 0b110], np.uint32)
    barriers = class_of, bits, random.uniform(0.3, 2, (3, 2, 2, 2))
    return tables, random.random(length), 0.4, barriers, units, segments, np.array([0, length])


def barrier_factor(word, head, barriers, units, segments):
    class_of, _, factors = barriers
    classes = class_of[units]
    between = classes[min(word, head) + 1 : max(word, head)]
    passed = [segments[word] != segments[head], len(between) > 0, 1 in between]
    return factors[passed, int(word > head), classes[head], classes[word]].prod()


@pytest.mark.parametrize("trees", [True, False])
@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_the_chart_equals_listing_every_tree(length, trees):
    tables, lengths, crossing, barriers, units, segments, offsets = setting(
        length, np.random.default_rng(length)
    )
    if not trees:
        tables[0][:, 1], tables[1][:] = tables[0][:, 0], 1
    weights = {}
    for heads in itertools.product(range(-1, length), repeat=length):
        if is_projective_tree(heads) if trees else all(h != n for n, h in enumerate(heads)):
            arcs = [(word, head) for word, head in enumerate(heads) if head >= 0]
            factors = [
                lengths[abs(a - b)] * crossing ** (segments[a] != segments[b]) for a, b in arcs
            ]
            factors += [barrier_factor(*arc, barriers, units, segments) for arc in arcs]
            used = list(events(heads, units))
            weights[heads] = (
                np.prod(factors + [tables[table][index] for table, index in used]),
                used,
            )
    total = sum(weight for weight, _ in weights.values())
    expected, arcs = [np.zeros_like(table) for table in tables], np.zeros((length, length + 1))
    for heads, (weight, used) in weights.items():
        arcs[range(length), heads] += weight / total
        for table, index in used:
            expected[table][index] += weight / total
    chart = Dependencies(tables, lengths, crossing, barriers, units, segments, offsets)
    likelihood, counts = chart.expected_counts(trees)
    assert likelihood == pytest.approx(np.log(total) - (0 if trees else length * np.log(length)))
    for found, wanted in zip(counts, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-9)
    if trees:
        best = max(arcs[range(length), heads].sum() for heads in weights)
        found = tuple(chart.best_heads().tolist())
        assert found in weights
        assert arcs[range(length), found].sum() == pytest.approx(best)


def test_a_long_sentence_does_not_underflow():
    tables, *rest = setting(500, np.random.default_rng(0))
    likelihood, counts = Dependencies(tables, *rest).expected_counts(True)
    tables[1] *= 1e-9
    lower, same = Dependencies(tables, *rest).expected_counts(True)
    assert lower == pytest.approx(likelihood + 1000 * np.log(1e-9))
    assert same[0].sum() == pytest.approx(499)
    np.testing.assert_allclose(same[0], counts[0])


@pytest.mark.parametrize("trees", [True, False])
def test_sentences_that_share_a_chart_get_what_each_gets_alone(trees):
    offsets = np.cumsum([0, 3, 1, 60, 7, 7, 2, 90])
    *model, units, segments, _ = setting(offsets[-1], np.random.default_rng(0))
    model[0][1] *= 1e-4  # so that the long ones are rescaled
    alone = [
        Dependencies(*model, units[start:end], segments[start:end], np.array([0, end - start]))
        for start, end in itertools.pairwise(offsets)
    ]
    together = Dependencies(*model, units, segments, offsets)
    likelihoods, tables = zip(*(chart.expected_counts(trees) for chart in alone), strict=True)
    likelihood, counts = together.expected_counts(trees)
    assert likelihood == pytest.approx(sum(likelihoods))
    for found, parts in zip(counts, zip(*tables, strict=True), strict=True):
        np.testing.assert_allclose(found, sum(parts))
    assert together.best_heads().tolist() == [h for chart in alone for h in chart.best_heads()]
