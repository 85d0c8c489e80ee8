"""The compiled readers and writers, against plain Python and nltk, in blocks of any size.

On the bounds-checked build, these also fuzz their indices. UNSUPNLP_FUZZ makes them longer.
"""

import os
import re

import nltk
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unsupnlp
from unsupnlp._ext.formats import conll, penn, tokens
from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.formats import lines
from unsupnlp.formats.bitext import BitextReader
from unsupnlp.formats.columns import Anchored, Column, Lists, offsets_of, owners_of
from unsupnlp.formats.conll import Layout
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.text import tokens_of
from unsupnlp.formats.writer import SentenceWriter

FUZZ = settings(max_examples=int(os.environ.get("UNSUPNLP_FUZZ", 150)))
WORDS = st.text("ab#é字😀\xa0\u2028_1", min_size=1, max_size=20)
SIZES = st.tuples(st.sampled_from([1, 3, 50, 9999]), st.sampled_from([1, 40, 9999]))
NOISE = st.lists(
    st.sampled_from([*"()\t\n #1-.aé\r", "\n\n", "2", "-DOCSTART-", "# global.columns = FORM"])
).map(lambda parts: ("".join(parts) + "\n").encode())


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads a text from a file, in pieces and blocks of so many bytes."""
    path = tmp_path_factory.mktemp("kernels") / "input"

    def read(text, sizes, reader=SentenceReader, *arguments, **options):
        path.write_bytes(text.encode())
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(lines, "_PIECE_BYTES", sizes[0])
            patch.setattr(lines, "_BLOCK_BYTES", sizes[1])
            return list(reader(path, *arguments, **options))

    return read


def written(sentences):
    return b"".join(map(SentenceWriter().formatted, SentenceReader(sentences).batches())).decode()


@FUZZ
@given(st.lists(st.lists(st.text("ab\0é😀", max_size=20), max_size=30), max_size=4))
def test_strings_are_numbered_as_a_dict_numbers_them(batches):
    numbering, expected = Numbering(), {}
    for values in batches:
        column = Column.of(values)
        assert column.strings() == column.compacted().strings() == values
        assert column.contains("a").tolist() == ["a" in value for value in values]
        numbers = [expected.setdefault(value, len(expected)) for value in values]
        assert numbering.number(column).tolist() == numbers
    assert numbering.strings() == list(expected)


def test_a_numbering_grows():
    values = [f"a long shared start {n % 30_011}" for n in range(70_000)]
    distinct, numbers = Column.of(values).distinct()
    assert distinct == values[:30_011]
    assert (numbers == np.arange(70_000) % 30_011).all()


@FUZZ
@given(st.lists(st.lists(WORDS, max_size=4), max_size=6), st.data())
def test_lists_are_chosen_joined_and_compared_as_pythons_are(lists, data):
    own = Lists.of(lists)
    chosen = data.draw(st.lists(st.integers(0, len(lists) - 1))) if lists else []
    assert list(own[np.array(chosen, int)]) == [lists[index] for index in chosen]
    assert list(own[1:3]) == lists[1:3]
    assert own.joined().strings() == [" ".join(each) for each in lists]
    values = own.values.strings()
    assert own.values.equals(own.values[::-1]).tolist() == list(
        map(str.__eq__, values, values[::-1])
    )


@FUZZ
@given(st.text("ab \t\r\n\ufeff字\xa0"), SIZES)
def test_text_is_split_as_a_regular_expression_splits_it(read, text, sizes):
    text = "first\n" + text
    expected = [
        re.findall("[^ \t]+", line.rstrip("\r").lstrip("\ufeff"))
        for line in text.removesuffix("\n").split("\n")
    ]
    found = read(text, sizes, SentenceReader, "text", tokenize=False)
    assert [each.words for each in found] == expected
    assert [each.line for each in found] == list(range(1, len(expected) + 1))


@FUZZ
@given(st.lists(st.sampled_from([b"a", b"b" * 15, b" ", b"\t", b"\n"]), min_size=10, max_size=60))
def test_tokens_are_found_across_the_kernels_runs_of_bytes(parts):
    block = lines.Block(b"".join(parts) + b"\n", 1)
    assert list(tokens_of(block)) == [line.split() for line in block.lines()]


@FUZZ
@given(
    st.lists(st.tuples(*[st.lists(WORDS, max_size=3)] * 2)), st.sampled_from(["\t", " ||| "]), SIZES
)
def test_pairs_are_read_back(read, pairs, separator, sizes):
    text = "".join(f"{' '.join(one)}{separator}{' '.join(other)}\n" for one, other in pairs)
    assert read(text, sizes, BitextReader) == pairs


@st.composite
def conllu_lines(draw):
    found = [f"# {word}" for word in draw(st.lists(WORDS, max_size=2))]
    for number, word in enumerate(draw(st.lists(WORDS, min_size=1, max_size=12)), 1):
        for identifier in draw(st.sampled_from([["{}"], ["{}-99", "{}"], ["{}", "{}.1"]])):
            found.append("\t".join([identifier.format(number), word, *"_" * 7, draw(WORDS)]))
    return found


@FUZZ
@given(st.lists(conllu_lines(), max_size=4), st.sampled_from(["\n", "\n \n\n"]), SIZES)
def test_conllu_is_read_as_its_lines_are_split_and_written_back(read, sentences, gap, sizes):
    texts = ["".join(line + "\n" for line in own) for own in sentences]
    found = read(gap.join(texts), sizes, SentenceReader, "conllu")
    assert written(found) == "".join(text + "\n" for text in texts)
    everything = gap.join(texts).split("\n")
    for sentence, own in zip(found, sentences, strict=True):
        rows = [line.split("\t") for line in own if line.split("\t")[0].isdecimal()]
        assert [list(row.values()) for row in sentence.rows()] == rows
        assert everything[sentence.line_of(len(rows) - 1) - 1] == "\t".join(rows[-1])
    assert written(found) == "".join(text + "\n" for text in texts)  # now from Python's lists


LEAVES = st.builds(
    nltk.Tree, st.sampled_from(["NN", "-NONE-"]), st.tuples(st.text("ab*字", min_size=1))
)
TREES = st.recursive(
    LEAVES,
    lambda trees: st.builds(
        nltk.Tree,
        st.sampled_from(["S", "NP-SBJ-1", "VP=2"]),
        st.lists(trees, min_size=1, max_size=3),
    ),
)


def cleaned(tree):
    """A list of the tree without traces and function tags, or an empty one."""
    if isinstance(tree[0], str):
        return [] if tree.label() == "-NONE-" else [tree]
    children = [kept for child in tree for kept in cleaned(child)]
    return [nltk.Tree(re.split("[-=]", tree.label())[0], children)] if children else []


@FUZZ
@given(st.lists(TREES, min_size=1, max_size=4), st.sampled_from([5, 30, 999]), SIZES, st.data())
def test_trees_are_cleaned_as_nltks_are_by_recursion(read, trees, margin, sizes, data):
    wrapper, gap = data.draw(st.sampled_from(["", "TOP"])), data.draw(st.sampled_from(" \n"))
    text = gap.join(nltk.Tree(wrapper, [tree]).pformat(margin) for tree in trees)
    found = written(read(text, sizes, SentenceReader, "penn")).splitlines()
    expected = [nltk.Tree("ROOT", cleaned(tree)) for tree in trees]
    assert list(map(nltk.Tree.fromstring, found)) == expected


@FUZZ
@given(NOISE, st.sampled_from(["conllu", "conll"]), st.integers(1, 3), st.sampled_from(" \t"))
def test_the_kernels_stay_inside_any_text(text, format, width, separator):
    rows = conll.Rows(text, Layout(format, ["ID", "FORM", "X"][-width:], separator), 0)
    rows.read(0, 1, 5, True)
    trees = penn.Trees(text, 1, 3, 6)
    spans = tokens.split_lines(text)[0], rows.results()[0], trees.results()[0]
    for starts, ends in (each.reshape(-1, 2).T for each in spans):
        assert ((starts >= 0) & (starts <= ends) & (ends < len(text))).all()
    assert 0 <= rows.stop <= len(text)
    assert 0 <= trees.stop <= len(text)


@FUZZ
@given(NOISE, st.sampled_from(["conllu", "conll", "penn", "tagged"]), SIZES)
def test_blocks_change_no_result_and_no_error(read, text, format, sizes):
    def outcome(sizes):
        try:
            return [
                (each.line, each) for each in read(text.decode(), sizes, SentenceReader, format)
            ]
        except unsupnlp.InputError as error:
            return str(error)

    assert outcome(sizes) == outcome((9999, 9999))


@pytest.mark.parametrize(
    ("spans", "brackets"), [([[0, 9]], []), ([[1, 0]], []), ([[0, 1]], [("S", 0, 2)])]
)
def test_a_writer_refuses_spans_that_are_outside_their_text(spans, brackets):
    offsets, anchored = np.array([0, 1], np.int64), Anchored.of([brackets], 2)
    with pytest.raises(ValueError, match=r"shapes|bracket"):
        unsupnlp._ext.formats.writing.join_trees(
            Column(b"a", np.array(spans, np.int32)), Column.of("X"), offsets, anchored
        )


@given(st.lists(st.integers(0, 4)), st.integers(0, 9))
def test_each_item_is_owned_by_its_list(lengths, first):
    owners = [owner for owner, length in enumerate(lengths) for _ in range(length)]
    assert owners_of(first + offsets_of(lengths)).tolist() == owners
