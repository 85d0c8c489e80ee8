"""One call of `train` or `apply`: its files, its readers, its workers, and the streaming loop."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from unsupnlp.errors import InputError, OptionError, argument, option
from unsupnlp.formats.bitext import BitextData, BitextReader
from unsupnlp.formats.documents import DocumentReader
from unsupnlp.formats.output import check_outputs
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.reading import Field, Reading
from unsupnlp.formats.sources import Data, is_path, path_of
from unsupnlp.formats.splitting import Splitter
from unsupnlp.model.lengths import LengthLimit
from unsupnlp.training import Run, Workers

Item = TypeVar("Item", covariant=True)
Result = TypeVar("Result")

_INPUT_ARGUMENTS = ("data", "target")


class Reader(Protocol[Item]):
    def batches(self, size: int, /) -> Iterator[Item]: ...

    def would_wait(self) -> bool: ...


class Trained(Protocol):
    @property
    def splitter(self) -> Splitter: ...


class Saveable(Protocol):
    @property
    def options(self) -> Mapping[str, Any]: ...

    def save(self, path: str) -> None: ...


Kept = TypeVar("Kept", bound=Saveable)


@dataclass(frozen=True)
class Job:
    """The options that all models share. `Model` says what each one means."""

    output: str | None = None
    from_: str | None = None
    tokenize: bool | None = None
    keep_lines: bool | None = None
    word_characters: str | None = None
    field: Field | Sequence[Field] | None = None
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
    applied: Trained | None = None
    """The model whose method this is. Text is split as its own was."""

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

    def _reading(self, model: Trained | None) -> dict[str, Any]:
        model = model or self.applied
        return {
            **{field.name: getattr(self, field.name) for field in dataclasses.fields(Reading)},
            "splitter": None if model is None else model.splitter,
            "replay": self._reads_twice,
        }

    def sentences(
        self,
        data: Data,
        *,
        model: Trained | None = None,
        whole_lines: bool = False,
        name: str = "<data>",
    ) -> SentenceReader:
        """Text is split as that of `model` was. A reader may stand for the model of its text."""
        return SentenceReader(data, **self._reading(model), whole_lines=whole_lines, name=name)

    def one_by_one(self, data: Data) -> SentenceReader:
        """For a call that gives one result for each text of an iterable, which must stay whole."""
        return self.sentences(data, whole_lines=not is_path(data))

    def documents(self, data: Data, *, model: Trained | None = None, **more: Any) -> DocumentReader:
        return DocumentReader(data, **self._reading(model), **more)

    def pairs(
        self, data: BitextData, target: Data | None = None, *, replay: bool = False
    ) -> BitextReader:
        sources = [data] if target is None else [data, target]
        replay = replay or self._reads_twice
        return BitextReader(*sources, field=self.field, encoding=self.encoding, replay=replay)

    def replaced(self, **fields: Any) -> "Job":
        return dataclasses.replace(self, **fields)

    def keep(self, model: Kept, text: Trained | None, left_out: LengthLimit | None = None) -> Kept:
        """After training: return the model with how the reader of its `text` split that.

        It is saved if that was asked for, and what it did not see is reported.
        """
        if text is not None:
            options = text.splitter.splitting.added_to(model.options)
            model = dataclasses.replace(model, options=options)  # type: ignore[type-var]
        if self.save is not None:
            model.save(self.save)
        if left_out is not None and self.output is None:  # or else `report_pieces` says so
            left_out.report("left out of training")
        return model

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
