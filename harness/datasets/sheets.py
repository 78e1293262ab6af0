"""Rows written for people to open: as a workbook, as CSV or as JSON Lines. Text stays text."""

import csv
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.cases import Example
from harness.errors import InputError
from harness.files import replacing
from harness.progress import note

SheetRow = Mapping[str, Any]
"""Text, a number, None, or a list of texts, which a spreadsheet's cell parts with semicolons."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
CELL_CHARACTERS = 32_767
_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)")


def check_sheet(path: Path, overwrite: bool) -> None:
    """To be called before the work, so that none is lost."""
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise InputError(f"{path}: give --out a file that ends in {', '.join(_WRITERS)}.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Name another file, or add --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)


def write_sheet(path: Path, rows: Sequence[SheetRow]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](draft, columns, rows)


def defendant_rows(
    found: Sequence[tuple[Example, str, SheetRow]],
) -> list[dict[str, Any]]:
    """Each defendant as the user gave them, then what was found, under names not yet taken."""
    own = dict.fromkeys(c for example, name, _ in found for c in example.columns.get(name, {}))
    is_labelled = any(example.charges for example, _, _ in found)
    rows = []
    for example, name, added in found:
        row: dict[str, Any] = {
            "id": example.case.id,
            "facts": example.case.facts,
            "defendant": name,
        }
        if is_labelled:
            row["charges"] = list(example.charges.get(name, ()))
        given = example.columns.get(name, {})
        for column, value in [*((column, given.get(column, "")) for column in own), *added.items()]:
            while column in row:
                column += "_new"
            row[column] = value
        rows.append(row)
    return rows


def as_csv_text(text: str) -> str:
    """Or a spreadsheet would run it."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def _write_lines(path: Path, columns: list[str], rows: Sequence[SheetRow]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for row in rows:
            record = {column: row.get(column) for column in columns}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _write_csv(path: Path, columns: list[str], rows: Sequence[SheetRow]) -> None:
    def safe(value: Any) -> Any:
        is_text = isinstance(value, str) and not _NUMBER.fullmatch(value)
        return as_csv_text(value) if is_text else value

    # Excel needs the byte order mark to read Chinese.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(map(safe, line) for line in _lines(columns, rows))


def _write_workbook(path: Path, columns: list[str], rows: Sequence[SheetRow]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet, cut = book.create_sheet(), []
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(text) > CELL_CHARACTERS:
            cut.append(text)
        written = WriteOnlyCell(sheet, text[:CELL_CHARACTERS])
        written.data_type = "s"  # never a formula
        return written

    for line in _lines(columns, rows):
        sheet.append([None if value == "" else cell(value) for value in line])
    book.save(path)
    if cut:
        note(
            f"A workbook's cell holds {CELL_CHARACTERS:,} characters, so {len(cut):,} were cut "
            "short. A .csv or .jsonl file keeps them whole."
        )


def _lines(columns: list[str], rows: Sequence[SheetRow]) -> list[list[Any]]:
    lines = ([row.get(column) for column in columns] for row in rows)
    return [
        columns,
        *(["; ".join(v) if isinstance(v, list) else v for v in line] for line in lines),
    ]


_WRITERS = {".xlsx": _write_workbook, ".csv": _write_csv, ".jsonl": _write_lines}
