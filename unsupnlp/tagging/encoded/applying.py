"""What applying a model needs if it has an encoder: small batches, an early check, and progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unsupnlp.encoder import Encoder
from unsupnlp.encoder.spooling import TASK_WORDS, progress
from unsupnlp.formats.batch import Batch
from unsupnlp.model import Job
from unsupnlp.model.job import Reader


@contextmanager
def labelling(
    work: Callable[[Batch], Batch],
    reader: Reader[Batch],
    size: int,
    job: Job,
    encoder: Encoder | None,
) -> Iterator[Iterator[Batch]]:
    """As `job.stream`, for `work` that may run an `encoder`."""
    if encoder is None:
        with job.stream(work, reader, size) as batches:
            yield batches
        return
    encoder.load()
    with progress(None) as advance, job.stream(work, reader, TASK_WORDS) as batches:
        yield _counted(batches, advance)


def _counted(batches: Iterator[Batch], advance: Callable[[int], None]) -> Iterator[Batch]:
    for batch in batches:
        advance(batch.size)
        yield batch
