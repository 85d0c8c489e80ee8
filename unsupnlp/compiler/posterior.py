"""`Posterior`: what sampling a user's own model has found."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

from unsupnlp.compiler.estimates import Estimate
from unsupnlp.compiler.options import Options
from unsupnlp.formats.sources import Path
from unsupnlp.model import Job, Keywords, Model, Row

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Model):
    """The posterior of a model that is written in the notation of docs/sample.md."""

    kind = "posterior"

    estimates: dict[str, Estimate]
    updates: dict[str, str]
    """How each latent variable was sampled."""
    words: dict[str, list[str]]
    """For each size that counts words, such as "V", the words in order."""
    chains: int
    sweeps: int
    """How many were kept of each chain."""
    r_hat: float | None
    """Of the log density, if there were several chains."""
    options: dict[str, Any]

    @classmethod
    def train(
        cls,
        model: Path | Iterable[str],
        data: Mapping[str, Any] | None = None,
        *,
        set: Mapping[str, Any] | None = None,
        keep: str | Sequence[str] | None = None,
        sampler: str = "collapsed",
        burn_in: int | None = None,
        thin: int = 1,
        draws: Path | None = None,
        iterations: int | None = None,
        schedule: str | None = None,
        seed: int = 0,
        chains: int = 1,
        threads: int | None = None,
        scheduler: str | None = None,
        save: Path | None = None,
        output: Path | None = None,
        trace: Path | None = None,
        checkpoint: Path | None = None,
        field: Mapping[str, str | int] | None = None,
        sentences: bool = False,
        from_: str | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> "Posterior":
        """Compile a model, which is a path or its lines, and sample it.

        data        For each name, a path, texts, lists of words, or lists or arrays of numbers.
                    A key of two names, such as "e,f", takes a bitext.
        set         For each name, a number or a list: a size, a constant or a fixed variable.
        keep        The variables to average. By default, the continuous ones.
        sampler     "uncollapsed" integrates nothing out.
        burn_in     Sweeps to throw away. By default as many as `iterations`, up to 1,000.
        thin        Keep one sweep in so many.
        draws       A .npz file for every kept sweep of each kept variable.
        field       For a name of `data`, the column that has it.
        sentences   Each row of a text is a sentence, and not a document.

        `output` gets the means as JSON, and `Model` describes the other keywords.
        """
        keywords = Keywords(locals())
        from unsupnlp.compiler import pipeline
        from unsupnlp.compiler.inputs.reading import Given

        given = keywords.pick(Given)
        options, job = keywords.pick(Options), keywords.pick(Job, field=None)
        names = [keep] if isinstance(keep, str) else keep
        path = None if draws is None else os.fspath(draws)
        return pipeline.train(model, given, names, path, options, job)

    @staticmethod
    def emit(
        model: Path | Iterable[str],
        data: Mapping[str, Any] | None = None,
        *,
        set: Mapping[str, Any] | None = None,
        sampler: str = "collapsed",
        output: Path | None = None,
        field: Mapping[str, str | int] | None = None,
        sentences: bool = False,
        from_: str | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> str:
        """The C that `train` would compile, as `--emit c` prints it. It needs no compiler."""
        keywords = Keywords(locals())
        from unsupnlp.compiler import pipeline
        from unsupnlp.compiler.inputs.reading import Given

        given = keywords.pick(Given)
        return pipeline.emit(model, given, keywords.pick(Options), keywords.pick(Job, field=None))

    @property
    def means(self) -> dict[str, Any]:
        """Each kept variable's mean: a number, an array, or if it is ragged, lists of arrays.

        That of a categorical variable has the probability of each value on a last axis.
        """
        return {name: estimate.as_arrays() for name, estimate in self.estimates.items()}

    @property
    def draws(self) -> dict[str, NDArray[Any]]:
        """By chain, sweep and index, as ArviZ takes them. A large variable's need `draws`."""
        return {name: own.draws for name, own in self.estimates.items() if own.draws is not None}

    def save(self, path: Path) -> None:
        """Write the posterior to one .npz file, whole or not at all."""
        from unsupnlp.compiler import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open a posterior that `save` or the command line has written."""
        from unsupnlp.compiler import saved

        return cls(**saved.fields(path))

    def summary(self) -> list[Row]:
        """A row for each element. Of a distribution over words, it has the likeliest."""
        from unsupnlp.compiler import summary

        return summary.rows(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.compiler import summary

        return summary.lines(self)

    def _sections(self, sample: Any, job: Job) -> Iterable["Element"]:
        from unsupnlp.compiler import report

        return report.sections(self, sample)
