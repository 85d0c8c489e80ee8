import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest
from support import json_lines

from unsupnlp.errors import InputError, OptionError
from unsupnlp.spool import Spool
from unsupnlp.training import (
    End,
    Run,
    Rung,
    Stage,
    State,
    Workers,
    climb,
    climb_chains,
    r_hat,
)
from unsupnlp.training.schedule import parse_schedule


class Walk(Stage):
    """Adds a random number from each of five shards, and can be interrupted."""

    name = "walk"

    def __init__(self, stop_at=None):
        self.stop_at = stop_at

    def start(self, below, step):
        return below or {"place": np.zeros(1)}

    def iterate(self, state, step):
        if step.iteration == self.stop_at:
            raise KeyboardInterrupt
        place = state["place"] + sum(step.map(lambda n: step.random(n).random(), range(5)))
        return {"place": place}, {"log_likelihood": float(place[0])}

    def has_converged(self, history, step):
        return len(history) == 3


def ladder(stop_at=None):
    return [Rung(Walk(), 10), Rung(Walk(stop_at), 6, exact=True)]


def test_only_the_seed_changes_the_result():
    ends = [climb(ladder(), Run(*run), {})["place"][0] for run in [(0, 1), (0, 3), (1, 1)]]
    assert ends[0] == ends[1] != ends[2]


@pytest.mark.parametrize("stop_at", [1, 4])
def test_a_run_goes_on_from_its_checkpoint_with_its_trace(stop_at, tmp_path):
    whole = climb(ladder(), Run(trace=tmp_path / "whole"), {})
    run = Run(trace=tmp_path / "trace", checkpoint=tmp_path / "checkpoint")
    with pytest.raises(KeyboardInterrupt):
        climb(ladder(stop_at), run, {})
    assert climb(ladder(stop_at - 1), run, {}) == whole  # it would stop if it repeated a step
    first, second = (
        [{**r, "seconds": 0} for r in json_lines(tmp_path / n)] for n in ("whole", "trace")
    )
    assert first == second
    assert [record["iteration"] for record in first] == [1, 2, 3, 1, 2, 3, 4, 5, 6]


def test_a_checkpoint_of_another_run_is_refused(tmp_path):
    climb(ladder(), Run(checkpoint=tmp_path / "c"), {"text": "one"})
    with pytest.raises(InputError, match="differs in text, seed"):
        climb(ladder(), Run(seed=1, checkpoint=tmp_path / "c"), {"text": "two"})


def test_workers_run_at_once_and_keep_the_order():
    meeting = threading.Barrier(3, timeout=30)

    def work(number):
        if number < 3:
            meeting.wait()
        return 1 / (40 - number)

    found = []
    with Workers(3) as workers, pytest.raises(ZeroDivisionError):
        found.extend(workers.map(work, range(50)))
    assert found == [1 / (40 - number) for number in range(40)]


@pytest.mark.parametrize("chains", [1, 2, 3])
def test_every_thread_works_on_the_shards_of_the_last_chain(chains):
    class Meeting(Walk):
        def iterate(self, state, step):
            meeting = threading.Barrier(3 if step.chain == chains - 1 else 1, timeout=30)
            list(step.map(lambda _: meeting.wait(), range(3)))
            return super().iterate(state, step)

    side_by_side = climb_chains([Rung(Meeting(), 2)], chains, Run(threads=3), {})
    in_turn = climb_chains([Rung(Walk(), 2)], chains, Run(threads=1), {})
    places = [[end.state["place"][0] for end in ends] for ends in (side_by_side, in_turn)]
    assert places[0] == places[1]
    assert len(set(places[0])) == chains


@pytest.mark.parametrize("threads", [1, 2])
def test_chains_go_on_from_one_checkpoint(threads, tmp_path):
    run = Run(threads=threads, checkpoint=tmp_path / "c")
    with pytest.raises(KeyboardInterrupt):
        climb_chains(ladder(4), 3, run, {})
    resumed, whole = (climb_chains(ladder(), 3, each, {}) for each in (run, Run()))
    assert [end.state for end in resumed] == [end.state for end in whole]


def test_r_hat_is_one_for_chains_that_have_mixed():
    def ends(*means):
        values = np.random.default_rng(0).normal(means, 1, (2000, len(means))).T
        return [
            End({}, [{"iteration": n, "log_likelihood": x} for n, x in enumerate(chain, 1)])
            for chain in values
        ]

    assert r_hat(ends(0, 0, 0)) == pytest.approx(1, abs=0.01)
    assert r_hat(ends(-1, 1)) == pytest.approx((1 + 4 / 3) ** 0.5, abs=0.05)


def test_schedules():
    assert parse_schedule("a:5, b:0", ["a", "b"]) == [("a", 5), ("b", 0)]
    for text in ("", "a", "a:-1", "c:1", "a:1,"):
        with pytest.raises(OptionError):
            parse_schedule(text, ["a", "b"])


@dataclass(frozen=True, eq=False)
class Inner(State):
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Outer(State):
    parts: tuple[Inner, ...]
    rate: np.float32
    count: int
    absent: Inner | None = None


class Typed(Stage):
    name = "typed"

    def start(self, below, step):
        return Outer((Inner(np.arange(3)), Inner(Spool(np.uint16, [[4, 5]]))), np.float32(0.1), 0)

    def iterate(self, state, step):
        return replace(state, count=state.count + 1), {"log_likelihood": 0.0}


def test_a_typed_state_comes_back_from_a_checkpoint_as_it_was(tmp_path):
    run = Run(checkpoint=tmp_path / "checkpoint")
    climb([Rung(Typed(), 2)], run, {})
    state = climb([Rung(Typed(), 2)], run, {})
    assert [(type(part), part.values.tolist()) for part in state.parts] == [
        (Inner, [0, 1, 2]),
        (Inner, [4, 5]),
    ]
    assert (type(state.parts), type(state.rate)) == (tuple, np.float32)
    assert (state.rate, state.count, state.absent) == (np.float32(0.1), 2, None)
