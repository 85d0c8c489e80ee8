"""Goes on learning from new pairs, by incremental EM (Neal and Hinton 1998).

An aligner's tables are the expected counts of the pairs that it has seen. Those stay as they are,
and each iteration counts the new pairs afresh and adds them. Jumps and fertilities move from their
old values by the new counts' share. What all words have in common, such as distortion, is kept.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment import direction
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.counting import BitextCounter, log_likelihood
from unsupnlp.alignment.encoding import read
from unsupnlp.alignment.parameters import AlignmentState, Level, Parameters, Table
from unsupnlp.alignment.seen import Seen
from unsupnlp.alignment.translation import Translation, back_off_for
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import offsets_of
from unsupnlp.training import Evaluate, Measures, Run, Rung, Stage, Step, climb, identity_of

Numbers = NDArray[np.int32]

# Of Model 1, Model 2 and the last model. Tuned on parts of the corpora of docs/align.md.
_ITERATIONS = 3, 2, 2
# Old pairs with so many words, which are also over this share of all, leave little to learn.
_MANY_OLD_TOKENS = 200_000
_FEW_PAIRS_OLD_SHARE = 0.95
_FEW_PAIRS_ITERATIONS = 0, 1, 2


def update(
    old: Aligner,
    bitext: Bitext,
    run: Run,
    score: Callable[[Aligner], Measures] | None = None,
    encoder: Encoder | None = None,
) -> Aligner:
    """The aligner after it has seen these pairs too. Their vocabularies extend its own.

    The `encoder` is the old aligner's, if that has one.
    """
    options = bitext.options
    numbers = list(map(_new_numbers, old.vocabularies, bitext.vocabularies))
    grown = replace(
        old,
        vocabularies=bitext.vocabularies,
        back_off=back_off_for(bitext.vocabularies),
        seen=Seen.added([old.seen.renumbered(numbers), bitext.seen]),
        evidence=read(encoder, bitext, run, old.evidence) if encoder else None,
    )
    both = grown.translations
    directions = [_grown(old.directions[d], both[d], numbers[d], numbers[1 - d]) for d in (0, 1)]
    grown = replace(grown, directions=directions)

    def aligner(state: AlignmentState) -> Aligner:
        return replace(grown, directions=state.directions)

    evaluate: Evaluate | None = score and (lambda state, _: score(aligner(state)))
    loaded = None if run.checkpoint is None else _digest(old)
    identity = identity_of(options, text=bitext.digest(), load=loaded, encoder=encoder)
    stages = _plan(old, grown, options.iterations)
    counter = BitextCounter(bitext, both, grown.glossary, grown.evidence)
    ladder = [Rung(UpdateStage(name, grown, counter), count, exact=True) for name, count in stages]
    return aligner(climb(ladder, run, identity, evaluate, bitext.workers))


def _tokens(aligner: Aligner) -> int:
    return sum(int(side.spelling_counts.sum()) for side in aligner.vocabularies)


def _plan(old: Aligner, grown: Aligner, iterations: int | None) -> list[tuple[str, int]]:
    """Simpler models come first, as in training, or the old model's guesses would be locked in."""
    are_few = _tokens(old) > max(_MANY_OLD_TOKENS, _FEW_PAIRS_OLD_SHARE * _tokens(grown))
    ones, twos, lasts = _FEW_PAIRS_ITERATIONS if are_few else _ITERATIONS
    below = {"model1": ones, "model2": 0 if old.directions[0].positions is None else twos}
    stages = [(name, count) for name, count in below.items() if count and name != old.model]
    return [*stages, (old.model, lasts if iterations is None else iterations)]


def _new_numbers(old: Vocabulary, new: Vocabulary) -> Numbers:
    """Each old word's number. A vocabulary that grows keeps its spellings in their places."""
    numbers = np.empty(len(old.words), np.int32)
    numbers[old.spelling_words] = new.spelling_words[: len(old.spellings)]
    return numbers


def _digest(aligner: Aligner) -> str:
    digest = hashlib.sha256(repr((aligner.model, aligner.glossary.entries)).encode())
    for parameters in aligner.directions:
        digest.update(parameters.translation.levels[0].table[2].data)
    return digest.hexdigest()


class UpdateStage(Stage[AlignmentState, AlignmentState]):
    """EM for one model of an `old` aligner, whose vocabularies are already the bitext's."""

    travels = False

    def __init__(self, name: str, old: Aligner, counter: BitextCounter) -> None:
        self.name = name
        self._model = direction.model_named(name, old.textbook)
        self._counter = counter
        self._old = tuple(old.directions)

    def start(self, below: AlignmentState | None, step: Step) -> AlignmentState:
        return below or AlignmentState(self._old)

    def iterate(self, state: AlignmentState, step: Step) -> tuple[AlignmentState, Measures]:
        model = self._model
        totals = self._counter.totals(model, state.directions, step)

        def maximize(d: int) -> Parameters:
            old, total = self._old[d], totals[d]
            counts = total.by_level(old.translation.smoothing)
            counts = total.translation.added(old.translation, counts)
            parameters = model.adapt(old, total.model_counts(model.zeros(old)))
            return replace(parameters, translation=counts)

        likelihood = log_likelihood(totals, self._counter.bitext)
        return AlignmentState(tuple(step.map(maximize, (0, 1)))), {"log_likelihood": likelihood}


def _grown(
    parameters: Parameters, translation: Translation, sources: Numbers, targets: Numbers
) -> Parameters:
    """One direction's parameters under larger vocabularies. New words start as unseen ones."""
    source_rows = _old_rows(sources, len(translation.source.words))
    target_rows = _old_rows(targets, len(translation.target.words))
    counts, jumps, fertility = parameters.translation, parameters.jumps, parameters.fertility
    levels = []
    for level, old in enumerate(counts.levels):
        # Words keep their order, and so do their prefixes.
        columns = np.unique(translation.source.groups[level][sources])
        rows = np.unique(translation.target.groups[level][targets])
        table = _spread(old.table, rows, columns, translation.target.sizes[level])
        levels.append(Level(table, old.totals[_old_rows(columns, translation.source.sizes[level])]))
    counts = replace(counts, levels=tuple(levels), nulls=counts.nulls[target_rows])
    if jumps is not None:
        jumps = jumps[np.hstack([0, source_rows + 1])]
    if fertility is not None:
        fertility = replace(fertility, probabilities=fertility.probabilities[source_rows])
    if (distortion := parameters.relative_distortion) is not None:
        distortion = replace(
            distortion,
            source_classes=distortion.source_classes[source_rows],
            target_classes=distortion.target_classes[target_rows],
        )
    return replace(
        parameters,
        translation=counts,
        jumps=jumps,
        fertility=fertility,
        relative_distortion=distortion,
    )


def _old_rows(numbers: Numbers, count: int) -> NDArray[np.intp]:
    """For each of `count` words and then an unseen one, its old number, or the old unseen one's."""
    rows = np.full(count + 1, len(numbers))
    rows[numbers] = np.arange(len(numbers))
    return rows


def _spread(table: Table, rows: Numbers, columns: Numbers, height: int) -> Table:
    """The table with these numbers for its rows, which rise, and for its columns."""
    offsets, old_columns, counts = table
    lengths = np.zeros(height, np.int64)
    lengths[rows] = np.diff(offsets)
    return offsets_of(lengths), columns.take(old_columns), counts
