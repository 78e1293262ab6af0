"""The list of candidate charges: from a charge file, or from the labels."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.cases import Charge
from harness.datasets.charge_cells import spelling
from harness.datasets.formats import JSON_START, read_records, read_unfenced
from harness.datasets.records import Record, key_for
from harness.datasets.text import quoted
from harness.errors import InputError

_HEADER = (("name", "charges"),)


def read_charges(path: Path) -> tuple[Charge, ...]:
    charges: dict[str, Charge] = {}
    for record in _charge_records(path):
        name = record.text("name") or record.text("charges")
        if not name:
            raise record.error('no value under "name". Each charge needs one.')
        if spelling(name) in charges:
            raise record.error(f"the charge {quoted(name)} is listed twice. Keep one.")
        sentences = isinstance(record.get("definition"), list)
        charges[spelling(name)] = Charge(
            name,
            "\n".join(record.texts("definition")) if sentences else record.text("definition"),
            record.text("category"),
            tuple(map(str, record.texts("aliases"))),
        )
    if not charges:
        raise InputError(f"{path}: there are no charges in this file. Add them, or remove it.")
    return tuple(charges.values())


def _charge_records(path: Path) -> Iterator[Record]:
    """A .txt file with no tabs is a plain list, one name a line, like CAIL2018's."""
    text = read_unfenced(path) if path.suffix.lower() == ".txt" else ""
    if not text or "\t" in text or JSON_START.match(text):
        for record in read_records(path, _HEADER, _keyed_charges, bare_field="name"):
            if not record.has("name") and isinstance(items := record.get("charges"), list):
                fields = (item if isinstance(item, dict) else {"name": item} for item in items)
                yield from (Record(record.where, one) for one in fields)
            else:
                yield record
        return
    for number, line in enumerate(text.split("\n"), 1):
        record = Record(f"{path}, line {number}", {"name": line})
        if line.lstrip().startswith("```"):
            raise record.error("this is a code fence. Keep only the names, one a line.")
        if line.strip() and not any(key_for(field, (line,)) for field in _HEADER[0]):
            yield record


def _keyed_charges(entries: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Names with their indexes, definitions or fields, or indexes with their names."""
    if all(isinstance(value, int) for value in entries.values()):
        return [{"name": name} for name in sorted(entries, key=entries.__getitem__)]
    records = []
    for key, value in entries.items():
        if isinstance(value, dict):
            records.append(value if key_for("name", tuple(value)) else {"name": key} | value)
        elif key.isdigit() and isinstance(value, str):
            records.append({"name": value})
        else:
            records.append({"name": key, "definition": value})
    return records


def charges_from_labels(splits: Iterable[Iterable[str]]) -> tuple[Charge, ...]:
    """One charge for each label, spelt as in the first split that has it, whatever their order."""
    names: dict[str, str] = {}
    for labels in splits:
        names = {spelling(label): label for label in sorted(labels, key=_plainness)} | names
    return tuple(Charge(name) for name in sorted(names.values()))


def listed_names(charges: Sequence[Charge]) -> dict[str, str]:
    """The charge that each `spelling` of a name or an alias means. A shared alias means none."""
    owners: dict[str, set[str]] = {}
    for charge in charges:
        for alias in charge.aliases:
            owners.setdefault(spelling(alias), set()).add(charge.name)
    listed = {alias: min(names) for alias, names in owners.items() if len(names) == 1}
    return listed | {spelling(charge.name): charge.name for charge in charges}


def _plainness(label: str) -> tuple[bool, bool, int, str]:
    """Of a charge's spellings, the best has its 罪, no odd letters and no full stop or capitals."""
    return label.endswith("罪"), unicodedata.is_normalized("NFKC", label), -len(label), label


def read_charge_table(path: Path, charges: Sequence[str]) -> dict[str, list[str]]:
    """Each column of a table that has a row for each of `charges`, in their order."""
    rows: dict[str, dict[str, str]] = {}
    for record in read_records(path, _HEADER, _keyed_charges):
        key = record.key("name") or record.key("charges")
        if not key or not (name := record.text(key)):
            raise record.error('no value under "name". Each row needs the name of a charge.')
        if spelling(name) in rows:
            raise record.error(f"the charge {quoted(name)} is listed twice. Keep one.")
        rows[spelling(name)] = {c: record.text(c) for c in record.fields if c and c != key}
    if missing := [name for name in charges if spelling(name) not in rows]:
        raise InputError(
            f"{path}: there is no row for {quoted(missing[0])}. Each charge needs one."
        )
    used = [rows[spelling(name)] for name in charges]
    columns = dict.fromkeys(column for row in used for column, cell in row.items() if cell)
    if not columns:
        raise InputError(f"{path}: it holds only the charges' names. Add a column.")
    return {column: [row.get(column, "") for row in used] for column in columns}
