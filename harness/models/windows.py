"""A defendant and the facts as encoder input: `[CLS] defendant [SEP] facts [SEP]`."""

import math
import string
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.cases import Case
from harness.mentions import find_mentions
from harness.models.passages import clauses_of

DEFENDANT_MARK = "@"
OTHER_DEFENDANT_MARK = "#"
NO_CLAUSE = -1
QUERY_CHARACTERS = 24
LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """As much of a case as the encoder reads at once. Each array has a value per token."""

    ids: np.ndarray
    types: np.ndarray
    clauses: np.ndarray
    """The clause that the token lies in, or `NO_CLAUSE` outside the facts."""
    essential: np.ndarray
    """Whether the token says who is meant, and so is never dropped."""


class WindowMaker:
    def __init__(self, tokenizer: Any, size: int) -> None:
        self._tokenizer = tokenizer
        self._size = size
        self._own, self._other, capital = (
            tokenizer.encode(text, add_special_tokens=False)[-1]
            for text in (DEFENDANT_MARK, OTHER_DEFENDANT_MARK, "A")
        )
        # bert-base-chinese has no capitals and does not lower them: A and B would read alike.
        self._letters = LOWER_CASE if capital == tokenizer.unk_token_id else {}

    def __call__(self, case: Case, defendant: str) -> list[Window]:
        """Windows of equal length that hold the facts whole, each led by the defendant."""
        query = f"{DEFENDANT_MARK} {defendant[:QUERY_CHARACTERS]}".translate(self._letters)
        encoded = self._tokenizer(
            query,
            case.facts.translate(self._letters),
            return_offsets_mapping=True,
            return_token_type_ids=True,
            split_special_tokens=True,
            verbose=False,
        )
        ids = np.array(encoded["input_ids"])
        types = np.array(encoded["token_type_ids"])
        starts, ends = np.array(encoded["offset_mapping"]).T
        in_facts = np.array([sequence == 1 for sequence in encoded.sequence_ids()])
        clause_ends = [end for _, end in clauses_of(case.facts)]
        clauses = np.where(in_facts, np.searchsorted(clause_ends, ends), NO_CLAUSE)
        essential, kept = ~in_facts, in_facts.copy()
        for mention in find_mentions(case):
            rows = np.flatnonzero(in_facts & (starts < mention.end) & (ends > mention.start))
            ids[rows[:1]] = self._own if mention.label == defendant else self._other
            essential[rows[:1]] = True
            kept[rows[1:]] = False
        frame, body = np.flatnonzero(~in_facts), np.flatnonzero(kept)
        count = math.ceil(len(body) / max(1, self._size - len(frame)))
        parts = [np.union1d(frame, part) for part in np.array_split(body, max(1, count))]
        return [Window(ids[rows], types[rows], clauses[rows], essential[rows]) for rows in parts]
