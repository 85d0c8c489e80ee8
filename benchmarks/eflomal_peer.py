"""eflomal at its best: on lower-cased words with prefixes of four letters, joined in two ways."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import Cost, measure, unsupnlp


def run_eflomal(pairs: Iterable[str], scratch: Path) -> Cost:
    """Align lines of `source ||| target`. eflomal refuses an empty side, so that gets a word."""
    with (scratch / "lower").open("w") as lower:
        for line in pairs:
            sides = (side.strip() or "_" for side in line.lower().split("|||"))
            print(*sides, sep=" ||| ", file=lower)
    program = Path(sys.executable).with_name("eflomal-align")
    files = "-i", scratch / "lower", "-f", scratch / "forward", "-r", scratch / "reverse"
    return measure(program, *files, "--source-prefix", 4, "--target-prefix", 4, "--overwrite")


def eflomal_links(scratch: Path) -> Iterator[Path]:
    """The last run's links, by each way of joining its directions in turn."""
    directions = scratch / "forward", scratch / "reverse"
    for method in ("intersect", "grow-diag-final-and"):
        unsupnlp("symmetrize", *directions, "--method", method, "-o", scratch / "links")
        yield scratch / "links"
