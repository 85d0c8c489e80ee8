"""A trained aligner, which links any pairs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from unsupnlp.alignment.alignment import Alignment
from unsupnlp.alignment.direction import translations
from unsupnlp.alignment.evidence import Evidence
from unsupnlp.alignment.glossary import NO_GLOSSARY, Glossary
from unsupnlp.alignment.options import Decoding, Options
from unsupnlp.alignment.parameters import Parameters
from unsupnlp.alignment.seen import NOTHING_SEEN, Seen
from unsupnlp.alignment.translation import Translation
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.encoder import Encoder
from unsupnlp.errors import OptionError, option
from unsupnlp.formats.bitext import BitextData, BitextReader, split_pair
from unsupnlp.formats.glossary import GlossaryData, read_glossary
from unsupnlp.formats.link_reader import LinkData
from unsupnlp.formats.sources import Data, Path
from unsupnlp.model import Job, Keywords, Model

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from unsupnlp.alignment.scores import Scorer


@dataclass(frozen=True, eq=False, repr=False)
class Aligner(Model):
    """Links the words of sentence pairs. Each direction is a model of its own."""

    kind = "aligner"

    vocabularies: Sequence[Vocabulary]
    model: str
    directions: Sequence[Parameters]
    """Forward, then reverse."""
    options: Mapping[str, Any]
    back_off: float = 1.0
    """How strongly counts back off, as a share of the full strength. A small text has less."""
    glossary: Glossary = NO_GLOSSARY
    seen: Seen = NOTHING_SEEN
    evidence: Evidence | None = None
    """A pretrained encoder, and how far it is trusted."""

    @classmethod
    def train(
        cls,
        data: BitextData,
        target: Data | None = None,
        *,
        model: str | None = None,
        init: str | None = None,
        textbook: bool = False,
        max_length: int = Options.max_length,
        glossary: GlossaryData | None = None,
        encoder: Path | None = None,
        gold: LinkData | None = None,
        iterations: int | None = None,
        schedule: str | None = None,
        seed: int = 0,
        chains: int = 1,
        threads: int | None = None,
        scheduler: str | None = None,
        save: Path | None = None,
        trace: Path | None = None,
        checkpoint: Path | None = None,
        field: str | int | Sequence[str | int] | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        to: str | None = None,
        scores: Path | None = None,
        lexicon: Path | None = None,
        words: Path | None = None,
    ) -> "Aligner":
        """Learn from pairs of sentences, raw or tokenised.

        `data` is a file or lines of `source ||| target` or of two columns, or an iterable of
        (source, target), each a text or a list of words. With `target`, it has only the sources.

        model       The last stage: "model1", "model2", "hmm" (the default), "model3" or "model4".
        init        A model to train up to, before the next one; or "uniform", "random" or "moore".
        textbook    The published models, with none of our additions.
        max_length  Pairs with a longer side are left out of training, and aligned in pieces.
        field       The source's and the target's column or key, in TSV, CSV or JSON Lines; or
                    their languages, in TMX.
        tokenize    True makes links count our own words. By default they count the tokens between
                    spaces, and the model learns from the words inside those. With False, it learns
                    from the tokens as they stand.
        glossary    Terms that translate each other, which the model keeps: a file of lines of
                    `source<TAB>target`, a mapping, or an iterable of (source, target).
        encoder     A pretrained encoder to learn from too: its name on the Hugging Face Hub, or its
                    folder. The aligner records it, and needs it whenever it is applied.
        gold        Links for the first pairs, to score each iteration on.

        `output`, `scores`, `lexicon` and `words` are then written as by `apply`. `unsupnlp.Model`
        describes the other keywords.
        """
        keywords = Keywords(locals())
        from unsupnlp.alignment import pipeline
        from unsupnlp.alignment.writing import Outputs

        keywords.refuse_without_output("to")
        if gold is None:
            keywords.refuse_without_output("direction", "symmetrize", "threshold")
        options, decoding = keywords.pick(Options), keywords.pick(Decoding)
        outputs, job = keywords.pick(Outputs), keywords.pick(Job, trains=True)
        return pipeline.train(
            data, target, gold, glossary, encoder, options, decoding, outputs, job
        )

    def update(
        self,
        data: BitextData,
        target: Data | None = None,
        *,
        glossary: GlossaryData | None = None,
        encoder: Path | None = None,
        gold: LinkData | None = None,
        iterations: int | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
        save: Path | None = None,
        trace: Path | None = None,
        checkpoint: Path | None = None,
        field: str | int | Sequence[str | int] | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        to: str | None = None,
        scores: Path | None = None,
        lexicon: Path | None = None,
        words: Path | None = None,
    ) -> "Aligner":
        """A new aligner, which has learned from these pairs too. This one stays as it is.

        The old pairs are not needed. The keywords are those of `train`. An aligner that has an
        `encoder` keeps it, and that keyword then only says where it now is.
        """
        keywords = Keywords(locals())
        from unsupnlp.alignment import pipeline
        from unsupnlp.alignment.writing import Outputs

        keywords.refuse_without_output("to")
        if gold is None:
            keywords.refuse_without_output("direction", "symmetrize", "threshold")
        options = keywords.pick(Options, textbook=self.textbook, max_length=self.max_length)
        decoding = keywords.pick(Decoding)
        outputs, job = keywords.pick(Outputs), keywords.pick(Job, trains=True)
        return pipeline.train(
            data, target, gold, glossary, encoder, options, decoding, outputs, job, self
        )

    def with_glossary(self, glossary: GlossaryData | None, encoding: str = "utf-8") -> "Aligner":
        """The same aligner, with these entries beside any that it has."""
        if glossary is None:
            return self
        from unsupnlp.alignment.mismatch import check_glossary

        terms = self.glossary.with_entries(read_glossary(glossary, encoding), not self.textbook)
        check_glossary(terms, self.vocabularies)
        return replace(self, glossary=terms)

    def with_encoder(self, encoder: Path | None) -> "Aligner":
        """The same aligner, with its own encoder taken from this folder or name."""
        if encoder is None:
            return self
        if self.evidence is None:
            remedy = f"train or update it with {option('encoder')}"
            raise OptionError(f"this aligner was trained with no encoder; {remedy}")
        return replace(self, evidence=self.evidence.moved_to(encoder))

    def align(
        self,
        data: BitextData,
        target: Data | None = None,
        *,
        glossary: GlossaryData | None = None,
        encoder: Path | None = None,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        field: str | int | Sequence[str | int] | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> Alignment:
        """The links of each pair, with their `posteriors` and the pair's two `scores`.

        glossary    More entries for this call, as `train` takes them.
        encoder     Where the aligner's own encoder is, if it has moved.
        direction   "both" (the default), "forward" or "reverse".
        symmetrize  How both are joined: "posterior", or a heuristic such as "grow-diag-final-and".
        threshold   The posterior that a link must pass: by default 0.5 for "posterior", and else 0.
        tokenize    Whether links count our own words. By default they do if they did in training.
                    The result then has those `words`, with `source_offsets` and `target_offsets`.
        """
        keywords = Keywords(locals())
        from unsupnlp.alignment import pipeline

        job, aligner = (
            keywords.pick(Job),
            self.with_glossary(glossary, encoding).with_encoder(encoder),
        )
        return pipeline.aligned(aligner, job.pairs(data, target), keywords.pick(Decoding), job)

    def apply(
        self,
        data: BitextData,
        output: Path,
        *,
        target: Data | None = None,
        glossary: GlossaryData | None = None,
        encoder: Path | None = None,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        to: str | None = None,
        scores: Path | None = None,
        lexicon: Path | None = None,
        words: Path | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
        field: str | int | Sequence[str | int] | None = None,
        tokenize: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """As `align`, written to `output` a batch at a time.

        `to` is "pharaoh", which is i-j, or "giza", "naacl" or "jsonl". `scores` is a file for each
        pair's two scores, and `lexicon` one for the table, as Marian's shortlist reads it. `words`
        is one for the tokens that the links count, as a bitext.
        """
        keywords = Keywords(locals())
        from unsupnlp.alignment import pipeline
        from unsupnlp.alignment.writing import Outputs

        decoding, outputs = keywords.pick(Decoding), keywords.pick(Outputs)
        aligner = self.with_encoder(encoder)
        pipeline.apply(aligner, data, target, glossary, decoding, outputs, keywords.pick(Job))

    def describe_word(self, word: str) -> list[str]:
        """Lines with a word's likeliest translations, for each side that has it."""
        from unsupnlp.alignment.summary import describe_word

        return list(describe_word(self, word))

    def describe_pair(self, pair: str) -> list[str]:
        """Lines that draw the posteriors of `source ||| target` as a grid."""
        from unsupnlp.alignment.drawing import draw_grid
        from unsupnlp.alignment.pipeline import split_reader

        try:
            sides = split_pair(pair)
        except ValueError as error:
            raise OptionError(f"{option('pair')}: {error}") from error
        (words,) = split_reader(BitextReader([sides]), self, Job())
        return list(draw_grid(self, words))

    def report(self, data: Any = None, target: Data | None = None, **options: Any) -> str:
        """As `Model.report`, on pairs. With `target`, `data` has only their sources."""
        sample = None if data is None else (data, target)
        return super().report(sample, **options)  # type: ignore[arg-type]

    def _sections(
        self, sample: tuple[BitextData, Data | None] | None, job: Job
    ) -> Iterator["Element"]:
        from unsupnlp.alignment.pipeline import split_reader
        from unsupnlp.alignment.report import sections

        return sections(self, sample and split_reader(job.pairs(*sample), self, job))

    @classmethod
    def load(cls, path: Path) -> "Aligner":
        """Open a file that `save` wrote."""
        from unsupnlp.alignment import saved

        return saved.load(path)

    def save(self, path: Path) -> None:
        """Write the aligner to one file, whole or not at all."""
        from unsupnlp.alignment import saved

        saved.save(self, path)

    def summary(self) -> list[dict[str, Any]]:
        """A word list: a row for each two words that were linked, with the surest first.

        The keys are `source` and `target`; `count`, the expected number of links between them;
        `source_count` and `target_count`, how often each was seen; `probability`, the share of the
        source word's links; and `confidence`, the least share of its sightings with this link that
        the links after the first support.
        """
        from unsupnlp.alignment.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines of `unsupnlp show`."""
        from unsupnlp.alignment.summary import describe

        return describe(self)

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    @property
    def encoder(self) -> Encoder | None:
        """It has a `name`, a `revision` and a `layer`."""
        return self.evidence.encoder if self.evidence else None

    @property
    def textbook(self) -> bool:
        return bool(self.options["textbook"])

    @property
    def translations(self) -> list[Translation]:
        return translations(self.vocabularies, self.textbook, self.back_off)

    @cached_property
    def scorer(self) -> "Scorer":
        """What scores need beyond the tables."""
        from unsupnlp.alignment.scores import Scorer

        return Scorer(self.vocabularies, self.seen)
