"""A wrong model or wrong data is refused with its place and its cause, and compiles nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, run, write

from unsupnlp import InputError, OptionError, Posterior

LDA = ROOT / "examples" / "models" / "lda.hier"
GAUSSIANS = LDA.with_name("gaussians.hier")


def emit(text, **given):
    return Posterior.emit(text.replace(" in ", " \\in ").split("; "), set=given)


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("x ~ Nor(0, 1", {}, "1:13: the line ends where `)` or `,` should come"),
        ("x = Nor(0, 1)", {}, "1:3: '=' has no meaning here"),
        ('x ~ Nor(0, system("ls"))', {}, "1:19: '\"' has no meaning here"),
        ("x ~ Nor(0, abort(1))", {}, "1:12: there is no function abort"),
        ("x ~ Cauchy(0, 1)", {}, "1:5: there is no distribution Cauchy"),
        ("x ~ Gam(1)", {}, "1:5: write it as Gam(shape, rate)"),
        (f"x ~ Nor({'-' * 500}y, 1)", {}, "nested too deeply"),
        ("x_{n} ~ Nor(0, 1)", {}, "1:4: n has no range"),
        ("x ~ Nor(0, 1), n in [1,3]", {}, "1:16: n is not an index of x"),
        (
            "x_n ~ Nor(0, 1), n in [1,3]",
            {},
            "1:18: n is not an index of x_n; an index needs braces",
        ),
        ("θ ~ Beta(1, 1)", {}, "1:1: 'θ' has no meaning here; the letters of a name are A to Z"),
        ("x_{n,d} ~ Poi(1), d in [1,2], n in [1,N_{d}]", {}, "1:44: the range of n can use only"),
        ("x ~ Poi(1); x ~ Poi(2)", {}, "2:1: x is drawn at line 1 already"),
        ("x_{1} ~ Poi(1); x_{n} ~ Poi(2), n in [3,5]", {}, "1:4: line 2 starts at 3"),
        ("x ~ Nor(y, 1); y ~ Nor(x, 1)", {}, "1:9: x would depend on itself through y"),
        ("x_{n} ~ Nor(x_{n+1}, 1), n in [1,3]", {}, "1:13: x would depend on itself"),
        ("p ~ Beta(1, 1); z ~ Mult(p)", {}, "2:10: p is one number, and a vector is needed"),
        ("p ~ DirSym(1, 2); z ~ Bern(p)", {}, "2:10: p is a vector, and one number is needed"),
        ("m ~ Nor(0, 1); x ~ Nor(m_{1}, 1)", {}, "2:9: m needs 0 indices here, and has 1"),
        ("m ~ Nor(0, 1); x ~ Nor(c_{m}, 1)", {}, "2:12: an index or a size must be a whole"),
        ("k ~ Poi(1); x ~ Nor(c_{k+1}, 1)", {"c": [1, 2]}, "2:"),
        ("k ~ Poi(1); x_{n} ~ Poi(c), n in [1,k]", {"c": 1}, "2:26: k is a size"),
        ("m ~ Nor(0, 1); x ~ Poi(c * m)", {"c": 1}, "2:9: the rate of Poi must be at least 0"),
        ("m ~ Nor(0, 1); x ~ Nor(c / m, 1)", {"c": 1}, "2:9: the mean of Nor must be a finite"),
        ("g ~ Gam(1, 1); x ~ Bern(c * g)", {"c": 1}, "must be from 0 to 1, and c*g may not be"),
        ("x_{n} ~ Nor(0, v_{n}), n in [1,2]", {"v": [1, 0]}, "and v_{n} is 0 where n = 2"),
        ("z ~ MultSym(3); x ~ Nor(c_{z+1}, 1)", {"c": [1, 2, 3]}, "2:9: z+1 may be 4, but"),
        ("z ~ Bern(0.5); x ~ Nor(c_{z}, 1)", {"c": [1, 2]}, "2:9: z may be 0, but"),
        ("x_{n} ~ Nor(c_{g_{n}}, 1), n in [1,2]", {"c": [1], "g": [1, 2]}, "is 2 where n = 2"),
        ("x_{n} ~ Nor(c_{n}, 1), n in [1,N]", {"c": [1, 2], "N": 1}, "c makes N 2, and `set`"),
        ("x ~ Nor(c_{K*K*K-K*K*K+1}, 1)", {"c": [1], "K": 2**30}, "K*K may pass the limit"),
        ("g_{k} ~ Gam(1, 1), k in [1,K]; z ~ Mult(g)", {"K": 0}, "2:10: g is an empty vector"),
        ("p ~ DirSym(1, 2); z ~ Mult(p)", {"z": 3}, "z is 3, and must be from 1 to 2"),
        ("p ~ DirSym(1, 2); z ~ Mult(p)", {"z": 0}, "since categories count from 1"),
        ("p ~ DirSym(1, 2); z ~ Mult(p)", {"p": [0.5, 0.6]}, "p sums to 1.1"),
        ("p ~ DirSym(1, 2); z ~ Mult(p)", {"p": [0.5, 0.3, 0.2]}, "p has 3 items, and needs 2"),
        ("r ~ Gam(1, 1); k ~ Poi(r)", {"k": 1.5}, "k is 1.5, and must be a whole number"),
        ("r ~ Gam(a, b); k ~ Poi(r)", {"k": 1}, "1:9: a has no value (nor has b)"),
        ("k ~ Poi(1)", {"k": 1}, "there is nothing to sample"),
        ("x_{i,j} ~ Poi(1), i in [1,N], j in [1,N]", {"N": 10**6}, "limit of 200,000,000"),
    ],
)
def test_a_model_is_refused(text, given, message):
    with pytest.raises(InputError) as error:
        emit(text, **given)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "x.csv: it has no numbers"),
        ("1\n2\n3 apples\n", "x.csv:3: x needs numbers, and 'apples' is none"),
        ("1O\n2\n", "x.csv:1: x needs numbers"),
        ("1,5\n2,5\n", "x has one index, and this has several columns; --field"),
        ("1\n1e999\n", "x.csv, item 2: x is inf"),
    ],
)
def test_a_table_is_refused(content, message, tmp_path):
    data = f"--data=x={write(tmp_path, 'x.csv', content)}"
    assert message in run("sample", GAUSSIANS, data, "--set=K=2", status=1).stderr


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--set K=100000000", 1, "past the limit of 20,000,000"),
        ("--set K=2000000", 1, "past the limit of 1,000,000"),
        ("--set K=500000 --sampler uncollapsed", 1, "past the limit of 200,000,000"),
        ("--set K=2 --set V=5", 1, "word number"),
        ("--set K=2 --set D=5", 1, "w makes D 65, and --set makes it 5"),
        ("--set K=2.5", 1, "K is 2.5, and must be a whole number"),
        ("--set K=0", 1, "lda.hier:"),
        ("--set K=two", 2, "'two' is not a number"),
        ("--set K", 2, "is not NAME=VALUE"),
        ("--set K=2 --set Q=1", 2, "--set: the model has no Q"),
        ("--set K=2 --keep w", 2, "w is given, and not sampled"),
        ("--set K=2 --iterations 3 --thin 4", 2, "no sweep would be kept"),
        ("--set K=2 --schedule burn-in:3", 2, "must end in the stage sample"),
        ("--set K=2 --draws d --iterations 1000000000", 1, "raise --thin"),
        (f"--set K=2 -o {LDA}", 2, "are the same file"),
    ],
)
def test_options_are_refused(options, status, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = f"--data=w={ROOT / 'corpora' / 'prose.txt'}"
    assert message in run("sample", LDA, data, *options.split(), status=status).stderr


PIECES = [*"{}[](),+-*/^~_01 nkdKV\n", "_{n}", "-1", "z", "a", "theta", "Dir", "Bern", "Poi", "Nor"]


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.integers(150, 500), st.integers(0, 4), st.sampled_from(PIECES)), max_size=2
    )
)
def test_a_changed_model_gives_code_or_an_error(changes):
    text = LDA.read_text()
    for start, length, piece in changes:
        text = text[:start] + piece + text[start + length :]
    try:
        result = Posterior.emit(text.splitlines(), set={"w": [[1, 2], [2]], "K": 2})
    except (InputError, OptionError) as error:
        result = str(error)
    assert any(each in result for each in ("struct Model", "<model>:", "`set`"))
