"""A treebank as numbers: its rules, its words with their tags, and its trees as forests."""

import hashlib
from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.forest import Forest
from unsupnlp.corpus import even_ranges, normal_form, numbering
from unsupnlp.errors import InputError
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar.rules import FIRST_TAG, MAX_SYMBOLS, NOTHING, ROOT, Rules, rule_order

_TAG, _PHRASE, _PART = range(3)
_SHARD_NODES = 100_000


class _Nodes:
    """Binarised trees, with all things numbered as they first come. Children precede parents."""

    def __init__(self) -> None:
        self.symbols, self.words, self.chains = numbering(FIRST_TAG), numbering(), numbering(1)
        # For each node: its symbol, left and right node, and its word or else its chain.
        self.rows = array("i")
        self.ends = [0]

    def add(self, tree: Sentence) -> None:
        symbols, rows, tags = self.symbols, self.rows, tree.columns["XPOS"]
        node = len(rows) // 4
        for word, tag in zip(tree.words, tags, strict=True):
            rows.extend((symbols[_TAG, tag], -1, -1, self.words[word]))
        first, node, placed = node, node + len(tags), 0
        # What is not yet in a phrase: its start, its node, and the unary labels above that.
        waiting: list[tuple[int, int, tuple[str, ...]]] = []
        for label, start, end in [*tree.brackets, ("", 0, len(tags))]:
            while placed < end:
                waiting.append((placed, first + placed, ()))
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
        self.ends.append(node + 1)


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
        ends, rows = np.array(nodes.ends), np.asarray(nodes.rows).reshape(-1, 4)
        self.digest = hashlib.sha256(
            repr([trained, *map(list, (nodes.symbols, nodes.words, nodes.chains))]).encode()
            + rows.tobytes()
        ).hexdigest()
        numbers = {symbol: number for number, symbol in enumerate(sorted(symbols), FIRST_TAG)}
        renumbered = [NOTHING, ROOT, *(numbers.get(symbol, NOTHING) for symbol in nodes.symbols)]
        rows[:, 0] = np.array(renumbered, np.int32)[rows[:, 0]]
        is_trained = np.arange(len(rows)) < ends[trained]
        rules = self._number_rules(rows, is_trained, sorted(symbols), [(), *nodes.chains])
        entries = self._number_entries(rows, is_trained, list(nodes.words))
        self.entry_firsts = np.bincount(entries[ends[:trained]], minlength=len(self.entry_tags))
        usable = np.minimum.reduceat(np.maximum(rules, entries), ends[:-1]) >= 0

        def forest(trees: NDArray[np.intp]) -> Forest:
            sizes = np.diff(ends)[trees]
            shifts = np.repeat(ends[trees] - (sizes.cumsum() - sizes), sizes)
            kept = np.arange(len(shifts)) + shifts
            inner = rules[kept] >= 0
            children = np.maximum(rows[kept, 1:3] - shifts[:, None], -1)
            edges = np.column_stack([rules[kept], children])[inner].astype(np.int32)
            offsets = np.append(0, inner).cumsum(dtype=np.int32)
            return Forest(rows[kept, 0], entries[kept], offsets, edges)

        size = min(_SHARD_NODES, max(ends[trained] // 4 + 1, _SHARD_NODES // 10))
        parts = even_ranges(ends[: trained + 1], size)
        self.shards = [forest(np.arange(part.start, part.stop)) for part in parts]
        held = trained + np.flatnonzero(usable[trained:])
        self.held_out = [forest(held)] if len(held) else []

    def _number_rules(
        self,
        rows: NDArray[np.int32],
        is_trained: NDArray[np.bool_],
        symbols: list[tuple[int, str]],
        chains: list[tuple[str, ...]],
    ) -> NDArray[np.int32]:
        """Each node's rule, or -1."""
        inner = np.flatnonzero(rows[:, 2] >= 0)
        symbol_of = np.append(rows[:, 0], NOTHING)
        parts = rows[inner, 0], symbol_of[rows[inner, 1]], symbol_of[rows[inner, 2]], rows[inner, 3]
        shape = *[FIRST_TAG + len(symbols)] * 3, len(chains)
        keys, places = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
        counts = np.bincount(places, is_trained[inner])
        parents, lefts, rights, passed = np.array(np.unravel_index(keys, shape), np.int32)
        order = rule_order(parents, lefts, rights)
        order = order[counts[order] > 0]
        kinds = [kind for kind, _ in symbols]
        self.rules = Rules(
            ["", "ROOT", *(label for _, label in symbols)],
            FIRST_TAG + kinds.count(_TAG),
            FIRST_TAG + len(kinds) - kinds.count(_PART),
            parents[order],
            lefts[order],
            rights[order],
            [list(chains[chain]) for chain in passed[order]],
        )
        self.rule_counts = counts[order]
        numbers, by_node = np.full(len(keys), -1, np.int32), np.full(len(rows), -1, np.int32)
        numbers[order] = np.arange(len(order))
        by_node[inner] = numbers[places]
        return by_node

    def _number_entries(
        self, rows: NDArray[np.int32], is_trained: NDArray[np.bool_], spellings: list[str]
    ) -> NDArray[np.int32]:
        """Each node's entry, or -1."""
        numbers = numbering()
        words = np.array([numbers[normal_form(spelling)] for spelling in spellings])
        self.words = list(numbers)
        leaves = np.flatnonzero((rows[:, 2] < 0) & (rows[:, 0] != NOTHING))
        keys = (rows[leaves, 0] - FIRST_TAG).astype(np.int64) * len(numbers) + words[
            rows[leaves, 3]
        ]
        keys, places = np.unique(keys, return_inverse=True)
        self.entry_tags, self.entry_words = np.array(np.divmod(keys, len(numbers)), np.int32)
        self.entry_counts = np.bincount(places, is_trained[leaves])
        by_node = np.full(len(rows), -1, np.int32)
        by_node[leaves] = places
        return by_node
