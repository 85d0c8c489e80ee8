"""A person's labels for the sentences that are written, which no model may change."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import normal_form
from unsupnlp.errors import InputError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists, Mask
from unsupnlp.formats.sentence import BLANK
from unsupnlp.tagging.labelled.labels import ROOT, Labels

log = logging.getLogger(__name__)

Key = tuple[str, int]


def sentence_keys(sentences: Lists) -> list[Key]:
    """Equal for sentences that have the same words."""
    texts = map(normal_form, sentences.joined().strings())
    return list(zip(texts, sentences.lengths.tolist(), strict=True))


def _is_induced(labels: Labels) -> Mask:
    """For each sentence, whether it has a whole tree such as `depparse` gives with no labels."""
    words, relations = labels.words, labels.relations
    is_unnamed = relations.equals("dep")
    is_usual = is_unnamed | relations.equals(ROOT) | relations.equals("punct")
    return np.asarray((words.counts(is_usual) == words.lengths) & (words.counts(is_unnamed) > 0))


class _Index:
    """Finds the last sentence with some words, among those that have a label of one kind.

    If its file has those words again with other labels, INPUT's own may show which is meant.
    """

    def __init__(self, keys: list[Key], files: list[int], values: Lists, has_label: Mask) -> None:
        places, texts = np.flatnonzero(values.counts(has_label)).tolist(), values.joined().strings()
        self._last = {keys[place]: place for place in places}
        self._same = {
            (keys[place], texts[place]): place
            for place in places
            if files[place] == files[self._last[keys[place]]]
        }

    def places(self, keys: list[Key], values: Lists) -> NDArray[np.intp]:
        """For each sentence of INPUT, which has these values; -1 if there is none."""
        pairs = zip(keys, values.joined().strings(), strict=True)
        return np.array([self._same.get(x, self._last.get(x[0], -1)) for x in pairs], np.intp)


class Corrections:
    """A sentence gets those of the last one with its words in the labelled files, or else its own.

    INPUT's own count only if it is partly labelled. One in which no label is missing is a treebank
    or an earlier output, and is labelled anew.
    """

    def __init__(self, labels: Labels, counts: list[int], column: str | None, trees: bool) -> None:
        """`counts` says how many sentences of each file have a label of a person."""
        self._column, self._trees = column, trees
        people = labels.by_people()
        self._labels = people = people[people.is_labelled]
        keys, offsets = sentence_keys(people.words), people.words.offsets
        files = np.arange(len(counts)).repeat(counts).tolist()
        arcs = Column.joined([Column.of_numbers(people.heads.clip(0)), people.relations], ":")
        self._keys = set(keys)
        self._tagged = _Index(keys, files, Lists(people.tags, offsets), people.has_tag)
        self._parsed = _Index(keys, files, Lists(arcs, offsets), people.has_head)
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
        return np.array([key in self._keys for key in sentence_keys(sentences)], bool)

    def _own(self, batch: Batch, name: str) -> Labels:
        own = Labels.of(batch, name, self._column or "UPOS", trees=self._trees).by_people()
        return own.only(own.has_tag, ~_is_induced(own).repeat(batch.lengths))

    def of(self, batch: Batch) -> Labels:
        """For the sentences of a batch of INPUT."""
        own = self._own(batch, self._name) if self._keeps_own else Labels.none(batch.words)
        keys = sentence_keys(batch.words)
        if self._keys.isdisjoint(keys):
            return own

        def chosen(index: _Index, *columns: str) -> Labels:
            cells = Column.joined(list(map(batch.column_or_blanks, columns)), ":")
            places = index.places(keys, Lists(cells, batch.offsets))
            is_listed = places >= 0
            rows = np.where(is_listed, len(batch) + is_listed.cumsum() - 1, np.arange(len(batch)))
            return Labels.concatenated([own, self._labels[places[is_listed]]])[rows]

        tagged = chosen(self._tagged, self._column or "UPOS")
        return tagged.with_trees_of(chosen(self._parsed, "HEAD", "DEPREL"))
