"""What the translation tables would say of a pair if it had not been in training.

A word that is in one pair alone is linked to that pair's words, right or wrong, and then seems to
translate them. So a pair's own links are taken out of the counts, once for each copy of it that
was trained on.
"""

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid, agree
from unsupnlp._ext.alignment.leaving_out import back_off
from unsupnlp._ext.alignment.translation import fill
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.decoding import posterior_grids
from unsupnlp.alignment.models import best_without_fertility
from unsupnlp.alignment.parameters import TranslationCounts
from unsupnlp.alignment.sides import Batch, Side, in_pieces
from unsupnlp.alignment.translation import LIKENESS, Translation, empty_table
from unsupnlp.alignment.vocabulary import LEVELS


def score_batch(aligner: Aligner, batch: Batch) -> NDArray[np.float64]:
    """The two scores of each pair that `batch_of` has turned into numbers."""
    return aligner.scorer.scores(batch, evidence_for(aligner, batch))


def evidence_for(aligner: Aligner, batch: Batch) -> NDArray[np.float64]:
    """By pair and direction, the mean over target words of ln (P(word | source) / P(word))."""
    evidence = np.zeros((len(batch[0].lengths), 2))
    owners, _, pieces = in_pieces(batch, aligner.max_length)
    if not len(owners):
        return evidence
    sides, links, _ = posterior_grids(aligner, pieces, calibrated=False)
    if not aligner.textbook:
        agree(*links)
    copies = aligner.seen.copies_of(sides).astype(np.float32)
    both = aligner.translations
    counts = [parameters.translation for parameters in aligner.directions]
    grids = [
        grid_without(links[d], copies, both[d], counts[d], sides[d], sides[1 - d]) for d in (0, 1)
    ]
    aligner.glossary.add_to(grids, sides, both)
    for d, parameters in enumerate(aligner.directions):
        model = best_without_fertility(parameters, aligner.textbook)
        ratios, _ = model.expect(parameters, grids[d], sides[d], sides[1 - d])
        words = np.bincount(owners, np.diff(sides[1 - d].offsets), len(evidence))
        evidence[:, d] = np.bincount(owners, ratios, len(evidence)) / words.clip(1)
    return evidence


def grid_without(
    links: Grid,
    copies: NDArray[np.float32],
    translation: Translation,
    counts: TranslationCounts,
    source: Side,
    target: Side,
) -> Grid:
    """As `Translation.grid`, less so many `copies` of each pair's `links`.

    The null word gives the background. Textbook counts back off too, straight to the background.
    """
    nulls = np.ones(len(target.words), np.float32)
    no_tables = [empty_table(rows) for rows in translation.target.sizes]

    def filled(level: int, weights: NDArray[np.float32] | float, likeness: float = 0) -> Grid:
        """One term of `fill`'s sum. With `likeness`, it has no counts."""
        source_words, target_words = source.words.copy(), target.words.copy()
        source_words["weights"][:, level] = weights
        target_words["weights"][:, level] = 1 / backgrounds[0] if likeness else 1
        tables = list(no_tables)
        if level < LEVELS and not likeness:
            tables[level] = counts.levels[level].table
        grid, widths = Grid(source, target), translation.source.sizes
        fill(grid, tables, widths, source_words, target_words, nulls * (level == LEVELS), likeness)
        return grid

    source_ids, target_ids = (np.ascontiguousarray(s.words["ids"].T) for s in (source, target))
    backgrounds = [own[target_ids[n]] for n, own in enumerate(translation.target.background)]
    totals = [own.totals[source_ids[n]] for n, own in enumerate(counts.levels)]
    ratios = filled(LEVELS, 1)
    for level in reversed(range(1 if translation.textbook else LEVELS)):
        by_word = source_ids[level], target_ids[level], totals[level], backgrounds[level]
        back_off(ratios, filled(level, 1), links, copies, *by_word, translation.strengths[level])
    alike = filled(0, 1 / (totals[0] + translation.strengths[0]), LIKENESS)
    np.asarray(ratios.cells)[:] += alike.cells
    return ratios
