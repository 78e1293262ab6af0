"""rank-bm25's Okapi ranking, scored from an inverted index."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from rank_bm25 import BM25Okapi

from harness.cases import Case
from harness.datasets.text import CHINESE

WORD = re.compile(r"\w+")
# A word in more of the documents than this is quicker to add to all of them at once.
COMMON_SHARE = 0.1
# On a tiny corpus rank-bm25's weights reach zero or less, which would punish a shared word.
LEAST_WEIGHT = 1e-6
# Sums in another order differ in their last digits, and must still tie.
DECIMALS = 9

Postings = tuple[np.ndarray | None, np.ndarray]
"""The documents that hold a word, or None for all, and its weight in each."""


def segment(text: str) -> list[str]:
    """Lower-case words without punctuation."""
    text = text.lower()
    if not CHINESE.search(text):
        return WORD.findall(text)
    import rjieba

    return [word for word in rjieba.cut(text) if word.isalnum() or WORD.match(word)]


class Bm25Index:
    def __init__(self, texts: Iterable[str]) -> None:
        # A text with no word at all would make rank-bm25 divide by zero.
        okapi = BM25Okapi([list(map(sys.intern, segment(text))) or [""] for text in texts])
        bags = okapi.doc_freqs
        self._size = len(bags)
        self._numbers = {word: number for number, word in enumerate(okapi.idf)}
        # One entry for each word of each document.
        words = np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(bags)), np.int32)
        counts = np.fromiter(chain.from_iterable(map(dict.values, bags)), np.int32)
        documents = np.repeat(np.arange(self._size), list(map(len, bags)))
        idf = np.maximum(np.fromiter(okapi.idf.values(), float), LEAST_WEIGHT)
        damping = okapi.k1 * (1 - okapi.b + okapi.b * np.array(okapi.doc_len) / okapi.avgdl)
        weights = idf[words] * (counts * (okapi.k1 + 1) / (counts + damping[documents]))
        order = words.argsort(kind="stable")
        self._documents, self._weights = documents[order], weights[order]
        self._bounds = [0, *np.bincount(words).cumsum().tolist()]
        self._postings: dict[str, Postings] = {}

    def scores(self, queries: Iterable[str]) -> Iterator[np.ndarray]:
        """Each query's score for every document, as `BM25Okapi.get_scores` gives it."""
        for query in queries:
            scores = np.zeros(self._size)
            for word in filter(self._numbers.__contains__, segment(query)):
                documents, weights = self._postings.get(word) or self._look_up(word)
                if documents is None:
                    scores += weights
                else:
                    scores[documents] += weights
            yield scores.round(DECIMALS)

    def _look_up(self, word: str) -> Postings:
        entries = slice(*self._bounds[self._numbers[word] : self._numbers[word] + 2])
        found: Postings = self._documents[entries], self._weights[entries]
        if len(found[1]) > COMMON_SHARE * self._size:
            found = None, np.bincount(self._documents[entries], found[1], self._size)
        return self._postings.setdefault(word, found)


def bm25(cases: Sequence[Case], pool: Sequence[Case]) -> Iterator[np.ndarray]:
    return Bm25Index(case.facts for case in pool).scores(case.facts for case in cases)
