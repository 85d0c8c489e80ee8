"""The command line. Commands import their models when they run, so that `--help` is instant."""

import importlib
from collections import UserDict
from typing import Any

import click

from unsupnlp import __version__
from unsupnlp.cli.process import Program

# Each is a function in the module of its name.
_COMMANDS = (
    *("tag", "cluster", "align", "symmetrize", "subwords", "grammar", "parse", "depparse"),
    *("project", "topics", "lm", "sample", "score", "convert", "show"),
)


class _Commands(UserDict[str, Any]):
    """Only a command that is asked for is imported."""

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return getattr(importlib.import_module(f"unsupnlp.cli.{name}"), name)


@click.group(
    cls=Program,
    commands=_Commands(dict.fromkeys(_COMMANDS)),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="unsupnlp")
def main() -> None:
    """Learn tags, word alignments, grammars, topics and language models from text."""
