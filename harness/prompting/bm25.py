"""rank-bm25's Okapi ranking, with all queries scored as one sparse product."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from rank_bm25 import BM25Okapi
from scipy.sparse import csr_array

from harness.datasets.text import CHINESE

WORD = re.compile(r"\w+")
SCORES_PER_BLOCK = 8_000_000
# On a tiny corpus rank-bm25's weights reach zero or less, which would punish a shared word.
LEAST_WEIGHT = 1e-6
# Sums in another order differ in their last digits, and must still tie.
DECIMALS = 9


def segment(text: str) -> list[str]:
    """Lower-case words without punctuation."""
    text = text.lower()
    if not CHINESE.search(text):
        return WORD.findall(text)
    import rjieba

    return [word for word in rjieba.cut(text) if WORD.match(word)]


class Bm25Index:
    def __init__(self, texts: Iterable[str]) -> None:
        # A text with no word at all would make rank-bm25 divide by zero.
        okapi = BM25Okapi([list(map(sys.intern, segment(text))) or [""] for text in texts])
        self._columns = {word: column for column, word in enumerate(okapi.idf)}
        idf = np.maximum(np.fromiter(okapi.idf.values(), float), LEAST_WEIGHT)
        weights = self._counts(okapi.doc_freqs)  # (documents, words)
        damping = okapi.k1 * (1 - okapi.b + okapi.b * np.array(okapi.doc_len) / okapi.avgdl)
        damping = np.repeat(damping, np.diff(weights.indptr))
        weights.data *= idf[weights.indices] * (okapi.k1 + 1) / (weights.data + damping)
        self._weights = weights.T.tocsr()  # (words, documents)

    def scores(self, queries: Sequence[str]) -> Iterator[np.ndarray]:
        """Each query's score for every document, as `BM25Okapi.get_scores` gives it."""
        block = max(1, SCORES_PER_BLOCK // self._weights.shape[1])
        for start in range(0, len(queries), block):
            counts = self._counts(Counter(segment(text)) for text in queries[start : start + block])
            yield from (counts @ self._weights).toarray().round(DECIMALS)

    def _counts(self, bags: Iterable[Mapping[str, int]]) -> csr_array:
        columns: list[int] = []
        counts: list[int] = []
        ends = [0]
        for bag in bags:
            known = [word for word in bag if word in self._columns]
            columns += map(self._columns.__getitem__, known)
            counts += map(bag.__getitem__, known)
            ends.append(len(columns))
        shape = (len(ends) - 1, len(self._columns))
        return csr_array((np.array(counts, float), np.array(columns, np.int32), ends), shape=shape)


def best(scores: np.ndarray, count: int) -> list[int]:
    """The positions of the highest scores, highest first. The earlier position wins a tie."""
    count = min(count, len(scores))
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")][:count].tolist()
