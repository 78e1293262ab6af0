"""A case's sketch: a fixed-size sample of the hashes of its word pairs, which holds no text.

This is one-permutation MinHash (Li, Owen and Zhang, 2012). Trained models store sketches, so any
change to the numbers that come out of here is a change of their format.
"""

import hashlib
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from harness.cases import Case

BINS = 256
EMPTY = np.uint32(2**32 - 1)
"""The value of a bin into which none of a short text's pairs fell."""

ID, TEXT, PAIRS = 0, slice(1, 3), slice(3, None)
"""A sketch's columns: a hash of the id, a hash of all the words, and each bin's least hash."""

_CASES_AT_ONCE = 64
_GAP, _LETTER, _WHOLE_WORD = 0, 1, 2
_UNSPACED_SCRIPTS = ((0x0E00, 0x0EFF), (0x3040, 0x9FFF), (0x20000, 0x3FFFF))
"""Thai, Lao, kana and Chinese, where each character is taken as a word."""


def sketches(cases: Sequence[Case]) -> np.ndarray:
    """One row of uint32 for each case, the same in every process and on every platform."""
    rows = np.full((len(cases), 3 + BINS), EMPTY)
    for start in range(0, len(cases), _CASES_AT_ONCE):
        batch = slice(start, start + _CASES_AT_ONCE)
        words, owners = _words([case.facts for case in cases[batch]])
        rows[batch, PAIRS] = _least_pairs(words, owners, len(cases[batch]))
        texts = np.split(words.astype("<u8"), np.searchsorted(owners, range(1, len(cases[batch]))))
        for row, case, text in zip(rows[batch], cases[batch], texts, strict=True):
            row[ID] = _hash(case.id.encode())[0]
            row[TEXT] = _hash(text.tobytes() or case.facts.encode())
    return rows


def _words(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each word's hash and the position of its text. Case, width and punctuation do not count."""
    folded = [unicodedata.normalize("NFKD", text).casefold() + " " for text in texts]
    characters = np.frombuffer("".join(folded).encode("utf-32-le"), "<u4")
    present = np.flatnonzero(np.bincount(characters))
    kind_of = np.zeros(present[-1] + 1, np.uint8)
    kind_of[present] = list(map(_kind, present.tolist()))
    kinds = kind_of[characters]
    continues = (kinds == _LETTER) & (np.roll(kinds, 1) == _LETTER)
    kept = np.flatnonzero(kinds != _GAP)
    starts = np.flatnonzero(~continues[kept])
    places = np.arange(len(kept)) - np.repeat(starts, np.diff(starts, append=len(kept)))
    words = np.add.reduceat(_mix((places << 32 | characters[kept]).astype(np.uint64)), starts)
    ends = np.searchsorted(kept[starts], np.cumsum([len(text) for text in folded]))
    return words, np.repeat(np.arange(len(texts)), np.diff(ends, prepend=0))


@cache
def _kind(code: int) -> int:
    if unicodedata.category(chr(code))[0] not in "LMN":
        return _GAP
    return _WHOLE_WORD if any(low <= code <= high for low, high in _UNSPACED_SCRIPTS) else _LETTER


def _least_pairs(words: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    same_text = owners[:-1] == owners[1:]
    pairs = _mix(words[:-1] * np.uint64(3) + words[1:])[same_text]
    bins = owners[1:][same_text] * BINS + (pairs & np.uint64(BINS - 1)).astype(np.int64)
    least = np.full(count * BINS, EMPTY)
    np.minimum.at(least, bins, (pairs >> np.uint64(32)).astype(np.uint32))
    return least.reshape(count, BINS)


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values ^ (values >> np.uint64(31))


def _hash(data: bytes) -> np.ndarray:
    return np.frombuffer(hashlib.sha256(data).digest(), "<u4", count=2)
