"""How a pool's threads share a task, and what becomes of them when Python is interrupted."""

import subprocess
import sys
import threading

from unsupnlp.training import Workers, in_parts

_INTERRUPTED = """
import threading, time
from unsupnlp.training import Workers

started, caught = threading.Event(), threading.Event()

def task(_):
    started.set()
    caught.wait()
    time.sleep(0.3)
    print("the task has ended")

try:
    with Workers(2) as workers:
        workers.map(task, range(5))
        started.wait()
        raise KeyboardInterrupt
except KeyboardInterrupt:
    print("interrupted")
    caught.set()
"""


def test_an_interrupt_waits_for_no_task_but_the_exit_waits_for_those_begun():
    result = subprocess.run(
        [sys.executable, "-c", _INTERRUPTED], capture_output=True, text=True, check=True, timeout=60
    )
    assert result.stdout == "interrupted\nthe task has ended\n"


def test_an_idle_thread_takes_a_part_of_the_last_task():
    both_have_begun = threading.Barrier(2, timeout=30)

    def part(number):
        both_have_begun.wait()
        return number

    with Workers(2) as workers:
        assert list(workers.map(lambda parts: in_parts(part, parts), [(3, 4)])) == [[3, 4]]


def test_parts_run_in_turn_outside_a_pool():
    assert in_parts(lambda _: threading.get_ident(), "ab") == [threading.get_ident()] * 2
