"""The interface that every model has."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from unsupnlp.formats.sources import Data, Path
from unsupnlp.formats.splitting import KnownWords, Splitter, Splitting
from unsupnlp.model.job import Job
from unsupnlp.model.keywords import Keywords

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Row = dict[str, Any]


class Model(ABC):
    """What all models share. Each also has `train`, and `apply`, which is its command's `--load`.

    Their `data` is a path, or any iterable of texts, of lists of words or of sentences. A string by
    itself is a path. Keywords are the command's flags with underscores, and these are shared:

    seed, chains    The random numbers; and how many times to train, keeping the likeliest.
    iterations      Exactly so many of the last stage.
    schedule        The whole ladder, such as "classes:6,lexicon:100".
    threads         By default all usable cores. The result is the same for any number.
    scheduler       The address of a dask cluster to share the work with.
    save            A file for the model, which is checked before training.
    output          A file, or "-" for stdout, for what the command writes of `data`.
    trace, gold     A file for a JSON line per iteration; and data to score each one on.
    checkpoint      A file to save the state in, and to go on from if it exists.
    from_           The format of `data`, if neither its extension nor its first record shows it.
    field           The name or the number from 1 of the field of a table that has the text.
    tokenize        Whether text is prose that must be split. By default the training text decides.
    keep_lines      Split words, but keep each line one sentence.
    word_characters These count as letters, as "'-" may in an orthography.
    encoding        Of the files that are read.

    A mistake raises `OptionError` or `InputError`. Messages go to the logger "unsupnlp".
    """

    kind: ClassVar[str]
    """As the model's file has it, such as "tagger"."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the model to one .npz file, whole or not at all."""

    @classmethod
    @abstractmethod
    def load(cls, path: Path) -> Self:
        """Open a model that `save` or the command line has written."""

    @abstractmethod
    def summary(self) -> list[Row]:
        """What the model has learned, as plain rows such as `pandas.DataFrame` takes."""

    @abstractmethod
    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints. The first is like "A tagger: 17 tags"."""

    @abstractmethod
    def _sections(self, sample: Any, job: Job) -> Iterable["Element"]:
        """What a report says of the model, and of the first records of any `sample`."""

    options: Mapping[str, Any]
    """Those that it was trained with, and how its text was split."""

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        return ()

    @cached_property
    def splitter(self) -> Splitter:
        """What splits new text as the model's own was.

        Only prose has rules of its own. Other text, and that of 0.2.0, is known by its words.
        """
        splitting = Splitting.from_options(self.options)
        has_rules = splitting.tokenize and "splitting" in self.options
        return Splitter(splitting, None if has_rules else KnownWords(self.vocabulary))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "splitter"}

    @property
    def _class_name(self) -> str:
        """That of the public class, which a kind of model may have several subclasses of."""
        return next(each.__name__ for each in type(self).__mro__ if "kind" in vars(each))

    def __repr__(self) -> str:
        return f"<{self._class_name}: {next(self.describe()).partition(': ')[2]}>"

    def report(
        self,
        data: Data | None = None,
        *,
        trace: Path | None = None,
        title: str | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> str:
        """A page of HTML about the model, which has no script and fetches nothing.

        It shows the model at work on the first records of `data`, and draws the file of a `trace`.
        """
        job = Keywords(locals()).pick(Job)
        from unsupnlp.report.curve import training
        from unsupnlp.report.page import page
        from unsupnlp.training.trace import read_trace

        sections = [] if trace is None else [training(read_trace(os.fspath(trace)))]
        sections += self._sections(data, job)
        return page(title or self._class_name, next(self.describe()), sections)

    def _repr_html_(self) -> str:
        """The report, for a notebook."""
        from unsupnlp.report.page import framed

        return framed(self.report())
