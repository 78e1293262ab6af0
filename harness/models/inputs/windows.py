"""A case as encoder input, and what each token is to one defendant."""

import math
import string
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

import numpy as np

from harness.cases import Case
from harness.mentions import find_mentions
from harness.models.inputs.passages import clause_subjects, clauses_of

MARKS = "bcdefghjklmnpqrstuvwxyz"
"""What stands for each defendant's name, in the order in which the facts first name them."""
NO_CLAUSE = -1
LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Role(IntEnum):
    OTHER = 0
    OWN_CLAUSE = 1
    OWN_NAME = 2
    OTHER_NAME = 3


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """As much of a case as the encoder reads at once. Each array has a value per token."""

    ids: np.ndarray
    types: np.ndarray
    starts: np.ndarray
    """The token's offset in the facts."""
    clauses: np.ndarray
    """The clause that the token lies in, or `NO_CLAUSE` outside the facts."""
    roles: np.ndarray

    def only(self, rows: np.ndarray) -> "Window":
        return Window(*(getattr(self, field.name)[rows] for field in fields(self)))


class WindowMaker:
    def __init__(self, tokenizer: Any, size: int, lead_with_defendant: bool) -> None:
        """Leading with the defendant gives the paper's `[CLS] defendant [SEP] facts [SEP]`."""
        self._tokenizer = tokenizer
        self._size = size
        self._lead = lead_with_defendant
        capital, *self._marks = (
            tokenizer.encode(f" {letter}", add_special_tokens=False)[-1] for letter in f"A{MARKS}"
        )
        # bert-base-chinese has no capitals, and does not lower them.
        self._letters = LOWER_CASE if capital == tokenizer.unk_token_id else {}

    def __call__(self, case: Case, defendant: str) -> list[Window]:
        """Windows of equal length that hold the facts whole."""
        mentions = find_mentions(case)
        names = dict.fromkeys([*(mention.label for mention in mentions), defendant])
        numbers = {name: number % len(MARKS) for number, name in enumerate(names)}
        lead = [MARKS[numbers[defendant]]] if self._lead else []
        encoded = self._tokenizer(
            *lead,
            case.facts.translate(self._letters),
            return_offsets_mapping=True,
            return_token_type_ids=True,
            split_special_tokens=True,
            verbose=False,
        )
        ids, types = np.array(encoded["input_ids"]), np.array(encoded["token_type_ids"])
        starts, ends = np.array(encoded["offset_mapping"]).T
        in_facts = np.array([sequence == len(lead) for sequence in encoded.sequence_ids()])
        clause_ends = [end for _, end in clauses_of(case.facts)]
        clauses = np.where(in_facts, np.searchsorted(clause_ends, ends), NO_CLAUSE)
        own = np.array([defendant in subjects for subjects in clause_subjects(case)])
        roles = np.where(in_facts & own[clauses], Role.OWN_CLAUSE, Role.OTHER)
        kept = in_facts.copy()
        for mention in mentions:
            rows = np.flatnonzero(in_facts & (starts < mention.end) & (ends > mention.start))
            ids[rows[:1]] = self._marks[numbers[mention.label]]
            roles[rows[:1]] = Role.OWN_NAME if mention.label == defendant else Role.OTHER_NAME
            kept[rows[1:]] = False
        frame, body = np.flatnonzero(~in_facts), np.flatnonzero(kept)
        count = math.ceil(len(body) / max(1, self._size - len(frame)))
        parts = [np.union1d(frame, part) for part in np.array_split(body, max(1, count))]
        return [Window(ids, types, starts, clauses, roles).only(rows) for rows in parts]
