"""The scorers. Each takes paths or iterables, and returns `Scores`, a dict of numbers by name.

`encoding` is that of the gold. Predictions are UTF-8, as all our output is, unless
`predicted_encoding` names another. Each imports its own modules when it is called.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import TYPE_CHECKING

from unsupnlp.errors import OptionError, option
from unsupnlp.formats import INPUT_FORMATS, check_encoding
from unsupnlp.formats.lines import EncodingError
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sources import Data, Path, path_of
from unsupnlp.scoring.scores import Scores

if TYPE_CHECKING:
    from unsupnlp.formats.bitext import BitextData
    from unsupnlp.formats.link_reader import LinkData
    from unsupnlp.topics.model import TopicModel


def score_tags(
    gold: Data,
    predicted: Data,
    *,
    gold_column: str | None = None,
    column: str | None = None,
    from_: str | None = None,
    encoding: str = "utf-8",
    predicted_encoding: str | None = None,
) -> Scores:
    """`many_to_one`, `one_to_one`, `v_measure` and `vi`, and `accuracy` for tags with names.

    Both are files or sentences with the same words, such as `Tagger.annotate` returns. The gold
    tags are UPOS, or else XPOS, unless `gold_column` names another. The predicted ones are XPOS, or
    UPOS if only that is new, unless `column` does. `from_` is the format of a file that shows none.
    """
    from unsupnlp.scoring.gold import GoldTags
    from unsupnlp.scoring.tags import TagPairs

    with _encodings(gold, predicted, encoding, predicted_encoding) as encodings:
        right, guessed = _readers(gold, predicted, from_ or "tagged", encodings)
        return TagPairs.read(GoldTags(right, gold_column), guessed, column).scores()


def score_heads(
    gold: Data,
    predicted: Data,
    *,
    punctuation: bool = False,
    from_: str | None = None,
    encoding: str = "utf-8",
    predicted_encoding: str | None = None,
) -> Scores:
    """`uas`, `las` and `undirected`, beside the chains' `next_word_uas` and `previous_word_uas`.

    Both are files or sentences with the same words and a HEAD column, such as
    `DependencyParser.annotate` returns. Gold PUNCT counts only with `punctuation`. `las` ignores
    the subtypes of relations.
    """
    from unsupnlp.scoring.heads import HeadCounts

    with _encodings(gold, predicted, encoding, predicted_encoding) as encodings:
        right, guessed = _readers(gold, predicted, from_ or "conllu", encodings)
        counts = HeadCounts.read(right, guessed, punctuation)
    method = {"punctuation": "counted" if punctuation else "left-out", "words": counts.words}
    return Scores(counts.scores(), method)


def score_trees(
    gold: Data,
    predicted: Data,
    *,
    evalb: bool = False,
    unlabelled: bool = False,
    encoding: str = "utf-8",
    predicted_encoding: str | None = None,
) -> Scores:
    """Labelled brackets' `f1`, `precision` and `recall`, with `exact` matches and `tagging`.

    Both are Penn files or trees with the same words, such as `Parser.annotate` returns. `evalb`
    follows EVALB with COLLINS.prm, which leaves sentences out. `unlabelled` gives the mean of each
    sentence's F1 with no labels, beside those of left- and right-branching trees.
    """
    from unsupnlp.scoring.trees import scores_of_trees

    if evalb and unlabelled:
        raise OptionError(f"{option('evalb')} has no meaning with {option('unlabelled')}")
    with _encodings(gold, predicted, encoding, predicted_encoding) as encodings:
        right = SentenceReader(gold, "penn", encoding=encodings[0], name="<gold>")
        guessed = SentenceReader(predicted, "penn", encoding=encodings[1], name="<predicted>")
        return scores_of_trees(right, guessed, evalb=evalb, unlabelled=unlabelled)


def score_links(
    gold: "LinkData",
    predicted: "LinkData",
    *,
    bitext: "BitextData | None" = None,
    one_based: bool | None = None,
    encoding: str = "utf-8",
    predicted_encoding: str | None = None,
) -> Scores:
    """The alignment error rate `aer`, with `precision`, `recall` and `f1`.

    Both are files of links, or iterables with a list of (source, target) indices for each pair,
    such as `Aligner.align` returns. `gold` may cover only the first pairs. If the `bitext` is
    given, a link that is outside its pair is an error. `one_based` says whether the gold counts
    words from 1; by default it counts from 0, and it is an error if it seems not to.
    """
    from unsupnlp.formats.bitext import BitextReader
    from unsupnlp.formats.link_reader import LinkReader
    from unsupnlp.scoring.links import LinkCounts

    with _encodings(gold, predicted, encoding, predicted_encoding) as encodings:
        counts = LinkCounts.read(
            LinkReader(gold, encodings[0], name="<gold>"),
            LinkReader(predicted, encodings[1], name="<predicted>"),
            None if bitext is None else BitextReader(bitext, encoding=encoding).batches(),
            one_based,
        )
    method = {"pairs": counts.pairs, "sure": counts.sure, "predicted": counts.predicted}
    return Scores(counts.scores(), method)


def score_topics(
    model: "TopicModel | Path",
    data: Data,
    *,
    labels: Path | Iterable[object] | None = None,
    seed: int = 0,
    threads: int | None = None,
    from_: str | None = None,
    field: str | int | None = None,
    tokenize: bool | None = None,
    word_characters: str | None = None,
    encoding: str = "utf-8",
) -> Scores:
    """The perplexity of held-out documents by three estimators, and the topics' coherence, `npmi`.

    `model` is a topic model or its file. `labels` has one for each document, or is a file with one
    on each line; it adds the `accuracy` with which a document's topics predict its label.
    """
    arguments = dict(locals())
    from unsupnlp.model import Job, Keywords
    from unsupnlp.topics.pipeline import scores_of

    return scores_of(model, data, labels, Keywords(arguments).pick(Job))


@contextmanager
def _encodings(
    gold: object, predicted: object, encoding: str, predicted_encoding: str | None
) -> Iterator[tuple[str, str]]:
    """Those of the two files. An error in decoding the predictions names their own option."""
    path = path_of(predicted)
    is_one_file = path == path_of(gold)
    own = predicted_encoding or (encoding if is_one_file else "utf-8")
    check_encoding(own, "predicted_encoding")
    try:
        yield encoding, own
    except EncodingError as error:
        name = "<stdin>" if path == "-" else path
        is_own = name is not None and PurePath(error.file).is_relative_to(name)
        if is_one_file or not is_own:
            raise
        raise EncodingError(error.file, error.line, own, "predicted_encoding") from error


def _readers(
    gold: Data, predicted: Data, plain_format: str, encodings: tuple[str, str]
) -> tuple[SentenceReader, SentenceReader]:
    """The two may differ in format, so `plain_format` is only for one that shows none."""
    OptionError.check_choice("from", plain_format, INPUT_FORMATS)

    def reader(data: Data, encoding: str, name: str) -> SentenceReader:
        return SentenceReader(
            data, encoding=encoding, tokenize=False, plain_format=plain_format, name=name
        )

    return reader(gold, encodings[0], "<gold>"), reader(predicted, encodings[1], "<predicted>")
