"""`unsupnlp score`"""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from unsupnlp import __version__
from unsupnlp.cli import options as shared
from unsupnlp.errors import InputError

if TYPE_CHECKING:
    from unsupnlp.formats.reader import SentenceReader

_BATCH_TOKENS = 1 << 16

result_options = shared.together(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    shared.output_option,
    shared.encoding_option,
    shared.quiet_option,
)
score_options = shared.together(
    click.argument("gold", type=shared.FILE),
    click.argument("path", metavar="PREDICTED", type=shared.FILE),
    result_options,
)


@click.group()
def score() -> None:
    """Score predictions against gold annotation."""


@score.command()
@score_options
@click.option("--gold-column", metavar="NAME", help="[default: UPOS, or else XPOS]")
@click.option(
    "--column", metavar="NAME", help="Of PREDICTED.  [default: XPOS, or UPOS if only that is new]"
)
@shared.from_option
def tags(as_json: bool, gold_column: str | None, column: str | None, **values: Any) -> None:
    """Many-to-one, one-to-one, V-measure and VI, and accuracy for tags with names."""
    from unsupnlp.scoring.gold import GoldTags
    from unsupnlp.scoring.tags import TagPairs

    job = _job(values)
    gold = GoldTags(_reader(job, values["gold"], "tagged"), gold_column)
    pairs = TagPairs.read(gold, _reader(job, job.path, "tagged"), column)
    confusion = pairs.confusion()
    gold_tags, induced_tags = confusion.counts.shape
    method = {
        "gold": f"{gold.column}({gold_tags})",
        "predicted": f"{pairs.column}({induced_tags})",
        "tokens": int(confusion.counts.sum()),
        "one-to-one": "optimal",
    }
    _report(job, confusion.scores() | pairs.accuracy(), method, as_json)


@score.command()
@score_options
@click.option("--bitext", type=shared.FILE, help="Check that each link is inside its pair.")
def links(as_json: bool, bitext: str | None, **values: Any) -> None:
    """Alignment error rate, precision, recall and F1.

    GOLD may cover only the first pairs of PREDICTED.
    """
    from unsupnlp.formats.bitext import BitextReader
    from unsupnlp.formats.links import LinkReader
    from unsupnlp.scoring.links import LinkCounts

    job = _job(values, {"--bitext": bitext})
    gold, predicted = (LinkReader(path, job.encoding) for path in (values["gold"], job.path))
    pairs = None if bitext is None else BitextReader(bitext, encoding=job.encoding)
    counts = LinkCounts.read(gold, predicted, pairs)
    method = {"pairs": counts.pairs, "sure": counts.sure, "predicted": counts.predicted}
    _report(job, counts.scores(), method, as_json)


@score.command()
@score_options
@click.option(
    "--evalb", is_flag=True, help="As EVALB with COLLINS.prm, which leaves sentences out."
)
@click.option("--unlabelled", is_flag=True, help="The mean of each sentence's F1, with no labels.")
def trees(as_json: bool, evalb: bool, unlabelled: bool, **values: Any) -> None:
    """Labelled brackets' F1, precision and recall, exact matches, and tagging accuracy."""
    from unsupnlp.formats.reader import SentenceReader
    from unsupnlp.scoring.gold import paired
    from unsupnlp.scoring.trees import SHORT_SENTENCE, BracketCounts, EvalbCounts, SpanScores

    if unlabelled:
        shared.refuse_with("--unlabelled", ["evalb"])
    job = _job(values)
    gold, predicted = (
        SentenceReader(path, "penn", encoding=job.encoding) for path in (values["gold"], job.path)
    )
    counts = EvalbCounts() if evalb else SpanScores() if unlabelled else BracketCounts()
    short = EvalbCounts()
    for right, guess in paired(gold, predicted, (gold.name, predicted.name)):
        counts.add(right, guess)
        if evalb and len(right.words) <= SHORT_SENTENCE:
            short.add(right, guess)
    if isinstance(counts, EvalbCounts) and not as_json:
        _print(
            job,
            ["=== Summary ===", *counts.summary("All"), *short.summary(f"len<={SHORT_SENTENCE}")],
        )
    else:
        rules = "evalb" if evalb else "unlabelled-by-sentence" if unlabelled else "gold-punctuation"
        method = {"rules": rules, "sentences": counts.sentences}
        _report(job, counts.scores(), method, as_json)


@score.command()
@score_options
@click.option("--punctuation", is_flag=True, help="Count punctuation too, as udeval does.")
@shared.from_option
def heads(as_json: bool, punctuation: bool, **values: Any) -> None:
    """Attachment scores, directed and not, beside those of two chains."""
    from unsupnlp.scoring.gold import paired
    from unsupnlp.scoring.heads import HeadCounts, heads_of

    job, counts = _job(values), HeadCounts(punctuation)
    gold, predicted = (_reader(job, path, "conllu") for path in (values["gold"], job.path))
    with_words = ((sentence for sentence in file if sentence.words) for file in (gold, predicted))
    for right, guess in paired(next(with_words), next(with_words), (gold.name, predicted.name)):
        counts.add(right, heads_of(right, gold.name), heads_of(guess, predicted.name))
    method = {"punctuation": "counted" if punctuation else "left-out", "words": counts.words}
    _report(job, counts.scores(), method, as_json)


@score.command()
@click.argument("model", type=shared.FILE)
@click.argument("path", metavar="HELD_OUT", type=shared.FILE)
@click.option("--labels", type=shared.FILE, help="A line with each document's label, to predict.")
@click.option("--seed", type=int, default=0, metavar="N", help="[default: 0]")
@shared.threads_option
@shared.from_option
@shared.tokenize_option
@result_options
def topics(model: str, labels: str | None, as_json: bool, **values: Any) -> None:
    """Perplexity of held-out documents by three estimators, coherence, and accuracy."""
    import numpy as np

    from unsupnlp.formats.lines import Lines
    from unsupnlp.topics import evaluation
    from unsupnlp.topics.estimators import LEFT_TO_RIGHT_SAMPLES
    from unsupnlp.topics.model import TopicModel
    from unsupnlp.topics.summary import TOP_WORDS

    job = _job(values, {"MODEL": model, "--labels": labels})
    names = [] if labels is None else [line.strip(" \t") for line in Lines(labels, job.encoding)]
    found, proportions = evaluation.Evaluation(TopicModel.load(model)), []
    reader = job.as_trained(found.model.options).documents()
    with job.run().step() as step:
        for batch in reader.batches(_BATCH_TOKENS):
            found.add(batch, step)
            if labels is not None:
                proportions.append(found.model.proportions(batch))
    if not found.tokens:
        raise InputError(f"{reader.name}: it has none of the model's words")
    scores = found.perplexities() | {"npmi": 100 * found.npmi()}
    if labels is not None:
        while len(names) > found.documents and not names[-1]:
            names.pop()
        if len(names) != found.documents:
            cause = f"{len(names)} labels, and {reader.name} has {found.documents} documents"
            raise InputError(f"{labels} has {cause}")
        scores |= evaluation.accuracies(np.concatenate(proportions), names)
    method = {"documents": found.documents, "tokens": found.tokens, "left-out": found.unknown}
    method |= {"samples": LEFT_TO_RIGHT_SAMPLES, "top-words": TOP_WORDS, "seed": job.seed}
    _report(job, scores, method, as_json)


def _job(values: dict[str, Any], inputs: dict[str, str | None] | None = None) -> shared.Job:
    from unsupnlp.formats.output import check_outputs

    job = shared.bundle(shared.Job, values)
    check_outputs({"-o": job.output}, {"GOLD": job.gold, "PREDICTED": job.path, **(inputs or {})})
    return job


def _reader(job: shared.Job, path: str, plain_format: str) -> "SentenceReader":
    """The two files may differ in format, so `--from` only names one that shows none."""
    from unsupnlp.formats.reader import SentenceReader

    plain_format = job.input_format or plain_format
    return SentenceReader(path, encoding=job.encoding, tokenize=False, plain_format=plain_format)


def _report(
    job: shared.Job, scores: Mapping[str, float], method: Mapping[str, object], as_json: bool
) -> None:
    """Print scores with a signature, which says how they were computed."""
    signature = "|".join(f"{key}:{value}" for key, value in method.items())
    signature += f"|unsupnlp:{__version__}"
    if as_json:
        lines = [json.dumps({**scores, "signature": signature})]
    else:
        shown = {name: f"{value:.2f}" for name, value in scores.items()} | {"signature": signature}
        width = max(map(len, shown))
        lines = [f"{name:{width}}  {value}" for name, value in shown.items()]
    _print(job, lines)


def _print(job: shared.Job, lines: list[str]) -> None:
    from unsupnlp.formats.output import text_output

    with text_output(job.output) as output:
        output.write_lines(lines)
