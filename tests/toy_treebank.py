"""A made-up language with verbs last, cases and many rare stems, and its true trees."""

import numpy as np

from unsupnlp import Sentence

_RANDOM = np.random.default_rng(0)
_SYLLABLES = [first + second for first in "ptkmnslr" for second in "aiu"]
_STEMS = ["".join(_RANDOM.choice(_SYLLABLES, 2)) for _ in range(300)]
_CLOSED = {"DET": ["e", "o"], "ADP": ["de", "go", "be"], "PUNCT": ["."]}
_ENDINGS = {"NOUN": ["", "n"], "VERB": ["t", "x"], "ADJ": ["n", "y"]}
_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]


def _word(tag, random):
    if tag in _CLOSED:
        return str(random.choice(_CLOSED[tag]))
    stem = int(100 ** random.random()) - 1 + 100 * list(_ENDINGS).index(tag)
    return _STEMS[stem] + str(random.choice(_ENDINGS[tag]))


def _sentence(random):
    rows, phrases = [], ["nsubj", *["obl"] * random.integers(3), *["obj"] * random.integers(2)]
    for relation in phrases:
        before = [("DET", "det")] * random.integers(2) + [("ADJ", "amod")] * random.integers(2)
        noun = len(rows) + len(before) + 1
        rows += [(tag, noun, own) for tag, own in before] + [("NOUN", None, relation)]
        rows += [("ADP", noun, "case")] * (relation == "obl")
    verb = len(rows) + 1
    rows += [("VERB", 0, "root"), ("PUNCT", verb, "punct")]
    columns = {name: ["_"] * len(rows) for name in _COLUMNS}
    columns["ID"] = [str(number + 1) for number in range(len(rows))]
    columns["FORM"] = [_word(tag, random) for tag, _, _ in rows]
    columns["UPOS"] = [tag for tag, _, _ in rows]
    columns["HEAD"] = [str(verb if head is None else head) for _, head, _ in rows]
    columns["DEPREL"] = [relation for _, _, relation in rows]
    return Sentence(columns, "conllu")


def treebank(count, seed):
    random = np.random.default_rng(seed)
    return [_sentence(random) for _ in range(count)]


def projected(count, seed):
    """With a third of the labels lost, a tenth of the tags wrong, and no object called one."""
    random, sentences = np.random.default_rng(seed), treebank(count, seed)
    for columns in (sentence.columns for sentence in sentences):
        columns["DEPREL"] = [each.replace("obj", "nmod") for each in columns["DEPREL"]]
        for word in range(len(columns["FORM"])):
            columns["MISC"][word] = "Projected=0.8"
            if random.random() < 0.1:
                columns["UPOS"][word] = str(random.choice(list(_ENDINGS)))
            if random.random() < 0.33:
                for name in ("UPOS", "HEAD", "DEPREL", "MISC"):
                    columns[name][word] = "_"
    return sentences
