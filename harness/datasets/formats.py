"""Turn a file in any supported format into records."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness.datasets.json_files import json_values
from harness.datasets.records import Record
from harness.datasets.tables import Header, delimited_records, workbook_records
from harness.datasets.text import quoted, read_text
from harness.errors import InputError

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".xlsx")
UNREAD_SUFFIXES = (".xls", ".ods", ".numbers", ".et", ".parquet")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


def read_records(path: Path, header: Header, bare_field: str = "") -> Iterator[Record]:
    """A file's objects or rows. A bare JSON string counts as `bare_field`, if one is named."""
    suffix = path.suffix.lower()
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    if suffix == ".xlsx":
        yield from workbook_records(path, header)
        return
    text = read_text(path)
    if suffix not in JSON_SUFFIXES and not _JSON_START.match(text):
        yield from delimited_records(path, text, header)
        return
    for where, value in json_values(path, text):
        if isinstance(value, dict):
            yield Record(where, value)
        elif bare_field and isinstance(value, str):
            yield Record(where, {bare_field: value})
        else:
            raise InputError(f"{where}: expected a JSON object, not {quoted(str(value))}.")
