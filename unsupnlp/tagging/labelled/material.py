"""What a call of `train` learns from: its texts, its labelled files and its dictionary."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp.corpus import Corpus, CorpusBuilder
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError, OptionError, argument, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.dictionary import UPOS, read_entries
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data, is_path
from unsupnlp.formats.writer import write_batches
from unsupnlp.model import Job, Keywords, LengthLimit
from unsupnlp.tagging.encoded.applying import labelling
from unsupnlp.tagging.encoded.embedding import Embedding
from unsupnlp.tagging.encoded.trust import trusted_embedding
from unsupnlp.tagging.labelled.corrections import Corrections, sentence_keys
from unsupnlp.tagging.labelled.dictionary import Dictionary
from unsupnlp.tagging.labelled.files import read_labels, sources_of
from unsupnlp.tagging.labelled.labels import Labels
from unsupnlp.tagging.labelled.lexicon import Lexicon
from unsupnlp.tagging.labelled.resplitting import Resplit, Splits
from unsupnlp.tagging.labelled.suggestions import Labeller, Pool, Suggest
from unsupnlp.tagging.sample import spread_sample
from unsupnlp.tagging.tagger import usual_columns

# So much of the text is labelled by the model itself, and learned from again.
_SAMPLE_TOKENS = 100_000
_BATCH_TOKENS = 1 << 14


@dataclass(frozen=True)
class Material:
    column: str | None
    """Of the labelled files, if there are any, that has the tags."""
    labels: Labels
    """The sentences that have any label, and are within the limit of length."""
    dictionary: Dictionary
    corpus: Corpus
    """The words of all the texts and labelled files."""
    corrections: Corrections
    gold: Labels | None
    reader: SentenceReader | None
    """Of INPUT, if there is one."""
    splits: SentenceReader | None
    """The reader of the first text, whose way of splitting the model keeps."""
    theirs: Splits
    """How a person has split the sentences that they labelled."""
    pool: Pool
    limit: LengthLimit
    encoder: Encoder | None

    @classmethod
    def read(
        cls,
        keywords: Keywords,
        job: Job,
        max_length: int,
        column: str | None,
        *,
        trees: bool,
        parts: Sequence[str],
        check_room: Callable[[Batch, str, list[str]], object],
    ) -> "Material":
        """Check the call's files, and read them.

        `check_room` gets some sentences that will be written, their file, and the tags' columns.
        """
        data, sources = keywords["data"], sources_of(keywords["labelled"])
        pool = Pool(Suggest.of(keywords["suggest"]))
        _check_files(keywords, sources, pool.suggest, job, parts)
        encoder = None if keywords["encoder"] is None else Encoder.open(keywords["encoder"])
        others = job.replaced(from_=None, field=None, output=None)
        of_labels = others if data is not None else others.replaced(from_=job.from_)
        readers = [of_labels.sentences(each, name="<labelled>") for each in sources]
        asked = column
        column, labels, corrected = read_labels(readers, column, trees)
        dictionary = _read_dictionary(keywords["dictionary"], job, trees or column == "UPOS")
        has_text = data is not None or keywords["unlabelled"] is not None
        theirs = Splits(itertools.chain(*corrected) if has_text else [])
        counts = [sum(map(len, own)) for own in corrected]
        writes_upos = (asked or usual_columns(dictionary.names)[0]).upper() == "UPOS"
        corrections = Corrections(
            labels, counts, column or ("UPOS" if writes_upos else None), trees
        )
        gold = _read_gold(keywords, others, column, trees)
        labels = _within(labels, max_length, readers)

        reader, more, limit = None, None, LengthLimit(max_length)
        texts: list[Iterable[Batch]] = []
        if data is not None:
            reader = job.sentences(data)
            batches = pool.filling(limit.counting(Resplit(reader, theirs).batches()))
            if job.output is not None:
                columns = [column, "XPOS"] if column else usual_columns(dictionary.names)
                batches = _checked(batches, lambda batch: check_room(batch, reader.name, columns))
            if job.output is not None or pool.suggest is not None:
                batches = corrections.watching(batches, reader.name)
            texts.append(batches)
        if keywords["unlabelled"] is not None:
            more = others.sentences(keywords["unlabelled"], name="<unlabelled>")
            batches = LengthLimit.more_text(Resplit(more, theirs).batches(), max_length, more.name)
            texts.append(batches if reader is not None else pool.filling(batches))
        text = itertools.chain(*texts)
        if reader is not None and not readers:
            text = itertools.chain(LengthLimit(max_length).learnable(text, reader.name))
        corpus = _corpus(text, labels.words, max_length)
        return cls(
            column,
            labels[labels.is_labelled],
            dictionary,
            corpus,
            corrections,
            gold,
            reader,
            reader or more,
            theirs,
            pool,
            limit,
            encoder,
        )

    def embedding(self, threads: int | None) -> Embedding | None:
        """If there is an encoder that can read the text. It has encoded all that training needs."""
        if self.encoder is None:
            return None
        embedding = trusted_embedding(self.encoder, sample := self.sample(), threads)
        if embedding is not None:
            texts = [sample, self.labels.words, *(batch.words for batch in self.pool.batches)]
            texts += [] if self.gold is None else [self.gold.words]
            embedding.remember(Lists.concatenated(texts).in_pieces(self.limit.longest), threads)
        return embedding

    def suggest(self, lexicon: Lexicon, label: Labeller) -> None:
        """Write the sentences that are most worth correcting, if that was asked for."""
        if self.pool.suggest is not None:
            people = self.labels.by_people()
            self.pool.write(lexicon, people.words[people.is_labelled], label)

    def write(
        self, label: Callable[[Batch], Batch], job: Job, done: str, encoder: Encoder | None
    ) -> None:
        """Write INPUT with its labels, if that was asked for."""
        if job.output is not None and self.reader is not None:
            reader = Resplit(self.reader, self.theirs)
            with labelling(label, reader, _BATCH_TOKENS, job, encoder) as batches:
                write_batches(batches, job.output)
            job.report_pieces(self.limit, done)

    def sample(self, size: int = _SAMPLE_TOKENS) -> Lists:
        """Sentences from all over the text."""
        return spread_sample(self.corpus, size)

    def digests(self) -> dict[str, Any]:
        """By which a checkpoint knows them."""
        labels, digest = self.labels, hashlib.sha256()
        for column in labels.words.joined(), labels.tags, labels.relations:
            digest.update(repr(column.strings()).encode())
        for array in labels.tag_weights, labels.heads, labels.head_weights:
            digest.update(array.tobytes())
        return {
            "text": self.corpus.digest(),
            "labelled": digest.hexdigest(),
            "dictionary": self.dictionary.entries,
            **({} if self.encoder is None else {"encoder": self.encoder.revision}),
        }


def _check_files(
    keywords: Keywords, sources: list[Data], suggest: Suggest | None, job: Job, parts: Sequence[str]
) -> None:
    if keywords["data"] is None:
        if not sources:
            raise OptionError(f"give {argument('data')}, or {option('labelled')}")
        if job.output is not None:
            raise OptionError(f"{option('output')} needs {argument('data')}")
        if suggest is not None and keywords["unlabelled"] is None:
            raise OptionError(f"{option('suggest')} needs {argument('data')} to choose from")
    inputs = {name: keywords[name] for name in ("data", "gold", "unlabelled", "dictionary")}
    if [each for each in sources if is_path(each)].count("-") > 1:
        raise OptionError("only one input can be stdin")
    each_source: list[Data | None] = [*sources] or [None]
    for source in each_source:
        job.check(
            {**inputs, "labelled": source},
            {"suggest": None if suggest is None else suggest.path},
            parts=parts,
        )


def _read_dictionary(source: Any, job: Job, is_universal: bool) -> Dictionary:
    allowed = UPOS if is_universal else None
    return Dictionary.of(read_entries(source, job.encoding, allowed) or {})


def _read_gold(keywords: Keywords, job: Job, column: str | None, trees: bool) -> Labels | None:
    if keywords["gold"] is None:
        return None
    reader = job.sentences(keywords["gold"], name="<gold>")
    return read_labels([reader], column if trees else keywords["gold_column"] or column, trees)[1]


def _within(labels: Labels, max_length: int, readers: Sequence[SentenceReader]) -> Labels:
    limit = LengthLimit(max_length, "labelled sentences")
    limit.add(lengths := labels.words.lengths)
    fitting = labels[(lengths > 0) & (lengths <= max_length)]
    if readers and not fitting.is_labelled.any():
        cause = f"no labelled sentence is within {option('max_length')}, {max_length:,} words"
        raise InputError(f"{readers[0].name}: {cause}")
    limit.report("left out of training")
    return fitting


def _checked(batches: Iterable[Batch], check: Callable[[Batch], object]) -> Iterator[Batch]:
    for batch in batches:
        if batch.size:
            first = batch.sentence_of(0)
            check(batch[first : first + 1])
        yield batch


def _corpus(texts: Iterable[Batch], labelled: Lists, max_length: int) -> Corpus:
    """The texts, and each labelled sentence that they lack."""
    keys, builder = sentence_keys(labelled), CorpusBuilder()
    lacking = set(keys)
    for batch in texts:
        builder.add(words := batch.words[batch.lengths <= max_length])
        if lacking:
            lacking.difference_update(sentence_keys(words))
    firsts = {key: place for place, key in reversed(list(enumerate(keys))) if key in lacking}
    builder.add(labelled[np.array(sorted(firsts.values()), np.intp)])
    return builder.corpus()
