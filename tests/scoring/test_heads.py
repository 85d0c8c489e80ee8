"""`score heads`, against udeval and against counting word by word."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import run

import unsupnlp
from unsupnlp import InputError, Sentence

RELATIONS = "nmod", "nmod:poss", "obj", "obl", "obl:tmod"


def random_tree(length, generator):
    order = generator.sample(range(1, length + 1), length)
    heads = {word: generator.choice(order[:place] or [0]) for place, word in enumerate(order)}
    numbers = range(1, length + 1)
    columns = {
        "FORM": [f"w{number}" for number in numbers],
        "UPOS": generator.choices(["NOUN", "VERB", "PUNCT"], k=length),
        "HEAD": [str(heads[number]) for number in numbers],
        "DEPREL": [generator.choice(RELATIONS) if heads[number] else "root" for number in numbers],
    }
    return Sentence(columns)


def random_treebanks(count):
    generator = random.Random(0)
    lengths = generator.choices(range(1, 7), k=count)
    return [[random_tree(length, generator) for length in lengths] for _ in range(2)]


def test_scores_are_udevals(tmp_path):
    files = tmp_path / "gold.conllu", tmp_path / "predicted.conllu"
    for trees, path in zip(random_treebanks(200), files, strict=True):
        unsupnlp.write(trees, path)
    command = [Path(sys.executable).parent / "udeval", "-v", *files]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ours = json.loads(run("score", "heads", *files, "--json", "--punctuation").stdout)
    for name in ("uas", "las"):
        assert f"{ours[name]:.2f}" == re.search(rf"^{name.upper()} *\| *(\S+)", table, re.M)[1]


def test_scores_of_files_whose_batches_end_in_different_places(tmp_path):
    gold, predicted = random_treebanks(4500)
    unsupnlp.write(gold, tmp_path / "gold.conllu")
    hits = []
    for right, guess in zip(gold, predicted, strict=True):
        rows = dict(enumerate(right.rows(), 1))
        chain = [0, *(number for number, row in rows.items() if row["UPOS"] != "PUNCT"), 0]
        for before, number, after in zip(chain, chain[1:], chain[2:], strict=False):
            row, found = rows[number], guess.rows()[number - 1]
            attached = row["HEAD"] == found["HEAD"]
            named = row["DEPREL"].split(":")[0] == found["DEPREL"].split(":")[0]
            turned = found["HEAD"] != "0" and rows[int(found["HEAD"])]["HEAD"] == str(number)
            chains = row["HEAD"] == str(after), row["HEAD"] == str(before)
            hits.append((attached, attached and named, attached or turned, *chains))
    expected = [100 * sum(column) / len(hits) for column in zip(*hits, strict=True)]
    scores = unsupnlp.score_heads(tmp_path / "gold.conllu", predicted)
    assert list(scores.values()) == pytest.approx(expected)


def test_files_that_differ_have_no_score():
    gold, predicted = random_treebanks(5)
    with pytest.raises(InputError, match="<gold>:5: <predicted> has ended after 4 sentences"):
        unsupnlp.score_heads(gold, predicted[:4])
    with pytest.raises(InputError, match="<predicted>:4: <gold> has ended after 3 sentences"):
        unsupnlp.score_heads(gold[:3], predicted)
    predicted[2].words[0] = "other"
    with pytest.raises(InputError, match=r"<predicted>:3: .* 'other' where <gold>:3 has 'w1'"):
        unsupnlp.score_heads(gold, predicted)
