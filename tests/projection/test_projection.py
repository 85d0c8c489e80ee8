"""What `project` carries across given links, and what its own links find in a made-up language."""

import random

import numpy as np
import pytest
from support import ROOT

import unsupnlp
from unsupnlp import Sentence
from unsupnlp.projection import order, pipeline
from unsupnlp.projection.source import RELATIONS, TAGS, Source

ENGLISH = ROOT / "corpora" / "verses" / "english.conllu"
LABELS = "UPOS", "HEAD", "DEPREL"


def tree(text):
    """From word/UPOS/HEAD/DEPREL."""
    rows = [token.split("/") for token in text.split()]
    return Sentence(dict(zip(("FORM", *LABELS), zip(*rows, strict=True), strict=True)))


def shown(sentence):
    rows = sentence.rows()
    return " ".join("/".join(row[name] for name in ("FORM", *LABELS)) for row in rows)


def carried(sources, target, links, **options):
    trees = list(map(tree, sources))
    pair = " ".join(word for each in trees for word in each.words), target
    return list(map(shown, unsupnlp.project([pair], source=trees, links=[links], **options)))


def test_labels_follow_the_links():
    source = "the/DET/2/det dog/NOUN/3/nsubj bites/VERB/0/root men/NOUN/3/obj ./PUNCT/3/punct"
    assert carried([source], "xa xb xc xd xe !", "2-0 1-1 0-2 3-4 4-5") == [
        "xa/VERB/0/root xb/NOUN/1/nsubj xc/DET/2/det xd/_/_/_ xe/NOUN/1/obj !/PUNCT/1/punct"
    ]


def test_a_text_that_is_its_own_translation_keeps_its_labels():
    trees = unsupnlp.read(ENGLISH)
    links = [[(place, place) for place in range(len(each.words))] for each in trees]
    found = unsupnlp.project(trees, trees, source=ENGLISH, links=links)
    assert list(map(shown, found)) == [shown(each).replace(":poss", "") for each in trees]
    misc = {value for each in found for value in each.columns["MISC"]}
    assert misc == {"Projected=1.00|ProjectedHead=1.00"}


def test_one_word_for_several_stands_for_the_highest():
    source = "sleep/VERB/0/root in/ADP/5/case the/DET/5/det big/ADJ/5/amod house/NOUN/1/obl"
    assert carried([source], "xa xb", "0-0 1-1 2-1 3-1 4-1") == ["xa/VERB/0/root xb/NOUN/1/obl"]


def test_several_words_for_one_depend_on_the_first_if_they_are_beside_it():
    source = "dogs/NOUN/2/nsubj bark/VERB/0/root"
    assert carried([source], "xa xb xc xd xe", "0-0 0-1 1-2 0-4") == [
        "xa/NOUN/3/nsubj xb/NOUN/1/_ xc/VERB/0/root xd/_/_/_ xe/NOUN/_/_"
    ]


def test_punctuation_is_linked_only_to_punctuation():
    source = "run/VERB/0/root ,/PUNCT/1/punct"
    assert carried([source], "xa , xb", "0-0 0-1 1-2") == ["xa/VERB/0/root ,/PUNCT/_/_ xb/_/_/_"]


def test_what_seldom_outlasts_translation():
    source = "her/PRON/3/nmod:poss June/PROPN/3/compound party/NOUN/0/root Ana/PROPN/3/appos"
    assert carried([source], "su fiesta junio Ana", "0-0 2-1 1-2 3-3") == [
        "su/DET/2/det fiesta/NOUN/0/root junio/NOUN/2/nmod Ana/PROPN/2/appos"
    ]
    clause = "when/ADV/4/advmod she/PRON/4/nsubj then/ADV/4/advmod left/VERB/5/advcl go/VERB/0/root"
    (found,) = carried([clause], "xa xb xc xd xe", "0-0 1-1 2-2 3-3 4-4")
    assert found.split()[:3] == ["xa/SCONJ/4/mark", "xb/PRON/4/nsubj", "xc/ADV/4/advmod"]
    assert carried(["June/PROPN/0/root"], "junio", "0-0") == ["junio/PROPN/0/root"]


def test_sentences_that_end_elsewhere_in_the_target():
    two = ["dogs/NOUN/2/nsubj bark/VERB/0/root", "cats/NOUN/2/nsubj run/VERB/0/root"]
    assert carried(two, "xa xb xc xd", "0-0 1-1 2-2 3-3") == [
        "xa/NOUN/2/nsubj xb/VERB/0/root xc/NOUN/4/nsubj xd/VERB/_/_"
    ]
    one = "dogs/NOUN/2/nsubj bark/VERB/0/root cats/NOUN/4/nsubj run/VERB/2/parataxis"
    assert carried([one], "Wofa baka. Miaka runa.", "0-0 1-1 2-2 3-3") == [
        "Wofa/NOUN/2/nsubj baka/VERB/0/root ./PUNCT/_/_",
        "Miaka/NOUN/2/nsubj runa/VERB/_/_ ./PUNCT/_/_",
    ]


def test_links_count_tokens_between_spaces_or_with_tokenize_words():
    source = [tree("do/AUX/3/aux n't/PART/3/advmod run/VERB/0/root !/PUNCT/3/punct")]
    expected = ["¡/PUNCT/_/_ Nox/AUX/3/aux runa/VERB/0/root !/PUNCT/3/punct"]
    for links, tokenize in [("0-0 1-1", None), ("0-1 1-2 2-3", True)]:
        pairs = [("don't run!", "¡Nox runa!")]
        found = unsupnlp.project(pairs, source=source, links=[links], tokenize=tokenize)
        assert list(map(shown, found)) == expected


def test_a_tag_that_the_words_other_links_deny_weighs_less():
    trees = [tree("run/VERB/0/root")] * 16 + [tree("run/NOUN/0/root")]
    found = unsupnlp.project([("run", "xa")] * 17, source=trees, links=["0-0"] * 17)
    weights = [float(each.columns["MISC"][0].split("|")[0].split("=")[1]) for each in found]
    assert weights[0] == 1
    assert weights[-1] <= 0.25


def test_the_weights_of_a_projected_source_are_passed_on():
    source = tree("run/VERB/0/root")
    source.columns["MISC"] = ["Projected=0.4"]
    (found,) = unsupnlp.project([("run", "xa")], source=[source], links=["0-0"])
    assert found.columns["MISC"] == ["Projected=0.40|ProjectedHead=0.40"]


def test_a_common_word_before_verbs_that_translates_nothing_is_an_auxiliary():
    trees = [tree("dogs/NOUN/2/nsubj bark/VERB/0/root")] * 60
    pairs, links = [("dogs bark", "xa di xb xc")] * 60, ["0-0 1-2"] * 60
    found = unsupnlp.project(pairs, source=trees, links=links)
    assert shown(found[0]) == "xa/NOUN/3/nsubj di/AUX/3/aux xb/VERB/0/root xc/_/_/_"


def random_tree(generator, length):
    places = generator.sample(range(1, length + 1), length)
    heads = {word: generator.choice(places[:rank] or [0]) for rank, word in enumerate(places)}
    rows = [
        f"s{generator.randrange(9)}/{generator.choice([*TAGS, '_'])}/"
        + generator.choice([f"{head}/{'dep' if head else 'root'}"] * 5 + ["_/_"])
        for _, head in sorted(heads.items())
    ]
    return tree(" ".join(rows))


def test_any_links_give_a_forest_with_at_most_one_root():
    generator = random.Random(0)
    trees = [random_tree(generator, generator.randint(1, 8)) for _ in range(400)]
    targets = [generator.choices(["ta", "tb", "tc", ","], k=generator.randint(1, 8)) for _ in trees]
    links = [
        [(generator.randrange(len(one.words)), generator.randrange(len(other))) for _ in range(9)]
        for one, other in zip(trees, targets, strict=True)
    ]
    arcs = 0
    for sentence in unsupnlp.project(trees, targets, source=trees, links=links):
        heads = dict(enumerate(sentence.columns["HEAD"], 1))
        assert list(heads.values()).count("0") <= 1
        for word, row in enumerate(sentence.rows(), 1):
            assert (row["HEAD"] == "0") == (row["DEPREL"] == "root")
            assert (row["HEAD"] == "_") == ("ProjectedHead=" not in row["MISC"])
            path = [word]
            while heads[path[-1]] not in ("0", "_"):
                assert int(heads[path[-1]]) not in path
                path.append(int(heads[path[-1]]))
            arcs += len(path) > 1
    assert arcs > 200


def test_the_new_order_is_that_of_a_walk_over_the_tree():
    generator = random.Random(1)
    trees = [random_tree(generator, generator.randint(1, 9)) for _ in range(100)]
    source = Source.of(trees, np.arange(len(trees) + 1), "trees")
    turning = np.random.default_rng(0).random(4 * (len(TAGS) + 1) * (len(RELATIONS) + 1)) < 0.5
    turns = turning[order.kinds_of_arcs(source)]

    def walk(head):
        dependents = np.flatnonzero(source.heads == head).tolist()
        left = [word for word in dependents if word < head and not turns[word]]
        right = [word for word in dependents if word > head and not turns[word]]
        turned = [word for word in reversed(dependents) if turns[word]]
        before = left + [word for word in turned if word > head]
        after = [word for word in turned if word < head] + right
        return [*sum(map(walk, before), []), head, *sum(map(walk, after), [])]  # noqa: RUF017

    expected = [word for top in np.flatnonzero(source.heads < 0).tolist() for word in walk(top)]
    assert order.new_order(source, turning).tolist() == expected


@pytest.fixture(scope="module")
def head_final():
    """Trees, and their translations into a language that has every head after its dependents."""
    generator = random.Random(2)

    def phrase(tag, relation):
        kinds = {"VERB": [("NOUN", "nsubj", 0), ("NOUN", "obj", 1)], "NOUN": [("ADJ", "amod", 0)]}
        own = [kind for kind in kinds.get(tag, []) if generator.random() < 0.8]
        word = f"{tag[0].lower()}{generator.randrange(60)}"
        return word, tag, relation, [(phrase(*kind[:2]), kind[2]) for kind in own]

    def linear(node, head, is_target):
        before = [each for each, side in node[3] if is_target or not side]
        after = [each for each, side in node[3] if not is_target and side]
        for each in before:
            yield from linear(each, node, is_target)
        yield node, head
        for each in after:
            yield from linear(each, node, is_target)

    def sentence(root, is_target):
        rows = list(linear(root, None, is_target))
        numbers = {id(node): number for number, (node, _) in enumerate(rows, 1)}
        cipher = str.maketrans("vna0123456789", "xyzbcdfghjklm") if is_target else {}
        words = (f"{n[0].translate(cipher)}/{n[1]}/{numbers.get(id(h), 0)}/{n[2]}" for n, h in rows)
        return tree(" ".join(words))

    roots = [phrase("VERB", "root") for _ in range(600)]
    return [[sentence(root, is_target) for root in roots] for is_target in (False, True)]


def test_its_own_links_carry_a_grammar_to_another_word_order(head_final):
    sources, targets = head_final
    found = unsupnlp.project(sources, targets, source=sources)
    assert sum(shown(a) == shown(b) for a, b in zip(found, targets, strict=True)) > 0.94 * len(
        found
    )


def test_the_result_depends_on_neither_threads_nor_batches(head_final, monkeypatch):
    sources, targets = head_final
    expected = unsupnlp.project(sources, targets, source=sources, threads=1)
    monkeypatch.setattr(pipeline, "_BATCH_CELLS", 5000)
    assert unsupnlp.project(sources, targets, source=sources, threads=3) == expected
