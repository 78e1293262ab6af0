"""Turn a file in any supported format into records."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from harness.datasets.json_files import json_values
from harness.datasets.records import Record, has_field, key_for
from harness.datasets.tables import Header, delimited_records, workbook_records
from harness.datasets.text import quoted, read_text
from harness.errors import InputError

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".xlsx")
UNREAD_SUFFIXES = (".xls", ".ods", ".numbers", ".et", ".parquet")
JSON_START = re.compile(r'\s*(\[\s*\{?|\{)\s*"')
_FENCED = re.compile(r"\A(\s*)(```+|~~~+)[\w ]*(\n.*?)(?:\n *\2\s*)?\Z", re.DOTALL)

Keyed = Callable[[Mapping[str, Any]], list[dict[str, Any]] | None]
"""The records in an object that is keyed by their ids or names, or None if it is no such thing."""


def read_records(
    path: Path, header: Header, keyed: Keyed, bare_field: str = ""
) -> Iterator[Record]:
    """A file's objects or rows. A bare JSON string counts as `bare_field`, if one is named."""
    suffix = path.suffix.lower()
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    if suffix == ".xlsx":
        yield from workbook_records(path, header)
        return
    text = read_unfenced(path)
    if suffix not in JSON_SUFFIXES and not JSON_START.match(text):
        yield from delimited_records(path, text, header)
        return
    for where, value in json_values(path, text):
        items = _unpacked(value, keyed) if isinstance(value, dict) else None
        for number, item in enumerate(items or [value], 1):
            place = f"{where}, item {number}" if items else where
            if isinstance(item, dict):
                yield Record(place, item)
            elif bare_field and isinstance(item, str):
                yield Record(place, {bare_field: item})
            else:
                raise InputError(f"{place}: expected a JSON object, not {quoted(str(item))}.")


def read_unfenced(path: Path) -> str:
    """A file's text without the code fence of a chat that it was copied from. Lines stay put."""
    text = read_text(path)
    fenced = _FENCED.match(text)
    return fenced[1] + fenced[3] if fenced else text


def keyed_by_id(objects: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    if not all(isinstance(fields, dict) for fields in objects.values()):
        return None
    return [
        fields if key_for("id", tuple(fields)) else {"id": key} | fields
        for key, fields in objects.items()
    ]


def _unpacked(value: dict[str, Any], keyed: Keyed) -> list[Any] | None:
    """The records of an object that holds a whole file's, or None for one that is a record."""
    keys = tuple(value)
    if not has_field(keys):
        lists = [items for items in value.values() if isinstance(items, list) and items]
        if len(lists) == 1 and isinstance(lists[0][0], dict):  # such as {"data": [...]}
            return lists[0]
        return keyed(value)
    columns = list(value.values())
    if len(keys) > 1 and all(
        isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns
    ):
        return [{key: value[key][row] for key in keys} for row in columns[0]]  # pandas' to_json
    return None
