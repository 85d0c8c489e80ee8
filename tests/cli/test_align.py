import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BITEXT, SAVED, json_lines, run, spawn, write

MODEL = "--load", SAVED / "aligner-1.npz"


@pytest.mark.parametrize("options", [[], ["--init", "model3"], ["--init", "random", "--textbook"]])
def test_threads_and_loading_change_no_byte(options, tmp_path):
    text = write(tmp_path, "text", BITEXT.read_text() * 30)
    one, three = (
        run("align", text, *options, "--threads", n, "--save", tmp_path / str(n)).stdout
        for n in (1, 3)
    )
    assert one == three == run("align", text, "--load", tmp_path / "1").stdout
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_the_three_layouts_give_the_same_links(tmp_path):
    pairs = [line.split(" ||| ") for line in BITEXT.read_text().splitlines()]
    pairs[2:2] = [["", ""], ["a\xa0b", ""], ["", "c"]]
    bars = run("align", input="".join(f"{a} |||  {b} \r\n" for a, b in pairs))
    assert bars.stdout.splitlines()[2:5] == [""] * 3
    assert len(bars.stdout.splitlines()) == len(pairs)
    assert "empty side, which have no links: 3" in bars.stderr
    assert run("align", input="".join(f"{a}\t{b}\n" for a, b in pairs)).stdout == bars.stdout
    files = [write(tmp_path, str(s), "".join(f"{pair[s]}\n" for pair in pairs)) for s in (0, 1)]
    assert run("align", *files).stdout == bars.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a ||| b\n\nc d\n", "<stdin>:3: a pair needs one ` ||| `"),
        (
            "a ||| b ||| c\n",
            "<stdin>:1: a pair needs one ` ||| ` between its sides, and this has 2",
        ),
        ("a\tb\nc\td\te\n", "<stdin>:2: a pair needs one tab"),
        ("", "nothing to learn from"),
    ],
)
def test_bad_bitext(text, message):
    assert message in run("align", input=text, status=1).stderr


@pytest.mark.parametrize(
    ("name", "head", "row", "copies", "options"),
    [
        ("a.tsv", "id\tpair\n\n", "1\t{}\n", 2, []),
        ("a.csv", "id,pair\n", '"1\n2",{}\n', 2, MODEL),
        ("a.jsonl", "", '{{"pair": "{}"}}\n\n', 1200, []),  # which is more than one block
    ],
)
def test_a_row_that_is_no_pair_is_named_by_its_line(name, head, row, copies, options, tmp_path):
    before = head + row.format(f"{'a' * 500} ||| {'b' * 500}") * copies
    file = write(tmp_path, name, before + row.format("c d"))
    line = before.count("\n") + 1
    message = run("align", file, "--field", "pair", *options, status=1).stderr
    assert f"{name}:{line}: a pair needs one" in message


def test_files_of_unequal_length(tmp_path):
    files = write(tmp_path, "a", "x\n" * 5), write(tmp_path, "b", "y\n" * 2)
    assert re.search("a has 5 lines and .*b has 2", run("align", *files, status=1).stderr)


def test_it_serves_as_a_coprocess():
    with spawn("align", *MODEL, "--threads", 2) as process:
        for line, answer in [
            (b"Tom ||| Tom\n", b"0-0\n"),
            (b"\n", b"\n"),
            (b". ||| .\n", b"0-0\n"),
        ]:
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == answer


def test_other_outputs(tmp_path):
    text = "The river ||| La rivière\n\n"
    output = {
        to: run("align", *MODEL, "--to", to, input=text).stdout for to in ("giza", "naacl", "jsonl")
    }
    header, target, source = output["giza"].splitlines()[:3]
    assert header.startswith(
        "# Sentence pair (1) source length 2 target length 2 alignment score : "
    )
    assert 0 < float(header.split()[-1]) < 1
    assert (target, source) == ("La rivière", "NULL ({ }) The ({ 1 }) river ({ 2 })")
    assert [line[:7] for line in output["naacl"].splitlines()] == ["1 1 1 S", "1 2 2 S"]
    first, second = map(json.loads, output["jsonl"].splitlines())
    assert (first["links"], second["links"]) == ([[0, 0], [1, 1]], [])
    assert all(0.5 < posterior <= 1 for posterior in first["posteriors"])


def test_scores_find_a_wrong_pair_and_the_lexicon_keeps_spellings(tmp_path):
    text = (
        BITEXT.read_text() + "The dog follows the horse . ||| Elle ouvre la lettre dans la rue .\n"
    )
    run("align", "--scores", tmp_path / "s", "--lexicon", tmp_path / "l", input=text)
    scores = [
        sum(map(float, line.split("\t"))) for line in (tmp_path / "s").read_text().splitlines()
    ]
    assert min(scores) == scores[-1]
    rows = [line.split(" ") for line in (tmp_path / "l").read_text().splitlines()]
    table = {(source, target): float(probability) for target, source, probability in rows}
    assert table["Tom", "Tom"] > 0.9
    assert table["The", "le"] == table["the", "le"] != table["the", "Le"]
    assert sum(p for (source, _), p in table.items() if source == "the") == pytest.approx(
        1, abs=0.02
    )


def test_gold_scores_the_trace(tmp_path):
    gold = write(tmp_path, "gold", "0-0 1-1 2?2 2?3 3-4 4-5 5-6 6-7\n0-0 1-1 2-2 0-5\n")
    links = run("align", BITEXT, "--gold", gold, "--trace", tmp_path / "t").stdout
    scores = json.loads(run("score", "links", gold, "-", "--json", input=links).stdout)
    assert 0 < json_lines(tmp_path / "t")[-1]["score"] == scores["aer"]
    outside = write(tmp_path, "outside", "0-0\n0-60\n")
    later = "score", "links", write(tmp_path, "first", "0-0\n"), outside, "--bitext", BITEXT
    assert "outside:2: the link" in run(*later, status=1).stderr
    assert "outside:2: the link" in run("align", BITEXT, "--gold", outside, status=1).stderr
    assert (
        "outside its pair"
        in run("score", "links", gold, outside, "--bitext", BITEXT, status=1).stderr
    )


@pytest.mark.parametrize(
    "gold",
    [
        "0-0 1?1 2-2\n\n0-1\n",
        "0-0 1p1 2-2\n\n0-1",
        "0003 1 2\n1 1 1 S\n1 2 2 P\n\n1 3 3 S 0.9\n1 4 0 S\n",
    ],
)
def test_gold_in_each_format_gives_the_scores_worked_by_hand(gold, tmp_path):
    arguments = "score", "links", write(tmp_path, "gold", gold), "-", "--json"
    scores = json.loads(run(*arguments, input="0-0 1-1\n3-3\n0-1\n9-9\n").stdout)
    expected = {"aer": 100 * 2 / 7, "precision": 75, "recall": 200 / 3, "f1": 1200 / 17}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert "ends after 1 lines" in run(*arguments, input="0-0\n", status=1).stderr


@given(
    st.lists(st.sets(st.tuples(st.integers(0, 999), st.integers(0, 999)), max_size=4), max_size=4)
)
def test_links_survive_reading_and_writing(tmp_path_factory, pairs):
    text = "".join(" ".join(f"{i}-{j}" for i, j in sorted(links)) + "\n" for links in pairs)
    path = write(tmp_path_factory.getbasetemp(), "links", text)
    assert run("symmetrize", path, "-", input=text).stdout == text


def test_show():
    model = MODEL[1]
    assert "rivière" in run("show", model, "--word", "River").stdout.splitlines()[1]
    grid = run("show", model, "--pair", "The river ||| La rivière").stdout
    assert grid == "██·  The\n· ██ river\n│ └ rivière\n└ La\n"
    assert "An aligner: model4" in run("show", model).stdout
    assert "kind is aligner" in run("tag", *MODEL, status=1).stderr


def test_training_on_a_pipe_aligns_as_on_a_file(tmp_path):
    gold = write(tmp_path, "gold", "0-0 1-1\n0-0 1-1\n")
    expected = run("align", BITEXT).stdout
    for options in ([], ["--gold", gold]):
        assert run("align", "-", *options, input=BITEXT.read_text()).stdout == expected
