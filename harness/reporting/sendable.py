"""What a row may keep in a report that leaves this machine."""

import re
from collections.abc import Mapping
from typing import Any

from harness.reporting.labels import short_hash

FOLDERS = re.compile(r"(?<![\w.])(?:[A-Za-z]:|~|\.\.?)?[/\\][^,()+]*[/\\]")
"""The folders of a path that starts at a root, at home or at the working folder."""
MAY_HOLD_PATHS = ("model", "strategy", "template", "variant")
PLAIN_SETTING = re.compile(r"(?!file |server |served |reader )[a-z ]+( [\d.]+)?")
NUMBERED_TEXT = re.compile(r"(file contents|reader settings) \d+")


def sendable_label(label: Mapping[str, Any]) -> dict[str, Any]:
    """Without folders, and without any setting that names a file or a server."""
    settings = [
        words
        for words in label["differs"].split(", ")
        if PLAIN_SETTING.fullmatch(words) or NUMBERED_TEXT.fullmatch(words)
    ]
    names = {key: FOLDERS.sub("", label[key]) for key in MAY_HOLD_PATHS}
    return {**label, **names, "differs": ", ".join(settings)}


def sendable_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """A run's name repeats its label, so only the hash is kept."""
    if row["source"] == "published":
        return dict(row)
    hashes = {key: short_hash(row[key]) for key in ("run", "group")}
    return sendable_label(row) | hashes | {"served": ""}
