"""What the user sees of training: a bar at a terminal, and one line for each finished stage."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from unsupnlp.training.trace import Record

log = logging.getLogger(__name__)


@contextmanager
def progress_bar(stage: str, done: int, planned: int) -> Iterator[Callable[[], object]]:
    """Yields the function to call after each iteration."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(desc=stage, initial=done, total=planned, leave=False) as bar:
        yield bar.update


def report_stage(stage: str, records: Sequence[Record]) -> None:
    parts = [f"{len(records)} iteration{'s' * (len(records) != 1)}"]
    if records:
        parts[0] += f" in {sum(record['seconds'] for record in records):.1f} s"
        parts.append(f"log-likelihood {records[-1]['log_likelihood']:,.1f}")
        if "score" in records[-1]:
            parts.append(f"score {records[-1]['score']:.2f}")
    log.info("%s: %s", stage, ", ".join(parts))
