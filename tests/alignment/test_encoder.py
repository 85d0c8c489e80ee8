"""`--encoder`, with a tiny one that knows an invented pair of languages."""

import dataclasses
import shutil

import numpy as np
import pytest
from scipy.special import softmax
from support import BITEXT, SAVED, conllu, run, write
from tiny_encoder import write_encoder

import unsupnlp
from unsupnlp.alignment import comparer, comparing, encoding, evidence
from unsupnlp.alignment.direction import filled_grids
from unsupnlp.alignment.sides import Side, batch_of
from unsupnlp.encoder import Encoder
from unsupnlp.formats.bitext import sides_of
from unsupnlp.formats.columns import Lists

WORDS = 300
RANDOM = np.random.default_rng(0)
SOURCES, TARGETS, UNKNOWN = (
    ["".join(RANDOM.choice(list(letters), 6)) for _ in range(WORDS)]
    for letters in ("abcdefghijklm", "nopqrstuvwxyz", "nopqrstuvwxyz")
)


def invented(count, targets=TARGETS, shuffled=1.0, seed=0):
    """Pairs and their true links. Words are rare, and that share of them is out of order."""
    random, pairs, gold = np.random.default_rng(seed), [], []
    for _ in range(count):
        words = random.choice(WORDS, random.integers(5, 12), replace=False)
        order = np.arange(len(words))
        moved = np.flatnonzero(random.random(len(words)) < shuffled)
        order[moved] = random.permutation(moved)
        pairs.append(([SOURCES[w] for w in words], [targets[w] for w in words[order]]))
        gold.append(sorted((int(i), j) for j, i in enumerate(order)))
    return pairs, gold


def error_rate(aligner, pairs, gold):
    return unsupnlp.score_links(gold, aligner.align(pairs))["aer"]


def as_file(folder, pairs):
    lines = (f"{' '.join(source)} ||| {' '.join(target)}\n" for source, target in pairs)
    return write(folder, "pairs", "".join(lines))


PAIRS, GOLD = invented(60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    alike = list(zip(SOURCES, TARGETS, strict=True))
    return write_encoder(tmp_path_factory.mktemp("encoder"), UNKNOWN, alike=alike)


@pytest.fixture(scope="module")
def aligner(folder):
    return unsupnlp.Aligner.train(PAIRS, encoder=folder)


@pytest.fixture
def encoded(monkeypatch):
    """The sentences that the encoder is given."""
    sentences, real = [], Encoder.piece_vectors

    def piece_vectors(self, lists):
        sentences.extend(map(tuple, lists))
        return real(self, lists)

    monkeypatch.setattr(Encoder, "piece_vectors", piece_vectors)
    return sentences


@pytest.mark.parametrize("model", ["model1", "model2", "hmm", "model3", "model4"])
def test_every_model_learns_from_an_encoder_that_knows_the_languages(model, folder):
    assert error_rate(unsupnlp.Aligner.train(PAIRS, model=model), PAIRS, GOLD) > 8
    aligner = unsupnlp.Aligner.train(PAIRS, model=model, encoder=folder)
    assert min(aligner.evidence.mean_trusts) > 0.95
    assert error_rate(aligner, PAIRS, GOLD) < 1
    assert error_rate(aligner, *invented(20, seed=1)) < 1


@pytest.mark.parametrize("count", [1, 2])
def test_very_few_pairs(count, folder):
    pairs = PAIRS[:count]
    assert list(unsupnlp.Aligner.train(pairs, encoder=folder).align(pairs)) == GOLD[:count]


def test_a_language_that_it_cannot_read_loses_nothing(folder):
    data = invented(200, UNKNOWN, shuffled=0.4)
    aligner = unsupnlp.Aligner.train(data[0], encoder=folder)
    assert max(aligner.evidence.mean_trusts) < 0.02
    assert error_rate(aligner, *data) < error_rate(unsupnlp.Aligner.train(data[0]), *data) + 0.5


def test_only_the_words_that_it_knows_are_trusted(folder):
    data = invented(100, TARGETS[: WORDS // 2] + UNKNOWN[WORDS // 2 :])
    aligner = unsupnlp.Aligner.train(data[0], encoder=folder)
    trusts = aligner.evidence.trusts
    assert (np.diff(trusts) >= 0).all()
    assert trusts[:, 40].max() < 0.02 < 0.3 < trusts[:, 230].min()
    assert error_rate(aligner, *data) < error_rate(unsupnlp.Aligner.train(data[0]), *data) / 2


def test_the_cells_follow_their_equation(aligner):
    """From the pieces' vectors, for words of several pieces, and a trust that varies."""
    pair = [SOURCES[0], "abc", PAIRS[0][0][0]], ["ab", PAIRS[0][1][0], "xyz", TARGETS[0]]
    batch = batch_of(sides_of([PAIRS[1], pair]))
    sides = list(map(Side.of, batch, aligner.vocabularies))
    trusts = np.linspace([0, 1], [1, 0], 256, axis=1).astype(np.float32, order="C")
    weighing = dataclasses.replace(aligner.evidence.on(batch), trusts=trusts)
    known = aligner.translations, aligner.directions, sides, aligner.glossary
    before, after = filled_grids(*known), filled_grids(*known, weighing)
    pieces, counts = [], []
    for words, vocabulary in zip(pair, aligner.vocabularies, strict=True):
        vectors, starts = aligner.encoder.piece_vectors(Lists.of([words]))
        pieces.append(np.split(vectors / np.linalg.norm(vectors, axis=1)[:, None], starts[1:-1]))
        counts.append(
            [np.hstack([vocabulary.frequencies, 0])[vocabulary.number_of(w)] for w in words]
        )
    for d in (0, 1):
        owners = np.repeat(range(len(pieces[d])), list(map(len, pieces[d])))
        for j, word in enumerate(pieces[1 - d]):
            cosines = word @ np.vstack(pieces[d]).T
            trust = (cosines.max(), 1 - cosines.max())[d]
            by_piece = softmax(cosines / comparing._TEMPERATURE, axis=1)
            old, new = before[d].matrix(1)[j], after[d].matrix(1)[j]
            null = (evidence._NULL_SHARE / evidence._NEUTRAL_SHARE) ** evidence._WEIGHT
            assert new[0] == pytest.approx(old[0] * null**trust, rel=0.05)
            for i, cell in enumerate(old[1:]):
                share = max(by_piece[:, owners == i].sum(axis=1).max(), comparing._LEAST_SHARE)
                n = min(counts[d][i], counts[1 - d][j])
                trusted = cell ** (n / (n + evidence._HALVING_FREQUENCY))
                trusted *= (share / evidence._NEUTRAL_SHARE) ** evidence._WEIGHT
                assert new[1 + i] == pytest.approx(cell ** (1 - trust) * trusted**trust, rel=0.12)
    cells = [grid.matrix(1).astype(float) for grid in after]
    weighing = dataclasses.replace(weighing, trusts=np.ones_like(trusts))
    weighing.calibrate(after)
    for grid, old in zip(after, cells, strict=True):
        expected = softmax(np.log(old) / evidence._SOFTENING, axis=1)
        assert grid.matrix(1) == pytest.approx(expected, rel=1e-4)


def test_threads_batches_and_loading_change_no_byte(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(comparer, "TASK_WORDS", 200)
    model, results = tmp_path / "model", set()
    for threads in (1, 3):
        options = "--encoder", folder, "--save", model, "--threads", threads, "--to", "jsonl"
        results.add((run("align", BITEXT, *options).stdout, model.read_bytes()))
    ((output, _),) = results
    assert run("align", BITEXT, "--load", model, "--to", "jsonl").stdout == output
    last = run("align", "--load", model, "--to", "jsonl", input=BITEXT.read_text().splitlines()[-1])
    assert last.stdout.splitlines() == output.splitlines()[-1:]


def test_no_sentence_is_encoded_twice(folder, encoded, tmp_path):
    outputs = {"output": tmp_path / "links", "scores": tmp_path / "scores"}
    unsupnlp.Aligner.train(PAIRS, encoder=folder, save=tmp_path / "model", **outputs)
    assert len(encoded) == 2 * len(PAIRS)
    unsupnlp.load(tmp_path / "model").apply(PAIRS, **outputs)
    assert len(encoded) == 4 * len(PAIRS)


def test_scores_leave_out_the_links_that_training_counted(aligner, monkeypatch):
    """Those were not softened, so how far they would be makes no difference."""
    pairs = [(PAIRS[0][0], PAIRS[1][1]), *PAIRS]
    trained = aligner.update(pairs[:1])
    scores = trained.align(pairs).scores
    assert scores[0].sum() < scores[1:].sum(axis=1).min()
    monkeypatch.setattr(evidence, "_SOFTENING", 30.0)
    assert (trained.align(pairs).scores == scores).all()


def test_a_checkpoint_keeps_what_was_encoded(folder, encoded, tmp_path, monkeypatch):
    monkeypatch.setattr(comparer, "TASK_WORDS", 200)
    checkpoint, model = tmp_path / "run", tmp_path / "model"

    def trained(pairs=PAIRS):
        encoded.clear()
        checkpoint.unlink(missing_ok=True)
        unsupnlp.Aligner.train(pairs, encoder=folder, checkpoint=checkpoint, save=model)
        return model.read_bytes(), len(encoded)

    whole, _ = trained()
    journal = tmp_path / f"run.{encoding.CHECKPOINT_PART}"
    content = journal.read_bytes()
    assert trained() == (whole, 0)
    middle = len(content) // 2
    for damaged in (content[:middle], content[:middle] + b"\xff" * 9 + content[middle + 9 :]):
        journal.write_bytes(damaged)
        again, count = trained()
        assert (again, journal.read_bytes()) == (whole, content)
        assert 0 < count < 2 * len(PAIRS)
    with pytest.raises(unsupnlp.InputError, match="this checkpoint is of another run"):
        trained(PAIRS[1:])
    assert journal.read_bytes() == content


def test_empty_long_and_odd_pairs(folder):
    long = SOURCES[:90], TARGETS[:90]
    odd = [SOURCES[0], "\u200b", "река"], ["\u200b", "河", TARGETS[0]]
    pairs = [([], TARGETS[:2]), long, odd, ([], []), *PAIRS]
    for longest in (250, 40):
        aligner = unsupnlp.Aligner.train(pairs, encoder=folder, max_length=longest, tokenize=False)
        found = aligner.align(pairs)
        assert found[0] == found[3] == []
        assert found[1] == [(i, i) for i in range(90)]
        assert (0, 2) in found[2]
        assert np.isfinite(found.scores).all()


def test_raw_text_is_read_as_words(aligner):
    source, target = f"{SOURCES[1]}, {SOURCES[2]}.", f"{TARGETS[2]}, {TARGETS[1]}."
    assert aligner.align([(source, target)], tokenize=True)[0] == [(0, 2), (1, 1), (2, 0), (3, 3)]


def test_a_glossary_outweighs_the_encoder(aligner):
    pair = ["quux", *SOURCES[:3]], [*TARGETS[:3], "zork"]
    assert (1, 3) not in aligner.align([pair])[0]
    assert (1, 3) in aligner.align([pair], glossary={SOURCES[0]: "zork"})[0]


def test_an_update_keeps_an_encoder_or_adds_one(aligner, folder):
    more = invented(20, seed=2)
    updated = aligner.update(more[0])
    assert updated.encoder == aligner.encoder
    assert updated.evidence.tallies.sum() > aligner.evidence.tallies.sum()
    assert error_rate(updated, *more) < 1
    plain = unsupnlp.Aligner.train(PAIRS)
    assert error_rate(plain.update(more[0], encoder=folder), *more) < 1


def test_a_saved_aligner_records_its_encoder(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "first")
    pairs, model = as_file(tmp_path, PAIRS), tmp_path / "model"
    trained = run("align", pairs, "--encoder", tmp_path / "first", "--save", model)
    assert "encoder: trusted 100% in the source and 100% in the target" in trained.stderr
    (tmp_path / "first").rename(tmp_path / "second")
    assert f"{tmp_path / 'first'} at {Encoder.open(folder).revision}" in run("show", model).stdout
    assert "layer 1; trusted 100% in the source" in unsupnlp.load(model)._repr_html_()
    moved = run("align", pairs, "--load", model, "--encoder", tmp_path / "second")
    assert moved.stdout == trained.stdout
    other = write_encoder(tmp_path / "other")
    refused = run("align", pairs, "--load", model, "--encoder", other, status=1)
    assert "not the files that the model was trained with" in refused.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["align", "--textbook"], "--encoder is no part of the models of --textbook"),
        (["align", "--load", SAVED / "aligner-2.npz"], "train or update it with --encoder"),
        (["project", "--spans", "--links", BITEXT], "--encoder has no meaning with --links"),
    ],
)
def test_where_it_has_no_meaning(command, message, folder):
    assert message in run(*command, BITEXT, "--encoder", folder, status=2).stderr


def test_spans_are_carried(folder, aligner, tmp_path):
    (source, target), (_, first) = PAIRS[0], GOLD[0][0]
    pairs = as_file(tmp_path, [([f"<b>{source[0]}</b>", *source[1:]], target), *PAIRS[1:]])
    output = run("project", pairs, "--spans", "--encoder", folder).stdout
    assert f"<b>{target[first]}</b>" in output
    records = unsupnlp.project(pairs, spans=True, aligner=aligner, encoder=folder)
    assert [record["tagged_target"] for record in records] == output.splitlines()


def test_tags_are_carried(folder, tmp_path):
    tags = ["NOUN", "VERB", "ADJ"] * (WORDS // 3)
    tag_of = dict(zip(SOURCES + TARGETS, tags + tags, strict=True))
    tagged = (" ".join(f"{word}/{tag_of[word]}" for word in source) for source, _ in PAIRS)
    source = write(tmp_path, "source.conllu", conllu(*tagged))
    found = unsupnlp.project(PAIRS, source=source, encoder=folder)
    assert [[row["UPOS"] for row in each.rows()] for each in found] == [
        [tag_of[word] for word in own] for _, own in PAIRS
    ]


def test_moved_words_keep_their_evidence(aligner, encoded):
    (source, target), order = PAIRS[0], np.roll(range(len(PAIRS[0][0])), 2)
    pairs = sides_of([([], target), (source, target)])
    moved = aligner.evidence.reordered([(pairs, order)], 250)
    found = dataclasses.replace(aligner, evidence=moved).align(
        [([source[i] for i in order], target)]
    )
    assert sorted((order[i], j) for i, j in found[0]) == GOLD[0]
    assert not encoded
