"""A treebank as numbers: its rules, its words with their tags, and its trees as forests."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.binarise import INTERMEDIATE, TAG
from unsupnlp._ext.grammar.forest import Forest
from unsupnlp.corpus import even_ranges, normal_form, numbering
from unsupnlp.corpus.histogram import Counted, Histogram, places_in
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar.binarise import Binariser, Trees
from unsupnlp.grammar.rules import FIRST_TAG, MAX_SYMBOLS, NOTHING, ROOT, Rules, rule_order
from unsupnlp.spool import Shelf

Keys = NDArray[np.int64]

_SHARD_NODES = 100_000


class _Keys:
    """Names each rule and each entry by one number. Symbols that training lacks become NOTHING."""

    def __init__(self, nodes: Binariser, symbols: list[tuple[int, str]]) -> None:
        self.symbols = symbols
        self.chains = [(), *nodes.chains]
        count = FIRST_TAG + len(symbols)
        self.shape = count, count, count, len(self.chains)
        numbers = {symbol: number for number, symbol in enumerate(symbols, FIRST_TAG)}
        renumbered = (numbers.get(symbol, NOTHING) for symbol in nodes.symbols)
        self.symbol_numbers = np.array([NOTHING, ROOT, *renumbered], np.int32)
        words = numbering()
        self._word_numbers = np.array([words[normal_form(each)] for each in nodes.words.strings()])
        self.words = list(words)

    def of(self, trees: Trees) -> tuple[Keys, Keys]:
        """The key of each node's rule, and that of its entry, or -1 where it has none."""
        symbols = self.symbol_numbers[trees.rows[:, 0]].astype(np.int64)
        lefts, rights = np.hstack([symbols, NOTHING])[trees.children].T
        is_leaf = trees.rows[:, 2] < 0
        chains = np.where(is_leaf, 0, trees.rows[:, 3])
        words = np.where(is_leaf, trees.rows[:, 3], 0)
        rules = np.ravel_multi_index((symbols, lefts, rights, chains), self.shape)
        entries = (symbols - FIRST_TAG) * len(self.words) + self._word_numbers[words]
        return np.where(is_leaf, -1, rules), np.where(is_leaf & (symbols != NOTHING), entries, -1)


def _batches(trees: Iterable[Sentence], name: str) -> Iterator[Batch]:
    reader = trees if isinstance(trees, SentenceReader) else SentenceReader(trees, name=name)
    return reader.batches()


class Treebank:
    """Trees to train on, in `shards`, and the counts of their rules and entries.

    An *entry* is a word with one of its tags. Entries are sorted by tag. Held-out trees add entries
    with no count, and those that need an unseen rule are left out. Errors start with `name`.
    """

    def __init__(
        self,
        trees: Iterable[Sentence],
        held_out: Iterable[Sentence] = (),
        name: str = "the treebank",
    ) -> None:
        nodes = Binariser()
        for batch in _batches(trees, name):
            nodes.add(batch)
        tree_count = len(nodes)
        symbols = sorted(nodes.symbols)
        if not tree_count:
            raise InputError(f"{name}: there are no trees to learn from")
        if len(symbols) > MAX_SYMBOLS:
            cause = f"its {len(symbols):,} tags, phrases and parts of phrases"
            raise InputError(f"{name}: {cause} pass the limit of {MAX_SYMBOLS:,}")
        for batch in _batches(held_out, name):
            nodes.add(batch)
        keys = _Keys(nodes, symbols)
        offsets = np.asarray(nodes.offsets)[: tree_count + 1]
        # A small treebank is cut in four, for threads to share, unless those would be tiny.
        shard_size = min(_SHARD_NODES, max(offsets[-1] // 4 + 1, _SHARD_NODES // 10))
        parts = even_ranges(offsets, shard_size)
        held = nodes.read(slice(tree_count, len(nodes)))

        digest = hashlib.sha256(repr([tree_count, symbols, keys.words, keys.chains]).encode())
        digest.update(np.column_stack([*keys.of(held), held.children]).tobytes())
        rules, entries, initial_entries = Histogram(), Histogram(), Histogram()
        for part in map(nodes.read, parts):
            rule_keys, entry_keys = keys.of(part)
            digest.update(np.column_stack([rule_keys, entry_keys, part.children]).data)
            rules.add(rule_keys[rule_keys >= 0])
            entries.add(entry_keys[entry_keys >= 0])
            initial_entries.add(entry_keys[part.starts])
        self.digest = digest.hexdigest()
        self.words = keys.words
        self._number_rules(keys, *rules.counted())
        self._number_entries(keys.of(held)[1], entries.counted(), initial_entries.counted())
        self.shards = Shelf(self._forest(keys, part) for part in map(nodes.read, parts))
        self.held_out = self._derivable(keys, held)

    def _number_rules(self, keys: _Keys, found: Keys, counts: NDArray[np.int64]) -> None:
        parents, lefts, rights, chains = np.array(np.unravel_index(found, keys.shape), np.int32)
        order = rule_order(parents, lefts, rights)
        kinds = [kind for kind, _ in keys.symbols]
        self.rules = Rules(
            labels=["", "ROOT", *(label for _, label in keys.symbols)],
            first_phrase=FIRST_TAG + kinds.count(TAG),
            first_intermediate=FIRST_TAG + len(kinds) - kinds.count(INTERMEDIATE),
            parents=parents[order],
            lefts=lefts[order],
            rights=rights[order],
            chains=[list(keys.chains[chain]) for chain in chains[order]],
        )
        self.rule_counts = counts[order].astype(np.float64)
        self._rule_keys = found
        self._rule_numbers = np.hstack([np.argsort(order), -1])

    def _number_entries(self, held_out: Keys, trained: Counted, initial: Counted) -> None:
        found = np.union1d(trained[0], held_out[held_out >= 0])
        self._entry_keys = found
        self.entry_tags, self.entry_words = np.array(np.divmod(found, len(self.words)), np.int32)
        self.entry_counts = np.zeros(len(found))
        self.entry_counts[places_in(found, trained[0])] = trained[1]
        # How often each entry starts a sentence.
        self.entry_initial_counts = np.zeros(len(found), np.int64)
        self.entry_initial_counts[places_in(found, initial[0])] = initial[1]

    def _numbers(self, keys: _Keys, trees: Trees) -> tuple[Keys, Keys]:
        """Each node's rule and entry, or -1."""
        rules, entries = keys.of(trees)
        rule_numbers = self._rule_numbers[places_in(self._rule_keys, rules)]
        return rule_numbers, places_in(self._entry_keys, entries)

    def _derivable(self, keys: _Keys, trees: Trees) -> Forest | None:
        """The trees whose rules and tags training has seen, or None if there are none."""
        is_known = np.maximum(*self._numbers(keys, trees)) >= 0
        usable = np.minimum.reduceat(is_known, trees.starts)
        if not usable.any():
            return None
        kept = Trees(trees.rows[usable.repeat(trees.sizes)], trees.sizes[usable])
        return self._forest(keys, kept)

    def _forest(self, keys: _Keys, trees: Trees) -> Forest:
        rules, entries = self._numbers(keys, trees)
        symbols = keys.symbol_numbers[trees.rows[:, 0]]
        edges = np.column_stack([rules, trees.children])[rules >= 0].astype(np.int32)
        offsets = np.hstack([0, rules >= 0]).cumsum(dtype=np.int32)
        return Forest(symbols, entries.astype(np.int32), offsets, edges)
