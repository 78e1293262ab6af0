"""Which rows may be ranked with the standard ones."""

import re

OTHER_ABLATIONS = ("document-only", "gru-matcher")
"""The name of any other starts with "no-"."""
STANDARD = ""
STANDINGS = {
    STANDARD: "",
    "ablation": "a part of the model is left out or swapped",
    "oracle": "the model was given annotated crime elements",
    "stale": "the weights have since been deleted or replaced",
}
"""In the order in which their rows follow each other."""


def standing_of(variant: str, is_stale: bool = False) -> str:
    words = variant.split("+")
    if is_stale:
        return "stale"
    if "oracle" in words:
        return "oracle"
    if any(word in OTHER_ABLATIONS or re.fullmatch(r"no(-[a-z]+)+", word) for word in words):
        return "ablation"
    return STANDARD


def explained(standing: str) -> str:
    return f"{standing}: {STANDINGS[standing]}, so the row is not ranked with the standard ones."
