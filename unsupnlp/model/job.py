"""One call of `train` or `apply`: its files, its readers, its workers, and the streaming loop."""

import dataclasses
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from unsupnlp.errors import InputError, OptionError, argument, option
from unsupnlp.formats.bitext import BitextData, BitextReader
from unsupnlp.formats.documents import DocumentReader
from unsupnlp.formats.output import check_outputs
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data, is_path, path_of
from unsupnlp.model.lengths import LengthLimit
from unsupnlp.training import Run, Workers

log = logging.getLogger(__name__)

Item = TypeVar("Item", covariant=True)
Result = TypeVar("Result")

_INPUT_ARGUMENTS = ("data", "target")


class Reader(Protocol[Item]):
    def batches(self, size: int, /) -> Iterator[Item]: ...

    def would_wait(self) -> bool: ...


class Saveable(Protocol):
    def save(self, path: str) -> None: ...


@dataclass(frozen=True)
class Job:
    """The options that all models share. `Model` says what each one means."""

    output: str | None = None
    from_: str | None = None
    tokenize: bool | None = None
    encoding: str = "utf-8"
    keep_function_tags: bool = False
    seed: int = 0
    chains: int = 1
    threads: int | None = None
    scheduler: str | None = None
    save: str | None = None
    trace: str | None = None
    checkpoint: str | None = None
    trains: bool = False

    @property
    def run(self) -> Run:
        return Run(
            self.seed, self.threads, self.trace, self.checkpoint, self.chains, self.scheduler
        )

    def check(
        self,
        inputs: Mapping[str, object],
        outputs: Mapping[str, str | None] | None = None,
        *,
        parts: Iterable[object] = (),
        spreads_shards: bool = False,
    ) -> None:
        """Fail now, and not after training, if a file would be lost or a cluster cannot help.

        `inputs` and `outputs` are the call's data and its other files, by keyword. `parts` are the
        names of other ladders, whose checkpoints go beside this one's.
        """
        files = {"save": self.save, "trace": self.trace, "checkpoint": self.checkpoint}
        written = {option(name): path for name, path in {**files, **(outputs or {})}.items()}
        written |= self._other_checkpoints(parts)
        for name, path in written.items():
            if path == "-":
                raise OptionError(f"{name} needs a file, not -")
        read = {
            argument(name) if name in _INPUT_ARGUMENTS else option(name): path_of(data)
            for name, data in inputs.items()
        }
        check_outputs({option("output"): self.output, **written}, read)
        self._check_scheduler(self.run, spreads_shards)

    def _other_checkpoints(self, parts: Iterable[object]) -> dict[str, str]:
        if self.checkpoint is None:
            return {}
        if os.path.exists(self.checkpoint) and not os.path.isfile(self.checkpoint):
            raise InputError(f"{self.checkpoint}: a checkpoint must be an ordinary file")
        ends = [f".{part}" for part in parts]
        ends += [f"{end}.consensus" for end in ("", *ends) if self.chains > 1]
        return {f"{option('checkpoint')}'s {end}": self.checkpoint + end for end in ends}

    def _check_scheduler(self, run: Run, spreads_shards: bool) -> None:
        if run.scheduler is None:
            return
        if run.chains == 1 and not spreads_shards:
            remedy = f"{option('scheduler')} needs {option('chains')}"
            raise OptionError(f"this command gives a cluster whole chains; {remedy}")
        with run.workers() as workers:
            assert workers.dask is not None
            workers.dask.check_builds()

    @property
    def _reads_twice(self) -> bool:
        return self.trains and self.output is not None

    def sentences(
        self, data: Data, *, whole_lines: bool = False, name: str = "<data>"
    ) -> SentenceReader:
        return SentenceReader(
            data,
            self.from_,
            encoding=self.encoding,
            tokenize=self.tokenize,
            replay=self._reads_twice,
            keep_function_tags=self.keep_function_tags,
            whole_lines=whole_lines,
            name=name,
        )

    def one_by_one(self, data: Data) -> SentenceReader:
        """For a call that gives one result for each text of an iterable, which must stay whole."""
        return self.sentences(data, whole_lines=not is_path(data))

    def documents(self, data: Data, *, name: str = "<data>") -> DocumentReader:
        return DocumentReader(
            data,
            self.from_,
            encoding=self.encoding,
            tokenize=self.tokenize,
            replay=self._reads_twice,
            name=name,
        )

    def pairs(
        self, data: BitextData, target: Data | None = None, *, replay: bool = False
    ) -> BitextReader:
        sources = [data] if target is None else [data, target]
        return BitextReader(*sources, encoding=self.encoding, replay=replay or self._reads_twice)

    def replaced(self, **fields: Any) -> "Job":
        return dataclasses.replace(self, **fields)

    def as_trained(self, model_options: Mapping[str, Any]) -> "Job":
        """Splitting text as the model's own was split, unless the user says otherwise."""
        if self.tokenize is not None or model_options.get("tokenize") is None:
            return self
        tokenize = bool(model_options["tokenize"])
        reading = "prose" if tokenize else "tokenised text"
        log.info("any text is read as %s, as the model's was", reading)
        return self.replaced(tokenize=tokenize)

    def keep(self, model: Saveable, left_out: LengthLimit | None = None) -> None:
        """After training: save the model if that was asked for, and say what it did not see."""
        if self.save is not None:
            model.save(self.save)
        if left_out is not None and self.output is None:  # or else `report_pieces` says so
            left_out.report("left out of training")

    def report_pieces(self, limit: LengthLimit, done: str) -> None:
        limit.report(f"{'left out of training, and ' if self.trains else ''}{done} in pieces")

    @contextmanager
    def stream(
        self,
        work: Callable[[Item], Result],
        reader: Reader[Item],
        size: int,
        *,
        spreads: bool = False,
    ) -> Iterator[Iterator[Result]]:
        """`work` of each of the reader's batches, in order, and a pipe's as soon as it runs dry.

        It runs on threads, or if it `spreads`, on the cluster. Then it must hold no open file.
        """
        with Workers(self.run.threads, self.scheduler if spreads else None) as workers:
            yield workers.stream(work, reader.batches(size), reader.would_wait)
