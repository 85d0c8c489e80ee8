"""eflomal at its best: on lower-cased words with prefixes of four letters, joined in two ways."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import Cost, measure, unsupnlp


def run_eflomal(pairs: Iterable[str], scratch: Path, prefix: int = 4) -> Cost:
    """Align lines of `source ||| target`. eflomal refuses an empty side, so that gets a word.

    With a `prefix` of 0, it reads whole words.
    """
    with (scratch / "lower").open("w") as lower:
        for line in pairs:
            sides = (side.strip() or "_" for side in line.lower().split("|||"))
            print(*sides, sep=" ||| ", file=lower)
    program = Path(sys.executable).with_name("eflomal-align")
    files = "-i", scratch / "lower", "-f", scratch / "forward", "-r", scratch / "reverse"
    prefixes = "--source-prefix", prefix, "--target-prefix", prefix
    return measure(program, *files, *prefixes, "--overwrite")


def eflomal_links(scratch: Path) -> Iterator[Path]:
    """The last run's links, by each way of joining its directions in turn."""
    directions = scratch / "forward", scratch / "reverse"
    for method in ("intersect", "grow-diag-final-and"):
        unsupnlp("symmetrize", *directions, "--method", method, "-o", scratch / "links")
        yield scratch / "links"
