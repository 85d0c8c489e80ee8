"""`sample` as its user meets it: data, output, chains, checkpoints and the cache."""

import inspect
import json
import os
import shutil
import signal
import time

import numpy as np
import pytest
from support import ROOT, SAMPLE, SAVED, conllu, json_lines, run, spawn, write

import unsupnlp
from unsupnlp import Posterior
from unsupnlp.cli import main
from unsupnlp.compiler import machine

MODELS = ROOT / "examples" / "models"
LDA = [MODELS / "lda.hier", f"--data=w={SAMPLE}", "--set=K=3"]
COIN = "p ~ Beta(1, 1)\nx_{n} ~ Bern(p), n \\in [1,N]\n"


def means(*arguments, **more):
    return json.loads(run("sample", *arguments, "--iterations=4", **more).stdout)


def test_the_command_is_one_call(tmp_path):
    printed = means(*LDA, "--seed=1", "--save", tmp_path / "command")
    lines = iter(SAMPLE.read_text().splitlines())
    options = {"set": {"K": 3}, "iterations": 4, "seed": 1, "save": tmp_path / "library"}
    posterior = Posterior.train(LDA[0], {"w": lines}, **options)
    assert (tmp_path / "command").read_bytes() == (tmp_path / "library").read_bytes()
    assert list(printed) == ["a", "b", "phi", "theta"]
    assert printed["phi"][2] == dict(
        zip(posterior.words["V"], posterior.means["phi"][2], strict=True)
    )
    assert np.allclose(posterior.means["phi"].sum(axis=1), 1)
    assert (unsupnlp.load(tmp_path / "command").means["theta"] == printed["theta"]).all()
    flags = {each.name for each in main.commands["sample"].params} - {"emit", "quiet"}
    assert flags == inspect.signature(Posterior.train).parameters.keys()


def test_a_text_may_come_from_stdin():
    assert means(LDA[0], "--data=w=-", "--set=K=3", input=SAMPLE.read_text()) == means(*LDA)


def test_the_saved_posterior_opens_whole():
    """It is of p ~ DirSym(1, V), with the words a, b and b."""
    posterior = unsupnlp.load(SAVED / "posterior-1.npz")
    assert (posterior.words, posterior.draws["p"].shape) == ({"V": ["b", "a"]}, (2, 4, 2))
    assert posterior.means["p"] == pytest.approx([3 / 5, 2 / 5])


def test_stderr_has_each_choice():
    said = run("sample", *LDA, "--emit=c").stderr
    assert "a: slice sampling\nb: slice sampling\nphi: integrated out\n" in said
    assert "phi: conjugate" in run("sample", *LDA, "--emit=c", "--sampler=uncollapsed").stderr


def test_the_code_has_nothing_of_the_data_or_the_comments(tmp_path):
    model = write(tmp_path, "odd */.hier".replace("/", ""), f"# */ exit(1);\n{LDA[0].read_text()}")
    other = f"--data=w={write(tmp_path, 'text', 'exit(1); */ words')}"
    code = run("sample", *LDA, "--emit=c").stdout
    assert code == run("sample", model, other, "--set=K=70", "--emit=c").stdout


def test_threads_and_the_size_of_calls_change_no_byte(monkeypatch, tmp_path):
    expected = means(*LDA, "--chains=3", "--threads=1")
    monkeypatch.setattr(machine, "_SECONDS_PER_CALL", 0)
    assert means(*LDA, "--chains=3", "--threads=3", "--draws", tmp_path / "draws") == expected


def test_an_interrupted_run_goes_on_to_the_same_bytes(tmp_path):
    arguments = ["sample", *LDA, "--burn-in=0", "--iterations=600", "--keep=a", "--keep=theta"]
    expected = run(*arguments, "--save", tmp_path / "unbroken").stdout
    files = ["--checkpoint", tmp_path / "state", "--trace", tmp_path / "trace"]
    with spawn(*arguments, *files) as process:
        while not (tmp_path / "state").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    result = run(*arguments, *files, "--save", tmp_path / "resumed")
    assert ("going on after" in result.stderr, result.stdout) == (True, expected)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert len(json_lines(tmp_path / "trace")) == 600
    assert "differs in data" in run(*arguments, *files, "--set=V=2000", status=1).stderr


def test_chains_that_number_components_differently_are_not_averaged(tmp_path):
    points = np.random.default_rng(0).normal([-5, 5], 1, (40, 2)).ravel()
    options = {"chains": 6, "iterations": 100, "thin": 2, "draws": tmp_path / "draws.npz"}
    posterior = Posterior.train(MODELS / "gaussians.hier", {"x": points}, set={"K": 2}, **options)
    draws = np.load(tmp_path / "draws.npz")
    assert {name: draws[name].shape for name in draws} == dict.fromkeys(
        ["pi", "mu", "tau"], (6, 50, 2)
    )
    assert draws["mu"].mean(axis=(0, 1)) == pytest.approx(posterior.means["mu"], abs=0.2)
    assert np.sort(posterior.means["mu"]) == pytest.approx([-5, 5], abs=0.5)
    assert max(posterior.r_hat, posterior.estimates["mu"].r_hat) < 1.1


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1\n1\n0\n1\n", []),
        ("\ufeffheads\r\n1\r\n1\r\n0\r\nNA\r\n1\r\n\r\n", []),
        ("1, 1, 0, 1", []),
        ('note;heads\n"a\nb";1\nc;1\nd;0\ne;1\n', ["--field=x=heads"]),
        ('{"h": 1}\n{"h": 1}\n{"h": 0}\n{"h": 1}\n', ["--field=x=h"]),
    ],
)
def test_a_table_of_numbers(content, options, tmp_path):
    model, table = write(tmp_path, "coin.hier", COIN), write(tmp_path, "table", content)
    found = json.loads(run("sample", model, f"--data=x={table}", *options).stdout)
    assert found["p"] == pytest.approx(4 / 6, abs=0.02)


def test_naive_bayes_labels_what_has_no_label(tmp_path):
    rows = ["sea life,fish swim fish", "farm,cow hay cow", ",swim fish fish", "farm,", ",hay cow"]
    table = write(tmp_path, "table.csv", "\n".join(["label,text", *rows]))
    data = [f"--data=z={table}", f"--data=w={table}", "--field=z=label", "--field=w=text"]
    z = json.loads(run("sample", MODELS / "multinomials.hier", *data, "--set=b=0.1").stdout)["z"]
    assert [max(each, key=each.get) for each in z] == [
        "sea life",
        "farm",
        "sea life",
        "farm",
        "farm",
    ]
    assert z[0] == {"farm": 0, "sea life": 1}


def test_an_hmm_takes_its_tags_from_a_column(tmp_path):
    path = write(tmp_path, "x.conllu", conllu("the/DET dog/NOUN", "dogs/NOUN", "a/DET dog/NOUN"))
    data = [f"--data=w={path}", f"--data=t={path}", "--field=t=UPOS", "--sentences"]
    text = (MODELS / "hmm.hier").read_text()
    move = means(write(tmp_path, "m", text), *data, "--set=a=1")["move"]
    assert move["<no word 0>"] == pytest.approx({"DET": 3 / 5, "NOUN": 2 / 5})
    assert move["DET"] == pytest.approx({"DET": 1 / 4, "NOUN": 3 / 4})
    without_row_0 = write(tmp_path, "m", text.replace("[0,K]", "[1,K]"))
    assert means(without_row_0, *data, "--set=a=1")["move"] == {k: move[k] for k in ("NOUN", "DET")}


def test_two_texts_of_one_size_share_their_words():
    lines = ["p ~ DirSym(1, V)", "u_{n} ~ Mult(p), n \\in [1,N]", "v_{m} ~ Mult(p), m \\in [1,M]"]
    posterior = Posterior.train(lines, {"u": ["a", "b", "b"], "v": ["c", "a", "a"]}, iterations=1)
    assert dict(zip(posterior.words["V"], posterior.means["p"] * 9, strict=True)) == pytest.approx(
        {"a": 4, "b": 3, "c": 2}
    )


def test_a_bitext_with_an_empty_side_keeps_its_rows():
    pairs = [("a b", "x y z"), ("", "x"), ("a", "x")]
    lines = (MODELS / "model1.hier").read_text().replace("0.001", "0.3").splitlines()
    a = Posterior.train(lines, {"e,f": pairs}, keep="a", iterations=2).means["a"]
    assert [[len(each) for each in row] for row in a] == [[3, 3, 3], [], [2]]


def test_impossible_data_is_an_error():
    with pytest.raises(unsupnlp.InputError, match="the data may be impossible"):
        Posterior.train(["z ~ Bern(0)", "y ~ Poi(z)"], set={"y": 1}, iterations=2)


def test_the_cache_is_private_and_serves_any_size(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    arguments = "sample", write(tmp_path, "coin.hier", COIN), "--iterations=1"
    said = [run(*arguments, f"--set=x={x}").stderr for x in ("1,0", "0,1,1")]
    assert ["compiling" in each for each in said] == [True, False]
    folder = tmp_path / "unsupnlp" / "samplers"
    assert (folder.stat().st_mode & 0o777, len(os.listdir(folder))) == (0o700, 1)
    monkeypatch.setenv("CC", "false")
    assert "could not compile" in run(*arguments, "--set=N=1", status=1).stderr
    assert len(os.listdir(folder)) == 1
    folder.chmod(0o777)
    assert "others can write" in run(*arguments, "--set=N=1", status=1).stderr
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "needs a C compiler" in run(*arguments, "--set=N=1", status=1).stderr
    assert "update_x" in run(*arguments, "--emit=c").stdout


@pytest.mark.parametrize("compiler", ["clang", "clang-14"])
def test_clang_builds_the_same_sampler(compiler, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    expected = means(*LDA)
    monkeypatch.setenv("CC", compiler)
    assert means(*LDA) == expected


def test_words_stay_text_in_the_report(tmp_path):
    posterior = Posterior.train(LDA[0], {"w": [["<b>", "x"], ["<b>"]]}, set={"K": 2}, iterations=4)
    assert "&lt;b&gt;" in posterior.report()
    assert "<b>" not in posterior.report()
    assert any(line.split()[1:2] == ["<b>"] for line in posterior.describe())
