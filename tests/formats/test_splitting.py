"""Where words and sentences end, in text as people have it."""

import random
import re
import select
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses.corpus import NonbreakingPrefixes
from support import SAMPLE, TREES, run, spawn, write

import unsupnlp
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.splitting import KnownWords, rawness
from unsupnlp.formats.splitting.abbreviations import moses_lists

PROSE = "At dawn, the mill was quiet. Nobody came, so we left.\n"
SPLIT = ["At dawn , the mill was quiet .", "Nobody came , so we left ."]


def split(text, *options):
    return run("convert", "-", "--to", "text", *options, input=text).stdout.splitlines()


def words_of(model, text, **options):
    return [" ".join(each.words) for each in model.annotate(text, **options) if each.words]


def test_prose_is_found_after_any_number_of_blank_lines():
    assert split("\n" * 30_000 + PROSE) == [""] * 30_000 + SPLIT


@pytest.mark.parametrize(
    "text",
    ["วันนี้อากาศดีมากเราไปตลาด", "今天天气很好我们一起去市场买菜", "ខ្ញុំចង់ទៅផ្សារនៅថ្ងៃនេះ"],
)
def test_an_unspaced_script_with_no_marks_is_split(text):
    (words,) = split(text)
    assert [words] == split(text, "--tokenize")
    assert len(words.split()) > 3
    assert split(words) == [words]


def test_raw_lines_after_tokenised_ones_are_split_and_named():
    result = run("convert", "-", "--to", "text", input="the U.S. mill , it ran .\n" * 500 + PROSE)
    assert result.stdout.splitlines() == ["the U.S. mill , it ran ."] * 500 + SPLIT
    assert ":501: splitting this line" in result.stderr


def test_no_tokenize_keeps_every_token():
    assert split(PROSE, "--no-tokenize") == [PROSE.strip()]


@pytest.mark.parametrize(
    "expected",
    [
        ["Prof. Adeyemi saw Mrs. Berg and J. K. Lin , too .", "They left ."],
        ["Read http://example.com/b.html?y=2 , or ask bo.li@example.net .", "Thanks ."],
        ["Sie kam z.B. zu Dr. Roth , oder nicht ?", "Ja ."],
        ["Al Ray Jr. left Acme Inc. for Mt. Hood , alone .", "It snowed ."],
        ["It cost 3.50 , see Fig. 2 for more .", "12 people came ."],
    ],
)
def test_a_short_text_has_the_common_abbreviations(expected):
    raw = " ".join(expected).replace(" ,", ",").replace(" .", ".").replace(" ?", "?")
    assert split(raw, "--tokenize") == expected


def invented(sentences):
    """Prose in no language, in which `Owa.` stands before each name."""
    pick = random.Random(0).choice
    words = ["tamu", "likore", "senna", "obu", "rakai", "mele", "nuvo", "disan"]
    starts, names = [word.title() for word in words[:3]], ["Pelu", "Gardi", "Zomo", "Ikke"]
    return [
        f"{pick(starts)} {pick(words)}, Owa. {pick(names)} {pick(words)} {pick(words)}."
        for _ in range(sentences)
    ]


def test_abbreviations_are_learned_and_kept_by_a_model(tmp_path):
    sentences = invented(60)
    assert len(split(sentences[0])) == 2
    path = write(tmp_path, "story.txt", " ".join(sentences))
    assert len(unsupnlp.read(path)) == 60
    unsupnlp.Tagger.train(path, tags=3, schedule="classes:1").save(tmp_path / "tagger.npz")
    new = write(tmp_path, "new.txt", "Obu Owa. Hadu mele")
    assert words_of(unsupnlp.load(tmp_path / "tagger.npz"), new) == ["Obu Owa. Hadu mele"]


def test_word_characters_stay_in_words_and_in_the_model(tmp_path):
    text, expected = "Ma'a 'ena ka-ka, ne' - sa.\n", ["Ma'a 'ena ka-ka , ne' - sa ."]
    assert split(text, "--word-characters", "'-") == expected
    assert split(text) != expected
    path = write(tmp_path, "text.txt", text)
    model = unsupnlp.Tagger.train(path, tags=2, word_characters="'-", schedule="classes:1")
    assert words_of(model, path) == expected


@pytest.fixture(scope="module")
def treebank_tagger():
    lines = [
        "I do n't know Ann 's dog , and he ca n't .",
        "Mr. Lund is a well - known man .",
        "She did n't see the U.S. team .",
    ]
    return unsupnlp.Tagger.train(lines * 3, tags=3, schedule="classes:1")


def test_raw_text_becomes_the_models_own_words(treebank_tagger, tmp_path):
    path = write(tmp_path, "raw.txt", "I don't know Bob's well-known team, and she can't.\n")
    expected = "I do n't know Bob 's well - known team , and she ca n't ."
    assert words_of(treebank_tagger, path) == [expected]


@pytest.mark.parametrize("is_prose", [False, True])
def test_a_model_splits_a_line_alike_whatever_is_around_it(treebank_tagger, is_prose, tmp_path):
    prose = unsupnlp.Tagger.train([PROSE], tags=2, schedule="classes:1")
    model, line = prose if is_prose else treebank_tagger, "Mr. Hale is a well-known man\n"
    (alone,) = words_of(model, write(tmp_path, "alone.txt", line))
    assert alone.startswith("Mr. Hale")
    for before in (PROSE * 200, "it ran , and fell .\n" * 200):
        assert words_of(model, write(tmp_path, "after.txt", before + line))[-1] == alone


def test_keep_lines_gives_a_tree_for_each_line(tmp_path):
    run("grammar", TREES, "--schedule", "split:1", "--save", tmp_path / "grammar.npz")
    command = ["parse", "-", "--load", tmp_path / "grammar.npz"]
    assert run(*command, input=PROSE * 5).stdout.count("\n") == 10
    trees = run(*command, "--keep-lines", input=PROSE * 5).stdout.splitlines()
    assert len(trees) == 5
    assert " quiet)" in trees[0]


def test_a_coprocess_answers_each_raw_line(treebank_tagger, tmp_path):
    treebank_tagger.save(tmp_path / "tagger.npz")
    with spawn("tag", "-", "--load", tmp_path / "tagger.npz", "--keep-lines") as process:
        for line in ("Mr. Hale didn't know, did he\n", "It ran. It fell.\n"):
            process.stdin.write(line.encode())
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 60)[0]
            answer = b"".join(iter(process.stdout.readline, b"\n")).decode()
            assert f"# text = {line}" in answer
        process.stdin.close()


def test_headlines_are_not_joined_but_wrapped_lines_are():
    pick = random.Random(1).choice
    parts = ["Storm hits coast, again", "Mayor quits: council stunned", "Prices fall, at last"]
    headlines = [f"{pick(parts)} as {pick(parts).lower()}" for _ in range(120)]
    assert len(split("\n".join(headlines))) == 120
    assert split(textwrap.fill(PROSE.replace("\n", " ") * 40, 62)) == SPLIT * 40


@pytest.mark.parametrize("invisible", ["\u200b", "\ufeff", "\u2060", "\u200e", "\xad"])
def test_an_invisible_character_is_no_word(invisible):
    (line,) = split(f"One {invisible} two,{invisible} and {invisible}three.{invisible}")
    assert line.replace(invisible, "").split(" ") == ["One", "two", ",", "and", "three", "."]


@pytest.mark.parametrize(("text", "stop"), [("won’t", "won't"), ("won't", "WON’T")])
def test_a_stop_list_is_split_and_folded_as_the_text_is(text, stop):
    texts = [f"It {text} rain, e-mail says.", f"They {text} sail, e-mail says."] * 3
    model = unsupnlp.TopicModel.train(texts, topics=2, stop_words=[stop, "E-mail"], iterations=1)
    assert set(model.words) == {"it", "they", "rain", "sail", "says"}


def test_tokenised_text_is_left_alone():
    assert split(SAMPLE.read_text()) == SAMPLE.read_text().splitlines()


def test_long_lines_with_no_punctuation_are_tokenised():
    document = " ".join(["mr. lund", *["well-known mill"] * 100])
    assert split(f"{document}\n" * 3) == [document] * 3


def test_the_common_abbreviations_come_from_the_lists_that_sacremoses_gives():
    lists = NonbreakingPrefixes()
    assert moses_lists() == {
        name: set(lists.words(name)) for name in lists.available_langs.values()
    }


TOKENISED = 'I do n\'t know them , he said : " go " .\n'


@pytest.mark.parametrize("times", [1, 5, 40])
def test_a_raw_line_that_comes_again_teaches_no_abbreviation(times):
    found = split(TOKENISED * 200 + "Ann shut the lid. We saw a crate.\n" * times)
    assert found[200:] == ["Ann shut the lid .", "We saw a crate ."] * times


def test_a_tokenisers_odd_leftovers_do_not_make_lines_raw():
    odd = ["Tues.", "Bravo!", "the end of Henry IV.", "so sad D:", "- Lund, Ann", "Bob's"]
    lines = [TOKENISED.strip()] * 2000 + odd
    assert split("\n".join([*lines, "We went to Paris."])) == [*lines, "We went to Paris ."]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("I don't know", ["I do n't know"]),
        ('he said "go"', ['he said " go "']),
        ("I know them. He said", ["I know them .", "He said"]),
        ("he said . . . I know them.", ["he said . . .", "I know them ."]),
        ("I know O'Neil", ["I know O'Neil"]),
    ],
)
def test_a_models_words_show_that_a_line_is_raw(raw, expected, tmp_path):
    tagger = unsupnlp.Tagger.train([TOKENISED] * 3, tags=3, schedule="classes:1")
    assert words_of(tagger, write(tmp_path, "raw.txt", raw)) == expected


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("it rained. mrs. lund left. we sat.", ["it rained .", "mrs. lund left .", "we sat ."]),
        ("It was abt. ten, or so.", ["It was abt . ten , or so ."]),
        ("डॉ. राव आए। हम गए।", ["डॉ. राव आए ।", "हम गए ।"]),
        ("Проф. Орлов пришёл, да.", ["Проф. Орлов пришёл , да ."]),
        ("ང་འགྲོ། ཁོ་ཡོང་།", ["ང ་ འགྲོ །", "ཁོ ་ ཡོང ་ །"]),
        ("ང་ཁྲོམ་ལ་འགྲོ", ["ང ་ ཁྲོམ ་ ལ ་ འགྲོ"]),
        (
            "« Viens ! » dit-il. « Non. » Bon, soit.\nQuoi ? Rien !",
            ["« Viens ! » dit - il .", "« Non . »", "Bon , soit .", "Quoi ?", "Rien !"],
        ),
        (
            "See http://a.org/Io_(moon), or (http://a.org/Köln).",
            ["See http://a.org/Io_(moon) , or ( http://a.org/Köln ) ."],
        ),
    ],
)
def test_prose_in_other_scripts_and_styles(raw, expected):
    assert split(raw) == expected


def test_a_long_run_of_stops_is_read_at_once():
    assert split("Oh, no" + "." * 500_000) == ["Oh , no " + "." * 500_000]


@pytest.mark.parametrize("line", ["雨停了。船走了！好。 再见。", 'It ran, "fast." It fell.'])
def test_space_after_rebuilds_a_line_of_several_sentences(line):
    output = run("convert", "-", "--to", "conllu", input=line).stdout
    rows = [row.split("\t") for row in output.splitlines() if "\t" in row]
    assert "".join(row[1] + " " * (row[9] == "_") for row in rows) == line + " "


def test_an_invisible_token_shows_that_a_line_is_raw():
    assert split("we \u200b ran\n\u200e\nit\xa0fell \xa0\n") == ["we ran", "", "it\xa0fell \xa0"]


def test_headlines_in_lower_case_are_not_joined():
    pick = random.Random(2).choice
    parts = ["storm hits coast, again", "mayor quits: town stunned", "prices fall, at last"]
    headlines = [f"{pick(parts)} as {pick(parts)}{'?' * (n % 10 == 0)}" for n in range(120)]
    assert len(split("\n".join(headlines))) == 120
    assert split(textwrap.fill(PROSE.lower() * 9, 40)) == [line.lower() for line in SPLIT] * 9


def test_topics_says_that_wrapped_lines_are_documents(tmp_path):
    def messages(text):
        return run("topics", write(tmp_path, "book.txt", text), "--iterations", 1).stderr

    assert "each is a document" in messages(textwrap.fill(PROSE * 9, 40))
    assert "each is a document" not in messages(PROSE * 9)


TOKENS = st.sampled_from(
    [
        *("the", "mill", "Mr.", "mill.", "mill,", "Tues.", "1999.", "don't", '"the', "No:"),
        *(".", ",", "。", "，", "?", "e.g.", "\u200b", "\xa0", "河，水", "我们今天去北京看朋友"),
    ]
)
LINES = st.lists(st.lists(TOKENS, max_size=4), min_size=1, max_size=6)


@given(LINES)
def test_a_lone_pause_is_found_as_a_regular_expression_finds_it(lines):
    pause = re.compile(r" [,。，] |(?<! \.) \. (?!\. )")
    expected = [bool(pause.search(f" {' '.join(line)} ")) for line in lines]
    assert rawness.is_plainly_tokenised(Lists.of(lines)).tolist() == expected


@given(st.lists(TOKENS, max_size=4), st.sampled_from([None, False, True]))
def test_the_quick_test_clears_no_raw_line(line, has_few_raw_lines):
    words = ["the", "mill", "do", "n't", '"']
    known = None if has_few_raw_lines is None else KnownWords(lambda: words, has_few_raw_lines)
    is_raw = rawness.is_plainly_raw(line, lambda _: False, known)
    assert is_raw <= any(rawness.may_be_raw(token, known) for token in line)


def test_raw_lines_far_apart_in_a_long_text_keep_their_places():
    tokenised = ["the mill was quiet ."] * 2500
    text = "\n".join([*tokenised, PROSE.strip(), *tokenised, PROSE.strip(), *tokenised[:9]])
    assert split(text) == [*tokenised, *SPLIT, *tokenised, *SPLIT, *tokenised[:9]]
    names = re.findall("sent_id = (.*)", run("convert", "-", "--to", "conllu", input=text).stdout)
    assert names[2499:2503] == ["2500", "2501", "2501-2", "2502"]
