"""Labels for one side of a bitext, from those of the other."""

import os
import zipfile
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack, cast, overload

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.api.kinds import load
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import SPAN_FORMATS
from unsupnlp.formats.bitext import BitextData
from unsupnlp.formats.link_reader import LinkData, LinkReader
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path, is_path, path_of
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, Model
from unsupnlp.projection import spans as carrying
from unsupnlp.projection.pipeline import projected
from unsupnlp.projection.source import Labeller

_LABELLING_KINDS = "tagger", "dependency parser"


class _Shared(TypedDict, total=False):
    links: LinkData | None
    encoder: Path | None
    output: Path | None
    threads: int | None
    field: str | int | Sequence[str | int] | None
    tokenize: bool | None
    word_characters: str | None
    encoding: str


@overload
def project(
    data: BitextData, target: Data | None = None, *, source: Model | Data, **shared: Unpack[_Shared]
) -> list[Sentence]: ...
@overload
def project(
    data: BitextData,
    target: Data | None = None,
    *,
    spans: Literal[True],
    aligner: Aligner | Path | None = None,
    to: str | None = None,
    **shared: Unpack[_Shared],
) -> list[dict[str, Any]]: ...
def project(
    data: BitextData,
    target: Data | None = None,
    *,
    source: Model | Data | None = None,
    spans: bool = False,
    aligner: Aligner | Path | None = None,
    to: str | None = None,
    links: LinkData | None = None,
    encoder: Path | None = None,
    output: Path | None = None,
    threads: int | None = None,
    field: str | int | Sequence[str | int] | None = None,
    tokenize: bool | None = None,
    word_characters: str | None = None,
    encoding: str = "utf-8",
) -> list[Sentence] | list[dict[str, Any]]:
    """The target side of some pairs, with the UPOS, HEAD and DEPREL that the source side suggests.

    `data` is a bitext, raw or tokenised, or with `target`, its source side. A side may have several
    sentences, or none. Labels that cannot be projected are `_`, and the others have their weights
    in MISC. `Tagger.train` and `DependencyParser.train` take the result as `labelled`.

    source           A model that gives UPOS or heads, or its file; or the source side itself with
                     its labels, as CoNLL-U or sentences.
    links            Links for each pair, in place of our own. They count the bitext's tokens
                     between spaces, or with `tokenize=True`, the words that they are split into.
    encoder          A pretrained encoder for our own aligner, as `Aligner.train` takes it. Beside
                     an `aligner`, it says where that one's encoder now is. A folder with the files
                     of the `source` model's encoder serves that model too.
    output           A file to write CoNLL-U to. The sentences are then not returned.
    word_characters  These count as letters in the target, and with `spans` in the source too.

    With `spans=True` in place of `source`, it carries each record's `spans`, and the source's
    inline tags. The result is a dict for each pair, with its fields, `source_text` and
    `target_text`; `target_spans` and `unplaced_spans` if it has `spans`; and else, or if it has
    tags too, `tagged_target` and `unplaced_tags`.

    aligner          An aligner or its file, in place of one that is trained on `data`.
    to               Of `output`: "jsonl", or "text" for the tagged targets alone. By default it is
                     "jsonl" for JSON Lines, TMX and a table that has `spans`.
    """
    keywords = Keywords(locals())
    job = keywords.pick(Job)
    if links is not None:
        keywords.refuse(["encoder"], f"has no meaning with {option('links')}")
    if spans:
        keywords.refuse(["source"], f"has no meaning with {option('spans')}")
        return _with_spans(data, target, aligner, links, encoder, to, job)
    keywords.refuse(["aligner", "to"], f"needs {option('spans')}")
    if source is None:
        raise OptionError(f"give {option('source')} for tags and trees, or {option('spans')}")
    job.check({"data": data, "target": target, "source": source, "links": links})
    name, reader = path_of(source) or "<source>", job.pairs(data, target)
    given = None if links is None else LinkReader(links, encoding)
    origin, opened = _origin(source, name, encoding), _opened(encoder)
    if not isinstance(origin, SentenceReader):
        origin = _with_loaded_encoder(origin, opened)
    batches = projected(reader, origin, given, name, job, opened)
    if output is None:
        return [sentence for batch in batches for sentence in batch]
    write_batches(batches, output)
    return []


def _with_spans(
    data: BitextData,
    target: Data | None,
    aligner: Aligner | Path | None,
    links: LinkData | None,
    encoder: Path | None,
    to: str | None,
    job: Job,
) -> list[dict[str, Any]]:
    OptionError.check_choice("to", to, SPAN_FORMATS)
    if to is not None and job.output is None:
        raise OptionError(f"{option('to')} needs {option('output')}")
    if aligner is not None and links is not None:
        raise OptionError(f"{option('aligner')} has no meaning with {option('links')}")
    job.check({"data": data, "target": target, "aligner": aligner, "links": links})
    job = job.replaced(trains=aligner is None and links is None)
    reader = job.pairs(data, target, replay=aligner is None)
    given = None if links is None else LinkReader(links, job.encoding)
    loaded = aligner if isinstance(aligner, Aligner | None) else Aligner.load(aligner)
    if loaded is None:
        batches = carrying.carried(reader, None, given, job, _opened(encoder))
    else:
        batches = carrying.carried(reader, loaded.with_encoder(encoder), given, job)
    if job.output is None:
        return [record for batch in batches for record in batch]
    carrying.write(batches, to, reader, job)
    return []


def _opened(encoder: Path | None) -> Encoder | None:
    return None if encoder is None else Encoder.open(encoder)


def _with_loaded_encoder(model: Labeller, opened: Encoder | None) -> Labeller:
    """If the links' encoder is a copy of the model's own, then that is where its own now is."""
    if model.encoder is not None and opened is not None and opened.revision == model.encoder.digest:
        return model.with_encoder(opened)
    if model.encoder is not None:
        model.encoder.load()
    return model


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
