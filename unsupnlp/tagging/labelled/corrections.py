"""A person's labels for the sentences that are written, which no model may change."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np

from unsupnlp.corpus import normal_form
from unsupnlp.errors import InputError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists, Mask
from unsupnlp.formats.sentence import BLANK
from unsupnlp.tagging.labelled.labels import ROOT, Labels

log = logging.getLogger(__name__)


def sentence_keys(sentences: Lists) -> list[tuple[str, int]]:
    """Equal for sentences that have the same words."""
    texts = map(normal_form, sentences.joined().strings())
    return list(zip(texts, sentences.lengths.tolist(), strict=True))


def _is_induced(labels: Labels) -> Mask:
    """For each sentence, whether it has a whole tree such as `depparse` gives with no labels."""
    words, relations = labels.words, labels.relations
    is_unnamed = relations.equals("dep")
    is_usual = is_unnamed | relations.equals(ROOT) | relations.equals("punct")
    return np.asarray((words.counts(is_usual) == words.lengths) & (words.counts(is_unnamed) > 0))


class Corrections:
    """A sentence gets those of the last one with its words in the labelled files, or else its own.

    INPUT's own count only if it is partly labelled. One in which no label is missing is a treebank
    or an earlier output, and is labelled anew.
    """

    def __init__(self, labels: Labels, column: str | None, trees: bool) -> None:
        self._column, self._trees = column, trees
        people = labels.by_people()
        self._labels = people[people.is_labelled]
        self._places: dict[tuple[str, int], list[int]] = {}
        for place, key in enumerate(sentence_keys(self._labels.words)):
            self._places.setdefault(key, []).append(place)
        self._name, self._keeps_own = "", False

    def watching(self, batches: Iterable[Batch], name: str) -> Iterator[Batch]:
        """The batches of INPUT, whose own labels are checked now and not after training."""
        columns = [self._column, "HEAD", "DEPREL"] if self._trees else [self._column]
        blanks = values = unlisted = 0
        error = None
        for batch in batches:
            yield batch
            if self._column is None:
                continue
            is_blank = [batch.column_or_blanks(column or "").equals(BLANK) for column in columns]
            blanks += int(np.count_nonzero(is_blank))
            if np.all(is_blank):
                continue
            values += 1
            try:
                is_labelled = self._own(batch, name).is_labelled
            except InputError as found:
                error = error or found
                continue
            unlisted += int(np.count_nonzero(is_labelled & ~self.has(batch.words)))
        self._name, self._keeps_own = name, bool(values and blanks)
        if self._keeps_own and error is not None:
            raise error
        if unlisted:
            remedy = f"name it with {option('labelled')} to"
            if self._keeps_own:
                what = (
                    f"sentences that keep their own labels: {unlisted:,}; {remedy} learn from them"
                )
            else:
                what = f"no label is missing, so all are written anew; {remedy} keep them"
            log.warning("%s: %s", name, what)

    def has(self, sentences: Lists) -> Mask:
        """For each sentence, whether the labelled files have any label of a person for it."""
        return np.array([key in self._places for key in sentence_keys(sentences)], bool)

    def _own(self, batch: Batch, name: str) -> Labels:
        own = Labels.of(batch, name, self._column or "UPOS", trees=self._trees).by_people()
        return own.only(own.has_tag, ~_is_induced(own).repeat(batch.lengths))

    def of(self, batch: Batch) -> Labels:
        """For the sentences of a batch of INPUT."""
        own = self._own(batch, self._name) if self._keeps_own else Labels.none(batch.words)
        found = [self._places.get(key, []) for key in sentence_keys(batch.words)]
        if not any(found):
            return own
        listed = sorted({place for places in found for place in places})
        both = Labels.concatenated([own, self._labels[np.array(listed)]])
        rows = {place: len(own.words) + row for row, place in enumerate(listed)}

        def chosen(has_label: Mask, values: Column, *columns: str) -> Labels:
            theirs = Lists(values, both.words.offsets).joined()
            cells = Column.joined(list(map(batch.column_or_blanks, columns)), ":")
            written = Lists(cells, batch.offsets).joined()
            is_labelled = (both.words.counts(has_label) > 0).tolist()
            choices = []
            for sentence, places in enumerate(found):
                others = [rows[place] for place in places if is_labelled[rows[place]]]
                if len(others) > 1:  # the same words with other labels: INPUT may show which
                    others = [
                        row for row in others if theirs.at(row) == written.at(sentence)
                    ] or others
                choices.append(others[-1] if others else sentence)
            return both[np.array(choices)]

        tagged = chosen(both.has_tag, both.tags, self._column or "UPOS")
        arcs = Column.joined([Column.of_numbers(both.heads.clip(0)), both.relations], ":")
        return tagged.with_trees_of(chosen(both.has_head, arcs, "HEAD", "DEPREL"))
