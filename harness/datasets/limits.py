"""Stated limits, far above real use, so that a wrong file is refused before it fills memory."""

from harness.errors import InputError

FILE_BYTES = 1_000_000_000
CASE_CHARACTERS = 1_000_000
REPLY_CHARACTERS = 1_000_000
DEFENDANTS_PER_CASE = 500
JSON_NESTING = 32


def check_limit(where: object, size: int, limit: int, unit: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{where}: {size:,} {unit}, and the limit is {limit:,}. {remedy}")


def check_file_size(where: object, size: int) -> None:
    check_limit(where, size, FILE_BYTES, "bytes", "Use a part of the file.")
