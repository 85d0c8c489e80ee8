"""What the user sees of training: a bar at a terminal, and one line for each finished stage."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

from unsupnlp.training.climbing import Position
from unsupnlp.training.stage import Rung
from unsupnlp.training.trace import Record

log = logging.getLogger(__name__)


class Progress:
    """Of one chain, whose stages' names get `suffix`."""

    def __init__(self, ladder: Sequence[Rung], suffix: str) -> None:
        self._ladder, self._suffix = ladder, suffix
        self._has_bar = log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
        self._bar: Any = None

    def show(self, position: Position) -> None:
        rung = self._ladder[position.rung]
        name = rung.stage.name + self._suffix
        if position.ends_stage:
            self.close()
            _report_stage(name, position.stage_records)
        elif self._bar is not None:
            self._bar.update()
        elif self._has_bar:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=name, initial=position.iteration, total=rung.iterations, leave=False
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def _report_stage(stage: str, records: Sequence[Record]) -> None:
    parts = [f"{len(records)} iteration{'s' * (len(records) != 1)}"]
    if records:
        parts[0] += f" in {sum(record['seconds'] for record in records):.1f} s"
        parts.append(f"log-likelihood {records[-1]['log_likelihood']:,.1f}")
        if "score" in records[-1]:
            parts.append(f"score {records[-1]['score']:.2f}")
    log.info("%s: %s", stage, ", ".join(parts))
