"""CSV, TSV and xlsx tables: find the header, and yield the rows below it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from harness.datasets.limits import FILE_BYTES, check_file_size
from harness.datasets.records import SYNONYMS, Record, key_for
from harness.datasets.text import quoted, read_bytes, some_of, text_key
from harness.errors import InputError

Header = Sequence[Sequence[str]]
"""What marks the header row: for each column that it needs, the fields that would do."""

DELIMITERS = ",\t;|，"
ROWS_ABOVE_HEADER = 50
_NO_VALUE = {"NaN", "nan", "N/A", "n/a", "NULL", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"}
_SINGLE_COLUMNS = SYNONYMS.keys() - {"prediction", "outcomes"}
_LINE = re.compile(r".*\n|.+")  # unlike io.StringIO, this makes no second copy of the file


def delimited_records(path: Path, text: str, header: Header) -> Iterator[Record]:
    """The delimiter is the one that parts the header best."""
    csv.field_size_limit(FILE_BYTES)
    found = {mark: _find_header(_rows(path, text, mark), header) for mark in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda mark: len(found[mark]))
    if not found[delimiter]:
        raise _no_header(path, header, text.lstrip().partition("\n")[0])
    return _records(str(path), _rows(path, text, delimiter), found[delimiter])


def workbook_records(path: Path, header: Header) -> Iterator[Record]:
    """The rows of the one sheet that has the header."""
    sheets = _sheets(path)
    found = {name: row for name, rows in sheets.items() if (row := _find_header(rows, header))}
    if not found:
        rows = (row for rows in sheets.values() for row in rows if any(row))
        raise _no_header(path, header, ", ".join(next(rows, [])))
    if len(found) > 1:
        raise InputError(
            f"{path}: the sheets {some_of(list(found))} each hold a table. "
            "Save the one that you mean as a file of its own."
        )
    [(name, columns)] = found.items()
    # Nothing can shift a sheet's cells, so those right of the header are only remarks.
    return _records(str(path), (row[: len(columns)] for row in sheets[name]), columns)


def _rows(path: Path, text: str, delimiter: str) -> Iterator[list[str]]:
    lines = (match.group() for match in _LINE.finditer(text))
    rows_read = 0
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            rows_read += 1
    except csv.Error:
        raise InputError(
            f"{path}, row {rows_read + 1}: a quotation mark is not closed, or text follows it. "
            'Put the whole cell in quotation marks, and write "" for each one inside it.'
        ) from None


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    packed = io.BytesIO(read_bytes(path))
    sheets = {}
    try:
        check_file_size(
            f"{path}, unpacked", sum(part.file_size for part in zipfile.ZipFile(packed).infolist())
        )
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            for sheet in load_workbook(packed, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state a wrong size, which would drop rows
                sheets[sheet.title] = [
                    ["" if cell is None else unescape(str(cell)) for cell in row]
                    for row in sheet.iter_rows(values_only=True)
                ]
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in zip, XML or openpyxl, in many ways
        raise InputError(
            f"{path}: this is not a readable workbook ({error}). "
            "Save it again as .xlsx with no password, or as CSV."
        ) from None
    return sheets


def _find_header(rows: Iterable[list[str]], header: Header) -> list[str]:
    with suppress(InputError):  # a wrong delimiter makes quotation marks look misplaced
        for row in islice(rows, ROWS_ABOVE_HEADER + 1):
            if all(any(key_for(field, tuple(row)) for field in fields) for fields in header):
                return row
    return []


def _no_header(path: Path, header: Header, first_row: str) -> InputError:
    needed = " and ".join(" or ".join(map(quoted, fields)) for fields in header)
    return InputError(
        f"{path}: found no header row with {needed}. The file begins {quoted(first_row)}. "
        "Name the columns in a row above the data."
    )


def _records(source: str, rows: Iterable[list[str]], columns: list[str]) -> Iterator[Record]:
    below_header = False
    for number, row in enumerate(rows, 1):
        where = f"{source}, row {number}"
        if row == columns:  # joined files repeat it
            _refuse_repeated_columns(where, columns)
            below_header = True
        elif below_header and any(map(str.strip, row)):
            if any(map(str.strip, row[len(columns) :])):
                raise InputError(
                    f"{where}: {len(row)} cells under a header of {len(columns)}. "
                    "Put quotation marks around a cell that holds the separator."
                )
            cells = ["" if cell in _NO_VALUE else cell for cell in row]
            cells += [""] * (len(columns) - len(row))
            yield Record(where, dict(zip(columns, cells, strict=False)))


def _refuse_repeated_columns(where: str, columns: list[str]) -> None:
    """Reading only the first of "charge 1" and "charge 2" would lose labels."""
    first_of: dict[str, str] = {}
    for column in columns:
        stem = text_key(column).rstrip("0123456789")
        if stem in first_of and any(key_for(field, (stem,)) for field in _SINGLE_COLUMNS):
            raise InputError(
                f"{where}: the columns {quoted(first_of[stem])} and {quoted(column)} have the same "
                'name. Keep one; several charges share a cell, with ";" between them.'
            )
        first_of[stem] = column
