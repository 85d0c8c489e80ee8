import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run, write

import unsupnlp
from unsupnlp.alignment import subwords

CUT_WORDS = st.lists(
    st.lists(st.text("abé中", min_size=1, max_size=3), min_size=1, max_size=3), max_size=4
)


def carried(pairs):
    links, words, pieces = map(list, zip(*pairs, strict=True))
    return unsupnlp.subwords(links, words=words, pieces=pieces)


def marked(words, sentencepiece):
    if sentencepiece:
        return ["▁" * (n == 0) + piece for word in words for n, piece in enumerate(word)]
    return [piece + "@@" * (n < len(word)) for word in words for n, piece in enumerate(word, 1)]


@given(
    st.lists(st.tuples(CUT_WORDS, CUT_WORDS), min_size=1, max_size=4), st.booleans(), st.randoms()
)
def test_every_piece_gets_its_words_links(sentences, sentencepiece, random):
    pairs, expected = [], []
    for sides in sentences:
        cells = itertools.product(*(range(len(side)) for side in sides))
        links = [link for link in cells if random.random() < 0.4]
        owners = [[n for n, word in enumerate(side) for _ in word] for side in sides]
        every = itertools.product(*map(enumerate, owners))
        expected.append([(i, j) for (i, a), (j, b) in every if (a, b) in links])
        words = [list(map("".join, side)) for side in sides]
        pairs.append((links, words, [marked(side, sentencepiece) for side in sides]))
    assert carried(pairs) == expected


@pytest.mark.parametrize(
    ("words", "pieces", "owners"),
    [
        ("a 中文 b", "▁a ▁ 中 文 ▁b", [[0], [1, 2, 3], [4]]),
        ("do n't stop .", "▁don ' t ▁stop .", [[0], [0, 1, 2], [3], [4]]),
        ("10\xa0000 ﬁn", "▁10 ▁000 ▁fi n", [[0, 1], [2, 3]]),
        ("The cafe\u0301", "▁the ▁caf é", [[0], [1, 2]]),
        ("a € b", "▁a ▁ <0xE2> <0x82> <0xAC> ▁b", [[0], [1, 2, 3, 4], [5]]),
        ("a \u200b b", "▁a ▁b", [[0], [], [1]]),
        ("@@ xy @", "@@ x@@ y @", [[0], [1, 2], [3]]),
        ("@me x@@", "▁@ me ▁x @@", [[0, 1], [2, 3]]),
        ("a x€ b", "▁a ▁x <unk> ▁b", [[0], [1, 2], [3]]),
        ("ب\u0651\u0650 x", "▁ب\u0651 \u0650 ▁x", [[0, 1], [2]]),
        ("e\u0302\u0323 x", "e\u0302@@ \u0323 x", [[0, 1], [2]]),
        ("e\u0302\u0323", "▁e <0xCC> <0x82> <0xCC> <0xA3>", [[0, 1, 2, 3, 4]]),
        ("a b cd", "a ▁ b▁ c d ▁", [[0, 1], [2], [3, 4, 5]]),
        ("a € b", "a ▁ <unk> ▁ b▁", [[0, 1], [2, 3], [4]]),
    ],
)
def test_pieces_as_real_tools_make_them(words, pieces, owners):
    sides = (words.split(" "), ["x"]), (pieces.split(" "), ["x"])
    pairs = [([(word, 0)], *sides) for word in range(len(owners))]
    assert [[i for i, _ in links] for links in carried(pairs)] == owners


def command(folder, links, words, pieces):
    files = (write(folder, *each) for each in (("l", links), ("w", words), ("p", pieces)))
    return "subwords", next(files), "--words", next(files), "--pieces", next(files)


def test_the_shortlist_is_counted_over_pieces(tmp_path):
    words, pieces = "ab c ||| x yz\n\nc ||| x\n", "a@@ b c ||| x y@@ z\n\nc ||| x\n"
    line = command(tmp_path, "0-0 1-1\n\n0-0\n", words, pieces)
    assert run(*line, "--lexicon", tmp_path / "lex").stdout == "0-0 1-0 2-1 2-2\n\n0-0\n"
    thirds = "".join(f"{piece} c 0.333333\n" for piece in ("x", "y@@", "z"))
    assert (tmp_path / "lex").read_text() == "x a@@ 1\nx b 1\n" + thirds


@pytest.mark.parametrize(
    ("links", "pieces", "message"),
    [
        ("0-0\n0-0\n", "a ||| b\nc ||| d@@ x\n", "p:2: the pieces do not spell the words"),
        ("0-0\n0-1\n", "a ||| b\nc ||| de\n", "l:2: the link from word 0 to word 1"),
        ("0-0\n0-0\n", "a ||| b\n", "has 2 lines and"),
        ("0-0\n", "a ||| b\nc ||| de\n", "has 1 lines and"),
        ("0-0\n0-0\n", "a ||| b\nc ||| d@@ e\n", "p:2: this pair's pieces would pass the limit"),
    ],
)
def test_files_that_do_not_belong_together(links, pieces, message, tmp_path, monkeypatch):
    monkeypatch.setattr(subwords, "MAX_LINKS", 1)
    line = command(tmp_path, links, "a ||| b\nc ||| de\n", pieces)
    assert message in run(*line, "-o", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()
