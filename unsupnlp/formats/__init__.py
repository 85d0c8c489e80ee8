"""Readers and writers. Nothing here knows a model; docs/formats.md defines each format."""

import io

from unsupnlp.errors import OptionError, option

OUTPUT_FORMATS = ("text", "tagged", "conllu", "conllx", "conll2009", "conll", "penn")
TABLE_FORMATS = ("tsv", "csv", "jsonl")
INPUT_FORMATS = (*OUTPUT_FORMATS, *TABLE_FORMATS)
TAGGED_FORMATS = OUTPUT_FORMATS[1:]
DEPENDENCY_FORMATS = ("conllu", "conllx", "conll2009")
LINK_FORMATS = ("pharaoh", "giza", "naacl", "jsonl")
SPAN_FORMATS = ("text", "jsonl")


def check_encoding(name: str, keyword: str = "encoding") -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError) as error:
        cause = f"Python knows no text encoding {name!r}"
        raise OptionError(f"{option(keyword)}: {cause}") from error
