"""The user's own columns, such as the court or the year: all that a layout does not read."""

import json
import re
from collections.abc import Iterable

from harness.datasets.records import Record

KEY = "columns"
"""They are written under this key, where none can be taken for a field of some layout."""
_MIDNIGHT = re.compile(r"\A(\d{4}-\d\d-\d\d) 00:00:00\Z")  # a workbook's date


def own_columns(record: Record, read: Iterable[str]) -> dict[str, str]:
    taken = {record.key(field) for field in read}
    fields = {key: value for key, value in record.fields.items() if key not in taken}
    if isinstance(fields.get(KEY), dict):
        fields |= fields.pop(KEY)
    return {
        record.as_text(key, key): _text(record, key, value)
        for key, value in fields.items()
        if key.strip()
    }


def _text(record: Record, key: str, value: object) -> str:
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return _MIDNIGHT.sub(r"\1", record.as_text(value, key))
