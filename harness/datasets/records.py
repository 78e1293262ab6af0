"""One JSON object or table row, read by the names that people give its fields."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from harness.datasets.text import quoted, text_key, unix_lines
from harness.errors import InputError

SYNONYMS = {
    "id": ("case id", "factid", "ridx", "case number", "case no", "编号", "案件编号", "案号"),
    "facts": ("fact", "case facts", "text", "案情", "事实", "案件事实", "犯罪事实"),
    "defendant": ("defendants", "defendant name", "accused", "被告人", "被告", "被告人姓名"),
    "charges": ("charge", "accusations", "accusation", "罪名", "labels", "label"),
    "reply": ("response", "回复", "回答"),
    "prediction": ("predictions", "output", "completion"),
    "outcomes": ("judgments", "judgements"),
    "name": ("chargeid", "名称", "姓名"),
    "definition": ("text", "定义"),
    "category": ("类别",),
    "aliases": ("alias", "别名"),
}
"""Other names for a field. Where a record has several, the earliest counts."""

_LIST_SEPARATOR = re.compile(r"[;；\n]")
_ITEM = r"'[^']*'" + r'|"[^"]*"'
_PRINTED_LIST = re.compile(rf"[\[({{]\s*(?:(?:{_ITEM})[\s,]*)*[\])}}]")
_BARE_LIST = re.compile(r"\[([^\[\]]*,[^\[\]]*)\]")
_WHOLE_NUMBER = re.compile(r"\A(\d+)\.0\Z")
_ROUNDED_NUMBER = re.compile(r"\d(\.\d+)?[eE]\+\d+")
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class Cell(str):
    """Text that was not typed as one item of a list, and so may still hold several."""


@lru_cache(maxsize=4096)
def key_for(field: str, keys: tuple[str, ...]) -> str | None:
    """Which of `keys` names `field`, whatever its spacing and letter case."""
    by_spelling = {text_key(key): key for key in keys}
    names = map(text_key, (field, *SYNONYMS.get(field, ())))
    return next((by_spelling[name] for name in names if name in by_spelling), None)


@lru_cache(maxsize=64)
def has_field(keys: tuple[str, ...]) -> bool:
    """Whether any of `keys` names a field that is known here."""
    return any(key_for(field, keys) for field in SYNONYMS)


@dataclass(frozen=True, slots=True)
class Record:
    where: str
    """The file and the row or line, for messages."""
    fields: Mapping[str, Any]

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    def key(self, field: str) -> str | None:
        return key_for(field, tuple(self.fields))

    def has(self, field: str) -> bool:
        return self.key(field) is not None

    def get(self, field: str) -> Any:
        key = self.key(field)
        return None if key is None else self.fields[key]

    def text(self, field: str) -> str:
        return self.as_text(self.get(field), field)

    def id(self) -> str:
        """The same for 7, "7" and the 7.0 that a spreadsheet makes of them."""
        typed = self.text("id").translate(_WIDE_DIGITS)
        if _ROUNDED_NUMBER.fullmatch(typed):
            raise self.error(
                f"the id {quoted(typed)} is a rounded number, so its digits may be lost. "
                "Format the column as text, and enter the ids again."
            )
        return _WHOLE_NUMBER.sub(r"\1", typed)

    def texts(self, field: str) -> tuple[str, ...]:
        return self.as_texts(self.get(field), field)

    def child(self, field: str) -> "Record":
        return self.as_record(self.get(field) or {}, field)

    def children(self, field: str) -> list["Record"]:
        values = self.get(field) or []
        if not isinstance(values, list):
            raise self.error(f"{quoted(field)} must be a list, in [square brackets].")
        return [self.as_record(value, field) for value in values]

    def as_text(self, value: Any, field: str) -> str:
        if isinstance(value, str):
            # JSON can spell half a character, which no file or request could hold later.
            return _HALF_CHARACTER.sub("\ufffd", unix_lines(value)).strip()
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        if isinstance(value, bool | list | dict):
            raise self.error(f"expected text under {quoted(field)}, not {quoted(str(value))}.")
        return str(value)

    def as_texts(self, value: Any, field: str) -> tuple[str, ...]:
        """A JSON list, a list as Python prints it, or a cell with semicolons between its items."""
        if not isinstance(value, list):
            cell = self.as_text(value, field)
            if _PRINTED_LIST.fullmatch(cell):
                value = [_unquoted(item) for item in re.findall(_ITEM, cell)]
            else:
                bare = _BARE_LIST.fullmatch(cell)
                items = map(str.strip, _LIST_SEPARATOR.split(bare[1] if bare else cell))
                return tuple(map(Cell, filter(None, items)))
        return tuple(text for item in value if (text := self.as_text(item, field)))

    def as_record(self, value: Any, field: str) -> "Record":
        if not isinstance(value, dict):
            raise self.error(f"expected an object under {quoted(field)}, not {quoted(str(value))}.")
        return Record(self.where, value)


def _unquoted(item: str) -> str:
    try:
        return str(json.loads(item))  # `json.dumps` writes Chinese as escapes
    except ValueError:
        return item[1:-1]
