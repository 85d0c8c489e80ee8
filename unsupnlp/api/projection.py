"""Labels for one side of a bitext, from those of the other."""

import os
import zipfile
from collections.abc import Sequence
from typing import cast

from unsupnlp.api.kinds import load
from unsupnlp.errors import InputError, option
from unsupnlp.formats.bitext import BitextData
from unsupnlp.formats.link_reader import LinkData, LinkReader
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path, is_path, path_of
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.projection.pipeline import projected
from unsupnlp.projection.source import Labeller

_LABELLING_KINDS = "tagger", "dependency parser"


def project(
    data: BitextData,
    target: Data | None = None,
    *,
    source: Model | Data,
    links: LinkData | None = None,
    output: Path | None = None,
    threads: int | None = None,
    field: str | int | Sequence[str | int] | None = None,
    tokenize: bool | None = None,
    word_characters: str | None = None,
    encoding: str = "utf-8",
) -> list[Sentence]:
    """The target side of some pairs, with the UPOS, HEAD and DEPREL that the source side suggests.

    `data` is a bitext, raw or tokenised, or with `target`, its source side. A side may have several
    sentences, or none. Labels that cannot be projected are `_`, and the others have their weights
    in MISC. `Tagger.train` and `DependencyParser.train` take the result as `labelled`.

    source           A model that gives UPOS or heads, or its file; or the source side itself with
                     its labels, as CoNLL-U or sentences.
    links            Links for each pair, in place of our own. They count the bitext's tokens
                     between spaces, or with `tokenize=True`, the words that they are split into.
    output           A file to write CoNLL-U to. The sentences are then not returned.
    word_characters  These count as letters in the target.
    """
    job = Keywords(locals()).pick(Job)
    job.check({"data": data, "target": target, "source": source, "links": links})
    name, reader = path_of(source) or "<source>", job.pairs(data, target)
    given = None if links is None else LinkReader(links, encoding)
    batches = projected(reader, _origin(source, name, encoding), given, name, job)
    if output is None:
        return [sentence for batch in batches for sentence in batch]
    write_batches(batches, output)
    return []


def _origin(source: Model | Data, name: str, encoding: str) -> Labeller | SentenceReader:
    if is_path(source) and _is_model_file(os.fspath(source)):
        source = load(source)
    if not isinstance(source, Model):
        return SentenceReader(
            source, encoding=encoding, tokenize=False, plain_format="conllu", name=name
        )
    if source.kind not in _LABELLING_KINDS:
        remedy = f"{option('source')} needs a tagger, a dependency parser or CoNLL-U"
        raise InputError(f"{name}: this {source.kind} gives neither UPOS tags nor heads; {remedy}")
    return cast(Labeller, source)


def _is_model_file(path: str) -> bool:
    return path.endswith(".npz") or (os.path.isfile(path) and zipfile.is_zipfile(path))
