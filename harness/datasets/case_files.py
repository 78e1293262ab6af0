"""Gather a file's records into cases, and refuse what is ambiguous or contradictory."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from harness.cases import UNNAMED, Case, Example, Span
from harness.datasets.elements import locate_elements
from harness.datasets.formats import keyed_by_id, read_records
from harness.datasets.layouts import FIELDS, Defendant, Entry, layout_of, native, row
from harness.datasets.limits import CASE_CHARACTERS, DEFENDANTS_PER_CASE, check_limit
from harness.datasets.name_cells import holds_several_names
from harness.datasets.records import Cell, Record
from harness.datasets.text import name_key, quoted, some_of
from harness.errors import InputError

_HEADER = (("id",), ("facts",))


@dataclass(frozen=True)
class CaseFile:
    examples: tuple[Example, ...]
    labels: dict[str, str]
    """Every charge as it was typed, and where it first stands."""
    cells: set[str]
    """The labels that were not typed as one item of a list."""
    notes: list[str]
    has_ids: bool


@dataclass(slots=True)
class _Draft:
    where: str
    entry: Entry
    """The first of the case's entries that has its facts."""
    defendants: dict[str, Defendant] = field(default_factory=dict)
    """By `name_key`."""
    rows: dict[str, str] = field(default_factory=dict)
    """Where each name stands that was typed in a table's cell."""


def read_cases(path: Path) -> CaseFile:
    gatherer = _Gatherer()
    for record in read_records(path, _HEADER, keyed_by_id):
        gatherer.add(record)
    if not gatherer.drafts:
        raise InputError(" ".join([f"{path}: there are no cases in this file.", *gatherer.notes]))
    examples = tuple(_example(case_id, draft) for case_id, draft in gatherer.drafts.items())
    notes = [f"{path.name}: {note}" for note in gatherer.notes]
    return CaseFile(examples, gatherer.labels, gatherer.cells, notes, gatherer.has_ids)


class _Gatherer:
    def __init__(self) -> None:
        self.drafts: dict[str, _Draft] = {}
        self.labels: dict[str, str] = {}
        self.cells: set[str] = set()
        self.notes: dict[str, None] = {}
        self.has_ids = True
        self._last_id = ""
        self._left_out = 0
        self._first: dict[str, str] = {}
        """Where each of "labelled", "unlabelled", "named" and "unnamed" was first seen."""

    def add(self, record: Record) -> None:
        layout = layout_of(record)
        entry = layout(record)
        if entry.note:
            self.notes.setdefault(entry.note)
        if not entry.is_case:
            self._left_out += 1
            return
        if layout is native and not record.has("facts"):
            raise record.error(
                f'found no "facts" among the keys {some_of(list(record.fields), 12)}. '
                "Give each case its facts under that key."
            )
        if not self.drafts:
            self.has_ids = record.has("id") or layout is row
            if layout in (row, native):
                self._note_unread_columns(record, entry)
        case_id = self._id(record, continues=layout is row and not entry.facts)
        draft = self.drafts.setdefault(case_id, _Draft(record.where, entry))
        if entry.facts and not draft.entry.facts:
            draft.where, draft.entry = record.where, entry
        retyped = entry.facts and entry.facts != draft.entry.facts
        if retyped and name_key(entry.facts) != name_key(draft.entry.facts):
            raise record.error(
                f"the id {quoted(case_id)} has different facts at {draft.where}. "
                "Give each case its own id, or make the facts the same."
            )
        if layout is not row and draft.entry is not entry:
            raise record.error(
                f"the id {quoted(case_id)} is repeated from {draft.where}. "
                'Keep one record a case, or name each row\'s defendant under "defendant".'
            )
        for defendant in entry.defendants or [Defendant(UNNAMED)]:
            self._add_defendant(record, case_id, defendant)
            if layout is row:
                draft.rows[defendant.name] = record.where
                self._first.setdefault("named" if defendant.name else "unnamed", record.where)
        for charge in chain(*(d.charges for d in entry.defendants), *entry.sentence_charges):
            self.labels.setdefault(str(charge), record.where)
            if isinstance(charge, Cell):
                self.cells.add(str(charge))
        self._refuse_mixtures()

    def _id(self, record: Record, continues: bool) -> str:
        """With no ids a case's id is its position. Merged cells leave a row's id and facts out."""
        if not self.has_ids:
            if record.has("id"):
                raise record.error('this case has an "id" and the first has none. Give all one.')
            return str(len(self.drafts) + self._left_out)
        self._last_id = record.id() or (self._last_id if continues else "")
        if not self._last_id:
            raise record.error('no value under "id". Each case needs an id of its own.')
        return self._last_id

    def _add_defendant(self, record: Record, case_id: str, defendant: Defendant) -> None:
        defendants = self.drafts[case_id].defendants
        if defendants and (UNNAMED in defendants or not defendant.name):
            raise record.error(
                f"case {quoted(case_id)} has several defendants, and one has no name. "
                'Give each a name, under "defendant" in a table or "name" in JSON.'
            )
        if (key := name_key(defendant.name) or defendant.name) in defendants:
            raise record.error(
                f"{quoted(defendant.name)} is listed twice in case {quoted(case_id)}. "
                'List each defendant once, with ";" between their charges.'
            )
        defendants[key] = defendant
        check_limit(
            record.where, len(defendants), DEFENDANTS_PER_CASE, "defendants", "Check the ids."
        )
        self._first.setdefault("labelled" if defendant.charges else "unlabelled", record.where)

    def _refuse_mixtures(self) -> None:
        if self._first.keys() >= {"named", "unnamed"}:
            raise InputError(
                f'{self._first["unnamed"]}: no value under "defendant". '
                "Each row needs the name of one defendant."
            )
        if self._first.keys() >= {"labelled", "unlabelled"}:
            raise InputError(
                f'{self._first["unlabelled"]}: a defendant has no value under "charges", though '
                f"one at {self._first['labelled']} has. Label every defendant, or none."
            )

    def _note_unread_columns(self, record: Record, entry: Entry) -> None:
        """A header that we do not know must not pass for a file without names or labels."""
        read = {record.key(column) for column in (*FIELDS, "sentences")}
        unread = [key for key in record.fields if key.strip() and key not in read]
        lacking = [
            column
            for column, found in (
                ("defendant", any(defendant.name for defendant in entry.defendants)),
                ("charges", any(defendant.charges for defendant in entry.defendants)),
            )
            if not found
        ]
        if lacking and unread:
            self.notes[f"found no {some_of(lacking)} and did not read {some_of(unread)}."] = None


def _example(case_id: str, draft: _Draft) -> Example:
    facts, defendants = draft.entry.facts, draft.defendants.values()
    if not facts:
        raise InputError(
            f'{draft.where}: case {quoted(case_id)} has no value under "facts". '
            "Each case needs its facts."
        )
    check_limit(draft.where, len(facts), CASE_CHARACTERS, "characters of facts", "Shorten them.")
    for name, where in draft.rows.items():
        if holds_several_names(name, facts):
            raise InputError(
                f"{where}: {quoted(name)} is several names. Give each defendant a row. If it is "
                'one name, write it without the comma or "and".'
            )
    case = Case(case_id, facts, tuple(d.name for d in defendants), _sentence_offsets(draft))
    elements: dict[str, tuple[Span, ...]] = {}
    if any(defendant.pieces for defendant in defendants):
        elements = locate_elements(case, {d.name: d.pieces for d in defendants})
    return Example(
        case,
        {d.name: _plain(d.charges) for d in defendants if d.charges},
        elements,
        tuple(map(_plain, draft.entry.sentence_charges)),
        {d.name: d.columns for d in defendants if d.columns},
    )


def _plain(charges: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, charges)))


def _sentence_offsets(draft: _Draft) -> tuple[tuple[int, int], ...]:
    offsets, end = [], 0
    for sentence in draft.entry.sentences:
        start = draft.entry.facts.find(sentence, end)
        if start < 0:
            raise InputError(
                f"{draft.where}: the sentence {quoted(sentence)} is not in the facts, or is out "
                "of order. Copy each sentence exactly, in the order of the facts."
            )
        end = start + len(sentence)
        offsets.append((start, end))
    return tuple(offsets)
