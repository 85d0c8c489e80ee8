"""From a user's labels, dictionary and text to a tagger, and to what `train` writes."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.conversion import TagPlace
from unsupnlp.model import Job, Keywords
from unsupnlp.tagging.gold import GoldOptions
from unsupnlp.tagging.labelled import ladder
from unsupnlp.tagging.labelled.labels import without_tag_marks
from unsupnlp.tagging.labelled.material import Material
from unsupnlp.tagging.labelled.options import LabelledOptions, refuse_others
from unsupnlp.tagging.labelled.tagger import LabelledTagger
from unsupnlp.tagging.options import Options
from unsupnlp.tagging.pipeline import Placing
from unsupnlp.tagging.tagger import Tagger
from unsupnlp.training import identity_of, saved_options


def train(keywords: Keywords) -> Tagger:
    refuse_others(keywords, Options())
    keywords.refuse_without_output("to", "confidence")
    if keywords["labelled"] is None:
        keywords.refuse_without_output("column")
    keywords.pick(GoldOptions)
    options, placing = keywords.pick(LabelledOptions), keywords.pick(Placing)
    job = keywords.pick(Job, trains=True)
    plan, passes = options.plan(("tags",))

    def place(columns: list[str], name: str) -> TagPlace:
        if keywords["labelled"] is None:
            return placing.place(columns, name)
        return TagPlace(name, placing.to, columns, placing.confidence)

    material = Material.read(
        keywords,
        job,
        options.max_length,
        None if placing.column is None else str(placing.column),
        trees=False,
        parts=ladder.PARTS,
        check_room=lambda batch, name, columns: place(columns, name).check(batch),
    )
    identity = identity_of(options, **material.digests())
    model = ladder.train_tags(material, plan, passes["tags"], job.run, identity)
    tagger = LabelledTagger.of(
        model, material.sample(), material.column, saved_options(options, job.seed)
    )
    tagger = job.keep(tagger, material.splits, material.limit)
    name = "" if material.reader is None else material.reader.name

    def labelled(batch: Batch, where: TagPlace) -> tuple[Batch, NDArray[np.float32]]:
        tags, confidences = tagger.best_tags(batch.words, material.corrections.of(batch).tags)
        if where.columns[0] == "UPOS":
            batch = without_tag_marks(batch)
        return where.filled(batch, tags, confidences), confidences

    for_people = TagPlace(name, None, tagger.columns, placing.confidence)
    material.suggest(model.lexicon, lambda batch: labelled(batch, for_people))
    where = place(tagger.columns, name)
    material.write(lambda batch: labelled(batch, where)[0], job, "tagged", tagger.encoder)
    return tagger
