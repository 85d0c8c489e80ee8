import csv
import io
import json
import logging
import math
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BITEXT, SAVED, run, spawn, write

import unsupnlp
from unsupnlp import Aligner, InputError
from unsupnlp.alignment.pipeline import split_reader
from unsupnlp.alignment.sides import Side, batch_of
from unsupnlp.formats.splitting.clitics import Clitics, learned_clitics
from unsupnlp.model import Job

TOKENISED = [tuple(line.split(" ||| ")) for line in BITEXT.read_text().splitlines()]
RAW = [tuple(re.sub(r" (?=[.,?!;:])|(?<=\w') ", "", side) for side in pair) for pair in TOKENISED]
CHINESE = [
    ("The river runs through the valley.", "这条河流穿过我们村子旁边的美丽山谷。"),
    ("The children walk to the school.", "孩子们每天早上一起走路去学校。"),
] * 3


def records(*arguments, **options):
    output = run("align", *arguments, "--to", "jsonl", **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def tsv(pairs):
    return "".join(f"{source}\t{target}\n" for source, target in pairs)


@pytest.fixture(scope="module")
def raw_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "aligner.npz"
    Aligner.train(RAW, tokenize=True, save=path)
    return path


@pytest.fixture(scope="module")
def aligner(raw_model):
    return Aligner.load(raw_model)


def test_raw_text_gives_the_words_and_links_of_tokenised_text(tmp_path):
    words = tmp_path / "words"
    links = run("align", "--tokenize", "--words", words, input=tsv(RAW)).stdout
    assert links == run("align", words, "--no-tokenize").stdout
    same = set(words.read_text().splitlines()) & set(BITEXT.read_text().splitlines())
    assert len(same) > 0.9 * len(RAW)


def test_offsets_count_code_points_of_the_text_as_it_came(aligner):
    target = unicodedata.normalize("NFD", "\u200e 😀\xa0L’eau\u200bde  la\trivière\xad !\r\n")
    found = aligner.align([("  The river. It runs.", target), ("", "\u200b")])
    assert found.source_offsets == [[(2, 5), (6, 11), (11, 12), (13, 15), (16, 20), (20, 21)], []]
    words = [target[start:end] for start, end in found.target_offsets[0]]
    assert words == found.words[0][1] == ["😀", "L’", "eau", "de", "la", "rivie\u0300re\xad", "!"]
    assert (found[1], found.words[1]) == ([], ([], []))


@settings(max_examples=60, deadline=None)
@given(st.text(" \t\n\xa0\u200b\u200d\ufeff\u0301\x1c\x07.,'’\"-aB1河流ก😀|"), st.booleans())
def test_words_cover_all_that_is_visible(aligner, text, tokenize):
    found = aligner.align([(text, text)], tokenize=tokenize)
    if not tokenize:
        count = len(re.findall("[^ \t\n]+", text))
        assert all(i < count and j < count for i, j in found[0])
        return
    assert [text[start:end] for start, end in found.source_offsets[0]] == found.words[0][0]
    invisible = "[\\s\u200b\u200d\ufeff\x07]"
    assert re.sub(invisible, "", "".join(found.words[0][0])) == re.sub(invisible, "", text)


def test_the_blanks_beside_the_bars_are_no_part_of_a_side(raw_model):
    (record,) = records("--load", raw_model, input=" The river |||  La rivière \r\n")
    assert (record["source_text"], record["target_text"]) == (" The river", " La rivière ")
    assert record["target_offsets"] == [[1, 3], [4, 11]]


@pytest.mark.parametrize("pairs", [RAW, TOKENISED], ids=["prose", "tokenised"])
def test_links_count_tokens_and_the_model_learns_the_words_in_them(pairs):
    stuck = [('"Zorp is cold', '"Blik est froid'), ("zorp, the river", "blik, la rivière")]
    trained = Aligner.train(pairs + stuck)
    assert [word for word in trained.vocabularies[0].words if "zorp" in word] == ["zorp"]
    found = trained.align([('The river, "the road".', "La rivière, (la route).")])
    assert found[0] == [(0, 0), (1, 1), (2, 2), (3, 3)]


def test_tokenised_text_keeps_its_tokens():
    tokens = [
        "Mr.",
        "U.S.",
        "&apos;s",
        "&quot;",
        "riv@@",
        "▁the",
        "l'",
        "n't",
        "a-b",
        "1,000",
        "...",
    ]
    trained = Aligner.train([*TOKENISED, (" ".join(tokens), "x")])
    assert set(tokens) < set(trained.vocabularies[0].spellings)
    assert "river," in Aligner.train([("river,", "x")], tokenize=False).vocabularies[0].words


@pytest.mark.parametrize("direction", ["forward", "reverse", "both"])
def test_tokens_have_the_best_link_between_their_words(aligner, direction):
    pairs = [(a.replace(" the ", "-the-"), b.replace(" la ", "-la-")) for a, b in RAW[:30]]
    by_word, by_token = (
        aligner.align(pairs, direction=direction, tokenize=x) for x in (True, False)
    )
    posteriors, expected = iter(by_word.posteriors.tolist()), []
    for number, (source, target) in enumerate(pairs):
        best = {}
        for i, j in by_word[number]:
            one, other = by_word.source_offsets[number][i][0], by_word.target_offsets[number][j][0]
            link, posterior = (source[:one].count(" "), target[:other].count(" ")), next(posteriors)
            key = {"forward": link[1], "reverse": link[0], "both": link}[direction]
            if (
                source[one].isalnum()
                and target[other].isalnum()
                and posterior > best.get(key, [0])[0]
            ):
                best[key] = posterior, link
        expected.append(sorted(link for _, link in best.values()))
    assert list(by_token) == expected


def test_a_side_with_no_spaces_is_never_one_word_in_silence(caplog):
    assert "the target has no spaces" in run("align", input=tsv(CHINESE), status=1).stderr
    with pytest.raises(InputError, match=r"the source has no spaces .* `tokenize` splits it"):
        Aligner.train(TOKENISED).align([("ฉันชอบกินข้าวกับเพื่อน", "rice")])
    assert "孩子" in "".join(records("--tokenize", input=tsv(CHINESE))[1]["target"][:2])
    with caplog.at_level(logging.WARNING, "unsupnlp"):
        Aligner.train([("The children walk", "孩子 们 走路")] * 3)
    assert not caplog.text
    for pairs in (RAW, TOKENISED):
        result = run("align", input=tsv(pairs + CHINESE[:2]))
        assert result.stderr.count("as one token (--tokenize splits it): 2") == 1


@pytest.mark.parametrize("options", [[], ["--tokenize"], ["--word-characters", "'-"]])
def test_a_saved_aligner_splits_as_in_training(options, tmp_path):
    text, model = tsv(RAW), tmp_path / "model"
    trained = records(*options, "--save", model, "--threads", 2, input=text)
    assert records("--load", model, input=text) == trained
    assert records("--load", model, input=tsv(RAW[40:41])) == trained[40:41]
    target = records("--load", model, "--tokenize", input="water\tl'eau\n")[0]["target"]
    assert target == (["l'eau"] if "--word-characters" in options else ["l'", "eau"])


def test_a_model_of_tokenised_text_splits_raw_text_into_its_own_words():
    for trained in (Aligner.train(TOKENISED), Aligner.load(SAVED / "aligner-1.npz")):
        found = trained.align([("The water, the river.", "L'eau, la rivière.")], tokenize=True)
        assert found.words[0][1] == ["L'", "eau", ",", "la", "rivière", "."]
        assert {(1, 1), (4, 4)} < set(found[0])


def test_an_aligner_of_format_1_takes_tokens_as_they_stand():
    old = Aligner.load(SAVED / "aligner-1.npz")
    stuck, plain = old.align([("river,", "rivière,"), ("river", "rivière")]).log_probabilities
    assert (stuck < plain - 1).all()
    result = run("align", "--load", SAVED / "aligner-1.npz", input=tsv(CHINESE))
    assert "the target has no spaces" in result.stderr


def test_raw_text_through_a_coprocess(raw_model):
    with spawn("align", "--load", raw_model, "--to", "jsonl") as process:
        for line, offsets in [("Tom.\tTom !\n", [[0, 3], [4, 5]]), ("\n", [])]:
            process.stdin.write(line.encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["target_offsets"] == offsets


@pytest.mark.parametrize("keys", [("source", "target"), ("en", "fr")])
def test_a_coprocess_answers_each_record_even_a_bad_one(keys, raw_model):
    options = ["--field", "en", "--field", "fr"] if "en" in keys else []
    good = json.dumps({"id": 1, **dict.fromkeys(keys, "Tom.")})
    with spawn("align", "--load", raw_model, "--to", "jsonl", *options) as process:
        answers = []
        for line in (good, "{", "", '{"id": 2}', good):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            answers.append(json.loads(process.stdout.readline()))
    assert [each.get("line") for each in answers] == [None, 2, None, 4, None]
    assert answers[0] == answers[4]
    assert (answers[0]["id"], answers[0]["links"]) == (1, [[0, 0], [1, 1]])


def test_an_update_splits_as_training_did(aligner):
    newer = aligner.update([("The yam's root.", "L'igname, la racine.")])
    assert newer.align([("yam", "l'igname")]).words == [(["yam"], ["l'", "igname"])]
    assert "igname" in newer.vocabularies[1].words


def test_gold_counts_what_links_count(tmp_path):
    gold, trace = write(tmp_path, "gold", "0-0 1-1 5-6 6-7\n"), tmp_path / "trace"
    links = run("align", "--tokenize", "--gold", gold, "--trace", trace, input=tsv(RAW)).stdout
    score = json.loads(trace.read_text().splitlines()[-1])["score"]
    assert score == unsupnlp.score_links(gold, links.splitlines())["aer"]
    assert "outside its pair" in run("align", "--gold", gold, input=tsv(RAW), status=1).stderr


@pytest.mark.parametrize(
    ("name", "text", "fields", "others"),
    [
        (
            "a.jsonl",
            '{"id": 7, "t": {"en": "The\\nriver", "fr": "La rivière"}, "source": "web", '
            '"scores": [null, "\\ud83d"], "input_scores": 1}\n',
            ["t.en", "t.fr"],
            {
                "id": 7,
                "input_source": "web",
                "input_input_scores": [None, "\ud83d"],
                "input_scores": 1,
            },
        ),
        (
            "a.csv",
            'id,source,target\n7,"The\nriver",La rivière\n',
            ["source", "target"],
            {"id": "7"},
        ),
        ("a.tsv", "7\tThe river\tLa rivière\tweb\n", [2, 3], {"1": "7", "4": "web"}),
        ("b.tsv", "7\tThe river ||| La rivière\n", [2], {"1": "7"}),
    ],
)
def test_other_fields_pass_through(name, text, fields, others, raw_model, tmp_path):
    options = [part for field in fields for part in ("--field", field)]
    (record,) = records(write(tmp_path, name, text), *options, "--load", raw_model)
    assert others.items() <= record.items()
    assert (record["source"], record["links"]) == (["The", "river"], [[0, 0], [1, 1]])
    assert record["source_text"] == ("The river" if name.endswith("tsv") else "The\nriver")
    assert record["source_offsets"] == [[0, 3], [4, 9]]


def test_records_stay_with_their_pairs_over_many_batches(raw_model, tmp_path):
    rows = [{"id": n, "text": f"{'river ' * (n % 90)}{n}", "pad": "x" * 900} for n in range(1500)]
    source = write(tmp_path, "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    target = write(tmp_path, "b.tsv", "id\ttext\n" + "".join(f"t{n}\t{n}.\n" for n in range(1500)))
    found = records(source, target, "--field", "text", "--load", raw_model, "--threads", 2)
    expected = [(n, f"t{n}", str(n), str(n)) for n in range(1500)]
    assert [(x["id"], x["target_id"], x["source"][-1], x["target"][0]) for x in found] == expected


def test_clitics_are_the_parts_with_many_hosts():
    text = "l'eau l'ami l'or L’île Tom's Ann's it's we've I've you've I'm aujourd'hui 'No' 'No' No"
    clitics = Clitics(learned_clitics(dict.fromkeys(text.split(), 1)))
    words = ["L’air", "Jo’s", "they've", "I'm", "aujourd'hui", "l'Ann's"]
    split = ["L’ air", "Jo ’s", "they 've", "I'm", "aujourd'hui", "l' Ann 's"]
    assert [" ".join(clitics.split(word)) for word in words] == split


def test_what_training_split_is_split_alike_ever_after():
    pairs = [*TOKENISED, ("St. Anne is here .", "Anne est ici ."), ("on Main St.", "rue Main")]
    aligner = Aligner.train(pairs, iterations=1)
    (batch,) = split_reader(Job().pairs(pairs), aligner, Job()).batches()
    sides = list(map(Side.of, batch_of(batch.words), aligner.vocabularies))
    assert aligner.seen.copies_of(sides).all()


def test_a_missing_value_passes_through(raw_model):
    line = '{"source": "The river.", "target": "La rivière.", "quality": NaN, "links": NaN}\n'
    (record,) = records("--load", raw_model, input=line)
    assert math.isnan(record["quality"])
    assert math.isnan(record["input_links"])


@pytest.mark.parametrize(("start", "rest"), [(TOKENISED, RAW), (RAW, TOKENISED)])
def test_the_start_of_a_long_text_does_not_decide_how_it_is_split(start, rest, monkeypatch):
    monkeypatch.setattr("unsupnlp.alignment.reading._SAMPLE_SIZE", 1000)
    reader = split_reader(Job().pairs(start[:100] + rest * (1 + 2000 // len(rest))), None, Job())
    next(reader.batches())
    assert [bool(x.rules.splitting.tokenize) for x in reader.splitters] == [rest is RAW] * 2


@pytest.mark.parametrize("dialect", ["excel", "excel-tab"])
def test_a_cell_is_the_text_that_csv_wrote(dialect, raw_model, tmp_path):
    pairs = [("The river.", " La rivière."), (' The\r\nroad, "here".', "La\rroute.\n"), *RAW[:3]]
    table = io.StringIO()
    csv.writer(table, dialect).writerows([("en", "fr"), *pairs])
    path = tmp_path / "table"
    path.write_bytes(table.getvalue().encode())
    found = records("--load", raw_model, path, "--field", "en", "--field", "fr")
    assert [(each["source_text"], each["target_text"]) for each in found] == pairs


def test_records_after_a_blank_line_need_no_field(raw_model, tmp_path):
    path = write(tmp_path, "pairs.jsonl", '\n {"source": "The river", "target": "La rivière"}\n')
    (record,) = records("--load", raw_model, path)
    assert record["links"] == [[0, 0], [1, 1]]
