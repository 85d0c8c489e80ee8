"""What becomes of a pool's threads when Python is interrupted."""

import subprocess
import sys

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
