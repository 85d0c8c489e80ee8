"""What a page says of each kind of model, and of the sample that it is given."""

from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.drawing import mean_posteriors
from unsupnlp.alignment.sides import Pair
from unsupnlp.alignment.summary import commonest
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.summary import first_children
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.summary import categories
from unsupnlp.language_model.model import LanguageModel
from unsupnlp.report import trees
from unsupnlp.report.grids import grid
from unsupnlp.report.page import Content, bar, section, table, tag, words
from unsupnlp.tagging.clusters import Clustering
from unsupnlp.tagging.summary import summarize
from unsupnlp.tagging.tagger import Tagger
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.summary import class_rows, topic_rows

Sentences = Sequence[Sequence[str]]

_MOST_IN_A_GRID = 100
_OPEN_CATEGORIES = 4
_ROOT_SHADE = "The shade is the square root of the probability."


def _labelled(sentences: Sentences, labels: Sentences) -> Iterator[Element]:
    def line(sentence: Sequence[str], own: Sequence[str]) -> Element:
        pairs = zip(sentence, own, strict=True)
        rubies = ((tag("ruby", word, tag("rt", label)), " ") for word, label in pairs)
        return tag("p", rubies, kind="tagged", dir="auto")

    if sentences:
        yield section("Sample", "", map(line, sentences, labels))


def of_tagger(tagger: Tagger, sample: Sentences) -> Iterator[Element]:
    tags = list(summarize(tagger))
    largest = max(each.share for each in tags)
    rows = (
        [
            each.name,
            bar(each.share, largest),
            f"{each.types:,}",
            words(each.words),
            words(f"-{suffix}" for suffix in each.suffixes),
        ]
        for each in tags
    )
    yield section("Classes", "", table(["Tag", "Tokens", "Words", "Commonest", "Suffixes"], rows))
    names = tagger.tags[:_MOST_IN_A_GRID]
    states = [*range(len(names)), -1]
    steps = tagger.transitions[np.ix_(states, states)]
    note = f"From the row's tag to the column's. {_ROOT_SHADE}"
    note += f" These are the {len(names)} commonest tags." * (len(names) < len(tags))
    yield section("Transitions", note, grid([*names, "start"], [*names, "end"], steps, power=0.5))
    yield from _labelled(sample, tagger.tag(sample))


def of_clustering(clustering: Clustering, sample: Sentences) -> Iterator[Element]:
    rows = ([c["class"], f"{c['types']:,}", words(c["words"])] for c in clustering.summary())
    yield section("Classes", "", table(["Class", "Words", "Commonest"], rows))
    yield from _labelled(sample, list(map(clustering.look_up, sample)))


def of_aligner(aligner: Aligner, sample: Sequence[Pair]) -> Iterator[Element]:
    if sample:
        links = aligner.align(sample).links.by_pair()
        grids = (
            grid(*pair, mean_posteriors(aligner, pair), own)
            for pair, own in zip(sample, links, strict=True)
        )
        note = "The shade is the mean posterior of the two directions. Links have a frame."
        yield section("Links", note, tag("div", grids, kind="cards"))
    rows = ([word, words(found)] for word, found in commonest(aligner, 40))
    yield section("Translations", "Of the commonest words.", table(["Source", "Target"], rows))


def of_grammar(parser: Parser, sample: Sentences) -> Iterator[Element]:
    if sample:
        parses = zip(sample, parser.parse(sample), strict=True)
        yield section("Trees", "", (trees.phrases(s, p.tags, p.brackets) for s, p in parses))
    folds = [
        tag("details", tag("summary", tag("b", name), f" {len(own)}"), trees.splits(own))
        for name, own in categories(parser)
    ]
    for fold in folds[:_OPEN_CATEGORIES]:
        fold.set("open", "")
    note = (
        "Each category's subcategories, with a column of forks for each cycle. Each has its "
        "count, and a tag's commonest words or a phrase's commonest children."
    )
    yield section("Splits", note, folds)


def of_dependency_parser(
    parser: DependencyParser, sample: Sentences, classes: Sentences, tagger: Tagger | None
) -> Iterator[Element]:
    if sample:
        yield section(
            "Trees", "", map(trees.dependencies, sample, classes, parser.parse(sample, classes))
        )
    own = [n for n, name in enumerate(parser.units.classes) if name not in ("", "PUNCT")]
    names, grids = [parser.units.classes[number] for number in own[:_MOST_IN_A_GRID]], []
    for side, title in enumerate(("To the left", "To the right")):
        shares = first_children(parser, side)[np.ix_(own, own)][: len(names), : len(names)]
        grids.append(tag("div", tag("b", title), grid(names, names, shares, power=0.5)))
    note = f"From a head's class in the row to its nearest dependent's in the column. {_ROOT_SHADE}"
    yield section("Dependents", note, tag("div", grids, kind="cards"))
    if tagger is not None:
        yield from of_tagger(tagger, ())


def of_topic_model(model: TopicModel, sample: Sentences) -> Iterator[Element]:
    def cells(rows: list[dict[str, Any]], *keys: str) -> Iterator[list[Content]]:
        largest = max(row["share"] for row in rows)
        for row in rows:
            lists = (words(row[key]) for key in keys)
            yield [str(row["number"]), bar(row["share"], largest), *lists]

    both = cells(topic_rows(model), "words", "telling_words")
    note = "Telling words are those that most set a topic apart from the whole text."
    yield section("Topics", note, table(["Topic", "Tokens", "Likeliest", "Telling"], both))
    if classes := model.class_counts.shape[1]:
        rows = cells(class_rows(model), "words")
        yield section("Classes", "", table(["Class", "Tokens", "Likeliest"], rows))
        names = [*map(str, range(classes)), "topics"]
        steps = model.transitions / model.transitions.sum(axis=1, keepdims=True).clip(1)
        note = f"From the row's class to the column's. {_ROOT_SHADE}"
        yield section(
            "Transitions", note, grid([*names, "start"], [*names, "end"], steps, power=0.5)
        )
    if sample:
        starts = [" ".join(document[:8])[:40] for document in sample]
        shares = model.proportions(sample)[:, :_MOST_IN_A_GRID]
        topics = list(map(str, range(shares.shape[1])))
        note = f"Each document's proportions of the topics. {_ROOT_SHADE}"
        yield section("Sample", note, grid(starts, topics, shares, power=0.5))


def of_language_model(model: LanguageModel, sample: Sentences) -> Iterator[Element]:
    rows = ([str(n["order"]), f"{n['count']:,}", words(n["likeliest"])] for n in model.summary())
    yield section("N-grams", "", table(["Order", "Count", "Likeliest"], rows))
    if sample:
        scored = zip(model.score(sample)[0].tolist(), sample, strict=True)
        lines = ([f"{score:.2f}", words(sentence)] for score, sentence in scored)
        yield section("Sample", "", table(["Log10 probability", "Sentence"], lines))
