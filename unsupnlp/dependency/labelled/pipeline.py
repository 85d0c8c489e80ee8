"""From a user's labels and text to a parser, and to what `train` writes."""

import numpy as np

from unsupnlp.dependency.labelled import ladder
from unsupnlp.dependency.labelled.parser import LabelledParser, written
from unsupnlp.dependency.options import Options
from unsupnlp.errors import OptionError
from unsupnlp.formats import DEPENDENCY_FORMATS
from unsupnlp.formats.batch import Batch
from unsupnlp.model import Job, Keywords
from unsupnlp.tagging.labelled.classifier import Table
from unsupnlp.tagging.labelled.labels import Labels
from unsupnlp.tagging.labelled.material import Material
from unsupnlp.tagging.labelled.options import LabelledOptions, refuse_others


def train(keywords: Keywords) -> LabelledParser:
    refuse_others(keywords, Options(), "tags", "rules")
    options, job = keywords.pick(LabelledOptions), keywords.pick(Job, trains=True)
    to, confidence = keywords["to"] or "conllu", keywords["confidence"]
    OptionError.check_choice("to", to, DEPENDENCY_FORMATS)
    options.plan(ladder.LEARNED)

    def check_room(batch: Batch, name: str, columns: list[str]) -> None:
        nothing = batch[:0]
        confidences = np.zeros(0, np.float32) if confidence else None
        written(nothing, Labels.none(nothing.words), confidences, to)

    material = Material.read(
        keywords,
        job,
        options.max_length,
        "UPOS",
        trees=True,
        parts=ladder.PARTS,
        check_room=check_room,
    )
    parser = job.keep(ladder.train(material, options, job.run), material.splits, material.limit)

    def labelled(batch: Batch, format: str) -> tuple[Batch, Table]:
        labels, confidences = parser.completed(material.corrections.of(batch))
        return written(batch, labels, confidences if confidence else None, format), confidences

    material.suggest(parser.tagger.model.lexicon, lambda batch: labelled(batch, "conllu"))
    material.write(lambda batch: labelled(batch, to)[0], job, "parsed", parser.encoder)
    return parser
