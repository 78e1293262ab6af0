"""When two cases are the same case, in time linear in the data.

One text is a copy of another if the other has most of its word pairs, and a good part of its
telling ones: those that few texts in the pool have. Boilerplate is never telling.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from harness.cases import Case
from harness.datasets.sketches import BINS, EMPTY, ID, PAIRS, TEXT, sketches

__all__ = ["copy_groups", "find_copies", "match_sketches", "sketches"]

SHARED_PAIRS = 0.55
SHARED_TELLING_PAIRS = 0.45
SHARED_BY_LONGER = 0.25
"""A stock sentence is no copy of each long case that has it, unless their ids are the same."""

FEW_TEXTS = 4
"""A pair is telling if no more texts have it."""
LEAST_TELLING_PAIRS = 5
"""A text with fewer has many copies, so its next rarest pairs count as telling too."""
MOST_TEXTS = 20
"""Wording that more different texts share is a form that they fill in, and is never telling."""

_TEXTS_AT_ONCE = 256
_ROW_BITS = 24


def find_copies(pool: Sequence[Case], cases: Sequence[Case]) -> list[tuple[int, ...]]:
    """For each case, the positions in the pool of its copies and near copies, in order."""
    return match_sketches(sketches(pool), sketches(cases))


def match_sketches(pool: np.ndarray, cases: np.ndarray) -> list[tuple[int, ...]]:
    """`find_copies` on `sketches`. No case's result depends on the other cases."""
    if not (len(pool) and len(cases)):
        return [()] * len(cases)
    pool_texts, case_texts = _positions_by_text(pool), _positions_by_text(cases)
    holders = list(pool_texts.values())
    index = _Index(pool[[positions[0] for positions in holders], PAIRS])
    near = index.near(cases[[positions[0] for positions in case_texts.values()], PAIRS])
    found: list[tuple[int, ...]] = [()] * len(cases)
    for (text, positions), rows in zip(case_texts.items(), near, strict=True):
        copies = tuple(sorted({*pool_texts.get(text, ()), *chain(*(holders[r] for r in rows))}))
        for position in positions:
            found[position] = copies
    by_id = {case_id: row for row, case_id in enumerate(pool[:, ID].tolist())}
    for position, case in enumerate(cases):
        row = by_id.get(case[ID])
        if row is None or (pool[row, TEXT] == case[TEXT]).all():
            continue
        if index.alike(case[None, PAIRS], pool[row, None, PAIRS], shared_by_longer=0).any():
            found[position] = tuple(sorted({*found[position], row}))
    return found


def copy_groups(cases: Sequence[Case]) -> list[tuple[int, ...]]:
    """Every position once, with those of its copies and of their copies, in order."""
    if not cases:
        return []
    sketched = sketches(cases)
    holders = list(_positions_by_text(sketched).values())
    texts = sketched[[positions[0] for positions in holders], PAIRS]
    linked: list[list[int]] = [[] for _ in holders]
    for text, rows in enumerate(_Index(texts).near(texts)):
        for row in rows:
            linked[text].append(row)
            linked[row].append(text)
    groups, seen = [], set()
    for first in range(len(holders)):
        group, waiting = [], [first]
        while waiting:
            if (text := waiting.pop()) not in seen:
                seen.add(text)
                group += holders[text]
                waiting += linked[text]
        if group:
            groups.append(tuple(sorted(group)))
    return sorted(groups)


def _positions_by_text(sketched: np.ndarray) -> dict[bytes, list[int]]:
    """In the order of the texts' hashes, so that the order of the cases breaks no tie."""
    positions = defaultdict(list)
    for position, text in enumerate(sketched[:, TEXT].astype("<u4")):
        positions[text.tobytes()].append(position)
    return dict(sorted(positions.items()))


class _Index:
    """Which of a pool's different texts have each word pair."""

    def __init__(self, texts: np.ndarray) -> None:
        self._texts = texts
        rows = np.arange(len(texts), dtype=np.uint64)[:, None]
        entries = np.sort((_keys(texts) << np.uint64(_ROW_BITS) | rows)[texts != EMPTY])
        self._rows = (entries & np.uint64(2**_ROW_BITS - 1)).astype(np.int32)
        keys = np.append(entries >> np.uint64(_ROW_BITS), np.uint64(2**63))  # ends every search
        self._starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        self._keys = keys[self._starts]
        self._counts = np.diff(self._starts, append=len(entries))

    def near(self, texts: np.ndarray) -> Iterator[list[int]]:
        """For each text, the rows of those that are alike."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = texts[start : start + _TEXTS_AT_ONCE]
            asking, rows = self._candidates(batch)
            alike = self.alike(batch[asking], self._texts[rows], SHARED_BY_LONGER)
            ends = np.searchsorted(asking[alike], range(1, len(batch)))
            yield from (found.tolist() for found in np.split(rows[alike], ends))

    def alike(self, ones: np.ndarray, others: np.ndarray, shared_by_longer: float) -> np.ndarray:
        """Whether each of `ones` is a copy of the text beside it in `others`, or the reverse."""
        shared = (ones == others) & (ones != EMPTY)
        # The lesser hash of a bin is a fair draw from both texts: the other text lacks that pair.
        sides = [(ones, ones < others), (others, others < ones)]
        shares = [_share(shared, lacking) for _, lacking in sides]
        comparable = np.minimum(*shares) >= shared_by_longer
        alike = np.zeros(len(ones), bool)
        for (texts, lacking), share in zip(sides, shares, strict=True):
            if len(rows := np.flatnonzero(comparable & (share >= SHARED_PAIRS))):
                telling = self._telling(texts[rows])
                told = _share(shared[rows] & telling, lacking[rows] & telling)
                alike[rows] |= told >= SHARED_TELLING_PAIRS
        return alike

    def _candidates(self, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each text's position, beside each of the rows that share most rare pairs with it."""
        starts, counts = self._find(texts)
        asking, bins = np.nonzero((counts > 0) & (counts <= MOST_TEXTS))
        starts, counts = starts[asking, bins], counts[asking, bins]
        entries = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        meetings = np.repeat(asking, counts) * len(self._texts) + self._rows[entries]
        meetings, times = np.unique(meetings, return_counts=True)
        asking, rows = np.divmod(meetings, len(self._texts))
        best_first = np.argsort(asking * (BINS + 1) - times, kind="stable")
        ranks = np.arange(len(asking)) - np.searchsorted(asking, np.arange(len(texts)))[asking]
        chosen = best_first[ranks < MOST_TEXTS]
        return asking[chosen], rows[chosen]

    def _telling(self, texts: np.ndarray) -> np.ndarray:
        _, counts = self._find(texts)
        counts[texts == EMPTY] = MOST_TEXTS + 1
        enough = np.sort(counts, axis=1)[:, LEAST_TELLING_PAIRS - 1, None]
        return counts <= enough.clip(FEW_TEXTS, MOST_TEXTS)

    def _find(self, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the entries of each of these pairs start, and how many texts have it."""
        keys = _keys(texts)
        places = np.searchsorted(self._keys, keys.T).T  # bin by bin, which stays in the cache
        return self._starts[places], np.where(self._keys[places] == keys, self._counts[places], 0)


def _keys(texts: np.ndarray) -> np.ndarray:
    return np.arange(BINS, dtype=np.uint64) << np.uint64(32) | texts


def _share(shared: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    count = shared.sum(axis=1)
    return count / np.maximum(count + lacking.sum(axis=1), 1)
