"""Text as people save it, and when two texts count as the same."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from harness.datasets.limits import check_file_size
from harness.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
"""What editors and Excel write on Chinese and English systems."""

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\xad\u200b\u2060\ufeff]")
CHINESE = re.compile(r"[\u4e00-\u9fff]")
_CHINESE_IN_WORD = re.compile(r"[A-Za-z][\u3400-\uf8ff]|[\u3400-\uf8ff][A-Za-z]")


def read_bytes(path: Path) -> bytes:
    try:
        check_file_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None


def read_text(path: str | Path) -> str:
    """A file's text, with `\\n` for every line ending. Valid UTF-8 is always read as UTF-8."""
    matches = from_bytes(
        read_bytes(Path(path)),
        cp_isolation=ENCODINGS,
        threshold=math.inf,  # a looping model's replies look like noise, and are still text
        preemptive_behaviour=False,  # a case that mentions an encoding does not declare one
    )
    match = max(matches, key=_preference, default=None)
    if match is None:
        raise InputError(f"{path}: this is not readable as text. Save it as UTF-8.")
    return unix_lines(str(match))


def _preference(match: CharsetMatch) -> tuple[bool, bool]:
    """Any bytes pass for Windows-1252, while a wrong GBK reading has Chinese inside its words."""
    is_gbk = match.encoding == "gb18030" and not _CHINESE_IN_WORD.search(str(match))
    return match.encoding == "utf_8", is_gbk


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def text_key(facts: str) -> str:
    """Equal for texts that differ only in spacing, punctuation, letter case or width."""
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKC", facts).casefold()) or facts


def name_key(name: str) -> str:
    """Equal for one name typed two ways. Inner punctuation counts: section 1.11 is not 11.1."""
    folded = unicodedata.normalize("NFKC", name).casefold().replace("’", "'")
    return "".join(_INVISIBLE.sub("", folded).split()).rstrip(".。")


def quoted(text: str) -> str:
    """A user's text for a message: short, on one line, and with no control character."""
    return json.dumps(text if len(text) <= 60 else text[:60] + "…", ensure_ascii=False)


def some_of(texts: Sequence[str], shown: int = 5) -> str:
    more = f" and {len(texts) - shown:,} more" if len(texts) > shown else ""
    return ", ".join(map(quoted, texts[:shown])) + more
