"""Partial, weighted labels: read from CoNLL-U or any tagged format, and checked.

In MISC, `Projected=W` says that a word's UPOS was projected and has the weight W, and
`ProjectedHead=W` says so of its HEAD and DEPREL, which else have the weight of its tag. Labels with
no such mark are a person's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dependency.arcs import NOT_ROOT, UNKNOWN
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists, Mask, Selection, offsets_of, select
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.sentence import BLANK

ROOT = "root"
RELATIONS = frozenset(
    """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum root vocative xcomp""".split()  # noqa: SIM905
)
PERSON = np.float32(np.inf)
"""The weight of a person's label."""

_MARKS = "Projected=", "ProjectedHead=", "Confidence="
_RELATION = re.compile(r"([a-z]+)(:[a-z]+)?")


@dataclass(frozen=True)
class Labels:
    """Sentences, with a value for each word in each field. An unknown tag or relation is `_`."""

    words: Lists
    tags: Column
    tag_weights: NDArray[np.float32]
    heads: NDArray[np.int32]
    """From 1, with 0 for the root; or UNKNOWN; or NOT_ROOT, if only the relation is known."""
    relations: Column
    head_weights: NDArray[np.float32]

    @classmethod
    def of(cls, batch: Batch, name: str, column: str, *, trees: bool) -> "Labels":
        """With the tags of `column`, and if `trees`, with HEAD and DEPREL."""
        checker = _Checker(batch, batch.file or name)
        tags, tag_weights = checker.tags(column), np.full(batch.size, PERSON)
        if column == "UPOS":
            tag_weights = checker.weights("Projected", PERSON)
        if not trees:
            return replace(cls.none(batch.words), tags=tags, tag_weights=tag_weights)
        head_weights = checker.weights("ProjectedHead", tag_weights)
        heads, relations = checker.tree(head_weights == PERSON)
        return cls(batch.words, tags, tag_weights, heads, relations, head_weights)

    @classmethod
    def none(cls, words: Lists) -> "Labels":
        size = len(words.values)
        blanks, weights = Column.repeated(BLANK, size), np.full(size, PERSON)
        return cls(words, blanks, weights, np.full(size, UNKNOWN, np.int32), blanks, weights)

    @classmethod
    def concatenated(cls, parts: Sequence["Labels"]) -> "Labels":
        parts = parts or [cls.none(Lists.of([]))]
        return cls(
            Lists.concatenated([part.words for part in parts]),
            Column.concatenated([part.tags for part in parts]),
            np.concatenate([part.tag_weights for part in parts]),
            np.concatenate([part.heads for part in parts]),
            Column.concatenated([part.relations for part in parts]),
            np.concatenate([part.head_weights for part in parts]),
        )

    def __getitem__(self, sentences: Selection) -> "Labels":
        own, _ = select(self.words.offsets, sentences)
        return Labels(
            self.words[sentences],
            self.tags[own],
            self.tag_weights[own],
            self.heads[own],
            self.relations[own],
            self.head_weights[own],
        )

    @property
    def has_tag(self) -> Mask:
        return ~self.tags.equals(BLANK)

    @property
    def has_head(self) -> Mask:
        return np.asarray(self.heads != UNKNOWN)

    @property
    def has_relation(self) -> Mask:
        return ~self.relations.equals(BLANK)

    @property
    def is_labelled(self) -> Mask:
        """For each sentence, whether it has any label."""
        return self.words.counts(self.has_tag | self.has_head) > 0

    def only(self, tags: Mask, heads: Mask) -> "Labels":
        """With the tags of some words, and the heads and relations of some."""
        return Labels(
            self.words,
            self.tags.changed(~tags, lambda _: BLANK),
            self.tag_weights,
            np.where(heads, self.heads, np.int32(UNKNOWN)),
            self.relations.changed(~heads, lambda _: BLANK),
            self.head_weights,
        )

    def with_trees_of(self, other: "Labels") -> "Labels":
        return replace(other, tags=self.tags, tag_weights=self.tag_weights)

    def by_people(self) -> "Labels":
        return self.only(self.tag_weights == PERSON, self.head_weights == PERSON)


def without_marks(batch: Batch, marks: tuple[str, ...] = _MARKS) -> Batch:
    """With nothing in MISC that describes labels which it no longer has."""
    if "MISC" not in batch.columns:
        return batch

    def others(misc: str) -> str:
        return "|".join(part for part in misc.split("|") if not part.startswith(marks)) or BLANK

    misc = batch.columns["MISC"]
    return batch.with_columns({"MISC": misc.changed(misc.contains("="), others)})


def without_tag_marks(batch: Batch) -> Batch:
    """As `without_marks`, where only UPOS is new: a projected arc is still marked as one."""
    if "MISC" not in batch.columns:
        return batch

    def of_arc(misc: str) -> str:
        return misc if "ProjectedHead=" in misc else misc.replace("Projected=", "ProjectedHead=")

    misc = batch.columns["MISC"]
    has_arc = ~batch.column_or_blanks("HEAD").equals(BLANK)
    has_arc |= ~batch.column_or_blanks("DEPREL").equals(BLANK)
    batch = batch.with_columns({"MISC": misc.changed(has_arc & misc.contains("="), of_arc)})
    return without_marks(batch, ("Projected=", "Confidence="))


class _Checker:
    """Reads a batch's labels. A bad one is an error with its file, its line and its cause."""

    def __init__(self, batch: Batch, name: str) -> None:
        self._batch, self._name = batch, name

    def _refuse(self, wrong: Mask, column: str, cause: str) -> None:
        if wrong.any():
            word = int(wrong.argmax())
            value = self._batch.column_or_blanks(column).at(word)[:80]
            raise self._batch.error_at_word(word, self._name, f"{column} is {value!r}, {cause}")

    def _distinct(self, column: str) -> tuple[list[str], NDArray[np.int32]]:
        return self._batch.column_or_blanks(column).distinct()

    def tags(self, column: str) -> Column:
        values, numbers = self._distinct(column)
        unfit = np.array([value.split() != [value] for value in values], bool)
        self._refuse(unfit[numbers], column, "and a tag must be one word")
        if column == "UPOS":
            unknown = np.array([value not in UPOS and value != BLANK for value in values], bool)
            self._refuse(unknown[numbers], column, f"which is none of {' '.join(sorted(UPOS))}")
        return Column.of(values)[numbers]

    def weights(self, key: str, default: NDArray[np.float32] | np.float32) -> NDArray[np.float32]:
        values, numbers = self._distinct("MISC")
        weights = np.array([_weight(value, key) for value in values], np.float32)[numbers]
        self._refuse(weights < 0, "MISC", f"and {key} must be a number above 0 and at most 1")
        return np.where(weights > 0, weights, default)

    def tree(self, by_person: Mask) -> tuple[NDArray[np.int32], Column]:
        values, numbers = self._distinct("DEPREL")
        unknown = np.array([not _is_relation(value) and value != BLANK for value in values], bool)
        self._refuse(unknown[numbers], "DEPREL", "which is no relation of Universal Dependencies")
        relations, heads = Column.of(values)[numbers], self._heads()
        is_root = np.array([value.partition(":")[0] == ROOT for value in values], bool)[numbers]
        is_other = ~is_root & ~relations.equals(BLANK)
        self._refuse(is_root & (heads > 0), "HEAD", f"and must be 0 where DEPREL is {ROOT}")
        self._refuse(is_other & (heads == 0), "DEPREL", f"and must be {ROOT} where HEAD is 0")
        heads[is_root] = 0
        heads[is_other & (heads == UNKNOWN)] = NOT_ROOT
        self._check_roots(heads, by_person)
        return heads, relations

    def _heads(self) -> NDArray[np.int32]:
        values, numbers = self._distinct("HEAD")
        unfit = np.array([not re.fullmatch("[0-9]{1,9}|_", value) for value in values], bool)
        self._refuse(unfit[numbers], "HEAD", "and must be a word's number, 0 or _")
        heads = np.array([UNKNOWN if each == BLANK else int(each) for each in values], np.int32)
        heads, lengths = heads[numbers], self._batch.lengths
        self._refuse(heads > lengths.repeat(lengths), "HEAD", "which is outside the sentence")
        starts = self._batch.offsets[:-1].repeat(lengths)
        above = np.hstack([np.where(heads > 0, starts + heads - 1, -1), -1])
        for _ in range(int(lengths.max(initial=0)).bit_length()):
            above = above[above]
        in_cycle = np.zeros(len(heads), bool)
        in_cycle[above[above >= 0]] = True
        self._refuse(in_cycle, "HEAD", "which makes a cycle: the word would be its own ancestor")
        return heads

    def _check_roots(self, heads: NDArray[np.int32], by_person: Mask) -> None:
        words, is_root = self._batch.words, (heads == 0) & by_person
        roots_before = offsets_of(is_root)
        has_earlier = roots_before[:-1] > roots_before[words.offsets[:-1]].repeat(words.lengths)
        self._refuse(is_root & has_earlier, "HEAD", "and the sentence has a root already")
        has_no_root = words.counts(by_person & ((heads > 0) | (heads == NOT_ROOT))) == words.lengths
        cause = f"and no word of the sentence is left to be its {ROOT}"
        self._refuse(has_no_root.repeat(words.lengths), "DEPREL", cause)


def _is_relation(value: str) -> bool:
    return bool((match := _RELATION.fullmatch(value)) and match[1] in RELATIONS)


def _weight(misc: str, key: str) -> float:
    """0 if MISC has no such key, and -1 if its value is no weight."""
    for part in misc.split("|") if key in misc else ():
        name, _, value = part.partition("=")
        if name == key:
            try:
                return max(float(value), 1e-6) if 0 < float(value) <= 1 else -1
            except ValueError:
                return -1
    return 0
