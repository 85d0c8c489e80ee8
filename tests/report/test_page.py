import json
from html.parser import HTMLParser

import numpy as np
import pytest
from support import BITEXT, SAMPLE, SAVED, TREES, json_lines, run, write

from unsupnlp.alignment import saved
from unsupnlp.alignment.drawing import mean_posteriors
from unsupnlp.report import trees

HOSTILE = ["<script>alert``</script>", '"><img/src=x>', "&amp;", "</svg></style><!--"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, name, kind):
        return [own for found, own in self.elements if (found, own.get("class")) == (name, kind)]


def hostile_input(command):
    line = " ".join(HOSTILE)
    if command == "grammar":
        leaves = " ".join(f"({word} {word})" for word in HOSTILE)
        return f"(ROOT ({HOSTILE[0]} {leaves}))\n" * 9 + TREES.read_text()
    if command == "align":
        return f"{line} ||| {line}\n" * 9 + BITEXT.read_text()
    return f"{line}\n" * 9 + SAMPLE.read_text()


@pytest.mark.parametrize(
    "command", ["tag", "cluster", "align", "grammar", "depparse", "topics", "lm"]
)
def test_words_stay_text_and_nothing_is_fetched(command, tmp_path):
    text, model = write(tmp_path, "text", hostile_input(command)), tmp_path / "<b>.npz"
    run(command, text, "--save", model, "--trace", tmp_path / "trace", "--iterations", 2)
    assert not run(
        "show", model, text, "--trace", tmp_path / "trace", "--html", tmp_path / "page"
    ).stdout
    page = Page(tmp_path / "page")
    assert all(word in "".join(page.texts) for word in [*HOSTILE, "<b>.npz"])
    assert not {"script", "img", "link"} & {name for name, _ in page.elements}
    assert not any({"src", "href"} & set(own) for _, own in page.elements)
    assert {record["stage"] for record in json_lines(tmp_path / "trace")} <= set(page.texts)


def test_the_curve_has_a_line_for_each_chain_and_stage(tmp_path):
    lines = [
        json.dumps({"chain": c, "stage": s, "iteration": n, "log_likelihood": n * n, "seconds": 1})
        for s in "aba"
        for n in (1, 2, 3)
        for c in (1, 2)
    ]
    trace = write(tmp_path, "trace", "\n".join(lines))
    run("show", SAVED / "clustering-1.npz", "--trace", trace, "--html", tmp_path / "page")
    curves = Page(tmp_path / "page").all("polyline", "curve")
    assert len(curves) == 2 * (3 * 2)  # in the chart, and in the table
    heights = [float(point.split(",")[1]) for point in curves[0]["points"].split()]
    assert (heights[0] - heights[1]) / (heights[0] - heights[2]) == pytest.approx(3 / 8, abs=0.01)


def test_links_are_shaded_by_their_posteriors(tmp_path):
    pair, model = (["the", "old", "river"], ["la", "rivière"]), SAVED / "aligner-1.npz"
    text = write(tmp_path, "pair", " ||| ".join(map(" ".join, pair)))
    run("show", model, text, "--html", tmp_path / "page")
    posteriors, page = mean_posteriors(saved.load(model), pair), Page(tmp_path / "page")
    shades = [float(cell["fill-opacity"]) for cell in page.all("rect", "mark")]
    np.testing.assert_allclose(shades, posteriors[posteriors >= 0.02], atol=1e-3)
    assert len(page.all("rect", "chosen")) == (posteriors > 0.5).sum() > 0


def test_a_phrase_stands_over_the_middle_of_its_children():
    figure = trees.phrases(["a", "b", "c"], ["A", "B", "C"], [("X", 1, 3), ("Y", 0, 3)])
    x, y = ({node.text: float(node.get(axis)) for node in figure.iter("text")} for axis in "xy")
    assert (x["X"], x["Y"]) == ((x["b"] + x["c"]) / 2, (x["a"] + x["X"]) / 2)
    assert y["ROOT"] < y["Y"] < y["X"] < y["B"] < y["b"]


@pytest.mark.parametrize("line", ["{", "[]", '{"stage": 1}', '{"stage": "a", "iteration": "x"}'])
def test_what_is_not_a_trace_is_refused(line, tmp_path):
    files = "--trace", write(tmp_path, "trace", f"\n{line}\n"), "--html", tmp_path / "page"
    assert "trace:2: this is not" in run("show", SAVED / "tagger-1.npz", *files, status=1).stderr
    assert not (tmp_path / "page").exists()
