"""JSON Lines and JSON arrays, read one value at a time so that each keeps its line number."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.datasets.limits import JSON_NESTING
from harness.datasets.text import quoted
from harness.errors import InputError

_GAP = re.compile(r"[\s,\ufeff]*")  # joined files keep their byte order marks
_TOO_DEEP = f"the JSON is nested deeper than the limit of {JSON_NESTING} levels. Flatten it."


def json_values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Each value at the top of the file, or in an array at the top, and where it stands."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    position = counted = items = 0
    line, in_array = 1, False
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        line += text.count("\n", counted, position)
        counted, items = position, items + 1
        where = f"{path}, line {line}" + (f", item {items}" if in_array else "")
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{where}: this is not valid JSON ({error}). Mend or remove the record."
            ) from None
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None
        except RecursionError:
            raise InputError(f"{where}: {_TOO_DEEP}") from None
        brackets = text.count("{", counted, position) + text.count("[", counted, position)
        if brackets > JSON_NESTING and _depth(value) > JSON_NESTING:
            raise InputError(f"{where}: {_TOO_DEEP}")
        yield where, value
    if in_array:
        raise InputError(f'{path}: the array has no closing "]". Is the file cut short?')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would keep the last of two values, and so lose a defendant unseen."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"{quoted(repeated)} is listed twice in one object. Keep one.")
    return fields


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return depth
