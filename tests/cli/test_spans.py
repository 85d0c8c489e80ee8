import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BITEXT, SAVED, run, spawn, write

import unsupnlp
from unsupnlp import InputError, OptionError

MODEL = SAVED / "aligner-1.npz"
RAW = re.sub(r" (?=[.,?!])|(?<=\w') ", "", BITEXT.read_text())


def carried(source, target, links, **fields):
    record = {"source": source, "target": target, **fields}
    (result,) = unsupnlp.project([record], spans=True, links=[links])
    return result


def test_it_aligns_by_itself_and_writes_a_line_for_each_pair():
    source = 'The <a href="x>y">river</a> <b>follows <i>the road</i></b>.'
    pair = f"{source} |||  La rivière suit la route."
    lines = run("project", "--spans", input=f"{pair}\n\n{RAW}").stdout.splitlines()
    assert lines[0] == ' La <a href="x>y">rivière</a> <b>suit <i>la route</i></b>.'
    assert lines[1:] == ["", *(line.split(" ||| ")[1] for line in RAW.splitlines())]


def test_spans_keep_their_shape_and_records_their_fields(tmp_path):
    spans = [{"start": 4, "end": 9, "label": "X", "text": "river", "token_end": 1}, [0, 3, "Y"]]
    record = {"id": 1, "en": "The river.", "fr": "😀 La\nrivière.", "spans": spans}
    path = write(tmp_path, "pairs.jsonl", json.dumps(record) + "\n")
    options = "--spans", "--field", "en", "--field", "fr", "--aligner", MODEL
    result = json.loads(run("project", path, *options).stdout)
    assert record.items() <= result.items()
    moved = [{"start": 5, "end": 12, "label": "X", "text": "rivière"}, [2, 4, "Y"]]
    assert (result["target_spans"], result["unplaced_spans"]) == (moved, [])
    assert unsupnlp.project([record], spans=True, field=["en", "fr"], aligner=MODEL) == [result]
    assert "pair 1 has `spans`" in run("project", path, *options, "--to", "text", status=1).stderr


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("<b>a</b> <i>b</i>", "y x", "0-1 1-0", "<i>y</i> <b>x</b>"),
        ("<b>a b</b> c", "x u y z", "0-0 1-2 2-3", "<b>x u y</b> z"),
        ("<b>a b c</b> d e", "x y v w z", "0-0 1-1 2-4 3-2 4-3", "<b>x y</b> v w z"),
        ("<b><i>a</i></b> b", '"x", y', "0-0 1-1", '"<b><i>x</i></b>", y'),
        ("<b>a b</b>", "u x y", "0-1", "<b>u x y</b>"),
        ("a <b>b</b> c", "x y z", "0-0 2-2", "x <b>y</b> z"),
        ("a <B>b</b> c", "x R&amp;D z", "0-0 1-1 2-2", "x <B>R&amp;D</b> z"),
        ("a <1>Lund 7</1>", "Lund 7 x", "", "<1>Lund 7</1> x"),
        ("a <b>b c</b>", "x y (z)", "0-0 1-1 2-2", "x <b>y (z)</b>"),
        ("<x/>a<br>b <x/>c<x/>", "x u y z", "0-0 1-2 2-3", "<x/>x<br> u y <x/>z<x/>"),
        ("<b>a<x/></b><i><x/>b</i>", "x y", "0-0", "<b>x<x/></b> <i><x/>y</i>"),
        ("<b>a</b> <i>b</i>", "<b>x</b> y", "0-0 1-1", "<b>x</b> <i>y</i>"),
        ("<b>a</b> <b>b</b>", "x <b>y</b>", "0-0 1-1", "<b>x</b> <b>y</b>"),
        ("a < b and c > <b>d</b>", "x y", "6-1", "x <b>y</b>"),
    ],
)
def test_tags(source, target, links, expected):
    result = carried(source, target, links)
    assert (result["tagged_target"], result["unplaced_tags"]) == (expected, [])


def test_what_cannot_be_placed_is_listed_and_counted(tmp_path):
    text = "<b>a</b> <i>b</i> </u>\tx\nc\ty\n<b>d</b>\t\n"
    links = write(tmp_path, "links", "0-0 1-0\n0-0\n\n")
    result = run("project", "--spans", "--links", links, "--to", "jsonl", input=text)
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each["unplaced_tags"] for each in records] == [["<i>", "</u>"], [], ["<b>"]]
    assert "could not be placed, in pairs 1, 3: 3" in result.stderr
    assert carried("a b", "x", "1-0", spans=[[0, 1]])["unplaced_spans"] == [[0, 1]]
    assert "no pair has `spans`" in run("project", "--spans", input=RAW).stderr


def test_spans_may_cross_though_tags_may_not():
    result = carried("a b c", "x y z", "0-0 1-1 2-2", spans=[[2, 5], [0, 3], [0, 3]])
    assert result["target_spans"] == [[2, 5], [0, 3], [0, 3]]
    result = carried("<b>a <i>b</b> c</i>", "x y z", "0-0 1-1 2-2")
    assert result["tagged_target"] == "<b>x y</b> <i>z</i>"


TAGS = ["<b>", "</b>", "<i>", "</i>", "<x/>"]


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*TAGS, *TAGS, "a", "B", " ", " ", ","]), max_size=20).map("".join),
    st.lists(st.sampled_from(["x", "B", " ", " ", ".", "&amp;", "<u>y z</u>", "河"])).map("".join),
    st.randoms(),
)
def test_the_target_never_changes_and_every_tag_is_accounted_for(source, target, random):
    plain = re.sub("<.*?>", "", source).split(), re.sub("<.*?>", "", target).split()
    cells = [(i, j) for i in range(len(plain[0])) for j in range(len(plain[1]))]
    result = carried(source, target, [cell for cell in cells if random.random() < 0.4])
    tagged = result["tagged_target"]
    assert re.sub("</?[bix]/?>", "", tagged) == target
    ElementTree.fromstring(f"<root>{tagged}</root>")
    for tag in ("<b>", "<i>", "<x/>"):
        assert tagged.count(tag) + result["unplaced_tags"].count(tag) == source.count(tag)


def test_an_inflection_stays_with_its_name():
    endings = ["a", "da", "de", "dan", "den", "e", "in", "nin", "un", "ya", "ye"]
    pairs = [
        (f"{name} runs.", f"{name}'{x} koşar.") for name in ("Al", "Bo", "Cem") for x in endings
    ]
    pairs += [(f"N{n}'s run.", f"N{n}'{x} koşar.") for n, x in enumerate(endings * 12)]
    pairs.append(("<b>Al</b>'s run.", "Al'in koşar."))
    assert unsupnlp.project(pairs, spans=True)[-1]["tagged_target"] == "<b>Al'in</b> koşar."


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([[1, 9]], "<data>:1: the span from 1 to 9 is not within the source"),
        ([[2, 1]], "not within"),
        ([{"begin": 0}], "is like neither"),
        ({"start": 0, "end": 1}, "not a list"),
        ([{"start": 0, "end": 1, "text": "b"}], "code points 0 to 1 of the source are 'a'"),
        ([[0, 1]] * 1001, "limit of 1,000"),
    ],
)
def test_wrong_spans(spans, message):
    with pytest.raises(InputError, match=message):
        carried("a b", "x", "", spans=spans)


def test_wrong_links_and_options():
    for links, message in [([], "ends after 0"), (["", ""], "for 2 pairs"), (["0-1"], "outside")]:
        with pytest.raises(InputError, match=message):
            unsupnlp.project([("a", "x.")], spans=True, links=links)
    assert unsupnlp.project([("a", "x.")], spans=True, links=["0-1"], tokenize=True)
    for options in ({}, {"spans": True, "source": "a"}, {"source": "a", "aligner": MODEL}):
        with pytest.raises(OptionError, match="spans"):
            unsupnlp.project([("a", "x")], **options)


def test_a_kept_aligner_answers_line_by_line():
    with spawn("project", "--spans", "--aligner", MODEL) as process:
        process.stdin.write("The <b>river</b>.\tLa rivière.\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == "La <b>rivière</b>.\n"


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ('<bpt id="1">&lt;b&gt;</bpt>', '<ept id="1">&lt;/b&gt;</ept>'),
        ('<bpt i="1" x="2">{\\b </bpt>', '<ept i="1">}</ept>'),
        ('<bx id="1" rid="7"/>', '<ex id="2" rid="7"/>'),
        ('<sc id="1"/>', '<ec startRef="1"/>'),
        ('<ph id="1">', "</ph>"),
    ],
)
def test_the_two_ends_of_an_xliff_pair_stay_around_their_words(opening, closing):
    result = carried(f"a {opening}b{closing} c", "x y z", "0-2 1-1 2-0")
    assert result["tagged_target"] == f"x {opening}y{closing} z"


@pytest.mark.parametrize("code", ['<ph id="1">&lt;br/&gt;</ph>', "<ph>{0}</ph>", '<ex id="1"/>'])
def test_a_placeholder_keeps_its_code(code):
    assert carried(f"a {code}b", "x y", "0-0 1-1")["tagged_target"] == f"x {code}y"


@pytest.mark.parametrize(
    ("name", "written"),
    [("Malinova", "马利诺娃"), ("Tomas Lind", "托马斯·林德"), ("Karina", "カリーナ")],
)
def test_a_name_goes_to_the_syllables_that_sound_like_it(name, written):
    result = carried(f"we met <b>{name}</b> today", f"我们 今天 见了{written}。", "0-0")
    assert result["tagged_target"] == f"我们 今天 见了<b>{written}</b>。"
