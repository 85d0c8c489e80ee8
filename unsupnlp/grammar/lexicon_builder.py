"""Makes the lexicon that a parser uses, from the entries that training counts."""

import numpy as np

from unsupnlp.grammar.entries import RARE_COUNT, Entries
from unsupnlp.grammar.layout import Layout, Values
from unsupnlp.grammar.lexicon import Lexicon, commonest_tags
from unsupnlp.grammar.spelling import Guesser
from unsupnlp.grammar.treebank import Treebank


class LexiconBuilder:
    """Makes a treebank's `Lexicon`, and for each grammar the ratios that go with its rows."""

    def __init__(self, treebank: Treebank, entries: Entries) -> None:
        self._entries = entries
        seen = np.flatnonzero(entries.counts)
        # These lists have the rows of words, and then those of each level of signature.
        self._kept = [seen]
        keys = [treebank.entry_words[seen].astype(np.intp)]
        tags = [entries.tags[seen]]
        words = treebank.words[: keys[0].max() + 1]  # held-out words come after the others
        signatures: list[str] = []
        for level in entries.levels:
            counts = entries.counts
            if len(level.names) > 1:  # else it is the last resort, which must have every tag
                counts = np.where(entries.is_rare, counts, 0)
            kept = np.flatnonzero(np.bincount(level.groups, counts))
            used, numbers = np.unique(level.group_names[kept], return_inverse=True)
            self._kept.append(kept)
            keys.append(len(words) + len(signatures) + numbers)
            tags.append(level.group_tags[kept])
            signatures += [level.names[number] for number in used.tolist()]
        row_keys = np.concatenate(keys)
        self._order = np.argsort(row_keys, kind="stable")
        offsets = np.hstack([0, np.bincount(row_keys)]).cumsum()
        row_tags = np.concatenate(tags)[self._order].astype(np.int32)
        row_counts = entries.counts[seen][self._order[: len(seen)]].astype(np.float32)
        guesser = _fit_guesser(treebank, commonest_tags(words, offsets, row_tags, row_counts))
        self.lexicon = Lexicon(words, signatures, offsets, row_tags, row_counts, guesser)

    def ratios(self, counts: Values, layout: Layout) -> Values:
        """P(subcategory | tag, word) / P(subcategory | tag), for each row of the lexicon."""
        by_entry, by_group = self._entries.ratios(counts, layout)
        tables = zip([by_entry, *by_group], self._kept, strict=True)
        return np.concatenate([table[kept] for table, kept in tables])[self._order]


def _fit_guesser(treebank: Treebank, usual_tags: dict[str, int]) -> Guesser:
    """Learn tags from the spelling of rare words, each of which has a total weight of one.

    A capitalised word is one example where it starts a sentence, and another elsewhere.
    """
    words = treebank.entry_words
    frequencies = np.bincount(words, treebank.entry_counts)[words]
    is_capitalised = np.array([word[:1].isupper() for word in treebank.words])[words]
    initial_counts = np.where(is_capitalised, treebank.entry_initial_counts, 0)
    other_counts = treebank.entry_counts - initial_counts
    rare = np.flatnonzero((frequencies > 0) & (frequencies <= RARE_COUNT))
    counts = np.concatenate([other_counts[rare], initial_counts[rare]])
    occurs = counts > 0
    entries = np.tile(rare, 2)[occurs]
    is_initial = np.repeat([0, 1], len(rare))[occurs]
    keys, examples = np.unique(2 * words[entries] + is_initial, return_inverse=True)
    targets = np.zeros((len(keys), len(treebank.rules.tags)), np.float32)
    targets[examples, treebank.entry_tags[entries]] = counts[occurs] / frequencies[entries]
    tokens = [(treebank.words[key // 2], bool(key % 2)) for key in keys.tolist()]
    return Guesser.fitted(tokens, targets, usual_tags)
