"""A treebank as numbers: its rules, its words with their tags, and its trees as forests."""

import hashlib
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp.corpus import even_ranges, normal_form, numbering
from unsupnlp.corpus.histogram import Counted, Histogram, places_in
from unsupnlp.errors import InputError
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar.rules import FIRST_TAG, MAX_SYMBOLS, NOTHING, ROOT, Rules, rule_order
from unsupnlp.spool import Shelf, Spool

Keys = NDArray[np.int64]

_TAG, _PHRASE, _PART = range(3)
_SHARD_NODES = 100_000


class _Trees(NamedTuple):
    rows: NDArray[np.int32]
    sizes: NDArray[np.int64]

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @property
    def children(self) -> NDArray[np.int64]:
        """By node, its left and right one among all these trees' nodes, or -1."""
        own = self.rows[:, 1:3]
        return np.where(own < 0, -1, own + self.starts.repeat(self.sizes)[:, None])


class _Nodes:
    """Binarised trees, with all things numbered as they first come. Children precede parents."""

    def __init__(self) -> None:
        self.symbols, self.words, self.chains = numbering(FIRST_TAG), numbering(), numbering(1)
        # For each node: its symbol, its left and right node in its tree, and its word or chain.
        self._spool, self._latest = Spool(np.int32), array("i")
        self.ends = array("q", [0])

    def read(self, trees: slice) -> "_Trees":
        self._flush()
        ends = np.array(self.ends[trees.start : trees.stop + 1])
        rows = self._spool[4 * ends[0] : 4 * ends[-1]].reshape(-1, 4)
        return _Trees(rows, np.diff(ends))

    def _flush(self) -> None:
        self._spool.append(self._latest)
        self._latest = array("i")

    def add(self, tree: Sentence) -> None:
        symbols, rows, tags = self.symbols, self._latest, tree.columns["XPOS"]
        for word, tag in zip(tree.words, tags, strict=True):
            rows.extend((symbols[_TAG, tag], -1, -1, self.words[word]))
        node, placed = len(tags), 0
        # What is not yet in a phrase: its start, its node, and the unary labels above that.
        waiting: list[tuple[int, int, tuple[str, ...]]] = []
        for label, start, end in [*tree.brackets, ("", 0, len(tags))]:
            while placed < end:
                waiting.append((placed, placed, ()))
                placed += 1
            count = len(waiting) - 1
            while waiting[count][0] > start:
                count -= 1
            if count == len(waiting) - 1 and label:
                waiting[-1] = start, waiting[-1][1], (*waiting[-1][2], label)
                continue
            left = -1
            for index, (_, child, chain) in enumerate(waiting[count:], count + 1):
                if chain:
                    passed = self.chains[chain[:-1]] if len(chain) > 1 else 0
                    rows.extend((symbols[_PHRASE, chain[-1]], -1, child, passed))
                    child, node = node, node + 1
                if left >= 0:
                    kind = _PHRASE if index == len(waiting) and label else _PART
                    rows.extend((symbols[kind, label], left, child, 0))
                    child, node = node, node + 1
                left = child
            waiting[count:] = [(start, left, ())]
        rows.extend((ROOT, -1, waiting[0][1], 0))
        self.ends.append(self.ends[-1] + node + 1)
        if len(rows) > 4 * _SHARD_NODES:
            self._flush()


class _Keys:
    """Names each rule and each entry by one number. Symbols that training lacks become NOTHING."""

    def __init__(self, nodes: _Nodes, symbols: list[tuple[int, str]]) -> None:
        self.symbols, self.chains = symbols, [(), *nodes.chains]
        self.shape = *[FIRST_TAG + len(symbols)] * 3, len(self.chains)
        numbers = {symbol: number for number, symbol in enumerate(symbols, FIRST_TAG)}
        own = (numbers.get(symbol, NOTHING) for symbol in nodes.symbols)
        self.symbol_numbers = np.array([NOTHING, ROOT, *own], np.int32)
        words = numbering()
        self._word_numbers = np.array([words[normal_form(spelling)] for spelling in nodes.words])
        self.words = list(words)

    def of(self, trees: _Trees) -> tuple[Keys, Keys]:
        """By node, those of its rule and its entry, or -1."""
        symbols = np.append(self.symbol_numbers[trees.rows[:, 0]], NOTHING).astype(np.int64)
        lefts, rights = symbols[trees.children].T
        symbols, last, is_leaf = symbols[:-1], trees.rows[:, 3], trees.rows[:, 2] < 0
        rules = np.ravel_multi_index((symbols, lefts, rights, last * ~is_leaf), self.shape)
        entries = (symbols - FIRST_TAG) * len(self.words) + self._word_numbers[last * is_leaf]
        return np.where(is_leaf, -1, rules), np.where(is_leaf & (symbols != NOTHING), entries, -1)


class Treebank:
    """Held-out trees add entries with no count. Those that need an unseen rule are left out.

    An *entry* is a word with one of its tags. Entries are sorted by tag.
    """

    def __init__(
        self,
        trees: Iterable[Sentence],
        held_out: Iterable[Sentence] = (),
        name: str = "the treebank",
    ) -> None:
        nodes = _Nodes()
        for tree in filter(lambda tree: tree.words, trees):
            nodes.add(tree)
        trained, symbols = len(nodes.ends) - 1, list(nodes.symbols)
        if not trained:
            raise InputError(f"{name}: there are no trees to learn from")
        if len(symbols) > MAX_SYMBOLS:
            cause = f"its {len(symbols):,} tags, phrases and parts of phrases"
            raise InputError(f"{name}: {cause} pass the limit of {MAX_SYMBOLS:,}")
        for tree in filter(lambda tree: tree.words, held_out):
            nodes.add(tree)
        keys, ends = _Keys(nodes, sorted(symbols)), np.asarray(nodes.ends)
        size = min(_SHARD_NODES, max(ends[trained] // 4 + 1, _SHARD_NODES // 10))
        parts = even_ranges(ends[: trained + 1], size)
        held = nodes.read(slice(trained, len(ends) - 1))
        names = [trained, *map(list, (nodes.symbols, nodes.words, nodes.chains))]
        digest = hashlib.sha256(repr(names).encode() + held.rows.tobytes())
        rules, entries, firsts = Histogram(), Histogram(), Histogram()
        for part in map(nodes.read, parts):
            digest.update(part.rows.data)
            by_rule, by_entry = keys.of(part)
            rules.add(by_rule[by_rule >= 0])
            entries.add(by_entry[by_entry >= 0])
            firsts.add(by_entry[part.starts])
        self.digest, self.words = digest.hexdigest(), keys.words
        self._number_rules(keys, *rules.counted())
        self._number_entries(keys.of(held)[1], entries.counted(), firsts.counted())
        self.shards = Shelf(self._forest(keys, part) for part in map(nodes.read, parts))
        usable = np.maximum(*self._numbers(keys, held)) >= 0
        usable = np.minimum.reduceat(usable, held.starts)
        held = _Trees(held.rows[usable.repeat(held.sizes)], held.sizes[usable])
        self.held_out = [self._forest(keys, held)] if usable.any() else []

    def _number_rules(self, keys: _Keys, found: Keys, counts: NDArray[np.int64]) -> None:
        parents, lefts, rights, passed = np.array(np.unravel_index(found, keys.shape), np.int32)
        order = rule_order(parents, lefts, rights)
        kinds = [kind for kind, _ in keys.symbols]
        self.rules = Rules(
            ["", "ROOT", *(label for _, label in keys.symbols)],
            FIRST_TAG + kinds.count(_TAG),
            FIRST_TAG + len(kinds) - kinds.count(_PART),
            parents[order],
            lefts[order],
            rights[order],
            [list(keys.chains[chain]) for chain in passed[order]],
        )
        self.rule_counts = counts[order].astype(np.float64)
        self._rule_keys, self._rule_numbers = found, np.append(np.argsort(order), -1)

    def _number_entries(self, held_out: Keys, trained: Counted, firsts: Counted) -> None:
        found = self._entry_keys = np.union1d(trained[0], held_out[held_out >= 0])
        self.entry_tags, self.entry_words = np.array(np.divmod(found, len(self.words)), np.int32)
        self.entry_counts, self.entry_firsts = np.zeros(len(found)), np.zeros(len(found), np.int64)
        self.entry_counts[places_in(found, trained[0])] = trained[1]
        self.entry_firsts[places_in(found, firsts[0])] = firsts[1]

    def _numbers(self, keys: _Keys, trees: _Trees) -> tuple[Keys, Keys]:
        """Each node's rule and entry, or -1."""
        rules, entries = keys.of(trees)
        by_rule = self._rule_numbers[places_in(self._rule_keys, rules)]
        return by_rule, places_in(self._entry_keys, entries)

    def _forest(self, keys: _Keys, trees: _Trees) -> Forest:
        rules, entries = self._numbers(keys, trees)
        edges = np.column_stack([rules, trees.children])[rules >= 0].astype(np.int32)
        offsets = np.append(0, rules >= 0).cumsum(dtype=np.int32)
        return Forest(
            keys.symbol_numbers[trees.rows[:, 0]], entries.astype(np.int32), offsets, edges
        )
