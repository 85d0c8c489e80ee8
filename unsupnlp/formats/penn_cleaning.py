"""Takes out of Penn trees what is no word or phrase: traces, codes, indices and the wrapper."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column, Lists, Mask, offsets_of
from unsupnlp.formats.patterns import pattern

WRAPPERS = ("", "TOP", "ROOT")
# As the BLLIP parser, the German treebanks, Alpino and others name the bracket around a tree.
_OTHER_WRAPPERS = ("S1", "VROOT", "START", "Top", "top", "Root", "root")

_INDEX = pattern(r"(?<=.)[-=][0-9]+(?=[-=]|$)")
_FUNCTION = pattern("[-=]")


@functools.lru_cache(maxsize=1 << 12)
def plain_label(label: str) -> str:
    """`NP` for `NP-SBJ-1` and `NP=2`. A label such as `-LRB-` stays whole."""
    return label if label.startswith("-") else _FUNCTION.split(label)[0] or label


def _without_index(label: str) -> str:
    return _INDEX.sub("", label)


def _without_lemma(word: str) -> str:
    """`kom` for `kom-koma`. A word's own hyphens are in its lemma too."""
    parts = word.split("-")
    return "-".join(parts[: len(parts) // 2]) or word


def _unescaped(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")


@dataclass(frozen=True)
class RawTrees:
    """Trees as the file has them. A bracket's start and end count the leaves of all the trees."""

    words: Lists
    tags: Column
    labels: Lists
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    lines: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        data: bytes,
        leaves: NDArray[np.int32],
        brackets: NDArray[np.int32],
        offsets: NDArray[np.int64],
        lines: NDArray[np.int64],
    ) -> "RawTrees":
        """From the results of the kernel."""
        (tag_spans, word_spans), (label_spans, places) = _halves(leaves), _halves(brackets)
        words = Lists(Column(data, word_spans), offsets[0])
        labels = Lists(Column(data, label_spans), offsets[1])
        return cls(words, Column(data, tag_spans), labels, places[:, 0], places[:, 1], lines)


def _halves(rows: NDArray[np.int32]) -> NDArray[np.int32]:
    """Four columns as two contiguous pairs. numpy would copy a strided one at each selection."""
    return rows.view(np.int64).T.copy().view(np.int32).reshape(2, len(rows), 2)


def cleaned(trees: RawTrees, keep_functions: bool) -> Batch:
    """Without the trees that CorpusSearch writes for what is only a code."""
    labels = trees.labels.values.mapped(_without_index if keep_functions else plain_label)
    is_trace = trees.tags.equals("-NONE-")
    is_unlabelled, has_id = _corpus_search_trees(trees, labels)
    is_word = (
        ~is_trace & ~_codes(trees, labels, is_unlabelled) & ~_corpus_search_marks(trees, has_id)
    )
    words = trees.words.filtered(is_word)
    forms = _forms(words, has_id)

    places, firsts = offsets_of(is_word), words.offsets[:-1].repeat(trees.labels.lengths)
    starts, ends = places[trees.starts] - firsts, places[trees.ends] - firsts
    is_whole = ends - starts == words.lengths.repeat(trees.labels.lengths)
    is_phrase = _phrases(Lists(labels, trees.labels.offsets), starts < ends, is_whole)
    brackets = Anchored(
        Lists(labels, trees.labels.offsets).filtered(is_phrase),
        np.column_stack([starts[is_phrase], ends[is_phrase]]).astype(np.int32),
    )
    batch = Batch.of_words(words, 0, "penn").replaced(
        columns={"FORM": forms, "XPOS": trees.tags[is_word]}, lines=trees.lines, brackets=brackets
    )
    is_code = (words.lengths == 0) & (trees.words.lengths > 0) & (trees.words.counts(is_trace) == 0)
    return batch[~is_code] if is_code.any() else batch


def _forms(words: Lists, has_id: Mask) -> Column:
    """Where every word of a CorpusSearch tree has a hyphen, they are `word-lemma`."""
    forms, has_hyphen = words.values, words.values.contains("-")
    if has_id.any():
        has_lemmas = has_id & (words.lengths > 1) & (words.counts(has_hyphen) == words.lengths)
        forms = forms.changed(has_lemmas.repeat(words.lengths), _without_lemma)
    return forms.changed(has_hyphen, _unescaped)


def _phrases(labels: Lists, has_words: Mask, is_whole: Mask) -> Mask:
    """The brackets that have words and a label, and are not among a tree's outermost wrappers."""
    names, numbers = labels.values.distinct()
    wrappers = WRAPPERS + _OTHER_WRAPPERS
    is_wrapper = np.array([name in wrappers for name in names], bool)[numbers] & is_whole
    others = offsets_of(has_words & ~is_wrapper)
    is_inside_other = others[labels.offsets[1:]].repeat(labels.lengths) > others[:-1]
    return has_words & is_inside_other & ~labels.values.equals("")


def _corpus_search_trees(trees: RawTrees, labels: Column) -> tuple[Mask, Mask]:
    """The trees whose wrapper has no label, and those of them that end in an identifier.

    CorpusSearch leaves the wrapper unlabelled, and its last child is the ID. In any other tree or
    place, CODE and ID are tags like the rest.
    """
    leaves, brackets = trees.words, trees.labels
    last_leaves, outermost = leaves.offsets[1:] - 1, brackets.offsets[1:] - 1
    is_unlabelled = brackets.lengths > 0
    is_unlabelled[is_unlabelled] = labels[outermost[is_unlabelled]].equals("")

    has_id = is_unlabelled.copy()
    has_id[has_id] = trees.tags[last_leaves[has_id]].equals("ID")
    has_phrase = has_id & (brackets.lengths > 1)
    has_id[has_phrase] = trees.ends[outermost[has_phrase] - 1] <= last_leaves[has_phrase]
    return is_unlabelled, has_id


def _codes(trees: RawTrees, labels: Column, is_unlabelled: Mask) -> Mask:
    """The leaves that are tagged CODE, or are inside a bracket of that name."""
    marks = trees.tags.equals("CODE") & is_unlabelled.repeat(trees.words.lengths)
    is_code = labels.equals("CODE") & is_unlabelled.repeat(trees.labels.lengths)
    if not is_code.any():
        return marks
    count = len(trees.tags) + 1
    steps = np.bincount(trees.starts[is_code], minlength=count)
    steps -= np.bincount(trees.ends[is_code], minlength=count)
    return marks | (steps.cumsum()[:-1] > 0)


def _corpus_search_marks(trees: RawTrees, has_id: Mask) -> Mask:
    """The identifiers, and empty categories: `*pro*` and the like, and a 0 that is no number."""
    leaves = trees.words
    if not has_id.any():
        return np.zeros(len(leaves.values), bool)
    first_bytes = np.frombuffer(leaves.values.data, np.uint8)[leaves.values.spans[:, 0]]
    is_number = trees.tags.mapped(plain_label).equals("NUM")
    is_empty = (first_bytes == ord("*")) | (leaves.values.equals("0") & ~is_number)
    marks: Mask = is_empty & has_id.repeat(leaves.lengths)
    marks[leaves.offsets[1:][has_id] - 1] = True
    return marks


def escaped(text: str) -> str:
    return text.replace("(", "-LRB-").replace(")", "-RRB-")
